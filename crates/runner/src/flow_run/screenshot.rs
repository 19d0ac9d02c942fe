//! The `screenshot` step: capturing until the page is steady, and judging the picture.
//!
//! A difference does not stop the flow. It fails the attempt at its end, so that every screenshot is compared.

use std::sync::Arc;
use std::time::{Duration, Instant};

use trodden_browser::{Capture, Deadline, Error, Redactions, Result};
use trodden_common::Masker;
use trodden_flow::{Action, Screenshot, Target, template, yaml};
use trodden_page_model::Rect;
use trodden_store::{RunKind, Stage};
use trodden_visual::{Baseline, Diff, Difference, Layout, Picture, ScreenshotOutcome};

use crate::execution::Execution;
use crate::flow_run::FlowRun;

// Waits are counted in captures as well as in time. A busy machine slows the page and the captures alike.

/// How long a page must stay as it is before its picture may become a baseline.
const REST_WHEN_NEW: (Duration, usize) = (Duration::from_millis(500), 3);
/// How long a page that does not match is given to come right. It is more than a clock's tick.
const REST_WHEN_DIFFERENT: (Duration, usize) = (Duration::from_millis(1500), 6);
/// The step's time is not over before so many captures have been made.
const FEWEST_CAPTURES: usize = 12;
const BETWEEN_CAPTURES: Duration = Duration::from_millis(100);
/// A page that is still changing at the step's deadline, and has done so this often, is not just slow.
const RESTLESS: usize = 3;

/// A screenshot that has been judged.
pub struct ScreenshotResult {
    /// Its place in the plan.
    pub step: usize,
    /// As it is written.
    pub label: String,
    pub outcome: ScreenshotOutcome,
    pub baseline: Baseline,
    /// The digest of the baseline as it was found.
    pub found: Option<String>,
    pub actual: Arc<Picture>,
    pub contrast: Option<Mismatch>,
    pub proposed_masks: Vec<Target>,
}

/// What a picture differs from, and how.
pub struct Mismatch {
    pub expected: Arc<Picture>,
    pub differences: Vec<Difference>,
    pub difference_png: Vec<u8>,
}

/// The last capture, and how it stands to what it should be.
enum Settled {
    Matching,
    Differing(Diff),
    /// There was nothing to match.
    Alone,
    /// It differs from this capture, taken just before.
    Restless(Arc<Picture>, Diff),
}

struct Screenshotter<'a, 'e> {
    execution: &'a mut Execution<'e>,
    filled: &'a Screenshot,
    written: &'a Screenshot,
    deadline: &'a Deadline,
}

impl FlowRun<'_> {
    pub(super) async fn screenshot(
        &self,
        execution: &mut Execution<'_>,
        (step, stage): (usize, Stage),
        filled: &Screenshot,
        deadline: &Deadline,
    ) -> Result<ScreenshotResult> {
        let (app, plan) = (self.context.app, execution.plan);
        let (Action::Screenshot(written), Some(name)) = (&plan.steps[step].step.action, plan.screenshot_name(step))
        else {
            unreachable!("the step is a screenshot of the flow's own plan")
        };
        let baseline = Baseline::new(plan.file.path(), &name, &app.variant_for(self.flow));
        let is_unseen = self.context.options.unseen_baselines.contains(&app.project.name_of(&baseline.path));
        let approved = baseline.read().filter(|_| !is_unseen).map(Arc::new);
        let found = approved.as_ref().map(|picture| trodden_flow::digest(&picture.png));
        let approved = approved.filter(|picture| trodden_visual::decode(&picture.png).is_ok());
        let first_run = self.shots.iter().find(|shot| shot.step == step && stage == Stage::FreshBrowser);
        let goal = first_run.map(|shot| Arc::clone(&shot.actual)).or(approved.clone());

        let mut camera = Screenshotter { execution, filled, written, deadline };
        let (actual, settled) = camera.settle(goal.as_ref()).await?;
        let (outcome, contrast) = match (settled, goal, approved) {
            (Settled::Restless(earlier, diff), ..) => (ScreenshotOutcome::Unsteady, Some((earlier, diff))),
            (Settled::Differing(diff), Some(goal), _) if first_run.is_some() => {
                (ScreenshotOutcome::Unsteady, Some((goal, diff)))
            }
            (Settled::Differing(diff), Some(goal), _) => (ScreenshotOutcome::Changed, Some((goal, diff))),
            (_, _, Some(approved)) if first_run.is_some() => match compare(&approved, &actual, written).await? {
                Some(diff) => (ScreenshotOutcome::Changed, Some((approved, diff))),
                None => (ScreenshotOutcome::Same, None),
            },
            (Settled::Matching, _, Some(_)) => (ScreenshotOutcome::Same, None),
            _ if found.is_some() => (ScreenshotOutcome::Unreadable, None),
            _ if self.context.kind == RunKind::Verify => (ScreenshotOutcome::New, None),
            _ => (ScreenshotOutcome::Missing, None),
        };
        let drawn = self.context.options.drawn_mask.filter(|(at, _)| *at == step + 1);
        let proposed_masks = match &contrast {
            _ if let Some((_, area)) = drawn => camera.masks_within(area, &actual).await?,
            Some((_, diff)) if outcome == ScreenshotOutcome::Unsteady => camera.masks_for(diff).await?,
            _ => Vec::new(),
        };
        let masker = camera.masker();
        execution.user_context().page.end_shot(deadline).await?;
        let contrast = match contrast {
            Some((expected, diff)) => Some(off_thread(move || Mismatch::new(expected, &diff, &masker)).await),
            None => None,
        };
        let label = written.label.clone();
        Ok(ScreenshotResult { step, label, outcome, baseline, found, actual, contrast, proposed_masks })
    }
}

