//! Which lists a fitted input may have learnt from, when it is an input of another.

use crate::data::log::Log;
use crate::math::{LANES, random};
use crate::rank::lists::UserLog;

/// Sessions are divided into this many folds.
pub(in crate::rank) const FOLDS: usize = LANES - 1;
/// The retrieval scorers are fitted again this many times.
pub(super) const REFITS: usize = 3;

/// Where lists have times, folds follow each other, and each is scored from those before it. A
/// model is asked about what comes next, and weights that had seen an item's future would leave the
/// networks with nothing to learn from its past.
pub(super) struct Folds {
    /// By user and session. Empty unless folds are in order of time.
    by_time: Vec<Vec<u8>>,
    pub seed: u64,
}

impl Folds {
    /// `times` are those of all lists, in order.
    pub fn new(log: &Log, user_logs: &[UserLog], times: &[i64], seed: u64) -> Self {
        let starts: Vec<i64> =
            (0..FOLDS).filter_map(|fold| times.get(fold * times.len() / FOLDS).copied()).collect();
        let of_user = |user_log: &UserLog| {
            let mut folds = vec![0; user_log.session_count()];
            for (&row, &session) in user_log.rows.iter().zip(&user_log.sessions).rev() {
                folds[session as usize] = starts
                    .partition_point(|&start| start <= log.time(row as usize))
                    .saturating_sub(1) as u8;
            }
            folds
        };
        let by_time: Vec<Vec<u8>> = user_logs.iter().map(of_user).collect();
        let filled =
            by_time.iter().flatten().fold(0u32, |filled, fold| filled | 1 << fold).count_ones()
                as usize;
        Self { by_time: if 2 * filled > FOLDS { by_time } else { Vec::new() }, seed }
    }

    pub fn unordered(seed: u64) -> Self {
        Self { by_time: Vec::new(), seed }
    }

    pub fn are_in_order(&self) -> bool {
        !self.by_time.is_empty()
    }

    pub fn of(&self, user: usize, session: u32) -> usize {
        self.by_time
            .get(user)
            .map_or_else(|| self.at_random(user, session), |folds| folds[session as usize].into())
    }

    /// A user's sessions go to different folds, so each is scored from all the others.
    pub fn at_random(&self, user: usize, session: u32) -> usize {
        let first = random::word(self.seed, "fold", &[user as u64]) % FOLDS as u64;
        (first as usize + session as usize) % FOLDS
    }

    /// Whether what scores the fold `scored` may learn from the fold `from`.
    pub fn may_learn(&self, scored: usize, from: usize) -> bool {
        if self.are_in_order() { from < scored } else { from != scored }
    }

    /// The refit that scores a fold, if any does.
    pub fn refit_of(&self, fold: usize) -> Option<usize> {
        if self.are_in_order() {
            ((fold + 1) * (REFITS + 1) / (FOLDS + 1)).min(REFITS).checked_sub(1)
        } else {
            Some(fold % REFITS)
        }
    }

    pub fn refit_learns(&self, refit: usize, from: usize) -> bool {
        (0..FOLDS)
            .filter(|&fold| self.refit_of(fold) == Some(refit))
            .all(|fold| self.may_learn(fold, from))
    }
}
