use std::path::PathBuf;

use anstream::{eprintln, println};
use anyhow::Result;
use clap::Args;
use trodden_author::assist::{Assistant, Case, Finished, News, Outcome, Stop, Workshop};
use trodden_author::spec::Spec;
use trodden_engine::versions::Reason;
use trodden_engine::{Error, Project, restrictions};

use super::assisted::{Desk, Flags, exit_for};
use super::project;
use crate::exit::Exit;
use crate::terminal::{BOLD, Bulletin, count};

#[derive(Args)]
pub struct Generate {
    /// What to test, in your words. With an address alone, or nothing, the model plans cases for that page
    #[arg(value_name = "WHAT", conflicts_with_all = ["spec", "retry"])]
    what: Option<String>,
    /// User stories, Markdown, Gherkin, or an OpenAPI document, which needs no model and may be an address of the app
    #[arg(long, value_name = "FILE", conflicts_with = "retry")]
    spec: Option<String>,
    /// Try these failed drafts again [default: all of them]
    #[arg(long, value_name = "DRAFT", num_args = 0..)]
    retry: Option<Vec<PathBuf>>,
    /// The folder for the flows [default: the project's]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A person from trodden.yaml who must act in the flow. It begins as the first
    #[arg(long = "user", value_name = "NAME")]
    people: Vec<String>,
    /// A file that the flow must use
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Only list the cases
    #[arg(long)]
    list: bool,
    /// Only the cases with these numbers, such as 1,3-5
    #[arg(long, value_name = "NUMBERS")]
    only: Option<String>,
    /// The most cases to plan for a page
    #[arg(long, default_value_t = 5, value_name = "N")]
    max_cases: usize,
    #[command(flatten)]
    flags: Flags,
}

