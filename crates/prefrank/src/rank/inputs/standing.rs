//! An item's features against the rest of the list, and against what the session has liked.

use super::{ListState, NamedInputs, damped, flag, mean};
use crate::data::attribute::Cell;

/// A request column with at most this many tokens is an input of the network as well.
const FEW_TOKENS: usize = 8;

pub(super) fn describe(state: &ListState, dense: &mut NamedInputs) {
    let ListState { encoded, list, .. } = state;
    let (schema, vocabulary) = (encoded.schema, &encoded.schema.request.vocabulary);
    for (at, column) in encoded.request_columns.iter().enumerate() {
        let (name, cell) = (schema.request.name(at), column.of_request(list));
        if vocabulary.is_numeric(at) {
            dense.all(name, cell.level);
        } else if vocabulary.tokens(at).len() <= FEW_TOKENS {
            vocabulary
                .tokens(at)
                .for_each(|token| dense.all(name, flag(cell.tokens.contains(&token))));
        }
    }
    for (at, column) in encoded
        .item_columns
        .iter()
        .enumerate()
        .filter(|&(at, _)| Some(at) != schema.position_column)
    {
        let cells: Vec<&Cell> = list.items.iter().map(|item| column.of_item(item)).collect();
        let liked: Vec<&Cell> = state.liked().map(|(item, row)| column.at(item, row)).collect();
        let name = schema.item.name(at);
        if schema.item.vocabulary.is_numeric(at) {
            let numbers = NumberColumn {
                name,
                direction: schema.direction(at),
                values: cells.iter().map(|cell| cell.number.map(damped)).collect(),
            };
            numbers.describe(&cells, &liked, dense);
            if schema.reads_positions() {
                numbers.against_neighbours(dense);
            }
        } else {
            let shared = |place: usize, other: &Cell| {
                mean(
                    cells[place]
                        .tokens
                        .iter()
                        .map(|token| flag(other.tokens.binary_search(token).is_ok())),
                )
            };
            dense.each(format_args!("{name}_shared_with_liked"), |place| {
                mean(liked.iter().map(|other| shared(place, other)))
            });
        }
    }
}

/// Under a constraint, each input says how it moves with the item's own number, and those that can
/// move both ways are left out.
struct NumberColumn<'a> {
    name: &'a str,
    direction: f32,
    values: Vec<Option<f32>>,
}

impl NumberColumn<'_> {
    fn describe(&self, cells: &[&Cell], liked: &[&Cell], dense: &mut NamedInputs) {
        let &Self { name, direction, ref values } = self;
        let mut sorted: Vec<f32> = values.iter().flatten().copied().collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let middle = mean(sorted.iter().copied());
        let spread = mean(sorted.iter().map(|value| (value - middle).powi(2))).sqrt();
        let mut known = |what: &str, sign: f32, input: &dyn Fn(f32) -> f32| {
            dense.directed(format_args!("{name}_{what}"), sign * direction, |place| {
                values[place].map_or(0.0, input)
            });
        };
        let below = |value: f32| sorted.partition_point(|&other| other < value);
        known("is_known", 0.0, &|_| 1.0);
        known("above_list_mean", 1.0, &|value| value - middle);
        known("z_score_in_list", 1.0, &|value| (value - middle) / (spread + 1e-3));
        known("rank_in_list", 1.0, &|value| below(value) as f32 / sorted.len() as f32 - 0.5);
        known("lowest_in_list", -1.0, &|value| 1.0 / (1 + below(value)) as f32);
        let liked: Vec<f32> = liked.iter().filter_map(|cell| cell.number.map(damped)).collect();
        let usual = (!liked.is_empty()).then(|| mean(liked.iter().copied()));
        for (anchor, above, near) in [
            (liked.first().copied(), "above_last_liked", "near_last_liked"),
            (usual, "above_liked", "near_liked"),
        ] {
            known(above, 1.0, &|value| anchor.map_or(0.0, |anchor| value - anchor));
            if direction == 0.0 {
                known(near, 0.0, &|value| {
                    anchor.map_or(0.0, |anchor| 1.0 / (1.0 + 5.0 * (value - anchor).abs()))
                });
            }
        }
        dense.directed(format_args!("{name}_quantile"), direction, |place| cells[place].level);
    }

    /// Someone going down a page compares each item with those just passed.
    fn against_neighbours(&self, dense: &mut NamedInputs) {
        let &Self { name, direction, ref values } = self;
        let less =
            |place: usize, other: Option<f32>| values[place].zip(other).map_or(0.0, |(a, b)| a - b);
        let mut least: Option<f32> = None;
        dense.directed(format_args!("{name}_above_least_so_far"), direction, |place| {
            let gap = less(place, least);
            least = least.into_iter().chain(values[place]).reduce(f32::min);
            gap
        });
        dense.directed(format_args!("{name}_above_previous"), direction, |place| {
            less(place, place.checked_sub(1).and_then(|above| values[above]))
        });
        dense.directed(format_args!("{name}_above_next"), direction, |place| {
            less(place, values.get(place + 1).copied().flatten())
        });
        // Whether the page is sorted by it. Under a constraint, the item's own two steps do not
        // count.
        let rises: Vec<f32> =
            values.array_windows().map(|[above, own]| flag(own >= above)).collect();
        let (all, steps) = (rises.iter().sum::<f32>(), rises.len() as f32);
        dense.each(format_args!("{name}_rises_down_the_list"), |place| {
            let own = if direction == 0.0 {
                &[][..]
            } else {
                &rises[place.saturating_sub(1)..rises.len().min(place + 1)]
            };
            (all - own.iter().sum::<f32>()) / (steps - own.len() as f32).max(1.0)
        });
    }
}
