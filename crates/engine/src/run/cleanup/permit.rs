//! The records that a cleanup has found to be this run's, and whether a write is for those alone.

use trodden_browser::{Outgoing, SeenRecord};

use crate::run::proof::{Pick, Picks, is_deletion, is_id, is_number, is_sweeping, route_of};

/// A shorter value could be a part of any id or text, so it counts only as a whole one.
const SHORTEST_PART: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Permit {
    found: Vec<Found>,
    /// The page's address when the last step began.
    address: String,
    last_step: LastStep,
    /// Something has been found, and nothing written since.
    is_unused: bool,
}

#[derive(Debug, Default, PartialEq)]
enum LastStep {
    /// It acted on the record itself, so a write that it causes is the record's, whatever that names.
    Found,
    Opened,
    #[default]
    Other,
}

#[derive(Debug, Default)]
struct Found {
    /// What the step knew it by, in lower case.
    values: Vec<String>,
    /// Of its row. It tells two records of one run apart.
    text: Option<String>,
    ids: Vec<Pick>,
    /// A page need not show an id. Then the first one that a write names is taken for it, while nothing else is in play.
    may_be_unnamed: bool,
}

/// True for what no page sends by itself.
pub(super) fn is_deliberate(request: &Outgoing) -> bool {
    request.method != "POST" || request.kind == "Document" || is_deletion(request) || is_sweeping(request)
}

impl Found {
    fn is_known_by(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.values.iter().any(|value| text == *value || (value.len() >= SHORTEST_PART && text.contains(value)))
    }

    fn has_id(&self, id: &str) -> bool {
        self.is_known_by(id) || self.ids.iter().any(|own| own.id == id)
    }

    /// A record may have a number in its address and a key of another sort in the API, but not two numbers.
    fn may_have_id(&self, id: &str) -> bool {
        let rules_out = |own: &Pick| !self.is_known_by(&own.id) && is_number(&own.id) == is_number(id);
        self.may_be_unnamed && !self.ids.iter().any(rules_out)
    }
}

impl Permit {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn is_unused(&self) -> bool {
        self.is_unused
    }

    pub fn values(&self) -> Vec<String> {
        self.found.iter().flat_map(|found| found.values.clone()).collect()
    }

    /// `values` are those of this run's by which the address picks a record.
    pub fn go_to(&mut self, address: &str, values: Vec<String>) {
        *self = Self { last_step: LastStep::Opened, ..Self::default() };
        if !values.is_empty() {
            let ids = Vec::from_iter(Pick::in_address(address));
            // A stored address may be a list's.
            self.found.push(Found { values, may_be_unnamed: !ids.is_empty(), ids, text: None });
            self.is_unused = true;
        }
    }

    /// Before each action but `goto`, with the address that the last one led to.
    pub fn begin_step(&mut self, address: &str) {
        let before = std::mem::replace(&mut self.address, address.to_owned());
        match std::mem::take(&mut self.last_step) {
            LastStep::Found => {
                let opened = Pick::in_address(address).filter(|now| Pick::in_address(&before).as_ref() != Some(now));
                self.found.last_mut().into_iter().for_each(|found| found.ids.extend(opened.clone()));
            }
            LastStep::Other if route_of(&before) != route_of(address) => self.turn_to_another(),
            LastStep::Opened | LastStep::Other => {}
        }
    }

    /// The step acts on `record`, which it knows by `values`.
    pub fn find(&mut self, values: Vec<String>, record: &SeenRecord) {
        // On the record's own page there is no row to tell it by.
        let is_same = |found: &Found| found.values == values && (record.text.is_none() || found.text == record.text);
        let mut found = match self.found.iter().rposition(is_same) {
            Some(at) => self.found.remove(at),
            None => Found { values, text: record.text.clone(), may_be_unnamed: true, ids: Vec::new() },
        };
        // A link to `#` has the id of the page that the list is on.
        let here = Pick::in_address(&self.address);
        let linked = record.addresses.iter().filter_map(|address| Pick::in_address(address));
        found.ids.extend(linked.filter(|pick| Some(pick) != here.as_ref()));
        let boxes = record.fields.iter().filter(|(_, value)| is_id(value));
        found.ids.extend(boxes.map(|(name, value)| Pick::new(name, value)));
        self.found.push(found);
        (self.last_step, self.is_unused) = (LastStep::Found, true);
    }

    /// From here on, only a write that names a known id is for a record that was found.
    pub fn turn_to_another(&mut self) {
        self.found.iter_mut().for_each(|found| found.may_be_unnamed = false);
    }

