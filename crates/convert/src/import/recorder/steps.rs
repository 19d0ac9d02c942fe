//! Recorded steps as a flow's steps.

use std::collections::HashMap;
use std::time::Duration;

use trodden_common::pattern;
use trodden_flow::template::escape;
use trodden_flow::*;
use trodden_traffic::route;

use super::schema::{AssertedEvent, Kind, Pointer, Recorded, Viewport};
use super::{selectors, waits};
use crate::import::address::Addresses;
use crate::import::draft::{Draft, MAIN_TAB};
use crate::import::problem::{Problem, Result, Span};

/// From this many milliseconds, a click may have been meant as a long press.
const LONG_PRESS: f64 = 1000.0;

pub struct Replay {
    pub draft: Draft,
    pub addresses: Addresses,
    timeout: Option<u32>,
    /// Each tab's name, by the addresses that it has had.
    tabs: HashMap<String, String>,
    opened_tabs: usize,
    /// The keys that are down, and whether a step has used each.
    held: Vec<(String, bool)>,
}

impl Replay {
    pub fn new(timeout: Option<u32>) -> Self {
        let tabs = [(MAIN_TAB.to_owned(), MAIN_TAB.to_owned())].into();
        Self {
            draft: Draft::default(),
            addresses: Addresses::default(),
            timeout,
            tabs,
            opened_tabs: 0,
            held: Vec::new(),
        }
    }

    pub fn add(&mut self, step: &Recorded, span: Span) -> Result<()> {
        // A recording begins with whatever its tab shows, which may be a page of the browser's own.
        if matches!(&step.kind, Kind::Navigate { url } if pattern(r"^(chrome|chrome-search|edge|brave|devtools):").is_match(url))
        {
            return Ok(());
        }
        let mut actions = self.actions(step, span)?;
        actions.extend(self.asserted(step));
        if actions.is_empty() {
            return Ok(());
        }
        self.enter_tab(step, span)?;
        let timeout = step.timeout.or(self.timeout).map(|millis| Time(Duration::from_millis(millis.into())));
        actions
            .into_iter()
            .try_for_each(|action| self.draft.push(Step { timeout, ..Step::from(action) }, span).map(drop))
    }

    fn enter_tab(&mut self, step: &Recorded, span: Span) -> Result<()> {
        let address = step.target.as_deref().unwrap_or(MAIN_TAB);
        let tab = match self.tabs.get(address).cloned() {
            Some(tab) => self.draft.switch_to(&tab, span).map(|()| tab)?,
            None => {
                self.opened_tabs += 1;
                let tab = format!("tab{}", self.opened_tabs);
                let open = if matches!(step.kind, Kind::Navigate { .. }) { Action::OpenTab } else { Action::Popup };
                self.draft.push(open(tab.clone()).into(), span).map(|_| tab)?
            }
        };
        // A recording calls a tab by its address, which changes as it navigates.
        let reached = step.asserted_events.iter().filter_map(|AssertedEvent::Navigation { url, .. }| url.as_deref());
        let opened = if let Kind::Navigate { url } = &step.kind { Some(url.as_str()) } else { None };
        if tab != MAIN_TAB {
            self.tabs.extend(reached.chain(opened).chain([address]).map(|address| (address.to_owned(), tab.clone())));
        }
        Ok(())
    }

