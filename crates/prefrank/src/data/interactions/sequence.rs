//! Histories in order. Events with equal times are a set: none is before another.

use super::{History, Interactions};
use crate::math::{Csr, Item, User};

/// Older items than this many weigh next to nothing.
pub(crate) const MAX_RECENT: usize = 30;

/// A positive at the last time that it happened.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Interaction {
    pub time: i64,
    pub item: Item,
    pub weight: f32,
}

/// Each user's positives, the oldest first.
pub(crate) type Sequences = Csr<Interaction>;

impl History<'_> {
    /// The positives, the oldest first.
    pub fn in_order(&self) -> Vec<Interaction> {
        let mut events: Vec<Interaction> = self.events().collect();
        events.sort_by_key(|event| event.time);
        events
    }

    /// As much of the end of [`Self::in_order`] as [`recent`] reads.
    pub fn latest(&self) -> Vec<Interaction> {
        let (mut events, age) =
            (Vec::from_iter(self.events()), |it: &Interaction| (it.time, it.item));
        if let Some(older) = events.len().checked_sub(MAX_RECENT) {
            events.select_nth_unstable_by_key(older, age);
            events.drain(..older);
        }
        events.sort_unstable_by_key(age);
        events
    }

    /// The positives and `added`, by item. A repeat keeps the later time and the greater weight.
    pub fn joined(&self, added: &[Interaction]) -> Vec<Interaction> {
        let mut events: Vec<Interaction> = self.events().chain(added.iter().copied()).collect();
        events.sort_by_key(|event| event.item);
        events.dedup_by(|repeat, kept| {
            let same = repeat.item == kept.item;
            if same {
                (kept.time, kept.weight) =
                    (kept.time.max(repeat.time), kept.weight.max(repeat.weight));
            }
            same
        });
        events
    }

    /// The positives, by item.
    pub fn events(&self) -> impl Iterator<Item = Interaction> {
        let time = |at: usize| self.times.map_or(0, |times| times[at]);
        self.weighted().enumerate().map(move |(at, (item, weight))| Interaction {
            time: time(at),
            item,
            weight,
        })
    }
}

impl Interactions {
    pub fn sequences(&self) -> Sequences {
        Csr::build(
            self.users(),
            || (),
            |(), user, out| out.extend(self.history(User(user as u32)).in_order()),
        )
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
