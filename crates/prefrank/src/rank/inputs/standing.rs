//! An item's features against the rest of the list, and against what the session has liked.

use super::schema::EncodedColumn;
use super::{DenseInputs, ListState, damped, flag, mean};
use crate::data::attribute::Cell;

/// A request column with at most this many tokens is an input of the network as well.
const FEW_TOKENS: usize = 8;

pub(super) fn describe(state: &ListState, dense: &mut DenseInputs) {
    let ListState { encoded, list, .. } = state;
    let vocabulary = &encoded.schema.request.vocabulary;
    for (at, column) in encoded.request_columns.iter().enumerate() {
        let cell = column.of_request(list);
        if vocabulary.is_numeric(at) {
            dense.all(cell.level);
        } else if vocabulary.tokens(at).len() <= FEW_TOKENS {
            vocabulary.tokens(at).for_each(|token| dense.all(flag(cell.tokens.contains(&token))));
        }
    }
    for (at, column) in encoded.item_columns.iter().enumerate() {
        if Some(at) == encoded.schema.position_column {
            continue;
        }
        let cells: Vec<&Cell> = list.items.iter().map(|item| column.of_item(item)).collect();
        let liked = liked(state, column, &cells);
        if encoded.schema.item.vocabulary.is_numeric(at) {
            numbers(state, &cells, &liked, dense);
        } else {
            let shared = |place: usize, other: &Cell| {
                let tokens = cells[place].tokens.iter();
                mean(tokens.map(|token| flag(other.tokens.binary_search(token).is_ok())))
            };
            dense.each(|place| mean(liked.iter().map(|other| shared(place, other))));
        }
    }
}

/// The cells of the items lately liked, the latest first: as this list shows them, or as last shown.
fn liked<'a>(state: &ListState, column: &'a EncodedColumn, cells: &[&'a Cell]) -> Vec<&'a Cell> {
    let recent = state.session.recent.iter().zip(&state.recent_places);
    let cell = |item: u32, place: Option<usize>| {
        let seen = state.session.seen(item);
        let earlier = || (seen.shown > 0).then(|| column.at(item, seen.last_row));
        place.map(|place| cells[place]).or_else(earlier)
    };
    let liked = recent.filter(|(action, _)| action.grade > 0.0);
    liked.filter_map(|(action, &place)| cell(action.item, place)).collect()
}

fn numbers(state: &ListState, cells: &[&Cell], liked: &[&Cell], dense: &mut DenseInputs) {
    let values: Vec<Option<f32>> = cells.iter().map(|cell| cell.number.map(damped)).collect();
    let mut sorted: Vec<f32> = values.iter().flatten().copied().collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let middle = mean(sorted.iter().copied());
    let spread = mean(sorted.iter().map(|value| (value - middle).powi(2))).sqrt();
    let mut known =
        |input: &dyn Fn(f32) -> f32| dense.each(|place| values[place].map_or(0.0, input));
    known(&|_| 1.0);
    known(&|value| value - middle);
    known(&|value| (value - middle) / (spread + 1e-3));
    known(&|value| {
        sorted.partition_point(|&other| other < value) as f32 / sorted.len() as f32 - 0.5
    });
    known(&|value| 1.0 / (1 + sorted.partition_point(|&other| other < value)) as f32);

    let liked: Vec<f32> = liked.iter().filter_map(|cell| cell.number.map(damped)).collect();
    let usual = (!liked.is_empty()).then(|| mean(liked.iter().copied()));
    for anchor in [liked.first().copied(), usual] {
        known(&|value| anchor.map_or(0.0, |anchor| value - anchor));
        known(&|value| anchor.map_or(0.0, |anchor| 1.0 / (1.0 + 5.0 * (value - anchor).abs())));
    }
    dense.each(|place| cells[place].level);
    if state.encoded.schema.position_column.is_some() {
        against_neighbours(&values, dense);
    }
}

/// Someone going down a page compares each item with those just passed.
fn against_neighbours(values: &[Option<f32>], dense: &mut DenseInputs) {
    let less =
        |place: usize, other: Option<f32>| values[place].zip(other).map_or(0.0, |(a, b)| a - b);
    let mut least: Option<f32> = None;
    dense.each(|place| {
        let gap = less(place, least);
        least = least.into_iter().chain(values[place]).reduce(f32::min);
        gap
    });
    dense.each(|place| less(place, place.checked_sub(1).and_then(|above| values[above])));
    dense.each(|place| less(place, values.get(place + 1).copied().flatten()));
    let steps = values.windows(2).map(|pair| flag(pair[1] >= pair[0]));
    dense.all(mean(steps));
}
