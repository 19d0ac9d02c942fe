//! `generate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::assist::{AssistEvent, GenerateRequest, MOST_CASES, Spec, usual_case};
use trodden_common::{Error, count};

use super::assisted::{Flags, ProposalPrompt};
use super::project;
use crate::exit::Exit;
use crate::terminal::{AssistPrinter, BOLD};
use crate::terminal::{eprintln, println};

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
    #[arg(long, default_value_t = MOST_CASES, value_name = "N")]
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
        let (project, printer) = (project()?, AssistPrinter::new(self.flags.json));
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, false, &printer)?, |event: AssistEvent| printer.show(event));
        let mut options = self.flags.options();
        // A document that the app serves says where the app is.
        if let Some(url) = self.spec.as_deref().and_then(|spec| url::Url::parse(spec).ok()).filter(|url| url.has_host())
            && options.environment(&project)?.url.is_none()
        {
            options.url = Some(url.origin().ascii_serialization());
        }
        let request = match (&self.spec, &self.retry, &self.what) {
            (Some(place), ..) => GenerateRequest::Spec(Spec::read(place, &project, &options).await?),
            (_, Some(paths), _) => GenerateRequest::Drafts(paths.clone()),
            (_, _, Some(goal)) => GenerateRequest::Goal(goal.clone()),
            _ => GenerateRequest::Page(self.max_cases),
        };
        let has_model = !matches!(request, GenerateRequest::Spec(Spec::Api(_)));
        let folder = self.out.clone().unwrap_or_else(|| project.flows_folder());
        let like = usual_case(&project, folder, self.people.clone(), &self.files)?;
        let session = prompt.session(project, options, &tell);
        let results = session.generate(request, like, async |names| self.choose(&prompt, &names)).await;
        let has_draft = results.as_ref().is_ok_and(|results| results.all.iter().any(|it| it.draft.is_some()));
        let exit = prompt.conclude(&session, results).await;
        if has_draft && has_model && !self.flags.json {
            println!("{BOLD}trodden generate --retry{BOLD:#} tries the drafts again.");
        }
        exit
    }

    /// None, if they are only to be listed.
    fn choose(&self, prompt: &ProposalPrompt<'_>, names: &[String]) -> Result<Vec<usize>, Error> {
        let asks = self.only.is_none() && names.len() > 1 && prompt.can_ask();
        prompt.printer.rest();
        for (number, name) in (1..).zip(names).filter(|_| self.list || asks) {
            match self.flags.json {
                true => println!("{}", serde_json::json!({ "event": "case", "number": number, "name": name })),
                false => println!("{number:>3}. {}", name.replace(char::is_control, " ")),
            }
        }
        if self.list {
            return Ok(Vec::new());
        } else if !asks {
            return numbers(self.only.as_deref().unwrap_or_default(), names.len()).map_err(Error::Request);
        }
        while let Some(answer) = prompt.ask("Which ones? Such as 1,3-5 [all]") {
            match numbers(&answer, names.len()) {
                Ok(chosen) => return Ok(chosen),
                Err(why) => eprintln!("{why}"),
            }
        }
        Ok(Vec::new())
    }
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
