//! How much each input moves the order of a list.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::crosses::Crosses;
use super::training_list::TrainingList;
use crate::rank::attribution::{family_name, linear_parts, network_parts};
use crate::rank::inputs::{InputName, Schema};
use crate::rank::network::Network;

/// Two items from each of so many lists give shares to about a tenth of their size.
const LISTS: usize = 300;

/// Each input's share of the margins between the items of a list, the greatest first.
pub(super) fn measure(
    schema: &Schema,
    lists: &[TrainingList],
    crosses: &Crosses,
    (networks, names): (&[Network], &[InputName]),
) -> Vec<(String, f32)> {
    let parts = |(number, list): (usize, &TrainingList)| {
        let items = list.list.items.len();
        let (place, other) = (number % items, Some((number + items.div_ceil(2)) % items));
        let linear = linear_parts(
            &list.terms,
            items,
            |cross| crosses.held_out(cross, list.fold),
            place,
            other,
        );
        let linear = linear
            .into_iter()
            .filter_map(|(family, part)| Some((family_name(schema, family)?, part)));
        let (_, inputs) = network_parts(
            std::slice::from_ref(&networks[list.held_out_by]),
            &list.dense,
            place,
            other,
            1,
        );
        linear.chain(names.iter().map(|input| input.name.clone()).zip(inputs)).collect::<Vec<_>>()
    };
    let parts: Vec<_> = lists
        .par_iter()
        .step_by(lists.len().div_ceil(LISTS))
        .enumerate()
        .flat_map_iter(parts)
        .collect();
    let mut sums = BTreeMap::<String, f32>::new();
    parts.into_iter().for_each(|(name, part)| *sums.entry(name).or_default() += part.abs());
    let total: f32 = sums.values().sum();
    let mut shares: Vec<_> =
        sums.into_iter().filter(|sum| sum.1 > 0.0).map(|(name, sum)| (name, sum / total)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
