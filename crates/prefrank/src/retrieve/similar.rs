//! Items like an item, and users for an item.

use rayon::prelude::*;

use super::scan::{self, Query};
use super::{Barred, Panels, Part, Retriever, Top};
use crate::math::made_once;
use crate::number::{Item, User};
use crate::preference::History;
use crate::scorer::{Scorer, SparseSum, Subject};

impl Retriever {
    /// The `k` items most like each of `items`: the weighted mean, over the parts, of the cosine of
    /// two vectors or the strength of a link relative to the item's strongest.
    pub fn similar(
        &self,
        items: &[Item],
        k: usize,
        barred: Option<&Barred>,
    ) -> Vec<Vec<(Item, f32)>> {
        let panels = made_once(&self.directions, || {
            let direction = |item| {
                // The vector of an item that nobody liked says nothing.
                let bar = if self.describes(Item(item as u32)) { 0.0 } else { f32::NEG_INFINITY };
                std::iter::once(bar).chain(self.direction(item, |_| 1.0))
            };
            Panels::new(self.preferences.items, self.width(), direction)
        });
        let batches = items.par_chunks(scan::BATCH).flat_map_iter(|items| {
            let scratch = &mut self.scratch();
            let job = |&item: &Item| (self.likeness(item, scratch), Top::new(k));
            let mut jobs: Vec<_> = items.iter().map(job).collect();
            scan::scan(panels, barred, &mut jobs);
            // Without vectors, an item with no link is not known to be alike at all.
            let alike = |&(_, score): &(u32, f32)| self.width() > 0 || score > 0.0;
            let best =
                move |top: Top| top.finish().filter(alike).map(|(item, score)| (Item(item), score));
            jobs.into_iter().map(move |job| best(job.1).collect())
        });
        batches.collect()
    }

    /// Whether the parts have learnt anything about an item.
    pub fn describes(&self, item: Item) -> bool {
        let by_attributes = |part: &Part| match &*part.scorer {
            Scorer::Factors(factors) => {
                factors.described.is_some()
                    && factors.items.row(item.at()).iter().any(|&value| value != 0.0)
            }
            Scorer::Links(links) => !links.targets.row(item.at()).is_empty(),
        };
        self.preferences.popularity().of(item) > 0 || self.parts.iter().any(by_attributes)
    }

    /// What scores other items by how like `item` they are, given their directions.
    pub fn likeness(&self, item: Item, scratch: &mut SparseSum) -> Query {
        let users = self.preferences.popularity().of(item);
        let sway = |part: &Part| part.weight_at(users) * part.scorer.span();
        let total = self.parts.iter().map(sway).sum::<f32>().max(f32::MIN_POSITIVE);
        let vector = self.direction(item.at(), |part| sway(part) / total).collect();
        let mut query = Query { vector, additions: Vec::new() };
        for part in &self.parts {
            let Some(links) = part.scorer.links() else { continue };
            let mut scores =
                links.scores(&History { liked: &[item], ..History::default() }, scratch);
            scores.iter_mut().for_each(|(_, score)| *score *= sway(part) / total);
            query.additions.push(scores);
        }
        query.leave_out([item]);
        query
    }

    pub fn padded_direction(&self, item: Item) -> Vec<f32> {
        let vector = self.direction(item.at(), |_| 1.0).collect();
        Query { vector, additions: Vec::new() }.padded().vector
    }

    /// An item's vectors, each at the length that `length` gives for its part.
    fn direction(&self, item: usize, length: impl Fn(&Part) -> f32) -> impl Iterator<Item = f32> {
        self.factors().flat_map(move |(part, factors)| {
            let row = &factors.items.row(item)[..factors.width()];
            let scale =
                length(part) / row.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            row.iter().map(move |value| value * scale)
        })
    }

    /// For each of `items`, the `k` users in whose own lists it scores highest.
    pub fn audience<'s>(
        &self,
        items: &[Item],
        k: usize,
        include_seen: bool,
        subject: impl Fn(User) -> Subject<'s> + Sync,
    ) -> Vec<Vec<(User, f32)>> {
        let empty = || vec![Top::new(k); items.len()];
        let offer = |(mut tops, mut scratch): (Vec<Top>, _), user| {
            let subject = subject(User(user));
            if !subject.history.liked.is_empty() {
                let query = self.query(&subject, include_seen, &mut scratch);
                for (top, &item) in tops.iter_mut().zip(items) {
                    top.offer(user, query.score(self.panels(&subject), item));
                }
            }
            (tops, scratch)
        };
        let merge = |mut tops: Vec<Top>, later| {
            tops.iter_mut().zip(later).for_each(|(top, later)| top.merge(later));
            tops
        };
        let users = (0..self.preferences.users() as u32).into_par_iter().with_min_len(1024);
        let tops = users
            .fold(|| (empty(), self.scratch()), offer)
            .map(|(tops, _)| tops)
            .reduce(empty, merge);
        tops.into_iter()
            .map(|top| top.finish().map(|(user, score)| (User(user), score)).collect())
            .collect()
    }
}
