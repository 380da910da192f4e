//! How a list's scores stand to how likely its items are. Boosts and `explain` go by that, and so
//! mean the same whatever made the list.

use crate::score::{Blend, Scorer};

/// How often an item that scores 0 is liked, relative to the best.
const LEAST_RATE: f32 = 0.005;

#[derive(Clone, Copy, Debug)]
pub(crate) enum ScoreScale {
    /// A score times this is a log rate.
    Logarithmic(f32),
    /// Numbers of users.
    Count,
    /// A rate, of which the best is about this. Its logarithm is rounded off, so that it is defined
    /// at 0 and below.
    Rate(f32),
}

impl ScoreScale {
    pub const LOG_ODDS: Self = Self::Logarithmic(1.0);

    /// That of a blend's personal scores.
    pub fn of_blend(blend: &Blend) -> Self {
        if blend.members.iter().any(|member| member.scorer.gives_log_odds()) {
            return Self::LOG_ODDS;
        }
        let of_new_items =
            blend.members.iter().filter(|it| !matches!(*it.scorer, Scorer::Repeats(_)));
        Self::Rate(of_new_items.map(|member| member.weight).sum())
    }

    /// The logarithm of how often an item with this score is liked, up to a constant.
    pub fn log_rate(self, score: f32) -> f32 {
        match self {
            Self::Logarithmic(factor) => score * factor,
            Self::Count => score.ln_1p(),
            Self::Rate(best) => (score / knee(best)).asinh(),
        }
    }

    /// The score of an item that is `factor` times as likely.
    pub fn boosted(self, score: f32, factor: f32) -> f32 {
        let log_rate = self.log_rate(score) + factor.ln();
        match self {
            _ if factor == 1.0 => score,
            Self::Logarithmic(factor) => log_rate / factor.max(1e-6),
            Self::Count => log_rate.exp_m1(),
            Self::Rate(best) => log_rate.sinh() * knee(best),
        }
    }
}

fn knee(best: f32) -> f32 {
    (2.0 * LEAST_RATE * best).max(f32::MIN_POSITIVE)
}
