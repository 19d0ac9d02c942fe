//! The statements of each kind of step.

use indexmap::IndexSet;
use trodden_flow::template::Context;
use trodden_flow::*;

use super::code::{Js, Statement};
use super::values::{Spaces, keyword, milliseconds, point, size};
use super::writer::Writer;

/// Many pages begin a drag only after the pointer has moved more than once.
const DRAG_STEPS: u8 = 8;
/// Playwright's default of 0.2 takes one blue for another.
const COLOUR_THRESHOLD: f32 = 0.02;

type Setting = (&'static str, Option<Js>);

impl Writer<'_> {
    pub fn action(&mut self, action: &Action) -> Vec<Statement> {
        let call = match action {
            Action::Goto(goto) => return self.goto(goto),
            Action::Back {} => self.page().method("goBack", [self.timed([])]),
            Action::Forward {} => self.page().method("goForward", [self.timed([])]),
            Action::Reload {} => self.page().method("reload", [self.timed([])]),
            Action::Click(click) => self.click(click),
            Action::Hover(hover) => self.locator(&hover.target).method("hover", [self.timed(aim(&hover.aim))]),
            Action::Fill(Fill { target, value }) => {
                self.locator(target).method("fill", [self.plain(value), self.timed([])])
            }
            Action::FillForm(form) => self.fill_form(form),
            Action::Type(Type { target, value, delay }) => {
                let (value, delay) = (self.plain(value), ("delay", delay.map(|time| milliseconds(time.0))));
                match action.target() {
                    Some(_) => self.locator(target).method("pressSequentially", [value, self.timed([delay])]),
                    None => self.page().get("keyboard").method("type", [value, Js::options([delay])]),
                }
            }
            Action::Press(Press { key, .. }) => match action.target() {
                Some(target) => self.locator(target).method("press", [self.plain(key), self.timed([])]),
                None => self.page().get("keyboard").method("press", [self.plain(key)]),
            },
            Action::KeyDown(keys) => return self.hold_keys("down", keys),
            Action::KeyUp(keys) => return self.hold_keys("up", keys),
            Action::PointerDown(pointer) => self.pointer("down", pointer),
            Action::PointerMove(pointer) => self.pointer("move", pointer),
            Action::PointerUp(pointer) => self.pointer("up", pointer),
            Action::Drop(DropFiles { target, files }) => {
                let files = one_or_array(files.iter().map(|file| self.file(file)).collect());
                self.locator(target).method("drop", [Js::options([("files", Some(files))]), self.timed([])])
            }
            Action::Offline(is_on) => self.first_page().method("context", []).method("setOffline", [Js::word(is_on)]),
            Action::MockSocket(mock) => self.mock_socket(mock),
            Action::Select(select) => self.select(select),
            Action::Check(toggle) => self.toggle("check", toggle),
            Action::Uncheck(toggle) => self.toggle("uncheck", toggle),
            Action::Focus(target) => self.locator(target).method("focus", [self.timed([])]),
            Action::Blur(target) => self.locator(target).method("blur", [self.timed([])]),
            Action::Scroll(scroll) => self.scroll(scroll),
            Action::Drag(drag) => self.drag(drag),
            Action::Upload(upload) => return self.upload(upload),
            Action::Download(target) => return self.download(target),
            Action::WaitFor(wait) => return [vec![self.wait(wait)], self.store_found(action)].concat(),
            Action::Resize(to) => self.page().method("setViewportSize", [size(*to)]),
            Action::Evaluate(evaluate) => return vec![self.evaluate(evaluate)],
            Action::Screenshot(shot) => return self.screenshot(shot),
            Action::Dialog(dialog) => return vec![Statement::Do(self.dialog(dialog))],
            Action::Popup(name) => return vec![self.popup(name)],
            Action::OpenTab(name) => return vec![self.open_tab(name)],
            Action::Tab(name) => self.switch_tab(name),
            Action::CloseTab {} => self.page().method("close", []),
            Action::As(_) => self.take_turn(),
            Action::Clipboard(text) => {
                let write = Js::Arrow("(text)", clipboard().method("writeText", [Js::word("text")]).into());
                self.page().method("evaluate", [write, self.plain(text)])
            }
            Action::Cookie(cookie) => return vec![self.cookie(cookie)],
            Action::Mock(mock) => self.mock(mock),
            Action::Block(requests) => self.block(requests),
            Action::Request(request) => return self.request(request),
            Action::Command(command) => self.command(command),
            Action::Store(store) => return vec![self.read(store)],
            Action::Use(_) => unreachable!("the writer nests the steps of a `use`"),
            Action::Expect(expect) => return [vec![self.expect(expect)], self.store_found(action)].concat(),
        };
        vec![call.wait()]
    }

    pub fn fix_clock_and_seed(&mut self) {
        let (plan, flow) = (self.plan, &self.plan.file.flow);
        let clock = flow.clock.as_ref().map(|clock| Js::string(clock));
        let fixed = Js::options([("clock", clock), ("seed", flow.seed.map(Js::word))]);
        for person in IndexSet::<_>::from_iter(plan.steps.iter().map(|planned| &planned.person))
            .into_iter()
            .filter(|_| fixed != Js::Object(Vec::new()))
        {
            let page = self.users.get(person).map_or(Js::word("page"), |user| user.current.clone());
            let call = self.support("fixClockAndSeed").call([page, fixed.clone()]);
            self.setup.push(call.wait());
        }
    }

    /// The options of a call, with the step's time limit.
    pub fn timed(&self, options: impl IntoIterator<Item = Setting>) -> Js {
        Js::options(options.into_iter().chain([self.timeout()]))
    }

    pub fn clipboard_text(&mut self) -> Js {
        self.page().method("evaluate", [clipboard().method("readText", []).deferred()])
    }

    fn goto(&mut self, Goto { url, status }: &Goto) -> Vec<Statement> {
        let call = self.page().method("goto", [self.text(url, Context::Url), self.timed([])]);
        let expect = self.playwright("expect");
        let check = match status {
            Some(status) => expect.call([Js::word("response?.status()")]).method("toBe", [Js::word(status)]),
            // A jump within a document has no response.
            None => expect.call([Js::word("response?.status() ?? 200")]).method("toBeLessThan", [Js::word(500)]),
        };
        vec![Statement::constant("response", call.awaited()), Statement::Do(check)]
    }

    fn click(&mut self, click: &Click) -> Js {
        let button = ("button", (click.button != Button::Left).then(|| keyword(click.button)));
        let count = ("clickCount", click.clicks.filter(|count| *count > 2).map(Js::word));
        let options = self.timed([button, count].into_iter().chain(aim(&click.aim)));
        let method = match click.clicks {
            Some(2) => "dblclick",
            _ if self.taps && click.can_be_a_tap() => "tap",
            _ => "click",
        };
        self.locator(&click.target).method(method, [options])
    }

    /// Playwright holds one key at a time.
    fn hold_keys(&mut self, method: &'static str, keys: &str) -> Vec<Statement> {
        let each = if keys.ends_with('+') { vec![keys] } else { keys.split('+').collect() };
        each.into_iter().map(|key| self.page().get("keyboard").method(method, [self.plain(key)]).wait()).collect()
    }

    fn pointer(&mut self, change: &str, Pointer { target, position, button }: &Pointer) -> Js {
        let options = self
            .timed([("position", position.map(point)), ("button", (*button != Button::Left).then(|| keyword(button)))]);
        self.support("usePointer").call([self.locator_or_page(target), Js::string(change), options])
    }

    fn toggle(&mut self, method: &'static str, toggle: &Toggle) -> Js {
        let [position, (_, modifiers), force] = aim(&toggle.aim);
        let call = self.locator(&toggle.target).method(method, [self.timed([position, force])]);
        match modifiers {
            Some(keys) => self.support("holdingKeys").call([self.page(), keys, call.deferred()]),
            None => call,
        }
    }

    fn fill_form(&mut self, form: &FillForm) -> Js {
        let field = |Fill { target, value }| {
            Js::options([("field", Some(self.locator(&target))), ("value", Some(self.plain(&value)))])
        };
        let fields = Js::Array(form.fields().into_iter().map(field).collect());
        self.support("fillForm").call([fields, self.timed([])])
    }

    fn select(&mut self, Select { target, option }: &Select) -> Js {
        let is_mixed = option.iter().any(|choice| matches!(choice, Choice::By(_)));
        let choice = |choice: &Choice| match choice {
            Choice::Either(text) if is_mixed => self.support("valueOrLabel").call([self.plain(text)]),
            Choice::Either(text) => self.plain(text),
            Choice::By(ChoiceBy::Label(label)) => Js::options([("label", Some(self.plain(label)))]),
            Choice::By(ChoiceBy::Value(value)) => Js::options([("value", Some(self.plain(value)))]),
            Choice::By(ChoiceBy::Index(index)) => Js::options([("index", Some(Js::word(index)))]),
        };
        let choices = one_or_array(option.iter().map(choice).collect());
        self.locator(target).method("selectOption", [choices, self.timed([])])
    }

    fn scroll(&mut self, Scroll { target, to, by }: &Scroll) -> Js {
        let (helper, where_to) = match (*to, *by) {
            (Some(ScrollTo::Edge(edge)), _) => ("scrollTo", keyword(edge)),
            (Some(ScrollTo::Offset(offset)), _) => ("scrollTo", point(offset)),
            (None, Some(distance)) => ("scrollBy", point(distance)),
            (None, None) => return self.locator(target).method("scrollIntoViewIfNeeded", [self.timed([])]),
        };
        self.support(helper).call([self.locator_or_page(target), where_to, self.timed([])])
    }

    fn drag(&mut self, drag: &Drag) -> Js {
        let (held, position) = (self.locator(&drag.target), drag.position.map(point));
        let Some(to) = &drag.to else {
            let options = self.timed([("position", position)]);
            return self.support("dragBy").call([held, point(drag.by.unwrap_or_default()), options]);
        };
        let options = self.timed([
            ("sourcePosition", position),
            ("targetPosition", drag.to_position.map(point)),
            ("steps", Some(Js::word(DRAG_STEPS))),
        ]);
        held.method("dragTo", [self.locator(to), options])
    }

    fn upload(&mut self, upload: &Upload) -> Vec<Statement> {
        let mut files = one_or_array(upload.files.iter().map(|file| self.file(file)).collect());
        if let Some(name) = &upload.send_as {
            let texts = Vec::from_iter([name].into_iter().chain(&upload.append).map(|text| self.plain(text)));
            files = self.support("renamedFile").call([files].into_iter().chain(texts));
        }
        let target = self.locator(&upload.target);
        if !upload.chooser {
            return vec![target.method("setInputFiles", [files, self.timed([])]).wait()];
        }
        let event = self.page().method("waitForEvent", [Js::string("filechooser"), self.timed([])]);
        vec![
            Statement::constant("choosing", event),
            target.method("click", [self.timed([])]).wait(),
            Statement::constant("chooser", Js::word("choosing").awaited()),
            Js::word("chooser").method("setFiles", [files]).wait(),
        ]
    }

    /// A script stays a string, since it is the page's JavaScript and need not pass as TypeScript.
    fn evaluate(&mut self, Evaluate { target, script, with, variable }: &Evaluate) -> Statement {
        let options = [("values", self.texts(with))];
        let arguments = [self.locator_or_page(target), Js::script(script), self.timed(options)];
        let result = self.support("runScript").call(arguments).awaited();
        let Some(variable) = variable else { return Statement::Do(result) };
        let text = self.support("asText").call([result]);
        self.store(variable, text)
    }

    fn screenshot(&mut self, shot: &Screenshot) -> Vec<Statement> {
        if self.is_sign_in {
            return Vec::new();
        }
        let masks: Vec<_> = shot.mask.iter().map(|mask| self.locator(mask)).collect();
        let options = self.timed([
            ("fullPage", Js::flag(shot.full_page)),
            ("mask", (!masks.is_empty()).then_some(Js::Array(masks))),
            ("threshold", Some(Js::word(COLOUR_THRESHOLD))),
            match &shot.tolerance {
                Some(Tolerance::Pixels(count)) => ("maxDiffPixels", Some(Js::word(count))),
                share => ("maxDiffPixelRatio", share.as_ref().and_then(Tolerance::share).map(Js::word)),
            },
        ]);
        // Playwright numbers those without a name, as it must for a function that is called twice, and for rows.
        let name = self
            .plan
            .screenshot_name(self.index)
            .filter(|_| self.part.is_none() && self.plan.example().is_none())
            .map(|name| Js::string(&format!("{name}.png")));
        let subject = self.locator_or_page(&shot.of.clone().unwrap_or_default());
        let check =
            self.playwright("expect").call([subject]).method("toHaveScreenshot", name.into_iter().chain([options]));
        let mut read =
            self.plan.steps[..self.index].iter().flat_map(|planned| template::variables(&planned.step.action));
        match self.part.is_some() || read.any(|name| template::UNIQUES.contains(&name.as_str())) {
            true => vec![self.support("withoutUniqueIds").call([self.page(), check.deferred()]).wait()],
            false => vec![check.wait()],
        }
    }

    fn read(&mut self, store: &Store) -> Statement {
        let subject = self.locator_or_page(&store.target);
        let reading = match (&store.attribute, store.from) {
            (Some(name), _) => subject.method("getAttribute", [self.plain(name)]),
            (None, StoreFrom::Text) => self.support("shownText").call([subject]),
            (None, StoreFrom::Value) => subject.method("inputValue", []),
            (None, StoreFrom::Url) => subject.method("url", []),
            (None, StoreFrom::Title) => subject.method("title", []),
            (None, StoreFrom::Clipboard) => self.clipboard_text(),
        };
        let pattern = store.pattern.clone().map(|it| self.regex(&TextTest::Pattern(it).into(), Spaces::Verbatim));
        let options = Js::options([("pattern", pattern), self.support_timeout()]);
        let value = self.support("waitForValue").call([reading.deferred(), options]);
        self.store(&store.variable, value.awaited())
    }
}

fn aim(aim: &Aim) -> [Setting; 3] {
    let modifiers = (!aim.modifiers.is_empty()).then(|| Js::Array(aim.modifiers.iter().map(keyword).collect()));
    [("position", aim.position.map(point)), ("modifiers", modifiers), ("force", Js::flag(aim.force))]
}

fn one_or_array(items: Vec<Js>) -> Js {
    <[Js; 1]>::try_from(items).map_or_else(Js::Array, |[only]| only)
}

fn clipboard() -> Js {
    Js::word("navigator").get("clipboard")
}
