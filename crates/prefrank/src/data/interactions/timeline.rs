//! The positives in order of time, for looking back from any moment.

use rayon::prelude::*;

use super::Interaction;
use crate::math::{Csr, User};

/// A positive, as its user and its place among theirs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occurrence {
    pub user: User,
    pub at: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// Of all positives, rising.
    pub times: Vec<i64>,
    /// Each item's, the oldest first.
    pub by_item: Csr<Occurrence>,
}

impl Timeline {
    pub fn new(sequences: &Csr<Interaction>, items: usize) -> Self {
        let times = || {
            let mut times: Vec<i64> = sequences.values().iter().map(|event| event.time).collect();
            times.par_sort_unstable();
            times
        };
        let by_item = || {
            let occurrences = sequences.rows().zip(0..).flat_map(|(events, user)| {
                events
                    .iter()
                    .zip(0..)
                    .map(move |(event, at)| (event.item.at(), Occurrence { user: User(user), at }))
            });
            let mut by_item = Csr::group(items, occurrences);
            let time = |it: &Occurrence| sequences.row(it.user.at())[it.at as usize].time;
            by_item.rows_mut().into_par_iter().for_each(|row| row.sort_by_cached_key(time));
            by_item
        };
        let (times, by_item) = rayon::join(times, by_item);
        Self { times, by_item }
    }
}
