//! The mean weight of the positives, and the bound on outliers. The sum is exact, so it is the same
//! however the positives are ordered or shared among machines.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Interactions;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// A weight counts as at most 2 to this power times the one that a twentieth of all reach, rounded
/// up to a power of two. Real amounts and durations seldom go that far; a time typed for a duration
/// does.
const OUTLIER_DOUBLINGS: usize = 4;

/// Of weights that are positive, finite and normal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WeightSum {
    /// The sum of the significands that have each exponent.
    by_exponent: Vec<u64>,
    /// How many weights have it.
    counts: Vec<u64>,
    least: f32,
    most: f32,
}

/// How weights come to have a mean of 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Scale {
    mean: f64,
    /// Before scaling.
    bound: f32,
    differ: bool,
}

impl WeightSum {
    const EMPTY: Self =
        Self { by_exponent: Vec::new(), counts: Vec::new(), least: f32::MAX, most: 0.0 };

    pub fn of(interactions: &Interactions) -> Self {
        let mut sum = Self { by_exponent: vec![0; 256], counts: vec![0; 256], ..Self::EMPTY };
        for &weight in interactions.weights.iter().flatten() {
            let (bits, one) = (weight.to_bits(), 1 << FRACTION_BITS);
            sum.by_exponent[(bits >> FRACTION_BITS) as usize] += u64::from((bits % one) | one);
            (sum.least, sum.most) = (sum.least.min(weight), sum.most.max(weight));
            sum.counts[(bits >> FRACTION_BITS) as usize] += 1;
        }
        sum
    }

    pub fn scale(&self) -> Scale {
        let count: u64 = self.counts.iter().sum();
        let mut below = 0;
        let usual = self.counts.iter().position(|&own| {
            below += own;
            20 * below >= 19 * count
        });
        // The largest exponent of a finite number is 254.
        let limit = (usual.unwrap_or(0) + 1 + OUTLIER_DOUBLINGS).min(254);
        let clipped: u64 = self.counts.iter().skip(limit).sum();
        let part = |exponent: usize| match exponent.cmp(&limit) {
            Ordering::Less => self.by_exponent[exponent] as f64,
            Ordering::Equal => (clipped << FRACTION_BITS) as f64,
            Ordering::Greater => 0.0,
        };
        // Halving from the least exponent up leaves the sum in units of the last one's.
        let sum = (0..self.by_exponent.len()).fold(0.0, |sum, exponent| sum / 2.0 + part(exponent));
        let sum = sum * (1u128 << (f32::MAX_EXP as u32 - FRACTION_BITS)) as f64;
        match count {
            0 => Scale { mean: 1.0, bound: (1 << (1 + OUTLIER_DOUBLINGS)) as f32, differ: false },
            _ => Scale {
                mean: sum / count as f64,
                bound: f32::from_bits((limit as u32) << FRACTION_BITS),
                differ: self.least < self.most,
            },
        }
    }
}

impl<'a> std::iter::Sum<&'a Self> for WeightSum {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        parts.fold(Self::EMPTY, |mut sum, part| {
            for (sums, parts) in
                [(&mut sum.by_exponent, &part.by_exponent), (&mut sum.counts, &part.counts)]
            {
                sums.resize(parts.len(), 0);
                sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
            }
            let (least, most) = (sum.least.min(part.least), sum.most.max(part.most));
            Self { least, most, ..sum }
        })
    }
}

impl Interactions {
    /// Clips the weights and divides them by the mean, or drops the pairs' if all are alike.
    pub fn scale(&mut self, Scale { mean, bound, differ }: Scale) {
        let scaled = |weight: f32| ((f64::from(weight.min(bound)) / mean) as f32).max(1e-12);
        (self.unit, self.most_weight) = (mean as f32, scaled(bound));
        self.weights.take_if(|_| !differ);
        self.weights.iter_mut().flatten().for_each(|weight| *weight = scaled(*weight));
        if let Some(events) = self.events.as_mut().filter(|events| events.details.is_some()) {
            events
                .positives
                .values_mut()
                .iter_mut()
                .for_each(|event| event.weight = scaled(event.weight));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(weights: &[f32]) -> WeightSum {
        WeightSum::of(&Interactions { weights: Some(weights.into()), ..Interactions::default() })
    }

    #[test]
    fn the_mean_is_right_and_the_same_for_any_cut() {
        assert_eq!(sum(&[0.5, 1.0, 4.5]).scale().mean, 2.0);
        for extreme in [f32::MIN_POSITIVE, f32::MAX / 2.0] {
            assert_eq!(sum(&[extreme; 2]).scale().mean, f64::from(extreme));
        }
        let weights: Vec<f32> = (1..999).map(|at| 1.37f32.powi(at % 200 - 100)).collect();
        for size in [1, 7, 500] {
            let parts: Vec<_> = weights.rchunks(size).map(sum).collect();
            assert_eq!(parts.iter().sum::<WeightSum>().scale().mean, sum(&weights).scale().mean);
        }
    }
}
