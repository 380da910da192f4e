//! One user's part of the interactions. Events with equal times are a set: none is before another.

use std::borrow::Cow;

use super::Interaction;
use crate::math::Item;

/// Older events than this many weigh next to nothing.
pub(crate) const MAX_RECENT: usize = 30;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History<'a> {
    pub liked: &'a [Item],
    pub weights: Option<&'a [f32]>,
    pub times: Option<&'a [i64]>,
    /// Of positives, where `events` are not kept.
    pub counts: Option<&'a [u32]>,
    pub rejected: &'a [Item],
    /// The positives, the oldest first, where they are kept.
    pub events: Option<&'a [Interaction]>,
}

impl<'a> History<'a> {
    #[inline]
    pub fn has_seen(&self, item: Item) -> bool {
        self.liked.binary_search(&item).is_ok() || self.rejected.binary_search(&item).is_ok()
    }

    /// How many items were acted on.
    #[inline]
    pub fn len(&self) -> usize {
        self.liked.len() + self.rejected.len()
    }

    /// Everything acted on, in order.
    pub fn seen(&self) -> Vec<Item> {
        let mut seen = [self.liked, self.rejected].concat();
        // Two sorted runs, which a stable sort merges in one pass.
        seen.sort();
        seen
    }

    /// The positives with their weights.
    #[inline]
    pub fn weighted(self) -> impl ExactSizeIterator<Item = (Item, f32)> + Clone + 'a {
        let weight = move |at: usize| self.weights.map_or(1.0, |weights| weights[at]);
        self.liked.iter().enumerate().map(move |(at, &item)| (item, weight(at)))
    }

    /// Each liked item at the last time that it was, by item.
    pub fn pairs(&self) -> impl Iterator<Item = Interaction> {
        let time = |at: usize| self.times.map_or(0, |times| times[at]);
        self.weighted().enumerate().map(move |(at, (item, weight))| Interaction {
            time: time(at),
            item,
            weight,
        })
    }

    /// The positives, the oldest first; without events, each item once.
    pub fn in_order(&self) -> Cow<'a, [Interaction]> {
        self.latest(usize::MAX)
    }

    /// The end of [`Self::in_order`].
    pub fn latest(&self, count: usize) -> Cow<'a, [Interaction]> {
        if let Some(events) = self.events {
            return events[events.len().saturating_sub(count)..].into();
        }
        let (mut pairs, age) =
            (Vec::from_iter(self.pairs()), |it: &Interaction| (it.time, it.item));
        if let Some(older) = pairs.len().checked_sub(count).filter(|&older| older < pairs.len()) {
            pairs.select_nth_unstable_by_key(older, age);
            pairs.drain(..older);
        }
        pairs.sort_unstable_by_key(age);
        pairs.into()
    }
}

/// A [`History`] that is put together for one request.
#[derive(Default)]
pub(crate) struct OwnedHistory {
    liked: Vec<Item>,
    weights: Vec<f32>,
    times: Vec<i64>,
    counts: Vec<u32>,
    rejected: Vec<Item>,
    events: Option<Vec<Interaction>>,
}

impl OwnedHistory {
    /// Of these events alone, the oldest first.
    pub fn of(events: &[Interaction]) -> Self {
        Self::joined(History { events: Some(&[]), ..History::default() }, events, &[])
    }

    /// `held` without the `disliked` items, and then `added`. A repeated pair keeps the later time
    /// and the greater weight.
    pub fn joined(held: History, added: &[Interaction], disliked: &[Item]) -> Self {
        let stays = |event: &Interaction| !disliked.contains(&event.item);
        let counted = held
            .pairs()
            .enumerate()
            .map(|(at, pair)| (pair, held.counts.map_or(1, |counts| counts[at])));
        let mut pairs: Vec<_> = counted
            .filter(|(pair, _)| stays(pair))
            .chain(added.iter().map(|&event| (event, 1)))
            .collect();
        pairs.sort_by_key(|(pair, _)| pair.item);
        let mut all = Self::default();
        for repeats in pairs.chunk_by(|a, b| a.0.item == b.0.item) {
            all.liked.push(repeats[0].0.item);
            all.weights.push(repeats.iter().map(|it| it.0.weight).fold(0.0, f32::max));
            all.times.push(repeats.iter().map(|it| it.0.time).fold(i64::MIN, i64::max));
            all.counts.push(repeats.iter().map(|it| it.1).sum());
        }
        all.rejected = [held.rejected, disliked].concat();
        all.rejected.retain(|item| all.liked.binary_search(item).is_err());
        all.rejected.sort_unstable();
        all.rejected.dedup();
        all.events = held.events.map(|events| {
            let mut events: Vec<_> =
                events.iter().copied().filter(stays).chain(added.iter().copied()).collect();
            events.sort_by_key(|event| event.time);
            events
        });
        all
    }

    pub fn view(&self) -> History<'_> {
        History {
            liked: &self.liked,
            weights: Some(&self.weights),
            times: Some(&self.times),
            counts: Some(&self.counts),
            rejected: &self.rejected,
            events: self.events.as_deref(),
        }
    }
}

/// The last of `events`, the latest first. Each step back in time multiplies a weight by `decay`.
pub(crate) fn recent(
    events: &[Interaction],
    decay: f32,
) -> impl Iterator<Item = (Item, f32)> + Clone {
    let mut latest = (events.last().map_or(0, |event| event.time), 1.0);
    events.iter().rev().take(MAX_RECENT).map(move |event| {
        if event.time != latest.0 {
            latest = (event.time, latest.1 * decay);
        }
        (event.item, event.weight * latest.1)
    })
}
