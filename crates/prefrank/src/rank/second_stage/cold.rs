//! Scores for items without events. The networks meet too few of those to order them, and the first
//! stage's weights for them were chosen on items that validation hid. So each takes the place that
//! the first stage gives it.

use super::SecondStage;
use super::profile::Profile;
use crate::retrieve::Scope;

/// The scores that the two stages give the same items, each in rising order.
pub(super) struct Quantiles {
    first_stage: Vec<f32>,
    second_stage: Vec<f32>,
}

impl Quantiles {
    /// Over candidates that no filter changes.
    pub fn new(stage: &SecondStage, profile: &Profile) -> Self {
        let (items, _) = profile.candidates(1, Scope::default());
        let mut facts = profile.facts(&items, &profile.first_stage_scores(&items));
        facts.retain(|facts| !facts.is_cold());
        let mut first_stage: Vec<f32> = facts.iter().map(|facts| facts.first_stage).collect();
        let mut second_stage = stage.log_odds(profile, facts);
        first_stage.sort_unstable_by(f32::total_cmp);
        second_stage.sort_unstable_by(f32::total_cmp);
        Self { first_stage, second_stage }
    }

    /// The second stage's score at the quantile of the first stage's `score`.
    pub fn matching(&self, score: f32) -> f32 {
        let pair = |at: usize| Some((*self.first_stage.get(at)?, self.second_stage[at]));
        let above = self.first_stage.partition_point(|&other| other < score);
        match (above.checked_sub(1).and_then(pair), pair(above)) {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (score - low.0) / (high.0 - low.0)
            }
            (Some(end), None) | (None, Some(end)) => end.1 + score - end.0,
            (None, None) => score,
        }
    }
}
