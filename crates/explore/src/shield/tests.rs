//! Shield's decisions, on pages that were recorded in a browser. They are in `tests/pages`.

use std::path::Path;

use trodden_flow::Action;
use trodden_page_model::inventory::Inventory;

use super::counter::Counter;
use super::records::form::Filling;
use super::records::resource::has_form_for_adding;
use crate::filters;
use crate::signs::signs;
use crate::wording::{ByWording, Purpose, is_risky};

fn page(name: &str) -> Inventory {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/pages/{name}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn names(page: &Inventory, purpose: Purpose) -> Vec<&str> {
    page.controls_for(purpose).map(|control| &*control.name).collect()
}

#[test]
fn a_control_is_known_by_what_it_is_for() {
    assert_eq!(names(&page("list"), Purpose::Create), ["Add contact"]);
    assert_eq!(names(&page("edit"), Purpose::Delete), ["Delete"]);
    assert_eq!(names(&page("start"), Purpose::SignOut), ["Sign out"]);
    assert_eq!(page("edit").submit().unwrap().name, "Save");
}

#[test]
fn what_acts_on_all_records_is_never_taken_for_deleting_one() {
    let start = page("start");
    assert_eq!(names(&start, Purpose::Delete), [""; 0]);
    let risky = Vec::from_iter(start.controls.iter().filter(|it| is_risky(it)).map(|it| &*it.name));
    assert!(risky.contains(&"Delete all contacts") && risky.contains(&"Send the newsletter"), "{risky:?}");
    assert!(!risky.contains(&"Contacts"));
}

#[test]
fn only_the_list_has_records_a_total_and_a_filter() {
    for name in ["sign-in", "start", "list", "account", "new", "edit", "help"] {
        let (page, is_list) = (page(name), name == "list");
        assert_eq!(page.lists_records(), is_list, "{name}");
        assert_eq!(Counter::find(&page).is_some(), is_list, "{name}");
        assert_eq!(filters::find(&page).len(), usize::from(is_list), "{name}");
    }
}

#[test]
fn a_sign_in_an_account_and_an_old_record_are_no_forms_for_adding() {
    for name in ["sign-in", "account", "edit"] {
        assert!(!has_form_for_adding(&page(name)), "{name}");
    }
}

#[test]
fn a_new_record_gets_a_marker_and_only_its_address_is_spoilt() {
    let filling = Filling::for_creating(page("new").main_form().unwrap());
    assert_eq!(Vec::from_iter(filling.entries.iter().map(|it| &*it.field.label)), ["Name", "Email", "City"]);
    assert!(filling.has_marker());
    assert_eq!(filling.spoilt().1, ["email"]);
}

#[test]
fn a_page_is_told_from_the_last_by_nothing_that_a_record_holds() {
    let (start, list) = (page("start"), page("list"));
    let signs = Vec::from_iter(signs(&start, &list, &[]).into_iter().map(|it| Action::Expect(it).to_string()));
    assert!(signs[0].contains("heading \"Contacts\""), "{signs:?}");
    assert!(signs.iter().all(|sign| !sign.contains("Ltd") && !sign.contains("Help")), "{signs:?}");
}