    fn actions(&mut self, step: &Recorded, span: Span) -> Result<Vec<Action>> {
        let target = || {
            selectors::target(&step.selectors, &step.frame)
                .ok_or_else(|| Problem::new("this step has no selector that can be imported", span))
        };
        let is_for_whole_frame = step.selectors.is_empty() && !step.frame.is_empty();
        let action = match &step.kind {
            Kind::Navigate { .. } | Kind::Scroll { .. } | Kind::WaitForExpression { .. } if is_for_whole_frame => {
                return Err(Problem::unsupported("this kind of step inside a frame", span));
            }
            Kind::SetViewport(viewport) => self.resize(viewport, span),
            Kind::Navigate { url } => {
                Action::Goto(Goto { url: self.addresses.open(&escape(url), span)?, status: None })
            }
            Kind::Click(pointer) => Action::Click(self.click(target()?, pointer, step, span)?),
            Kind::DoubleClick(pointer) => {
                Action::Click(Click { clicks: Some(2), ..self.click(target()?, pointer, step, span)? })
            }
            Kind::Hover {} => Action::Hover(Hover { target: target()?, aim: Aim::default() }),
            Kind::Change { value } => {
                let names: Vec<_> = step.selectors.iter().flat_map(|selector| selector.parts().to_vec()).collect();
                self.draft.warn_of_password(&names.join(" "), &escape(value), span);
                Action::FillForm(FillForm::ByTarget(vec![Fill { target: target()?, value: escape(value) }]))
            }
            Kind::KeyDown { key } => return Ok(self.key_down(key).into_iter().collect()),
            Kind::KeyUp { key } => return Ok(self.key_up(key, span).into_iter().collect()),
            Kind::Scroll { x, y } => Action::Scroll(Scroll {
                target: if step.selectors.is_empty() { Target::default() } else { target()? },
                to: Some(ScrollTo::Offset(Point { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0) })),
                by: None,
            }),
            Kind::Close {} => Action::CloseTab {},
            Kind::WaitForElement(wait) => {
                let expectations =
                    waits::expectations(&target()?, wait).map_err(|message| Problem::new(message, span))?;
                return Ok(expectations.into_iter().map(Action::Expect).collect());
            }
            Kind::WaitForExpression { expression } => {
                Action::Expect(Expect::that(Condition::Script { script: expression.clone(), with: Default::default() }))
            }
            Kind::EmulateNetworkConditions(_) => return Err(Problem::unsupported("`emulateNetworkConditions`", span)),
            Kind::CustomStep(_) => return Err(Problem::unsupported("`customStep`", span)),
        };
        Ok(vec![action])
    }

    fn resize(&mut self, viewport: &Viewport, span: Span) -> Action {
        if viewport.is_mobile || viewport.has_touch || viewport.device_scale_factor.is_some_and(|factor| factor > 1.0) {
            let warning = Problem::new("only the size of this viewport is kept", span);
            self.draft.warnings.push(warning.help("to emulate a phone or tablet, name it in the flow's `device`"));
        }
        Action::Resize(Size { width: viewport.width, height: viewport.height })
    }

    fn click(&mut self, target: Target, pointer: &Pointer, step: &Recorded, span: Span) -> Result<Click> {
        let button = match pointer.button.as_deref().unwrap_or("primary") {
            "primary" => Button::Left,
            "auxiliary" => Button::Middle,
            "secondary" => Button::Right,
            other => return Err(Problem::unsupported(format!("a click with the button `{other}`"), span)),
        };
        if pointer.device_type.as_ref().is_some_and(|device| device != "mouse") || pointer.duration >= Some(LONG_PRESS)
        {
            self.draft.warnings.push(Problem::new("this becomes a short click with the mouse", span));
        }
        let offset = pointer.offset_x.zip(pointer.offset_y).filter(|_| selectors::is_surface(&step.selectors));
        let modifiers = List(self.use_modifiers().iter().filter_map(|key| modifier(key)).collect());
        let aim = Aim { position: offset.map(|(x, y)| Point { x, y }), modifiers, force: false };
        Ok(Click { target, button, clicks: None, aim })
    }

    /// A modifier waits for the key or click that it goes with.
    fn key_down(&mut self, key: &str) -> Option<Action> {
        let is_modifier = modifier(key).is_some();
        if !self.held.iter().any(|(held, _)| held == key) {
            self.held.push((key.to_owned(), !is_modifier));
        }
        (!is_modifier)
            .then(|| press(self.use_modifiers().into_iter().chain([key.to_owned()]).collect::<Vec<_>>().join("+")))
    }

    fn key_up(&mut self, key: &str, span: Span) -> Option<Action> {
        let Some(index) = self.held.iter().position(|(held, _)| held.eq_ignore_ascii_case(key)) else {
            let warning = Problem::new("this key is released without having been pressed, so it is left out", span);
            self.draft.warnings.push(warning);
            return None;
        };
        let (key, was_used) = self.held.remove(index);
        (!was_used).then(|| press(key))
    }

    fn use_modifiers(&mut self) -> Vec<String> {
        self.held.iter_mut().for_each(|(_, was_used)| *was_used = true);
        self.held.iter().map(|(key, _)| key.clone()).filter(|key| modifier(key).is_some()).collect()
    }

    /// Chrome's own replay checks neither address nor title, so only what another run would have too is expected. Any step
    /// waits for a navigation that it begins, in a frame too.
    fn asserted(&self, step: &Recorded) -> Vec<Action> {
        let expect = |condition| Action::Expect(Expect::that(condition));
        let opened = if let Kind::Navigate { url } = &step.kind { Some(url) } else { None };
        let mut actions = Vec::new();
        for AssertedEvent::Navigation { url, title } in step.asserted_events.iter().filter(|_| step.frame.is_empty()) {
            let [url, title] = [url, title].map(|text| text.as_ref().filter(|text| !text.is_empty()));
            let url = url.filter(|url| Some(*url) != opened);
            let varying = url.and_then(|url| pattern_for(url));
            let title = title.filter(|title| varying.is_none() && !title.contains(|c: char| c.is_ascii_digit()));
            let exact = url.map(|url| self.addresses.localise(&escape(url)).into());
            actions.extend(varying.map(Text::pattern).or(exact).map(|url| expect(Condition::Url(url))));
            actions.extend(title.map(|title| expect(Condition::Title(escape(title).into()))));
        }
        actions
    }
}

/// Absent unless the address has an id or a token in it.
fn pattern_for(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok()?;
    let (route, rest) = (route::route_of(address), &url[url::Position::AfterPath..]);
    let part = |part: &str| if route::is_id(part) { "[^/]+".to_owned() } else { escape(&regex::escape(part)) };
    let parts = Vec::from_iter(route.split('/').map(part)).join("/").replace(r"\#", r"(\?.*)?#").replace(r"\-", "-");
    (route.split('/').any(route::is_id) || rest.contains(|c: char| c.is_ascii_digit()))
        .then(|| format!(r"{parts}([?#]|$)"))
}

fn modifier(key: &str) -> Option<Modifier> {
    serde_json::from_value(key.trim_end_matches("Left").trim_end_matches("Right").into()).ok()
}

fn press(key: String) -> Action {
    Action::Press(Press { target: Target::default(), key })
}
