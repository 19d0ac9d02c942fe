//! What runs of CI have left for review, and what members have decided. Nothing is applied here: an item fits the files of
//! its own branch, which the server may not have, so `pull` does that.

use std::collections::{BTreeMap, HashSet};

use axum::http::StatusCode;
use sea_orm::ActiveValue::{NotSet, Set, Unchanged};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::de::DeserializeOwned;
use serde_json::json;
use trodden_common::stored;
use trodden_store::{FlowResult, Run, Store};
use trodden_team::wire::{Decision, Proposal};
use trodden_verify::review::{ReviewItem, Subject};

use crate::database::tables::proposal::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, moment, now};

const LARGEST_ITEM: usize = 256 << 10;

/// What a part of a run says about Review.
#[derive(Default)]
pub struct Proposed {
    project: i64,
    /// The ids of the flows that it has judged. What they had left earlier is outdated.
    judged: Vec<String>,
    items: Vec<Arrival>,
}

struct Arrival {
    flow_id: String,
    item: ReviewItem,
    files: BTreeMap<String, String>,
}

pub fn of(project: i64) -> Select<Entity> {
    Entity::find().filter(Column::ProjectId.eq(project))
}

/// A row's id, in the form that an item's has.
pub fn id_of(row: i64) -> String {
    format!("{row:08x}")
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(Problem::ours)
}

impl proposal::Model {
    pub fn read(&self) -> Result<Proposal> {
        Ok(Proposal {
            item: ReviewItem { id: id_of(self.id), ..parse(&self.item)? },
            files: parse(&self.files)?,
            branch: Some(self.branch.clone()).filter(|name| !name.is_empty()),
            decision: self.decision.as_deref().map(parse).transpose()?,
        })
    }
}

impl Arrival {
    /// Without what differs from run to run.
    fn substance(&self) -> String {
        let change = match &self.item.subject {
            Subject::Screenshot(it) => json!([it.replaces, self.files.get("actual.png")]),
            Subject::Repair(it) => json!(it.repair.new),
            Subject::Mask(it) => json!(it.targets),
            Subject::Flow(_) | Subject::Patch(_) => json!(null),
        };
        trodden_flow::digest(format!("{} {change}", self.item.steps))
    }
}

impl App {
    /// An item that is not whole, or of no kind that is reviewed here, is left out.
    pub async fn read_proposed(
        &self,
        project: i64,
        results: &[(usize, FlowResult)],
        sent: Option<BTreeMap<String, String>>,
    ) -> Result<Proposed> {
        let Some(sent) = sent else { return Ok(Proposed::default()) };
        let missing = self.missing_blobs(project, sent.values().cloned().collect()).await?;
        let (mut proposed, mut seen) = (Proposed { project, ..Proposed::default() }, HashSet::new());
        for (_, result) in results.iter().filter(|(_, result)| result.verdict.worked().is_some()) {
            proposed.judged.push(result.id.clone());
            for id in result.to_review.iter().filter(|id| id.len() <= 64 && seen.insert(*id)) {
                let folder = format!("{id}/");
                let own = sent.range(folder.clone()..).map_while(|(path, it)| Some((path.strip_prefix(&folder)?, it)));
                let mut files = BTreeMap::from_iter(own.map(|(name, digest)| (name.to_owned(), digest.clone())));
                let is_whole = !files.values().any(|digest| missing.contains(digest));
                let Some(digest) = files.remove("item.json").filter(|_| is_whole) else { continue };
                let bytes = Some(self.blob(project, &digest).await?).filter(|it| it.len() <= LARGEST_ITEM);
                let item = bytes.and_then(|it| serde_json::from_slice(&it).and_then(stored::from_foreign_lines).ok());
                let item = item.filter(|item: &ReviewItem| item.id == *id && Proposal::is_fit(item, &files));
                proposed.items.extend(item.map(|item| Arrival { flow_id: result.id.clone(), item, files }));
            }
        }
        Ok(proposed)
    }

    pub async fn proposals(&self, project: i64) -> Result<Vec<Proposal>> {
        of(project).order_by_asc(Column::Id).all(&self.database).await?.iter().map(proposal::Model::read).collect()
    }

