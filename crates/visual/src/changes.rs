//! From differing pixels and two layouts to a short account: which elements changed, and in what.

use indexmap::IndexMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use trodden_flow::template;
use trodden_page_model::{LayoutBox, Rect};

use crate::pixels::PixelDiff;
use crate::result::DifferenceKind as Kind;

/// How far an element's shadow or outline may reach beyond its box.
const HALO: i32 = 12;

pub struct VisualChange {
    pub kind: Kind,
    pub description: String,
    /// In CSS pixels.
    pub places: Vec<Rect>,
    /// The elements, as places among the new picture's pieces.
    pub pieces: Vec<usize>,
}

/// One element's share in a finding.
struct ElementChange<'a> {
    kind: Kind,
    /// What is said of the element. Those of which the same is said make one finding.
    predicate: String,
    what: &'a str,
    area: Rect,
    piece: Option<usize>,
}

struct LayoutPair<'a> {
    old: &'a [LayoutBox],
    new: &'a [LayoutBox],
    marks: &'a PixelDiff,
    scale: f64,
}

/// Empty if the pictures count as the same. `sizes` are those of the old and the new one, in their own pixels.
pub(super) fn explain(
    old: &[LayoutBox],
    new: &[LayoutBox],
    marks: &PixelDiff,
    sizes: [Rect; 2],
    scale: f64,
) -> Vec<VisualChange> {
    let scene = LayoutPair { old, new, marks, scale };
    // Without the old layout, everything would seem to be new.
    let pairs = if old.is_empty() { Vec::new() } else { pair(old, new) };
    let mut notes: Vec<_> = pairs.iter().flat_map(|(old, new)| scene.restyled(*old, *new)).collect();
    let is_resized = sizes[0] != sizes[1];
    if notes.is_empty() && !is_resized && !marks.differs_in(sizes[1]) {
        return Vec::new();
    }

    let frames = sizes.map(|size| size.scaled(1.0 / scale));
    let (moves, shifts) = scene.moves(&pairs, &notes, is_resized);
    notes.extend(scene.come_and_gone(&pairs, &shifts, frames));
    notes.extend(scene.resized(&pairs, &notes, &moves));
    notes.extend(moves);
    let mut findings = gather(notes);
    findings.extend(gather(scene.unexplained(&findings)));
    findings.retain(|finding| !finding.description.is_empty());
    if is_resized {
        let [before, after] = frames.map(size_of);
        let description = format!("the picture's size {before} → {after}");
        findings.push(VisualChange { kind: Kind::PictureSize, description, places: Vec::new(), pieces: Vec::new() });
    }
    findings.sort_by_key(|finding| finding.kind);
    findings
}

/// The places of the pieces that are in both: first those that are called the same, then, between them, by tag.
fn pair(old: &[LayoutBox], new: &[LayoutBox]) -> Vec<(usize, usize)> {
    fn keys<'a, T>(pieces: &'a [LayoutBox], key: impl Fn(&'a LayoutBox) -> T) -> Vec<T> {
        pieces.iter().map(key).collect()
    }
    let [old_names, new_names] = [old, new].map(|pieces| keys(pieces, |it| (&it.tag, &it.what)));
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_names, &new_names) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            pairs.extend(gone.zip(come));
            continue;
        }
        let [old_tags, new_tags] = [&old[gone.clone()], &new[come.clone()]].map(|pieces| keys(pieces, |it| &it.tag));
        let alike = capture_diff_slices(Algorithm::Myers, &old_tags, &new_tags);
        for (_, before, after) in alike.iter().map(|it| it.as_tag_tuple()).filter(|it| it.0 == DiffTag::Equal) {
            pairs.extend(before.zip(after).map(|(before, after)| (gone.start + before, come.start + after)));
        }
    }
    pairs
}

impl<'a> LayoutPair<'a> {
    fn shows(&self, area: Rect) -> bool {
        self.marks.differs_in(area.scaled(self.scale))
    }

