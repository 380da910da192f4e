//! Which rows add up to a query or an item's vector. This is all that tells factor scorers apart.

use std::borrow::Cow;
use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use crate::Result;
use crate::data::TrainSet;
use crate::data::feature::{Term, sum_rows};
use crate::data::interactions::{Interaction, recent};
use crate::math::random::{self, Stream};
use crate::math::{Csr, Gru, Item, Table, rows};
use crate::score::{AttributeRows, Factors, Form, QueryEncoder};
use crate::train::recipe::{Embedding, Encoding};
use crate::train::sample::TrainingExample;

/// How often a described user or item trains without its id, so that attributes learn to stand in
/// for it, and how often an example trains without its context, so that a request may have none.
const ANONYMOUS_SHARE: f32 = 0.25;

/// The table's rows are the users', the items', the item attributes', and then those of user
/// attributes and context.
pub(super) struct Encoder<'a> {
    pub embedding: Embedding,
    train_set: &'a TrainSet<'a>,
    counts: &'a [u32],
    item_terms: Option<&'a Csr<Term>>,
    sequences: Option<Cow<'a, Csr<Interaction>>>,
    pub items: Range<usize>,
    subjects: Range<usize>,
}

impl<'a> Encoder<'a> {
    pub fn new(train_set: &'a TrainSet, embedding: Embedding) -> Self {
        let TrainSet { dataset, interactions, .. } = train_set;
        let by_history = embedding.encoding.reads_history();
        let users = if by_history { 0 } else { interactions.users() };
        let items = users..users + interactions.items;
        let features = embedding.attributes.then_some(&dataset.features);
        let first_subject = items.end + features.map_or(0, |features| features.item_rows());
        Self {
            embedding,
            train_set,
            counts: &interactions.popularity().counts,
            item_terms: features.map(|_| dataset.item_terms()),
            sequences: by_history.then(|| interactions.sequences()),
            subjects: first_subject
                ..first_subject + features.map_or(0, |features| features.subject_rows()),
            items,
        }
    }

    /// The rows before training. A dot product's bias is one more column, against a 1 in the query.
    pub fn initial_rows(&self, seed: u64) -> Result<Table> {
        let Embedding { factors, .. } = self.embedding;
        let length = if self.is_cosine() { 1.0 } else { 0.2 };
        let spread = length * (3.0 / factors as f32).sqrt();
        let mut table = Table::random(
            self.subjects.end,
            factors + usize::from(!self.is_cosine()),
            spread,
            seed,
            "rows",
        )?;
        table.par_rows_mut().enumerate().for_each(|(number, row)| {
            row[factors..].fill(0.0);
            if number >= self.items.end {
                rows::scale(row, 0.1);
            } else if self.is_cosine() {
                rows::normalize(row);
            }
        });
        Ok(table)
    }

    pub fn is_cosine(&self) -> bool {
        self.embedding.temperature.is_some()
    }

    /// What a dot product of two vectors is multiplied by.
    pub fn scale(&self) -> f32 {
        self.embedding.temperature.map_or(1.0, f32::recip)
    }

    /// Whether an item's row is already its vector.
    pub fn items_are_rows(&self) -> bool {
        self.item_terms.is_none()
            && !(self.is_cosine() && matches!(self.embedding.encoding, Encoding::Graph { .. }))
    }

    /// Adds the terms of an example's query to `summed`, and returns what a recurrent unit is to
    /// read for it. A history holds only what came strictly before the positive.
    pub fn query_terms(
        &self,
        example: &TrainingExample,
        stream: &mut Stream,
        summed: &mut Vec<Term>,
    ) -> &[Interaction] {
        let (mut attributes, mut context, mut named) = (&[][..], &[][..], true);
        if self.embedding.attributes {
            attributes = self.train_set.dataset.user_terms(example.user);
            context = if stream.random::<f32>() < ANONYMOUS_SHARE { &[] } else { example.context };
            named =
                attributes.len() + context.len() == 0 || stream.random::<f32>() >= ANONYMOUS_SHARE;
        }
        let described = attributes
            .iter()
            .chain(context)
            .map(|term| Term { row: self.subjects.start as u32 + term.row, ..*term });
        let earlier = self.sequences.as_ref().filter(|_| named).map_or(&[][..], |sequences| {
            let now = example.time;
            let events = sequences.row(example.user.at());
            &events[..events.partition_point(|event| event.time < now)]
        });
        let term = |(item, weight)| Term { row: self.row(item), weight };
        match self.embedding.encoding {
            Encoding::Recency { decay, .. } => {
                summed.extend(described.chain(recent(earlier, decay).map(term)))
            }
            Encoding::Recurrent { .. } => {
                summed.extend(described);
                return earlier;
            }
            _ => summed.extend(
                described.chain(named.then_some(Term { row: example.user.0, weight: 1.0 })),
            ),
        }
        &[]
    }

