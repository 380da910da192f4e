use serde::{Deserialize, Serialize};

use super::{filled, shown_positions};
use crate::Result;
use crate::data::log::{Columns, Log};
use crate::settings::PositionBias;

/// The chance of a click at each position, relative to the same item's chance at the top.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PositionCurve {
    /// The top position, as the log counts.
    pub first: f32,
    /// The relative chance at `first`, the position after it, and so on.
    pub chances: Vec<f32>,
}

impl PositionCurve {
    /// A curve is given for at most this many positions.
    pub(in crate::rank) const MOST_POSITIONS: usize = 1000;

    /// `log` with the curve as its propensities, if it has none and the bias is to be taken out.
    /// The retrieval scorers have no position term, so they always go by weights.
    pub(in crate::rank) fn propensities_for(
        &self,
        log: &Log,
        bias: PositionBias,
    ) -> Result<Option<Log>> {
        let wanted = bias != PositionBias::None && !filled(&log.propensities);
        let Some(positions) = wanted.then(|| shown_positions(log)).flatten() else {
            return Ok(None);
        };
        let propensities =
            Some(positions.iter().map(|&at| self.at(at).unwrap_or(f32::NAN)).collect());
        Log::new(Columns { propensities, ..log.clone().into_columns() }).map(Some)
    }

    /// The estimate for a position; past the curve's end, its last.
    pub(in crate::rank) fn at(&self, position: f32) -> Option<f32> {
        let depth = (!position.is_nan()).then_some((position - self.first) as usize)?;
        self.chances.get(depth).or(self.chances.last()).copied()
    }
}
