//! What a step must be beyond its shape: the rules that tie one key to another.

use crate::*;

pub(crate) fn check_step(step: &Step) -> Result<(), String> {
    check_action(&step.action)?;
    let broken = match &step.action {
        action if step.optional && action.is_expectation() => {
            "an expectation cannot be `optional`, since it could never fail; `soft: true` goes on after a failure"
        }
        action if step.optional && action.healable_targets().is_empty() => "`optional` is for an action with a target",
        action if step.soft && !matches!(action, Action::Expect(_)) => "`soft` is for `expect`",
        action if step.soft && !action.stores().is_empty() => "a `soft` expectation cannot `store`",
        _ => return Ok(()),
    };
    Err(broken.to_owned())
}

pub fn check_settings(settings: &BrowserSettings) -> Result<(), String> {
    if settings.dismiss.iter().any(|it| !crate::template::variables(&Action::Focus(it.clone())).is_empty()) {
        return Err("a target under `dismiss` cannot hold placeholders".into());
    }
    settings.dismiss.iter().try_for_each(|target| check_target(target, true))
}

/// The first rule that the action breaks, if any.
pub fn check_action(action: &Action) -> Result<(), String> {
    action.targets().iter().try_for_each(|target| check_target(target, true))?;
    let has_target = action.target().is_some();
    let broken = match action {
        Action::Click(_)
        | Action::Hover(_)
        | Action::Fill(_)
        | Action::Select(_)
        | Action::Check(_)
        | Action::Uncheck(_)
        | Action::Focus(_)
        | Action::Blur(_)
        | Action::Drag(_)
        | Action::Upload(_)
        | Action::Drop(_)
        | Action::Expect(Expect { condition: Condition::Element(..), .. })
        | Action::WaitFor(Wait::Until(Expect { condition: Condition::Element(..), .. }))
            if !has_target =>
        {
            NO_FINDER
        }
        Action::Command(command) => return command.check(),
        Action::Upload(upload) if upload.send_as.is_some() && upload.files.len() != 1 => {
            "`send_as` is for just one file"
        }
        Action::Upload(Upload { append: Some(_), send_as: None, .. }) => "`append` needs `send_as`",
        Action::Goto(goto) if goto.url.trim().is_empty() => "`goto` needs a path, such as /",
        Action::FillForm(form) if form.fields().is_empty() => "`fill_form` needs at least one field",
        Action::Scroll(Scroll { to: Some(_), by: Some(_), .. }) => "`scroll` takes `to` or `by`, not both",
        Action::Scroll(Scroll { to: None, by: None, .. }) if !has_target => "`scroll` needs a target, `to` or `by`",
        Action::Drag(drag) if drag.to.is_some() == drag.by.is_some() => "`drag` needs one of `to` and `by`",
        Action::Drag(drag) if drag.to.is_none() && drag.to_position.is_some() => "`to_position` goes with `to`",
        Action::Screenshot(shot) if shot.full_page && has_target => "`screenshot` takes `of` or `full_page`, not both",
        Action::Screenshot(shot) if shot.label.trim().is_empty() => "`screenshot` needs a label",
        Action::Dialog(Dialog { answer: Answer::Dismiss, value: Some(_), .. }) => "a dismissed prompt takes no `value`",
        Action::Store(store)
            if has_target == matches!(store.from, StoreFrom::Url | StoreFrom::Title | StoreFrom::Clipboard) =>
        {
            "`store` needs either a target, or `from` with url, title or clipboard"
        }
        Action::Store(store) if store.attribute.is_some() && store.from != StoreFrom::Text => {
            "`store` takes `from` or `attribute`, not both"
        }
        Action::Cookie(CookieStep { value: Some(_), tamper: true, .. }) => {
            "`cookie` takes `value` or `tamper`, not both"
        }
        Action::Drop(drop) if drop.files.is_empty() => "`drop` needs at least one file",
        Action::PointerMove(Pointer { position: None, .. }) if !has_target => {
            "`pointer_move` needs a target or `position`"
        }
        Action::Mock(it) if bodies(&it.message, [it.file.is_some(), it.har.is_some(), it.patch.is_some()]) > 1 => {
            "`mock` takes one of `body`, `json`, `file`, `har` and `patch`"
        }
        Action::MockSocket(MockSocket { body: Some(_), json: Some(_), .. }) => {
            "`mock_socket` takes `body` or `json`, not both"
        }
        Action::MockSocket(mock) if mock.on.is_some() && mock.message().is_none() => {
            "`on` needs `body` or `json` to answer with"
        }
        Action::MockSocket(MockSocket { url, .. }) if matches_nothing(url) => NO_ADDRESS,
        Action::Request(it)
            if bodies(&it.message, [!it.form.is_empty(), it.multipart.len() + it.files.len() > 0]) > 1 =>
        {
            "`request` takes one of `body`, `json`, `form` and `multipart`; `files` go with the last"
        }
        Action::Request(Request { auth: Some(auth), .. })
            if auth.username.is_some() == auth.bearer.is_some()
                || (auth.password.is_some() && auth.bearer.is_some()) =>
        {
            "`auth` takes `username` and `password`, or else `bearer`"
        }
        Action::Mock(Mock { requests, .. })
        | Action::Block(requests)
        | Action::Expect(Expect { condition: Condition::Request(RequestCheck { requests, .. }), .. })
        | Action::WaitFor(Wait::Until(Expect {
            condition: Condition::Request(RequestCheck { requests, .. }), ..
        })) if matches_nothing(&requests.url) => NO_ADDRESS,
        Action::Expect(expect) | Action::WaitFor(Wait::Until(expect)) => match &expect.condition {
            _ if expect.negated && !action.stores().is_empty() => "what must not happen has nothing to `store`",
            Condition::Socket(_, SocketCheck { url: Some(url), .. }) if matches_nothing(url) => NO_ADDRESS,
            Condition::Accessible(..) if expect.negated => "`accessible` can only be expected to be true",
            Condition::Download(DownloadCheck { name: None, content: None }) => "`download` needs `name` or `content`",
            Condition::Element(_, ElementCheck::Count(Count::Between { min: None | Some(0), max: None })) => {
                "this `count` holds for any number; give a `max`, or a `min` above 0"
            }
            Condition::Element(_, ElementCheck::Style(NamedValue { value: None, .. })) => "`style` needs a `value`",
            Condition::Element(_, ElementCheck::Class(class)) if class.trim().is_empty() => "`class` is empty",
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(broken.to_owned())
}

fn bodies(message: &Message, others: impl IntoIterator<Item = bool>) -> usize {
    [message.body.is_some(), message.json.is_some()].into_iter().chain(others).filter(|given| *given).count()
}

fn matches_nothing(url: &Text) -> bool {
    url.as_plain().is_some_and(|url| !["/", "**", "http", "ws", "{{"].iter().any(|start| url.starts_with(start)))
}

const NO_ADDRESS: &str = "this address could match no request; start it with /, ** or http";
const NO_FINDER: &str =
    "a target needs one of role, label, text, placeholder, alt, title, test_id, column, css and xpath";

/// `may_have_frame` is false where the frame is already settled by the target around this one.
fn check_target(target: &Target, may_have_frame: bool) -> Result<(), String> {
    if target.role.is_none()
        && (target.name.is_some() || target.level.is_some() || target.state != AriaState::default())
    {
        return Err("`name`, `level` and `state` go with `role`; for a form field, use `label`".into());
    }
    match target.finders()[..] {
        [] => return Err(NO_FINDER.into()),
        [_] => {}
        [first, second, ..] => {
            return Err(format!(
                "a target is found by `{first}` or by `{second}`; to ask for both, put one under `and`"
            ));
        }
    }
    if target.frame.is_some() && !may_have_frame {
        return Err("give `frame` once, on the outermost target".into());
    }
    if target.text.as_ref().and_then(Text::as_plain).is_some_and(|text| text.trim().is_empty()) && !target.exact {
        return Err("an empty `text` would match anything".into());
    }
    if target.column.as_ref().and_then(Text::as_plain).is_some_and(|text| text.trim().is_empty()) {
        return Err("`column` needs the text of a header".into());
    }
    target.frame.iter().try_for_each(|frame| check_target(frame, true))?;
    target.within.iter().try_for_each(|outer| check_target(outer, may_have_frame && target.frame.is_none()))?;
    [&target.has, &target.has_not, &target.and, &target.or]
        .into_iter()
        .flatten()
        .try_for_each(|other| check_target(other, false))
}
