use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::math::Item;

/// Each item's number of users, for a model whose strangers get the most liked items of all time.
#[derive(Clone, Debug)]
pub(crate) struct LiveCounts {
    counts: Vec<u32>,
    order: BTreeSet<(Reverse<u32>, Item)>,
}

impl LiveCounts {
    pub fn new(counts: Vec<u32>) -> Self {
        let order = counts.iter().zip(0..).map(|(&count, item)| (Reverse(count), Item(item)));
        Self { order: order.collect(), counts }
    }

    pub fn add_item(&mut self) {
        self.order.insert((Reverse(0), Item(self.counts.len() as u32)));
        self.counts.push(0);
    }

    pub fn add(&mut self, item: Item, users: i32) {
        let count = &mut self.counts[item.at()];
        self.order.remove(&(Reverse(*count), item));
        *count = count.saturating_add_signed(users);
        self.order.insert((Reverse(*count), item));
    }

    pub fn of(&self, item: Item) -> u32 {
        self.counts[item.at()]
    }

    /// Every item, the most liked first.
    pub fn catalogue(&self) -> impl Iterator<Item = Item> {
        self.order.iter().map(|entry| entry.1)
    }
}
