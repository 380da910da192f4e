//! Actions that the interactions do not hold, settled against those that they do.

use super::action::standing_from;
use super::{Action, Interaction, Interactions};
use crate::math::{Item, User};

/// How later actions change one user's history.
#[derive(Clone, Debug, Default)]
pub(crate) struct HistoryChange {
    /// The positives to add, the oldest first.
    pub added: Vec<Interaction>,
    /// The items that are seen, and whose held positives go. Those that still stand are among
    /// `added`.
    pub undone: Vec<Item>,
}

impl HistoryChange {
    /// Takes out the part that concerns the items from the number `first` on.
    pub fn split_off(&mut self, first: usize) -> Self {
        Self {
            added: self.added.extract_if(.., |event| event.item.at() >= first).collect(),
            undone: self.undone.extract_if(.., |item| item.at() >= first).collect(),
        }
    }
}

impl Interactions {
    /// What `actions` change for `user`, by the rule of [`Self::settle`].
    pub fn change(&self, user: Option<User>, actions: &[Action]) -> HistoryChange {
        let mut items: Vec<Item> = actions.iter().map(|action| action.item).collect();
        items.sort_unstable();
        let mut held = Vec::new();
        if let Some(user) =
            user.filter(|&user| items.iter().any(|&item| self.history(user).has_seen(item)))
        {
            self.actions(user.at(), &mut held);
            held.retain(|action| items.binary_search(&action.item).is_ok());
        }
        let held = held.into_iter().map(|action| (action, true));
        let mut all: Vec<(Action, bool)> =
            held.chain(actions.iter().map(|&action| (action, false))).collect();
        all.sort_by_key(|(action, _)| action.order());
        if self.merges_equal_actions() {
            all.dedup_by_key(|(action, _)| *action);
        }
        let mut change = HistoryChange::default();
        for pair in all.chunk_by(|a, b| a.0.item == b.0.item) {
            let from = standing_from(pair.iter().map(|(action, _)| action));
            let standing = || pair[from..].iter().filter(|(action, _)| action.is_positive());
            let is_undone = from > 0 || standing().next().is_none();
            change.undone.extend(is_undone.then_some(pair[0].0.item));
            let added = standing().filter(|(_, is_held)| is_undone || !is_held);
            change.added.extend(added.map(|(action, _)| self.interaction(action)));
        }
        change.added.sort_by_key(|event| event.time);
        change
    }
}
