//! The lists that the ranker learns from, with their inputs and pairs.

use rayon::prelude::*;

use super::Course;
use crate::Result;
use crate::rank::inputs::{Inputs, Memory, Sheet, walk};
use crate::rank::lists::{List, Visitor};
use crate::rank::pairs::Pairs;
use crate::rank::position::Exposure;

/// The ranker learns from the latest lists that hold this many items, which bounds its memory.
const MAX_ITEMS: usize = 5_000_000;

pub(super) struct Example<'a> {
    pub list: &'a List,
    pub fold: usize,
    pub inputs: Inputs,
    pub pairs: Pairs,
}

fn age(list: &List) -> (i64, u32) {
    (list.time, list.user)
}

impl Course<'_> {
    pub(super) fn examples<'a>(
        &self,
        sheet: &Sheet,
        visitors: &'a [Visitor],
    ) -> Result<Vec<Example<'a>>> {
        let oldest = self.oldest(visitors);
        // Earlier sessions are in the log itself, so nothing needs remembering yet.
        let memory = Memory::default();
        let of_visitor = |visitor: &'a Visitor| {
            let example = |(list, inputs): (&'a List, _)| {
                let fold = self.fold(list.user as usize, list.session);
                Example { list, fold, inputs, pairs: self.pairs(list, None) }
            };
            let lists = walk(sheet, &memory, visitor).take_while(|_| !self.observer.interrupted());
            lists.filter(|(list, _)| Some(age(list)) >= oldest).map(example).collect::<Vec<_>>()
        };
        let examples = visitors.par_iter().flat_map_iter(of_visitor).collect();
        self.observer.check().map(|()| examples)
    }

    /// The age of the oldest list to learn from, unless all are.
    fn oldest(&self, visitors: &[Visitor]) -> Option<(i64, u32)> {
        let lists = visitors.iter().flat_map(|visitor| &visitor.lists);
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

    pub(super) fn pairs(&self, list: &List, exposure: Option<&Exposure>) -> Pairs {
        Pairs::of(list, |place| {
            let item = &list.items[place];
            // Only a click had to overcome its position; being passed over did not.
            let exposure = exposure.filter(|_| item.grade > 0.0);
            let weight = self.log.weight(item.row as usize).max(0.0);
            weight * exposure.map_or(1.0, |exposure| exposure.weight(item.first_row))
        })
    }
}
