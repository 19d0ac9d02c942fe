//! The places where the app takes a text without storing it: parameters, ids in paths, and boxes that search.

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use trodden_common::{Result, pattern};
use trodden_explore::address::template_of;
use trodden_explore::controls::{is_risky, is_risky_address};
use trodden_explore::crawler::{CrawledPage, Explored};
use trodden_explore::visit::{Visit, VisitResult};
use trodden_flow::{Action, Press, Step, Target, template};
use trodden_traffic::route::is_variable;

use crate::probes::checks::PageChecks;
use crate::probes::probe::Prober;

const WORD: &str = "troddenword";
/// For each page, in a quick audit. A list may have dozens of filters.
const FEW_PARAMETERS: usize = 4;

pub struct Input {
    pub route: String,
    /// A parameter's name, or `:id` for a part of the path.
    pub name: String,
    /// With which the page shows something.
    pub usual: String,
    place: Place,
}

enum Place {
    /// The address on either side of the value.
    Address(String, String),
    /// The way to a box whose text is in no address.
    Field(Vec<Step>, Box<Target>),
}

impl Input {
    pub fn is_in_address(&self) -> bool {
        matches!(self.place, Place::Address(..))
    }

    /// Empty for a box.
    pub fn address_with(&self, value: &str) -> String {
        let Place::Address(before, after) = &self.place else { return String::new() };
        format!("{before}{}{after}", utf8_percent_encode(value, NON_ALPHANUMERIC))
    }

    /// The visit's steps are then just those that give it the value.
    pub async fn give(&self, visit: &mut Visit<'_>, value: &str) -> VisitResult {
        match &self.place {
            Place::Address(..) => visit.open(&self.address_with(value)).await,
            Place::Field(route, field) => search(visit, route, field, value).await,
        }
    }
}

async fn search(visit: &mut Visit<'_>, route: &[Step], field: &Target, value: &str) -> VisitResult {
    visit.cut();
    visit.take(Action::goto("about:blank")).await?;
    visit.replay(route).await?;
    visit.settle().await?;
    visit.take(Action::fill(field, template::escape(value))).await?;
    visit.take(Action::Press(Press { target: field.clone(), key: "Enter".into() })).await?;
    // A box that searches as one types waits for a pause first.
    visit.take(Action::pause(Duration::from_millis(600))).await?;
    visit.settle().await
}

/// Those that were seen, and those that links lead to in vain.
pub fn pages(app: &Explored) -> IndexSet<String> {
    let seen = app.seen.iter().filter(|seen| !seen.lead.is_link_only).map(|seen| seen.path.clone());
    let broken =
        app.map.findings.iter().map(|it| it.page.clone()).filter(|page| page.starts_with('/') && !page.contains(":id"));
    let mut templates = IndexSet::new();
    seen.chain(broken).filter(|path| templates.insert(template_of(path))).collect()
}

pub async fn find(prober: &Prober<'_>, of_forms: bool, of_links: bool) -> Result<Vec<Input>> {
    let (app, mut all) = (prober.app, Vec::new());
    let seen = || app.seen.iter().filter(|seen| !seen.lead.is_link_only);
    for seen in seen().filter(|_| of_forms) {
        let finding = async { boxes_of(prober, seen).await.map(|found| all.extend(found)) };
        if !boxes_on(seen).is_empty() {
            prober.part(format!("the search of {}", seen.path), finding).await?;
        }
    }
    let links = seen().flat_map(|seen| &seen.page.controls).filter(|it| !is_risky(it));
    let links = links.filter_map(|control| app.site.path_of(control.url.as_deref()?));
    let paths = seen().map(|seen| seen.path.clone()).chain(links).filter(|path| of_links && !is_risky_address(path));
    all.extend(paths.flat_map(|path| in_address(&path)));

    let mut by_route = IndexMap::<String, IndexMap<String, Input>>::new();
    for input in all {
        by_route.entry(input.route.clone()).or_default().entry(input.name.clone()).or_insert(input);
    }
    let count = by_route.values().map(IndexMap::len).sum::<usize>();
    let chosen =
        Vec::from_iter(by_route.into_values().flat_map(|inputs| prober.some(inputs.into_values(), FEW_PARAMETERS)));
    if chosen.len() < count {
        prober.lacks(
            trodden_common::count(count - chosen.len(), "more parameter"),
            "they were past the bounds of this duration",
        );
    }
    Ok(chosen)
}

pub fn route_of(path: &str) -> String {
    template_of(path).split('?').next().unwrap_or_default().to_owned()
}

pub fn in_address(path: &str) -> Vec<Input> {
    let input = |name: &str, value: regex::Match<'_>| Input {
        route: route_of(path),
        name: name.to_owned(),
        usual: percent_decode_str(&value.as_str().replace('+', " ")).decode_utf8_lossy().into_owned(),
        place: Place::Address(path[..value.start()].to_owned(), path[value.end()..].to_owned()),
    };
    let (pairs, parts) = (pattern("[?&]([^=&#]+)=([^&#]*)"), pattern("[^/#]+"));
    let parameters = pairs.captures_iter(path).filter_map(|pair| Some(input(&pair[1], pair.get(2)?)));
    let id =
        parts.find_iter(path.split('?').next().unwrap_or_default()).filter(|part| is_variable(part.as_str())).last();
    parameters.chain(id.map(|id| input(":id", id))).collect()
}

/// Each with its name.
fn boxes_on(seen: &CrawledPage) -> Vec<(&Target, &str)> {
    let reading =
        seen.page.forms.iter().filter(|form| form.method.as_deref() == Some("get")).flat_map(|form| &form.fields);
    let fields = reading.filter(|field| matches!(&*field.kind, "text" | "search" | "email" | "url" | "textarea"));
    let mut boxes = Vec::from_iter(fields.map(|field| (&field.target, field.key())));
    boxes.extend(seen.page.search.as_ref().filter(|_| boxes.is_empty()).map(|target| (target, "search")));
    boxes
}

/// A word is typed, to see where it goes.
async fn boxes_of(prober: &Prober<'_>, seen: &CrawledPage) -> VisitResult<Vec<Input>> {
    let (mut visit, mut found) = (prober.app.site.visit().await?, Vec::new());
    let first = seen.page.list().and_then(|list| list.keys.texts.first());
    let usual = first.and_then(|text| pattern(r"\p{L}{3,}").find(text)).map_or("", |word| word.as_str()).to_owned();
    for (field, name) in boxes_on(seen) {
        prober.throttle().await;
        search(&mut visit, &seen.route(), field, WORD).await?;
        let path = prober.app.site.path_of(&visit.read("location.href").await?).unwrap_or_default();
        let in_path = in_address(&path).into_iter().find(|input| input.usual == WORD);
        let typed = || Input {
            route: route_of(&seen.path),
            name: name.to_owned(),
            usual: String::new(),
            place: Place::Field(seen.route(), Box::new(field.clone())),
        };
        found.push(Input { usual: usual.clone(), ..in_path.unwrap_or_else(typed) });
    }
    Ok(found)
}
