//! Which controls may be tried on records that are not Trodden's own, and which two are the same.

use trodden_common::pattern;
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::Field;
use trodden_traffic::route::{self, is_variable};
use trodden_traffic::words::{CREATE, POINTLESS, signs_out, sounds_risky};

use crate::address::{differing_part, ids_in, page_key};
use crate::visit::Site;

/// A word in the records that flows make. Another flow's is never chosen, since it is about to be deleted.
pub const OURS: &str = "trodden";

/// True for a text that shows the record of another run, or of an earlier try.
pub fn is_of_other_run(text: &str) -> bool {
    let text = text.to_lowercase();
    text.match_indices(OURS).any(|(at, _)| {
        let rest = text[at + OURS.len()..].trim_start_matches(['-', ' ']);
        rest.chars().take_while(char::is_ascii_alphanumeric).count() >= 10
    })
}

/// The name without its counts.
pub fn lasting_name(control: &Control) -> String {
    Vec::from_iter(
        control
            .name
            .split_whitespace()
            .filter(|word| !word.contains(|c: char| c.is_ascii_digit()) || word.contains("{{")),
    )
    .join(" ")
}

fn destination(control: &Control) -> Option<String> {
    Some(page_key(control.url.as_deref()?.splitn(4, '/').nth(3)?))
}

/// True if the two could be one control, seen at two times or beside two records.
pub fn is_same(a: &Control, b: &Control) -> bool {
    let is_own = |it: &Control| it.area == Landmark::OwnRow;
    a.role == b.role
        && is_own(a) == is_own(b)
        && (a.name == b.name || lasting_name(a) == lasting_name(b))
        && destination(a) == destination(b)
}

/// What tells a control from the others of its page.
pub fn signature(control: &Control) -> String {
    let name = lasting_name(control);
    // A button with an icon has only its markup to go by.
    let markup = if name.is_empty() { control.hint.replace(|c: char| c.is_ascii_digit(), "") } else { String::new() };
    format!(
        "{} {name} {markup} {} {}",
        control.role,
        destination(control).unwrap_or_default(),
        control.area == Landmark::OwnRow
    )
}

/// The page's control that is most like `wanted`, which is from an earlier look.
pub fn find<'a>(page: &'a Inventory, wanted: &Control) -> Option<&'a Control> {
    let distance = |it: &Control| it.distance_to(wanted);
    let same = page.controls.iter().filter(|it| signature(it) == signature(wanted));
    same.min_by_key(|it| (it.is_hidden, it.area != wanted.area, it.hint != wanted.hint, distance(it)))
}

/// True if its words say that it does more than change one record, so that it is not tried on an own one either.
pub fn reaches_further(control: &Control) -> bool {
    use trodden_traffic::words::{ALL, OUTWARD, PASSWORD, SEND};
    // Setting anybody's password may end the session of whoever does it.
    let sets_password = PASSWORD.are_in(&format!("{} {}", control.name, control.url.as_deref().unwrap_or_default()));
    OUTWARD.are_said_in(&control.name) || ALL.are_in(&control.name) || SEND.are_in(&control.name) || sets_password
}

/// True for what trodden.yaml says is never to be touched.
pub fn is_avoided(site: &Site, control: &Control) -> bool {
    let said = format!("{}\n{}", control.name, control.url.as_deref().unwrap_or_default()).to_lowercase();
    site.config().avoid.iter().any(|text| !text.trim().is_empty() && said.contains(&text.trim().to_lowercase()))
}

/// The parts of an address that may say what it does. A long one is a record's title.
pub fn words_in_address(address: &str) -> String {
    let path = if address.starts_with("http") { address.splitn(4, '/').nth(3).unwrap_or_default() } else { address };
    let parts =
        path.split(['/', '?', '&', '#']).filter(|part| part.split(['-', '_']).count() <= 3 && !part.contains('%'));
    Vec::from_iter(parts).join(" ")
}

/// A link that carries a token against other sites changes something.
pub fn has_token(address: &str) -> bool {
    route::query(address).into_iter().any(|(name, value)| Field { name, value }.is_token())
}

pub fn is_risky(control: &Control) -> bool {
    // A record's title may be any words, so the link that bears it goes by its address.
    let is_title = control.row.is_some() && !control.is_row_action && control.name.split_whitespace().count() > 2;
    let is_icon = !control.name.contains(char::is_alphabetic);
    (sounds_risky(&control.name) && !is_title)
        || control.url.as_deref().is_some_and(|url| is_risky_address(url) || has_token(url))
        || (is_icon && sounds_risky(&control.hint))
        || (control.url.is_some() && control.has_method)
        || signs_out(&control.hint)
}

pub fn is_risky_address(address: &str) -> bool {
    sounds_risky(&words_in_address(address))
}