    pub async fn proposal(&self, project: i64, id: &str) -> Result<proposal::Model> {
        let found =
            of(project).filter(Column::Id.eq(i64::from_str_radix(id, 16).unwrap_or(0))).one(&self.database).await?;
        let message = "there is no such item; a later run may have replaced it".into();
        found.ok_or(Problem { message, ..Problem::missing("item") })
    }

    /// The ids of those that wait.
    pub async fn undecided(&self, project: i64) -> Result<Vec<i64>> {
        let query = of(project).filter(Column::Decision.is_null()).order_by_asc(Column::Id);
        Ok(query.select_only().column(Column::Id).into_tuple().all(&self.database).await?)
    }

    pub async fn decide(&self, project: i64, id: &str, is_accepted: bool, by: String) -> Result<()> {
        let (row, decision) = (self.proposal(project, id).await?, Decision { is_accepted, by, made: moment(now()) });
        let update = Entity::update_many().col_expr(Column::Decision, Expr::value(json!(decision).to_string()));
        let update = update.col_expr(Column::Heard, Expr::value(now())).filter(Column::Id.eq(row.id));
        if update.filter(Column::Decision.is_null()).exec(&self.database).await?.rows_affected == 0 {
            return Err(Problem::new(StatusCode::CONFLICT, "somebody has decided on it meanwhile"));
        }
        Ok(())
    }

    /// It waits again. Where it has been pulled, it stays applied.
    pub async fn undo_decision(&self, project: i64, id: &str) -> Result<()> {
        let id = Unchanged(self.proposal(project, id).await?.id);
        let row = proposal::ActiveModel { id, decision: Set(None), heard: Set(now()), ..Default::default() };
        Ok(Entity::update(row).exec(&self.database).await.map(drop)?)
    }
}

impl Proposed {
    /// What is proposed again keeps its place, and its decision.
    pub async fn keep(self, transaction: &DatabaseTransaction, store: &Store, run: &Run) -> Result<()> {
        let branch = run.checkout.as_ref().and_then(|it| it.branch.clone()).unwrap_or_default();
        let started = run.started.timestamp_millis();
        for arrival in self.items {
            let query = of(self.project).filter(Column::Branch.eq(&branch)).filter(Column::ItemId.eq(&arrival.item.id));
            let (earlier, substance) = (query.all(transaction).await?, arrival.substance());
            if earlier.iter().any(|it| it.started > started)
                || store.is_outdated(transaction, run, &arrival.flow_id).await?
            {
                continue;
            }
            let others = earlier.iter().filter(|it| it.decision.is_none() && it.substance != substance);
            Entity::delete_many().filter(Column::Id.is_in(others.map(|it| it.id))).exec(transaction).await?;
            let latest = proposal::ActiveModel {
                run_id: Set(run.id),
                started: Set(started),
                heard: Set(now()),
                environment: Set(run.environment.clone()),
                ..Default::default()
            };
            if let Some(same) = earlier.iter().find(|it| it.substance == substance) {
                Entity::update(proposal::ActiveModel { id: Unchanged(same.id), ..latest }).exec(transaction).await?;
                continue;
            }
            let row = proposal::ActiveModel {
                id: NotSet,
                project_id: Set(self.project),
                branch: Set(branch.clone()),
                flow_id: Set(arrival.flow_id),
                substance: Set(substance),
                item: Set(json!(arrival.item).to_string()),
                item_id: Set(arrival.item.id),
                files: Set(json!(arrival.files).to_string()),
                decision: Set(None),
                ..latest
            };
            Entity::insert(row).exec_without_returning(transaction).await?;
        }
        if !self.judged.is_empty() {
            let all =
                Entity::delete_many().filter(Column::ProjectId.eq(self.project)).filter(Column::Branch.eq(branch));
            let all = all.filter(Column::Environment.eq(&run.environment)).filter(Column::FlowId.is_in(self.judged));
            all.filter(Column::Decision.is_null()).filter(Column::Started.lt(started)).exec(transaction).await?;
        }
        Ok(())
    }
}
