//! What a list's order did to its clicks, and how that is taken out.

mod clicks;
mod curve;
mod exposure;

pub(crate) use clicks::PositionClicks;
pub use curve::PositionCurve;
pub(crate) use exposure::Exposure;

use crate::data::log::Log;
use crate::settings::PositionBias;
use crate::{Error, Message, Result, message};

/// The way that was asked for, if the log allows it, or the way that suits the log.
pub(super) fn choose_position_bias(asked: Option<PositionBias>, log: &Log) -> Result<PositionBias> {
    let (positions, propensities) = (filled(&log.positions), filled(&log.propensities));
    let refuse =
        |why: Message| Err(Error::Usage(message!([position_bias], " cannot apply: ", why)));
    // Where it can be learnt, the term leaves less of the old ranker in the scores than even true
    // propensities do.
    let has_term = || {
        position_feature(log).is_none()
            && PositionClicks::of(log).is_some_and(|clicks| clicks.items_move())
    };
    match asked {
        None if propensities && has_term() => Ok(PositionBias::Term),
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
