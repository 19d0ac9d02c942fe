//! Each kind of record against what can be done with it: guarded, or why not.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;

use super::records::{key_of, title_of};
use crate::learn::{Deletion, Kind, Knowledge};

#[derive(Clone, Debug, Serialize)]
pub struct KindCoverage {
    pub name: String,
    /// The kinds that it is made in, the outermost first.
    pub inside: Vec<String>,
    /// The page that has its blank form.
    pub form: String,
    pub create: Cover,
    pub read: Cover,
    pub edit: Cover,
    pub delete: Cover,
    /// The names of the other controls whose changes are guarded.
    pub actions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cover {
    pub is_guarded: bool,
    /// Why it is not. Absent where that follows from another cell.
    pub why: Option<String>,
}

impl Cover {
    fn lacking(why: impl Into<Option<String>>) -> Self {
        Self { is_guarded: false, why: why.into() }
    }
}

impl KindCoverage {
    pub fn cells(&self) -> [(&'static str, &Cover); 4] {
        [("create", &self.create), ("read", &self.read), ("edit", &self.edit), ("delete", &self.delete)]
    }
}

/// `verdicts` says of a flow's key that it is guarded, or why it is not.
pub fn of(knowledge: &Knowledge, verdicts: &HashMap<String, Result<(), String>>) -> Vec<KindCoverage> {
    let verdict = |key: &str| verdicts.get(key).cloned();
    let names = |kind: Option<&Rc<Kind>>| {
        Vec::from_iter(kind.map(Kind::chain).unwrap_or_default().iter().map(|it| it.noun.clone()))
    };
    let learnt = |kind: &Rc<Kind>| {
        let learnt = kind.learnt.borrow();
        let cover = |what: &str, or_else: &str| match verdict(&key_of(kind, what)) {
            Some(Ok(())) => Cover { is_guarded: true, why: None },
            Some(Err(why)) => Cover::lacking(why),
            None => Cover::lacking(or_else.to_owned()),
        };
        let no_flow = if kind.would_stay_in_old_record() {
            "each run would leave one in an old record"
        } else {
            "it has no flow"
        };
        let (read, delete) = match &learnt.deletion {
            Deletion::Known { .. } => (cover("delete", no_flow), cover("delete", no_flow)),
            Deletion::Lacking(why) => (cover("create", no_flow), Cover::lacking(why.clone())),
            Deletion::Sought(..) => (cover("create", no_flow), Cover::lacking("it was interrupted".to_owned())),
        };
        let edit = cover("edit", learnt.edit_gap.as_deref().unwrap_or("no form was found that has its values"));
        let actions = learnt.changes.iter().filter_map(|it| it.action.clone());
        let actions = actions.filter(|it| verdict(&key_of(kind, it)) == Some(Ok(())));
        let actions = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(actions));
        // Every flow for the record makes one, and sees it after a reload.
        let create =
            if edit.is_guarded || !actions.is_empty() { Cover { is_guarded: true, why: None } } else { read.clone() };
        let (name, inside) = (title_of(kind, &[]), names(kind.parent.as_ref()));
        KindCoverage { name, inside, form: kind.form_page.clone(), create, read, edit, delete, actions }
    };
    let mut rows = Vec::from_iter(knowledge.kinds.iter().map(learnt));
    for failure in &knowledge.failures {
        let (inside, none) = (names(failure.parent.as_ref()), Cover::lacking(None));
        if !rows.iter().any(|it| it.name == failure.noun && (it.inside == inside || it.form == failure.page)) {
            let (name, form, create) =
                (failure.noun.clone(), failure.page.clone(), Cover::lacking(failure.why.clone()));
            rows.push(KindCoverage {
                name,
                inside,
                form,
                create,
                read: none.clone(),
                edit: none.clone(),
                delete: none,
                actions: Vec::new(),
            });
        }
    }
    rows.sort_by_key(|it| [&it.inside[..], std::slice::from_ref(&it.name)].concat());
    rows
}
