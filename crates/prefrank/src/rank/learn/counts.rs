//! What the ranker remembers of its training log besides weights.

use crate::rank::inputs::{Memory, Sheet, Tally, Verdict};
use crate::rank::keyed::{Keyed, key};
use crate::rank::lists::Visitor;
use crate::session::reached;

use super::FOLDS;

/// Each item's [`Tally`] in each fold.
pub(super) struct Counts(Vec<[Tally; FOLDS]>);

impl Counts {
    /// `fold` takes a user and the number of one of their sessions.
    pub fn of(sheet: &Sheet, visitors: &[Visitor], fold: impl Fn(usize, u32) -> usize) -> Self {
        let mut counts = vec![[Tally::default(); FOLDS]; sheet.item_keys.len()];
        for (user, visitor) in visitors.iter().enumerate() {
            let mut rows: Vec<_> = visitor.sessions.iter().zip(visitor.rows).collect();
            rows.sort_by_key(|&(session, _)| session);
            for session in rows.chunk_by(|a, b| a.0 == b.0) {
                let fold = fold(user, *session[0].0);
                let rows: Vec<u32> = session.iter().map(|&(_, &row)| row).collect();
                for item in reached(sheet.log, &rows) {
                    let reached = [true, item.grade > 0.0, item.grade >= sheet.schema.top_grade];
                    let tally = counts[item.item as usize][fold].0.iter_mut().zip(reached);
                    tally.for_each(|(count, reached)| *count += u32::from(reached));
                }
            }
        }
        Self(counts)
    }

    /// An item's tally over every fold but one.
    pub fn without(&self, fold: usize, item: u32) -> Tally {
        let others = || self.0[item as usize].iter().enumerate().filter(|&(at, _)| at != fold);
        Tally(std::array::from_fn(|count| others().map(|(_, tally)| tally.0[count]).sum()))
    }

    pub fn finished(&self, sheet: &Sheet) -> Keyed<Tally> {
        (0..).zip(&sheet.item_keys).map(|(item, &key)| (key, self.without(FOLDS, item))).collect()
    }
}

/// What each user made of each item that they acted on.
pub(super) fn memory(sheet: &Sheet, visitors: &[Visitor]) -> Memory {
    let log = sheet.log;
    let verdicts = log.users.ids().iter().zip(visitors).flat_map(|(user, visitor)| {
        let user = crate::log::hash(user);
        let acted = reached(log, visitor.rows).into_iter().filter(|item| item.grade != 0.0);
        acted.map(move |item| {
            let verdict = Verdict { time: log.time(item.row as usize), grade: item.grade.into() };
            (key(user, sheet.item_keys[item.item as usize]), verdict)
        })
    });
    verdicts.collect()
}
