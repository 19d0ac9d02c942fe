//! Making the first record of a kind. It is one if a page opened anew shows its marker.

use std::cell::RefCell;
use std::rc::Rc;

use trodden_common::{Error, Result};
use trodden_flow::{Action, Expect, FlowFile, Step, template};
use trodden_page_model::inventory::{Control, Field};
use trodden_traffic::words::{ACCESS, DELETE};
use trodden_traffic::{Channel, RecordState, text};

use super::form::{Filling, Sent, await_write, complaints, send, senders, takes_text};
use super::graph::{Intent, State, Task, Try, key_of};
use super::kind::{Kind, Learnt};
use super::locating::{Located, Sighting};
use super::naming::noun_of;
use super::reading::read_entries;
use super::worker::{Finding, Worker};
use super::{Depth, Failure};
use crate::address::{page_key, template_of};
use crate::controls::{self, words_in_address};
use crate::visit::{Grant, Site, VisitError, VisitResult, Write, WritePermit, WriteStatus, marker_at, outcome};
use crate::wording::{ByWording, Purpose};

const MOST_ATTEMPTS: usize = 7;
/// By this cost, the pages that could offer to delete an account or a key have been seen.
const LAST_LOOK_FOR_REMOVAL: i32 = 40;

/// Gives a kind's name, from the button that has sent its form and the shape of that write, once those are known.
type Naming<'a> = &'a dyn Fn(Option<(&str, &str)>) -> String;

/// A form that the app has taken.
struct Taken {
    filling: Filling,
    /// From the state that has the form.
    sending: Vec<Step>,
    grant: Grant,
    write: Write,
    noun: String,
    located: Located,
}

/// The steps of each flow that trodden.yaml gives as an example, up to its last action.
pub fn examples(site: &Site) -> Result<Vec<Vec<Step>>> {
    let steps_of = |path: &String| {
        let mut steps = FlowFile::read(&site.authoring.project().root.join(path))?.flow.steps;
        let last =
            steps.iter().rposition(|it| matches!(it.action, Action::Click(_) | Action::Press(_) | Action::Upload(_)));
        steps.truncate(last.map_or(0, |at| at + 1));
        steps.retain(|it| !it.action.is_expectation());
        let is_plain =
            |it: &Step| !matches!(it.action, Action::Use(_) | Action::As(_) | Action::Command(_) | Action::Upload(_));
        match matches!(steps.first().map(|it| &it.action), Some(Action::Goto(_))) && steps.iter().all(is_plain) {
            true => Ok(steps),
            false => Err(Error::Request(format!(
                "{path} cannot be an example for shield: it has to open a page, fill in a form and send that, with no `use`, `as`, `command` or `upload` step"
            ))),
        }
    };
    site.config().examples.iter().map(steps_of).collect()
}

