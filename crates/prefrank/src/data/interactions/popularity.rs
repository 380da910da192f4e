use super::Interactions;
use crate::math::Item;

/// How many users liked each item.
#[derive(Clone, Debug)]
pub(crate) struct Popularity {
    pub counts: Vec<u32>,
    /// The median count of the liked items, at least 1.
    pub median: u32,
    /// The least count among the most liked fifth of the liked items.
    pub head: u32,
}

impl Popularity {
    pub fn new(interactions: &Interactions) -> Self {
        let mut counts = vec![0; interactions.items];
        interactions.liked.values().iter().for_each(|item| counts[item.at()] += 1);
        let mut sorted: Vec<u32> = counts.iter().copied().filter(|&count| count > 0).collect();
        sorted.sort_unstable();
        let quantile = |tenths: usize| sorted.get(sorted.len() * tenths / 10).copied().unwrap_or(1);
        Self { median: quantile(5), head: quantile(8), counts }
    }

    #[inline]
    pub fn of(&self, item: Item) -> u32 {
        self.counts[item.at()]
    }

    /// The logarithm of the count, flattened below the median, where counts are mostly noise.
    #[inline]
    pub fn logarithm(&self, item: Item) -> f32 {
        (self.of(item) as f32 / self.median as f32).ln_1p()
    }
}
