//! `review`.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use trodden_app::review;
use trodden_app::review::ReviewEntry;
use trodden_common::Error;

use super::project;
use crate::exit::Exit;
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::terminal::{eprintln, println};

/// The rest is on the page, and in `--json`.
const MOST_DETAILS: usize = 12;

#[derive(Args)]
pub struct Review {
    /// Only the items of these flows, or folders of them
    paths: Vec<PathBuf>,
    /// Only show the items, as when there is no terminal
    #[arg(long, conflicts_with_all = ["accept", "reject", "accept_all", "reject_all"])]
    list: bool,
    /// Accept these items
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',')]
    accept: Vec<String>,
    /// Reject these items
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',')]
    reject: Vec<String>,
    /// Accept every item that is neither named with --reject nor marked "careful"
    #[arg(long, conflicts_with_all = ["accept", "reject_all"])]
    accept_all: bool,
    /// Reject every item that is not named with --accept
    #[arg(long, conflicts_with = "reject")]
    reject_all: bool,
    /// Review the results of another machine: a copy of its .trodden or .trodden/review
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Print the items, or what was done with them, as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum ReviewDecision {
    Accepted,
    Rejected,
    /// It could not be done.
    Refused,
}

#[derive(Serialize)]
struct Decided<'a> {
    id: &'a str,
    decision: ReviewDecision,
    message: String,
}

impl Review {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let review = review::Review::open(&project, self.from.as_deref())?;
        let listing = review.list(&self.paths)?;
        for problem in &listing.unreadable {
            eprintln!("{WARN}warning{WARN:#}: passed over {problem}");
        }
        let (items, began) = (&listing.items, SystemTime::now());
        let mut offers;
        let decided = if self.accept_all || self.reject_all || !(self.accept.is_empty() && self.reject.is_empty()) {
            self.decide_by_flags(&review, items).await?
        } else if self.json {
            return terminal::print_json(&listing).map(|()| Exit::Passed);
        } else if items.is_empty() {
            Vec::new()
        } else if self.list || !terminal::can_ask() {
            items.iter().for_each(show);
            println!("As a page, with any pictures: {}", review.write_page(items)?.display());
            println!("{} to review; decide with --accept ID, --reject ID, --accept-all or --reject-all", items.len());
            Vec::new()
        } else {
            let mut decided = walk(&review, items).await?;
            // Accepting a repair may have brought offers of the same for other flows.
            offers = review.list(&[])?.items;
            offers.retain(|offer| began < SystemTime::from(offer.item.created));
            if !offers.is_empty() {
                decided.extend(walk(&review, &offers).await?);
            }
            decided
        };
        if self.json {
            terminal::print_json(&decided)?;
        } else if items.is_empty() {
            println!(
                "Nothing to review{}.",
                self.from.map(|from| format!(" in {}", from.display())).unwrap_or_default()
            );
        }
        let is_incomplete = decided.iter().any(|it| it.decision == ReviewDecision::Refused)
            || (self.accept_all && !listing.unreadable.is_empty());
        Ok(if is_incomplete { Exit::BadInput } else { Exit::Passed })
    }

    async fn decide_by_flags<'a>(
        &self,
        review: &review::Review<'_>,
        items: &'a [ReviewEntry],
    ) -> Result<Vec<Decided<'a>>> {
        if let Some(id) = self.accept.iter().chain(&self.reject).find(|id| !items.iter().any(|it| it.item.id == **id)) {
            return Err(
                Error::Request(format!("no item `{id}` waits for review; `trodden review --list` shows them")).into()
            );
        } else if let Some(id) = self.accept.iter().find(|id| self.reject.contains(id)) {
            return Err(Error::Request(format!("`{id}` cannot be both accepted and rejected")).into());
        }
        let mut decided = Vec::new();
        for pending in items {
            let id = &pending.item.id;
            let accepts = self.accept.contains(id) || (self.accept_all && !self.reject.contains(id));
            if accepts && self.accept_all && !pending.view.cautions.is_empty() {
                let message = format!("{id} is accepted only by its id, since {}", pending.view.cautions.join("; "));
                eprintln!("{BAD}error{BAD:#}: {message}");
                decided.push(Decided { id, decision: ReviewDecision::Refused, message });
            } else if accepts || self.reject_all || self.reject.contains(id) {
                decided.push(decide(review, pending, accepts, !self.json).await?);
            }
        }
        Ok(decided)
    }
}

