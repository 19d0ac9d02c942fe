//! Steps and targets in plain words, for logs, reports and failure messages.

use std::fmt::{self, Display, Formatter};

use crate::*;

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => write!(f, "\"{text}\""),
            Self::Rule(rule) => match &rule.test {
                TextTest::Equals(text) => write!(f, "\"{text}\""),
                TextTest::Contains(text) => write!(f, "containing \"{text}\""),
                TextTest::Pattern(pattern) => write!(f, "matching /{pattern}/{}", rule.regex_flags()),
            },
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let by_attribute = [
            ("field", &self.label),
            ("field with placeholder", &self.placeholder),
            ("image", &self.alt),
            ("element titled", &self.title),
            ("test id", &self.test_id),
            ("column", &self.column),
        ];
        let by_attribute = by_attribute.into_iter().find_map(|(noun, text)| Some(format!("{noun} {}", text.as_ref()?)));
        let by_role = self.role.as_ref().map(|role| match &self.name {
            Some(name) => format!("{role} {name}"),
            None => role.clone(),
        });
        let by_selector = self.css.as_ref().or(self.xpath.as_ref()).map(|selector| format!("`{selector}`"));
        match (by_role.or(by_attribute).or(by_selector), &self.text) {
            (Some(found), Some(text)) => write!(f, "{found} with text {text}")?,
            (Some(found), None) => f.write_str(&found)?,
            (None, Some(text)) => write!(f, "text {text}")?,
            (None, None) => f.write_str("the page")?,
        }
        for (word, text) in [("with text", &self.has_text), ("without text", &self.has_not_text)] {
            text.iter().try_for_each(|text| write!(f, " {word} {text}"))?;
        }
        for (word, other) in [("with", &self.has), ("without", &self.has_not), ("that is", &self.and), ("or", &self.or)]
        {
            other.iter().try_for_each(|other| write!(f, " {word} {other}"))?;
        }
        match self.nth {
            Some(0) => f.write_str(" (first)")?,
            Some(-1) => f.write_str(" (last)")?,
            Some(nth) => write!(f, " (nth {nth})")?,
            None => {}
        }
        self.within.iter().try_for_each(|outer| write!(f, " in {outer}"))?;
        self.frame.iter().try_for_each(|frame| write!(f, " in frame {frame}"))
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exactly(count) => write!(f, "{count}"),
            Self::Between { min: Some(min), max: Some(max) } => write!(f, "{min} to {max}"),
            Self::Between { min: None, max: Some(max) } => write!(f, "at most {max}"),
            Self::Between { min, max: None } => write!(f, "at least {}", min.unwrap_or(0)),
        }
    }
}

impl Display for ElementState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Visible => "visible",
            Self::Attached => "in the page",
            Self::Checked => "checked",
            Self::Enabled => "enabled",
            Self::Editable => "editable",
            Self::Focused => "focused",
            Self::Empty => "empty",
            Self::InViewport => "in the viewport",
        })
    }
}

impl Display for NamedValue {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.value.iter().try_for_each(|value| write!(f, " {value}"))
    }
}

