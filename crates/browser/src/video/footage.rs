//! A video's pictures before they are encoded, and which of them may show a secret that became known only later.

use std::collections::HashSet;
use std::time::Duration;

use trodden_common::Masker;
use trodden_flow::Size;

use super::sighting::{Edges, Sightings};

const LONGEST: Duration = Duration::from_secs(600);
/// Of pictures and text together, which are held in memory.
const MOST_BYTES: usize = 128 << 20;

pub struct Footage {
    /// In the video's pixels.
    pub(super) size: Size,
    /// It only grows, so a number says which secrets were known at some time.
    pub(super) masker: Masker,
    moments: Vec<Moment>,
    bytes: usize,
    pub length: Duration,
    /// It ends before the steps did.
    pub is_cut: bool,
}

pub(super) struct Picture {
    pub at: Duration,
    pub jpeg: Vec<u8>,
    pub covers: Vec<Edges>,
}

struct Moment {
    picture: Option<Picture>,
    documents: Vec<DocumentText>,
    /// How many secrets the documents look for from here on.
    sought: usize,
}

struct DocumentText {
    frame: String,
    /// Otherwise it adds to the frame's earlier texts.
    is_whole: bool,
    text: String,
}

impl Footage {
    pub(super) fn new(viewport: Size, scale: f64, masker: Masker) -> Self {
        // Colour is stored for two pixels at a time.
        let side = |length: u32| ((f64::from(length) * scale.min(2.0)) as u32).next_multiple_of(2);
        let size = Size { width: side(viewport.width), height: side(viewport.height) };
        Self { size, masker, moments: Vec::new(), bytes: 0, length: Duration::ZERO, is_cut: false }
    }

    pub(super) fn has_room(&mut self, now: Duration) -> bool {
        (self.length, self.is_cut) = (now, now >= LONGEST || self.bytes >= MOST_BYTES);
        !self.is_cut
    }

    pub(super) fn add(&mut self, picture: Option<Picture>, sightings: &mut Sightings, sought: usize) {
        let documents = Vec::from_iter(sightings.0.iter_mut().filter_map(|(frame, sighting)| {
            let sighting = sighting.as_mut()?;
            let text = std::mem::take(&mut sighting.text);
            Some(DocumentText { frame: frame.clone(), is_whole: sighting.is_first, text })
        }));
        let latest = self.moments.iter().rev().find_map(|moment| moment.picture.as_ref());
        let picture = picture.filter(|new| latest.is_none_or(|it| it.jpeg != new.jpeg || it.covers != new.covers));
        self.bytes += picture.as_ref().map_or(0, |it| it.jpeg.len());
        self.bytes += documents.iter().map(|it| it.text.len()).sum::<usize>();
        self.moments.push(Moment { picture, documents, sought });
    }

    pub(super) fn finish(&mut self, now: Duration) -> Self {
        let length = if self.is_cut { self.length } else { now };
        Self { length, masker: self.masker.clone(), moments: std::mem::take(&mut self.moments), ..*self }
    }

    /// Without those of a document that had shown one of the secrets before it was looked for.
    pub(super) fn safe_pictures(mut self, at_end: &Masker) -> Vec<Picture> {
        self.masker.add_all_of(at_end);
        let from_the_start = self.moments.first().map_or(0, |moment| moment.sought);
        for (index, secret) in self.masker.secrets().iter().enumerate().skip(from_the_start) {
            let (mut masker, mut showing) = (Masker::default(), HashSet::new());
            masker.add(secret, "");
            for Moment { picture, documents, sought } in &mut self.moments {
                for DocumentText { frame, is_whole, text } in &*documents {
                    if masker.hides_part_of(text) {
                        showing.insert(frame.clone());
                    } else if *is_whole {
                        showing.remove(frame);
                    }
                }
                picture.take_if(|_| documents.iter().any(|it| showing.contains(&it.frame)));
                if *sought > index {
                    break;
                }
            }
        }
        self.moments.into_iter().filter_map(|moment| moment.picture).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn footage_ends_where_it_became_too_long_or_too_large() {
        let new = || Footage::new(Size { width: 2, height: 2 }, 1.0, Masker::default());
        let (mut long, mut large, second) = (new(), new(), Duration::from_secs(1));
        assert!(long.has_room(LONGEST - second) && !long.has_room(LONGEST));
        let picture = Picture { at: second, jpeg: vec![0; MOST_BYTES], covers: Vec::new() };
        large.add(Some(picture), &mut Sightings::default(), 0);
        assert!(!large.has_room(second));
        let ends = [long, large, new()].map(|mut it| it.finish(2 * LONGEST)).map(|it| (it.is_cut, it.length));
        assert_eq!(ends, [(true, LONGEST), (true, second), (false, 2 * LONGEST)]);
    }
}
