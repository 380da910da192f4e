use foldhash::HashMap;
use rayon::prelude::*;

use crate::data::log::{Labels, Log};
use crate::math::{hash, random};
use crate::settings::{DEFAULT_SEED, Validation};
use crate::{Error, Message, Result, message};

/// A time cut is the default only if it leaves this many users on both sides of it...
const ENOUGH_KNOWN_USERS: usize = 500;
/// ...or this share of the users that holding out last events would give.
const ENOUGH_KNOWN_SHARE: f64 = 0.2;

/// How to hold events out of a log.
///
/// ```
/// # use prefrank::{Evaluate, Fit, Log, Split};
/// # let pair = |u: u32, i: u32| (u.to_string(), (u % 3 * 20 + (u + i) % 20).to_string());
/// # let pairs = (0..60).flat_map(|u| (0..12).map(move |i| pair(u, i)));
/// # let log = Log::from_pairs(pairs)?;
/// let (train, test) = Split::default().apply(&log)?;
/// let figures = Fit::new(&train).run()?.evaluate(&test, &Evaluate::default())?;
/// assert!(figures.iter().any(|figure| figure.metric == "recall@20" && figure.value > 0.9));
/// # Ok::<(), prefrank::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// By default `Time`, or `Last` where a time cut leaves too few known users, or `Random` where
    /// there are no times.
    pub by: Option<Validation>,
    /// The share of the positives to hold out; `Last` takes one time a user instead.
    pub share: f64,
    /// Starts the draws of `Random`.
    pub seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        Self { by: None, share: 0.2, seed: DEFAULT_SEED }
    }
}

impl Split {
    /// The split that a user's choices spell, unless they contradict each other.
    pub fn asked(by: Option<Validation>, share: Option<f64>, seed: Option<u64>) -> Result<Self> {
        match by {
            Some(Validation::None) => Err(Error::Usage(message!([by], " is time, last or random"))),
            Some(Validation::Last) if share.is_some() => Err(Error::Usage(message!(
                [by],
                " last holds out one time a user, so ",
                [test_share],
                " cannot apply"
            ))),
            _ => {
                let usual = Self::default();
                Ok(Self {
                    by,
                    share: share.unwrap_or(usual.share),
                    seed: seed.unwrap_or(usual.seed),
                })
            }
        }
    }

    /// What to tell a user who gave a share, when the default method turned out to be `Last`.
    #[doc(hidden)]
    pub fn share_unused() -> Message {
        message!(
            "a cut in time leaves too few known users, so ",
            [test_share],
            " had no effect; ",
            [by],
            " time insists"
        )
    }

    /// The training log and the test log.
    pub fn apply(&self, log: &Log) -> Result<(Log, Log)> {
        Ok(Self::sides(log, &self.held_out(log)?.1))
    }

    pub(crate) fn sides(log: &Log, held_out: &[bool]) -> (Log, Log) {
        let rows = |side| {
            (0..log.len() as u32).filter(|&row| held_out[row as usize] == side).collect::<Vec<_>>()
        };
        (log.select(&rows(false)), log.select(&rows(true)))
    }

    /// The method used, and whether each row is held out. Events of one time stay together, and
    /// under `Random` so do all rows of one user and item. A shown list stays whole instead.
    pub fn held_out(&self, log: &Log) -> Result<(Validation, Vec<bool>)> {
        if !(self.share > 0.0 && self.share < 1.0) {
            return Err(Error::usage(format!(
                "the share to hold out must lie between 0 and 1, not {}",
                self.share
            )));
        }
        let lists = log.lists.as_ref().filter(|_| log.shows_lists());
        let (by, mut rows) = match (self.by, &log.times) {
            // Lists can be ordered for strangers too.
            (None, Some(times)) if lists.is_some() => (Validation::Time, self.by_time(log, times)),
            (Some(Validation::None), _) => (Validation::None, vec![false; log.len()]),
            (Some(Validation::Random), _) | (None, None) => {
                (Validation::Random, self.at_random(log))
            }
            (Some(by), None) => {
                return Err(Error::Input(message!(
                    "holding out by `{by}` needs times; name their column with ",
                    [time_col],
                    ", or choose `random`"
                )));
            }
            (Some(Validation::Time), Some(times)) => (Validation::Time, self.by_time(log, times)),
            (Some(Validation::Last), Some(times)) => (Validation::Last, last_events(log, times)),
            (None, Some(times)) => self.by_what_fits(log, times),
        };
        if let Some(lists) = lists {
            self.keep_lists_whole(log, lists, by, &mut rows);
        }
        Ok((by, rows))
    }