/// Reads on from "expect" or "wait for".
impl Display for Expect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let to = if self.negated { "not to" } else { "to" };
        match &self.condition {
            Condition::Element(target, ElementCheck::Count(count)) if !self.negated => match count {
                Count::Exactly(0) | Count::Between { max: Some(0), .. } if target.column.is_some() => {
                    write!(f, "no cells in {target}")
                }
                Count::Exactly(0) | Count::Between { max: Some(0), .. } => write!(f, "no {target}"),
                count if target.column.is_some() => write!(f, "{count} of the cells in {target}"),
                count => write!(f, "{count} of {target}"),
            },
            Condition::Element(target, check) => {
                write!(f, "{target} {to} ")?;
                match check {
                    ElementCheck::Is(state) => write!(f, "be {state}"),
                    ElementCheck::Text(rule) => write!(f, "have text {}", Text::Rule(rule.clone().into())),
                    ElementCheck::Texts(texts) => write!(f, "have the texts {}", list(texts)),
                    ElementCheck::Sorted(order) => write!(f, "be in {} order", yaml::inline(order)),
                    ElementCheck::InnerText(text) => write!(f, "have inner text {text}"),
                    ElementCheck::Value(value) => write!(f, "have value {value}"),
                    ElementCheck::Values(values) => write!(f, "have the values {}", list(values)),
                    ElementCheck::Count(count) => write!(f, "have a count of {count}"),
                    ElementCheck::Attribute(attribute) => write!(f, "have attribute {attribute}"),
                    ElementCheck::Style(style) => write!(f, "have style {style}"),
                    ElementCheck::Class(class) => write!(f, "have class \"{class}\""),
                }
            }
            Condition::Url(url) => write!(f, "the page {to} have an address {url}"),
            Condition::Title(title) => write!(f, "the page {to} have a title {title}"),
            Condition::Script { script, .. } => write!(f, "`{}` {to} be truthy", first_line(script)),
            Condition::Download(DownloadCheck { name, content }) => {
                let parts = [
                    name.as_ref().map(|it| format!("a name {it}")),
                    content.as_ref().map(|it| format!("content {it}")),
                ];
                write!(f, "the download {to} have {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" and "))
            }
            Condition::Clipboard(text) => write!(f, "the clipboard {to} have text {text}"),
            Condition::Accessible(target, _) => write!(f, "{target} {to} be accessible"),
            Condition::Aria(target, snapshot) => write!(f, "{target} {to} have `{}`", first_line(snapshot)),
            Condition::Socket(direction, SocketCheck { url, body, json, .. }) => {
                let verb = if *direction == Direction::Sent { "sent" } else { "received" };
                write!(f, "{} WebSocket message", if self.negated { "no" } else { "a" })?;
                body.iter().try_for_each(|body| write!(f, " {body}"))?;
                json.iter().try_for_each(|json| write!(f, " with {json}"))?;
                url.iter().try_for_each(|url| write!(f, " on {url}"))?;
                write!(f, " to be {verb}")
            }
            Condition::Request(RequestCheck { requests, status, headers, body, json, form, .. }) => {
                write!(f, "{} {requests}", if self.negated { "no" } else { "a" })?;
                headers.keys().try_for_each(|name| write!(f, " with its header {name}"))?;
                form.iter().try_for_each(|(name, value)| write!(f, " with {name} {value}"))?;
                body.iter().try_for_each(|body| write!(f, " with a body {body}"))?;
                json.iter().try_for_each(|json| write!(f, " with {json}"))?;
                status.iter().try_for_each(|status| write!(f, " with status {status}"))
            }
            Condition::PageErrors { except } => {
                f.write_str(if self.negated { "no uncaught errors" } else { "an uncaught error" })?;
                if except.is_empty() {
                    return Ok(());
                }
                write!(f, " other than {}", list(except.iter().map(|text| format!("\"{text}\""))))
            }
        }
    }
}

impl Display for Requests {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.method.iter().try_for_each(|method| write!(f, "{} ", method.as_str()))?;
        self.operation.iter().try_for_each(|operation| write!(f, "{operation} "))?;
        write!(
            f,
            "request to {}",
            self.url.as_plain().map_or_else(|| format!("an address {}", self.url), str::to_owned)
        )
    }
}

