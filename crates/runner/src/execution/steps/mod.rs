//! What each kind of step does.

mod absences;
mod accessibility;
mod cookies;
pub(crate) mod expectations;
mod json;
mod reply_schema;
pub(crate) mod request;
mod request_body;
mod traffic;

use trodden_browser::{Deadline, DialogPlan, Error, Page, PointerChange, Result};
use trodden_common::boxed;
use trodden_flow::{Action, Click, Goto, Mock, Store, StoreFrom, Upload, Wait, capture};

pub(crate) use self::expectations::POLL;
use crate::execution::Execution;
use crate::mocks::{Archive, MockSource};

/// Without a word to the gate.
#[boxed(?Send)]
pub(crate) async fn perform(
    execution: &mut Execution<'_>,
    index: usize,
    action: &Action,
    deadline: &Deadline,
) -> Result<()> {
    let page = &execution.user_context().page.clone();
    execution.user_context_mut().begin_step(action, deadline).await?;
    match action {
        Action::Goto(goto) => open_page(execution, goto, deadline).await?,
        Action::Back {} => page.traverse_history(-1, deadline).await?,
        Action::Forward {} => page.traverse_history(1, deadline).await?,
        Action::Reload {} => page.reload(deadline).await?,
        Action::Click(click) => page.click(click, deadline).await?,
        Action::Hover(hover) => page.hover(hover, deadline).await?,
        Action::Fill(fill) => page.fill(fill, execution.masker.holds_secret(&fill.value), deadline).await?,
        Action::FillForm(form) => {
            for field in form.fields() {
                page.set_field(&field, execution.masker.holds_secret(&field.value), deadline).await?;
            }
        }
        Action::Type(typing) => page.type_text(typing, execution.masker.holds_secret(&typing.value), deadline).await?,
        Action::Press(press) => page.press(press, deadline).await?,
        Action::KeyDown(key) => page.hold_keys(key, true, deadline).await?,
        Action::KeyUp(key) => page.hold_keys(key, false, deadline).await?,
        Action::PointerDown(pointer) => page.use_pointer(pointer, PointerChange::Down, deadline).await?,
        Action::PointerMove(pointer) => page.use_pointer(pointer, PointerChange::Move, deadline).await?,
        Action::PointerUp(pointer) => page.use_pointer(pointer, PointerChange::Up, deadline).await?,
        Action::Drop(drop) => {
            let files = drop.files.iter().map(|written| find_file(execution, index, written));
            page.drop_files(&drop.target, &files.collect::<Result<Vec<_>>>()?, deadline).await?
        }
        Action::Offline(is_offline) => {
            execution.settle_after(index.saturating_sub(1)).await?;
            execution.user_context().context.set_offline(*is_offline).await
        }
        Action::MockSocket(mock) => execution.user_context().context.mock_socket(page, mock, deadline).await?,
        Action::Select(select) => page.select(select, deadline).await?,
        Action::Check(toggle) => page.set_checked(toggle, true, deadline).await?,
        Action::Uncheck(toggle) => page.set_checked(toggle, false, deadline).await?,
        Action::Focus(target) => page.focus(target, deadline).await?,
        Action::Blur(target) => page.blur(target, deadline).await?,
        Action::Scroll(scroll) => {
            page.scroll(scroll, deadline).await?;
            // Reaching the end of a list often loads more of it, and the next scroll must find that there.
            page.settle(deadline).await?;
        }
        Action::Drag(drag) => page.drag(drag, deadline).await?,
        Action::Upload(upload) => upload_files(execution, index, upload, deadline).await?,
        Action::Download(target) => {
            if !target.is_empty() {
                execution.user_context().context.forget_downloads();
                page.click(&Click { target: target.clone(), ..Click::default() }, deadline).await?;
                deadline.restart();
            }
            execution.download = Some(execution.user_context().context.next_download(deadline).await?);
        }
        Action::WaitFor(Wait::Until(expect)) => expectations::check_and_store(execution, expect, deadline).await?,
        Action::WaitFor(Wait::Time(time)) => tokio::time::sleep(time.0).await,
        Action::WaitFor(Wait::Load(state)) => page.wait_for_load(*state, deadline).await?,
        Action::Resize(size) => page.resize(*size, deadline).await?,
        Action::Evaluate(evaluate) => {
            let result = page.evaluate(evaluate, deadline).await?;
            evaluate.variable.iter().for_each(|name| execution.store(name, result.clone()));
        }
        // Only a flow's own attempts compare pictures. A sign-in or a sabotaged run just waits as they would.
        Action::Screenshot(_) => _ = page.settle(deadline).await?,
        Action::Dialog(dialog) => {
            execution.user_context().context.plan_dialog(DialogPlan { dialog: dialog.clone(), step: index })
        }
        Action::Popup(name) => {
            let popup = execution.user_context().context.next_popup(deadline).await?;
            execution.user_context_mut().add_tab(name, popup);
        }
        Action::OpenTab(name) => {
            let tab = execution.user_context().context.new_page().await?;
            execution.user_context_mut().add_tab(name, tab);
        }
        Action::Tab(name) => {
            let tab = execution
                .user_context()
                .tabs
                .get(name)
                .ok_or_else(|| Error::Refused(format!("no tab is called `{name}`")))?
                .clone();
            tab.bring_to_front(deadline).await?;
            execution.user_context_mut().page = tab;
        }
        Action::As(actor) => {
            execution.settle_after(index.saturating_sub(1)).await?;
            execution.acting = Some(actor.person.clone());
        }
        Action::Clipboard(text) => page.set_clipboard(text, deadline).await?,
        Action::Mock(mock) => execution.user_context().mocks.add(mock.clone(), source_of(execution, index, mock)?),
        Action::Cookie(cookie) => {
            execution.settle_after(index.saturating_sub(1)).await?;
            cookies::cookie(execution, cookie).await?;
        }
        Action::Block(requests) => execution
            .user_context()
            .mocks
            .add(Mock { requests: requests.clone(), ..Mock::default() }, MockSource::Block),
        Action::Request(request) => {
            execution.settle_after(index.saturating_sub(1)).await?;
            let mut request = request.clone();
            for path in request.files.values_mut() {
                *path = find_file(execution, index, path)?.to_string_lossy().into_owned();
            }
            request::request(
                execution,
                &request,
                execution.plan.is_restricted(index)
                    && !execution.app.is_vouched(&execution.plan.steps[index].step.action),
                deadline,
            )
            .await?;
        }
        Action::Command(_) => unreachable!("it needs no page, and the step loop runs it"),
        Action::CloseTab {} => page.close(deadline).await?,
        Action::Store(store) => {
            // What a page shows while it awaits an answer, such as the first few options, is about to change.
            page.settle(deadline).await?;
            execution.store(&store.variable, read(page, store, deadline).await?)
        }
        Action::Use(other) => execution.scope.pass(index, other.with.clone()),
        Action::Expect(expect) => absences::expect(execution, index, expect, deadline).await?,
    }
    Ok(())
}

