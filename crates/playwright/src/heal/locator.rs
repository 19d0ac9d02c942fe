//! An action's locator as a flow's target, and the ways to rewrite its source for another one.

use std::ops::Range;
use std::rc::Rc;

use trodden_convert::{read_target, write_locator, write_string};
use trodden_flow::{Target, Text, TextTest};

use super::source::{SourceCall, SourceFile};
use crate::outcome::CodePlace;
use crate::workers::{LocatorCall, Piece};

/// Gives the project's own files, and no others.
pub type Sources<'a> = &'a dyn Fn(&CodePlace) -> Option<Rc<SourceFile>>;

pub struct Locator {
    links: Vec<Link>,
    /// It is the first argument of this method of a page, as in `page.click('#save')`.
    inline: Option<String>,
}

struct Link {
    made: LocatorCall,
    file: Rc<SourceFile>,
    call: SourceCall,
    /// For each of its pieces.
    origins: Vec<Origin>,
}

enum Origin {
    /// Code, or a constant of the module's.
    Fixed,
    Literal(Rc<SourceFile>, Range<usize>),
    /// The test has worked it out, as it does the name of its record.
    Data,
}

/// One edit of the source.
pub struct Rewrite {
    /// The whole locator as it would then be, from `page` on.
    pub code: String,
    pub file: Rc<SourceFile>,
    pub range: Range<usize>,
    pub text: String,
}

impl Link {
    fn new(made: LocatorCall, method: &str, sources: Sources<'_>) -> Option<Self> {
        let file = sources(made.places.first()?)?;
        let call = file.call_at(&made.places[0], Some(method))?.clone();
        let origin = |piece: &Piece| {
            let Piece::Text(text) = piece else { return Origin::Fixed };
            let find = |file: Rc<SourceFile>, within: &Range<usize>| match &file.literals(text, within)[..] {
                [] => None,
                [only] => Some(Origin::Literal(Rc::clone(&file), only.clone())),
                _ => Some(Origin::Fixed),
            };
            let in_caller = |place: &CodePlace| {
                let file = sources(place)?;
                find(Rc::clone(&file), &file.call_at(place, None)?.range)
            };
            (find(Rc::clone(&file), &call.range))
                .or_else(|| made.places[1..].iter().find_map(in_caller))
                .or_else(|| find(Rc::clone(&file), &(0..file.text.len())))
                .unwrap_or(if call.reads_locals { Origin::Data } else { Origin::Fixed })
        };
        let origins = made.pieces.iter().map(origin).collect();
        Some(Self { made, file, call, origins })
    }

    /// With another text for the piece at that place, if one is given.
    fn code(&self, swap: Option<(usize, &str)>) -> String {
        let pieces = self.made.pieces.iter().enumerate().map(|(at, piece)| match piece {
            Piece::Code(code) => code.clone(),
            Piece::Text(text) => write_string(swap.filter(|it| it.0 == at).map_or(text, |it| it.1)),
        });
        format!(".{}({})", self.made.method, String::from_iter(pieces))
    }

    fn data(&self) -> impl Iterator<Item = &String> {
        self.made.pieces.iter().zip(&self.origins).filter_map(|piece| match piece {
            (Piece::Text(text), Origin::Data) => Some(text),
            _ => None,
        })
    }

    /// Its only data, and the code that gives that.
    fn variable(&self) -> Option<(&String, &str)> {
        let code =
            self.call.only_expression.clone().filter(|it| it.end <= self.call.range.end && self.data().count() == 1)?;
        Some((self.data().next()?, &self.file.text[code]))
    }

    /// What `new` has that could stand in the place of the text at that place.
    fn texts_for(&self, at: usize, new: &Target) -> Vec<String> {
        let words = |text: &Option<Text>| match text.as_ref()?.rule().test {
            TextTest::Equals(words) | TextTest::Contains(words) => Some(words),
            TextTest::Pattern(_) => None,
        };
        let is_first = !self.made.pieces[..at].iter().any(|it| matches!(it, Piece::Text(_)));
        let texts = match &*self.made.method {
            "getByRole" if is_first => vec![new.role.clone()],
            "getByTestId" => vec![words(&new.test_id)],
            "locator" if is_first => {
                let by_role = new.role.as_ref().zip(words(&new.name)).filter(|_| self.call.reads_locals);
                vec![
                    new.css.clone(),
                    by_role.map(|(role, name)| format!("role={role}[name={}]", serde_json::json!(name))),
                ]
            }
            _ => [&new.name, &new.label, &new.text, &new.placeholder, &new.title, &new.alt].map(words).into(),
        };
        texts.into_iter().flatten().collect()
    }
}

