//! The questions that the weights are fitted to: the labelled ones, and everyday changes made from them.

use trodden_flow::Target;
use trodden_heal::{Fingerprint, InputKind};
use trodden_page_model::{ElementSurvey, ElementTraits};

use crate::corpus::Pair;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// As labelled.
    Upgrade,
    /// From the later release back to the earlier.
    Rollback,
    /// An upgrade in which the control is lost.
    LostInUpgrade,
    /// The page as it was, with the control alone as the upgrade has it.
    Redesigned,
    /// The page as it was, without the control, and with its neighbour as the upgrade has it.
    LostInRedesign,
    /// The page as it was, but for the control.
    Lost,
    /// The page as it was, with another control in its place.
    Replaced,
    /// The page as it was, with other words on the control.
    Reworded,
    /// The page as it was, with other ids and classes on everything.
    Restyled,
    /// An upgrade, of which only a selector is known.
    Bare,
    BareLost,
}

pub struct Trial<'a> {
    pub pair: &'a Pair,
    pub kind: Kind,
    pub candidates: Vec<ElementTraits>,
    /// Absent if the target is gone.
    pub right: Option<Vec<usize>>,
    pub selector: Option<Fingerprint>,
}

impl Kind {
    /// How much of the page has changed is the second stage's matter, so the first learns little from these.
    pub fn leaves_page_as_it_was(self) -> bool {
        matches!(self, Self::Redesigned | Self::LostInRedesign | Self::Lost | Self::Replaced | Self::Reworded)
    }

    /// Changes that are made up count for less than those that happened.
    pub fn weight(self) -> f32 {
        match self {
            Self::Upgrade | Self::Rollback | Self::Bare => 1.0,
            Self::LostInUpgrade | Self::BareLost => 0.3,
            Self::Redesigned | Self::LostInRedesign | Self::Lost | Self::Reworded => 0.5,
            Self::Replaced => 0.5,
            Self::Restyled => 0.2,
        }
    }
}

pub fn make(pairs: &[Pair]) -> Vec<Trial<'_>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut trials = Vec::new();
    for pair in pairs {
        let (before, own) = (&pair.before, pair.before.marked[0][0]);
        let right = pair.after.marked.first();
        let mut add = |kind, candidates, right: Option<&Vec<usize>>, selector| {
            trials.push(Trial { pair, kind, candidates, right: right.cloned(), selector });
        };
        add(if pair.is_labelled { Kind::Upgrade } else { Kind::Rollback }, pair.after.candidates.clone(), right, None);
        let selector = selector_of(before, own, &mut random).as_ref().map(Fingerprint::guessed_from);
        if selector.is_some() {
            add(Kind::Bare, pair.after.candidates.clone(), right, selector.clone());
            add(Kind::BareLost, without(before, &[own]), None, selector);
        }
        if let Some(right) = right {
            add(Kind::LostInUpgrade, without(&pair.after, right), None, None);
        }
        if random.u8(..3) > 0 {
            continue;
        }
        if let Some(new) = pair.successor() {
            let mut candidates = before.candidates.clone();
            candidates[own] = new.clone();
            add(Kind::Redesigned, candidates, Some(&vec![own]), None);
        }
        let on_page = |other: &&Pair| {
            other.own() != pair.own() && other.successor().is_some() && before.candidates.contains(other.own())
        };
        let distance = |other: &&Pair| {
            (other.own().bounds.x - pair.own().bounds.x).pow(2) + (other.own().bounds.y - pair.own().bounds.y).pow(2)
        };
        if let Some(neighbour) = pairs.iter().filter(on_page).min_by_key(distance) {
            let mut candidates = without(before, &[own]);
            candidates.retain(|other| other != neighbour.own());
            candidates.extend(neighbour.successor().cloned());
            add(Kind::LostInRedesign, candidates, None, None);
        }
        add(Kind::Lost, without(before, &[own]), None, None);
        add(Kind::Restyled, before.candidates.iter().map(restyled).collect(), Some(&vec![own]), None);

        let traits = &before.candidates[own];
        let is_stranger =
            |other: &&Pair| other.app != pair.app && other.own().tag == traits.tag && !other.own().name.is_empty();
        let Some(stranger) = random.choice(pairs.iter().filter(is_stranger).collect::<Vec<_>>()).map(Pair::own) else {
            continue;
        };
        let mut changed = before.candidates.clone();
        let reword = |old: &String| if old.is_empty() { String::new() } else { stranger.name.clone() };
        changed[own] = ElementTraits {
            name: reword(&traits.name),
            texts: traits.texts.iter().take(1).map(reword).collect(),
            hints: Vec::new(),
            ..traits.clone()
        };
        let is_identified =
            |traits: &ElementTraits| ["id", "name", "href"].iter().any(|name| traits.attribute(name).len() > 1);
        let is_data = traits.within.iter().any(|role| role == "table" || role == "grid");
        // A control among others of its kind, with nothing but its words, is another once they have changed.
        let stands_alone = !before
            .candidates
            .iter()
            .any(|other| other != traits && other.outer == traits.outer && other.tag == traits.tag);
        if !traits.name.is_empty()
            && !is_data
            && (is_identified(traits) || stands_alone || InputKind::of(traits) != InputKind::Pressed)
        {
            add(Kind::Reworded, changed.clone(), Some(&vec![own]), None);
        }
        if is_identified(traits) && !traits.name.is_empty() {
            for (name, value) in
                changed[own].attributes.iter_mut().filter(|(name, _)| !["class", "type"].contains(&name.as_str()))
            {
                *value = stranger.attributes.get(name).unwrap_or(&stranger.name).clone();
            }
            add(Kind::Replaced, changed, None, None);
        }
    }
    trials
}

