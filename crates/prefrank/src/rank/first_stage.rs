//! What the scorers behind `recommend` make of a list's items.

use super::lists::ShownList;
use crate::data::Entities;
use crate::data::feature::{ContextReader, Features};
use crate::data::interactions::Interaction;
use crate::data::log::Log;
use crate::math::Item;
use crate::score::{Blend, SparseSum, Subject};

/// A list is scored from at most this many of the positives before it, so that the work stays
/// linear.
const LATEST_POSITIVES: usize = 100;

/// A score for each item of a list that the model knows.
pub(super) type Scores = Vec<Option<f32>>;

/// A blend, asked in the codes of some log.
pub(crate) struct FirstStage<'a> {
    entities: &'a Entities,
    blend: &'a Blend,
    log: &'a Log,
    context: ContextReader<'a>,
    items: Vec<Option<u32>>,
    /// For the ranker's own inputs.
    tables: &'a Features,
}

impl<'a> FirstStage<'a> {
    pub fn new(entities: &'a Entities, blend: &'a Blend, log: &'a Log) -> Self {
        let context = entities.features.context_of(log);
        Self {
            entities,
            blend,
            log,
            context,
            tables: &entities.features,
            items: log.items.ids().codes_in(&entities.items),
        }
    }

    /// With newer attribute tables than the blend's.
    pub fn with_tables(self, tables: &'a Features) -> Self {
        Self { tables, ..self }
    }

    pub fn features(&self) -> &'a Features {
        self.tables
    }

    pub fn scratch(&self) -> SparseSum {
        self.blend.scratch()
    }

    fn items(&self, list: &ShownList) -> impl Iterator<Item = Option<Item>> {
        list.items.iter().map(|item| self.items[item.item as usize].map(Item))
    }

    /// The positives among `rows` whose items the model knows.
    pub fn positives(&self, rows: &[u32]) -> Vec<Interaction> {
        let positives =
            rows.iter().map(|&row| row as usize).filter(|&row| self.log.is_positive(row));
        let event = |row: usize| {
            let item = Item(self.items[self.log.items.codes()[row] as usize]?);
            Some(Interaction { time: self.log.time(row), item, weight: 1.0 })
        };
        positives.filter_map(event).collect()
    }

    /// For each list, its items' scores as `recommend` has them after the earlier of `positives`,
    /// which are in order of time; `None` for an item outside the catalogue, and for a list that
    /// would go by mere popularity.
    ///
    /// A query costs time in its user's history, so lists of one user, past and context share one.
    pub fn personal(
        &self,
        lists: &[&ShownList],
        positives: &[Interaction],
        scratch: &mut SparseSum,
    ) -> Vec<Option<Scores>> {
        let request = |(at, list): (usize, &&ShownList)| {
            let context = self.log.context.iter().map(|column| list.context(&column.values));
            let earlier = positives.partition_point(|positive| positive.time < list.time);
            ((list.user, earlier, context.collect::<Vec<u32>>()), at)
        };
        let mut requests: Vec<_> = lists.iter().enumerate().map(request).collect();
        requests.sort_unstable();
        let (blend, mut answers) = (self.blend, vec![None; lists.len()]);
        for alike in requests.chunk_by(|a, b| a.0 == b.0) {
            let (user, earlier, context) = &alike[0].0;
            let added = &positives[earlier.saturating_sub(LATEST_POSITIVES)..*earlier];
            let context: Vec<_> = self.context.terms(context.iter().copied()).collect();
            let subject = Subject {
                added,
                ..self.blend.subject_of(self.entities, self.log.users.ids().text(*user), &context)
            };
            if !blend.is_personal(&subject) {
                continue;
            }
            let known: Vec<Item> =
                alike.iter().flat_map(|&(_, at)| self.items(lists[at]).flatten()).collect();
            let mut scores = blend.scores(&subject, &known, scratch).into_iter();
            for &(_, at) in alike {
                answers[at] = Some(
                    self.items(lists[at]).map(|item| item.and_then(|_| scores.next())).collect(),
                );
            }
        }
        answers
    }

    /// Each item's number of users.
    pub fn popularity(&self, list: &ShownList) -> Vec<f32> {
        let popularity = self.blend.interactions.popularity();
        self.items(list).map(|item| item.map_or(0.0, |item| popularity.of(item) as f32)).collect()
    }
}
