//! The lists that the ranker learns from, with their inputs and pairs.

use rayon::prelude::*;

use super::RankerTrainer;
use crate::Result;
use crate::rank::inputs::{EncodedLog, Inputs, PastGrades, walk};
use crate::rank::lists::{ShownList, UserLog};
use crate::rank::pairs::Pairs;
use crate::rank::position::Exposure;

/// The ranker learns from the latest lists that hold this many items, which bounds its memory.
const MAX_ITEMS: usize = 5_000_000;

pub(super) struct ListExample<'a> {
    pub list: &'a ShownList,
    pub fold: usize,
    pub inputs: Inputs,
    pub pairs: Pairs,
}

fn age(list: &ShownList) -> (i64, u32) {
    (list.time, list.user)
}

impl RankerTrainer<'_> {
    pub(super) fn examples<'a>(
        &self,
        encoded: &EncodedLog,
        user_logs: &'a [UserLog],
    ) -> Result<Vec<ListExample<'a>>> {
        let oldest = self.oldest(user_logs);
        // Earlier sessions are in the log itself, so nothing needs remembering yet.
        let past_grades = PastGrades::default();
        let of_visitor = |user_log: &'a UserLog| {
            let example = |(list, inputs): (&'a ShownList, _)| {
                let fold = self.fold(list.user as usize, list.session);
                ListExample { list, fold, inputs, pairs: self.pairs(list, None) }
            };
            let lists =
                walk(encoded, &past_grades, user_log).take_while(|_| !self.observer.interrupted());
            lists.filter(|(list, _)| Some(age(list)) >= oldest).map(example).collect::<Vec<_>>()
        };
        let examples = user_logs.par_iter().flat_map_iter(of_visitor).collect();
        self.observer.check().map(|()| examples)
    }

    /// The age of the oldest list to learn from, unless all are.
    fn oldest(&self, user_logs: &[UserLog]) -> Option<(i64, u32)> {
        let lists = user_logs.iter().flat_map(|user_log| &user_log.lists);
        let mut latest: Vec<_> = lists.map(|list| (age(list), list.items.len())).collect();
        latest.par_sort_unstable_by(|a, b| b.cmp(a));
        let mut items = 0;
        let (oldest, _) = latest.into_iter().find(|(_, size)| {
            items += size;
            items > MAX_ITEMS
        })?;
        self.observer
            .notice(&format!("the list ranker learns from the latest {MAX_ITEMS} shown items"));
        Some(oldest)
    }

    pub(super) fn pairs(&self, list: &ShownList, exposure: Option<&Exposure>) -> Pairs {
        Pairs::of(list, |place| {
            let item = &list.items[place];
            // Only a click had to overcome its position; being passed over did not.
            let exposure = exposure.filter(|_| item.grade > 0.0);
            let weight = self.log.weight(item.row as usize).max(0.0);
            weight * exposure.map_or(1.0, |exposure| exposure.weight(item.first_row))
        })
    }
}