impl Pair {
    fn successor(&self) -> Option<&ElementTraits> {
        Some(&self.after.candidates[*self.after.marked.first()?.first()?])
    }

    pub fn own(&self) -> &ElementTraits {
        &self.before.candidates[self.before.marked[0][0]]
    }
}

fn without(survey: &ElementSurvey, gone: &[usize]) -> Vec<ElementTraits> {
    let kept = survey.candidates.iter().enumerate().filter(|(index, _)| !gone.contains(index));
    kept.map(|(_, traits)| traits.clone()).collect()
}

fn restyled(traits: &ElementTraits) -> ElementTraits {
    let scramble = |text: &str| text.chars().rev().collect::<String>();
    let mut traits = ElementTraits { inner: scramble(&traits.inner), outer: scramble(&traits.outer), ..traits.clone() };
    for (_, value) in
        traits.attributes.iter_mut().filter(|(name, _)| ["id", "class", "test_id"].contains(&name.as_str()))
    {
        *value = scramble(value);
    }
    traits.path = traits.path.replace("/div", "/div/section");
    traits.bounds.y += 90;
    traits
}

/// One of the selectors that a person might have written for the control, and that found it alone.
fn selector_of(survey: &ElementSurvey, own: usize, random: &mut fastrand::Rng) -> Option<Target> {
    let traits = &survey.candidates[own];
    let is_unique = |part: &dyn Fn(&ElementTraits) -> &str| {
        !part(traits).is_empty() && survey.candidates.iter().filter(|other| part(other) == part(traits)).count() == 1
    };
    let css = |attribute: &'static str, selector: String| {
        is_unique(&|it| it.attribute(attribute)).then(|| Target::by_css(selector))
    };
    let classes: String = traits.attribute("class").split_whitespace().map(|name| format!(".{name}")).collect();
    let selectors = [
        (is_unique(&|it| &it.name) && !traits.role.is_empty())
            .then(|| Target::by_role(&traits.role, Some(&traits.name))),
        is_unique(&|it| it.texts.first().map_or("", |text| text)).then(|| Target::by_text(traits.texts[0].as_str())),
        css("id", format!("#{}", traits.attribute("id"))),
        css("name", format!("{}[name=\"{}\"]", traits.tag, traits.attribute("name"))),
        css("class", format!("{}{classes}", traits.tag)),
    ];
    random.choice(selectors.into_iter().flatten().collect::<Vec<_>>())
}
