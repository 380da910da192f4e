//! Histories in order. Events with equal times are a set: none is before another.

use super::{History, Preferences};
use crate::math::Jagged;
use crate::number::{Item, User};

/// Older items than this many weigh next to nothing.
pub(crate) const MAX_RECENT: usize = 30;

/// A positive at the last time that it happened.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moment {
    pub time: i64,
    pub item: Item,
    pub weight: f32,
}

/// Each user's positives, the oldest first.
pub(crate) type Sequences = Jagged<Moment>;

impl History<'_> {
    /// The positives, the oldest first.
    pub fn in_order(&self) -> Vec<Moment> {
        let mut moments: Vec<Moment> = self.moments().collect();
        moments.sort_by_key(|moment| moment.time);
        moments
    }

    /// As much of the end of [`Self::in_order`] as [`recent`] reads.
    pub fn latest(&self) -> Vec<Moment> {
        let (mut moments, age) = (Vec::from_iter(self.moments()), |it: &Moment| (it.time, it.item));
        if let Some(older) = moments.len().checked_sub(MAX_RECENT) {
            moments.select_nth_unstable_by_key(older, age);
            moments.drain(..older);
        }
        moments.sort_unstable_by_key(age);
        moments
    }

    /// The positives and `added`, by item. A repeat keeps the later time and the greater weight.
    pub fn joined(&self, added: &[Moment]) -> Vec<Moment> {
        let mut moments: Vec<Moment> = self.moments().chain(added.iter().copied()).collect();
        moments.sort_by_key(|moment| moment.item);
        moments.dedup_by(|repeat, kept| {
            let same = repeat.item == kept.item;
            if same {
                (kept.time, kept.weight) =
                    (kept.time.max(repeat.time), kept.weight.max(repeat.weight));
            }
            same
        });
        moments
    }

    /// The positives, by item.
    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        let time = |at: usize| self.times.map_or(0, |times| times[at]);
        self.weighted().enumerate().map(move |(at, (item, weight))| Moment {
            time: time(at),
            item,
            weight,
        })
    }
}

impl Preferences {
    pub fn sequences(&self) -> Sequences {
        Jagged::build(
            self.users(),
            || (),
            |(), user, out| out.extend(self.history(User(user as u32)).in_order()),
        )
    }
}

/// The last of `moments`, the latest first. Each step back in time multiplies a weight by `decay`.
pub(crate) fn recent(moments: &[Moment], decay: f32) -> impl Iterator<Item = (Item, f32)> + Clone {
    let mut latest = (moments.last().map_or(0, |moment| moment.time), 1.0);
    moments.iter().rev().take(MAX_RECENT).map(move |moment| {
        if moment.time != latest.0 {
            latest = (moment.time, latest.1 * decay);
        }
        (moment.item, moment.weight * latest.1)
    })
}
