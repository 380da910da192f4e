//! Intervals for means over users.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::eval::bootstrap::Estimate;

/// The usual chance that a test finds a lift which is there.
const POWER: f64 = 0.8;

/// One value for each user of a variant, of whom there are two or more.
pub(super) struct Sample {
    count: f64,
    pub mean: f64,
    variance: f64,
    /// The variance's degrees of freedom. A few heavy users leave it few, however many others
    /// there are.
    freedom: f64,
    is_nonnegative: bool,
}

impl Sample {
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let [squares, fourths] =
            [2, 4].map(|power| values.iter().map(|it| (it - mean).powi(power)).sum::<f64>());
        // Satterthwaite's rule: twice the square of the variance over its own variance.
        let freedom = 2.0 * squares * squares / (fourths - squares * squares / count).max(0.0);
        let is_nonnegative = values.iter().all(|&value| value >= 0.0);
        Self {
            count,
            mean,
            variance: squares / (count - 1.0),
            freedom: freedom.min(count - 1.0),
            is_nonnegative,
        }
    }

    /// `alpha` is the chance that the interval misses. If all values are equal, the `other`
    /// variant's say how far they might not have been. No value can be above `most`.
    pub fn interval(&self, other: &Self, alpha: f64, most: f64) -> Estimate {
        let spread = if self.variance > 0.0 { self } else { other };
        let reach = quantile(spread.freedom, alpha) * (spread.variance / self.count).sqrt();
        let low = (self.mean - reach).max(if self.is_nonnegative { 0.0 } else { f64::MIN });
        Estimate::between(self.mean, low, most.min(self.mean + reach))
    }

    /// Its mean less that of `a`, by Welch's interval or the pooled one, whichever is wider.
    /// Welch's alone is too narrow where the smaller variant has yet to have its rare event.
    pub fn less(&self, a: &Self, alpha: f64) -> Estimate {
        let reach = |parts: [f64; 2]| {
            let variance = parts[0] + parts[1];
            let freedom =
                variance.powi(2) / (parts[0].powi(2) / a.freedom + parts[1].powi(2) / self.freedom);
            if variance > 0.0 { quantile(freedom, alpha) * variance.sqrt() } else { 0.0 }
        };
        let scale = (a.count.recip() + self.count.recip()) / (a.count + self.count - 2.0);
        let welch = reach([a, self].map(|it| it.variance / it.count));
        let pooled = reach([a, self].map(|it| it.variance * (it.count - 1.0) * scale));
        let (value, reach) = (self.mean - a.mean, welch.max(pooled));
        Estimate::between(value, value - reach, value + reach)
    }

    /// How many more users, split as these are, it takes to show a `lift` over the mean of `a`.
    pub fn more_users(&self, a: &Self, lift: f64, alpha: f64) -> Option<f64> {
        let z = [1.0 - alpha / 2.0, POWER].map(|share| Normal::standard().inverse_cdf(share));
        let variance = a.variance / a.count + self.variance / self.count;
        let times = variance * ((z[0] + z[1]) / (lift * a.mean)).powi(2);
        times.is_finite().then(|| ((times - 1.0).max(0.0) * (a.count + self.count)).ceil())
    }
}

fn quantile(freedom: f64, alpha: f64) -> f64 {
    // From here on, Student's quantile is within a thousandth of the normal one.
    let student = StudentsT::new(0.0, 1.0, freedom.clamp(1.0, 1e4));
    student.expect("the degrees of freedom are a positive number").inverse_cdf(1.0 - alpha / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_their_worked_values() {
        let (a, b) =
            (Sample::of(&[1.0, 2.0, 3.0, 4.0, 5.0]), Sample::of(&[3.0, 4.0, 5.0, 6.0, 7.0]));
        // Student's quantiles for 4 and for 8 degrees of freedom are 2.776 and 2.306.
        assert!((a.interval(&b, 0.05, f64::MAX).high - (3.0 + 2.776 * 0.5f64.sqrt())).abs() < 1e-3);
        assert!((b.less(&a, 0.05).low - (2.0 - 2.306)).abs() < 1e-3);
        // 2 · 2 · 2.5 · (1.96 + 0.8416)² / 0.3² are 872.1 users in all.
        assert_eq!(b.more_users(&a, 0.1, 0.05), Some(863.0));
        let none = Sample::of(&[0.0; 5]);
        assert_eq!((none.less(&none, 0.05).high, b.more_users(&none, 0.1, 0.05)), (0.0, None));
    }
}
