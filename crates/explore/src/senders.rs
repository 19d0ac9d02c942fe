//! Which controls may send a form.

use trodden_page_model::inventory::{Control, Field, Inventory, Landmark};
use trodden_traffic::words::{ALL, DELETE, NO, OUTWARD, POINTLESS, SUBMIT};

use crate::controls::is_same;

pub fn is_offered_anew(control: &Control, before: &Inventory) -> bool {
    let is_offered = |it: &Control| !it.is_hidden && !it.is_disabled;
    // A panel that asks once more may have a second button of the same name.
    let is_it = |old: &&Control| is_same(old, control) && (old.hint == control.hint || old.place == control.place);
    is_offered(control) && !before.controls.iter().filter(is_it).any(is_offered)
}

/// The controls that may send the form that has `fields`, each with its rank, the likeliest first. `before` is the page as it
/// was before the last thing was done to it.
pub fn senders<'a>(before: &Inventory, page: &'a Inventory, fields: &[Field]) -> Vec<(i32, &'a Control)> {
    let has_field = |form: &trodden_page_model::inventory::Form| {
        form.fields.iter().any(|it| fields.iter().any(|own| own.key() == it.key() && own.kind == it.kind))
    };
    let form = page
        .forms
        .iter()
        .rposition(|it| it.fields.iter().any(|it| fields.iter().any(|own| own.target == it.target)))
        .or(page.forms.iter().position(has_field));
    let rank = |control: &Control| {
        let (is_inside, is_new) = (form.is_some() && control.form == form, is_offered_anew(control, before));
        let is_unfit = control.is_hidden
            || control.is_disabled
            || control.leaves
            || !control.state.is_empty()
            || !["button", "link", "menuitem"].contains(&&*control.role)
            || (control.url.is_some() && !is_new)
            || (control.submits && !is_inside && control.form.is_some() && form.is_some())
            || (matches!(control.area, Landmark::Row | Landmark::ColumnHeader) && !is_inside && !is_new)
            || [ALL, DELETE, NO, OUTWARD, POINTLESS].iter().any(|list| list.are_in(&control.name));
        let is_named = SUBMIT.are_in(&control.name)
            || (!control.name.contains(char::is_alphabetic) && SUBMIT.are_in(&control.hint));
        let signs =
            [(control.submits && is_inside, 4), (is_new, 3), (control.is_prominent, 3), (is_named, 2), (is_inside, 1)];
        let weight: i32 = signs.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
        let against = 3 * i32::from(control.opens && !control.is_prominent) + 2 * i32::from(control.url.is_some());
        (!is_unfit && weight > against).then_some(7 + against - weight)
    };
    let distance = |it: &Control| fields.iter().map(|field| (field.place[1] - it.place[1]).abs() / 150).min();
    let mut ranked = Vec::from_iter(page.controls.iter().filter_map(|control| Some((rank(control)?, control))));
    ranked.sort_by_key(|(rank, it)| (*rank, distance(it), it.name.split_whitespace().count()));
    ranked
}
