//! The planner, the scout and the diver. They look at the app, change nothing in it, and say what is worth testing.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use trodden_agent::untrusted;
use trodden_flow::{Action, template};
use trodden_project::{AppOptions, ModelLimits, Redactor, Selection};
use trodden_store::versions::Reason;

use crate::case::Case;
use crate::conversation::{Conversation, Opening, tool};
use crate::event::{AssistEvent, Role};
use crate::revision::{Original, describe};
use crate::{AssistError, AssistResult, Assistant};

/// Past so many, the flows that exist are not named to the model.
const MOST_NAMED: usize = 300;

/// A part of the app, which becomes a folder of flows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlannedArea {
    /// Such as "Tickets".
    pub name: String,
    /// What users do there, and what is at stake.
    pub purpose: String,
    /// The path of its first page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// A diver finds these later.
    #[serde(default)]
    pub cases: Vec<PlannedCase>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlannedCase {
    /// What is true, such as "A ticket without a title is refused".
    pub name: String,
    /// What is done, and what must then hold.
    pub goal: String,
    /// Why it is worth a test.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    /// The path of the page that it begins at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// Who acts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
}

/// Name the cases that are to be written.
#[derive(Deserialize, JsonSchema)]
struct Plan {
    cases: Vec<PlannedCase>,
}

/// Name the app's functional areas, the most important first.
#[derive(Deserialize, JsonSchema)]
struct Areas {
    areas: Vec<PlannedArea>,
}

/// Say what you found.
#[derive(Deserialize, JsonSchema)]
struct Report {
    /// What the app is for, and each part that the map misses, with its path.
    findings: String,
}

/// Name each case that the text asks for.
#[derive(Deserialize, JsonSchema)]
struct Stories {
    cases: Vec<Story>,
}

#[derive(Deserialize, JsonSchema)]
struct Story {
    /// What is true, such as "A ticket without a title is refused".
    name: String,
    /// The numbers of the lines that it comes from.
    first_line: usize,
    last_line: usize,
}

impl PlannedCase {
    /// `like` has the folder, and whatever this does not say.
    pub fn to_case(&self, like: &Case) -> Case {
        let others =
            like.people.iter().filter(|it| Some(*it) != self.person.as_ref()).skip(usize::from(self.person.is_some()));
        Case {
            name: Some(self.name.clone()),
            goal: self.goal.clone(),
            start: self.start.clone().or(like.start.clone()),
            people: self.person.iter().chain(others).cloned().collect(),
            ..like.clone()
        }
    }
}

