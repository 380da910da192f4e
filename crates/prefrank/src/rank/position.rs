//! What a list's order did to its clicks, and how that is taken out.

use serde::{Deserialize, Serialize};

use crate::data::log::{Columns, Log};
use crate::settings::PositionBias;
use crate::{Error, Message, Result, message};

/// A propensity counts as at least this share of the highest, which bounds the weights' variance.
const CLIP: f32 = 0.05;

/// The way that was asked for, if the log allows it, or the way that suits the log.
pub(super) fn choose_position_bias(asked: Option<PositionBias>, log: &Log) -> Result<PositionBias> {
    let (positions, propensities) = (filled(&log.positions), filled(&log.propensities));
    let refuse =
        |why: Message| Err(Error::Usage(message!([position_bias], " cannot apply: ", why)));
    match asked {
        Some(PositionBias::Weights) | None if propensities => Ok(PositionBias::Weights),
        Some(PositionBias::Term | PositionBias::Weights) if position_feature(log).is_some() => {
            refuse(message!([features], " names the position, which keeps it as an input"))
        }
        Some(PositionBias::Term) if !positions => refuse("the log has no positions".into()),
        Some(PositionBias::Weights) if !positions => {
            refuse("the log has neither positions nor propensities".into())
        }
        Some(asked) => Ok(asked),
        None if positions && position_feature(log).is_none() => Ok(PositionBias::Term),
        None => Ok(PositionBias::None),
    }
}

pub(crate) fn filled(column: &Option<Vec<f32>>) -> bool {
    column.iter().flatten().any(|value| !value.is_nan())
}

/// Which of the log's features is its position column, if one is.
pub(super) fn position_feature(log: &Log) -> Option<usize> {
    let positions = log.positions.as_ref().filter(|_| filled(&log.positions))?;
    log.features.iter().position(|feature| {
        let cells = positions.iter().enumerate().map(|(row, at)| (feature.values.get(row), at));
        cells.into_iter().all(|(cell, &position)| match cell {
            Some(cell) if !position.is_nan() => cell.parse() == Ok(position),
            _ => position.is_nan(),
        })
    })
}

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
    /// `log` with the curve as its propensities, if it has none and the bias is to be taken out.
    /// The retrieval scorers have no position term, so they always go by weights.
    pub(super) fn propensities_for(&self, log: &Log, bias: PositionBias) -> Result<Option<Log>> {
        let wanted = bias != PositionBias::None && !filled(&log.propensities);
        let Some(positions) = log.positions.as_ref().filter(|_| wanted) else { return Ok(None) };
        let propensities =
            Some(positions.iter().map(|&at| self.at(at).unwrap_or(f32::NAN)).collect());
        Log::new(Columns { propensities, ..log.clone().into_columns() }).map(Some)
    }

    /// The estimate for a position; past the curve's end, its last.
    pub(super) fn at(&self, position: f32) -> Option<f32> {
        let depth = (!position.is_nan()).then_some((position - self.first) as usize)?;
        self.chances.get(depth).or(self.chances.last()).copied()
    }
}

/// Clipped inverse propensities: from the log's column, or else from a curve.
pub(crate) struct Exposure<'a> {
    log: &'a Log,
    curve: Option<&'a PositionCurve>,
    highest: f32,
}

impl<'a> Exposure<'a> {
    pub fn of(log: &'a Log, curve: &'a PositionCurve) -> Option<Self> {
        let given = filled(&log.propensities);
        let known = if given { log.propensities.as_ref()? } else { &curve.chances };
        let highest = known.iter().copied().fold(0.0, f32::max);
        let usable = highest > 0.0 && (given || filled(&log.positions));
        usable.then_some(Self { log, curve: (!given).then_some(curve), highest })
    }

    /// At least 1, which is also the weight of a row whose propensity is not known.
    pub fn weight(&self, row: u32) -> f32 {
        let propensity = match self.curve {
            Some(curve) => curve.at(super::lists::position(self.log, row)),
            None => self.log.propensities.as_ref().map(|column| column[row as usize]),
        };
        let propensity = propensity.filter(|propensity| !propensity.is_nan());
        propensity.map_or(1.0, |propensity| 1.0 / (propensity / self.highest).max(CLIP))
    }
}
