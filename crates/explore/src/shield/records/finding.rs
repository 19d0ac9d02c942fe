//! Getting back to the record that was made: in its list, on its own page, and in its form.

use trodden_flow::{Action, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory, Landmark};

use crate::shield::lists::type_search;
use crate::shield::records::resource::Resource;
use crate::visit::{Visit, VisitResult, passed};
use crate::wording::{ByWording, Purpose, is_risky};

pub const MARKER: &str = "{{unique}}";

/// How the record is found in its list.
pub struct Listed {
    /// From anywhere to the list with the record in it.
    pub steps: Vec<Step>,
    pub row: Target,
    /// The list's rows, if a search leaves no other. Until it has, the page may still change under the next step.
    rows: Option<Target>,
    /// The search box, if those steps type into it, and whether it takes Enter.
    pub search: Option<(Target, bool)>,
}

/// The list, fetched anew.
fn list_anew(resource: &Resource<'_>) -> Vec<Step> {
    // A change of the fragment would keep the old page, which may be about to go somewhere by itself.
    let leave = resource.list.path.contains('#').then(|| Action::goto("about:blank").into());
    leave.into_iter().chain(resource.list.route()).collect()
}

/// A search finds it however long the list has grown, so that is tried first.
pub async fn find_in_list(visit: &mut Visit<'_>, resource: &Resource<'_>) -> VisitResult<Listed> {
    visit.replay(&list_anew(resource)).await?;
    let mut page = visit.look().await?;
    if let Some(search) = page.search.clone() {
        let others = page.list().map(|list| list.keys.cells.clone()).unwrap_or(Target::by_role("row", None));
        let is_alone = Expect::count(&others, 1);
        if let Some(needs_enter) = type_search(visit, &search, MARKER, None, is_alone).await? {
            visit.steps.pop();
            let found = visit.look().await?;
            // An address that holds the search saves a page.
            let address =
                visit.site.path_of(&found.url).filter(|path| path.contains(MARKER) && !path.contains(['%', '#']));
            if let Some((address, row)) = address.zip(found.own_row.clone()) {
                visit.cut();
                return Ok(Listed { steps: vec![Action::goto(address).into()], row, rows: None, search: None });
            } else if let Some(row) = found.own_row {
                return Ok(Listed {
                    steps: visit.cut(),
                    row,
                    rows: Some(others).filter(|_| !needs_enter),
                    search: Some((search, needs_enter)),
                });
            }
        }
        passed(visit.take(Action::fill(&search, "")).await)?;
        visit.look().await?;
        visit.cut();
        visit.replay(&list_anew(resource)).await?;
        page = visit.look().await?;
    }
    let number = |control: &&Control| {
        control.name.split(' ').next_back().and_then(|word| word.parse::<u32>().ok()).unwrap_or(u32::MAX)
    };
    let last = page
        .controls_for(Purpose::LastPage)
        .filter(|it| !it.is_disabled)
        .max_by_key(number)
        .and_then(|it| it.target.clone());
    if let Some(last) = last.filter(|_| page.own_row.is_none()) {
        visit.click(&last).await?;
        page = visit.look().await?;
    }
    let row = page.own_row.ok_or("the new record is not in the list after a reload")?;
    Ok(Listed { steps: visit.cut(), row, rows: None, search: None })
}

impl Listed {
    /// From anywhere to the row, which is expected to be there.
    pub fn to_row(&self) -> Vec<Step> {
        let alone = self.rows.iter().map(|rows| Expect::count(rows, 1));
        self.steps.iter().cloned().chain(alone.chain([Expect::visible(self.row.clone())]).map(Step::from)).collect()
    }

    pub fn is_gone(&self) -> Expect {
        Expect::count(self.rows.as_ref().unwrap_or(&self.row), 0)
    }

    pub async fn go(&self, visit: &mut Visit<'_>) -> VisitResult<Inventory> {
        visit.replay(&self.to_row()).await?;
        visit.look().await
    }

    /// Goes to the row, and on along `route`.
    pub async fn open(&self, visit: &mut Visit<'_>, route: &[Step]) -> VisitResult<Inventory> {
        let mut page = self.go(visit).await?;
        for step in route.iter().filter(|step| step.action.acts()) {
            page = as_own_page(visit.go_on(step, &page).await?);
        }
        Ok(page)
    }

    /// `control` is one of the own row's.
    pub fn target_of(&self, control: &Control) -> Option<Target> {
        let own = control.target.clone()?;
        // The record's name changes when it is edited, but keeps its marker.
        let own = if control.name.contains(MARKER) && own.name.is_some() {
            Target { name: Some(MARKER.into()), nth: None, ..own }
        } else {
            own
        };
        Some(if own.is_empty() { self.row.clone() } else { Target { within: Some(Box::new(self.row.clone())), ..own } })
    }

    /// What opens the record from its row: "Edit", or else its name, "View", or the row itself.
    pub fn opener(&self, page: &Inventory) -> Target {
        let own = || page.controls.iter().filter(|control| control.area == Landmark::OwnRow);
        let safe = || {
            own()
                .filter(|control| control.name.contains(MARKER) || !is_risky(control))
                .filter(|it| !Purpose::Delete.is_served_by(it))
        };
        let named = safe().filter(|control| {
            control.name.contains(MARKER) && control.url.as_ref().is_some_and(|url| url.starts_with("http"))
        });
        let several = safe().filter(|control| control.name.contains(MARKER)).count() > 1;
        let first_link = || {
            named.clone().next().and_then(|it| self.target_of(it)).map(|it| Target { nth: several.then_some(0), ..it })
        };
        let serving =
            |purpose: Purpose| safe().find(|control| purpose.is_served_by(control)).and_then(|it| self.target_of(it));
        let cell = Target { within: Some(Box::new(self.row.clone())), nth: Some(0), ..Target::by_text(MARKER) };
        serving(Purpose::Edit).or_else(first_link).or_else(|| serving(Purpose::Open)).unwrap_or(cell)
    }
}

/// True if the page is the own record's: it shows the marker, and is no list of others.
pub fn is_own_page(page: &Inventory) -> bool {
    holds_marker(page)
        || (page.own_row.is_none() || page.lists.is_empty()) && page.texts.iter().any(|text| text.contains(MARKER))
}

/// A page that only shows the record looks like a list with one card. What is on that card is then the page's own.
pub fn as_own_page(mut page: Inventory) -> Inventory {
    for control in page.controls.iter_mut().filter(|control| control.target_on_page.is_some()) {
        (control.area, control.target) = (Landmark::Content, control.target_on_page.take());
    }
    page
}

pub fn holds_marker(page: &Inventory) -> bool {
    page.fields().any(|field| field.value.contains(MARKER))
}
