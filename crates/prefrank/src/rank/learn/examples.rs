//! The lists that the ranker learns from, with their inputs and pairs.

use rayon::prelude::*;

use super::folds::Folds;
use crate::data::log::Log;
use crate::rank::gains::Gains;
use crate::rank::inputs::{InputSource, Inputs};
use crate::rank::lists::{ShownList, UserLog, all_lists, position};
use crate::rank::pairs::Pairs;
use crate::rank::position::{Exposure, PositionCurve};
use crate::{Observer, Result};

/// The ranker learns from the latest lists that hold this many items, which bounds its memory.
const MAX_ITEMS: usize = 5_000_000;

pub(super) struct ListExample<'a> {
    pub list: &'a ShownList,
    pub fold: usize,
    pub inputs: Inputs,
    pub pairs: Pairs,
    /// What is added to each item's linear score, if anything is.
    pub offsets: Vec<f32>,
}

fn age(list: &ShownList) -> (i64, u32) {
    (list.time, list.user)
}

pub(super) fn examples<'a>(
    source: &InputSource,
    user_logs: &'a [UserLog],
    (folds, gains): (&Folds, Gains),
    observer: &dyn Observer,
) -> Result<Vec<ListExample<'a>>> {
    let oldest = oldest(user_logs, observer);
    let of_user = |user_log: &'a UserLog| {
        let example = |(list, inputs): (&'a ShownList, _)| {
            let (fold, pairs) = (
                folds.of(list.user as usize, list.session),
                pairs(source.encoded.log, list, gains, None),
            );
            ListExample { list, fold, inputs, pairs, offsets: Vec::new() }
        };
        let lists = source.walk(user_log, false).take_while(|_| !observer.interrupted());
        lists.filter(|(list, _)| Some(age(list)) >= oldest).map(example).collect::<Vec<_>>()
    };
    let examples = user_logs.par_iter().flat_map_iter(of_user).collect();
    observer.check().map(|()| examples)
}

/// The age of the oldest list to learn from, unless all are.
fn oldest(user_logs: &[UserLog], observer: &dyn Observer) -> Option<(i64, u32)> {
    let mut latest: Vec<_> =
        all_lists(user_logs).map(|list| (age(list), list.items.len())).collect();
    latest.par_sort_unstable_by(|a, b| b.cmp(a));
    let mut items = 0;
    let (oldest, _) = latest.into_iter().find(|(_, size)| {
        items += size;
        items > MAX_ITEMS
    })?;
    observer.notice(&format!("the list ranker learns from the latest {MAX_ITEMS} shown items"));
    Some(oldest)
}

/// Weighs each click by its inverse propensity: as given, or else by `curve`.
pub(super) fn weigh(examples: &mut [ListExample], log: &Log, gains: Gains, curve: &PositionCurve) {
    let exposure = Exposure::given(log).or_else(|| Exposure::by_curve(log, curve));
    examples
        .par_iter_mut()
        .for_each(|example| example.pairs = pairs(log, example.list, gains, exposure.as_ref()));
}

/// Adds the position term of `curve`, in log odds, to each item's offset.
pub(super) fn offset_by_position(examples: &mut [ListExample], log: &Log, curve: &PositionCurve) {
    let rate = top_click_rate(examples, log, curve.first);
    for ListExample { list, offsets, .. } in examples {
        offsets.resize(list.items.len(), 0.0);
        for (offset, row) in offsets.iter_mut().zip(list.rows()) {
            let chance = curve.at(position(log, row)).unwrap_or(1.0);
            *offset += (chance * (1.0 - rate) / (1.0 - rate * chance.min(1.0))).ln();
        }
    }
}

/// At the position `first`, by Laplace's rule.
pub(super) fn top_click_rate(examples: &[ListExample], log: &Log, first: f32) -> f32 {
    let items = examples.iter().flat_map(|example| &example.list.items);
    let top = items.filter(|item| position(log, item.first_row) == first);
    (top.clone().filter(|item| item.grade > 0.0).count() + 1) as f32 / (top.count() + 2) as f32
}

fn pairs(log: &Log, list: &ShownList, gains: Gains, exposure: Option<&Exposure>) -> Pairs {
    Pairs::of(list, gains, |place| match &list.items[place] {
        // Only a click had to overcome its position; being passed over did not.
        item if item.grade > 0.0 => {
            gains.of_weight(log.weight(item.row as usize))
                * exposure.map_or(1.0, |exposure| exposure.weight(item.first_row))
        }
        _ => 1.0,
    })
}
