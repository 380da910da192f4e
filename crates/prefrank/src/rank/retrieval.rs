//! What the scorers behind `recommend` make of a list's items.

use super::lists::List;
use crate::index::{Item, User};
use crate::scorer::{SparseSum, Subject};
use crate::{Log, Model};

/// A model, asked in the codes of some log.
pub(super) struct Retrieval<'a> {
    model: &'a Model,
    users: Vec<Option<u32>>,
    items: Vec<Option<u32>>,
}

impl<'a> Retrieval<'a> {
    pub fn new(model: &'a Model, log: &'a Log) -> Self {
        let users = log.users.ids().codes_in(&model.users);
        Self { model, users, items: log.items.ids().codes_in(&model.items) }
    }

    pub fn scratch(&self) -> SparseSum {
        self.model.retriever.scratch()
    }

    fn subject(&self, list: &List) -> Subject<'a> {
        self.model.retriever.subject(self.users[list.user as usize].map(User))
    }

    fn items(&self, list: &List) -> impl Iterator<Item = Option<Item>> {
        list.items.iter().map(|item| self.items[item.item as usize].map(Item))
    }

    /// Each item's score as `recommend` has it; `None` for one outside the catalogue.
    pub fn scores(&self, list: &List, scratch: &mut SparseSum) -> Vec<Option<f32>> {
        let (retriever, subject) = (&self.model.retriever, self.subject(list));
        let (query, panels) =
            (retriever.query(&subject, true, scratch), retriever.panels(&subject));
        self.items(list).map(|item| Some(query.score(panels, item?))).collect()
    }

    /// Those scores, unless they are mere popularity, which the ranker has counts of its own for.
    pub fn personal_scores(&self, list: &List, scratch: &mut SparseSum) -> Vec<Option<f32>> {
        match self.model.retriever.is_personal(&self.subject(list)) {
            true => self.scores(list, scratch),
            false => vec![None; list.items.len()],
        }
    }

    /// Each item's number of users.
    pub fn popularity(&self, list: &List) -> Vec<f32> {
        let popularity = self.model.retriever.preferences.popularity();
        self.items(list).map(|item| item.map_or(0.0, |item| popularity.of(item) as f32)).collect()
    }
}
