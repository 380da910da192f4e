//! A score as a sum over the sources of its inputs.

use super::SecondStage;
use super::inputs::CandidateFacts;
use super::profile::Profile;
use crate::math::Item;

/// The Shapley values of the four sources, against the baseline. They sum to the score.
pub(crate) struct Contributions {
    pub score: f32,
    pub trend: f32,
    pub repeats: f32,
    pub neighbours: f32,
    /// The user's items that led to the neighbours, each with its share.
    pub sources: Vec<(Item, f32)>,
    pub first_stage: f32,
}

impl SecondStage {
    pub(in crate::rank) fn contributions(&self, profile: &Profile, item: Item) -> Contributions {
        let sides =
            [profile.baseline(), profile.facts(&[item], &profile.first_stage_scores(&[item]))[0]];
        if sides[1].is_cold() {
            let score = self.scores(profile, &[item])[0];
            return Contributions {
                score,
                trend: 0.0,
                repeats: 0.0,
                neighbours: 0.0,
                sources: Vec::new(),
                first_stage: score,
            };
        }
        let coalition = |sources: usize| {
            let side = |source: usize| &sides[sources >> source & 1];
            CandidateFacts {
                trend: side(0).trend,
                own: side(1).own,
                near: side(2).near,
                first_stage: side(3).first_stage,
            }
        };
        let scores = self.log_odds(profile, (0..16).map(coalition).collect());
        let [trend, repeats, neighbours, first_stage] = [1, 2, 4, 8].map(|source: usize| {
            // s! (3 - s)! / 4! for s other sources.
            let weight = |others: usize| [3.0, 1.0, 1.0, 3.0][others.count_ones() as usize] / 12.0;
            let gain = |others: usize| weight(others) * (scores[others | source] - scores[others]);
            // Rounding must not give a part to a source that says nothing.
            Some((0..16).filter(|others| others & source == 0).map(gain).sum::<f32>())
                .filter(|sum| sum.abs() > 1e-5)
                .unwrap_or(0.0)
        });
        let sources = profile.crowd.shares(profile.user, &profile.own, item);
        Contributions { score: scores[15], trend, repeats, neighbours, sources, first_stage }
    }
}
