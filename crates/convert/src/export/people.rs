//! Who acts: each person's context, account and sign-in.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use trodden_flow::{Action, Actor, Diagnostic, Personal, Plan, Session, digest, fs, template};

use super::code::{Js, Statement};
use super::writer::Writer;
use super::{ExportOptions, ExportedFile, names};
use crate::SIGN_IN_FOLDER;

/// The expressions for what one person, or the visitor, has open.
pub struct ExportedUser {
    pub tabs: HashMap<String, Js>,
    pub current: Js,
    pub watcher: Option<Js>,
    pub awaits_dialog: bool,
    pub is_activity_watched: bool,
    first: Js,
    account: Js,
}

impl ExportedUser {
    pub fn new(account: Js, first: Js) -> Self {
        let (tabs, current) = ([("main".to_owned(), first.clone())].into(), first.clone());
        Self { tabs, current, watcher: None, awaits_dialog: false, is_activity_watched: false, first, account }
    }
}

impl<'a> Writer<'a> {
    pub fn user(&mut self) -> &mut ExportedUser {
        let visitor = || ExportedUser::new(Js::word("undefined"), Js::word("page"));
        self.users.entry(self.planned().person.clone()).or_insert_with(visitor)
    }

    /// The acting person's current tab.
    pub fn page(&mut self) -> Js {
        self.user().current.clone()
    }

    /// Their first tab, which stands for their context.
    pub fn first_page(&mut self) -> Js {
        self.user().first.clone()
    }

    /// All that the acting person does in the flow.
    pub fn own_actions(&self) -> impl Iterator<Item = &'a Action> + use<'a> {
        let person = &self.planned().person;
        self.plan.steps.iter().filter(move |planned| planned.person == *person).map(|planned| &planned.step.action)
    }

    pub fn fixtures(&self) -> Vec<&'static str> {
        let used = [("page", self.users.contains_key(&None)), ("person", !self.plan.people.is_empty())];
        used.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect()
    }

    /// Declares each person, with only the settings that are read, so that no other secret has to be set.
    pub fn declare_people(&mut self) {
        for (name, actor) in &self.plan.people {
            let used = values_used(self.plan, name);
            let reads_mail = used.iter().any(|meaning| meaning.is_from_mail());
            let mut setting = |meaning, is_needed: bool| {
                let written = actor.person.setting(name, meaning).filter(|_| is_needed || used.contains(&meaning));
                written.map(|written| self.plain(&written))
            };
            let [username, email, password, totp] = [
                (Personal::Username, false),
                (Personal::Email, reads_mail),
                (Personal::Password, false),
                (Personal::Totp, false),
            ]
            .map(|(meaning, is_needed)| setting(meaning, is_needed));
            let inbox = email
                .clone()
                .filter(|_| reads_mail)
                .map(|address| [address].into_iter().chain(self.options.mailpit.as_deref().map(Js::string)));
            let account = Js::options([
                ("username", username),
                ("email", email),
                ("password", password),
                ("authenticator", totp.map(|key| self.support("authenticator").call([key]))),
                ("inbox", inbox.map(|arguments| self.support("openInbox").call(arguments).awaited())),
                ("signIn", actor.sign_in.as_ref().map(|plan| self.import_sign_in(plan, name))),
                ("ownSession", Js::flag(actor.sign_in.is_some() && needs_own_session(self.plan, name))),
            ]);
            self.support("test");
            let identifier = self.declare_person(name);
            let person = Js::word("person").call([Js::string(name), account]);
            self.setup.push(Statement::constant(&identifier, person.awaited()));
        }
    }

    fn declare_person(&mut self, name: &str) -> String {
        let identifier = self.names.claim(name);
        self.users
            .insert(Some(name.to_owned()), ExportedUser::new(Js::word(&identifier), Js::word(&identifier).get("page")));
        identifier
    }

    fn import_sign_in(&mut self, plan: &Plan, name: &str) -> Js {
        let exported = names::camel_case(&format!("sign in {name}"));
        match sign_in(plan, name, &exported, self.options) {
            Ok(files) => self.companions.extend(files.into_iter().map(|file| (file.path, file.content))),
            Err(problem) => self.refuse(problem),
        }
        self.import(&exported, &sign_in_module(name))
    }

    pub fn take_turn(&mut self) -> Js {
        self.user().account.clone().method("takeTurn", [])
    }

    /// Fetches the step's codes and links, once each. Also gives the names that they are kept under.
    pub fn read_personal_values(&mut self) -> (Vec<Statement>, Vec<String>) {
        let (mut statements, mut locals) = (Vec::new(), Vec::new());
        self.personal.clear();
        // A part's function gets them from its caller.
        for (name, meaning) in if self.part.is_some() { Vec::new() } else { self.plan.personal_values(self.index) } {
            let account = self.user().account.clone();
            let mut fetch = |method| {
                let local = self.names.claim(&name);
                statements.push(Statement::constant(&local, account.clone().method(method, []).awaited()));
                locals.push(local.clone());
                Js::Word(local)
            };
            let value = match meaning {
                Personal::Username => account.clone().get("username"),
                Personal::Email => account.clone().get("email"),
                Personal::Password => account.clone().get("password"),
                Personal::MailCode if name != "code" => fetch("mailCode"),
                Personal::MailCode | Personal::Totp => fetch("code"),
                Personal::MailLink => fetch("link"),
            };
            self.personal.insert(name, value);
        }
        (statements, locals)
    }
}