impl Screenshotter<'_, '_> {
    /// Captures until two in a row are equal and match `goal`, or the page has long been at rest, or time is up.
    async fn settle(&mut self, goal: Option<&Arc<Picture>>) -> Result<(Arc<Picture>, Settled)> {
        let mut last = self.capture().await?;
        let deadline = Instant::now() + self.deadline.timeout();
        let (mut captures, mut changes, mut last_change, mut standing) = (1, 0, None, None);
        // When the page last stirred, and how many captures there had been by then.
        let mut stirred = (Instant::now(), captures);
        loop {
            let (began, next) = (Instant::now(), self.capture().await?);
            captures += 1;
            let is_loading = self.execution.user_context().page.awaits_resources()?;
            let change = compare(&last, &next, self.written).await?;
            let earlier = std::mem::replace(&mut last, next);
            if is_loading || change.is_some() {
                stirred = (Instant::now(), captures);
            }
            if let Some(diff) = change {
                (changes, last_change, standing) = (changes + 1, Some(Settled::Restless(earlier, diff)), None);
            } else if standing.is_none() {
                standing = Some(match goal {
                    Some(goal) => {
                        compare(goal, &last, self.written).await?.map_or(Settled::Matching, Settled::Differing)
                    }
                    None => Settled::Alone,
                });
            }
            let has_rested_for =
                |(time, count)| began.saturating_duration_since(stirred.0) >= time && captures - stirred.1 >= count;
            let has_rested = match standing {
                None => false,
                Some(Settled::Matching) => true,
                Some(Settled::Alone) => has_rested_for(REST_WHEN_NEW),
                Some(_) => has_rested_for(REST_WHEN_DIFFERENT),
            };
            let is_over = Instant::now() >= deadline && captures >= FEWEST_CAPTURES;
            if is_over && !has_rested && changes >= RESTLESS {
                return Ok((last, last_change.expect("it has changed")));
            } else if let Some(settled) = standing.take_if(|_| has_rested || is_over) {
                return Ok((last, settled));
            } else if standing.is_some() {
                tokio::time::sleep(BETWEEN_CAPTURES).await;
            }
        }
    }

    async fn capture(&mut self) -> Result<Arc<Picture>> {
        self.deadline.restart();
        self.execution.learn_credentials().await;
        let Execution { app, plan, masker, .. } = &*self.execution;
        let is_own = |secret: &String| {
            let mut names = app.variables.iter().filter(|(_, value)| value.trim() == secret).peekable();
            names.peek().is_none() || names.any(|(name, _)| plan.environment.contains_key(name))
        };
        let (secrets, other_secrets) = masker.secrets().into_iter().partition(is_own);
        let hidden = Redactions { secrets, other_secrets, uniques: self.uniques() };
        let Capture { png, width, mut pieces, masks, secrets, other_secrets } =
            self.execution.user_context().page.shoot(self.filled, &hidden, self.deadline).await?;

        let masker = self.masker();
        for text in pieces.iter_mut().flat_map(|piece| [&mut piece.what, &mut piece.text]).filter(|it| !it.is_empty()) {
            *text = masker.mask(&*text).to_string();
        }
        let masks = self.written.mask.iter().map(|target| masker.mask(yaml::inline(target)).to_string()).zip(masks);
        Ok(Arc::new(Picture { png, layout: Layout { width, masks: masks.collect(), secrets, other_secrets, pieces } }))
    }

