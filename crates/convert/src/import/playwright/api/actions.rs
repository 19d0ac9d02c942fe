//! What is done to an element.

use trodden_flow::*;

use super::call::{Argument, Constant};
use super::locator::Locator;
use super::{Call, Handle};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

impl Interpreter<'_> {
    pub(super) fn call_locator(&mut self, locator: &Locator, call: &mut Call) -> Result<Value> {
        if let Some(derived) = locator.derive(call)? {
            return Ok(derived);
        }
        if let Some(reading) = self.read_element(locator, call)? {
            return Ok(reading);
        }
        let (tab, target) = (locator.tab.as_str(), locator.target());
        let action = match call.name.as_str() {
            "page" => return Ok(Handle::Page(tab.to_owned()).into()),
            "evaluate" => return self.evaluate_in_page(tab, target, call),
            "waitFor" | "waitForSelector" => return self.wait_for_element(tab, target, call),
            "screenshot" => {
                let screenshot = self.screenshot(tab, Some(target), call)?;
                return self.emit(Some(tab), screenshot, call).map(|index| Handle::StepResult(index).into());
            }
            "tap" if self.run.draft.has_touch_screen => {
                Action::Click(Click { target, aim: aim(call)?, ..Click::default() })
            }
            "click" if self.run.draft.has_touch_screen => {
                let click = action(target, call)?;
                if matches!(&click, Action::Click(click) if click.can_be_a_tap()) {
                    self.warn(call.problem("on this device the flow taps, where Playwright uses a mouse"));
                }
                click
            }
            "dragTo" => drag(locator, &call.next()?, call)?,
            _ => action(target, call)?,
        };
        // A flow waits for a navigation that an action starts, whatever this says.
        call.flag("noWaitAfter")?;
        self.emit(Some(tab), action, call)?;
        Ok(Handle::Other("the result of an action").into())
    }

    fn wait_for_element(&mut self, tab: &str, target: Target, call: &mut Call) -> Result<Value> {
        let (state, negated) = match call.option::<Constant>("state")?.as_ref().map_or("visible", |state| &state.0) {
            "visible" => (ElementState::Visible, false),
            "hidden" => (ElementState::Visible, true),
            "attached" => (ElementState::Attached, false),
            "detached" => (ElementState::Attached, true),
            other => return Err(call.problem(format!("`{other}` is not a state to wait for"))),
        };
        let until = Expect { condition: Condition::Element(target, ElementCheck::Is(state)), negated };
        self.defer(tab, vec![Action::WaitFor(Wait::Until(until))], call)
    }

    /// Attaching a picture to the test gives it its label.
    pub(super) fn attach(&mut self, call: &mut Call) -> Result<Value> {
        let (label, body) = (call.next()?, call.option("body")?);
        call.option::<Constant>("contentType")?;
        let Some(Value::Handle(Handle::StepResult(index))) = body else { return Err(call.unsupported()) };
        let Action::Screenshot(shot) = self.run.action_mut(index).clone() else { return Err(call.unsupported()) };
        *self.run.action_mut(index) =
            self.with_own_values(Action::Screenshot(Screenshot { label, ..shot }), call.span)?;
        Ok(Value::Undefined)
    }

    /// The label comes from the file's name, or else from a count.
    pub(super) fn screenshot(&mut self, tab: &str, of: Option<Target>, call: &mut Call) -> Result<Action> {
        let named = call.next_if::<Vec<Constant>>().and_then(|mut segments| segments.pop());
        let path = call.option::<Constant>("path")?.or(named).map_or("screenshot".into(), |path| path.0);
        let name = std::path::Path::new(&path).file_stem().unwrap_or_default().to_string_lossy();
        let masked = call.option::<Vec<Locator>>("mask")?.unwrap_or_default();
        if masked.iter().any(|locator| locator.tab != tab) {
            return Err(call.problem("a mask must be on the page that is pictured"));
        }
        // A flow passes over less than any threshold does.
        call.option::<f64>("threshold")?;
        if call.option::<Constant>("animations")?.is_some_and(|animations| animations.0 != "disabled") {
            return Err(Problem::unsupported("a screenshot with running animations", call.span));
        }
        Ok(Action::Screenshot(Screenshot {
            label: self.run.distinct(&fs::slug(&name)),
            of,
            full_page: call.flag("fullPage")?,
            tolerance: match (call.option("maxDiffPixels")?, call.option::<f64>("maxDiffPixelRatio")?) {
                (Some(count), _) => Some(Tolerance::Pixels(count)),
                (None, share) => share.map(|it| Tolerance::Percent(format!("{}%", (it * 1e8).round() / 1e6))),
            },
            mask: List(masked.iter().map(Locator::target).collect()),
        }))
    }
}

