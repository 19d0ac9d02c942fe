//! What each kind of step does.

use trodden_browser::{DialogPlan, Error, Page, Progress, Result};
use trodden_flow::{Action, Click, Goto, Store, StoreFrom, Upload, Wait, capture};

use crate::execution::Execution;

impl Execution<'_> {
    /// Does the step at `index`, whose placeholders are filled in.
    pub async fn act(&mut self, index: usize, action: &Action, progress: &Progress) -> Result<()> {
        if self.plan.is_restricted(index) {
            let outcome = self.restrain(index, action, progress).await;
            outcome.map_err(|error| match (error, self.plan.received_file(index)) {
                (Error::Refused(why), Some(file)) => {
                    Error::Refused(format!("{why} ({})", self.host.how_to_trust(file)))
                }
                (error, _) => error,
            })?;
        }
        if let Action::Command(command) = action {
            self.settle_after(index.saturating_sub(1)).await?;
            return self.host.run_command(command, self.plan.steps[index].step.timeout, &self.masker).await;
        }
        for (part, action) in action.field_by_field().iter().enumerate() {
            if part > 0 {
                progress.restart();
            }
            self.aim((index, part), action, progress).await?;
            self.perform(index, action, progress).await?;
            self.note_choice(action).await;
            self.typed.extend(crate::aim::typed_by(action));
        }
        Ok(())
    }

    /// Without a word to the gate.
    pub(crate) async fn perform(&mut self, index: usize, action: &Action, progress: &Progress) -> Result<()> {
        let page = &self.seat().page.clone();
        if action.acts() {
            self.seat().context.forget_exchanges();
        }
        match action {
            Action::Goto(goto) => self.goto(goto, progress).await?,
            Action::Back {} => page.traverse_history(-1, progress).await?,
            Action::Forward {} => page.traverse_history(1, progress).await?,
            Action::Reload {} => page.reload(progress).await?,
            Action::Click(click) => page.click(click, progress).await?,
            Action::Hover(hover) => page.hover(hover, progress).await?,
            Action::Fill(fill) => page.fill(fill, self.masker.holds_secret(&fill.value), progress).await?,
            Action::FillForm(form) => {
                for field in form.fields() {
                    page.set_field(&field, self.masker.holds_secret(&field.value), progress).await?;
                }
            }
            Action::Type(typing) => page.type_text(typing, self.masker.holds_secret(&typing.value), progress).await?,
            Action::Press(press) => page.press(press, progress).await?,
            Action::Select(select) => page.select(select, progress).await?,
            Action::Check(toggle) => page.set_checked(toggle, true, progress).await?,
            Action::Uncheck(toggle) => page.set_checked(toggle, false, progress).await?,
            Action::Focus(target) => page.focus(target, progress).await?,
            Action::Blur(target) => page.blur(target, progress).await?,
            Action::Scroll(scroll) => {
                page.scroll(scroll, progress).await?;
                // Reaching the end of a list often loads more of it, and the next scroll must find that there.
                page.settle(progress).await?;
            }
            Action::Drag(drag) => page.drag(drag, progress).await?,
            Action::Upload(upload) => self.upload(index, upload, progress).await?,
            Action::Download(target) => {
                if !target.is_empty() {
                    self.seat().context.forget_downloads();
                    page.click(&Click { target: target.clone(), ..Click::default() }, progress).await?;
                    progress.restart();
                }
                self.download = Some(self.seat().context.next_download(progress).await?);
            }
            Action::WaitFor(Wait::Until(expect)) => self.check(expect, progress).await?,
            Action::WaitFor(Wait::Time(time)) => tokio::time::sleep(time.0).await,
            Action::WaitFor(Wait::Load(state)) => page.wait_for_load(*state, progress).await?,
            Action::Resize(size) => page.resize(*size, progress).await?,
            Action::Evaluate(evaluate) => {
                let result = page.evaluate(evaluate, progress).await?;
                evaluate.variable.iter().for_each(|name| self.scope.store(name, result.clone()));
            }
            // Only a flow's own attempts compare pictures. A sign-in or a sabotaged run just waits as they would.
            Action::Screenshot(_) => _ = page.settle(progress).await?,
            Action::Dialog(dialog) => {
                self.seat().context.plan_dialog(DialogPlan { dialog: dialog.clone(), step: index })
            }
            Action::Popup(name) => {
                let popup = self.seat().context.next_popup(progress).await?;
                self.seat_mut().add_tab(name, popup);
            }
            Action::OpenTab(name) => {
                let tab = self.seat().context.new_page().await?;
                self.seat_mut().add_tab(name, tab);
            }
            Action::Tab(name) => {
                let tab = self
                    .seat()
                    .tabs
                    .get(name)
                    .ok_or_else(|| Error::Refused(format!("no tab is called `{name}`")))?
                    .clone();
                tab.bring_to_front(progress).await?;
                self.seat_mut().page = tab;
            }
            Action::As(actor) => {
                self.settle_after(index.saturating_sub(1)).await?;
                self.acting = Some(actor.person.clone());
            }
            Action::Clipboard(text) => page.set_clipboard(text, progress).await?,
            Action::Mock(mock) => {
                let read = |written| {
                    std::fs::read(self.find_file(index, written)?)
                        .map_err(|error| Error::Refused(format!("cannot read {written}: {error}")))
                };
                self.seat().mocks.mock(mock, mock.file.as_deref().map(read).transpose()?);
            }
            Action::Cookie(cookie) => {
                self.settle_after(index.saturating_sub(1)).await?;
                self.cookie(cookie).await?;
            }
            Action::Block(requests) => self.seat().mocks.block(requests),
            Action::Request(request) => {
                self.settle_after(index.saturating_sub(1)).await?;
                self.request(
                    request,
                    self.plan.is_restricted(index) && !self.host.is_vouched(&self.plan.steps[index].step.action),
                    progress,
                )
                .await?;
            }
            Action::Command(_) => unreachable!("it needs no seat, and was run above"),
            Action::CloseTab {} => page.close(progress).await?,
            Action::Store(store) => {
                // What a page shows while it awaits an answer, such as the first few options, is about to change.
                page.settle(progress).await?;
                self.scope.store(&store.variable, read(page, store, progress).await?)
            }
            Action::Use(other) => self.scope.pass(index, other.with.clone()),
            Action::Expect(expect) => self.expect(index, expect, progress).await?,
        }
        Ok(())
    }

    async fn goto(&self, goto: &Goto, progress: &Progress) -> Result<()> {
        let url = self.host.resolve(&goto.url).map_err(Error::Refused)?;
        match (self.seat().page.goto(url.as_str(), progress).await?, goto.status) {
            (Some(status), Some(wanted)) if status != wanted => {
                Err(Error::Refused(format!("the page has status {status}, not {wanted}")))
            }
            (Some(status @ 500..), None) => Err(Error::Refused(format!("the server answered with status {status}"))),
            (None, Some(_)) => Err(Error::Refused("no document was fetched, so there is no status".into())),
            _ => Ok(()),
        }
    }

    pub(crate) fn find_file(&self, index: usize, written: &str) -> Result<std::path::PathBuf> {
        let path = self.plan.steps[index].path_of(written);
        let found =
            std::path::absolute(&path).ok().filter(|path| path.exists()).map(|path| trodden_flow::fs::tidy(&path));
        found.ok_or_else(|| Error::Refused(format!("there is no file at {}", path.display())))
    }

    async fn upload(&self, index: usize, upload: &Upload, progress: &Progress) -> Result<()> {
        let files = upload.files.iter().map(|written| self.find_file(index, written)).collect::<Result<Vec<_>>>()?;
        if upload.chooser {
            self.seat().page.choose_files(&upload.target, &files, progress).await
        } else {
            self.seat().page.set_files(&upload.target, &files, progress).await
        }
    }
}