    /// True if the write may go out. It uses up what it needed.
    pub fn admit(&mut self, request: &Outgoing) -> bool {
        if self.found.is_empty() || is_sweeping(request) {
            return false;
        }
        let known: Vec<_> = self.found.iter().flat_map(|found| found.ids.clone()).collect();
        let is_own = |id: &str| self.found.iter().any(|found| found.has_id(id));
        let Picks { ids, texts } = Picks::of(request, &known, is_own);
        let (is_direct, last) = (self.last_step == LastStep::Found, self.found.len() - 1);
        let mut owners = Vec::new();
        if ids.is_empty() {
            let named = self.found.iter().position(|found| texts.iter().any(|text| found.is_known_by(text)));
            let Some(owner) = named.or(is_direct.then_some(last)) else { return false };
            if !is_deliberate(request) && named.is_none() {
                // It may be a count of clicks, with the real write still to come.
                return true;
            }
            owners.push(owner);
        }
        for id in &ids {
            let is_free = |at: &usize| !owners.contains(at) && self.found[*at].may_have_id(id);
            let owner = (self.found.iter().position(|found| found.has_id(id)))
                .or_else(|| (0..=last).find(is_free))
                .or((is_direct && ids.len() == 1).then_some(last));
            let Some(owner) = owner else { return false };
            owners.push(owner);
        }
        for (at, owner) in owners.into_iter().enumerate() {
            self.found[owner].may_be_unnamed = false;
            self.found[owner].ids.extend(ids.get(at).map(|id| Pick::new("id", id)));
        }
        self.last_step = LastStep::Other;
        self.is_unused &= !is_deliberate(request);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::proof::request;

    const LIST: &str = "http://app.test/shelves/3/notes";

    /// After a step on the run's own row, which has a link to `link` if that is not empty, and one more step.
    fn after_finding(link: &str) -> Permit {
        let mut permit = Permit::default();
        permit.begin_step(LIST);
        let addresses = vec![format!("{LIST}{link}")];
        permit.find(vec!["k3yk3yk3yk".into()], &SeenRecord { addresses, ..SeenRecord::default() });
        permit.begin_step(LIST);
        permit
    }

    #[test]
    fn a_write_must_be_for_the_record_that_was_found_and_no_other() {
        for (line, body, is_admitted) in [
            ("DELETE /api/v2/notes/7", "", true),
            ("POST /shelves/3/notes/7/delete/", "sure=yes", true),
            ("PUT /notes/7", r#"{"id": 7, "shelf": {"id": 3}}"#, true),
            ("POST /notes?q=x", "action=delete&ids[]=7&index=0", true),
            ("POST /shelves/3/notes/delete", "note=7&shelf_id=3", true),
            ("POST /delete", r#"{"title": "Note K3yk3yk3yk"}"#, true),
            ("POST /rpc", r#"{"jsonrpc": "2.0", "id": 41, "method": "drop", "params": {"id": 7}}"#, true),
            ("POST /graphql", r#"{"query": "mutation { deleteNote(id: 7) }"}"#, true),
            ("POST /graphql", r#"{"query": "mutation { deleteNote(id: 8) }"}"#, false),
            ("DELETE /notes/8", "", false),
            ("DELETE /notes/8?next=7", "", false),
            ("POST /notes/8/delete", "ids=7", false),
            ("DELETE /shelves/3/notes", "", false),
            ("POST /notes/wipe", "page=7", false),
            ("POST /notes/wipe?q=k3yk3yk3yk", "", false),
            ("POST /notes/delete", "ids=7&ids=8", false),
            ("DELETE /notes?ids=7,8", "", false),
            ("POST /notes/delete", "[7, 8]", false),
            ("POST /notes/delete-all", "ids=7", false),
            ("POST /notes/delete", "ids=7&select_all=1", false),
            ("POST /notes/delete", "ids=7&select_all=0", true),
        ] {
            assert_eq!(after_finding("/7").admit(&request(line, body)), is_admitted, "{line} {body}");
        }
    }

    #[test]
    fn where_the_page_shows_no_id_one_record_may_be_named() {
        let mut permit = after_finding("");
        assert!(!permit.admit(&request("POST /notes/delete", "ids=7&ids=8")));
        assert!(!permit.admit(&request("DELETE /notes", "")));
        assert!(permit.admit(&request("PATCH /notes/7", "")));
        assert!(permit.admit(&request("DELETE /notes/7", "")));
        assert!(!permit.admit(&request("DELETE /notes/8", "")));

        let mut permit = after_finding("");
        permit.begin_step("http://app.test/authors");
        assert!(!permit.admit(&request("DELETE /authors/8", "")));
    }
}
