//! What came of the last import, export and exchange with the team, for their pages to show.

use trodden_app::export::ExportReport;
use trodden_app::import::ImportReport;
use trodden_app::team::SyncReport;

#[derive(Default)]
pub struct Reports {
    pub imported: Option<ImportReport>,
    pub exported: Option<ExportReport>,
    /// The code of a sign-in that waits, and the link at which it is approved.
    pub approval: Option<(String, String)>,
    /// What the last sign-in has said.
    pub greeting: Option<String>,
    pub synced: Option<Synced>,
}

pub struct Synced {
    pub is_push: bool,
    pub report: SyncReport,
    /// Runs and audits that had been kept, and have gone along.
    pub shared: usize,
}

impl Synced {
    /// Each kind of file with its word and its tone.
    pub fn moved(&self) -> [(&'static str, &'static str, &[String]); 3] {
        let SyncReport { added, changed, deleted, .. } = &self.report;
        [("added", "good", added), ("changed", "accent", changed), ("deleted", "bad", deleted)]
    }
}
