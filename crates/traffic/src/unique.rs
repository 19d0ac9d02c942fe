//! The values of `{{unique}}` and its kin. All follow from the first, so that whoever knows that one knows a run's marks.

const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
const LETTERS: u32 = 26;
const FAMILY: u32 = 9;

/// `first`, and then eight more of its length and kind.
pub fn family(first: &str) -> impl Iterator<Item = String> {
    let further = |number: u32| {
        let mut state = first.bytes().fold(number, |state, byte| scramble(state ^ u32::from(byte)));
        let next = |at: usize| {
            state = scramble(state);
            char::from(ALPHABET[((state >> 8) % if at == 0 { LETTERS } else { ALPHABET.len() as u32 }) as usize])
        };
        (0..first.len()).map(next).collect()
    };
    std::iter::once(first.to_owned()).chain((1..FAMILY).map(further))
}

/// True if the text holds one of the family, in any case.
pub fn is_in(text: &str, first: &str) -> bool {
    !first.is_empty() && text.len() >= first.len() && {
        let text = text.to_lowercase();
        family(first).any(|value| text.contains(&value))
    }
}

fn scramble(state: u32) -> u32 {
    (state ^ (state >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(0x9e37_79b9)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_values_share_no_run_of_four_characters() {
        let all = Vec::from_iter(super::family("k3x9q2m1zp"));
        for (at, value) in all.iter().enumerate() {
            assert!(value.len() == 10 && value.starts_with(char::is_alphabetic), "{value}");
            assert!(
                all[..at].iter().all(|other| (0..7).all(|from| !other.contains(&value[from..from + 4]))),
                "{all:?}"
            );
            assert!(super::is_in(&format!("Note {}", value.to_uppercase()), &all[0]));
        }
        assert!(!super::is_in("Note 8fj2la0vbe", &all[0]));
    }
}
