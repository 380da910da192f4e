use super::{PositionCurve, filled};
use crate::data::log::Log;
use crate::rank::lists::position;

/// A propensity counts as at least this share of the highest, which bounds the weights' variance.
const CLIP: f32 = 0.05;

/// Clipped inverse propensities.
pub(crate) struct Exposure<'a> {
    log: &'a Log,
    /// Absent where the log's own are taken.
    curve: Option<&'a PositionCurve>,
    highest: f32,
}

impl<'a> Exposure<'a> {
    /// By the log's column, if it has one.
    pub fn given(log: &'a Log) -> Option<Self> {
        Self::new(log, None, log.propensities.as_ref()?)
    }

    /// By the log's positions, if it has them.
    pub fn by_curve(log: &'a Log, curve: &'a PositionCurve) -> Option<Self> {
        Self::new(log, Some(curve), &curve.chances).filter(|_| filled(&log.positions))
    }

    fn new(log: &'a Log, curve: Option<&'a PositionCurve>, chances: &[f32]) -> Option<Self> {
        let highest = chances.iter().copied().fold(0.0, f32::max);
        (highest > 0.0).then_some(Self { log, curve, highest })
    }

    /// At least 1, which is also the weight of a row whose propensity is not known.
    pub fn weight(&self, row: u32) -> f32 {
        let propensity = match self.curve {
            Some(curve) => curve.at(position(self.log, row)),
            None => self.log.propensities.as_ref().map(|column| column[row as usize]),
        };
        let propensity = propensity.filter(|propensity| !propensity.is_nan());
        propensity.map_or(1.0, |propensity| 1.0 / (propensity / self.highest).max(CLIP))
    }
}
