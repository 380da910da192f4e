//! The users for an item.

use rayon::prelude::*;

use super::{Retriever, TopK};
use crate::math::User;
use crate::score::SparseSum;

/// For each of so many `items`, the `k` users who score it highest. `scores` gives one
/// user's scores of them all, or none.
pub(crate) fn audience(
    retriever: &Retriever,
    (items, k): (usize, usize),
    scores: impl Fn(User, &mut SparseSum) -> Vec<f32> + Sync,
) -> Vec<Vec<(User, f32)>> {
    let empty = || vec![TopK::new(k); items];
    let offer = |(mut tops, mut scratch): (Vec<TopK>, _), user| {
        for (top, score) in tops.iter_mut().zip(scores(User(user), &mut scratch)) {
            top.offer(user, score);
        }
        (tops, scratch)
    };
    let merge = |mut tops: Vec<TopK>, later| {
        tops.iter_mut().zip(later).for_each(|(top, later)| top.merge(later));
        tops
    };
    let users = (0..retriever.blend.interactions.users() as u32).into_par_iter().with_min_len(256);
    let tops = users
        .fold(|| (empty(), retriever.blend.scratch()), offer)
        .map(|(tops, _)| tops)
        .reduce(empty, merge);
    let named = |top: TopK| top.finish().map(|(user, score)| (User(user), score)).collect();
    tops.into_iter().map(named).collect()
}
