//! What the scorers behind `recommend` make of a list's items.

use super::lists::List;
use crate::feature::ContextReader;
use crate::number::Item;
use crate::preference::Moment;
use crate::scorer::{SparseSum, Subject};
use crate::{Log, Model};

/// A list is scored from at most this many of the likings before it, so that the work stays linear.
const LATEST_LIKINGS: usize = 100;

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

    /// The positives among `rows` whose items the model knows.
    pub fn likings(&self, rows: &[u32]) -> Vec<Moment> {
        let positives =
            rows.iter().map(|&row| row as usize).filter(|&row| self.log.is_positive(row));
        let moment = |row: usize| {
            let item = Item(self.items[self.log.items.codes()[row] as usize]?);
            Some(Moment { time: self.log.time(row), item, weight: 1.0 })
        };
        positives.filter_map(moment).collect()
    }

    /// For each list, its items' scores as `recommend` has them after the earlier of `likings`, which
    /// are in order of time; `None` for an item outside the catalogue, and for a list that would go by
    /// mere popularity.
    ///
    /// A query costs time in its user's history, so lists of one user, past and context share one.
    pub fn personal(
        &self,
        lists: &[&List],
        likings: &[Moment],
        scratch: &mut SparseSum,
    ) -> Vec<Option<Scores>> {
        let request = |(at, list): (usize, &&List)| {
            let context = self.log.context.iter().map(|column| list.context(&column.values));
            let earlier = likings.partition_point(|liking| liking.time < list.time);
            ((list.user, earlier, context.collect::<Vec<u32>>()), at)
        };
        let mut requests: Vec<_> = lists.iter().enumerate().map(request).collect();
        requests.sort_unstable();
        let (retriever, mut answers) = (&self.model.retriever, vec![None; lists.len()]);
        for alike in requests.chunk_by(|a, b| a.0 == b.0) {
            let (user, earlier, context) = &alike[0].0;
            let added = &likings[earlier.saturating_sub(LATEST_LIKINGS)..*earlier];
            let context: Vec<_> = self.context.terms(context.iter().copied()).collect();
            let subject =
                Subject { added, ..self.model.subject(self.log.users.ids().text(*user), &context) };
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
