//! A user's own items, by how often and how lately.

use super::SparseSum;
use crate::data::interactions::{History, Interactions, SECOND};
use crate::math::Item;

/// An event of this many horizons ago counts half...
const HALF_AGE: f32 = 8.0;
/// ...and each later visit leaves it this share, which orders the events of one session.
const VISIT_DECAY: f32 = 0.97;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeats {
    /// In microseconds.
    half_age: f32,
}

impl Repeats {
    pub fn new(interactions: &Interactions) -> Self {
        Self {
            half_age: interactions
                .horizon
                .map_or(f32::INFINITY, |seconds| HALF_AGE * seconds as f32 * SECOND as f32),
        }
    }

    /// The liked items in the order of their numbers, from above 1 up to 2 for the best. Ages count
    /// from the user's last event.
    pub fn scores(self, history: &History, sum: &mut SparseSum) -> Vec<(Item, f32)> {
        let count = |item: Item| {
            let at = history.liked.binary_search(&item).ok().filter(|_| history.events.is_none());
            history.counts.zip(at).map_or(1.0, |(counts, at)| counts[at] as f32)
        };
        let (events, mut kept) = (history.in_order(), 1.0f32);
        let latest = events.last().map_or(0, |event| event.time);
        for visit in events.chunk_by(|a, b| a.time == b.time).rev() {
            let age = latest.abs_diff(visit[0].time) as f32 / self.half_age;
            sum.add_all(
                visit.iter().map(|event| (event.item, count(event.item))),
                kept / (1.0 + age),
            );
            // With a floor, so that how often still counts long ago.
            kept = (kept * VISIT_DECAY).max(0.05);
        }
        let mut scores = sum.take();
        let best = scores.iter().map(|score| score.1).fold(f32::MIN_POSITIVE, f32::max);
        scores.iter_mut().for_each(|(_, score)| *score = 1.0 + *score / best);
        scores
    }
}
