//! What a control's words suggest that it is for. They name things in the map, and choose what to try.

use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::words::{ALL, DELETE, EDIT, FILTER, LAST, NEXT, signs_out};

use crate::controls::says_create;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    SignOut,
    Create,
    Edit,
    Delete,
    NextPage,
    LastPage,
    Filter,
}

impl Purpose {
    /// Lower is better.
    pub fn rank(self, control: &Control) -> Option<usize> {
        let name = control.name.trim();
        let (is_short, is_icon) = (name.split_whitespace().count() <= 4, !name.contains(char::is_alphabetic));
        let icon = if is_icon { &*control.hint } else { "" };
        let number = name.rsplit(' ').next().and_then(|word| word.parse::<u32>().ok());
        let number =
            number.filter(|_| name.split_whitespace().count() <= 4 && control.row.is_none() && !control.is_row_action);
        let signs = match self {
            Self::SignOut => vec![
                name.split_whitespace().count() <= 5 && signs_out(name),
                signs_out(icon),
                control.url.as_deref().is_some_and(signs_out),
            ],
            Self::Create => vec![is_short && says_create(control)],
            Self::Edit => vec![is_short && EDIT.are_in(name), EDIT.are_in(icon) || icon.contains("pencil")],
            Self::Delete => {
                vec![DELETE.are_in(name) && !ALL.are_in(name), DELETE.are_in(icon) || ["🗑", "🗑️"].contains(&name)]
            }
            Self::NextPage => {
                vec![is_short && NEXT.are_in(name), number == Some(2), ["›", ">", "»", "→"].contains(&name)]
            }
            Self::LastPage => vec![(is_short && LAST.are_in(name)) || name == "»", number.is_some_and(|it| it > 1)],
            Self::Filter => vec![name.split_whitespace().count() <= 2 && FILTER.are_in(name)],
        };
        signs.iter().position(|holds| *holds)
    }

    pub fn is_served_by(self, control: &Control) -> bool {
        self.rank(control).is_some()
    }
}

/// What the words on a page say that it is for.
pub trait ByWording {
    /// An index of other pages may be a table too, but is short, and is not searched, sorted or paged.
    fn lists_records(&self) -> bool;

    /// Those that can be seen, outside the rows of records.
    fn controls_for(&self, purpose: Purpose) -> impl Iterator<Item = &Control>;
}

impl ByWording for Inventory {
    fn lists_records(&self) -> bool {
        let has_tools = self.search.is_some() || self.controls_for(Purpose::NextPage).next().is_some();
        self.list().is_some_and(|list| {
            has_tools || list.keys.texts.len() > 12 || list.columns.iter().any(|column| column.sorter.is_some())
        })
    }

    fn controls_for(&self, purpose: Purpose) -> impl Iterator<Item = &Control> {
        let is_usable = |it: &&Control| !it.is_hidden && !matches!(it.area, Landmark::Row | Landmark::ColumnHeader);
        self.controls.iter().filter(is_usable).filter(move |control| purpose.is_served_by(control))
    }
}

/// "a book", "an author" or "a user".
pub fn one(noun: &str) -> String {
    let takes_an = noun.starts_with(['a', 'e', 'i', 'o'])
        || (noun.starts_with('u') && !noun.starts_with("us") && !noun.starts_with("uni"));
    format!("{} {noun}", if takes_an { "an" } else { "a" })
}
