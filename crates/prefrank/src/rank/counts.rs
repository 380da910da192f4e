//! What the ranker remembers of its logs besides weights.

use super::inputs::{Memory, Tally, Verdict};
use super::keyed::{Keyed, key};
use super::lists::Visitor;
use crate::Log;
use crate::log::hash;
use crate::session::reached;

/// Each item's [`Tally`] in each fold.
pub(super) struct Counts<const FOLDS: usize>(Vec<[Tally; FOLDS]>);

impl<const FOLDS: usize> Counts<FOLDS> {
    /// `fold` takes a user and the number of one of their sessions.
    pub fn of(
        log: &Log,
        top_grade: f32,
        visitors: &[Visitor],
        fold: impl Fn(usize, u32) -> usize,
    ) -> Self {
        let mut counts = vec![[Tally::default(); FOLDS]; log.items.ids().len()];
        for (user, visitor) in visitors.iter().enumerate() {
            let mut rows: Vec<_> = visitor.sessions.iter().zip(visitor.rows).collect();
            rows.sort_by_key(|&(session, _)| session);
            for session in rows.chunk_by(|a, b| a.0 == b.0) {
                let fold = fold(user, *session[0].0);
                let rows: Vec<u32> = session.iter().map(|&(_, &row)| row).collect();
                for item in reached(log, &rows) {
                    let reached =
                        Tally([true, item.grade > 0.0, item.grade >= top_grade].map(u32::from));
                    let tally = &mut counts[item.item as usize][fold];
                    *tally = tally.plus(reached);
                }
            }
        }
        Self(counts)
    }

    /// An item's tally over every fold but one.
    pub fn without(&self, fold: usize, item: u32) -> Tally {
        let others = self.0[item as usize].iter().enumerate().filter(|&(at, _)| at != fold);
        others.fold(Tally::default(), |sum, (_, &tally)| sum.plus(tally))
    }

    pub fn finished(&self, log: &Log) -> Keyed<Tally> {
        log.items
            .ids()
            .iter()
            .zip(0..)
            .map(|(id, item)| (hash(id), self.without(FOLDS, item)))
            .collect()
    }
}

/// What each user made of each item that they acted on.
pub(super) fn memory(log: &Log, visitors: &[Visitor]) -> Memory {
    let verdicts = log.users.ids().iter().map(hash).zip(visitors).flat_map(|(user, visitor)| {
        let acted = reached(log, visitor.rows).into_iter().filter(|item| item.grade != 0.0);
        acted.map(move |acted| {
            let (item, time) =
                (hash(log.items.ids().text(acted.item)), log.time(acted.row as usize));
            (key(user, item), Verdict { user, item, time, grade: acted.grade.into() })
        })
    });
    verdicts.collect()
}