/// Waits for a value that is not empty: an empty one would match anything in the steps that use it.
async fn read(page: &Page, store: &Store, progress: &Progress) -> Result<String> {
    loop {
        let whole = match (&store.attribute, store.from) {
            (Some(name), _) => page.attribute(&store.target, name, progress).await?,
            (None, StoreFrom::Text) => page.text(&store.target, progress).await?,
            (None, StoreFrom::Value) => page.value(&store.target, progress).await?,
            (None, StoreFrom::Url) => page.address(progress).await?,
            (None, StoreFrom::Clipboard) => page.clipboard(progress).await?,
            (None, StoreFrom::Title) => page.title(progress).await?,
        };
        let wanted = store.pattern.as_ref().map_or(Some(whole.as_str()), |pattern| capture(pattern, &whole));
        match wanted.filter(|wanted| !wanted.trim().is_empty()) {
            Some(wanted) => return Ok(wanted.to_owned()),
            None if !progress.is_over() => tokio::time::sleep(crate::expectations::POLL).await,
            None if whole.trim().is_empty() => return Err(Error::waiting("there is nothing to store: it is empty")),
            None => {
                return Err(Error::waiting(format!(
                    "the pattern does not match \"{}\"",
                    trodden_browser::shorten(&whole)
                )));
            }
        }
    }
}
