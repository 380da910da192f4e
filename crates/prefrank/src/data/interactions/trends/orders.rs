//! The liked items from the top, while some of them move.

use std::cmp::Reverse;

use super::{ItemTrend, Trends};
use crate::math::Item;

/// By the expected share, by the shortest half-lives, and among users.
const KEYS: [fn(&ItemTrend) -> f32; 3] =
    [|it| it.expected, |it| it.shares[0] + it.shares[1], |it| it.among_users];

impl Trends {
    /// The items that somebody likes, in one of three orders.
    pub fn order(&self, order: usize) -> impl Iterator<Item = Item> {
        let stays = |item: &Item| self.is_moved.get(item.at()) != Some(&true);
        let mut still = self.orders[order].iter().copied().filter(stays).peekable();
        let mut moved = self.moved[order].iter().copied().peekable();
        std::iter::from_fn(move || match (still.peek(), moved.peek()) {
            (Some(&a), Some(&b)) if self.key(order, b) < self.key(order, a) => moved.next(),
            (Some(_), _) => still.next(),
            (None, _) => moved.next(),
        })
    }

    /// The first order, and then the items that nobody likes.
    pub fn catalogue(&self) -> impl Iterator<Item = Item> {
        let all = (0..self.items.len() as u32).map(Item);
        self.order(0).chain(all.filter(|item| self.items[item.at()].users == 0))
    }

    /// Those of `items` that somebody likes, in each order.
    pub(super) fn sorted(&self, items: impl Iterator<Item = Item>) -> [Vec<Item>; 3] {
        let liked: Vec<Item> = items.filter(|item| self.items[item.at()].users > 0).collect();
        std::array::from_fn(|order| {
            let mut keys: Vec<_> = liked.iter().map(|&item| self.key(order, item)).collect();
            keys.sort_unstable();
            keys.into_iter().map(|key| key.1).collect()
        })
    }

    /// Takes `item` out of the moved ones, if it is there, before its trend changes.
    pub(super) fn take_out(&mut self, item: Item) {
        for order in 0..KEYS.len() {
            if let Ok(at) = self.place(order, item) {
                self.moved[order].remove(at);
            }
        }
    }

    pub(super) fn put_in(&mut self, item: Item) {
        for order in 0..KEYS.len() {
            if let (Err(at), 1..) = (self.place(order, item), self.items[item.at()].users) {
                self.moved[order].insert(at, item);
            }
        }
    }

    pub(super) fn find_best(&mut self) {
        let best = self.order(0).next().map(|item| self.items[item.at()]);
        self.best = best.unwrap_or_default();
    }

    fn place(&self, order: usize, item: Item) -> Result<usize, usize> {
        self.moved[order].binary_search_by_key(&self.key(order, item), |&it| self.key(order, it))
    }

    /// The bits of numbers that are not negative order as the numbers do.
    fn key(&self, order: usize, item: Item) -> (Reverse<u64>, Item) {
        let trend = &self.items[item.at()];
        (Reverse(u64::from(KEYS[order](trend).to_bits()) << 32 | u64::from(trend.users)), item)
    }
}