    fn note(&self, kind: Kind, predicate: String, (old, new): (usize, usize)) -> ElementChange<'a> {
        let (before, after) = (&self.old[old], &self.new[new]);
        let area = if before.area.meets(after.area) { before.area.union(after.area) } else { after.area };
        ElementChange { kind, predicate, what: &before.what, area, piece: Some(new) }
    }

    /// Thin text in a slightly other colour is all edge. So where the layout knows of a change, faint pixels count.
    fn restyled(&self, old: usize, new: usize) -> Vec<ElementChange<'a>> {
        let (before, after) = (&self.old[old], &self.new[new]);
        let has_texts = !before.text.is_empty() && !after.text.is_empty() || before.text == after.text;
        let aspects = [
            (Kind::Text, "text", &before.text, &after.text, true),
            (Kind::Colour, "colour", &before.colour, &after.colour, has_texts),
            (Kind::Colour, "background", &before.background, &after.background, true),
            (Kind::Colour, "border", &before.border, &after.border, true),
            (Kind::Font, "font", &before.font, &after.font, has_texts),
        ];
        // A field's text is not drawn if it has the run's own value in it.
        let is_undrawn = || after.text.contains(&template::placeholder(template::UNIQUE)) && before.text != after.text;
        let shows = || [before, after].iter().any(|it| self.marks.differs_at_all_in(it.area.scaled(self.scale)));
        let changed =
            aspects.into_iter().filter(|(.., from, to, counts)| from != to && *counts && (shows() || is_undrawn()));
        let note = |(kind, aspect, from, to, _): (Kind, &str, &String, &String, bool)| {
            let [from, to] = [from, to].map(|value| match kind {
                Kind::Text => format!("\"{value}\""),
                _ if value.is_empty() => "none".to_owned(),
                _ => value.clone(),
            });
            let mut note = self.note(kind, format!("{aspect} {from} → {to}"), (old, new));
            // The name would only say the text once more.
            if kind == Kind::Text && (before.what != after.what || before.what.ends_with("…\"")) {
                note.what = before.what.split(" \"").next().filter(|role| *role != "text").unwrap_or_default();
            }
            note
        };
        changed.map(note).collect()
    }

    /// The elements that moved, and each distance that any moved by.
    fn moves(
        &self,
        pairs: &[(usize, usize)],
        notes: &[ElementChange<'_>],
        is_resized: bool,
    ) -> (Vec<ElementChange<'a>>, Vec<(i32, i32)>) {
        let (mut moves, mut shifts) = (Vec::new(), Vec::<(i32, i32)>::new());
        for &(old, new) in pairs {
            let (before, after) = (self.old[old].area, self.new[new].area);
            // Centred text begins elsewhere when it changes, and so does a box that grows leftwards.
            let is_rewritten =
                notes.iter().any(|it| it.piece == Some(new) && matches!(it.kind, Kind::Text | Kind::Font));
            let keeps_place = is_rewritten || (before.width != after.width && before.meets(after));
            let by = (if keeps_place { 0 } else { after.x - before.x }, after.y - before.y);
            if by == (0, 0)
                || (is_rewritten && before.meets(after))
                || !(is_resized || self.shows(before) || self.shows(after))
            {
                continue;
            }
            // Boxes are rounded, so one shift comes out a pixel longer for some of them.
            let known = shifts.iter().find(|it| (it.0 - by.0).abs() <= 1 && (it.1 - by.1).abs() <= 1).copied();
            shifts.extend(known.is_none().then_some(by));
            let note = self.note(Kind::Position, format!("moved {}", distance_of(known.unwrap_or(by))), (old, new));
            moves.push(ElementChange { area: before.union(after), ..note });
        }
        (moves, shifts)
    }

    /// Leaves out what a shift has only pushed out of the picture, or pulled into it.
    fn come_and_gone(
        &self,
        pairs: &[(usize, usize)],
        shifts: &[(i32, i32)],
        frames: [Rect; 2],
    ) -> Vec<ElementChange<'a>> {
        let mut notes = Vec::new();
        let sides = [(Kind::Removed, "gone", self.old, frames[1], 1), (Kind::Added, "new", self.new, frames[0], -1)];
        for (kind, predicate, pieces, other_frame, way) in sides.into_iter().filter(|_| !self.old.is_empty()) {
            let mut is_paired = vec![false; pieces.len()];
            pairs.iter().for_each(|(old, new)| is_paired[if kind == Kind::Added { *new } else { *old }] = true);
            for (index, piece) in pieces.iter().enumerate().filter(|(index, _)| !is_paired[*index]) {
                let is_out = |(right, down): &(i32, i32)| {
                    let there = piece.area.moved((way * right, way * down));
                    there.y >= other_frame.bottom() || there.x >= other_frame.right()
                };
                let is_seen = self.shows(piece.area) || frames[0] != frames[1] && !other_frame.holds(piece.area);
                if is_seen && !(frames[0] == frames[1] && shifts.iter().any(is_out)) {
                    let (predicate, index) = (predicate.to_owned(), (kind == Kind::Added).then_some(index));
                    notes.push(ElementChange { kind, predicate, what: &piece.what, area: piece.area, piece: index });
                }
            }
        }
        notes
    }

    /// Leaves out a box that has only made room for what changed inside it.
    fn resized(
        &self,
        pairs: &[(usize, usize)],
        notes: &[ElementChange<'_>],
        moves: &[ElementChange<'_>],
    ) -> Vec<ElementChange<'a>> {
        let mut causes: Vec<_> = notes.iter().filter(|it| it.kind != Kind::Colour).map(|it| it.area).collect();
        let mut resized = Vec::new();
        // Backwards, so that what is inside a box comes before it.
        for &(old, new) in pairs.iter().rev() {
            let (before, after) = (self.old[old].area, self.new[new].area);
            let both = before.union(after);
            let is_rounding = (before.width - after.width).abs().max((before.height - after.height).abs()) <= 1
                && moves.iter().any(|it| it.piece == Some(new));
            if size_of(before) == size_of(after) || is_rounding || !self.shows(both) {
                continue;
            }
            let is_effect = causes.iter().any(|cause| both.padded(1).holds(*cause));
            causes.push(both);
            // One that is not told still accounts for its pixels.
            let predicate =
                if is_effect { String::new() } else { format!("size {} → {}", size_of(before), size_of(after)) };
            resized.push(self.note(Kind::Size, predicate, (old, new)));
        }
        resized.reverse();
        resized
    }

    /// The regions of differing pixels that no finding accounts for, each with the smallest element around it.
    fn unexplained(&self, findings: &[VisualChange]) -> Vec<ElementChange<'a>> {
        let mut rest = self.marks.clone();
        for finding in findings {
            match finding.kind {
                // Lines and backgrounds move with the elements between them.
                Kind::Position => rest.clear(finding.area().padded(HALO).scaled(self.scale)),
                _ => finding.places.iter().for_each(|place| rest.clear(place.padded(HALO).scaled(self.scale))),
            }
        }
        let note = |region: Rect| {
            let area = region.scaled(1.0 / self.scale);
            let around = self.new.iter().enumerate().filter(|(_, piece)| piece.area.padded(HALO / 2).holds(area));
            let (piece, what) =
                around.min_by_key(|(_, piece)| piece.area.size()).map(|(at, it)| (at, &*it.what)).unzip();
            let predicate = format!("looks different in {} at {}, {}", size_of(area), area.x, area.y);
            ElementChange { kind: Kind::Look, predicate, what: what.unwrap_or("the page"), area, piece }
        };
        rest.regions().into_iter().map(note).collect()
    }
}

