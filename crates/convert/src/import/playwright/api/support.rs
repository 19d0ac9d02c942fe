//! The functions of the support module that exported specs import, as the steps that they were written for.

use trodden_flow::template::{self, Context};
use trodden_flow::*;

use super::call::{Argument, Constant};
use super::locator::{self, Locator};
use super::matchers::Assertion;
use super::readings::{Quantity, TextKind};
use super::{Call, Handle, command, network};
use crate::FILES_FOLDER;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::{Template, Value};
use crate::import::problem::Result;

/// What a function of the support module gives to `expect`.
#[derive(Clone)]
pub enum SupportLookup {
    /// True if the condition holds. Where only one result means what a flow would, that is given too.
    Holds { tab: Option<String>, condition: Box<Condition>, only: Option<bool> },
    /// The name and content of this step's download.
    Download(usize),
    /// The uncaught errors that hold none of these texts.
    ErrorsExcept(Vec<String>),
    /// What axe-core finds in this tab.
    Violations(String, Box<Condition>),
}

/// A page, or a locator on one.
struct Place {
    tab: String,
    target: Target,
}

impl Interpreter<'_> {
    pub fn call_support(&mut self, mut call: Call) -> Result<Value> {
        let result = match self.support_value(&mut call)? {
            Some(value) => value,
            None => self.support_step(&mut call)?,
        };
        call.finish().map(|()| result)
    }

    /// None if the function is one that acts.
    fn support_value(&mut self, call: &mut Call) -> Result<Option<Value>> {
        Ok(Some(match call.name.as_str() {
            "env" => match call.next()? {
                Constant(name) if template::is_name(&name) && template::is_environment_name(&name) => variable(&name),
                _ => return Err(call.problem("a flow reads only names in capitals from the environment")),
            },
            "uniqueId" => {
                let number = call.next_if::<u8>().map_or(1, usize::from);
                variable(template::UNIQUES.get(number.wrapping_sub(1)).ok_or_else(|| call.unsupported())?)
            }
            "variable" => {
                let (Constant(name), _) = (call.next()?, call.next_if::<Constant>());
                variable(&name)
            }
            "fillIn" => match call.next::<Value>()? {
                text if text.constant().is_none() => text,
                text => filled(&text.constant().unwrap_or_default()),
            },
            "violations" => {
                let (Place { tab, target }, tags, except) =
                    (call.next()?, call.option("tags")?, call.option("except")?);
                let check = AccessibilityCheck { tags: tags.unwrap_or_default(), except: except.unwrap_or_default() };
                Handle::Finding(SupportLookup::Violations(tab, Condition::Accessible(target, check).into())).into()
            }
            "sendRequest" => {
                let Place { tab, .. } = call.next()?;
                call.name = "fetch".into();
                self.send_request(Some(&tab), call)?
            }
            "ifThere" | "softly" | "untilItHolds" => self.qualify_step(call)?,
            "appUrl" => variable(template::APP_URL),
            // A flow does these by itself, or finds them in trodden.yaml.
            "watchActivity" | "recheckAbsences" | "authenticator" | "openInbox" => {
                call.ignore_rest();
                Value::Undefined
            }
            "expectAbsence" | "withoutUniqueIds" => {
                call.next::<Place>()?;
                self.call_body(&call.next()?, Vec::new(), call.span)?
            }
            "fixClockAndSeed" => {
                call.next::<Place>()?;
                self.run.draft.clock = call.option::<Constant>("clock")?.map(|written| written.0);
                self.run.draft.seed = call.option("seed")?;
                Value::Undefined
            }
            "dataFile" => self.data_file(call)?,
            "inUrl" => escaped(Context::Url, call)?,
            "inRegExp" => escaped(Context::Pattern, call)?,
            "inCss" => escaped(Context::Css, call)?,
            "inXPath" => escaped(Context::XPath, call)?,
            "valueOrLabel" | "stored" => call.next()?,
            "valueAt" => variable(&self.store_from_reply(call)?),
            "expectSchema" => self.expect_schema(call)?,
            "asText" => variable(&self.store_result(call)?),
            "waitForValue" => self.wait_for_value(call)?,
            "shownText" => {
                let Place { tab, target } = call.next()?;
                self.read(&tab, target, Quantity::Text(TextKind::Folded), call)?
            }
            "between" => Handle::Between(call.next()?, call.next()?).into(),
            "waitUntil" => Handle::Assertion(Assertion { is_wait: true, ..Assertion::new(call)? }.into()).into(),
            "waitUntil.poll" => Handle::Assertion(Assertion { is_wait: true, ..self.poll(call)? }.into()).into(),
            "scriptHolds" => {
                let (Place { tab, target }, Constant(script)) = (call.next()?, call.next()?);
                if !target.is_empty() {
                    return Err(call.unsupported());
                }
                let condition = Condition::Script { script, with: call.option("values")?.unwrap_or_default() }.into();
                Handle::Finding(SupportLookup::Holds { tab: Some(tab), condition, only: None }).into()
            }
            "cellsUnder" => locator::cells_under(call)?,
            "isSorted" => {
                let (locator, order): (Locator, _) = (call.next()?, call.next()?);
                let condition = Condition::Element(locator.target(), ElementCheck::Sorted(order)).into();
                Handle::Finding(SupportLookup::Holds { tab: Some(locator.tab), condition, only: None }).into()
            }
            "readDownload" => match call.next()? {
                Value::Handle(Handle::Download(index)) => Handle::Finding(SupportLookup::Download(index)).into(),
                _ => return Err(call.unsupported()),
            },
            "watch" => Handle::Watcher(call.next::<Place>()?.tab).into(),
            "person" => self.declare_person(call)?,

            "withCleanup" => self.with_cleanup(call)?,
            "holdingKeys" => self.hold_keys(call)?,
            _ => return Ok(None),
        }))
    }

    fn support_step(&mut self, call: &mut Call) -> Result<Value> {
        let (tab, action) = match call.name.clone().as_str() {
            "pause" => (None, Action::WaitFor(Wait::Time(call.next()?))),
            "runCommand" => (None, Action::Command(command::command(call)?)),
            "fillForm" => fill_form(call).map(|(tab, form)| (Some(tab), Action::FillForm(form)))?,
            name @ ("mockRequests" | "blockRequests") => {
                self.run.draft.act_in(&call.next::<Place>()?.tab, call.span)?;
                let requests = requests(call)?;
                match name {
                    "blockRequests" => (None, Action::Block(requests)),
                    _ => {
                        let (times, delay, patch) =
                            (call.option("times")?, call.option("delay")?, call.option("patch")?);
                        let har = call.option::<Constant>("har")?.map(|path| path.0);
                        (None, Action::Mock(Mock { times, delay, patch, har, ..network::mock(requests, call)? }))
                    }
                }
            }
            _ => {
                let Place { tab, target } = call.next_if().ok_or_else(|| call.unsupported())?;
                (Some(tab), action_on(target, call)?)
            }
        };
        self.emit(tab.as_deref(), action, call).map(|index| Handle::StepResult(index).into())
    }

    fn data_file(&self, call: &mut Call) -> Result<Value> {
        let Constant(name) = call.next()?;
        let spec = std::path::absolute(&self.source.path).unwrap_or_default();
        let mut places = spec.ancestors().skip(1).map(|folder| folder.join(FILES_FOLDER).join(&name));
        let found = places.find(|path| path.exists());
        let found = found.ok_or_else(|| call.problem(format!("there is no {FILES_FOLDER}/{name} near the spec")))?;
        Ok(Value::string(&found.to_string_lossy()))
    }

    fn store_result(&mut self, call: &mut Call) -> Result<String> {
        let Value::Handle(Handle::StepResult(index)) = call.next()? else { return Err(call.unsupported()) };
        let name = self.run.fresh_name("result");
        let Action::Evaluate(evaluate) = self.run.action_mut(index) else { return Err(call.unsupported()) };
        Ok(evaluate.variable.get_or_insert(name).clone())
    }

    fn wait_for_value(&mut self, call: &mut Call) -> Result<Value> {
        let reading = self.read_repeatedly(call)?;
        let pattern = match call.option("pattern")? {
            Some(Value::Regex { pattern, flags }) if flags.is_empty() => Some(pattern.written().to_owned()),
            Some(_) => return Err(call.problem("`pattern` needs a regular expression without flags")),
            None => None,
        };
        let name = reading.text().map(|text| text.written().to_owned());
        match self.run.draft.steps.last_mut() {
            Some((Step { action: Action::Store(store), timeout, .. }, _))
                if name == Some(template::placeholder(&store.variable)) =>
            {
                (store.pattern, *timeout) = (pattern, call.timeout()?);
                Ok(variable(&store.variable))
            }
            _ => Err(call.unsupported()),
        }
    }

    /// For the functions around one step that make it optional, soft or polled.
    fn qualify_step(&mut self, call: &mut Call) -> Result<Value> {
        call.next_if::<Locator>();
        let (body, before) = (call.next()?, self.run.draft.steps.len());
        self.call_body(&body, Vec::new(), call.span)?;
        call.option::<Constant>("state")?;
        let timeout = call.timeout()?;
        let mut own = self.run.draft.steps[before..]
            .iter_mut()
            .filter(|(it, _)| !matches!(it.action, Action::As(_) | Action::Tab(_)));
        let (Some((step, _)), None) = (own.next(), own.next()) else { return Err(call.unsupported()) };
        match (call.name.as_str(), &mut step.action) {
            ("ifThere", _) => step.optional = true,
            ("softly", Action::Expect(_)) => step.soft = true,
            ("untilItHolds", Action::Request(request)) => request.poll = true,
            _ => return Err(call.unsupported()),
        }
        step.timeout = step.timeout.or(timeout);
        Ok(Value::Undefined)
    }

    /// From the reply or the message that the last step has checked.
    fn store_found(&mut self, call: &mut Call) -> Result<Value> {
        let (path, name) = (call.next()?, self.run.fresh_name("value"));
        let last = self.run.draft.steps.last_mut().map(|(step, _)| &mut step.action);
        let Some(Action::Expect(expect) | Action::WaitFor(Wait::Until(expect))) = last else {
            return Err(call.unsupported());
        };
        let (Condition::Request(RequestCheck { store, .. }) | Condition::Socket(_, SocketCheck { store, .. })) =
            &mut expect.condition
        else {
            return Err(call.unsupported());
        };
        store.insert(name.clone(), path);
        Ok(variable(&name))
    }

    fn hold_keys(&mut self, call: &mut Call) -> Result<Value> {
        let (Place { tab, .. }, keys, action) = (call.next()?, call.next()?, call.next()?);
        self.run.draft.switch_to(&tab, call.span)?;
        let before = self.run.draft.steps.len();
        self.call_helper(&action, Vec::new(), call.span)?;
        match &mut self.run.draft.steps[before..] {
            [(Step { action: Action::Check(toggle) | Action::Uncheck(toggle), .. }, _)] => {
                toggle.aim.modifiers = List(keys)
            }
            _ => return Err(call.unsupported()),
        }
        Ok(Value::Undefined)
    }

    pub(super) fn call_watcher(&mut self, tab: &str, call: &mut Call) -> Result<Value> {
        // A flow does these by itself.
        if matches!(call.name.as_str(), "checkDialogs" | "forgetRequests") {
            return Ok(Value::Undefined);
        }
        self.run.draft.act_in(tab, call.span)?;
        Ok(match call.name.clone().as_str() {
            "nextPopup" => self.add_tab("popup", Action::Popup, call)?,
            "openTab" => self.add_tab("tab", Action::OpenTab, call)?,
            "nextDownload" => {
                let (tab, target) = call.option("click")?.map(|Place { tab, target }| (tab, target)).unzip();
                Handle::Download(self.emit(tab.as_deref(), Action::Download(target.unwrap_or_default()), call)?).into()
            }
            name @ ("acceptDialog" | "dismissDialog") => {
                let answer = if name == "acceptDialog" { Answer::Accept } else { Answer::Dismiss };
                let (value, message, always) = (call.option("value")?, call.option("message")?, call.flag("always")?);
                self.emit(None, Action::Dialog(Dialog { answer, value, message, always }), call)?;
                Value::Undefined
            }
            name @ ("wasAnswered" | "wasRequested") => {
                let check = RequestCheck {
                    requests: requests(call)?,
                    status: call.option("status")?,
                    headers: call.option("headers")?.unwrap_or_default(),
                    form: call.option("form")?.unwrap_or_default(),
                    body: call.option("body")?,
                    json: call.option("json")?,
                    ..RequestCheck::default()
                };
                let (condition, only) = (Condition::Request(check).into(), Some(name == "wasAnswered"));
                Handle::Finding(SupportLookup::Holds { tab: None, condition, only }).into()
            }
            "hasMessage" => {
                let direction =
                    if call.next::<Constant>()?.0 == "sent" { Direction::Sent } else { Direction::Received };
                let (url, body, json) = (call.option("url")?, call.option("body")?, call.option("json")?);
                let condition =
                    Condition::Socket(direction, SocketCheck { url, body, json, ..SocketCheck::default() }).into();
                Handle::Finding(SupportLookup::Holds { tab: None, condition, only: None }).into()
            }
            "foundValue" => self.store_found(call)?,
            "mockSocket" => {
                let (url, on, body, json) =
                    (requests(call)?.url, call.option("on")?, call.option("body")?, call.option("json")?);
                self.emit(None, Action::MockSocket(MockSocket { url, on, body, json }), call)?;
                Value::Undefined
            }
            "pageErrors" => match call.option("except")? {
                Some(except) => Handle::Finding(SupportLookup::ErrorsExcept(except)).into(),
                None => Handle::PageErrors.into(),
            },
            _ => return Err(call.unsupported()),
        })
    }
}

