//! What a lock keeps of a target.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use trodden_page_model::{ElementSurvey, ElementTraits};

use crate::evidence::Candidates;
use crate::model::Model;
use crate::profile::Profile;
use crate::words::plain;

const LOOK_ALIKES: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub struct Fingerprint {
    /// The path of the document that it was in.
    pub page: String,
    pub traits: ElementTraits,
    /// The text that told its row from the others that have such a control.
    pub row_key: Option<String>,
    /// The elements that were most like it, and were not it.
    pub look_alikes: Vec<ElementTraits>,
}

/// Empty traits are left out, and a look-alike has only those in which it differs.
#[derive(Serialize, Deserialize)]
struct Written {
    page: String,
    #[serde(flatten)]
    traits: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    row_key: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    look_alikes: Vec<Map<String, Value>>,
}

impl Fingerprint {
    /// Of the candidate at `index`.
    pub fn of(survey: &ElementSurvey, index: usize) -> Self {
        Self::by(Model::fitted(), survey, index)
    }

    pub fn by(model: &Model, survey: &ElementSurvey, index: usize) -> Self {
        let field = Candidates::of(&survey.candidates);
        let own = &field.candidates[index];
        let mut others: Vec<_> = (field.candidates.iter().enumerate().filter(|(at, _)| *at != index))
            .map(|(at, other)| (model.remembered.score(&field.measure(own, other)), at))
            .collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        others.truncate(LOOK_ALIKES);
        // In the page's order, which a small change of scores does not disturb.
        others.sort_by_key(|(_, at)| *at);
        Self {
            page: survey.page.clone(),
            traits: own.traits.clone(),
            row_key: row_key(own, &field.candidates),
            look_alikes: others.into_iter().map(|(_, at)| survey.candidates[at].clone()).collect(),
        }
    }

    /// Only the page around it, or what the app makes up on each load, may differ.
    pub fn is_of_same_element(&self, other: &Self) -> bool {
        let essence = |Self { traits, row_key, .. }: &Self| {
            (
                traits.tag.clone(),
                traits.name.clone(),
                traits.texts.clone(),
                traits.attribute("name").to_owned(),
                traits.within.clone(),
                row_key.clone(),
            )
        };
        essence(&self.sealed()) == essence(&other.sealed())
            && (self.row_key.is_some() || self.traits.path == other.traits.path)
    }

    /// False if the two names share nothing, so that they may be those of two deeds.
    pub fn is_called_like(&self, other: &ElementTraits) -> bool {
        let (old, new) = (Profile::of(&self.traits), Profile::of(other));
        let is_spelt_alike = old.letters.iter().any(|old| new.letters.iter().any(|new| old.overlap(new) >= 0.5));
        old.called == new.called || old.said.meets(&new.said) || is_spelt_alike
    }

    /// With each of its texts passed through `change`.
    pub fn rewritten(&self, change: &dyn Fn(&str) -> String) -> Self {
        fn rewrite(value: &mut Value, change: &dyn Fn(&str) -> String) {
            match value {
                Value::String(text) => *text = change(text),
                Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, change)),
                Value::Object(entries) => entries.values_mut().for_each(|entry| rewrite(entry, change)),
                _ => {}
            }
        }
        let mut written = serde_json::to_value(self).expect("a fingerprint is plain data");
        rewrite(&mut written, change);
        serde_json::from_value(written).expect("only texts have changed")
    }
}

/// The first text of its row that no other row with such a control has. The only row of a table has one too.
fn row_key(own: &Profile<'_>, all: &[Profile<'_>]) -> Option<String> {
    let traits = own.traits;
    let is_in_table = !traits.column.is_empty() && !traits.within.iter().any(|role| role == "columnheader");
    let is_twin = |other: &&Profile<'_>| {
        let is_alike = other.called == own.called && other.style == own.style;
        let is_in_column = is_in_table && other.traits.column == traits.column;
        other.traits.row != traits.row && other.traits.tag == traits.tag && (is_alike || is_in_column)
    };
    let twins: Vec<_> = all.iter().filter(is_twin).filter(|twin| !twin.traits.row.is_empty()).collect();
    if twins.is_empty() && !is_in_table {
        return None;
    }
    let unique = || {
        let is_unique = |text: &&String| !twins.iter().any(|twin| twin.traits.row.contains(text));
        traits.row.iter().filter(is_unique).filter(|text| !text.ends_with('…'))
    };
    // Words name a record better than a number, which may be only its place in the list.
    let key = unique().find(|text| plain(text).contains(char::is_alphabetic)).or_else(|| unique().next());
    key.cloned()
}

fn entries(traits: &ElementTraits) -> Map<String, Value> {
    match serde_json::to_value(traits) {
        Ok(Value::Object(entries)) => entries,
        _ => unreachable!("traits are a plain struct"),
    }
}

impl From<Fingerprint> for Written {
    fn from(Fingerprint { page, traits, row_key, look_alikes }: Fingerprint) -> Self {
        let apart_from = |base: &Map<String, Value>, traits: &ElementTraits| {
            entries(traits).into_iter().filter(|(name, value)| base.get(name) != Some(value)).collect()
        };
        let own = entries(&traits);
        let look_alikes = look_alikes.iter().map(|other| apart_from(&own, other)).collect();
        Self { page, traits: apart_from(&entries(&ElementTraits::default()), &traits), row_key, look_alikes }
    }
}

impl TryFrom<Written> for Fingerprint {
    type Error = serde_json::Error;

    fn try_from(Written { page, traits, row_key, look_alikes }: Written) -> Result<Self, Self::Error> {
        let with =
            |other: Map<String, Value>| serde_json::from_value(traits.clone().into_iter().chain(other).collect());
        let look_alikes = look_alikes.into_iter().map(with).collect::<Result<_, _>>()?;
        Ok(Self { page, traits: with(Map::new())?, row_key, look_alikes })
    }
}