impl Worker<'_> {
    pub async fn create(&mut self, task: &Task, fields: &[Field]) -> VisitResult<Finding> {
        let state = &task.state;
        let button =
            senders(&state.page, &state.page, fields).first().map(|(_, it)| it.name.clone()).unwrap_or_default();
        let labels = Vec::from_iter(fields.iter().map(|it| &*it.label));
        let name =
            |sent: Option<(&str, &str)>| noun_of(state, sent.map_or(&button, |it| it.0), &labels, sent.map(|it| it.1));
        (self.learner.budget.tell)(&format!("making {}", crate::shield::one(&name(None))));
        let root = |kind: &Rc<Kind>| kind.chain()[0].key.clone();
        let is_twin = |it: &&Rc<Kind>| {
            it.has_form(fields)
                && it.form_page == template_of(&state.path)
                && state.scope.as_ref().is_some_and(|scope| root(scope) == root(it))
        };
        if let Some(twin) = self.learner.knowledge.borrow().kinds.iter().find(is_twin) {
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
                if state.intent == Intent::Create || trodden_traffic::words::CREATE.are_in(&button) {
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
        state.scope.as_ref().is_some_and(|it| it.deleting().is_some())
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
            let blank = self.reach(state).await?;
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
                    (earlier.is_none() && !write.ids.is_empty()) || grant.allotting.is_some()
                }
                Ok(Sent::Taken(landing, write)) => {
                    let sending = self.visit.cut();
                    let button = sending
                        .iter()
                        .rfind(|it| matches!(it.action, Action::Click(_)))
                        .and_then(|it| it.action.target()?.name.as_ref()?.as_plain());
                    let noun = name(Some((button.unwrap_or_default(), &write.shape)));
                    self.has_pressed = false;
                    let located = self.locate(state, &landing, &noun).await?;
                    self.has_pressed = true;
                    if self.restore_setting(state, fields, &located).await? {
                        return Err("the form changes a setting, and makes no record".into());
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
    fn retry_waiting(&self) {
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
        self.has_pressed = false;
        let located = self.locate(&task.state, &landing, &noun).await?;
        self.learn_kind(task, Taken { filling, sending, grant, write, noun, located }).await
    }

    /// The first text that the example types gets the marker.
    pub async fn imitate(&mut self, task: &Task, steps: &[Step]) -> VisitResult<Finding> {
        let types = |it: &Step| matches!(it.action, Action::Fill(_) | Action::FillForm(_) | Action::Type(_));
        let first = steps.iter().position(types).ok_or("the example types nothing")?;
        let page = self.follow(&steps[..first]).await?;
        let path = self.path_of(&page.url).ok_or("the example leaves the app")?;
        let from =
            Some(Rc::new(State { route: steps[..1].to_vec(), path: path.clone(), is_page: true, ..State::outside() }));
        let state = Rc::new(State {
            route: steps[..first].to_vec(),
            page,
            path,
            from,
            intent: Intent::Create,
            ..State::outside()
        });
        let (filling, sending) = Filling::from_example(&steps[first..], &state.page, self.learner.site.config());
        self.visit.renew_marker(0);
        self.visit.cut();
        self.visit.permit(WritePermit::OwnRecords);
        self.visit.replay(&sending).await?;
        let landing = self.visit.glance().await?;
        let write = await_write(&mut self.visit, true).await?.ok_or("the example writes nothing")?;
        let (sending, noun) = (self.visit.cut(), noun_of(&state, "", &[], Some(&write.shape)));
        let located = self.locate(&state, &landing, &noun).await?;
        let taken = Taken { filling, sending, grant: Grant::default(), write, noun, located };
        self.learn_kind(&Task { state, ..task.clone() }, taken).await
    }

    async fn learn_kind(&mut self, task: &Task, taken: Taken) -> VisitResult<Finding> {
        let (Taken { filling, sending, grant, write, noun, located }, origin) = (taken, &task.state);
        let Some(seen) = located.list.as_ref().or(located.page.as_ref()) else {
            return Err("no page shows the record after a reload".into());
        };
        let parent = origin.scope.clone();
        let key = format!("{} > {} {}", key_of(parent.as_ref()), write.shape, page_key(&seen.path)).to_lowercase();
        let is_on_parents_page = |it: &Sighting| parent.as_ref().is_some_and(|parent| parent.is_named_in(&it.path));
        let twin = self.learner.knowledge.borrow().kinds.iter().find(|it| it.key == key).cloned();
        let kind = Rc::new(Kind {
            depth: self.held.len(),
            noun,
            key: if twin.is_some() { format!("{key} again {}", self.visit.marker()) } else { key },
            cost: task.cost,
            to_form: origin.route.clone(),
            form_page: template_of(&origin.path),
            fields: if let Try::Create(fields) = &task.what { fields.clone() } else { Vec::new() },
            learnt: RefCell::new(Learnt { unread: filling.entries.clone(), made: 1, ..Learnt::default() }),
            filling,
            sending,
            grant,
            ticks_others: origin.page.fields().filter(|it| it.kind == "checkbox" && it.value == "true").any(|it| {
                origin.page.fields().filter(|other| other.name == it.name && !it.name.is_empty()).count() > 1
            }),
            is_local: write.channel == Channel::Storage,
            confirming: located.confirming.clone(),
            ids: located.ids.clone(),
            finding: located.finding.clone(),
            list: located.list.as_ref().map(|it| it.place.clone()),
            page_at: located.page.as_ref().map(|it| it.path.clone()),
            listed_at: located.list.as_ref().map(|it| it.path.clone()),
            page: located.page.as_ref().map(|it| it.place.clone()),
            is_contained: located.list.iter().chain(&located.page).any(is_on_parents_page),
            parent,
        });
        self.take_over(&kind);
        if let Some(twin) = twin.as_ref().filter(|it| !it.is_deletion_sought() && it.ids == kind.ids) {
            kind.learnt.borrow_mut().deletion = twin.learnt.borrow().deletion.clone();
            self.release(kind.depth).await?;
            return Ok(Finding(format!("makes another {}", twin.noun), false));
        }
        if twin.is_none() {
            self.learner.knowledge.borrow_mut().kinds.push(Rc::clone(&kind));
        }
        let cost = if twin.is_some() { 100 } else { task.cost.min(4 + 6 * kind.depth as i32 + task.cost / 3) + 1 };
        let state = |route, page, path: &String, is_list| State {
            scope: Some(Rc::clone(&kind)),
            route,
            page,
            path: path.clone(),
            from: Some(Rc::clone(origin)),
            is_page: true,
            is_list,
            cost,
            ..State::outside()
        };
        if let Some(own) = &located.page {
            let page = self.follow(&own.place.reached()).await?;
            self.read_back(&kind, &own.place.checked(), &page).await?;
            self.learner.graph.borrow_mut().claim(Some(&kind), format!("page {}", page_key(&own.path)));
            self.learner.graph.borrow_mut().claim(Some(&kind), format!("visited {}", page_key(&own.path)));
            self.arrive(state(own.place.reached(), page, &own.path, false), None);
        }
        if let Some(list) = &located.list {
            let (route, page) = self.hover_row(list).await?;
            self.read_list(&kind, list).await?;
            let earlier = origin.lineage().find(|it| it.is_page && page_key(&it.path) == page_key(&list.path));
            self.plan(
                &Rc::new(state(route, page, &list.path, true)),
                Some(earlier.as_ref().map_or(&list.page, |it| &it.page)),
            );
        }
        if self.learner.depth == Depth::Everything && twin.is_none() {
            self.learner.graph.borrow_mut().add(Task {
                what: Try::Refuse(Rc::clone(&kind)),
                cost: task.cost + 20,
                ..task.clone()
            });
            self.retry_waiting();
        }
        Ok(Finding(
            format!(
                "makes {}, on {} and {}",
                crate::shield::one(&kind.noun),
                located.page.map_or("no page".into(), |it| it.path),
                located.list.map_or("no list".into(), |it| it.path)
            ),
            true,
        ))
    }

    /// The list's columns show what was entered, and a search leaves no other record.
    async fn read_list(&mut self, kind: &Kind, list: &Sighting) -> VisitResult {
        self.visit.cut();
        let page = self.follow(&list.place.checked()).await?;
        // A field that the list shows is worth reading on the record's page too, where it is whole.
        let mut unread = kind.filling.entries.clone();
        read_entries(&mut self.visit, &page, &mut unread, true, None).await?;
        let is_search =
            list.place.steps.iter().any(|it| {
                template::variables(&it.action).iter().any(|name| template::placeholder(name) == kind.marker())
            });
        if let Some(rows) = page.list().filter(|it| is_search && it.keys.texts.len() == 1 && !it.columns.is_empty()) {
            self.visit.expect_now(Expect::count(&rows.keys.cells, 1)).await?;
        }
        let learnt = &mut *kind.learnt.borrow_mut();
        learnt.readings.push(self.visit.cut());
        if kind.page.is_none() {
            learnt.unread = unread;
        }
        Ok(())
    }
}
