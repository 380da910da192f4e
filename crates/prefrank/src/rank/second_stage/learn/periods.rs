//! The past moments that a second stage learns at.

use crate::data::interactions::{Interactions, SECOND};

/// Moments lie within the latest so many tenths of the positives; older ones are another site's.
const LATEST_TENTHS: usize = 7;
/// That part is cut into at least this many periods, even if they are then shorter than the
/// horizon.
const LEAST_PERIODS: i64 = 4;
/// With fewer periods than this, they overlap by half.
const FEW_PERIODS: i64 = 12;
/// The most moments from the cut on, and before it.
const MOMENTS: [usize; 2] = [16, 32];
/// Each moment is a pass over the positives, so a large log gets fewer: about this many reads in
/// all.
const READS: usize = 200_000_000;

/// Periods that end where the log does, so that each starts at the hour and weekday that the next
/// will.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Periods {
    end: i64,
    /// In microseconds.
    pub length: i64,
    count: i64,
    /// How many of the latest the first stage does not learn from.
    held_out: i64,
    positives: usize,
}

impl Periods {
    /// With about `share` of the positives held out. `None` unless they are spread over time.
    pub fn new(interactions: &Interactions, share: f64) -> Option<Self> {
        let (end, times) = (interactions.trends()?.present, &interactions.timeline().times);
        let before =
            |back: usize| end.saturating_sub(times[times.len() - 1 - back.min(times.len() - 1)]);
        let span = before(times.len() * LATEST_TENTHS / 10);
        let length =
            (interactions.horizon? as i64).saturating_mul(SECOND).min(span / LEAST_PERIODS);
        let count = span.checked_div(length).filter(|_| length > 0)?;
        let held_out =
            (before((times.len() as f64 * share) as usize) as f64 / length as f64).round() as i64;
        Some(Self {
            end,
            length,
            count,
            held_out: held_out.clamp(1, count),
            positives: times.len(),
        })
    }

    /// The first stage learns from the events up to this time.
    pub fn cut(&self) -> i64 {
        self.end - self.held_out * self.length
    }

    /// No moment is before this.
    pub fn start(&self) -> i64 {
        self.end - self.count * self.length
    }

    /// Those from the cut on, and those before it; the later, the denser.
    pub(super) fn moments(&self) -> [Vec<i64>; 2] {
        let parts = if self.count < FEW_PERIODS { 2 } else { 1 };
        let affordable = (READS / self.positives).max(6) as f64 / (MOMENTS[0] + MOMENTS[1]) as f64;
        let between = |first: i64, last: i64, most: usize| {
            let most = ((most as f64 * affordable.min(1.0)) as i64).min(last - first + 1);
            let spare = (last - first + 1 - most) as f64;
            let back = |at: i64| {
                first + at + (spare * (at as f64 / (most - 1).max(1) as f64).powf(1.5)) as i64
            };
            (0..most).map(|at| self.end - back(at) * (self.length / parts)).collect()
        };
        [
            between(parts, self.held_out * parts, MOMENTS[0]),
            between(self.held_out * parts + 1, self.count * parts, MOMENTS[1]),
        ]
    }
}
