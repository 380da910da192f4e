use crate::data::feature::Term;
use crate::data::interactions::{History, Interaction, OwnedHistory};
use crate::math::{Item, User};

/// Whom a list is for. Known users, strangers and live sessions differ only in what is filled in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subject<'a> {
    /// Absent for someone the model has no row for.
    pub user: Option<User>,
    /// What the model holds of them.
    pub history: History<'a>,
    /// Positives that the model does not hold, the oldest first.
    pub added: &'a [Interaction],
    /// Items whose held positives have since been undone, or that were disliked outright.
    pub disliked: &'a [Item],
    /// The same two for the items that are newer than the model, which no scorer has a row for.
    pub added_new: &'a [Interaction],
    pub disliked_new: &'a [Item],
    /// The moment that the list is for, if it is later than the model's last event.
    pub time: Option<i64>,
    /// The item that is the user, where users are items.
    pub itself: Option<Item>,
    pub attributes: &'a [Term],
    pub context: &'a [Term],
}

impl Subject<'_> {
    pub fn has_positives(&self) -> bool {
        !self.added.is_empty()
            || self.history.liked.iter().any(|item| !self.disliked.contains(item))
    }

    /// Whether they like any item, be it newer than the model.
    pub fn is_active(&self) -> bool {
        self.has_positives() || !self.added_new.is_empty()
    }

    /// The items that they like, in order.
    pub fn liked(&self) -> Vec<Item> {
        self.with_new(self.with_history(|history| history.liked.to_vec()), &[])
    }

    /// The items that they have acted on, in order.
    pub fn seen(&self) -> Vec<Item> {
        self.with_new(self.with_history(|history| history.seen()), self.disliked_new)
    }

    fn with_new(&self, mut items: Vec<Item>, others: &[Item]) -> Vec<Item> {
        items.extend(self.added_new.iter().map(|event| event.item).chain(others.iter().copied()));
        items.sort();
        items.dedup();
        items
    }

    /// Whether anything has happened that the model does not hold.
    pub fn has_moved(&self) -> bool {
        !(self.added.is_empty() && self.disliked.is_empty())
    }

    /// Calls `work` with the held history and what has happened since as one.
    pub fn with_history<T>(&self, work: impl FnOnce(History) -> T) -> T {
        if !self.has_moved() {
            return work(self.history);
        }
        work(OwnedHistory::joined(self.history, self.added, self.disliked).view())
    }
}
