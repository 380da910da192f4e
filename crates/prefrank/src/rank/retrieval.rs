//! What the scorers behind `recommend` make of a list's items.

use super::lists::List;
use crate::feature::ContextReader;
use crate::index::Item;
use crate::scorer::SparseSum;
use crate::{Log, Model};

/// A score for each item of a list that the model knows.
pub(super) type Scores = Vec<Option<f32>>;

/// A model, asked in the codes of some log.
pub(super) struct Retrieval<'a> {
    model: &'a Model,
    log: &'a Log,
    context: ContextReader<'a>,
    items: Vec<Option<u32>>,
}

impl<'a> Retrieval<'a> {
    pub fn new(model: &'a Model, log: &'a Log) -> Self {
        let context = model.features.context_of(log);
        Self { model, log, context, items: log.items.ids().codes_in(&model.items) }
    }

    pub fn scratch(&self) -> SparseSum {
        self.model.retriever.scratch()
    }

    fn items(&self, list: &List) -> impl Iterator<Item = Option<Item>> {
        list.items.iter().map(|item| self.items[item.item as usize].map(Item))
    }

    /// For each list, its items' scores as `recommend` has them; `None` for an item outside the
    /// catalogue, and for a list that would go by mere popularity.
    ///
    /// A query costs time in its user's history, so lists of one user and context share one.
    pub fn personal(&self, lists: &[&List], scratch: &mut SparseSum) -> Vec<Option<Scores>> {
        let request = |(at, list): (usize, &&List)| {
            let context = self.log.context.iter().map(|column| list.context(&column.values));
            ((list.user, context.collect::<Vec<u32>>()), at)
        };
        let mut requests: Vec<_> = lists.iter().enumerate().map(request).collect();
        requests.sort_unstable();
        let (retriever, mut answers) = (&self.model.retriever, vec![None; lists.len()]);
        for alike in requests.chunk_by(|a, b| a.0 == b.0) {
            let (user, context) = &alike[0].0;
            let context: Vec<_> = self.context.terms(context.iter().copied()).collect();
            let subject = self.model.subject(self.log.users.ids().text(*user), &context);
            if !retriever.is_personal(&subject) {
                continue;
            }
            let known: Vec<Item> =
                alike.iter().flat_map(|&(_, at)| self.items(lists[at]).flatten()).collect();
            let mut scores = retriever.scores(&subject, &known, scratch).into_iter();
            for &(_, at) in alike {
                answers[at] = Some(
                    self.items(lists[at]).map(|item| item.and_then(|_| scores.next())).collect(),
                );
            }
        }
        answers
    }

    /// Each item's number of users.
    pub fn popularity(&self, list: &List) -> Vec<f32> {
        let popularity = self.model.retriever.preferences.popularity();
        self.items(list).map(|item| item.map_or(0.0, |item| popularity.of(item) as f32)).collect()
    }
}
