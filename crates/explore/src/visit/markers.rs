//! The values by which a visit knows the records that it makes: one for each level of records inside records.

use trodden_flow::Step;
use trodden_flow::template::{self, UNIQUE, UNIQUES};
use trodden_traffic::{Record, RecordState, unique};

use super::{Grant, Visit, VisitError, VisitResult, WritePermit, outcome, passed};

/// A shorter password is most likely just a word wherever a page shows it.
const SHORTEST_SOUGHT_SECRET: usize = 6;

/// As a flow writes the marker of a record that is inside so many others.
pub fn marker_at(depth: usize) -> String {
    template::placeholder(UNIQUES[depth])
}

impl Visit<'_> {
    /// For the next record at that depth. The ledger knows it for the run's own, since it begins with one of those values.
    pub fn renew_marker(&mut self, depth: usize) {
        let first = unique::family(self.step_runner().unique()).nth(depth).unwrap_or_default();
        let letter = |at: usize| char::from(b'a' + (at % 26) as u8);
        self.markers_made += 1;
        let value = format!("{first}{}{}", letter(self.markers_made / 26), letter(self.markers_made));
        self.values.insert(UNIQUES[depth].to_owned(), value);
        self.seek(depth);
    }

    /// With a new marker. Nothing is written on the way to the form.
    pub async fn make_record(
        &mut self,
        depth: usize,
        to_form: &[Step],
        grant: &Grant,
        sending: &[Step],
    ) -> VisitResult {
        self.renew_marker(depth);
        self.permit(WritePermit::Nothing);
        self.replay(to_form).await?;
        self.permit_with(WritePermit::OwnRecords, grant);
        self.replay(sending).await
    }

    /// Deletes the sought record by `steps`, and tells the ledger.
    pub async fn remove_record(&mut self, steps: &[Step]) -> VisitResult {
        self.permit(WritePermit::OwnRecords);
        let replayed = outcome(self.replay(steps).await)?;
        passed(self.settle().await)?;
        replayed.map_err(VisitError::Step)?;
        if self.writes().iter().any(|it| it.is_own && it.is_refused() || it.objection.is_some()) {
            return Err("its deletion was refused".into());
        }
        self.note_record(self.marker(), RecordState::Gone);
        Ok(())
    }

    /// From now on a look is for the record at that depth.
    pub fn seek(&mut self, depth: usize) {
        self.sought = UNIQUES[depth];
    }

    /// The value of the marker that is sought.
    pub fn marker(&self) -> &str {
        self.values.get(self.sought).unwrap_or(&self.values[UNIQUE])
    }

    /// A page's text as a flow would write it.
    pub fn as_written(&self, text: &str) -> String {
        let mut text = template::escape(text).replace(|c: char| c.is_control() && c != '\n', " ");
        for (name, value) in UNIQUES.iter().filter_map(|name| Some((name, self.values.get(*name)?))) {
            for shown in [value.clone(), value.to_uppercase(), value[..1].to_uppercase() + &value[1..]] {
                text = text.replace(&shown, &template::placeholder(name));
            }
        }
        match self.values.get("password").filter(|password| password.len() >= SHORTEST_SOUGHT_SECRET) {
            Some(password) => text.replace(password, "{{password}}"),
            None => text,
        }
    }

    /// A text of a flow's with its values.
    pub fn filled(&self, text: &str) -> String {
        template::fill_text(text, template::Context::Plain, &|name| self.values.get(name).cloned()).unwrap_or_default()
    }

    /// True if the ledger takes the address for one of the sought record's.
    pub fn is_own_address(&self, address: &str) -> bool {
        let traffic = self.step_runner().gate.state();
        let ledger = &traffic.policy.ledger;
        (0..ledger.records.len())
            .any(|at| has_marker(&ledger.records[at], self.marker()) && ledger.is_address_of(at, address))
    }

    /// Tells the ledger that the page at this path, opened anew, is the sought record's own.
    pub fn note_own_page(&self, path: &str) {
        if let Ok(address) = self.site.app.join(&self.filled(path)) {
            let ledger = &mut self.step_runner().gate.state().policy.ledger;
            let titles = Vec::from_iter(ledger.markers().into_iter().filter(|it| it.contains(self.marker())));
            titles.first().and_then(|title| ledger.see_page(title, address.as_str()));
        }
    }

    /// Tells the ledger what a page opened anew has shown of the record with this marker.
    pub fn note_record(&self, marker: &str, state: RecordState) {
        let mut traffic = self.step_runner().gate.state();
        let records = traffic.policy.ledger.records.iter_mut();
        records.filter(|it| it.is_live() && has_marker(it, marker)).for_each(|record| record.state = state);
        _ = traffic.save_ledger();
    }
}

fn has_marker(record: &Record, marker: &str) -> bool {
    record.markers.iter().any(|it| it.contains(marker))
}
