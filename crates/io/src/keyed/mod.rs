//! Files keyed by the ids of users or of items: tables of attributes, and lists of ids.

mod attributes;
mod ids;
mod lists;
mod tidy;

pub use attributes::AttributeReader;
pub use ids::IdReader;
use prefrank::log::Roles;

use crate::names::{Role, Usual, fold};

/// Finds the column that holds the ids.
#[derive(Clone, Debug)]
struct Key {
    role: Role,
    /// What the log calls it, folded.
    own: Option<String>,
}

impl Key {
    fn items(roles: &Roles) -> Self {
        Self::new(Role::Item, &roles.item_col)
    }

    fn users(roles: &Roles) -> Self {
        Self::new(Role::User, &roles.user_col)
    }

    fn new(role: Role, name: &Option<String>) -> Self {
        Self { role, own: name.as_deref().filter(|name| name.parse::<usize>().is_err()).map(fold) }
    }

    /// How likely the ids are under `name`: the lower, the likelier.
    fn rank(&self, name: &str) -> Option<usize> {
        let folded = fold(name);
        match Usual::get().rank(self.role, name) {
            _ if self.own.as_ref() == Some(&folded) => Some(0),
            Some(rank) if rank < 2 || folded.ends_with("id") => Some(rank + 1),
            _ if folded == "id" => Some(10_000),
            rank => rank.map(|rank| 10_001 + rank),
        }
    }

    /// Whether `text` is surely its name. A bare `hotel` or `book` is as likely to be a cell.
    fn is_named(&self, text: &str) -> bool {
        let folded = fold(text);
        self.rank(text).is_some() && (folded.ends_with("id") || folded == self.role.name())
    }

    /// The named columns of `header`, the likeliest to hold the ids first.
    fn columns(&self, header: &[String]) -> Option<Vec<String>> {
        // pandas gives these names to an index that had none.
        let is_index =
            |name: &str| name.starts_with("Unnamed: ") || name.starts_with("__index_level_");
        let named = header.iter().filter(|name| !fold(name).is_empty() && !is_index(name));
        let mut names: Vec<String> = named.cloned().collect();
        let key = (0..names.len()).min_by_key(|&at| self.rank(&names[at]).unwrap_or(usize::MAX))?;
        names.swap(0, key);
        Some(names)
    }
}
