//! What waits for a person: repairs, screenshots, masks and a model's flows.

use askama::Template;
use serde::Deserialize;
use trodden_app::review::{DrawnMask, Review, ReviewEntry, ReviewItem, Subject};
use trodden_app::undo::UndoKind;
use trodden_common::{Error, Result};
use trodden_page_model::Rect;

use super::undo::Recent;
use crate::context::{Context, DecidedItem, WaitingItem};
use crate::reply::{Answer, Page, ago, diff_lines, link};
use crate::tasks;

#[derive(Deserialize)]
pub struct Asked {
    id: Option<String>,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    context: &'a Context,
    items: &'a [ReviewItem],
    chosen: Option<ReviewEntry>,
    /// The ids before and after the chosen one.
    previous: &'a str,
    next: &'a str,
    /// Of a screenshot, in CSS pixels.
    width: Option<u32>,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let review = Review::open(&context.project, None)?;
    let items = review.items();
    let gone = || Error::Request("no such item waits for review; it may have been decided on meanwhile".into());
    let at = match asked.id.filter(|id| !id.is_empty()) {
        Some(id) => items.iter().position(|item| item.id == id).ok_or_else(gone)?,
        None => 0,
    };
    let chosen = items.get(at).and_then(|item| review.find(&item.id));
    let [previous, next] = [at.wrapping_sub(1), at + 1].map(|at| items.get(at).map_or("", |item| item.id.as_str()));
    // On a team's server nothing is run, and an item is held against the files only where it is pulled.
    let is_local = context.visitor.is_none();
    let chosen = chosen.map(|it| ReviewEntry { stale: it.stale.filter(|_| is_local), ..it });
    let width = chosen.as_ref().filter(|_| is_local).and_then(|it| review.width_of(&it.item));
    Ok(Page::new("review", "Review", &ReviewPage { context, items: &items, chosen, previous, next, width }))
}

impl ReviewPage<'_> {
    fn recent(&self) -> Recent {
        Recent::of(self.context, UndoKind::Decision)
    }

    fn may_decide(&self) -> bool {
        self.context.visitor.as_ref().is_none_or(|it| it.is_member)
    }

    /// These two are known on a team's server.
    fn origin(&self, id: &str) -> Option<&WaitingItem> {
        self.context.visitor.as_ref()?.review.waiting.iter().find(|it| it.id == id)
    }

    fn decided(&self) -> &[DecidedItem] {
        self.context.visitor.as_ref().map_or(&[], |it| &it.review.decided)
    }

    fn is_own(&self, decided: &DecidedItem) -> bool {
        self.context.visitor.as_ref().is_some_and(|it| it.name == decided.by)
    }

    /// An item keeps its files' names from run to run.
    fn picture(&self, path: &std::path::Path) -> String {
        let made = self.chosen.as_ref().map_or(0, |it| it.item.created.timestamp_millis());
        format!("{}&made={made}", link("picture", "path", self.context.project.name_of(path)))
    }
}

#[derive(Deserialize)]
pub struct DecisionForm {
    id: String,
    /// When the item that the person saw was made.
    made: i64,
    accept: bool,
    /// Where to go on to.
    next: Option<String>,
}

fn as_seen(review: &Review<'_>, id: &str, made: i64) -> Result<ReviewItem> {
    let item = review.find(id).map(|pending| pending.item).filter(|item| item.created.timestamp_millis() == made);
    item.ok_or_else(|| Error::Request("it has been decided on or replaced meanwhile".into()))
}

pub async fn decide(context: &Context, decision: DecisionForm) -> Result<Answer> {
    let review = Review::open(&context.project, None)?;
    let item = as_seen(&review, &decision.id, decision.made)?;
    let done = review.decide(&item, decision.accept).await?;
    let done = format!("{}: {done}", if decision.accept { "Accepted" } else { "Rejected" });
    Ok(decision.next.map_or_else(Answer::default, |id| Answer::go(link("review", "id", id))).saying(done))
}

#[derive(Deserialize)]
pub struct Drawn {
    id: String,
    made: i64,
    x: u16,
    y: u16,
    width: u16,
    height: u16,
}

pub async fn draw_mask(context: &Context, Drawn { id, made, x, y, width, height }: Drawn) -> Result<Answer> {
    let item = as_seen(&Review::open(&context.project, None)?, &id, made)?;
    let area = Rect { x: x.into(), y: y.into(), width: width.into(), height: height.into() };
    context.among_flows(&item.flow)?;
    let mask = DrawnMask::prepare(&context.project, &item, area).await?;
    Ok(tasks::start(context, ("review", "Finding what to mask"), None, async move |_, task| {
        Ok(Some(link("review", "id", mask.propose(task).await?)))
    }))
}
