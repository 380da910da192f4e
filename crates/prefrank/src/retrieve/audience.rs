//! The users for an item.

use rayon::prelude::*;

use super::{Retriever, TopK, score};
use crate::math::{Item, User};
use crate::score::Subject;

/// For each of `items`, the `k` users in whose own lists it scores highest.
pub(crate) fn audience<'s>(
    retriever: &Retriever,
    items: &[Item],
    k: usize,
    include_seen: bool,
    subject: impl Fn(User) -> Subject<'s> + Sync,
) -> Vec<Vec<(User, f32)>> {
    let empty = || vec![TopK::new(k); items.len()];
    let offer = |(mut tops, mut scratch): (Vec<TopK>, _), user| {
        let subject = subject(User(user));
        if !subject.history.liked.is_empty() {
            let query = retriever.blend.query(&subject, include_seen, &mut scratch);
            for (top, &item) in tops.iter_mut().zip(items) {
                top.offer(user, score(retriever.panels(&subject), &query, item));
            }
        }
        (tops, scratch)
    };
    let merge = |mut tops: Vec<TopK>, later| {
        tops.iter_mut().zip(later).for_each(|(top, later)| top.merge(later));
        tops
    };
    let users = (0..retriever.blend.interactions.users() as u32).into_par_iter().with_min_len(1024);
    let tops = users
        .fold(|| (empty(), retriever.blend.scratch()), offer)
        .map(|(tops, _)| tops)
        .reduce(empty, merge);
    tops.into_iter()
        .map(|top| top.finish().map(|(user, score)| (User(user), score)).collect())
        .collect()
}
