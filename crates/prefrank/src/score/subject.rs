use crate::data::feature::Term;
use crate::data::interactions::{History, Interaction};
use crate::math::{Item, User};

/// Whom a list is for. Known users, strangers and live sessions differ only in what is filled in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subject<'a> {
    /// Absent for someone the model has no row for.
    pub user: Option<User>,
    /// What the model holds of them.
    pub history: History<'a>,
    /// Positives that the model does not hold.
    pub added: &'a [Interaction],
    pub attributes: &'a [Term],
    pub context: &'a [Term],
}

impl Subject<'_> {
    pub fn has_positives(&self) -> bool {
        !(self.history.liked.is_empty() && self.added.is_empty())
    }

    /// Calls `work` with the held history and the added positives as one.
    pub fn with_history<T>(&self, work: impl FnOnce(History) -> T) -> T {
        if self.added.is_empty() {
            return work(self.history);
        }
        let events = self.history.joined(self.added);
        let liked: Vec<Item> = events.iter().map(|event| event.item).collect();
        let (weights, times): (Vec<f32>, Vec<i64>) =
            events.iter().map(|event| (event.weight, event.time)).unzip();
        let rejected: Vec<Item> = self
            .history
            .rejected
            .iter()
            .copied()
            .filter(|item| liked.binary_search(item).is_err())
            .collect();
        work(History {
            liked: &liked,
            weights: Some(&weights),
            times: Some(&times),
            rejected: &rejected,
        })
    }
}