fn action(target: Target, call: &mut Call) -> Result<Action> {
    Ok(match call.name.clone().as_str() {
        name @ ("click" | "dblclick") => {
            let clicks =
                if name == "dblclick" { Some(2) } else { call.option("clickCount")?.filter(|count| *count != 1) };
            Action::Click(Click { target, button: call.option("button")?.unwrap_or_default(), clicks, aim: aim(call)? })
        }
        "hover" => Action::Hover(Hover { target, aim: aim(call)? }),
        "fill" => Action::Fill(Fill { target, value: call.next()? }),
        "clear" => Action::Fill(Fill { target, value: String::new() }),
        "type" | "pressSequentially" => {
            Action::Type(Type { target, value: call.next()?, delay: call.option("delay")? })
        }
        "press" => Action::Press(Press { target, key: call.next()? }),
        name @ ("check" | "uncheck" | "setChecked") => {
            let is_checked = if name == "setChecked" { call.next()? } else { name == "check" };
            let toggle = Toggle { target, aim: aim(call)? };
            if is_checked { Action::Check(toggle) } else { Action::Uncheck(toggle) }
        }
        "selectOption" => Action::Select(Select { target, option: List(call.next()?) }),
        "setInputFiles" => Action::Upload(Upload { target, files: files(call)?, ..Upload::default() }),
        "drop" => {
            let Some(Value::Record(mut payload)) = call.next_if() else { return Err(call.unsupported()) };
            let paths =
                payload.shift_remove("files").filter(|_| payload.is_empty()).and_then(|it| Vec::<Constant>::read(&it));
            Action::Drop(DropFiles {
                target,
                files: List(paths.ok_or_else(|| call.unsupported())?.into_iter().map(|it| it.0).collect()),
            })
        }
        "focus" => Action::Focus(target),
        "blur" => Action::Blur(target),
        "scrollIntoViewIfNeeded" => Action::Scroll(Scroll { target, ..Scroll::default() }),
        _ => return Err(call.unsupported()),
    })
}

pub fn drag(from: &Locator, to: &Locator, call: &mut Call) -> Result<Action> {
    if from.tab != to.tab {
        return Err(call.problem("an element cannot be dragged to another page"));
    }
    // A flow always moves in several steps.
    call.option::<u32>("steps")?;
    Ok(Action::Drag(Box::new(Drag {
        target: from.target(),
        position: call.option("sourcePosition")?,
        to: Some(to.target()),
        to_position: call.option("targetPosition")?,
        by: None,
    })))
}

pub fn files(call: &mut Call) -> Result<List<String>> {
    let paths = call.next_if::<Vec<Constant>>().ok_or_else(|| {
        Problem::unsupported("an upload of anything but constant paths", call.span).help("save the content as a file")
    })?;
    Ok(List(paths.into_iter().map(|path| path.0).collect()))
}

fn aim(call: &mut Call) -> Result<Aim> {
    let modifiers = List(call.option("modifiers")?.unwrap_or_default());
    Ok(Aim { position: call.option("position")?, modifiers, force: call.flag("force")? })
}

impl Argument for Button {
    const WANTED: &'static str = "left, right or middle";

    fn read(value: &Value) -> Option<Self> {
        serde_json::from_value(value.json()?).ok()
    }
}

impl Argument for Modifier {
    const WANTED: &'static str = "Alt, Control, ControlOrMeta, Meta or Shift";

    fn read(value: &Value) -> Option<Self> {
        serde_json::from_value(value.json()?).ok()
    }
}

impl Argument for Choice {
    const WANTED: &'static str = "a string, or one of `label`, `value` and `index`";

    fn read(value: &Value) -> Option<Self> {
        let Value::Record(entries) = value else { return String::read(value).map(Self::Either) };
        let (key, value) = entries.first().filter(|_| entries.len() == 1)?;
        Some(Self::By(match key.as_str() {
            "label" => ChoiceBy::Label(String::read(value)?),
            "value" => ChoiceBy::Value(String::read(value)?),
            "index" => ChoiceBy::Index(u32::read(value)?),
            _ => return None,
        }))
    }
}
