//! Making the first record of a kind. It is one if a page opened anew shows its marker.

use std::rc::Rc;

use trodden_flow::{Action, Step};
use trodden_page_model::inventory::{Control, Field};
use trodden_traffic::words::{ACCESS, DELETE};
use trodden_traffic::{Channel, RecordState, text};

use super::Failure;
use super::form::{Filling, Sent, await_write, complaints, send, senders, takes_text};
use super::graph::{Intent, State, Task, Try, key_of};
use super::kind::Kind;
use super::locating::Located;
use super::naming::noun_of;
use super::worker::{Finding, Worker};
use crate::address::template_of;
use crate::controls::{self, words_in_address};
use crate::visit::{Grant, VisitError, VisitResult, Write, WritePermit, WriteStatus, marker_at, outcome};
use crate::wording::{ByWording, Purpose};

const IS_SETTING: &str = "the form changes a setting, and makes no record";
const MOST_ATTEMPTS: usize = 7;
/// By this cost, the pages that could offer to delete an account or a key have been seen.
const LAST_LOOK_FOR_REMOVAL: i32 = 40;

/// Gives a kind's name, from the button that has sent its form and the shape of that write, once those are known.
type Naming<'a> = &'a dyn Fn(Option<(&str, &str)>) -> String;

/// A form that the app has taken.
pub struct Taken {
    pub filling: Filling,
    /// From the state that has the form.
    pub sending: Vec<Step>,
    pub grant: Grant,
    pub write: Write,
    pub noun: String,
    pub located: Located,
}

