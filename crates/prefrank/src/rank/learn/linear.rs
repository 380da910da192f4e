//! The linear stage, and with it the position curve and the way that position bias is taken out.

use rayon::prelude::*;

use super::RankerTrainer;
use super::crosses::Crosses;
use super::examples::{self, ListExample};
use super::folds::Folds;
use crate::Result;
use crate::rank::gains::Gains;
use crate::rank::inputs::{EncodedLog, position_terms};
use crate::rank::lists::position;
use crate::rank::position::{PositionCurve, filled};
use crate::rank::weights::LinearWeights;
use crate::settings::PositionBias;

impl RankerTrainer<'_> {
    /// Leaves `examples` with the position term or with the weights, never both.
    pub(super) fn linear(
        &self,
        encoded: &EncodedLog,
        bias: PositionBias,
        (folds, gains): (&Folds, Gains),
        examples: &mut [ListExample],
    ) -> Result<(Crosses, PositionCurve)> {
        let mut curve = PositionCurve::default();
        if filled(&self.log.positions) {
            examples
                .par_iter_mut()
                .for_each(|example| example.inputs.terms.add_positions(encoded, example.list));
            let crosses = Crosses::fit(examples, folds, self.observer)?;
            curve = self.curve(encoded.schema.first_position, examples, &crosses.finished());
            if bias == PositionBias::Term {
                return Ok((crosses, curve));
            }
            examples.iter_mut().for_each(|example| example.inputs.terms.drop_positions());
        }
        if bias == PositionBias::Weights {
            examples::weigh(examples, self.log, gains, &curve);
        }
        Ok((Crosses::fit(examples, folds, self.observer)?, curve))
    }

    /// The position term is in log odds; the click rate at the top turns it into chances.
    fn curve(
        &self,
        first: f32,
        examples: &[ListExample],
        weights: &LinearWeights,
    ) -> PositionCurve {
        let (mut deepest, mut at_top, mut clicked) = (0, 2u64, 1u64);
        for item in examples.iter().flat_map(|example| &example.list.items) {
            let depth = position(self.log, item.first_row) - first;
            deepest = deepest.max(depth as usize);
            at_top += u64::from(depth == 0.0);
            clicked += u64::from(depth == 0.0 && item.grade > 0.0);
        }
        let rate = clicked as f32 / at_top as f32;
        let term = |depth: usize| -> f32 {
            let terms = position_terms(depth as f32).into_iter();
            terms.map(|(key, value)| weights.weight(key) * value).sum()
        };
        let chance = |depth| {
            let odds = (term(depth) - term(0)).exp();
            odds / (1.0 + rate * (odds - 1.0))
        };
        PositionCurve {
            first,
            chances: (0..=deepest.min(PositionCurve::MOST_POSITIONS - 1)).map(chance).collect(),
        }
    }
}
