//! Probing the user's own app for security faults, in a real browser and from the explorer's map.
//!
//! A probe takes the steps of a flow, and ends with what should hold. Where that does not, the steps are the fault's flow.

mod access;
mod checks;
mod filing;
mod forms;
mod injection;
mod inputs;
mod probe;
mod sessions;
mod vulnerability;

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_explore::account::Account;
use trodden_explore::crawler::{Budget, ExploreOptions, Explored, crawl_app};
use trodden_explore::shield::CoverageGap;
use trodden_explore::visit::{VisitResult, outcome};
use trodden_project::{AppOptions, Project, parse_address};
use trodden_traffic::route::is_loopback;
use url::Origin;

pub use self::filing::{SignInFlow, file};
use self::probe::Prober;
pub use self::vulnerability::{Severity, Vulnerability};

const AT_ONCE: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    Forms,
    Navigation,
    Auth,
    #[default]
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    #[default]
    Quick,
    Thorough,
}

#[derive(Clone, Default)]
pub struct ProbeOptions {
    pub app: AppOptions,
    /// As for exploring. The default is the first of the project's people who can sign in.
    pub user: Option<String>,
    pub focus: Focus,
    pub depth: Depth,
}

#[derive(Default)]
pub struct Probed {
    pub faults: Vec<Vulnerability>,
    pub pages: usize,
    pub probes: usize,
    pub not_covered: Vec<CoverageGap>,
    pub left_behind: Vec<String>,
    /// Why the probes that found nothing prove nothing.
    pub failure: Option<String>,
    /// Of somebody who has none in trodden.yaml yet.
    pub sign_in: Option<SignInFlow>,
}

/// The other machines that may be probed. Refuses an app that is on none of them, nor on this one.
///
/// `url` and `origins` would not do, since other commands fill those in from whatever they are given.
pub fn own_origins(project: &Project, options: &AppOptions) -> Result<Vec<Origin>> {
    let read = |written: &String| {
        parse_address(written).map(|url| url.origin()).map_err(|why| Error::Request(format!("`audit.origins`: {why}")))
    };
    let listed = project.config.audit.origins.iter().map(read).collect::<Result<Vec<_>>>()?;
    let app = options.environment(project)?.app_url()?;
    match is_loopback(&app) || listed.contains(&app.origin()) {
        true => Ok(listed),
        false => Err(Error::Request(format!(
            "{} is not this machine; if it is yours to probe, list it in trodden.yaml, as `audit: {{ origins: [...] }}`",
            app.origin().ascii_serialization()
        ))),
    }
}

pub async fn probe(
    project: &Project,
    options: &ProbeOptions,
    tell: &dyn Fn(&str),
    cancel: &CancellationToken,
) -> Result<Probed> {
    let own = own_origins(project, &options.app)?;
    let people = Vec::from_iter(project.config.people.iter().filter(|(_, it)| it.sign_in.is_some()).map(|it| it.0));
    let user = options.user.clone().or(people.first().map(|name| (*name).clone()));
    let (max_pages, minutes) = if options.depth == Depth::Quick { (25, 10) } else { (150, 60) };
    let exploring = ExploreOptions {
        checks_accessibility: false,
        app: options.app.clone(),
        user: user.clone(),
        max_pages,
        max_time: Duration::from_secs(minutes * 60),
        focus: trodden_explore::crawler::Focus::All,
        source: None,
    };
    let budget = Budget::new(&exploring, tell, cancel);
    let mut app = crawl_app(project, &exploring, &budget).await?;
    let person = user.as_deref().map(|user| Account::of(project, user).name);
    let is_new = person.as_ref().is_some_and(|name| !people.contains(&name));
    if let Some(name) = person.as_ref().filter(|_| !app.site.account.contains_key("username")) {
        learn_account(&mut app, name).await?;
    }
    let has = |focus| options.focus == focus || options.focus == Focus::All;
    let others = match &person {
        Some(person) if has(Focus::Auth) => {
            crate::probes::access::survey_others(project, &mut app, person, &budget).await?
        }
        _ => Vec::new(),
    };
    app.site.probed_origins = Some(own);
    let prober = Prober::new(&app, person.clone(), options.depth, &budget);

    let inputs = crate::probes::inputs::find(&prober, has(Focus::Forms), has(Focus::Navigation)).await?;
    let probe_input = async |input: &crate::probes::inputs::Input| {
        prober
            .part(format!("`{}` of {}", input.name, input.route), crate::probes::injection::probe(&prober, input))
            .await
    };
    stream::iter(&inputs).map(probe_input).buffered(AT_ONCE).try_collect::<()>().await?;
    if has(Focus::Navigation) {
        let probe_page =
            async |path: String| prober.part(path.clone(), crate::probes::injection::probe_page(&prober, &path)).await;
        stream::iter(crate::probes::inputs::pages(&app)).map(probe_page).buffered(AT_ONCE).try_collect::<()>().await?;
    }
    if has(Focus::Forms) {
        crate::probes::forms::probe(&prober).await?;
    }
    if has(Focus::Auth) {
        crate::probes::access::probe(&prober, &others).await?;
    }
    prober.check_still_there(true).await?;
    if has(Focus::Auth) {
        crate::probes::sessions::probe(&prober).await?;
        prober.check_still_there(false).await?;
    }

    let mut probed = prober.finish();
    if !app.map.unvisited.is_empty() {
        let what = format!("{} more pages, such as {}", app.map.unvisited.len(), app.map.unvisited[0]);
        probed.not_covered.push(CoverageGap { what, why: "they were past the most pages of this duration".into() });
    }
    let steps = app.sign_in.take().map(|it| it.steps).filter(|_| is_new);
    probed.sign_in = user.zip(steps).map(|(user, steps)| SignInFlow { user, steps });
    let cause =
        if cancel.is_cancelled() { "it was cancelled".into() } else { format!("its {minutes} minutes were up") };
    let unfinished = budget.is_spent().then(|| format!("probing ended before all was tried, since {cause}"));
    let failure = probed.failure.take().or(unfinished);
    Ok(Probed { pages: app.map.pages.len(), failure, ..probed })
}

/// For the probes of the sign-in form, where a flow of the user's signs in.
async fn learn_account(app: &mut Explored, person: &str) -> Result<()> {
    for name in ["username", "password"] {
        if app.site.authoring.values_of(person).contains(&name) {
            let value = app.site.authoring.value(person, name, Duration::ZERO).await?;
            app.site.account.insert(name.to_owned(), value);
        }
    }
    Ok(())
}

impl Prober<'_> {
    /// What cannot be probed is told, so that it is not taken for sound.
    async fn part(&self, what: String, work: impl Future<Output = VisitResult>) -> Result<()> {
        if !self.budget.is_spent() {
            (self.budget.tell)(&format!("probing {what}"));
            outcome(work.await)?.unwrap_or_else(|why| self.lacks(what, why));
        }
        Ok(())
    }
}
