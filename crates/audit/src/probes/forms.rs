//! Probes of the forms that make records. Each makes a record of its own, and deletes it again.

use std::rc::Rc;

use trodden_common::Result;
use trodden_explore::learn::{Depth, Kind, Learner, Pattern};
use trodden_explore::visit::{Visit, VisitResult, passed};
use trodden_flow::{Expect, Step, template};
use trodden_page_model::inventory::Field;

use super::checks::{NO_SERVER_ERROR, unmarked};
use crate::probes::checks::{PageChecks, no_sql_error};
use crate::probes::inputs::route_of;
use crate::probes::probe::Prober;
use crate::probes::vulnerability::{Vulnerability, Weakness};

struct Probing<'a> {
    prober: &'a Prober<'a>,
    pattern: Pattern,
}

/// A field, and what it gets in the place of its usual value.
type Values<'a> = Vec<(&'a Field, String)>;

pub async fn probe<'a>(prober: &'a Prober<'a>) -> Result<()> {
    let app = prober.app;
    let learner = Learner::new(&app.site, app.sign_in.as_ref(), &app.starts, prober.budget, Depth::Outline)?;
    learner.run().await?;
    let all = learner.knowledge.take().kinds;
    for kind in &all {
        prober.part(format!("the form for {} records", kind.noun), probe_kind(prober, kind)).await?;
    }
    let is_probed = |template: &String| all.iter().any(|it| it.form_page == *template);
    let sends = |page: &trodden_page_model::inventory::Inventory| {
        page.main_form().is_some_and(|form| !form.fields.is_empty()) && page.lists.is_empty()
    };
    let others = prober.app.seen.iter().filter(|seen| sends(&seen.page)).map(|seen| seen.template());
    let others = Vec::from_iter(others.filter(|template| !is_probed(template)));
    if !others.is_empty() {
        prober.lacks(
            format!("the forms on {}", others.join(", ")),
            "they could change what was there before, or send something",
        );
    }
    Ok(())
}

async fn probe_kind<'a>(prober: &'a Prober<'a>, kind: &Rc<Kind>) -> VisitResult {
    let Some(pattern) = Pattern::of(kind) else {
        prober.leaves(format!("the {} that was made on {}", kind.noun, kind.form_page));
        return Err("its records cannot be deleted, and the probes would leave odd ones behind".into());
    };
    let probing = Probing { prober, pattern };
    let (texts, numbers) = (probing.pattern.text_fields(), probing.pattern.number_fields());
    let added = |text: &dyn Fn(usize) -> String| {
        Values::from_iter(
            texts
                .iter()
                .enumerate()
                .map(|(at, (field, usual))| (*field, format!("{usual} {}", template::escape(&text(at))))),
        )
    };
    for at in 0..prober.scripts(0).len() {
        let short = |mark| format!("<img src=data:, onerror=dataset.trodden={mark}>");
        let has_room = texts.iter().all(|(field, _)| {
            field.rules.get("maxlength").and_then(|it| it.parse::<usize>().ok()).is_none_or(|most| most > 120)
        });
        probing
            .scripts(&added(&|mark| {
                if at == 0 && !has_room { short(mark) } else { prober.scripts(mark).swap_remove(at) }
            }))
            .await?;
    }
    let odd_texts = [("an apostrophe", "'".to_owned())].into_iter().chain(prober.odd_texts());
    let odd_numbers = prober
        .odd_numbers()
        .into_iter()
        .map(|(what, it)| (what, numbers.iter().map(|field| (*field, it.clone())).collect()));
    for (what, values) in odd_texts.map(|(what, text)| (what, added(&|_| text.clone()))).chain(odd_numbers) {
        // All fields at once, and one at a time only if that breaks something.
        if !values.is_empty() && !prober.budget.is_spent() && probing.breaks(what, &values).await? && values.len() > 1 {
            for value in &values {
                probing.breaks(what, std::slice::from_ref(value)).await?;
            }
        }
    }
    Ok(())
}

impl<'a> Probing<'a> {
    /// Absent if the browser does not let the form be filled in so.
    async fn send(&self, values: &[(&Field, String)]) -> VisitResult<Option<Visit<'a>>> {
        self.prober.throttle().await;
        let mut visit = self.prober.app.site.visit().await?;
        Ok(passed(self.pattern.send(&mut visit, values).await)?.map(|()| visit))
    }

    async fn clean_up(&self, mut visit: Visit<'_>) -> VisitResult {
        self.pattern.remove(&mut visit).await?.into_iter().for_each(|record| self.prober.leaves(record));
        Ok(())
    }

    fn report(&self, visit: &Visit<'_>, weakness: Weakness, field: &Field, evidence: String, check: Vec<Step>) {
        let address = visit.writes().first().and_then(|write| self.prober.app.site.path_of(&write.url));
        let fault = Vulnerability::new(weakness, &route_of(&address.unwrap_or_default()), Some(field.key()), evidence);
        self.prober.report_signed_in(visit, Vulnerability { cleanup: self.pattern.cleanup.clone(), ..fault }, check);
    }

    /// Looks at the list, and at the record's own page.
    async fn scripts(&self, values: &Values<'_>) -> VisitResult {
        let Some(mut visit) = self.send(values).await? else { return Ok(()) };
        let looking = async {
            for way in self.pattern.ways_to_record(&visit) {
                visit.replay(&way).await?;
                visit.settle().await?;
                for (mark, (field, _)) in visit.marks().await?.into_iter().filter_map(|at| Some((at, values.get(at)?)))
                {
                    let page = self.prober.app.site.path_of(&visit.read("location.href").await?).unwrap_or_default();
                    let check = unmarked(Some(mark));
                    self.report(
                        &visit,
                        Weakness::StoredScript,
                        field,
                        format!("it has run on {}", route_of(&page)),
                        check,
                    );
                }
            }
            Ok(())
        };
        passed(looking.await)?;
        self.clean_up(visit).await
    }

    /// A fault is reported only for a single field.
    async fn breaks(&self, what: &str, values: &[(&Field, String)]) -> VisitResult<bool> {
        let Some(mut visit) = self.send(values).await? else { return Ok(false) };
        let (complaint, is_sound) = (self.prober.new_sql_error(&mut visit).await?, visit.holds(NO_SERVER_ERROR).await?);
        match (values, &complaint) {
            ([(field, _)], Some(complaint)) => {
                let check = visit.check_steps(no_sql_error()).await?;
                self.report(
                    &visit,
                    Weakness::SqlInjection,
                    field,
                    format!("{what} makes the page say: {complaint}"),
                    check,
                );
            }
            ([(field, _)], None) if !is_sound => {
                let check = visit.check_steps(Expect::script(NO_SERVER_ERROR, &[])).await?;
                self.report(&visit, Weakness::Crash, field, format!("{what} is answered with a server error"), check);
            }
            _ => {}
        }
        self.clean_up(visit).await.map(|()| complaint.is_some() || !is_sound)
    }
}
