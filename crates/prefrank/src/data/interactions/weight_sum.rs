//! The mean weight of the positives. The sum is exact, so it is the same however the positives are
//! ordered or shared among machines.

use serde::{Deserialize, Serialize};

use super::Interactions;

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Of weights that are positive, finite and normal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WeightSum {
    /// The sum of the significands that have each exponent.
    by_exponent: Vec<u64>,
    count: u64,
    least: f32,
    most: f32,
}

/// How weights come to have a mean of 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Scale {
    mean: f64,
    differ: bool,
}

impl WeightSum {
    const EMPTY: Self = Self { by_exponent: Vec::new(), count: 0, least: f32::MAX, most: 0.0 };

    pub fn of(interactions: &Interactions) -> Self {
        let mut sum = Self { by_exponent: vec![0; 256], ..Self::EMPTY };
        for &weight in interactions.weights.iter().flatten() {
            let (bits, one) = (weight.to_bits(), 1 << FRACTION_BITS);
            sum.by_exponent[(bits >> FRACTION_BITS) as usize] += u64::from((bits % one) | one);
            (sum.least, sum.most) = (sum.least.min(weight), sum.most.max(weight));
            sum.count += 1;
        }
        sum
    }

    pub fn scale(&self) -> Scale {
        // Halving from the least exponent up leaves the sum in units of the last one's.
        let sum = self.by_exponent.iter().fold(0.0, |sum, &part| sum / 2.0 + part as f64);
        let sum = sum * (1u128 << (f32::MAX_EXP as u32 - FRACTION_BITS)) as f64;
        let mean = if self.count == 0 { 1.0 } else { sum / self.count as f64 };
        Scale { mean, differ: self.least < self.most }
    }
}

impl<'a> std::iter::Sum<&'a Self> for WeightSum {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        parts.fold(Self::EMPTY, |mut sum, part| {
            sum.by_exponent.resize(part.by_exponent.len(), 0);
            sum.by_exponent.iter_mut().zip(&part.by_exponent).for_each(|(sum, part)| *sum += part);
            let (least, most) = (sum.least.min(part.least), sum.most.max(part.most));
            Self { count: sum.count + part.count, least, most, ..sum }
        })
    }
}

impl Interactions {
    /// Divides the weights by the mean, or drops them if all are alike.
    pub fn scale(&mut self, Scale { mean, differ }: Scale) {
        self.unit = mean as f32;
        self.weights.take_if(|_| !differ);
        for weight in self.weights.iter_mut().flatten() {
            *weight = ((f64::from(*weight) / mean) as f32).max(1e-12);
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
        for extreme in [f32::MIN_POSITIVE, f32::MAX] {
            assert_eq!(sum(&[extreme; 2]).scale().mean, f64::from(extreme));
        }
        let weights: Vec<f32> = (1..999).map(|at| 1.37f32.powi(at % 200 - 100)).collect();
        for size in [1, 7, 500] {
            let parts: Vec<_> = weights.rchunks(size).map(sum).collect();
            assert_eq!(parts.iter().sum::<WeightSum>().scale().mean, sum(&weights).scale().mean);
        }
    }
}
