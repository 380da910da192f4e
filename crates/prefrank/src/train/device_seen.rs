use std::borrow::Cow;

use crate::data::interactions::Interactions;
use crate::device::Rows;
use crate::math::{Csr, Item, User};

/// Everything that each user has acted on.
pub(crate) struct SeenItems<'a>(Cow<'a, Csr<Item>>);

impl<'a> SeenItems<'a> {
    pub fn new(interactions: &'a Interactions) -> Self {
        if interactions.rejected.values().is_empty() {
            return Self(Cow::Borrowed(&interactions.liked));
        }
        let fill = |_: &mut (), user: usize, seen: &mut Vec<Item>| {
            seen.extend(interactions.history(User(user as u32)).seen())
        };
        Self(Cow::Owned(Csr::build(interactions.users(), || (), fill)))
    }

    pub fn rows(&self) -> Rows<'_, u32> {
        Rows::of(&self.0)
    }
}