    /// A list goes with its first row in time, or under `Last` with its last one, or else at
    /// random.
    fn keep_lists_whole(&self, log: &Log, lists: &Labels, by: Validation, rows: &mut [bool]) {
        let list = |row: usize| {
            Some((log.users.codes()[row], lists.codes()[row]))
                .filter(|list| list.1 != Labels::MISSING)
        };
        let mut sides = HashMap::<(u32, u32), bool>::default();
        for (row, list) in (0..log.len()).filter_map(|row| Some((row, list(row)?))) {
            let side = sides.entry(list).or_insert_with(|| match by {
                Validation::Random => {
                    self.draws([log.users.ids().text(list.0), lists.ids().text(list.1)].map(hash))
                }
                _ => rows[row],
            });
            match by {
                Validation::Time => *side &= rows[row],
                Validation::Last => *side |= rows[row],
                _ => {}
            }
        }
        rows.iter_mut()
            .enumerate()
            .for_each(|(row, side)| *side = list(row).map_or(*side, |list| sides[&list]));
    }

    fn draws(&self, hashes: [u64; 2]) -> bool {
        random::word(self.seed, "split", &hashes) < (self.share * u64::MAX as f64) as u64
    }

    fn by_what_fits(&self, log: &Log, times: &[i64]) -> (Validation, Vec<bool>) {
        let by_time = self.by_time(log, times);
        let known = known_users(log, &by_time);
        if known >= ENOUGH_KNOWN_USERS {
            return (Validation::Time, by_time);
        }
        let last = last_events(log, times);
        match known_users(log, &last) {
            // All of each user's events share one time, so only chance can part them.
            0 => (Validation::Random, self.at_random(log)),
            most if (known as f64) < ENOUGH_KNOWN_SHARE * most as f64 => (Validation::Last, last),
            _ => (Validation::Time, by_time),
        }
    }

    fn by_time(&self, log: &Log, times: &[i64]) -> Vec<bool> {
        let positives = (0..log.len()).filter(|&row| log.is_positive(row));
        let mut events: Vec<i64> = positives.map(|row| times[row]).collect();
        let kept = (events.len() as f64 * (1.0 - self.share)).round() as usize;
        let (Some(&end), Some(at)) = (events.iter().max(), kept.checked_sub(1)) else {
            return vec![false; log.len()];
        };
        let cut = *events.select_nth_unstable(at).1;
        // If the cut falls within the very last time, that time is held out whole.
        let cut = if cut < end {
            cut
        } else {
            events.into_iter().filter(|&time| time < end).max().unwrap_or(end)
        };
        times.iter().map(|&time| time > cut).collect()
    }

    fn at_random(&self, log: &Log) -> Vec<bool> {
        let hashes = |labels: &Labels| labels.ids().iter().map(hash).collect::<Vec<_>>();
        let (users, items) = (hashes(&log.users), hashes(&log.items));

        let pairs = log.users.codes().par_iter().zip(log.items.codes());
        pairs.map(|(&u, &i)| self.draws([users[u as usize], items[i as usize]])).collect()
    }
}

/// Each user's rows from their last positive on, if they have an earlier one.
fn last_events(log: &Log, times: &[i64]) -> Vec<bool> {
    let users = log.users.codes();
    let mut spans = vec![(i64::MAX, i64::MIN); log.users.ids().len()];
    for row in (0..log.len()).filter(|&row| log.is_positive(row)) {
        let (first, last) = &mut spans[users[row] as usize];
        (*first, *last) = (times[row].min(*first), times[row].max(*last));
    }
    let held = |(&user, &time): (&u32, &i64)| {
        let (first, last) = spans[user as usize];
        first < last && time >= last
    };
    users.iter().zip(times).map(held).collect()
}

/// The users with a positive on both sides.
fn known_users(log: &Log, held_out: &[bool]) -> usize {
    let mut sides = vec![[false; 2]; log.users.ids().len()];
    for row in (0..log.len()).filter(|&row| log.is_positive(row)) {
        sides[log.users.codes()[row] as usize][usize::from(held_out[row])] = true;
    }
    sides.iter().filter(|&&sides| sides == [true; 2]).count()
}