impl Locator {
    /// Absent if a part of it is made outside the project.
    pub fn made_by(calls: &[LocatorCall], sources: Sources<'_>) -> Option<Self> {
        let links = calls.iter().map(|it| Link::new(it.clone(), &it.method, sources)).collect::<Option<Vec<_>>>()?;
        (!links.is_empty()).then_some(Self { links, inline: None })
    }

    /// For a selector that is given to the action itself, at these places.
    pub fn inline((method, selector): (&str, &str), places: Vec<CodePlace>, sources: Sources<'_>) -> Option<Self> {
        let made = LocatorCall { method: "locator".into(), pieces: vec![Piece::Text(selector.into())], places };
        let mut link = Link::new(made, method, sources)?;
        // What the action types is no part of it.
        link.call.range.end = link.call.rest_start;
        link.call.reads_locals &= link.file.literals(selector, &link.call.range).is_empty();
        Some(Self { links: vec![link], inline: Some(method.to_owned()) })
    }

    /// The file in which it is finished, and the code that does so.
    pub fn source(&self) -> (&Rc<SourceFile>, &str) {
        let Link { file, call, .. } = &self.links[self.links.len() - 1];
        (file, &file.text[call.range.clone()])
    }

    pub fn code(&self) -> String {
        self.code_until(self.links.len())
    }

    fn code_until(&self, end: usize) -> String {
        self.links[..end].iter().fold("page".into(), |code, link| code + &link.code(None))
    }

    pub fn data(&self) -> impl Iterator<Item = &String> {
        self.links.iter().flat_map(Link::data)
    }

    /// The smallest first. Only the page can tell which of them find the element of `new`.
    pub fn rewrites(&self, new: &Target) -> Vec<Rewrite> {
        let mut found = Vec::new();
        for (position, link) in self.links.iter().enumerate().rev() {
            for (at, origin) in link.origins.iter().enumerate().rev() {
                let Origin::Literal(file, range) = origin else { continue };
                for text in link.texts_for(at, new) {
                    let rest = String::from_iter(self.links[position + 1..].iter().map(|it| it.code(None)));
                    let code = self.code_until(position) + &link.code(Some((at, &text))) + &rest;
                    let has_double_quotes = file.text[range.clone()].starts_with('"');
                    let text =
                        if has_double_quotes { serde_json::json!(text).to_string() } else { write_string(&text) };
                    found.push(Rewrite { code, file: Rc::clone(file), range: range.clone(), text });
                }
            }
        }
        found.extend(self.with_new_ending(new));
        found
    }

    /// Replaces as few of the last calls as it can. They must be one expression, and keep the variables that they read.
    fn with_new_ending(&self, new: &Target) -> Option<Rewrite> {
        let (whole, last) = (write_locator(new), &self.links[self.links.len() - 1]);
        let continues = |at: usize| {
            let (earlier, later) = (&self.links[at], self.links.get(at + 1));
            later.is_none_or(|it| {
                Rc::ptr_eq(&earlier.file, &it.file) && it.call.receiver_end == Some(earlier.call.range.end)
            })
        };
        let is_same_for_all = |link: &Link| !link.call.reads_locals && link.data().next().is_none();
        let is_free =
            |at: &usize| continues(*at) && (is_same_for_all(&self.links[*at]) || self.links[*at].variable().is_some());
        let starts = Vec::from_iter((0..self.links.len()).rev().take_while(is_free));
        let ending_after = |start: usize| {
            let kept =
                if start == 0 { "page".into() } else { write_locator(&read_target(&self.code_until(start)).ok()?) };
            Some((start, whole.strip_prefix(&kept)?.strip_prefix('.')?.to_owned()))
        };
        // What it is made on stands elsewhere, and no longer holds the element.
        let from_page = || Some((*starts.last()?, format!("page(){}", whole.strip_prefix("page")?)));
        let (start, mut text) = starts.iter().find_map(|start| ending_after(*start)).or_else(from_page)?;
        let code = format!("{}.{text}", self.code_until(start));
        for (value, variable) in self.links[start..].iter().filter_map(Link::variable) {
            text = text.contains(&write_string(value)).then(|| text.replace(&write_string(value), variable))?;
        }
        // The next run has other data.
        if self.data().any(|value| text.contains(write_string(value).trim_matches(['\'', '"']))) {
            return None;
        }
        text.extend(self.inline.iter().map(|method| format!(".{method}(")));
        Some(Rewrite {
            code,
            file: Rc::clone(&last.file),
            range: self.links[start].call.range.start..last.call.range.end,
            text,
        })
    }
}
