//! The linear stage, and with it the position curve and the way that position bias is taken out.

use rayon::prelude::*;

use super::RankerTrainer;
use super::crosses::Crosses;
use super::examples::ListExample;
use crate::Result;
use crate::rank::hashed::HashedValues;
use crate::rank::inputs::{EncodedLog, position_terms};
use crate::rank::lists::position;
use crate::rank::position::{Exposure, PositionCurve, filled};
use crate::settings::PositionBias;

/// The curve is given for at most this many positions.
const CURVE_POSITIONS: usize = 1000;

impl RankerTrainer<'_> {
    /// Leaves `examples` with the position term or with the weights, never both.
    pub(super) fn linear(
        &self,
        encoded: &EncodedLog,
        bias: PositionBias,
        examples: &mut [ListExample],
    ) -> Result<(Crosses, PositionCurve)> {
        let mut curve = PositionCurve::default();
        if filled(&self.log.positions) {
            examples
                .par_iter_mut()
                .for_each(|example| example.inputs.terms.add_positions(encoded, example.list));
            let crosses = Crosses::fit(examples, self.seed, self.observer)?;
            curve = self.curve(encoded.schema.first_position, examples, &crosses.finished());
            if bias == PositionBias::Term {
                return Ok((crosses, curve));
            }
            examples.iter_mut().for_each(|example| example.inputs.terms.drop_positions());
        }
        if bias == PositionBias::Weights {
            let exposure = Exposure::of(self.log, &curve);
            examples
                .par_iter_mut()
                .for_each(|example| example.pairs = self.pairs(example.list, exposure.as_ref()));
        }
        Ok((Crosses::fit(examples, self.seed, self.observer)?, curve))
    }

    /// The position term is in log odds; the click rate at the top turns it into chances.
    fn curve(
        &self,
        first: f32,
        examples: &[ListExample],
        weights: &HashedValues<f32>,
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
            terms.map(|(key, value)| weights.get(key).unwrap_or(0.0) * value).sum()
        };
        let chance = |depth| {
            let odds = (term(depth) - term(0)).exp();
            odds / (1.0 + rate * (odds - 1.0))
        };
        PositionCurve {
            first,
            chances: (0..=deepest.min(CURVE_POSITIONS - 1)).map(chance).collect(),
        }
    }
}
