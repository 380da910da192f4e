//! How much a search may do beyond the trials that its effort requires.
//! Work is counted from the data's size, so that runs repeat; only `tune`
//! looks at a clock.

use std::time::{Duration, Instant};

use crate::settings::Effort;

/// A fixed part, and a part for each distinct positive. With the required trials and the final fit,
/// they come to about half of what implicit's default BPR takes, and 3 seconds.
const NORMAL_WORK: (f64, f64) = (0.6, 2e-6);
/// But no more than this for each positive, so that a small log is fitted at once.
const MOST_WORK_A_POSITIVE: f64 = 30e-6;
/// Chosen as how long a user will wait for the best.
const BEST_WORK: f64 = 60.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub effort: Effort,
    clock: Option<(Instant, Duration)>,
    /// All that may be spent, unless there is a clock.
    whole: f64,
    spent: f64,
}

impl Budget {
    pub fn of(effort: Effort) -> Self {
        Self { effort, clock: None, whole: 0.0, spent: 0.0 }
    }

    /// Sized to a log of so many distinct positives.
    pub(super) fn sized(self, positives: usize) -> Self {
        let normal =
            (NORMAL_WORK.0 + NORMAL_WORK.1 * positives as f64).min(Self::most_for(positives));
        Self { whole: if self.effort == Effort::Best { BEST_WORK } else { normal }, ..self }
    }

    /// The most that a default search gives one trial or all of its tuning.
    pub(super) fn most_for(positives: usize) -> f64 {
        MOST_WORK_A_POSITIVE * positives as f64
    }

    /// Whether a trial is too dear ever to be tuned.
    pub(super) fn is_dear(&self, work: f64) -> bool {
        !self.is_timed() && 2.0 * work > self.whole
    }

    pub fn timed(limit: Duration) -> Self {
        Self { clock: Some((Instant::now(), limit)), ..Self::of(Effort::Best) }
    }

    pub fn is_timed(&self) -> bool {
        self.clock.is_some()
    }

    pub(super) fn spend(&mut self, work: f64) {
        self.spent += work;
    }

    /// The work that is left, in the units of [`CostModel`](super::cost::CostModel).
    pub(super) fn left(&self) -> f64 {
        let Some((start, limit)) = self.clock else {
            return self.whole - self.spent;
        };
        // The pace so far says how much fits in the rest; a tenth is kept for blending.
        let seconds = start.elapsed().as_secs_f64();
        (0.9 * limit.as_secs_f64() - seconds) * (self.spent + 0.1) / (seconds + 0.1)
    }
}
