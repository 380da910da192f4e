//! 95% intervals, by resampling the units that a figure averages over.
//!
//! Units are divided into a fixed number of groups, and groups are resampled. Units are exchangeable,
//! so the spread is the same, and the cost does not grow with the data.

use rand::Rng;
use rayon::prelude::*;

use crate::math::random::{
    below, {self},
};

const GROUPS: usize = 256;
const RESAMPLES: usize = 1000;
/// Enough for a standard error, where each resample is a pass over the data.
const COSTLY_RESAMPLES: u64 = 24;

/// A figure, and where it might lie with other users.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// The mean of a value a unit; `None` if there is no unit.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    ratio(values.into_iter().map(|value| (value, 1.0)))
}

/// The sum of the units' numerators over the sum of their denominators, with a percentile interval.
pub(crate) fn ratio(units: impl IntoIterator<Item = (f64, f64)>) -> Option<Estimate> {
    let mut groups = Vec::with_capacity(GROUPS);
    for (at, unit) in units.into_iter().filter(|unit| unit.1 > 0.0).enumerate() {
        match groups.get_mut(at % GROUPS) {
            None => groups.push(unit),
            Some(group) => *group = add(*group, unit),
        }
    }
    let divide = |(numerator, denominator): (f64, f64)| numerator / denominator;
    let value = divide(groups.iter().copied().reduce(add)?);
    let mut stream = random::stream(0, "bootstrap", &[]);
    let mut draw = || groups[below(stream.next_u32(), groups.len()) as usize];
    let resample = |_| divide((0..groups.len()).map(|_| draw()).fold((0.0, 0.0), add));
    let mut values: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    values.sort_unstable_by(f64::total_cmp);
    let (low, high) = (values[RESAMPLES / 40], values[RESAMPLES - 1 - RESAMPLES / 40]);
    Some(Estimate { value, low: low.min(value), high: high.max(value) })
}

/// Shares that are no mean, from `figures` of how often each unit is taken. Resampling biases such
/// figures, so it gives only the interval's width.
pub(crate) fn shares<const N: usize>(
    units: usize,
    figures: impl Fn(&dyn Fn(usize) -> u32) -> [f64; N] + Sync,
) -> [Estimate; N] {
    let groups = units.min(GROUPS);
    let resample = |number| {
        let mut stream = random::stream(0, "bootstrap", &[number]);
        let mut taken = vec![0; groups];
        (0..groups).for_each(|_| taken[below(stream.next_u32(), groups) as usize] += 1);
        figures(&|unit| taken[unit % GROUPS])
    };
    let resampled: Vec<[f64; N]> = (0..COSTLY_RESAMPLES).into_par_iter().map(resample).collect();
    let values = figures(&|_| 1);
    std::array::from_fn(|at| {
        let (value, count) = (values[at], resampled.len() as f64);
        let mean = resampled.iter().map(|figures| figures[at]).sum::<f64>() / count;
        let squares: f64 = resampled.iter().map(|figures| (figures[at] - mean).powi(2)).sum();
        let reach = 1.96 * (squares / (count - 1.0)).sqrt();
        Estimate { value, low: (value - reach).max(0.0), high: (value + reach).min(1.0) }
    })
}

fn add(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0 + b.0, a.1 + b.1)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_interval_of_a_share_has_the_binomial_width() {
        let mut stream = random::stream(1, "test", &[]);
        let hits = (0..10_000).map(|_| f64::from(stream.random_bool(0.2)));
        let Estimate { value, low, high } = mean(hits).unwrap();
        let expected = 2.0 * 1.96 * (0.2f64 * 0.8 / 10_000.0).sqrt();
        assert!(low < value && value < high && ((high - low) / expected - 1.0).abs() < 0.15);
        assert_eq!(mean([]), None);
    }
}