pub fn is_pointless(control: &Control) -> bool {
    let is_file = pattern(
        r"(?i)\.(pdf|zip|gz|csv|xlsx?|docx?|png|jpe?g|gif|svg|webp|mp[34]|xml|json|txt|rss|atom|ics|bundle)($|\?)",
    );
    let is_idle = |url: &str| is_file.is_match(url) || POINTLESS.are_in(&words_in_address(url));
    (POINTLESS.are_said_in(&control.name) && control.name.split_whitespace().count() <= 4)
        || control.url.as_deref().is_some_and(is_idle)
}

pub fn says_create(control: &Control) -> bool {
    let is_icon = !control.name.contains(char::is_alphabetic);
    (CREATE.are_in(&control.name) && control.name.split_whitespace().count() <= 5)
        || control.url.as_deref().is_some_and(|url| CREATE.are_in(&words_in_address(url)))
        || control.name.trim_start().starts_with(['+', '＋'])
        || (is_icon && (CREATE.are_in(&control.hint) || control.hint.contains("plus")))
}

/// A page whose links are about to be followed.
pub struct LinkSource<'a> {
    pub page: &'a Inventory,
    pub path: &'a str,
    /// It is the page of a record that was there before, which its address names by this slug.
    pub slug: Option<&'a str>,
    /// Those that the app's first page has in its address too, such as a workspace's.
    pub shared_ids: &'a [String],
}

impl LinkSource<'_> {
    /// A plain link cannot be judged before it is followed. So of those that name a record which was there before, only the
    /// one that opens it is followed, and those that lead to a form for a new one.
    pub fn may_change_record(&self, link: &Control, path: &str) -> bool {
        let ids = Vec::from_iter(ids_in(path).into_iter().filter(|id| !self.shared_ids.contains(id)));
        let has_twin =
            self.page.controls.iter().any(|it| it.is_row_action && it.name == link.name && it.url != link.url);
        let is_about_page = ids.iter().any(|id| ids_in(self.path).contains(id))
            || (self.slug.is_some_and(|slug| path.split(['/', '?']).any(|part| part == slug))
                && self.page.search.is_none());
        let last =
            path.split('?').next().unwrap_or_default().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let opens = link.row.is_some() || link.area == Landmark::Navigation || is_variable(last) || path.contains('?');
        match link.is_row_action {
            _ if says_create(link) => false,
            true => !ids.is_empty() || has_twin,
            false if is_about_page => link.row.is_none() || ids.iter().all(|id| ids_in(self.path).contains(id)),
            false => !ids.is_empty() && !opens,
        }
    }

    /// The part of the link's address that names its row's record, where that does not look like an id.
    pub fn slug_of(&self, link: &Control, path: &str, path_of: impl Fn(&str) -> Option<String>) -> Option<String> {
        let is_twin = |it: &&Control| it.row.is_some() && it.row != link.row && it.column == link.column;
        let mut twins = self.page.controls.iter().filter(is_twin).filter_map(|it| path_of(it.url.as_deref()?));
        link.row?;
        twins.find_map(|other| differing_part(path, &other).map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(name: &str, path: &str, row: Option<usize>, is_row_action: bool) -> Control {
        Control {
            name: name.into(),
            url: Some(format!("http://localhost{path}")),
            row,
            is_row_action,
            ..Control::default()
        }
    }

    #[test]
    fn of_the_links_that_name_an_old_record_only_the_one_that_opens_it_is_followed() {
        for (here, name, path, row, is_action, is_followed) in [
            ("/tasks", "Pay rent", "/tasks/1/show", Some(0), false, true),
            ("/tasks", "Erledigt", "/tasks/1/erledigt", Some(0), true, false),
            ("/tasks", "Tehtud", "/do.php?task=1&to=done", Some(0), true, false),
            ("/", "Tehtud", "/tasks/1/tehtud", None, false, false),
            ("/tasks/1", "Tehtud", "/tasks/1/tehtud", None, false, false),
            ("/tasks/1", "Tehtud", "/tasks/1?to=done", None, false, false),
            ("/tasks/1", "Add a step", "/tasks/1/steps/new", None, false, true),
            ("/tasks/1", "Tasks", "/tasks", None, false, true),
            ("/teams/9/tasks", "People", "/teams/9/people", None, false, true),
        ] {
            let source = LinkSource { page: &Inventory::default(), path: here, slug: None, shared_ids: &["9".into()] };
            assert_eq!(
                !source.may_change_record(&link(name, path, row, is_action), path),
                is_followed,
                "{path} on {here}"
            );
        }
    }

    #[test]
    fn a_link_with_a_token_is_risky_whatever_it_says() {
        assert!(is_risky(&link("Tehtud", "/go.php?what=x&nonce=0a1b2c3d4e", None, false)));
        assert!(!is_risky(&link("Tehtud", "/go.php?what=x", None, false)));
    }
}
