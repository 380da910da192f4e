//! What a list's order did to its clicks, and how that is taken out.

mod clicks;
mod curve;
mod exposure;

pub(crate) use clicks::PositionClicks;
pub use curve::PositionCurve;
pub(crate) use exposure::Exposure;

use foldhash::HashMap;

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

/// Each row's position or, for an action that only names its list, that of its item there.
pub(crate) fn shown_positions(log: &Log) -> Option<Vec<f32>> {
    let mut positions = log.positions.clone()?;
    let Some(lists) = &log.lists else { return Some(positions) };
    let key = |row: usize| [&log.users, lists, &log.items].map(|labels| labels.codes()[row]);
    let lacks =
        |&row: &usize| positions[row].is_nan() && log.is_action(row) && lists.get(row).is_some();
    let lacking = Vec::from_iter((0..log.len()).filter(lacks));
    let mut found: HashMap<_, f32> = lacking.iter().map(|&row| (key(row), f32::NAN)).collect();
    for (row, &position) in positions.iter().enumerate().filter(|_| !lacking.is_empty()) {
        found.entry(key(row)).and_modify(|top| *top = top.min(position));
    }
    lacking.into_iter().for_each(|row| positions[row] = found[&key(row)]);
    Some(positions)
}

/// Whether most positives came of a showing whose position or propensity is known.
pub(crate) fn is_mostly_exposed(log: &Log) -> bool {
    let columns = [shown_positions(log), log.propensities.clone()];
    let positives = || (0..log.len()).filter(|&row| log.is_positive(row));
    let is_exposed = |&row: &usize| columns.iter().flatten().any(|all| !all[row].is_nan());
    columns.iter().any(Option::is_some)
        && 2 * positives().filter(is_exposed).count() > positives().count()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::log::Columns;

    #[test]
    fn a_click_that_names_its_list_has_the_position_that_it_was_shown_at() {
        let columns = Columns {
            users: ["u"; 5].into_iter().collect(),
            items: ["a", "b", "b", "b", "a"].into_iter().collect(),
            lists: Some(["p", "p", "q", "p", ""].into_iter().collect()),
            grades: Some(vec![0.0, 0.0, 0.0, 1.0, 1.0]),
            positions: Some(vec![1.0, 2.0, 1.0, f32::NAN, f32::NAN]),
            ..Columns::default()
        };
        let positions = shown_positions(&Log::new(columns).unwrap()).unwrap();
        assert!(positions[..4] == [1.0, 2.0, 1.0, 2.0] && positions[4].is_nan());
    }
}
