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
    /// Leaves `examples` with the position term or with the weights, never both. The term is learnt
    /// with the rest, unless exploration has revealed the curve.
    pub(super) fn linear(
        &self,
        encoded: &EncodedLog,
        (bias, explored): (PositionBias, Option<&PositionCurve>),
        (folds, gains): (&Folds, Gains),
        examples: &mut [ListExample],
    ) -> Result<(Crosses, PositionCurve)> {
        let mut curve = explored.cloned().unwrap_or_default();
        if explored.is_some() && bias == PositionBias::Term {
            examples::offset_by_position(examples, self.log, &curve);
        } else if explored.is_none() && filled(&self.log.positions) {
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
        let rows = examples.iter().flat_map(|example| example.list.rows());
        let deepest = rows.map(|row| (position(self.log, row) - first) as usize).max().unwrap_or(0);
        let rate = examples::top_click_rate(examples, self.log, first);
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
