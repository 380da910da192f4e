//! What looks wrong in a log that could be read. `inspect` and `fit` both say it.

use prefrank::Log;
use prefrank::log::Labels;

use crate::cell::quoted;
use crate::cell::time::DAY;

pub(crate) fn warnings(log: &Log) -> Vec<String> {
    let mut warnings = Vec::new();
    let (users, items) = rayon::join(|| Spread::of(&log.users), || Spread::of(&log.items));
    for (name, spread) in [("user", users), ("item", items)] {
        let Some(Spread { ids, most, busiest, singles, .. }) = spread else { continue };
        if name == "user" && 2 * singles > ids {
            warnings.push(format!(
                "{singles} of {ids} users have one row, which is little to learn from"
            ));
        }
        if ids > 20 && 4 * most > log.len() {
            let id = quoted(busiest);
            warnings.push(format!("the {name} {id} has {most} of the rows; is it a placeholder?"));
        }
    }
    if !(0..log.len()).any(|row| log.is_positive(row)) {
        warnings.push("no row is a liking, so there is nothing to learn".into());
    }
    if log.items.ids().len() == 1 {
        warnings.push("there is one item, so there is nothing to rank".into());
    }
    if let Some((first, last)) = log.times.as_deref().map(span) {
        if first == last {
            warnings.push("all rows have one time, so it says nothing of their order".into());
        } else if first < 365 * DAY && last > 20 * 365 * DAY {
            warnings
                .push("some times are in or before 1970; do they stand for unknown ones?".into());
        }
    }
    let weightless = log.weights.iter().flatten().filter(|&&weight| weight <= 0.0).count();
    if weightless > 0 {
        warnings.push(format!("{weightless} rows have a weight of 0 or less, and are no liking"));
    }
    warnings
}

/// The first and the last of `times`.
pub(crate) fn span(times: &[i64]) -> (i64, i64) {
    let ends = |(first, last): (i64, i64), &time: &i64| (first.min(time), last.max(time));
    times.iter().fold((i64::MAX, i64::MIN), ends)
}

/// How rows fall to the ids of a column.
pub(crate) struct Spread<'a> {
    pub(crate) ids: usize,
    pub(crate) median: u32,
    pub(crate) most: usize,
    busiest: &'a str,
    singles: usize,
}

impl<'a> Spread<'a> {
    pub(crate) fn of(labels: &'a Labels) -> Option<Self> {
        let ids = labels.ids().len();
        let mut counts = vec![0_u32; ids];
        for &code in labels.codes() {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        let (busiest, &most) = (0..).zip(&counts).max_by_key(|&(_, &count)| count)?;
        let singles = counts.iter().filter(|&&count| count == 1).count();
        let median = *counts.select_nth_unstable(ids / 2).1;
        Some(Self {
            ids,
            median,
            most: most as usize,
            busiest: labels.ids().text(busiest),
            singles,
        })
    }
}
