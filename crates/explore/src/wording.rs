//! What a control is for, by its English words. One that is not understood is only ever tried with writes held back.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::words::{signs_out, sounds_risky};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    SignIn,
    SignOut,
    Create,
    Open,
    Edit,
    Delete,
    Confirm,
    Submit,
    NextPage,
    LastPage,
    Filter,
}

static RISKY_ICON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)delete|trash|destroy|remove|danger|\b(post|put|patch)\b"));
/// What makes a file or another record, and so cannot be told by the page or be cleaned up.
static POINTLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(export|download|print|import|upload|clone|duplicate|copy|share|skip to|refresh|reload|theme|mode)\b",
    )
});

impl Purpose {
    /// Each pattern is for the whole name, and the best comes first.
    fn patterns(self) -> &'static [Regex] {
        macro_rules! names {
            ($($text:literal),+) => {{
                static NAMES: LazyLock<Vec<Regex>> = LazyLock::new(|| vec![$(pattern(concat!("(?i)^(?:", $text, ")$"))),+]);
                &NAMES
            }};
        }
        match self {
            Self::SignIn => names!(r"(log|sign) ?(in|on)"),
            Self::SignOut => &[],
            Self::Create => {
                names!(r"\W*(add|create|new|insert)\W*", r"\W*(add|create|new|insert|write|compose)\b.{0,30}", r"\+")
            }
            Self::Open => names!(r"(view|show|open|details)\b.{0,20}"),
            Self::Edit => names!(r"\W*(edit|change|modify|update)\W*", r"\W*(edit|modify|rename)\b.{0,40}"),
            Self::Delete => names!(
                r"\W*(delete|remove|destroy)\W*",
                r"\W*(delete|remove|destroy|move to trash)\b.{0,50}",
                "×|✕|🗑.?"
            ),
            Self::Confirm => names!(r"(yes|confirm)\b.*", r"(delete|remove|destroy)\b.*", "ok|okay|continue|proceed"),
            Self::Submit => names!(
                r"\W*(save|submit|create|update|add|insert|post|(log|sign) ?(in|on))\W*",
                r"(save|submit|create|update|add)( \w+){1,2}",
                "ok|done|apply|continue|next"
            ),
            Self::NextPage => names!(r"\W*(go to )?(next|older)( page| posts)?\W*", r"((go to )?page )?2", "›|>|»|→"),
            Self::LastPage => names!(r"\W*(go to )?last( page)?\W*|»", r"((go to )?page )?\d+"),
            Self::Filter => names!(r"\W*(add |show )?filters?\W*"),
        }
    }

    /// Lower is better.
    pub fn rank(self, control: &Control) -> Option<usize> {
        static ICONS: LazyLock<[Regex; 3]> =
            LazyLock::new(|| [r"(?i)plus|\badd", "(?i)pencil|edit", "(?i)trash|delete|destroy|remove"].map(pattern));
        if self == Self::SignOut {
            return (control.name.split_whitespace().count() <= 5 && signs_out(&control.name)).then_some(0);
        }
        let icon = [Self::Create, Self::Edit, Self::Delete].iter().position(|it| *it == self).map(|at| &ICONS[at]);
        let by_icon =
            icon.is_some_and(|icon| !control.name.contains(char::is_alphabetic) && icon.is_match(&control.hint));
        self.patterns().iter().position(|name| name.is_match(control.name.trim())).or(by_icon.then_some(9))
    }

    pub fn is_served_by(self, control: &Control) -> bool {
        static NOT_ONE_RECORD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i)\b(all|selected|every\w*|filters?|another|account|cart|basket|column|index|table|database)\b")
        });
        let is_for_a_record = matches!(self, Self::Create | Self::Edit | Self::Delete | Self::Confirm | Self::Submit);
        self.rank(control).is_some() && !(is_for_a_record && NOT_ONE_RECORD.is_match(&control.name))
    }

    /// True if a form's button is not known for anything but saving.
    pub fn may_send(control: &Control) -> bool {
        !is_risky(control) && !pattern(r"(?i)search|filter|\bgo\b").is_match(&control.name)
    }
}

pub fn is_risky(control: &Control) -> bool {
    let address = control.url.as_deref().and_then(|url| url.splitn(4, '/').nth(3)).unwrap_or_default();
    // A record's title may be any words, so a row's link goes by its address.
    let is_title = control.row.is_some() && control.url.is_some() && control.name.split_whitespace().count() > 2;
    (sounds_risky(&control.name) && !is_title)
        || is_risky_address(address)
        || RISKY_ICON.is_match(&control.hint)
        || signs_out(&control.hint)
}

/// A long part of a path is a title, and says nothing of what the address does.
pub fn is_risky_address(path: &str) -> bool {
    let short = path.split(['/', '?', '&', '#']).filter(|part| part.split(['-', '_']).count() <= 3);
    short.into_iter().any(sounds_risky)
}

pub fn is_pointless(control: &Control) -> bool {
    control.leaves || control.is_disabled || POINTLESS.is_match(&control.name)
}

/// What the words on a page say that it is for.
pub trait ByWording {
    /// An index of other pages may be a table too, but is short, and is not searched, sorted or paged.
    fn lists_records(&self) -> bool;

    /// Those with a target, outside the rows of other records.
    fn controls_for(&self, purpose: Purpose) -> impl Iterator<Item = &Control>;

    /// The plainest control that sends a form: "Save" before "Save and add another".
    fn submit(&self) -> Option<&Control>;
}

impl ByWording for Inventory {
    fn lists_records(&self) -> bool {
        let has_tools = self.search.is_some() || self.controls_for(Purpose::NextPage).next().is_some();
        self.list().is_some_and(|list| {
            has_tools || list.keys.texts.len() > 12 || list.columns.iter().any(|column| column.sorter.is_some())
        })
    }

    fn controls_for(&self, purpose: Purpose) -> impl Iterator<Item = &Control> {
        let usable = self
            .controls
            .iter()
            .filter(|it| it.target.is_some() && !matches!(it.area, Landmark::Row | Landmark::ColumnHeader));
        usable.filter(move |control| purpose.is_served_by(control))
    }

    fn submit(&self) -> Option<&Control> {
        let is_fit = |control: &&Control| control.url.is_none() && control.area == Landmark::Content && !control.opens;
        let named = self.controls_for(Purpose::Submit).filter(is_fit);
        let any =
            self.controls.iter().filter(is_fit).filter(|it| it.submits && it.target.is_some() && Purpose::may_send(it));
        named.min_by_key(|control| (!control.submits, Purpose::Submit.rank(control))).or(any.into_iter().next())
    }
}
