//! A shown item's score, or its margin over another's, as a sum of parts.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use super::inputs::{Cross, CrossFamily, DenseInputs, Schema, SparseFeatures};
use super::network::{Activations, Network};
use crate::math::random;

/// What each family of weights adds to the item at `place`, less what it adds to the `other`.
pub(super) fn linear_parts(
    terms: &SparseFeatures,
    items: usize,
    weight: impl Fn(&Cross) -> f32,
    place: usize,
    other: Option<usize>,
) -> Vec<(CrossFamily, f32)> {
    let families: BTreeSet<CrossFamily> =
        terms.crosses().map(|cross| terms.explained_as(&cross)).collect();
    let part = |family: CrossFamily| {
        let scores = terms.score(items, |cross| {
            if terms.explained_as(cross) == family { weight(cross) } else { 0.0 }
        });
        let of = |place: usize| scores[place].iter().sum::<f32>();
        (family, of(place) - other.map_or(0.0, of))
    };
    families.into_iter().map(part).collect()
}

/// The networks' score of a baseline, and what each input adds on the way from it to the item at
/// `place`. The baseline is the `other` item, or else the list's mean inputs. The parts are Shapley
/// values, from so many random `orders` of the inputs and their reverses.
pub(super) fn network_parts(
    networks: &[Network],
    dense: &DenseInputs,
    place: usize,
    other: Option<usize>,
    orders: usize,
) -> (f32, Vec<f32>) {
    let ends = |column: &[f32]| {
        (
            other.map_or_else(
                || column.iter().sum::<f32>() / column.len() as f32,
                |other| column[other],
            ),
            column[place],
        )
    };
    let ends: Vec<(f32, f32)> = dense.values.chunks(dense.items).map(ends).collect();
    let mut moved: Vec<usize> =
        (0..ends.len()).filter(|&input| (ends[input].0 - ends[input].1).abs() > 1e-5).collect();
    let (stream, activations) =
        (&mut random::stream(0, "attribution", &[]), &mut Activations::default());
    let (rows, mut parts, mut baseline) = (moved.len() + 1, vec![0.0; ends.len()], 0.0);
    for pass in 0..2 * orders {
        if pass % 2 == 0 {
            moved.shuffle(stream)
        } else {
            moved.reverse()
        }
        let mut batch: Vec<f32> =
            ends.iter().flat_map(|&(_, own)| std::iter::repeat_n(own, rows)).collect();
        moved
            .iter()
            .enumerate()
            .for_each(|(step, &input)| batch[input * rows..][..=step].fill(ends[input].0));
        let scores = Network::mean(networks, &batch, rows, activations);
        moved
            .iter()
            .zip(scores.array_windows())
            .for_each(|(&input, [from, to])| parts[input] += (to - from) / (2 * orders) as f32);
        baseline = scores[0];
    }
    (baseline, parts)
}

/// The columns that a family crosses or matches; `None` for the position terms.
pub(super) fn family_name(
    schema: &Schema,
    CrossFamily { request, item, is_match }: CrossFamily,
) -> Option<String> {
    let item = if item == CrossFamily::ID {
        "item"
    } else {
        Some(schema.item.name(item as usize)).filter(|name| !name.is_empty())?
    };
    Some(match request {
        CrossFamily::NONE => item.into(),
        CrossFamily::ID => format!("user x {item}"),
        request => format!(
            "{} {} {item}",
            schema.request.name(request as usize),
            if is_match { "matches" } else { "x" }
        ),
    })
}
