//! Trends that follow positives one by one, at the pace of those that the model holds.
//!
//! An item's sums fade only when they are read. Each positive makes every other item's shares a
//! little smaller, and working all of them out again would cost a pass over the catalogue. So the
//! leading and the lately liked items are worked out often, and the rest seldom. Both happen at
//! fixed counts of actions, so the result does not depend on how those were batched, and replicas
//! agree.

use std::ops::Range;
use std::sync::Arc;

use super::{Baseline, HALF_LIVES, SHARE_HALF_LIVES, Sums, Trends, left, user_weight};
use crate::data::interactions::{Interaction, Interactions};
use crate::math::Item;

/// So many of each order lead. It is five times the candidates that a list takes from it.
const LEADING: usize = 256;
/// An action pays for working out so many of the leading items, and so many of all.
const LEADING_AN_ACTION: usize = 32;
const ALL_AN_ACTION: usize = 8;

const SHARES: usize = SHARE_HALF_LIVES.len();

/// A user's standing positives of one item.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Likings {
    pub events: u32,
    pub first: i64,
    pub last: i64,
}

/// What the latest of them adds to the item's shares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vote {
    /// Where the positives of its time lie among all.
    ranks: Range<u32>,
    user_weight: f32,
    is_newcomers: bool,
}

#[derive(Clone, Copy, Debug)]
struct FadingSums {
    sums: Sums,
    /// The number of positives that they have faded up to.
    faded_at: u32,
    /// The numbers up to the item's first and its last, which would be slow to look up each time.
    ranks: [u32; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct LiveTrends {
    pub trends: Trends,
    held: Arc<Interactions>,
    baseline: Baseline,
    sums: Vec<FadingSums>,
    /// For each positive since the model's, the latest time so far.
    times: Vec<i64>,
    /// The items whose place is in the trends' `moved`.
    moved: Vec<Item>,
    /// What is left of a share after one more positive.
    fading: [f32; SHARES],
    /// The actions until all items are worked out again, and until the moved ones are.
    countdowns: [usize; 2],
    /// Whether that will happen before anyone looks, so that nothing need be worked out till then.
    is_unseen: [bool; 2],
}

impl LiveTrends {
    /// `None` unless `held` has trends.
    pub fn new(held: &Arc<Interactions>) -> Option<Self> {
        let (trends, baseline, sums) = Trends::with_sums(held, i64::MAX, held.horizon?);
        let times = &held.timeline().times;
        let fading_sums = |sums: Sums| {
            let rank = |time| times.partition_point(|&other| other <= time) as u32;
            FadingSums {
                sums,
                faded_at: times.len() as u32,
                ranks: [sums.first, sums.last].map(rank),
            }
        };
        let mut live = Self {
            fading: SHARE_HALF_LIVES.map(|life| left(1, HALF_LIVES[life], baseline.pace)),
            sums: sums.into_iter().map(fading_sums).collect(),
            trends,
            held: held.clone(),
            baseline,
            times: Vec::new(),
            moved: Vec::new(),
            countdowns: [0; 2],
            is_unseen: [false; 2],
        };
        live.trends.is_moved = vec![false; held.items];
        Some(live)
    }

    pub fn add_item(&mut self) {
        self.sums.push(FadingSums { sums: Sums::NONE, faded_at: 0, ranks: [0; 2] });
        self.trends.items.push(Default::default());
        self.trends.is_moved.push(false);
    }

    /// Counts a positive at `time` among all, which fades the others; unless it follows the same
    /// user's `last` vote for the item at once. One account could otherwise fade all items but its
    /// own.
    pub fn add_positive(&mut self, time: i64, last: Option<&Vote>) {
        self.trends.latest = self.trends.latest.max(time);
        let age = last.map(|vote| (self.positives() - vote.ranks.end) as f32);
        if age.is_some_and(|age| age <= HALF_LIVES[0] * self.baseline.pace) {
            return;
        }
        self.times.push(self.trends.latest);
        let held = &self.held.timeline().times;
        let rank = Trends::present_rank(held.len() + self.times.len());
        let back = held.iter().chain(&self.times).nth_back(rank);
        self.trends.present = back.copied().unwrap_or(time);
        self.baseline.totals.iter_mut().zip(self.fading).for_each(|(total, left)| *total *= left);
    }

    /// The vote of a positive at `time`, by a user with these `events`. `is_newest` says that it is
    /// the one that was just added.
    pub fn vote(&self, time: i64, events: &[Interaction], is_newest: bool) -> Vote {
        let (all, Trends { present, horizon, .. }) = (self.positives(), &self.trends);
        let ranks = match is_newest && time >= self.trends.latest {
            true => all - 1..all,
            false => {
                let until = self.up_to(time).max(1);
                self.up_to(time.saturating_sub(1)).min(until - 1)..until
            }
        };
        let first = events.first().map_or(time, |first| first.time);
        let is_newcomers = (time.abs_diff(first) as f32) < *horizon;
        Vote { ranks, user_weight: user_weight(events, *present, *horizon), is_newcomers }
    }

    /// The vote that the model's trends count for a positive at `time`, among its user's held
    /// `events`.
    pub fn held_vote(&self, time: i64, events: &[Interaction]) -> Vote {
        let (held, vote) =
            (self.held.trends().expect("it had them"), self.vote(time, events, false));
        let end = vote.ranks.end.min(self.held.timeline().times.len() as u32);
        let user_weight = user_weight(events, held.present, held.horizon);
        Vote { ranks: vote.ranks.start.min(end - 1)..end, user_weight, ..vote }
    }

    /// Counts a user's likings of `item` in, or with a `sign` of -1 out.
    pub fn count(&mut self, item: Item, likings: Likings, vote: &Vote, sign: i32) {
        let (now, pace, mut sums) = (self.positives(), self.baseline.pace, self.faded(item));
        let Range { start, end } = vote.ranks;
        for (at, life) in SHARE_HALF_LIVES.into_iter().enumerate() {
            let share = match end - start {
                1 if end == now => 1.0 - self.fading[at],
                tied => {
                    let left = |rank: u32| left((now - rank) as usize, HALF_LIVES[life], pace);
                    (left(end) - left(start)) / tied as f32
                }
            };
            let share = sign as f32 * share * Sums::part(at, vote.user_weight, vote.is_newcomers);
            // What is taken out was counted in bins, and so is not quite what went in.
            let share = share.max(-sums.shares[at]);
            sums.shares[at] += share;
            let total = &mut self.baseline.totals[at];
            *total = (*total + share).max(sums.shares[at]).max(f32::MIN_POSITIVE);
        }
        let add =
            |count: &mut u32, more: u32| *count = count.saturating_add_signed(sign * more as i32);
        add(&mut sums.users, 1);
        add(&mut sums.events, likings.events);
        add(&mut sums.repeaters, u32::from(likings.first != likings.last));
        self.baseline.pairs = self.baseline.pairs.saturating_add_signed(sign as isize);
        let mut ranks = self.sums[item.at()].ranks;
        if likings.first < sums.first {
            (sums.first, ranks[0]) = (likings.first, self.up_to(likings.first));
        }
        if likings.last >= sums.last {
            (sums.last, ranks[1]) = (likings.last, end.max(ranks[1]));
        }
        self.sums[item.at()] = FadingSums { sums, faded_at: now, ranks };
    }

    /// Shows what an action did to `item`. Nobody looks until `following` more have been shown.
    pub fn step(&mut self, item: Item, following: usize) {
        self.countdowns = self.countdowns.map(|left| left.saturating_sub(1));
        if self.countdowns[0] == 0 {
            self.countdowns = [(self.sums.len() / ALL_AN_ACTION).max(1), 0];
            self.is_unseen[0] = following >= self.countdowns[0];
            if !self.is_unseen[0] {
                self.work_out_all();
            }
        }
        if self.is_unseen[0] {
            return;
        }
        if self.countdowns[1] > 0 {
            return self.show(item);
        }
        self.mark(item);
        self.countdowns[1] = (self.moved.len() / LEADING_AN_ACTION).max(1);
        self.is_unseen[1] = following >= self.countdowns[1];
        if !self.is_unseen[1] {
            for at in 0..self.moved.len() {
                self.work_out(self.moved[at]);
            }
            self.trends.moved = self.trends.sorted(self.moved.iter().copied());
            self.trends.find_best();
        }
    }

    /// Moves `item` to its place.
    pub fn show(&mut self, item: Item) {
        self.mark(item);
        if !self.is_unseen[1] {
            self.trends.take_out(item);
            self.work_out(item);
            self.trends.put_in(item);
            self.trends.find_best();
        }
    }

    fn work_out_all(&mut self) {
        let items = (0..self.sums.len() as u32).map(Item);
        items.clone().for_each(|item| self.work_out(item));
        self.trends.orders = self.trends.sorted(items);
        self.moved.drain(..).for_each(|item| self.trends.is_moved[item.at()] = false);
        let leading = self.trends.orders.iter().flat_map(|order| order.iter().take(LEADING));
        Vec::from_iter(leading.copied()).into_iter().for_each(|item| self.mark(item));
    }

    fn mark(&mut self, item: Item) {
        if !std::mem::replace(&mut self.trends.is_moved[item.at()], true) {
            self.moved.push(item);
        }
    }

    fn work_out(&mut self, item: Item) {
        let FadingSums { sums, ranks, .. } = self.sums[item.at()];
        let after = ranks.map(|rank| (self.positives() - rank) as usize);
        let sums = if sums.users == 0 { sums } else { self.faded(item) };
        self.trends.items[item.at()] =
            self.baseline.trend(&sums, (self.trends.present, self.trends.horizon), after);
    }

    fn faded(&self, item: Item) -> Sums {
        let FadingSums { mut sums, faded_at, .. } = self.sums[item.at()];
        let age = (self.positives() - faded_at) as usize;
        let left = HALF_LIVES.map(|life| left(age, life, self.baseline.pace));
        sums.shares.iter_mut().zip(SHARE_HALF_LIVES).for_each(|(share, life)| *share *= left[life]);
        sums
    }

    fn positives(&self) -> u32 {
        (self.held.timeline().times.len() + self.times.len()) as u32
    }

    /// The number of positives up to `time`.
    fn up_to(&self, time: i64) -> u32 {
        let count = |times: &[i64]| match times {
            [.., last] if *last <= time => times.len(),
            [first, ..] if *first > time => 0,
            _ => times.partition_point(|&other| other <= time),
        };
        (count(&self.held.timeline().times) + count(&self.times)) as u32
    }
}