impl Generate {
    pub async fn execute(mut self) -> Result<Exit> {
        let is_address = |text: &mut String| {
            !text.trim().contains(' ')
                && (text.contains("://") || text.starts_with("localhost") || text.starts_with("127."))
        };
        if let Some(address) = self.what.take_if(is_address) {
            self.flags.url = Some(address);
        }
        let (project, bulletin) = (project()?, Bulletin::new(self.flags.json));
        let (desk, tell) = (Desk::new(&self.flags, false, &bulletin)?, |news: News| bulletin.show(news));
        let mut options = self.flags.options();
        // A document that the app serves says where the app is.
        if let Some(url) = self.spec.as_deref().and_then(|spec| url::Url::parse(spec).ok()).filter(|url| url.has_host())
            && options.environment(&project)?.url.is_none()
        {
            options.url = Some(url.origin().ascii_serialization());
        }
        let spec = match &self.spec {
            Some(place) => Some(Spec::read(place, &project, &options).await?),
            None => None,
        };
        let (like, mut workshop) = (self.usual_case(&project)?, desk.workshop(project, options, &tell));
        let known = match (&spec, &self.retry, &self.what) {
            (Some(Spec::Api(api)), ..) => {
                let Some(chosen) = self.choose(&desk, api.names())? else { return Ok(Exit::Passed) };
                return match api.generate(&workshop, &chosen, &like.folder).await {
                    Ok(all) => conclude_api(&desk, &workshop, &all).await,
                    Err(stop) => exit_for(stop),
                };
            }
            (Some(Spec::Stories(stories)), ..) => Some(stories.iter().map(|story| story.to_case(&like)).collect()),
            (_, Some(paths), _) => Some(Case::of_drafts(&workshop.project, paths)?),
            (_, _, Some(goal)) if goal.trim().is_empty() => {
                return Err(Error::Request("say what to test".into()).into());
            }
            (_, _, Some(goal)) => Some(vec![like.with_goal(goal)]),
            _ => None,
        };
        let known = match known {
            Some(cases) => Some(self.choose_cases(&desk, cases)?),
            None => None,
        };
        if known.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Exit::Passed);
        }
        let model = desk.model_for(&mut workshop)?;
        let assistant = Assistant { workshop, model: &model };
        let planned = match (known, &spec) {
            (Some(cases), _) => Ok(Ok(cases)),
            (None, Some(Spec::Prose(text))) => assistant.plan_stories(text, &like).await.map(Err),
            (None, _) => assistant.plan_page(&like, self.max_cases).await.map(Err),
        };
        let cases = match planned {
            Ok(Ok(chosen)) => chosen,
            Ok(Err(cases)) if cases.is_empty() => {
                return exit_for(Stop::GaveUp("the model found no case to write".into()));
            }
            Ok(Err(cases)) => self.choose_cases(&desk, cases)?,
            Err(stop) => return exit_for(stop),
        };
        if cases.is_empty() {
            return Ok(Exit::Passed);
        }
        let (all, stop) = assistant.write_all(&cases).await;
        let exit = desk.conclude(&assistant.workshop, &all, stop).await;
        if all.iter().any(|it| it.draft.is_some()) && !self.flags.json {
            println!("{BOLD}trodden generate --retry{BOLD:#} tries the drafts again.");
        }
        exit
    }

    fn usual_case(&self, project: &Project) -> Result<Case, Error> {
        let mut case =
            Case::new(String::new(), self.out.clone().unwrap_or_else(|| project.flows_folder()), Reason::Generated);
        if let Some(name) = self.people.iter().find(|name| project.planner().find(name).is_none()) {
            return Err(Error::Request(format!(
                "trodden.yaml has nobody called `{name}`; `trodden shield URL --user NAME` adds a person"
            )));
        }
        (case.people, case.files) =
            (self.people.clone(), self.files.iter().map(|path| project.name_of(path)).collect());
        let admit = |path: &String| restrictions::admit_file(project, &project.root, path);
        case.files.iter().try_for_each(admit).map_err(Error::Request).map(|()| case)
    }

    /// None, if they are only to be listed.
    fn choose_cases(&self, desk: &Desk<'_>, cases: Vec<Case>) -> Result<Vec<Case>> {
        let chosen = self.choose(desk, cases.iter().map(Case::title).collect())?;
        Ok(chosen.into_iter().flatten().map(|at| cases[at].clone()).collect())
    }

    fn choose(&self, desk: &Desk<'_>, names: Vec<String>) -> Result<Option<Vec<usize>>> {
        let asks = self.only.is_none() && names.len() > 1 && desk.can_ask();
        desk.bulletin.rest();
        for (number, name) in (1..).zip(&names).filter(|_| self.list || asks) {
            match self.flags.json {
                true => println!("{}", serde_json::json!({ "event": "case", "number": number, "name": name })),
                false => println!("{number:>3}. {}", name.replace(char::is_control, " ")),
            }
        }
        if self.list {
            return Ok(None);
        } else if !asks {
            return Ok(Some(numbers(self.only.as_deref().unwrap_or_default(), names.len()).map_err(Error::Request)?));
        }
        while let Some(answer) = desk.ask("Which ones? Such as 1,3-5 [all]") {
            match numbers(&answer, names.len()) {
                Ok(chosen) => return Ok(Some(chosen)),
                Err(why) => eprintln!("{why}"),
            }
        }
        Ok(None)
    }
}

/// An operation that is left out by a rule is no failure, as long as some have flows.
async fn conclude_api(desk: &Desk<'_>, workshop: &Workshop<'_>, all: &[Finished]) -> Result<Exit> {
    let exit = desk.conclude(workshop, all, None).await?;
    let left_out = all.iter().filter(|it| it.outcome == Outcome::NotWritten).count();
    let has_failure = all.iter().any(|it| it.draft.is_some());
    Ok(if exit == Exit::FlowFailed && !has_failure && left_out < all.len() { Exit::Passed } else { exit })
}

/// Places from 0, for numbers from 1. Nothing means all.
fn numbers(written: &str, all: usize) -> Result<Vec<usize>, String> {
    let parts = Vec::from_iter(written.split([',', ' ']).filter(|part| !part.is_empty() && *part != "all"));
    let range_of = |part: &&str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = first
            .parse::<usize>()
            .ok()
            .zip(last.parse::<usize>().ok())
            .filter(|(first, last)| 0 < *first && first <= last && *last <= all);
        range
            .map(|(first, last)| first - 1..last)
            .ok_or(format!("`{part}` is not among the numbers of the {}", count(all, "case")))
    };
    let ranges = parts.iter().map(range_of).collect::<Result<Vec<_>, _>>()?;
    Ok((0..all).filter(|at| ranges.is_empty() || ranges.iter().any(|range| range.contains(at))).collect())
}