async fn open_page(execution: &Execution<'_>, goto: &Goto, deadline: &Deadline) -> Result<()> {
    let url = execution.app.environment.resolve(&goto.url).map_err(Error::Refused)?;
    match (execution.user_context().page.goto(url.as_str(), deadline).await?, goto.status) {
        (Some(status), Some(wanted)) if status != wanted => {
            Err(Error::Refused(format!("the page has status {status}, not {wanted}")))
        }
        (Some(status @ 500..), None) => Err(Error::ServerError(status)),
        (None, Some(_)) => Err(Error::Refused("no document was fetched, so there is no status".into())),
        _ => Ok(()),
    }
}

pub(crate) fn find_file(execution: &Execution<'_>, index: usize, written: &str) -> Result<std::path::PathBuf> {
    let path = execution.plan.steps[index].path_of(written);
    let found = std::path::absolute(&path).ok().filter(|path| path.exists()).map(|path| trodden_flow::fs::tidy(&path));
    found.ok_or_else(|| Error::Refused(format!("there is no file at {}", path.display())))
}

fn source_of(execution: &Execution<'_>, index: usize, mock: &Mock) -> Result<MockSource> {
    let Some(written) = mock.file.as_ref().or(mock.har.as_ref()) else { return Ok(MockSource::Step) };
    let (path, app) = (find_file(execution, index, written)?, execution.app.environment.url.as_ref());
    let read = match mock.har {
        Some(_) => Archive::read(&path).map(|archive| MockSource::Archive(archive, app.map(url::Url::origin))),
        None => std::fs::read(path).map(MockSource::File).map_err(|error| error.to_string()),
    };
    read.map_err(|why| Error::Refused(format!("cannot read {written}: {why}")))
}

async fn upload_files(execution: &Execution<'_>, index: usize, upload: &Upload, deadline: &Deadline) -> Result<()> {
    let mut files =
        upload.files.iter().map(|written| find_file(execution, index, written)).collect::<Result<Vec<_>>>()?;
    if let Some(name) = &upload.send_as {
        files = vec![execution.user_context().context.copy_as(
            &files[0],
            name,
            upload.append.as_deref().unwrap_or_default(),
        )?];
    }
    if upload.chooser {
        execution.user_context().page.choose_files(&upload.target, &files, deadline).await
    } else {
        execution.user_context().page.set_files(&upload.target, &files, deadline).await
    }
}

/// Waits for a value that is not empty: an empty one would match anything in the steps that use it.
async fn read(page: &Page, store: &Store, deadline: &Deadline) -> Result<String> {
    loop {
        let whole = match (&store.attribute, store.from) {
            (Some(name), _) => page.attribute(&store.target, name, deadline).await?,
            (None, StoreFrom::Text) => page.text(&store.target, deadline).await?,
            (None, StoreFrom::Value) => page.value(&store.target, deadline).await?,
            (None, StoreFrom::Url) => page.address(deadline).await?,
            (None, StoreFrom::Clipboard) => page.clipboard(deadline).await?,
            (None, StoreFrom::Title) => page.title(deadline).await?,
        };
        let wanted = store.pattern.as_ref().map_or(Some(whole.as_str()), |pattern| capture(pattern, &whole));
        match wanted.filter(|wanted| !wanted.trim().is_empty()) {
            Some(wanted) => return Ok(wanted.to_owned()),
            None if !deadline.is_over() => tokio::time::sleep(crate::execution::steps::expectations::POLL).await,
            None if whole.trim().is_empty() => return Err(Error::waiting("there is nothing to store: it is empty")),
            None => {
                return Err(Error::waiting(format!(
                    "the pattern does not match \"{}\"",
                    trodden_common::shorten(&whole)
                )));
            }
        }
    }
}