/// What the flow and the person's sign-in read of their account.
fn values_used(plan: &Plan, name: &str) -> HashSet<Personal> {
    let of_plan = |plan: &Plan| {
        let theirs = (0..plan.steps.len()).filter(|index| plan.steps[*index].person.as_deref() == Some(name));
        theirs.flat_map(|index| plan.personal_values(index)).map(|(_, meaning)| meaning).collect::<Vec<_>>()
    };
    plan.with_sign_ins().flat_map(of_plan).collect()
}

/// An account with `{{unique}}` in its name is another one in each test.
fn needs_own_session(plan: &Plan, name: &str) -> bool {
    let Actor { person, session, .. } = &plan.people[name];
    let mut settings =
        [Personal::Username, Personal::Email].into_iter().filter_map(|meaning| person.setting(name, meaning));
    *session == Session::Own
        || settings.any(|written| template::names(&written).any(|it| it == template::UNIQUE))
        || plan.actions_of(name).any(|action| trodden_traffic::words::signs_out(&action.to_string()))
}

fn sign_in_module(name: &str) -> String {
    match fs::slug(name) {
        slug if slug == name => format!("{SIGN_IN_FOLDER}/{slug}"),
        // Two names may have one slug.
        slug => format!("{SIGN_IN_FOLDER}/{slug}-{}", &digest(name)[..6]),
    }
}

/// The module that signs a person in, and what it needs.
fn sign_in(plan: &Plan, name: &str, function: &str, options: &ExportOptions) -> Result<Vec<ExportedFile>, Diagnostic> {
    let path = PathBuf::from(format!("{}.ts", sign_in_module(name)));
    let mut writer = Writer::new(plan, options, &path);
    writer.support("type Person");
    writer.names.claim(function);
    writer.is_sign_in = true;
    let signature = format!("export async function {function}({}: Person): Promise<void>", writer.declare_person(name));
    let mut body = writer.body();
    // The test has a step of its own for the `as` that opens this plan.
    if let Some(at) = body.iter().position(|statement| matches!(statement, Statement::Step(0, _))) {
        body.drain(at..at + 2);
    }
    if !plan.steps[plan.cleanup_from - 1].step.action.is_expectation() {
        let fields = writer.page().method("locator", [Js::string("input[type=password]:visible")]);
        let check = writer.playwright("expect").call([fields, Js::string("the page no longer asks for a password")]);
        body.extend([Statement::Blank, check.method("toHaveCount", [Js::word(0)]).wait()]);
    }
    if writer.own_actions().any(|action| matches!(action, Action::Mock(_) | Action::Block(_))) {
        body.extend([Statement::Blank, writer.first_page().method("context", []).method("unrouteAll", []).wait()]);
    }
    let mut module = writer.finish([vec![Statement::Function(signature, body)]])?;
    module.companions.push(ExportedFile { path, content: module.code.into() });
    Ok(module.companions)
}
