//! The people of an exported spec. Their accounts and sign-in flows stay in trodden.yaml, so only their names matter.

use indexmap::IndexMap;
use trodden_flow::{Action, Session, template};

use super::call::Constant;
use super::support::variable;
use super::{Call, Handle};
use crate::import::draft::{MAIN_TAB, tab_of};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result, Span};

/// Each member of a person, and the placeholder for it.
const PERSONAL: [(&str, &str); 6] = [
    ("username", "username"),
    ("email", "email"),
    ("password", "password"),
    ("code", "code"),
    ("mailCode", "mail_code"),
    ("link", "link"),
];

/// The people that a test has declared. Until it is in a step, a value of theirs has a placeholder that says whose.
#[derive(Default)]
pub struct People(Vec<String>);

impl People {
    fn placeholder(&self, person: &str, name: &str) -> String {
        format!("{name}_of_person_{}", self.0.iter().position(|each| each == person).unwrap_or_default())
    }
}

impl Interpreter<'_> {
    pub(super) fn declare_person(&mut self, call: &mut Call) -> Result<Value> {
        let Constant(name) = call.next()?;
        let account = call.next_if::<IndexMap<String, Value>>().unwrap_or_default();
        if account.contains_key("signIn") {
            self.run
                .draft
                .sessions
                .insert(name.clone(), if account.contains_key("ownSession") { Session::Own } else { Session::Shared });
        }
        self.run.people.0.push(name.clone());
        Ok(Handle::Person(name).into())
    }

    pub(super) fn person_member(&self, person: &str, member: &str) -> Option<Value> {
        if member == "page" {
            return Some(Handle::Page(tab_of(Some(person), MAIN_TAB)).into());
        }
        let (_, name) = PERSONAL.into_iter().find(|(each, _)| *each == member)?;
        Some(variable(&self.run.people.placeholder(person, name)))
    }

    pub(super) fn call_person(&mut self, person: &str, call: &mut Call) -> Result<Value> {
        if call.name != "takeTurn" {
            return self.person_member(person, &call.name).ok_or_else(|| call.unsupported());
        }
        let action = self.run.draft.turn_of(person);
        self.emit(None, action, call).map(|_| Value::Undefined)
    }

    /// Gives the action the placeholders that a flow has, which are only for the acting person's values.
    pub(super) fn with_own_values(&self, action: Action, span: Span) -> Result<Action> {
        let (people, draft) = (&self.run.people, &self.run.draft);
        if people.0.is_empty() {
            return Ok(action);
        }
        let used = template::variables(&action);
        let mut written = serde_json::to_string(&action).expect("the model is plain data");
        for (person, (_, name)) in people.0.iter().flat_map(|person| PERSONAL.map(|value| (person, value))) {
            let marked = people.placeholder(person, name);
            if !used.contains(&marked) {
                continue;
            } else if draft.person.as_ref() != Some(person) {
                return Err(Problem::unsupported(format!("the {name} of someone who is not acting"), span));
            } else if draft.steps.iter().any(|(step, _)| step.action.stores().contains(&name)) {
                return Err(Problem::unsupported(format!("a person's {name} after a value of that name"), span));
            }
            written = written.replace(&template::placeholder(&marked), &template::placeholder(name));
        }
        serde_json::from_str(&written).map_err(|error| Problem::new(error.to_string(), span))
    }
}
