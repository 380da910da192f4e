//! 95% intervals, by resampling the units that a figure averages over.
//!
//! Users are divided into a fixed number of groups, and groups are resampled. One user's lists stay
//! together, the cost does not grow with the data, and two models' figures can be paired.

use rand::Rng;
use rayon::prelude::*;

use crate::math::random::{self, below};

/// The normal quantile of a 95% interval.
pub(super) const Z: f64 = 1.96;
const GROUPS: usize = 256;
const RESAMPLES: usize = 1000;
/// Enough for a standard error, where each resample is a pass over the data.
const COSTLY_RESAMPLES: u64 = 24;

/// A figure, and where it might lie with other users.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// Each group's numerator and denominator, if it is a ratio of sums.
    pub groups: Vec<(f64, f64)>,
}

impl Estimate {
    pub fn exactly(value: f64) -> Self {
        Self::between(value, value, value)
    }

    pub fn between(value: f64, low: f64, high: f64) -> Self {
        Self { value, low, high, groups: Vec::new() }
    }
}

/// The mean of values, each with its user's number; `None` if there is none.
pub(crate) fn mean(values: impl IntoIterator<Item = (u32, f64)>) -> Option<Estimate> {
    ratio(values.into_iter().map(|(user, value)| (user, (value, 1.0))))
}

/// The sum of the units' numerators over the sum of their denominators, with a percentile interval.
pub(crate) fn ratio(units: impl IntoIterator<Item = (u32, (f64, f64))>) -> Option<Estimate> {
    let mut groups = vec![(0.0, 0.0); GROUPS];
    for (user, unit) in units.into_iter().filter(|(_, unit)| unit.1 > 0.0) {
        let group = &mut groups[user as usize % GROUPS];
        *group = add(*group, unit);
    }
    let filled: Vec<_> = groups.iter().copied().filter(|group| group.1 > 0.0).collect();
    let estimate = resampled(&filled, |taken| divide(taken.fold((0.0, 0.0), add)))?;
    Some(Estimate { groups, ..estimate })
}

/// One ratio less another over the same users, who are resampled for both at once.
pub(crate) fn difference(a: &[(f64, f64)], b: &[(f64, f64)]) -> Option<Estimate> {
    let pairs: Vec<_> =
        a.iter().copied().zip(b.iter().copied()).filter(|(a, b)| a.1 + b.1 > 0.0).collect();
    resampled(&pairs, |taken| {
        let (a, b) = taken.fold(Default::default(), |(a, b), (c, d)| (add(a, c), add(b, d)));
        divide(a) - divide(b)
    })
}

fn resampled<T: Copy>(
    groups: &[T],
    figure: impl Fn(&mut dyn Iterator<Item = T>) -> f64,
) -> Option<Estimate> {
    let value = (!groups.is_empty()).then(|| figure(&mut groups.iter().copied()))?;
    let mut stream = random::stream(0, "bootstrap", &[]);
    let mut draw = || groups[below(stream.next_u32(), groups.len()) as usize];
    let mut values: Vec<f64> =
        (0..RESAMPLES).map(|_| figure(&mut (0..groups.len()).map(|_| draw()))).collect();
    values.sort_unstable_by(f64::total_cmp);
    let (low, high) = (values[RESAMPLES / 40], values[RESAMPLES - 1 - RESAMPLES / 40]);
    Some(Estimate::between(value, low.min(value), high.max(value)))
}

fn divide((numerator, denominator): (f64, f64)) -> f64 {
    numerator / denominator.max(f64::MIN_POSITIVE)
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
        let reach = Z * (squares / (count - 1.0)).sqrt();
        Estimate::between(value, (value - reach).max(0.0), (value + reach).min(1.0))
    })
}

pub(super) fn add(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0 + b.0, a.1 + b.1)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_interval_of_a_share_has_the_binomial_width() {
        let mut stream = random::stream(1, "test", &[]);
        let hits = (0..10_000).map(|user| (user, f64::from(stream.random_bool(0.2))));
        let Estimate { value, low, high, .. } = mean(hits).unwrap();
        let expected = 2.0 * 1.96 * (0.2f64 * 0.8 / 10_000.0).sqrt();
        assert!(low < value && value < high && ((high - low) / expected - 1.0).abs() < 0.15);
        assert_eq!(mean([]), None);
    }
}
