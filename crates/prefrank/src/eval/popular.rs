//! Popularity and trending have one order for everyone, so its places are looked up, not counted.

use std::cmp::Reverse;

use super::ranks::RankCounter;
use crate::math::Item;

pub(super) struct PopularOrder<'a> {
    /// Each item's score, as a number that orders alike.
    scores: &'a [u32],
    /// The items that may be listed, the best first.
    order: Vec<Item>,
    /// By item; absent for one that may not be listed.
    places: Vec<Option<u32>>,
}

impl<'a> PopularOrder<'a> {
    pub fn new(scores: &'a [u32], allowed: impl Fn(&Item) -> bool) -> Self {
        let mut order: Vec<Item> = (0..scores.len() as u32).map(Item).filter(allowed).collect();
        order.sort_by_key(|item| Reverse(scores[item.at()]));
        let mut places = vec![None; scores.len()];
        order.iter().zip(0..).for_each(|(item, place)| places[item.at()] = Some(place));
        Self { scores, order, places }
    }

    /// The first `k` items that are not among `left_out`, which is in order, and where `targets`
    /// stand.
    pub fn judge(&self, left_out: &[Item], targets: &[Item], k: usize) -> (Vec<Item>, RankCounter) {
        let is_open =
            |item: &Item| self.places[item.at()].is_some() && left_out.binary_search(item).is_err();
        let mut gone: Vec<u32> =
            left_out.iter().filter_map(|item| self.places[item.at()]).collect();
        gone.sort_unstable();
        let before = |end: usize| end - gone.partition_point(|&place| (place as usize) < end);
        let with_at_least =
            |least: u32| before(self.order.partition_point(|item| self.scores[item.at()] >= least));

        let standings = targets.iter().copied().filter(is_open).map(|item| {
            let (score, place) = (self.scores[item.at()], self.places[item.at()].unwrap_or(0));
            (item, with_at_least(score + 1) + with_at_least(score), before(place as usize))
        });
        (
            self.order.iter().copied().filter(is_open).take(k).collect(),
            RankCounter::known(standings),
        )
    }
}
