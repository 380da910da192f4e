//! What the ranker remembers of its logs besides weights.

use super::hashed::{HashedValues, key};
use super::inputs::{ItemCounts, PastGrade, PastGrades};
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

/// What each user made of each item that they acted on.
pub(super) fn past_grades(log: &Log, user_logs: &[UserLog]) -> PastGrades {
    let past_grades =
        log.users.ids().iter().map(hash).zip(user_logs).flat_map(|(user, user_log)| {
            let acted = reached(log, user_log.rows).into_iter().filter(|item| item.grade != 0.0);
            acted.map(move |acted| {
                let (item, time) =
                    (hash(log.items.ids().text(acted.item)), log.time(acted.row as usize));
                (key(user, item), PastGrade { user, item, time, grade: acted.grade.into() })
            })
        });
    past_grades.collect()
}