/// Asks about one item after another, until an answer is for all the rest.
async fn walk<'a>(review: &review::Review<'_>, items: &'a [ReviewEntry]) -> Result<Vec<Decided<'a>>> {
    println!("As a page, with any pictures: {}\n", review.write_page(items)?.display());
    let (mut decided, mut for_all) = (Vec::new(), None);
    'items: for (number, pending) in (1..).zip(items) {
        // What may make a flow prove less is never accepted unseen.
        let mut is_asked = for_all.is_none() || (for_all == Some(true) && !pending.view.cautions.is_empty());
        if is_asked {
            show(pending);
        }
        let accepts = loop {
            if let Some(accepts) = for_all.filter(|_| !is_asked) {
                break accepts;
            }
            let question = "[a]ccept, [r]eject, [s]kip, accept all [aa], reject all [ra] or [q]uit?";
            match terminal::ask(&format!("{BOLD}{number}/{}{BOLD:#} {question}", items.len())).as_deref() {
                Some("a" | "accept") => break true,
                Some("r" | "reject") => break false,
                Some("aa" | "accept all") => (for_all, is_asked) = (Some(true), false),
                Some("ra" | "reject all") => (for_all, is_asked) = (Some(false), false),
                Some("s" | "skip") => continue 'items,
                Some("q" | "quit") | None => break 'items,
                Some(_) => {}
            }
        };
        decided.push(decide(review, pending, accepts, true).await?);
    }
    let count = |decision| decided.iter().filter(|it| it.decision == decision).count();
    let (accepted, rejected) = (count(ReviewDecision::Accepted), count(ReviewDecision::Rejected));
    println!("\n{accepted} accepted, {rejected} rejected, {} left", items.len() - accepted - rejected);
    Ok(decided)
}

async fn decide<'a>(
    review: &review::Review<'_>,
    pending: &'a ReviewEntry,
    accepts: bool,
    tells: bool,
) -> Result<Decided<'a>> {
    let (item, id) = (&pending.item, &*pending.item.id);
    let (decision, message) = match review.decide(item, accepts).await {
        Ok(done) => (if accepts { ReviewDecision::Accepted } else { ReviewDecision::Rejected }, done),
        Err(Error::Request(why)) => (ReviewDecision::Refused, why),
        Err(error) => return Err(error.into()),
    };
    match decision {
        ReviewDecision::Accepted if tells => println!("{GOOD}accepted{GOOD:#} {id}: {message}"),
        ReviewDecision::Rejected if tells => println!("{WARN}rejected{WARN:#} {id}: {message}"),
        ReviewDecision::Refused => eprintln!("{BAD}error{BAD:#}: {message}"),
        _ => {}
    }
    Ok(Decided { id, decision, message })
}

pub fn show(ReviewEntry { item, view, stale }: &ReviewEntry) {
    println!("{BOLD}{}{BOLD:#}  {}  {DIM}{}{DIM:#}\n  {}", item.id, item.name, item.flow, view.title);
    for detail in view.details.iter().take(MOST_DETAILS) {
        println!("    {detail}");
    }
    if view.details.len() > MOST_DETAILS {
        println!("    {DIM}and {} more{DIM:#}", view.details.len() - MOST_DETAILS);
    }
    for line in view.patch.iter().flat_map(|patch| patch.lines().skip(2)) {
        let style = match line.bytes().next() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => DIM,
        };
        println!("  {style}{line}{style:#}");
    }
    for caution in &view.cautions {
        println!("  {WARN}careful{WARN:#}: {caution}");
    }
    if let Some(picture) = view.difference.as_ref().or(view.actual.as_ref()) {
        println!("  {DIM}{}{DIM:#}", picture.display());
    }
    if let Some(stale) = stale {
        println!("  {WARN}stale{WARN:#}: {stale}");
    }
    println!();
}