impl Assistant<'_> {
    /// Cases for the page that `like` starts at.
    pub async fn plan_page(&self, like: &Case, most: usize) -> AssistResult<Vec<Case>> {
        let task = format!("Plan at most {most} cases for this page and what it leads to.\n{}", self.covered()?);
        let planned =
            self.plan(Role::Planner, (&task, self.model.redactor().clone()), self.looking_at(like), most).await?;
        Ok(planned.iter().map(|case| case.to_case(like)).collect())
    }

    /// Cases that a flow leaves untested, to go beside it.
    pub async fn plan_beside(&self, original: &Original, wish: Option<&str>, most: usize) -> AssistResult<Vec<Case>> {
        let file = original.candidate.through.as_ref().unwrap_or(&original.candidate.file);
        let first = file
            .flow
            .steps
            .iter()
            .find_map(|it| if let Action::Goto(goto) = &it.action { Some(&goto.url) } else { None });
        let redactor = self.redactor_for(&original.candidate)?;
        let like = Case {
            start: first.filter(|url| template::names(url).next().is_none()).cloned(),
            people: file.flow.actor.iter().map(|actor| actor.person.clone()).collect(),
            tags: file.flow.tags.0.iter().filter(|tag| *tag != "shield").cloned().collect(),
            context: redactor
                .mask(format!("\nIt goes beside another, which shows the way. {}", describe(&original.candidate)))
                .to_string(),
            ..Case::new(String::new(), file.folder().to_owned(), Reason::AiEnhance)
        };
        let task = format!(
            "{}\nPlan at most {most} cases for what this flow leaves untested in its feature: bad input, limits, other states and other ways through.\n{}{}",
            describe(&original.candidate),
            wish.map(|wish| format!("Its owner says: {wish}\n")).unwrap_or_default(),
            self.covered()?
        );
        let planned = self.plan(Role::Planner, (&task, redactor), self.looking_at(&like), most).await?;
        Ok(planned.iter().map(|case| case.to_case(&like)).collect())
    }

    /// The cases of a text with no form. The model only points at lines, so each case's spec is the user's own words.
    pub async fn plan_stories(&self, text: &str, like: &Case) -> AssistResult<Vec<Case>> {
        let lines = Vec::from_iter(text.lines());
        let numbered = String::from_iter((1..).zip(&lines).map(|(number, line)| format!("{number}| {line}\n")));
        let task = format!("Find the cases in this text of the user's. Add none of your own.\n\n{numbered}");
        let tools = (Role::Planner, vec![tool("stories", |call: Stories| call)]);
        let mut talk =
            Conversation::begin(self, tools, (&task, self.model.redactor().clone()), self.looking_at(like)).await?;
        for _ in 0..3 {
            let case_of = |story: Story| {
                let spec = lines.get(story.first_line.wrapping_sub(1)..story.last_line)?.join("\n");
                let name = self.one_line(&story.name);
                (!spec.trim().is_empty()).then(|| Case {
                    name: Some(name.clone()),
                    goal: name,
                    spec: Some(spec),
                    ..like.clone()
                })
            };
            match talk.next().await?.cases.into_iter().map(case_of).collect() {
                Some(cases) => return Ok(cases),
                None => talk.refuse(&format!("Each case needs lines that have text, from 1 to {}.", lines.len())),
            }
        }
        Err(AssistError::GaveUp("the model could not say which lines its cases come from".into()))
    }

    pub(crate) async fn scout(&self, like: &Case, map: &str) -> AssistResult<String> {
        let task = format!("The crawler's map:\n{}", untrusted(map));
        let report: Report = self
            .consult((Role::Scout, "report"), (&task, self.model.redactor().clone()), self.looking_at(like))
            .await?;
        Ok(self.model.redactor().mask(report.findings).to_string())
    }

    /// `known` is the map, and what the scout has added.
    pub(crate) async fn plan_areas(&self, like: &Case, known: &str, most: usize) -> AssistResult<Vec<PlannedArea>> {
        let task = format!(
            "Name at most {most} functional areas, where the flows that exist leave most untested.\n{}\n{}",
            untrusted(known),
            self.covered()?
        );
        let plan: Areas = self
            .consult((Role::Planner, "areas"), (&task, self.model.redactor().clone()), self.looking_at(like))
            .await?;
        let tidy = |area: PlannedArea| PlannedArea {
            name: self.one_line(&area.name),
            purpose: self.one_line(&area.purpose),
            start: area.start.filter(|path| is_path(path)),
            cases: Vec::new(),
        };
        Ok(plan.areas.into_iter().take(most).map(tidy).collect())
    }

    pub(crate) async fn dive(
        &self,
        like: &Case,
        area: &PlannedArea,
        known: &str,
        most: usize,
    ) -> AssistResult<Vec<PlannedCase>> {
        let task = format!(
            "Plan at most {most} cases for the area {}: {}\n{}\n{}",
            area.name,
            area.purpose,
            untrusted(known),
            self.covered()?
        );
        let like = Case { start: area.start.clone().or(like.start.clone()), ..like.clone() };
        self.plan(Role::Diver, (&task, self.model.redactor().clone()), self.looking_at(&like), most).await
    }

    /// Tells each name at once. A case that a flow has already is left out.
    async fn plan(
        &self,
        role: Role,
        task: (&str, Redactor),
        opening: Opening,
        most: usize,
    ) -> AssistResult<Vec<PlannedCase>> {
        let Plan { cases } = self.consult((role, "plan"), task, opening).await?;
        let (planner, mut names) = (self.proposer.project.planner(), self.flow_names()?);
        let tidy = |case: PlannedCase| PlannedCase {
            name: self.one_line(&case.name),
            goal: self.one_line(&case.goal),
            rationale: self.one_line(&case.rationale),
            start: case.start.filter(|path| is_path(path)),
            person: case.person.filter(|name| planner.find(name).is_some()),
        };
        let is_new = |case: &PlannedCase| {
            let is_new = !case.name.is_empty() && !names.iter().any(|name| name.eq_ignore_ascii_case(&case.name));
            names.push(case.name.clone());
            is_new
        };
        let cases = Vec::from_iter(cases.into_iter().map(tidy).filter(is_new).take(most));
        cases.iter().for_each(|case| (self.proposer.tell)(AssistEvent::Planned { name: case.name.clone() }));
        Ok(cases)
    }

    async fn consult<A: JsonSchema + DeserializeOwned + 'static>(
        &self,
        (role, name): (Role, &str),
        task: (&str, Redactor),
        opening: Opening,
    ) -> AssistResult<A> {
        (self.proposer.tell)(AssistEvent::Working { role, doing: "looking at the app".into() });
        Conversation::begin(self, (role, vec![tool(name, |call: A| call)]), task, opening).await?.next().await
    }

    fn looking_at(&self, like: &Case) -> Opening {
        let options: AppOptions = self.proposer.limited(|it| ModelLimits { is_read_only: true, ..it });
        Opening::at(
            options,
            like.people.first().map(String::as_str),
            like.start.as_deref().unwrap_or(&self.start_page()),
        )
    }

    fn flow_names(&self) -> AssistResult<Vec<String>> {
        let flows = Selection::default().load(&self.proposer.project)?.flows;
        Ok(flows.iter().map(|it| it.flow()).filter(|flow| !flow.is_part()).map(|flow| flow.name.clone()).collect())
    }

    fn covered(&self) -> AssistResult<String> {
        let names = String::from_iter(self.flow_names()?.iter().take(MOST_NAMED).map(|name| format!("{name}\n")));
        Ok(if names.is_empty() {
            "No flow exists yet.".into()
        } else {
            format!("These flows exist:\n{}", untrusted(&names))
        })
    }

    fn one_line(&self, text: &str) -> String {
        self.model.redactor().mask(Vec::from_iter(text.split_whitespace()).join(" ")).to_string()
    }
}

/// One of the app's own, with no placeholder.
fn is_path(path: &str) -> bool {
    path.starts_with('/') && !path.starts_with("//") && !path.contains("{{")
}
