//! Links from the users that two items share.

use super::{LinkRows, powers, strongest};
use crate::data::interactions::Interactions;
use crate::math::{Csr, Item, User, random};
use crate::score::{Links, SparseSum};
use crate::{Observer, Result};

/// From a longer history only this many items are counted beside each one, which keeps the work
/// linear in the log.
pub(crate) const MAX_HISTORY: usize = 1000;

/// RP3beta (Paudel et al. 2016): the chance of walking from an item to one of its users and on to
/// another item, divided by a power of that item's popularity.
pub(crate) struct Walk<'a> {
    interactions: &'a Interactions,
    by_item: Csr<(User, f32)>,
    /// One over each user's total weight.
    per_user: Vec<f32>,
    /// One over each item's total weight.
    per_item: Vec<f32>,
    dampers: Vec<f32>,
}

impl<'a> Walk<'a> {
    pub fn new(interactions: &'a Interactions, damping: f32) -> Self {
        let by_item = interactions.by_item();
        let of_user = |user| {
            interactions
                .history(User(user))
                .weighted()
                .map(|(_, weight)| weight)
                .sum::<f32>()
                .recip()
        };
        let per_user = (0..interactions.users() as u32).map(of_user).collect();
        let per_item = by_item
            .rows()
            .map(|users| users.iter().map(|user| user.1).sum::<f32>().recip())
            .collect();
        let dampers = powers(&interactions.popularity().counts, -damping);
        Self { interactions, by_item, per_user, per_item, dampers }
    }

    pub fn links(&self, rows: LinkRows, observer: &dyn Observer) -> Result<Links> {
        let count = |source: Item, sum: &mut _| {
            for &(user, weight) in self.by_item.row(source.at()) {
                add_history(
                    self.interactions,
                    user,
                    source,
                    weight * self.per_user[user.at()],
                    sum,
                );
            }
        };
        strongest((self.by_item.len(), rows), observer, count, |source, target, count| {
            self.strength(source, target, count)
        })
    }

    /// What one user, with these weights on the two items, adds to their link.
    #[inline]
    pub fn share(&self, user: User, source: (Item, f32), target: (Item, f32)) -> f32 {
        self.strength(source.0, target.0, source.1 * target.1 * self.per_user[user.at()])
    }

    #[inline]
    fn strength(&self, source: Item, target: Item, count: f32) -> f32 {
        count * self.per_item[source.at()] * self.dampers[target.at()]
    }
}

/// The cosine of two items' columns, with `shrink` added to its denominator.
pub(super) fn cosine(
    interactions: &Interactions,
    shrink: f32,
    rows: LinkRows,
    observer: &dyn Observer,
) -> Result<Links> {
    let by_item = interactions.by_item();
    let length =
        |users: &[(User, f32)]| users.iter().map(|user| user.1 * user.1).sum::<f32>().sqrt();
    let lengths: Vec<f32> = by_item.rows().map(length).collect();
    let count = |source: Item, sum: &mut _| {
        by_item
            .row(source.at())
            .iter()
            .for_each(|&(user, weight)| add_history(interactions, user, source, weight, sum));
    };
    let strength = |source: Item, target: Item, count| {
        count / (lengths[source.at()] * lengths[target.at()] + shrink)
    };
    strongest((interactions.items, rows), observer, count, strength)
}

#[inline]
fn add_history(
    interactions: &Interactions,
    user: User,
    source: Item,
    scale: f32,
    sum: &mut SparseSum,
) {
    let items = interactions.history(user).weighted();
    let length = items.len();
    if length <= MAX_HISTORY {
        return sum.add_all(items, scale);
    }
    // Items are numbered by a hash, so any run of them is a random sample.
    let start =
        random::below(random::word(0, "", &[user.0.into(), source.0.into()]) as u32, length);
    let history = interactions.history(user);
    let run = (start as usize..).take(MAX_HISTORY).map(|at| at % length);
    let run = run.map(|at| (history.liked[at], history.weights.map_or(1.0, |weights| weights[at])));
    sum.add_all(run, scale * length as f32 / MAX_HISTORY as f32);
}