pub fn variable(name: &str) -> Value {
    Value::String(Template::variable(name))
}

fn filled(written: &str) -> Value {
    let part = |piece| match piece {
        template::Piece::Variable(name) => Template::variable(name),
        template::Piece::Literal(text) => Template::literal(text),
    };
    Value::String(Template::join(&Vec::from_iter(template::pieces(written).into_iter().map(part))))
}

/// A flow escapes a placeholder's value by itself.
fn escaped(context: Context, call: &mut Call) -> Result<Value> {
    let text = call.next::<Value>()?.text().ok_or_else(|| call.unsupported())?;
    let part = |piece| match piece {
        template::Piece::Variable(name) => Ok(Template::variable(name)),
        // The space keeps the value from opening an address, where it would not be escaped.
        template::Piece::Literal(text) => template::fill_text(" {{it}}", context, &|_| Some(text.to_owned()))
            .map(|filled| Template::literal(&filled[1..]))
            .map_err(|_| call.problem("a value in an XPath cannot hold a quote")),
    };
    let parts = template::pieces(text.written()).into_iter().map(part).collect::<Result<Vec<_>>>()?;
    Ok(Value::String(Template::join(&parts)))
}

fn requests(call: &mut Call) -> Result<Requests> {
    let url = call.option("url")?.ok_or_else(|| call.problem(format!("`{}` needs a `url`", call.name)))?;
    Ok(Requests { url, method: call.option("method")?, operation: call.option("operation")? })
}