impl VisualChange {
    pub fn area(&self) -> Rect {
        self.places.iter().copied().reduce(Rect::union).unwrap_or_default()
    }
}

fn gather(notes: Vec<ElementChange<'_>>) -> Vec<VisualChange> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for note in &notes {
        groups.entry((note.kind, &note.predicate)).or_default().push(note);
    }
    let finding = |((kind, predicate), notes): ((Kind, &String), Vec<&ElementChange<'_>>)| {
        // Elements with a few words to their name are the easiest to find again.
        let mut names: Vec<_> = notes.iter().map(|note| note.what).filter(|name| !name.is_empty()).collect();
        names.sort_by_key(|name| (!name.ends_with('"'), name.ends_with("…\"")));
        let count = names.len();
        names.dedup();
        names.truncate(if count > 3 { 2 } else { 3 });
        let subject = match count - names.len() {
            _ if names.is_empty() || predicate.is_empty() => String::new(),
            0 => format!("{}: ", names.join(", ")),
            more => format!("{} and {more} more: ", names.join(", ")),
        };
        VisualChange {
            kind,
            description: subject + predicate,
            places: notes.iter().map(|note| note.area).collect(),
            pieces: notes.iter().filter_map(|note| note.piece).collect(),
        }
    };
    groups.into_iter().map(finding).collect()
}

fn size_of(area: Rect) -> String {
    format!("{}×{}", area.width, area.height)
}

/// Such as "down 40px and left 3px".
fn distance_of((right, down): (i32, i32)) -> String {
    let ways = [(down, "down", "up"), (right, "right", "left")].into_iter().filter(|(by, ..)| *by != 0);
    let words = ways.map(|(by, forth, back)| format!("{} {}px", if by > 0 { forth } else { back }, by.abs()));
    words.collect::<Vec<_>>().join(" and ")
}