impl Worker<'_> {
    pub async fn create(&mut self, task: &Task, fields: &[Field]) -> VisitResult<Finding> {
        let state = &task.state;
        let button =
            senders(&state.page, &state.page, fields).first().map(|(_, it)| it.name.clone()).unwrap_or_default();
        let labels = Vec::from_iter(fields.iter().map(|it| &*it.label));
        let name =
            |sent: Option<(&str, &str)>| noun_of(state, sent.map_or(&button, |it| it.0), &labels, sent.map(|it| it.1));
        (self.learner.budget.tell)(&format!("making {}", crate::wording::one(&name(None))));
        let root = |kind: &Rc<Kind>| kind.chain()[0].key.clone();
        let is_twin = |it: &&Rc<Kind>| {
            it.has_form(fields)
                && it.form_page == template_of(&state.path)
                && state.scope.as_ref().map_or(it.noun == name(None), |scope| root(scope) == root(it))
        };
        // A form in the frame of every page is there on the own record's too.
        let is_of_frame = |it: &&Rc<Kind>| {
            it.has_form(fields)
                && it.parent.is_none()
                && !it.action.is_empty()
                && it.action == state.action_of(fields)
                && state.scope.is_some()
        };
        if let Some(twin) = self.learner.knowledge.borrow().kinds.iter().find(|it| is_twin(it) || is_of_frame(it)) {
            return Ok(Finding(format!("is the form for another {}", twin.noun), false));
        }
        let gives_access =
            fields.iter().any(|it| it.kind == "password") || ACCESS.are_in(&format!("{} {button}", name(None)));
        let is_in_doubt = gives_access && !self.is_removal_in_sight(state, &name(None));
        if is_in_doubt && task.cost < LAST_LOOK_FOR_REMOVAL {
            self.learner.graph.borrow_mut().add(Task { cost: task.cost + 8, ..task.clone() });
            return Ok(Finding("waits for a page that shows how to remove one".into(), false));
        }
        let taken = match is_in_doubt {
            true => Err("it might let somebody in, and nothing shows that it could be removed".to_owned()),
            false => outcome(self.send_until_taken(task, fields, &name).await)?,
        };
        match taken {
            Ok(taken) => self.learn_kind(task, taken).await,
            Err(why) => {
                self.at = None;
                let failure = Failure {
                    parent: state.scope.clone(),
                    noun: name(None),
                    page: template_of(&state.path),
                    why: why.clone(),
                };
                // A form that says nothing of making may have been a filter.
                if (state.intent == Intent::Create || trodden_traffic::words::CREATE.are_in(&button))
                    && why != IS_SETTING
                {
                    self.learner.knowledge.borrow_mut().failures.push(failure);
                }
                Ok(Finding(why, false))
            }
        }
    }

    /// True if a page that has been seen offers to delete records like those that the form of `state` makes.
    fn is_removal_in_sight(&self, state: &Rc<State>, noun: &str) -> bool {
        let stem = text::bare(noun);
        let is_about = |said: &str| text::bare(said).contains(&stem);
        let deletes = |it: &&Control| {
            Purpose::Delete.is_served_by(it)
                || it.url.as_deref().is_some_and(|url| DELETE.are_in(&words_in_address(url)))
        };
        let offers = |seen: &Rc<State>| {
            let mut deleting = seen.page.controls.iter().filter(deletes);
            let is_its_list = !seen.page.lists.is_empty()
                && (is_about(&seen.path) || seen.page.headings.iter().take(1).any(|it| is_about(it)));
            let picks = seen.page.fields().flat_map(|it| &it.options).any(|it| DELETE.are_in(&it.label));
            if is_its_list { picks || deleting.next().is_some() } else { deleting.any(|it| is_about(&it.name)) }
        };
        // A form that serves for editing too may have the button already.
        state.page.controls.iter().any(|it| it.is_disabled && deletes(&it))
            || state.scope.as_ref().is_some_and(|it| it.deleting().is_some())
            || self.learner.graph.borrow().states.iter().any(offers)
    }

    async fn send_until_taken(&mut self, task: &Task, fields: &[Field], name: Naming<'_>) -> VisitResult<Taken> {
        let (state, depth) = (&task.state, self.held.len());
        let mut filling = Filling::for_creating(fields, depth, self.learner.site.config());
        let (mut grant, mut held_ids, mut writes_to_pass, mut was_lost) = (Grant::default(), None, 0, false);
        let mut why = "no field takes a text by which the record could be known again".to_owned();
        for _ in (0..MOST_ATTEMPTS).take_while(|_| !self.learner.budget.cancel.is_cancelled()) {
            if !filling.has_marker() {
                break;
            }
            self.visit.seek(depth.saturating_sub(1));
            // A panel may stay open from one page to the next, which the flow will find too.
            let is_in_panel = !state.is_page && state.page.dialog.is_none() && state.scope.is_some();
            let blank = if is_in_panel { self.follow(&state.route).await? } else { self.reach(state).await? };
            self.visit.renew_marker(depth);
            self.visit.cut();
            self.has_pressed = true;
            self.visit.permit_with(WritePermit::OwnRecords, &grant);
            let sent =
                outcome(send(&mut self.visit, &mut filling, (state.before(), &blank, fields), writes_to_pass).await)?;
            let may_go_on = match sent {
                Err(trouble) if self.visit.writes().iter().any(|it| it.status == WriteStatus::Remote) => {
                    return Err(VisitError::Step(trouble));
                }
                Err(trouble) => {
                    why = trouble;
                    filling.leave_out_optional()
                }
                Ok(Sent::Refused(page)) => {
                    why = complaints(&page);
                    self.visit.note_record(self.visit.marker(), RecordState::Refused);
                    filling.correct(&page, fields)
                }
                Ok(Sent::Unsent(page)) => {
                    why = if page.messages == blank.messages {
                        "nothing was found that sends the form".to_owned()
                    } else {
                        complaints(&page)
                    };
                    filling.guess(fields)
                }
                Ok(Sent::Held(write)) => {
                    why = write.objection.unwrap_or(format!("{} was held back", write.shape));
                    // A blank form that has another id each time that it is opened gets those for new records.
                    let earlier = held_ids.replace(write.ids.clone());
                    grant.allotting = earlier
                        .as_ref()
                        .filter(|it| **it != write.ids && grant.allotting.is_none())
                        .map(|_| write.shape);
                    (earlier.is_none() && !write.ids.is_empty())
                        || grant.allotting.is_some()
                        || filling.leave_out_optional()
                }
                Ok(Sent::Taken(landing, write)) => {
                    let sending = self.visit.cut();
                    let button = sending
                        .iter()
                        .rfind(|it| matches!(it.action, Action::Click(_)))
                        .and_then(|it| it.action.target()?.name.as_ref()?.as_plain());
                    let noun = name(Some((button.unwrap_or_default(), &write.shape)));
                    let located = self.locate(state, &landing, &noun).await?;
                    if self.restore_setting(state, fields, &located).await? {
                        return Err(IS_SETTING.into());
                    } else if located.list.is_some() || located.page.is_some() {
                        return Ok(Taken { filling, sending, grant, write, noun, located });
                    }
                    let is_same = |field: &Field| fields.iter().any(|it| it.key() == field.key());
                    let is_back = landing.fields().any(|it| is_same(it) && it.value.contains(&marker_at(depth)));
                    why = if is_back {
                        complaints(&landing)
                    } else {
                        "no page shows the record after a reload".to_owned()
                    };
                    if is_back {
                        filling.correct(&landing, fields)
                    } else if filling.entries.iter().all(|it| it.field.kind == "file") {
                        let offered = senders(&blank, &landing, fields);
                        filling.vary_file(offered.first().is_some_and(|(rank, _)| *rank < 3))
                    } else if write.channel == Channel::Document
                        && landing.fields().any(|it| !is_same(it))
                        && writes_to_pass < 3
                        && !landing.lists_records()
                    {
                        writes_to_pass += 1;
                        true
                    } else {
                        // It may have been refused without a word, or be where no page was looked for.
                        let is_unclear = landing.marked.is_empty() && write.status != WriteStatus::Answered(201);
                        is_unclear
                            && !std::mem::replace(&mut was_lost, true)
                            && landing.fields().any(is_same)
                            && filling.leave_out_optional()
                    }
                }
            };
            self.log(format!("  {why}"));
            if let Some(field) = filling.lacking_choice().filter(|it| it.is_required) {
                self.learner.waiting.borrow_mut().push(task.clone());
                self.retry_waiting();
                return Err(VisitError::Step(format!("there is nothing to choose for \"{}\"", field.label)));
            } else if !may_go_on {
                break;
            }
        }
        Err(VisitError::Step(why))
    }

    /// A form that comes filled with the marker afterwards was a blank setting. It is made blank again.
    async fn restore_setting(&mut self, state: &Rc<State>, fields: &[Field], located: &Located) -> VisitResult<bool> {
        if located.page.is_some()
            || located.list.as_ref().is_some_and(|it| {
                it.page.fields().all(|it| !it.value.contains("{{")) && it.path == state.path && state.is_page
            })
        {
            return Ok(false);
        }
        let (page, marker) = (self.follow(&state.route).await?, marker_at(self.held.len()));
        let is_blank_again = page.fields().any(|it| {
            it.value.is_empty() && fields.iter().find(|it| takes_text(it)).is_some_and(|first| first.key() == it.key())
        });
        let filled = Vec::from_iter(
            page.fields()
                .filter(|it| {
                    it.value.contains(&marker) && !is_blank_again && fields.iter().any(|old| old.key() == it.key())
                })
                .cloned(),
        );
        if let Some(record) = self.held.last_mut().filter(|_| !filled.is_empty()) {
            // In a record of its own, that was an edit.
            record.is_changed = true;
            let (what, cost) = (Try::Edit(fields.to_vec()), state.cost + 5);
            self.learner.graph.borrow_mut().add(Task {
                state: Rc::clone(state),
                what,
                intent: Intent::Edit,
                cost,
                removal_cost: None,
            });
            self.visit.note_record(self.visit.marker(), RecordState::Gone);
            return Ok(true);
        }
        if filled.is_empty() {
            return Ok(false);
        }
        for field in page.fields().filter(|it| takes_text(it) || it.kind == "number") {
            if let Some(old) = fields.iter().find(|old| old.key() == field.key() && old.value != field.value) {
                self.visit.take(Action::fill(&field.target, &old.value)).await?;
            }
        }
        let emptied = self.visit.glance().await?;
        if let Some((_, button)) = senders(&page, &emptied, &filled).first() {
            self.visit.permit(WritePermit::SigningIn);
            self.click(&emptied, button, None).await?;
        }
        match self.follow(&state.route).await?.fields().any(|it| it.value.contains(&marker)) {
            true => self
                .learner
                .knowledge
                .borrow_mut()
                .left
                .push(format!("\"{}\" on {} was blank, and has a text of Trodden's", filled[0].label, state.path)),
            false => self.visit.note_record(self.visit.marker(), RecordState::Gone),
        }
        Ok(true)
    }

    /// A form that has nothing to choose from is tried again with each kind of record at hand.
    pub fn retry_waiting(&self) {
        let (mut graph, knowledge) = (self.learner.graph.borrow_mut(), self.learner.knowledge.borrow());
        for task in self.learner.waiting.borrow().iter() {
            let beside =
                knowledge.kinds.iter().filter(|it| key_of(it.parent.as_ref()) == key_of(task.state.scope.as_ref()));
            for kind in beside {
                if !graph.claim(Some(kind), format!("needed by {} {}", task.state.path, task.state.opener)) {
                    continue;
                }
                let old = &task.state;
                let state = State {
                    scope: Some(Rc::clone(kind)),
                    route: old.route.clone(),
                    page: old.page.clone(),
                    path: old.path.clone(),
                    from: old.from.clone(),
                    opener: old.opener.clone(),
                    slug: None,
                    ..**old
                };
                let is_named = old.page.fields().any(|field| text::carries(&field.label, &kind.noun));
                graph.add(Task {
                    state: Rc::new(state),
                    cost: task.cost + if is_named { 0 } else { 8 },
                    ..task.clone()
                });
            }
        }
    }

    /// The button adds a record at once, which gets its marker from the form that follows.
    pub async fn create_by_button(&mut self, task: &Task, button: &Control, write: &Write) -> VisitResult<Finding> {
        let grant = Grant { creating: write.shape.parse().ok(), allotting: None };
        self.at = None;
        let page = self.reach(&task.state).await?;
        self.visit.renew_marker(0);
        self.visit.cut();
        self.visit.permit_with(WritePermit::OwnRecords, &grant);
        let blank = self.click(&page, controls::find(&page, button).ok_or("it is not there")?, None).await?;
        let made = await_write(&mut self.visit, false)
            .await?
            .filter(Write::has_gone_out)
            .ok_or("it sends nothing the second time")?;
        let is_new = |field: &&Field| {
            takes_text(field) && !page.fields().any(|old| old.key() == field.key() && old.value == field.value)
        };
        let fields = Vec::from_iter(
            blank.fields().filter(is_new).take(2).map(|it| Field { value: String::new(), ..it.clone() }),
        );
        let mut filling = Filling::for_creating(&fields, 0, self.learner.site.config());
        let noun = noun_of(&task.state, &button.name, &[], Some(&made.shape));
        self.visit.permit_with(WritePermit::OwnRecords, &grant);
        let sent = if filling.has_marker() {
            Some(send(&mut self.visit, &mut filling, (Some(&page), &blank, &fields), 0).await?)
        } else {
            None
        };
        let Some(Sent::Taken(landing, write)) = sent else {
            self.learner
                .knowledge
                .borrow_mut()
                .left
                .push(format!("perhaps a {noun} that \"{}\" made on {}", button.name, task.state.path));
            return Ok(Finding("makes a record that takes no name".into(), false));
        };
        let sending = self.visit.cut();
        let located = self.locate(&task.state, &landing, &noun).await?;
        self.learn_kind(task, Taken { filling, sending, grant, write, noun, located }).await
    }
}
