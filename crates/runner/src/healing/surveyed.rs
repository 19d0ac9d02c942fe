//! What a search asks of a page, whoever drives that.

use trodden_browser::{Deadline, Page, Result};
use trodden_flow::Target;
use trodden_page_model::{ElementSurvey, ElementTraits};

/// The methods are those of [`Page`]. Each asks the frame that `place` is in.
pub trait SurveyedPage {
    fn count(&self, target: &Target) -> impl Future<Output = Result<usize>>;

    fn texts(&self, place: &Target) -> impl Future<Output = Result<Vec<String>>>;

    fn survey(
        &self,
        place: &Target,
        sought: &[&ElementTraits],
        marked: &[Target],
    ) -> impl Future<Output = Result<ElementSurvey>>;

    fn name_candidate(
        &self,
        place: &Target,
        index: usize,
        typed: &[String],
    ) -> impl Future<Output = Result<Vec<Target>>>;
}

impl SurveyedPage for (&Page, &Deadline) {
    async fn count(&self, target: &Target) -> Result<usize> {
        self.0.count(target, self.1).await
    }

    async fn texts(&self, place: &Target) -> Result<Vec<String>> {
        self.0.texts(place, self.1).await
    }

    async fn survey(&self, place: &Target, sought: &[&ElementTraits], marked: &[Target]) -> Result<ElementSurvey> {
        self.0.survey(place, sought, marked, self.1).await
    }

    async fn name_candidate(&self, place: &Target, index: usize, typed: &[String]) -> Result<Vec<Target>> {
        self.0.name_candidate(place, index, typed, self.1).await
    }
}
