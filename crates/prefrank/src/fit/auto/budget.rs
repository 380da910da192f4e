//! How much a search may do. Work is counted from the data's size, so that runs repeat; only `tune`
//! looks at a clock.

use std::time::{Duration, Instant};

use crate::settings::Effort;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub effort: Effort,
    clock: Option<(Instant, Duration)>,
    spent: f64,
}

impl Budget {
    pub fn of(effort: Effort) -> Self {
        Self { effort, clock: None, spent: 0.0 }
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
            // Chosen as how long a user of each effort will wait.
            let whole = match self.effort {
                Effort::Quick => 1.5,
                Effort::Normal => 8.0,
                Effort::Best => 120.0,
            };
            return whole - self.spent;
        };
        // The pace so far says how much fits in the rest; a tenth is kept for blending.
        let seconds = start.elapsed().as_secs_f64();
        (0.9 * limit.as_secs_f64() - seconds) * (self.spent + 0.1) / (seconds + 0.1)
    }
}
