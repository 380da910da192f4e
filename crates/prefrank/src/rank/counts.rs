//! How far each item got, over a whole log. It stands in for the timelines where lists have no
//! times.

use super::hashed::HashedValues;
use super::inputs::ItemCounts;
use super::lists::UserLog;
use crate::data::log::Log;
use crate::data::session::reached;
use crate::math::hash;

/// Each item's [`ItemCounts`] in each fold.
pub(super) struct FoldCounts<const FOLDS: usize>(Vec<[ItemCounts; FOLDS]>);

impl<const FOLDS: usize> FoldCounts<FOLDS> {
    /// `fold` takes a user and the number of one of their sessions.
    pub fn of(
        log: &Log,
        top_grade: f32,
        user_logs: &[UserLog],
        fold: impl Fn(usize, u32) -> usize,
    ) -> Self {
        let mut counts = vec![[ItemCounts::default(); FOLDS]; log.items.ids().len()];
        for (user, user_log) in user_logs.iter().enumerate() {
            let mut rows: Vec<_> = user_log.sessions.iter().zip(user_log.rows).collect();
            rows.sort_by_key(|&(session, _)| session);
            for session in rows.chunk_by(|a, b| a.0 == b.0) {
                let fold = fold(user, *session[0].0);
                let rows: Vec<u32> = session.iter().map(|&(_, &row)| row).collect();
                for item in reached(log, &rows) {
                    let reached = ItemCounts(
                        [true, item.grade > 0.0, item.grade >= top_grade].map(u32::from),
                    );
                    let tally = &mut counts[item.item as usize][fold];
                    *tally = tally.plus(reached);
                }
            }
        }
        Self(counts)
    }

    /// An item's counts over every fold but one.
    pub fn without(&self, fold: usize, item: u32) -> ItemCounts {
        let others = self.0[item as usize].iter().enumerate().filter(|&(at, _)| at != fold);
        others.fold(ItemCounts::default(), |sum, (_, &tally)| sum.plus(tally))
    }

    pub fn finished(&self, log: &Log) -> HashedValues<ItemCounts> {
        log.items
            .ids()
            .iter()
            .zip(0..)
            .map(|(id, item)| (hash(id), self.without(FOLDS, item)))
            .collect()
    }
}