    /// The terms of an item. During a `step`, some described items go without their id.
    #[inline]
    pub fn item_terms(&self, item: Item, step: Option<u64>) -> impl Iterator<Item = Term> {
        let described = self.item_terms.map_or(&[][..], |terms| terms.row(item.at()));
        let hidden = |step| {
            (random::word(step, "", &[item.0.into()]) as f32) < ANONYMOUS_SHARE * u64::MAX as f32
        };
        let named =
            described.is_empty() || (self.counts[item.at()] > 0 && !step.is_some_and(hidden));
        let id = named.then(|| Term { row: self.row(item), weight: 1.0 });
        id.into_iter().chain(
            described.iter().map(|term| Term { row: self.items.end as u32 + term.row, ..*term }),
        )
    }

    #[inline]
    pub fn row(&self, item: Item) -> u32 {
        self.items.start as u32 + item.0
    }

    /// Writes an item's vector over `vector`.
    pub fn item_vector(&self, table: &Table, item: Item, step: Option<u64>, vector: &mut [f32]) {
        sum_rows(table, self.item_terms(item, step), vector);
        if self.is_cosine() {
            rows::normalize(vector);
        }
    }

    /// Every item's vector, as wide as the table; zeros for one that nothing is known of.
    pub fn item_vectors(&self, table: &Table) -> Result<Table> {
        let mut vectors = Table::zeros(self.items.len(), table.width())?;
        let known = vectors.par_rows_mut().enumerate().filter(|(item, _)| self.knows(*item));
        known.for_each(|(item, vector)| self.item_vector(table, Item(item as u32), None, vector));
        Ok(vectors)
    }

    fn knows(&self, item: usize) -> bool {
        self.counts[item] > 0 || self.item_terms.is_some_and(|terms| !terms.row(item).is_empty())
    }

    /// The scorer that `table` stands for.
    pub fn factors(&self, table: &Table, gru: Option<&Gru>) -> Result<Factors> {
        let width = self.embedding.factors;
        let vectors = self.item_vectors(table)?;
        let mut bias: Vec<f32> =
            (0..vectors.len()).map(|item| *vectors.row(item).get(width).unwrap_or(&0.0)).collect();
        let least = bias.iter().copied().fold(0.0, f32::min);
        (0..bias.len()).filter(|&item| !self.knows(item)).for_each(|item| bias[item] = least);

        let items = vectors.narrowed(0..vectors.len(), width)?;
        let encoder = match (self.embedding.encoding, gru) {
            (_, Some(gru)) => QueryEncoder::Recurrent(gru.clone()),
            (Encoding::Recency { decay, .. }, _) => QueryEncoder::Recent { decay },
            _ => QueryEncoder::User,
        };
        // A row that no positive trained is noise: an item has its attributes instead, a user
        // nothing.
        let by_history = self.embedding.encoding.reads_history();
        let mut queries = table
            .narrowed(if by_history { self.items.clone() } else { 0..self.items.start }, width)?;
        let liked = &self.train_set.interactions.liked;
        queries.par_rows_mut().enumerate().for_each(|(at, row)| match by_history {
            true if self.counts[at] == 0 => row.copy_from_slice(items.row(at)),
            false if liked.row(at).is_empty() => row.fill(0.0),
            _ => {}
        });
        let described = || {
            let items = table.narrowed(self.items.end..self.subjects.start, table.width())?;
            Ok(AttributeRows { subjects: table.narrowed(self.subjects.clone(), width)?, items })
        };
        let described = self.embedding.attributes.then(described).transpose()?;
        let form = if self.is_cosine() { Form::Cosine { scale: self.scale() } } else { Form::Dot };
        Ok(Factors { form, encoder, queries, items, bias, described, fold: Default::default() })
    }
}
