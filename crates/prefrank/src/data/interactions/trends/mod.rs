//! What is popular at a moment, from the positives up to it and no others.
//!
//! A positive fades by the number of positives that came after it, not by the clock. A night, a
//! holiday or a stray time then fades nothing, and a share means the same at any traffic. Each user
//! counts once for an item, at their latest event, so no one account can make it trend.

mod live;
mod orders;

pub(super) use live::{Likings, LiveTrends, Vote};

use super::{Interaction, Interactions, SECOND};
use crate::math::{Item, fast_ln_1p};

/// In horizons. Together they span an hour's spike and a season.
pub(crate) const HALF_LIVES: [f32; 6] = [1.0 / 32.0, 0.125, 0.5, 2.0, 8.0, 32.0];
/// Each half-life's part in the expected share of an item.
const MIXTURE: [f32; 6] = [0.2, 0.2, 0.2, 0.2, 0.1, 0.1];
/// The half-life of each of an item's shares: every one, and then among users and among newcomers.
const SHARE_HALF_LIVES: [usize; 8] = [0, 1, 2, 3, 4, 5, 2, 3];
/// Ages are cut into bins that grow by this factor, so that a decay is looked up.
const BIN_GROWTH: f32 = 1.06;
/// The present is this many positives before the last, or a hundredth of all, which a few late
/// times cannot move.
const PRESENT_RANK: usize = 20;

#[derive(Clone, Debug)]
pub(crate) struct Trends {
    /// The time that ages count from, and that of the last positive.
    pub present: i64,
    pub latest: i64,
    /// In microseconds.
    pub horizon: f32,
    pub items: Vec<ItemTrend>,
    /// How many of each user's positives had happened.
    pub lengths: Vec<u32>,
    /// The trend of the item that leads.
    pub best: ItemTrend,
    /// The liked items from the top. Those that have moved since are passed over there, and are in
    /// orders of their own.
    orders: [Vec<Item>; 3],
    is_moved: Vec<bool>,
    moved: [Vec<Item>; 3],
}

/// Shares and ages are on logarithmic scales. All are 0 for an item that nobody has liked yet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(crate) struct ItemTrend {
    /// Its share of the positives, at each half-life.
    pub shares: [f32; 6],
    /// A mixture of those: the score of `trending`.
    pub expected: f32,
    /// The share when a busy user's positives count less, and that among users' first positives.
    pub among_users: f32,
    pub among_newcomers: f32,
    /// Its share of all pairs.
    pub popularity: f32,
    /// In positives since its first and its last, and in time since its first.
    pub age: f32,
    pub idle: f32,
    pub clock_age: f32,
    /// The share of its users who came back to it.
    pub repeat_rate: f32,
    pub users: u32,
    pub events: u32,
}

#[derive(Clone, Copy, Debug)]
struct Sums {
    /// By half-life, then among users, then among newcomers.
    shares: [f32; 8],
    first: i64,
    last: i64,
    users: u32,
    repeaters: u32,
    events: u32,
    /// The user being counted, when they last liked it, and whether they count as a repeater.
    current: (usize, i64, bool),
}

/// What every item's sums are measured against.
#[derive(Clone, Debug)]
struct Baseline {
    /// Positives a horizon.
    pace: f32,
    /// Of all items' shares, and of their users.
    totals: [f32; 8],
    pairs: usize,
}

impl Sums {
    const NONE: Self = Self {
        shares: [0.0; 8],
        first: i64::MAX,
        last: i64::MIN,
        users: 0,
        repeaters: 0,
        events: 0,
        current: (usize::MAX, 0, false),
    };

    /// How much a user's positive counts toward a share.
    #[inline(always)]
    fn part(share: usize, user_weight: f32, is_newcomers: bool) -> f32 {
        match share {
            0..=5 => 1.0,
            7 if !is_newcomers => 0.0,
            _ => user_weight,
        }
    }
}

impl Baseline {
    /// `after` has the numbers of positives after its first and its last.
    fn trend(&self, of: &Sums, (present, horizon): (i64, f32), after: [usize; 2]) -> ItemTrend {
        let (&Self { pace, totals, .. }, pairs) = (self, self.pairs as f32);
        let [age, idle] = after.map(|positives| fast_ln_1p(32.0 * positives as f32 / pace));
        if of.users == 0 {
            return ItemTrend::default();
        }
        let share = |at: usize| of.shares[at] / totals[at];
        // Flat below about half a positive within the half-life, where counts are noise.
        let scaled =
            |share: f32, half_life: f32| fast_ln_1p(2.0 * pace * half_life.min(2.0) * share);
        ItemTrend {
            shares: std::array::from_fn(|at| scaled(share(at), HALF_LIVES[at])),
            expected: scaled((0..MIXTURE.len()).map(|at| MIXTURE[at] * share(at)).sum(), 1.0),
            among_users: scaled(share(6), 1.0),
            among_newcomers: scaled(share(7), 1.0),
            popularity: fast_ln_1p(1e4 * of.users as f32 / pairs),
            age,
            idle,
            clock_age: fast_ln_1p(32.0 * present.saturating_sub(of.first).max(0) as f32 / horizon),
            repeat_rate: of.repeaters as f32 / (of.users + 5) as f32,
            users: of.users,
            events: of.events,
        }
    }
}