    /// The attempt's own, and those that its people's accounts were made with.
    fn uniques(&self) -> Vec<String> {
        let sign_ins = self.execution.users.values().flat_map(|user_context| &user_context.from_sign_in);
        sign_ins
            .map(|sign_in| &sign_in.unique)
            .cloned()
            .chain(self.execution.scope.uniques_in(self.execution.plan))
            .collect()
    }

    fn masker(&self) -> Masker {
        let mut masker = self.execution.masker.clone();
        self.uniques().iter().for_each(|unique| masker.add(unique, &template::placeholder(template::UNIQUE)));
        masker
    }

    /// Masks that would hide all of `diff`, which must be of the last capture. None if a few cannot.
    async fn masks_for(&self, diff: &Diff) -> Result<Vec<Target>> {
        use trodden_visual::DifferenceKind::{PictureSize, Position};
        if diff
            .findings
            .iter()
            .any(|finding| finding.pieces.len() < finding.places.len() || finding.kind == PictureSize)
        {
            return Ok(Vec::new());
        }
        let pieces: Vec<_> = diff.findings.iter().flat_map(|finding| finding.pieces.clone()).collect();
        // Masking a text does not stop it from pushing its neighbours about.
        let together = diff.findings.iter().any(|finding| finding.kind == Position);
        self.name_masks(&pieces, together, diff.picture_size() / 2).await
    }

    /// For whatever has its middle in an area that a person has drawn, and does not reach far past it.
    async fn masks_within(&self, area: Rect, last: &Picture) -> Result<Vec<Target>> {
        let size = |it: Rect| i64::from(it.width) * i64::from(it.height);
        let is_within = |it: Rect| {
            let middle = Rect { x: it.x + it.width / 2, y: it.y + it.height / 2, width: 1, height: 1 };
            area.meets(middle) && size(area.union(it)) <= 2 * size(area)
        };
        let pieces =
            Vec::from_iter((0..).zip(&last.layout.pieces).filter(|(_, it)| is_within(it.area)).map(|(at, _)| at));
        self.name_masks(&pieces, false, 4 * size(area)).await
    }

    async fn name_masks(&self, pieces: &[usize], together: bool, largest: i64) -> Result<Vec<Target>> {
        let found = self.execution.user_context().page.masks_for(pieces, together, largest, self.deadline).await?;
        let masker = self.masker();
        let is_lasting = |target: &Target| {
            let written = yaml::inline(target);
            *masker.mask(&written) == written && !written.contains("{{") && !self.written.mask.contains(target)
        };
        let chosen = found.into_iter().map(|alternatives| alternatives.into_iter().find(is_lasting));
        Ok(chosen.collect::<Option<_>>().unwrap_or_default())
    }
}

impl ScreenshotResult {
    pub fn differences(&self) -> Vec<Difference> {
        self.contrast.as_ref().map(|contrast| contrast.differences.clone()).unwrap_or_default()
    }
}

impl Mismatch {
    fn new(expected: Arc<Picture>, diff: &Diff, masker: &Masker) -> Self {
        let differences = diff.findings.iter().map(|finding| Difference {
            kind: finding.kind,
            description: masker.mask(&finding.description),
            area: finding.area(),
        });
        Self { expected, differences: differences.collect(), difference_png: diff.to_png() }
    }
}

async fn compare(old: &Arc<Picture>, new: &Arc<Picture>, shot: &Screenshot) -> Result<Option<Diff>> {
    let (old, new) = (Arc::clone(old), Arc::clone(new));
    let compared = off_thread(move || trodden_visual::compare(&old, &new)).await;
    let counts = |diff: &Diff| !shot.tolerance.as_ref().is_some_and(|tolerance| diff.is_within(tolerance));
    compared
        .map(|diff| diff.filter(counts))
        .map_err(|error| Error::Service(format!("the browser's picture cannot be read: {error}")))
}

/// All workers share one task, which must not stand still for a million pixels.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("a panic ends the process")
}
