//! What the scorers behind `recommend` make of a list's items.

use super::lists::List;
use crate::feature::ContextReader;
use crate::index::Item;
use crate::scorer::SparseSum;
use crate::{Log, Model};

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

    /// Each item's score as `recommend` has it; `None` for one outside the catalogue.
    pub fn scores(&self, list: &List, scratch: &mut SparseSum) -> Vec<Option<f32>> {
        self.personal(list, scratch).unwrap_or_else(|| {
            self.items(list)
                .zip(self.popularity(list))
                .map(|(item, users)| item.and(Some(users)))
                .collect()
        })
    }

    /// Those scores, unless they are mere popularity, which the ranker has counts of its own for.
    pub fn personal_scores(&self, list: &List, scratch: &mut SparseSum) -> Vec<Option<f32>> {
        self.personal(list, scratch).unwrap_or_else(|| vec![None; list.items.len()])
    }

    fn personal(&self, list: &List, scratch: &mut SparseSum) -> Option<Vec<Option<f32>>> {
        let codes = self.log.context.iter().map(|column| list.context(&column.values));
        let context: Vec<_> = self.context.terms(codes).collect();
        let subject = self.model.subject(self.log.users.ids().text(list.user), &context);
        let retriever = &self.model.retriever;
        retriever.is_personal(&subject).then(|| {
            let known: Vec<Item> = self.items(list).flatten().collect();
            let mut scores = retriever.scores(&subject, &known, scratch).into_iter();
            self.items(list).map(|item| item.and_then(|_| scores.next())).collect()
        })
    }

    /// Each item's number of users.
    pub fn popularity(&self, list: &List) -> Vec<f32> {
        let popularity = self.model.retriever.preferences.popularity();
        self.items(list).map(|item| item.map_or(0.0, |item| popularity.of(item) as f32)).collect()
    }
}