fn action_on(target: Target, call: &mut Call) -> Result<Action> {
    Ok(match call.name.as_str() {
        "runScript" => {
            let (Constant(script), with) = (call.next()?, call.option("values")?.unwrap_or_default());
            Action::Evaluate(Evaluate { target, script, with, variable: None })
        }
        "usePointer" => {
            let action = match call.next::<Constant>()?.0.as_str() {
                "down" => Action::PointerDown,
                "up" => Action::PointerUp,
                _ => Action::PointerMove,
            };
            action(Pointer {
                target,
                position: call.option("position")?,
                button: call.option("button")?.unwrap_or_default(),
            })
        }
        "scrollTo" => Action::Scroll(Scroll { target, to: Some(call.next()?), by: None }),
        "scrollBy" => Action::Scroll(Scroll { target, to: None, by: Some(call.next()?) }),
        "dragBy" => Action::Drag(
            Drag { target, by: Some(call.next()?), position: call.option("position")?, ..Drag::default() }.into(),
        ),
        _ => return Err(call.unsupported()),
    })
}

fn fill_form(call: &mut Call) -> Result<(String, FillForm)> {
    let (tabs, fields): (Vec<_>, Vec<Fill>) = call.next::<Vec<(String, Fill)>>()?.into_iter().unzip();
    let tab = tabs.first().filter(|first| tabs.iter().all(|tab| tab == *first));
    let tab = tab.ok_or_else(|| call.problem("`fillForm` needs fields of one page"))?.clone();
    let label = |field: &Fill| Some((field.target.label.as_ref()?.as_plain()?.to_owned(), field.value.clone()));
    let short = FillForm::ByLabel(fields.iter().filter_map(label).collect());
    Ok((tab, if short.fields() == fields { short } else { FillForm::ByTarget(fields) }))
}

impl Argument for Place {
    const WANTED: &'static str = "a page or a locator";

    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::Handle(Handle::Page(tab)) => Some(Self { tab: tab.clone(), target: Target::default() }),
            other => Locator::read(other).map(|locator| Self { target: locator.target(), tab: locator.tab }),
        }
    }
}

/// A field with its tab.
impl Argument for (String, Fill) {
    const WANTED: &'static str = "`{ field, value }`";

    fn read(value: &Value) -> Option<Self> {
        let Value::Record(entries) = value else { return None };
        let Place { tab, target } = Place::read(entries.get("field")?)?;
        Some((tab, Fill { target, value: String::read(entries.get("value")?)? }))
    }
}

impl Argument for ScrollTo {
    const WANTED: &'static str = "an edge or `{ x, y }`";

    fn read(value: &Value) -> Option<Self> {
        Point::read(value).map(Self::Offset).or_else(|| serde_json::from_value(value.json()?).ok().map(Self::Edge))
    }
}

impl Argument for SortOrder {
    const WANTED: &'static str = "'ascending' or 'descending'";

    fn read(value: &Value) -> Option<Self> {
        serde_json::from_value(value.json()?).ok()
    }
}