impl Display for Choice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Either(text) | Self::By(ChoiceBy::Label(text) | ChoiceBy::Value(text)) => write!(f, "\"{text}\""),
            Self::By(ChoiceBy::Index(index)) => write!(f, "option {index}"),
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let place = |word| self.target().map(|target| format!(" {word} {target}")).unwrap_or_default();
        let at = |it: &Pointer| it.position.map(|Point { x, y }| format!(" at {x}, {y}")).unwrap_or_default();
        match self {
            Self::Goto(goto) => write!(f, "go to {}", goto.url),
            Self::Back {} => f.write_str("go back"),
            Self::Forward {} => f.write_str("go forward"),
            Self::Reload {} => f.write_str("reload"),
            Self::Click(click) => {
                let manner = match (click.button, click.clicks) {
                    (Button::Right, _) => "right-",
                    (Button::Middle, _) => "middle-",
                    (_, Some(2)) => "double-",
                    (_, Some(3)) => "triple-",
                    _ => "",
                };
                write!(f, "{manner}click {}", click.target)
            }
            Self::Hover(hover) => write!(f, "hover over {}", hover.target),
            Self::Fill(fill) if fill.value.is_empty() => write!(f, "clear {}", fill.target),
            Self::Fill(fill) => write!(f, "fill {} with \"{}\"", fill.target, fill.value),
            Self::FillForm(form) => write!(f, "fill in {}", list(form.fields().iter().map(|field| &field.target))),
            Self::Type(typing) => write!(f, "type \"{}\"{}", typing.value, place("into")),
            Self::Press(press) => write!(f, "press {}{}", press.key, place("in")),
            Self::KeyDown(key) => write!(f, "hold {key} down"),
            Self::KeyUp(key) => write!(f, "let go of {key}"),
            Self::PointerDown(pointer) => write!(f, "hold the pointer down{}{}", place("on"), at(pointer)),
            Self::PointerMove(pointer) => write!(f, "move the pointer{}{}", place("to"), at(pointer)),
            Self::PointerUp(pointer) => write!(f, "let go of the pointer{}{}", place("on"), at(pointer)),
            Self::Drop(drop) => write!(f, "drop {} on {}", list(drop.files.iter()), drop.target),
            Self::Offline(is_off) => f.write_str(if *is_off { "go offline" } else { "go online" }),
            Self::MockSocket(mock) => write!(f, "mock the WebSocket {}", mock.url),
            Self::Select(select) => write!(f, "select {} in {}", list(select.option.iter()), select.target),
            Self::Check(toggle) => write!(f, "check {}", toggle.target),
            Self::Uncheck(toggle) => write!(f, "uncheck {}", toggle.target),
            Self::Focus(target) => write!(f, "focus {target}"),
            Self::Blur(target) => write!(f, "leave {target}"),
            Self::Scroll(Scroll { target, to: Some(to), .. }) => write!(f, "scroll {target} to {}", yaml::inline(to)),
            Self::Scroll(Scroll { target, by: Some(by), .. }) => write!(f, "scroll {target} by {}, {}", by.x, by.y),
            Self::Scroll(scroll) => write!(f, "scroll to {}", scroll.target),
            Self::Drag(drag) => match &drag.to {
                Some(to) => write!(f, "drag {} to {to}", drag.target),
                None => write!(f, "drag {} by {}", drag.target, yaml::inline(&drag.by)),
            },
            Self::Upload(upload) => write!(f, "upload {} with {}", list(upload.files.iter()), upload.target),
            Self::Download(_) => write!(f, "download a file{}", place("with")),
            Self::WaitFor(Wait::Until(expect)) => write!(f, "wait for {expect}"),
            Self::WaitFor(Wait::Time(time)) => write!(f, "wait {time}"),
            Self::WaitFor(Wait::Load(state)) => write!(f, "wait for the page to reach {}", yaml::inline(state)),
            Self::Resize(size) => write!(f, "resize to {}×{}", size.width, size.height),
            Self::Evaluate(evaluate) => write!(f, "evaluate `{}`{}", first_line(&evaluate.script), place("on")),
            Self::Screenshot(shot) => write!(f, "take screenshot \"{}\"{}", shot.label, place("of")),
            Self::Dialog(dialog) => {
                write!(
                    f,
                    "{} {} dialog",
                    yaml::inline(&dialog.answer),
                    if dialog.always { "every" } else { "the next" }
                )
            }
            Self::Popup(name) => write!(f, "switch to the new tab \"{name}\""),
            Self::OpenTab(name) => write!(f, "open tab \"{name}\""),
            Self::Tab(name) => write!(f, "switch to tab \"{name}\""),
            Self::CloseTab {} => f.write_str("close the tab"),
            Self::As(actor) => write!(f, "act as {}", actor.person),
            Self::Cookie(cookie) => match cookie {
                CookieStep { value: Some(_), .. } => write!(f, "set the cookie \"{}\"", cookie.name),
                CookieStep { tamper: true, .. } => write!(f, "alter the cookie \"{}\"", cookie.name),
                CookieStep { variable: Some(name), .. } => write!(f, "store the cookie \"{}\" as {name}", cookie.name),
                _ => write!(f, "expect the cookie \"{}\" to have {}", cookie.name, crate::yaml::inline(&cookie.expect)),
            },
            Self::Clipboard(text) => write!(f, "copy \"{text}\" to the clipboard"),
            Self::Mock(mock) => write!(f, "mock each {}", mock.requests),
            Self::Block(requests) => write!(f, "block each {requests}"),
            Self::Request(request) => write!(f, "request {} {}", request.method.as_str(), request.url),
            Self::Command(command) => write!(f, "run {}", command.run),
            Self::Store(store) => {
                let what = store.attribute.clone().unwrap_or_else(|| yaml::inline(&store.from));
                write!(f, "store the {what}{} as {}", place("of"), store.variable)
            }
            Self::Use(other) => write!(f, "use {}", other.flow),
            Self::Expect(expect) => write!(f, "expect {expect}"),
        }
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "nothing".to_owned() } else { items.join(", ") }
}

fn first_line(script: &str) -> String {
    match script.trim().split_once('\n') {
        Some((first, _)) => format!("{first}…"),
        None => script.trim().to_owned(),
    }
}
