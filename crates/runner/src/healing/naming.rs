//! Between a target as a flow writes it and as the page sees it.

use trodden_common::Masker;
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Target, Text, TextTest};
use trodden_heal::Fingerprint;

/// A shorter value would be found all over a page by chance.
const SHORTEST_RECOGNISED: usize = 4;

/// What placeholders stand for during one step.
#[derive(Default)]
pub struct PlaceholderValues {
    /// Those that the target reads, by name.
    pub of_target: Vec<(String, String)>,
    /// `{{unique}}` and the like, which the page may show although the target does not read them.
    pub others: Vec<(String, String)>,
    /// What the flow has typed so far.
    pub typed: Vec<String>,
}

impl PlaceholderValues {
    fn all(&self) -> impl Iterator<Item = &(String, String)> {
        self.of_target.iter().chain(&self.others)
    }

    fn value(&self, name: &str) -> Option<String> {
        self.all().find(|(known, _)| known == name).map(|(_, value)| value.clone())
    }

    pub fn fill(&self, written: &Target) -> Option<Target> {
        template::fill(&Action::Focus(written.clone()), &|name| self.value(name)).ok()?.target().cloned()
    }

    pub fn fill_fingerprint(&self, fingerprint: &Fingerprint) -> Fingerprint {
        let value_of = |name: &str| self.value(name).or_else(|| Some(template::placeholder(name)));
        fingerprint.rewritten(&|text| template::fill_text(text, Context::Plain, &value_of).unwrap_or_default())
    }

    /// Takes secrets, this run's values and other people's data out of a fingerprint.
    pub fn generalise(&self, fingerprint: &Fingerprint, secrets: &Masker) -> Fingerprint {
        let mut masker = secrets.clone();
        let recognised = self.all().filter(|(_, value)| value.len() >= SHORTEST_RECOGNISED);
        recognised.for_each(|(name, value)| masker.add(value, &template::placeholder(name)));
        fingerprint.rewritten(&|text| masker.mask(template::escape(text)).to_string()).sealed()
    }

    /// With placeholders in the place of their values.
    pub fn named(&self, filled: &Target) -> Option<Target> {
        let mut masker = Masker::default();
        self.all().for_each(|(name, value)| masker.add(value, &template::placeholder(name)));
        let put_names = |text: &str, _| Ok(masker.mask(template::escape(text)).to_string());
        template::rewrite(&Action::Focus(filled.clone()), put_names).ok()?.target().cloned()
    }

    /// `new` as it would be written in the place of `old`. Absent if it would no longer follow the same values.
    pub fn write(&self, new: &Target, old: &Target, secrets: &Masker) -> Option<Target> {
        let (mut written, filled_old) = (self.named(new)?, self.fill(old)?);
        if new.within == filled_old.within {
            written.within.clone_from(&old.within);
        }
        if new.enclosing_frame() == filled_old.enclosing_frame() && new.frame.is_some() {
            written.frame = old.enclosing_frame().cloned().map(Box::new);
        }
        let reads = template::variables(&Action::Focus(written.clone()));
        let is_faithful =
            self.fill(&written).as_ref() == Some(new) && self.of_target.iter().all(|(name, _)| reads.contains(name));
        let text = trodden_flow::yaml::inline(&written);
        (is_faithful && *secrets.mask(&text) == text).then_some(written)
    }

    /// The data that a target names. "Edit" in the row of "Mug", or a link to what was just typed, is about that record.
    pub fn named_by(&self, filled: &Target) -> Vec<String> {
        let mut data: Vec<_> = self.of_target.iter().map(|(_, value)| value.clone()).collect();
        let chain = || std::iter::successors(Some(filled), |target| target.within.as_deref());
        for (depth, target) in chain().enumerate() {
            let is_row = matches!(target.role.as_deref(), Some("row" | "listitem" | "article" | "option" | "treeitem"));
            let inner = target.has.as_deref().into_iter().flat_map(|has| [&has.text, &has.name]);
            let keys = [&target.text, &target.has_text].into_iter().chain(inner).filter(|_| is_row || depth > 0);
            data.extend(keys.chain(is_row.then_some(&target.name)).flatten().filter_map(literal));
        }
        let said = filled.to_string().to_lowercase();
        let is_said = |typed: &&String| typed.len() >= SHORTEST_RECOGNISED && said.contains(&typed.to_lowercase());
        let is_label = filled.label.is_some() || filled.placeholder.is_some();
        data.extend(self.typed.iter().filter(is_said).filter(|_| !is_label).cloned());
        data
    }
}

fn literal(text: &Text) -> Option<String> {
    match text.rule().test {
        TextTest::Equals(words) | TextTest::Contains(words) => Some(words),
        TextTest::Pattern(_) => None,
    }
}
