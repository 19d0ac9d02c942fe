//! What one step needs of those before it, and of the environment.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::{FROM_THE_FLOW, Plan, PlannedStep};
use crate::template::{self, APP_URL, UNIQUE, UNIQUES};
use crate::{Action, Condition, Diagnostic, Location, Person, Personal, Wait, fs};

struct Check<'a> {
    plan: &'a Plan,
    /// False for a part, which may lean on whatever the flow that uses it has done.
    stands_alone: bool,
    stored: HashSet<&'a str>,
    /// Each person's named tabs.
    tabs: HashSet<(Option<&'a str>, &'a str)>,
    /// The labels of the flow's own screenshots, by the names of their files.
    labels: HashMap<String, &'a str>,
    has_download: bool,
    environment: IndexMap<String, Location>,
    is_variable: &'a dyn Fn(&str) -> bool,
    variables: IndexMap<String, Location>,
    problems: Vec<Diagnostic>,
}

/// Notes the names that the plan reads from outside, and gives its problems.
pub(super) fn check(plan: &mut Plan, is_sign_in: bool, is_variable: &dyn Fn(&str) -> bool) -> Vec<Diagnostic> {
    let mut check = Check {
        plan,
        stands_alone: is_sign_in || !plan.file.flow.is_part(),
        stored: UNIQUES.into_iter().chain([APP_URL]).collect(),
        tabs: HashSet::new(),
        labels: HashMap::new(),
        has_download: false,
        environment: plan.with_sign_ins().flat_map(|plan| plan.environment.clone()).collect(),
        is_variable,
        variables: plan.with_sign_ins().flat_map(|plan| plan.variables.clone()).collect(),
        problems: Vec::new(),
    };
    let has_placeholder = |text: &&String| text.contains("{{");
    for value in
        IndexSet::<_>::from_iter(plan.examples.iter().flat_map(|row| row.values.values()).filter(has_placeholder))
    {
        check.setting(value, "an example", plan.file.locate_key("examples"));
    }
    for text in plan.file.flow.browser.texts() {
        let key = if plan.file.flow.browser.headers.values().any(|it| *it == text) { "headers" } else { "http_auth" };
        if template::names(&text).any(|name| name == UNIQUE) {
            check.problems.push(Diagnostic::error("a setting cannot hold `{{unique}}`", plan.file.locate_key(key)));
        }
        check.setting(&text, "a setting", plan.file.locate_key(key));
    }
    for default in plan.file.flow.params.values().flatten() {
        check.setting(default, "a default", plan.file.locate_key("params"));
    }
    for (index, planned) in plan.steps.iter().enumerate() {
        check.values(index, planned);
        check.order(planned);
    }
    let Check { environment, variables, problems, .. } = check;
    (plan.environment, plan.variables) = (environment, variables);
    problems
}

impl<'a> Check<'a> {
    /// A text that is filled in before any step has stored anything.
    fn setting(&mut self, text: &str, what: &str, place: Location) {
        for name in template::names(text).filter(|name| *name != UNIQUE) {
            if template::is_environment_name(name) {
                self.environment.entry(name.to_owned()).or_insert_with(|| place.clone());
            } else if (self.is_variable)(name) {
                self.variables.entry(name.to_owned()).or_insert_with(|| place.clone());
            } else {
                let message =
                    format!("{what} may hold `{{{{unique}}}}`, variables and names from the environment, not `{name}`");
                self.problems.push(Diagnostic::error(message, place.clone()));
            }
        }
    }

    fn values(&mut self, index: usize, planned: &'a PlannedStep) {
        let problem = |message: String| Diagnostic::error(message, planned.location());
        let (action, params) = (&planned.step.action, &planned.file.flow.params);
        let personal = self.plan.personal_values(index);
        for name in template::variables(action) {
            if let Some(((_, meaning), who)) =
                personal.iter().find(|(theirs, _)| *theirs == name).zip(planned.person.as_ref())
            {
                match self.plan.people[who].person.setting(who, *meaning) {
                    Some(setting) => self.setting(&setting, "a person's setting", planned.location()),
                    None => {
                        let key = if *meaning == Personal::Username { "username" } else { "email" };
                        self.problems.push(problem(format!(
                            "`{}` needs {who} to have `{key}` in trodden.yaml",
                            template::placeholder(&name)
                        )));
                    }
                }
            } else if template::is_environment_name(&name) {
                self.environment.entry(name).or_insert_with(|| planned.location());
            } else if self.stored.contains(name.as_str()) || self.plan.is_param(planned, &name) {
            } else if (self.is_variable)(&name) {
                self.variables.entry(name).or_insert_with(|| planned.location());
            } else if self.stands_alone {
                let columns = self.plan.example().into_iter().flat_map(|row| row.values.keys());
                let unknown = problem(format!("nothing has set `{}`", template::placeholder(&name)));
                self.problems.push(match Person::default().meaning(&name) {
                    _ if self.plan.example().is_some() && planned.within.is_none() => unknown
                        .with_help(format!("the examples have {}", Vec::from_iter(columns.cloned()).join(", "))),
                    Some(_) => unknown.with_help("it is the acting person's; say who that is with `as`"),
                    None => unknown
                        .with_help(
                            "`store` it first, list it under `params` or under `variables` in trodden.yaml, or write it in capitals to read the environment",
                        )
                        .suggesting(&name, self.stored.iter().copied().chain(params.keys().map(String::as_str))),
                });
            }
        }
        for name in action.stores() {
            if self.plan.is_param(planned, name) {
                self.problems.push(problem(format!("`{name}` is a parameter of this flow; store under another name")));
            }
            self.stored.insert(name);
        }
    }

    fn order(&mut self, planned: &'a PlannedStep) {
        let problem = |message: String| Diagnostic::error(message, planned.location());
        let who = planned.person.as_deref();
        match &planned.step.action {
            Action::Popup(name) | Action::OpenTab(name) => _ = self.tabs.insert((who, name)),
            Action::Tab(name) if self.stands_alone && name != "main" && !self.tabs.contains(&(who, name)) => {
                let unknown = problem(format!("no tab is called `{name}`"))
                    .with_help("name it first, with `popup` or `open_tab`");
                self.problems.push(
                    unknown.suggesting(
                        name,
                        self.tabs.iter().map(|(_, tab)| *tab).chain(["main"]).filter(|tab| tab != name),
                    ),
                );
            }
            Action::Download(_) => self.has_download = true,
            Action::Expect(expect) | Action::WaitFor(Wait::Until(expect))
                if self.stands_alone && !self.has_download && matches!(expect.condition, Condition::Download(_)) =>
            {
                self.problems.push(problem("there is no `download` step before this one".into()));
            }
            Action::Screenshot(shot) if planned.within.is_none() => {
                if let Some(earlier) = self.labels.insert(fs::slug(&shot.label), &shot.label) {
                    let help = format!("both would have the baseline `{}`; give one another label", fs::slug(earlier));
                    self.problems
                        .push(problem(format!("an earlier screenshot has the label `{earlier}`")).with_help(help));
                }
            }
            action => {
                let fixed =
                    action.files().into_iter().filter(|file| !file.contains("{{")).map(|file| planned.path_of(file));
                let missing = |path: std::path::PathBuf| {
                    problem(format!("there is no file at {}", path.display())).with_help(FROM_THE_FLOW)
                };
                self.problems.extend(fixed.filter(|path| !path.exists()).map(missing));
            }
        }
    }
}
