//! The methods of a page, its keyboard and mouse, and the context.

use trodden_flow::*;

use super::call::{Argument, Constant};
use super::locator::Locator;
use super::readings::Quantity;
use super::{Call, Handle, actions, settings};
use crate::import::address;
use crate::import::draft::tab_of;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

/// The methods that a page shares with a locator, and that take a selector first.
const WITH_SELECTOR: &str = "check click dblclick fill focus getAttribute hover innerText inputValue isChecked \
    isDisabled isEditable isEnabled isHidden isVisible press selectOption setChecked setInputFiles textContent type \
    uncheck waitForSelector";

impl Interpreter<'_> {
    pub(super) fn call_page(&mut self, tab: &str, call: &mut Call) -> Result<Value> {
        if let Some(derived) = Locator::page(tab).derive(call)? {
            return Ok(derived);
        }
        match call.name.clone().as_str() {
            name if WITH_SELECTOR.split(' ').any(|each| each == name) => {
                let locator = Locator::first_of(tab, &call.next::<String>()?, call.takes_strict(), call)?;
                return self.call_locator(&locator, call);
            }
            "goto" => {
                let url = self.resolved(&call.next::<String>()?);
                let url = self.addresses.open(&url, call.span)?;
                return self.navigate(tab, Action::Goto(Goto { url, status: None }), call);
            }
            "goBack" => return self.navigate(tab, Action::Back {}, call),
            "goForward" => return self.navigate(tab, Action::Forward {}, call),
            "reload" => return self.navigate(tab, Action::Reload {}, call),
            "context" => return Ok(Handle::Context(tab.to_owned()).into()),
            "route" => self.route(tab, call)?,
            "routeFromHAR" => self.route_from_har(tab, call)?,
            "addLocatorHandler" => self.add_dismissal(call)?,
            "url" => return self.read(tab, Target::default(), Quantity::Url, call),
            "title" => return self.read(tab, Target::default(), Quantity::Title, call),
            "evaluate" => return self.evaluate_in_page(tab, Target::default(), call),
            "waitForEvent" => return self.wait_for_event(call),
            name if name.starts_with("waitFor") => return self.wait(tab, call),
            "on" | "once" => self.listen(tab, call)?,
            "bringToFront" => {
                let before = self.run.draft.steps.len();
                self.run.draft.switch_to(tab, call.span)?;
                self.run.draft.steps[before..]
                    .iter_mut()
                    .for_each(|(step, _)| step.intent.clone_from(&self.run.intent));
            }
            "pause" => self.warn(call.problem("`pause` only serves debugging, and is left out")),
            "setDefaultTimeout" | "setDefaultNavigationTimeout" => {
                self.warn_of_time_limit(call);
                call.ignore_rest();
            }
            _ => {
                let action = self.page_action(tab, call)?;
                return self.emit(Some(tab), action, call).map(|index| Handle::StepResult(index).into());
            }
        }
        Ok(Handle::Other("the result of an action").into())
    }

    fn page_action(&mut self, tab: &str, call: &mut Call) -> Result<Action> {
        match call.name.as_str() {
            "close" => Ok(Action::CloseTab {}),
            "setViewportSize" => call.next().map(Action::Resize),
            "screenshot" => self.screenshot(tab, None, call),
            "dragAndDrop" => {
                let (from, to, is_strict) = (call.next::<String>()?, call.next::<String>()?, call.takes_strict());
                let [from, to] = [from, to].map(|selector| Locator::first_of(tab, &selector, is_strict, call));
                actions::drag(&from?, &to?, call)
            }
            _ => Err(call.unsupported()),
        }
    }

    pub(super) fn resolved(&self, address: &str) -> String {
        let address = address.strip_prefix(&template::placeholder(template::APP_URL)).unwrap_or(address);
        self.run.base.as_ref().map_or_else(|| address.to_owned(), |base| address::resolve(address, base))
    }

    fn navigate(&mut self, tab: &str, action: Action, call: &mut Call) -> Result<Value> {
        let idle = idle_wait(call)?;
        let step = self.step(action, call)?;
        let idle = idle.map(|action| Step { action, ..step.clone() });
        let index = self.push_step(Some(tab), step, call.span)?;
        idle.map(|idle| self.push_step(None, idle, call.span)).transpose()?;
        Ok(Handle::Response(index).into())
    }

    fn wait(&mut self, tab: &str, call: &mut Call) -> Result<Value> {
        let until = |condition| Wait::Until(Expect::that(condition));
        let (wait, idle) = match call.name.as_str() {
            "waitForTimeout" => (Wait::Time(call.next()?), None),
            "waitForLoadState" => (Wait::Load(call.next_if().unwrap_or(LoadState::Load)), None),
            "waitForFunction" => (until(self.script_condition(call)?), None),
            "waitForResponse" => (until(self.awaited_response(call)?), None),
            "waitForURL" => (until(self.address_condition(call.next()?, call)?), idle_wait(call)?),
            "waitForNavigation" => {
                let url = call.option("url")?.ok_or_else(|| {
                    Problem::unsupported("`waitForNavigation` without a `url`", call.span).help("use `waitForURL`")
                })?;
                (until(self.address_condition(url, call)?), idle_wait(call)?)
            }
            _ => return Err(call.unsupported()),
        };
        self.defer(tab, [Action::WaitFor(wait)].into_iter().chain(idle).collect(), call)
    }

    fn address_condition(&mut self, wanted: Value, call: &Call) -> Result<Condition> {
        match (&wanted, Text::read(&wanted)) {
            (Value::Function(test), _) => self.address_script(test),
            (_, Some(Text::Plain(glob))) => Ok(Condition::Url(self.addresses.glob(&self.resolved(&glob)))),
            (_, Some(rule)) => Ok(self.address_is(rule, call)),
            _ => Err(Problem::unsupported(format!("{} as an address", wanted.kind()), call.span)),
        }
    }

    pub(super) fn address_is(&mut self, wanted: Text, call: &Call) -> Condition {
        self.run.draft.warnings.extend(self.addresses.warning_for_rule(&wanted, call.span));
        Condition::Url(match wanted {
            Text::Plain(address) => self.addresses.localise(&self.resolved(&address)).into(),
            rule => rule,
        })
    }

    pub(super) fn call_device(&mut self, device: &Handle, tab: &str, call: &mut Call) -> Result<Value> {
        let target = Target::default();
        let action = match (device, call.name.as_str()) {
            (Handle::Keyboard(_), "press") => Action::Press(Press { target, key: call.next()? }),
            (Handle::Keyboard(_), "type") => {
                Action::Type(Type { target, value: call.next()?, delay: call.option("delay")? })
            }
            (Handle::Keyboard(_), "down") => Action::KeyDown(call.next()?),
            (Handle::Keyboard(_), "up") => Action::KeyUp(call.next()?),
            (Handle::Mouse(_), "move") => {
                let position = Some(Point { x: call.next()?, y: call.next()? });
                // A flow moves in several steps while a button is down.
                call.option::<u32>("steps")?;
                Action::PointerMove(Pointer { position, ..Pointer::default() })
            }
            (Handle::Mouse(_), name @ ("down" | "up")) => {
                let action = if name == "down" { Action::PointerDown } else { Action::PointerUp };
                action(Pointer { button: call.option("button")?.unwrap_or_default(), ..Pointer::default() })
            }
            (Handle::Mouse(_), "wheel") => {
                Action::Scroll(Scroll { target, to: None, by: Some(Point { x: call.next()?, y: call.next()? }) })
            }
            _ => return Err(call.unsupported()),
        };
        self.emit(Some(tab), action, call).map(|_| Value::Undefined)
    }

    pub(super) fn call_context(&mut self, tab: &str, call: &mut Call) -> Result<Value> {
        match call.name.as_str() {
            "newPage" => {
                self.run.draft.act_in(tab, call.span)?;
                self.add_tab("tab", Action::OpenTab, call)
            }
            "waitForEvent" => self.wait_for_event(call),
            "route" => self.route(tab, call).map(|()| Value::Undefined),
            "grantPermissions" => {
                let draft = &mut self.run.draft;
                draft.has_clipboard_permission |= settings::grant(&mut draft.browser, call.next()?, call)?;
                Ok(Value::Undefined)
            }
            "routeFromHAR" => self.route_from_har(tab, call).map(|()| Value::Undefined),
            "setOffline" => {
                self.run.draft.act_in(tab, call.span)?;
                self.emit(None, Action::Offline(call.next()?), call).map(|_| Value::Undefined)
            }
            _ => Err(call.unsupported()),
        }
    }

    /// Names a new tab of the person who acts.
    pub(super) fn add_tab(&mut self, otherwise: &str, action: fn(String) -> Action, call: &mut Call) -> Result<Value> {
        let name = self.run.fresh_name(otherwise);
        self.emit(None, action(name.clone()), call)?;
        Ok(Handle::Page(tab_of(self.run.draft.person.as_deref(), &name)).into())
    }
}

/// Only an idle network is more than a flow waits for by itself.
fn idle_wait(call: &mut Call) -> Result<Option<Action>> {
    match call.option::<Constant>("waitUntil")?.as_ref().map(|state| state.0.as_str()) {
        None | Some("commit" | "domcontentloaded" | "load") => Ok(None),
        Some("networkidle") => Ok(Some(Action::WaitFor(Wait::Load(LoadState::NetworkIdle)))),
        Some(other) => Err(call.problem(format!("`{other}` is not a load state"))),
    }
}

impl Argument for LoadState {
    const WANTED: &'static str = "a load state";

    fn read(value: &Value) -> Option<Self> {
        serde_json::from_value(value.json()?).ok()
    }
}