impl Trends {
    /// `horizon` is in seconds.
    pub fn at(interactions: &Interactions, moment: i64, horizon: u64) -> Self {
        Self::with_sums(interactions, moment, horizon).0
    }

    fn with_sums(
        interactions: &Interactions,
        moment: i64,
        horizon: u64,
    ) -> (Self, Baseline, Vec<Sums>) {
        let (times, horizon) = (&interactions.timeline().times, horizon as f32 * SECOND as f32);
        let times = &times[..times.partition_point(|&time| time <= moment)];
        let back = |rank: usize| times.iter().nth_back(rank).copied().unwrap_or(0);
        let (latest, present) = (back(0), back(Self::present_rank(times.len())));
        // Positives a horizon, at the pace of the latest quarter.
        let earlier = times.partition_point(|&time| time < back(times.len() / 4));
        let elapsed =
            present.abs_diff(times.get(earlier.saturating_sub(1)).copied().unwrap_or(0)) as f32;
        let pace =
            ((times.len() - earlier) as f32 * horizon / elapsed.max(horizon / 256.0)).max(1.0);

        let (sums, lengths) = sums(interactions, moment, (present, horizon), &decays(times, pace));
        let mut totals = [f32::MIN_POSITIVE; 8];
        sums.iter().for_each(|of| {
            totals.iter_mut().zip(of.shares).for_each(|(total, share)| *total += share)
        });

        let baseline =
            Baseline { pace, totals, pairs: sums.iter().map(|of| of.users as usize).sum() };
        let after = |time| times.len() - times.partition_point(|&other| other <= time);
        let trend =
            |of: &Sums| baseline.trend(of, (present, horizon), [of.first, of.last].map(after));
        let items = sums.iter().map(trend).collect();
        let (best, orders, is_moved, moved) = Default::default();
        let mut trends =
            Self { present, latest, horizon, items, lengths, best, orders, is_moved, moved };
        trends.orders = trends.sorted((0..sums.len() as u32).map(Item));
        trends.find_best();
        (trends, baseline, sums)
    }

    fn present_rank(positives: usize) -> usize {
        PRESENT_RANK.min(positives / 100)
    }

    /// From 0 to 1. Items that have long faded stay in the order of their popularity.
    pub fn score(&self, item: Item) -> f32 {
        let of = |trend: &ItemTrend| trend.expected + 1e-5 * trend.popularity;
        (of(&self.items[item.at()]) / of(&self.best).max(f32::MIN_POSITIVE)).min(1.0)
    }
}

/// What is left of a positive after `age` more.
fn left(age: usize, half_life: f32, pace: f32) -> f32 {
    (-(age as f32) / (half_life * pace)).max(-100.0).exp2()
}

/// A busy user's positives count less among users.
fn user_weight(events: &[Interaction], present: i64, horizon: f32) -> f32 {
    let earlier =
        events.partition_point(|event| present.saturating_sub(event.time) as f32 > 2.0 * horizon);
    (1.0 + (events.len() - earlier) as f32).sqrt().recip()
}

/// Bins of time, the latest first: where each starts, and what a positive in it counts at each
/// half-life.
fn decays(times: &[i64], pace: f32) -> Vec<(i64, [f32; 6])> {
    let (mut bins, mut younger) = (Vec::new(), 0);
    while younger < times.len() {
        let wanted = (younger as f32 * BIN_GROWTH).max(younger as f32 + pace / 256.0) as usize;
        let start = times[(times.len() - 1).saturating_sub(wanted.max(younger))];
        let older = times.len() - times.partition_point(|&time| time < start);
        // The mean over the bin, so that positives of one time count alike.
        let left = |age, half_life| left(age, half_life, pace);
        bins.push((
            start,
            HALF_LIVES
                .map(|life| (left(younger, life) - left(older, life)) / (older - younger) as f32),
        ));
        younger = older;
    }
    bins
}

/// Each item's sums, and each user's number of positives.
fn sums(
    interactions: &Interactions,
    moment: i64,
    (present, horizon): (i64, f32),
    bins: &[(i64, [f32; 6])],
) -> (Vec<Sums>, Vec<u32>) {
    let (mut sums, sequences) = (vec![Sums::NONE; interactions.items], interactions.sequences());
    let lengths: Vec<u32> = sequences
        .rows()
        .map(|events| events.partition_point(|event| event.time <= moment) as u32)
        .collect();
    for (user, &length) in lengths.iter().enumerate() {
        let events = &sequences.row(user)[..length as usize];
        let user_weight = user_weight(events, present, horizon);
        let mut bin = 0;
        for event in events.iter().rev() {
            let of = &mut sums[event.item.at()];
            (of.first, of.events) = (of.first.min(event.time), of.events + 1);
            if of.current.0 == user {
                let repeats = of.current.1 != event.time && !of.current.2;
                of.repeaters += u32::from(repeats);
                of.current.2 |= repeats;
                continue;
            }
            (of.current, of.users, of.last) =
                ((user, event.time, false), of.users + 1, of.last.max(event.time));
            if event.time < bins[bin].0 {
                bin += bins[bin..].partition_point(|bin| event.time < bin.0);
            }
            let is_newcomers = (event.time.abs_diff(events[0].time) as f32) < horizon;
            for (at, life) in SHARE_HALF_LIVES.into_iter().enumerate() {
                of.shares[at] += Sums::part(at, user_weight, is_newcomers) * bins[bin].1[life];
            }
        }
    }
    (sums, lengths)
}
