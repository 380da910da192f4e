//! Columns whose cells show what they are, where their names do not.

use std::collections::BTreeSet;

use super::grades::{event_name, usual_grade};
use super::ratings::Tally;
use crate::Decimal;
use crate::cell::number::{self, Number, is_missing};
use crate::cell::{is_blank, trim};
use crate::names::{Role, fold};
use crate::source::Table;

/// Among the `free` columns of a table that has no source of grades, one of events or of ratings.
/// There is none if the one that is named like a flag of `clicks` holds flags.
pub(super) fn source_of_grades(
    table: &mut Table,
    free: &[usize],
    clicks: Option<usize>,
) -> Option<(Role, usize)> {
    let sample = table.sample(free);
    let columns = || free.iter().copied().zip(&sample);
    let is_flag = |cell: &String| {
        number::flag(
            cell,
            number::parse(trim(cell), Decimal::Point).map_or(Number::Text, Number::Value),
        )
        .is_some()
    };
    if columns().any(|(at, cells)| Some(at) == clicks && cells.iter().all(is_flag)) {
        return None;
    }
    let events = columns().filter_map(|(at, cells)| Some((kinds_of_event(cells)?, at)));
    let events = events.min_by_key(|&(kinds, _)| std::cmp::Reverse(kinds));
    // MovieLens and its many followers put the rating third, under no header.
    let head = &table.head;
    let may_rate = |at: usize| {
        if head.headerless { at == 2 } else { fold(&head.names[at]).ends_with("score") }
    };
    let ratings = || columns().find(|&(at, cells)| may_rate(at) && holds_ratings(cells));
    events.map(|(_, at)| (Role::Event, at)).or_else(|| ratings().map(|(at, _)| (Role::Grade, at)))
}

/// How many usual events `cells` name, if they are a column of events.
fn kinds_of_event(cells: &[String]) -> Option<usize> {
    // Most columns are of something else, and show it at once.
    let distinct: BTreeSet<&String> = cells.iter().filter(|cell| !is_blank(cell)).collect();
    let distinct = Some(distinct).filter(|distinct| distinct.len() <= 100)?;
    let known: BTreeSet<&String> =
        distinct.iter().copied().filter(|it| usual_grade(it).is_some()).collect();
    let kinds: BTreeSet<String> = known.iter().map(|cell| event_name(cell)).collect();
    let mostly = 2 * cells.iter().filter(|cell| known.contains(cell)).count() > cells.len();
    // One such word may be a category.
    let telling = kinds.len() > 1 || (known == distinct && !kinds.contains("book"));
    (mostly && telling).then_some(kinds.len())
}

/// Where many rows are unrated or 0, the ratings are not the log's only likings.
fn holds_ratings(cells: &[String]) -> bool {
    let value = |cell: &String| {
        let value = [Decimal::Point, Decimal::Comma]
            .into_iter()
            .find_map(|mark| number::parse(trim(cell), mark));
        value.filter(|&value| value > 0.0).map(|value| (value as f32, 1))
    };
    let rated: Vec<&String> = cells.iter().filter(|cell| !is_missing(cell)).collect();
    let values: Vec<(f32, usize)> = rated.iter().copied().filter_map(value).collect();
    let mostly = 2 * rated.len() > cells.len() && 5 * values.len() >= 4 * rated.len();
    mostly && values.into_iter().collect::<Tally>().looks_like_ratings()
}
