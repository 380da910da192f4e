use std::ops::Range;

use rand_distr::weighted::WeightedAliasIndex;
use rayon::prelude::*;

use crate::index::{Item, User};
use crate::math::Jagged;
use crate::preference::Preferences;

/// Blocks of users, and so the threads that can work, where the log is large enough.
const MIN_BANDS: usize = 16;
const MAX_BANDS: usize = 64;
/// A smaller task costs more to hand over than it gains.
const MIN_TASK_DRAWS: usize = 3000;
/// A pair of item blocks fits the second-level cache.
const PAIR_BYTES: usize = 512 << 10;
/// A block is a fair sample of the catalogue to draw negatives from.
const MIN_BLOCK_ITEMS: usize = 32;

/// Cuts `total` numbers into `blocks` runs whose lengths differ by at most one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    total: usize,
    pub blocks: usize,
}

impl Cut {
    pub fn span(self, block: usize) -> Range<usize> {
        let start = |block: usize| (block * self.total).div_ceil(self.blocks);
        start(block)..start(block + 1)
    }

    /// Splits `values`, which has `stride` of them a number, into the blocks.
    pub fn split<T>(self, mut values: &mut [T], stride: usize) -> Vec<&mut [T]> {
        let lengths = (0..self.blocks).map(|block| self.span(block).len() * stride);
        lengths.filter_map(|length| values.split_off_mut(..length)).collect()
    }
}

/// A user and an item, each counted from the start of its block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    pub user: u32,
    pub item: u32,
}

impl Edge {
    /// The word of a Bloom filter with `words` words, and three bits in it.
    #[inline(always)]
    fn bloom(self, words: usize) -> (usize, u32) {
        let key = u64::from(self.user) << 32 | u64::from(self.item);
        let wide = u128::from(key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        let hash = (wide >> 64) as u64 ^ wide as u64;
        let bits = 1 << (hash & 31) | 1 << (hash >> 5 & 31) | 1 << (hash >> 10 & 31);
        ((((hash >> 32) * words as u64) >> 32) as usize, bits)
    }
}

/// What one block of users did with one block of items.
pub(super) struct Cell<'a> {
    pub positives: &'a [Edge],
    /// Draws positives by weight; absent where all count alike.
    pub by_weight: Option<&'a WeightedAliasIndex<f32>>,
    /// The positives to draw from this cell in an epoch.
    pub draws: f64,
    filter: &'a [u32],
    first_user: u32,
    first_item: u32,
    preferences: &'a Preferences,
}

impl Cell<'_> {
    /// Whether the user acted on the item. The filter settles nearly all cases in one word.
    #[inline(always)]
    pub fn has_seen(&self, edge: Edge) -> bool {
        let (word, bits) = edge.bloom(self.filter.len());
        self.filter[word] & bits == bits && self.is_in_history(edge)
    }

    #[cold]
    fn is_in_history(&self, edge: Edge) -> bool {
        let history = self.preferences.history(User(self.first_user + edge.user));
        history.has_seen(Item(self.first_item + edge.item))
    }
}

/// The cells of one block of users.
struct Band {
    positives: Jagged<Edge>,
    filters: Jagged<u32>,
    by_weight: Vec<Option<WeightedAliasIndex<f32>>>,
    masses: Vec<f64>,
}

/// The positives, sorted into cells by user block and item block.
pub(super) struct Grid<'a> {
    pub users: Cut,
    /// An even number of blocks, since a task takes two.
    pub items: Cut,
    bands: Vec<Band>,
    draws_per_mass: f64,
    preferences: &'a Preferences,
}

impl<'a> Grid<'a> {
    /// The shape depends on the data's size alone, never on the machine.
    pub fn new(preferences: &'a Preferences, row_bytes: usize) -> Self {
        let (user_count, item_count) = (preferences.users(), preferences.items);
        let tasks = preferences.len() / MIN_TASK_DRAWS;
        // Each band reads every item's row, so more bands pay only while items have many positives.
        let bands = (preferences.len() / item_count).clamp(MIN_BANDS, MAX_BANDS);
        let bands = bands.min(tasks.isqrt()).clamp(1, user_count);
        let pairs = (item_count * row_bytes / PAIR_BYTES).max(bands).min(tasks / bands);
        let pairs = pairs.min(item_count / (2 * MIN_BLOCK_ITEMS)).max(1);
        let users = Cut { total: user_count, blocks: bands };
        let items = Cut { total: item_count, blocks: 2 * pairs };

        let places: Vec<(u32, u32)> = (0..items.blocks)
            .flat_map(|block| (0..items.span(block).len()).map(move |at| (block as u32, at as u32)))
            .collect();
        let band = |band| Band::new(preferences, users.span(band), items.blocks, &places);
        let bands: Vec<Band> = (0..bands).into_par_iter().map(band).collect();
        let mass: f64 = bands.iter().flat_map(|band| &band.masses).sum();
        Self { users, items, bands, draws_per_mass: preferences.len() as f64 / mass, preferences }
    }

    pub fn cell(&self, user_block: usize, item_block: usize) -> Cell<'_> {
        let band = &self.bands[user_block];
        Cell {
            positives: band.positives.row(item_block),
            by_weight: band.by_weight[item_block].as_ref(),
            draws: band.masses[item_block] * self.draws_per_mass,
            filter: band.filters.row(item_block),
            first_user: self.users.span(user_block).start as u32,
            first_item: self.items.span(item_block).start as u32,
            preferences: self.preferences,
        }
    }
}

impl Band {
    /// `places` holds each item's block and its place in it.
    fn new(
        preferences: &Preferences,
        users: Range<usize>,
        blocks: usize,
        places: &[(u32, u32)],
    ) -> Self {
        let cells = |of: &Jagged<Item>| {
            let edges = users.clone().enumerate().flat_map(|(user, row)| {
                of.row(row).iter().map(move |item| {
                    let (block, item) = places[item.at()];
                    (block as usize, Edge { user: user as u32, item })
                })
            });
            Jagged::group(blocks, edges)
        };
        let (positives, rejected) = (cells(&preferences.liked), cells(&preferences.rejected));

        let filter = |(liked, rejected): (&[Edge], &[Edge])| {
            let mut words = vec![0; (liked.len() + rejected.len()) * 3 / 4 + 1];
            for edge in liked.iter().chain(rejected) {
                let (word, bits) = edge.bloom(words.len());
                words[word] |= bits;
            }
            words
        };
        let filters = positives.rows().zip(rejected.rows()).map(filter).collect();

        let Some(weights) = &preferences.weights else {
            let masses = positives.rows().map(|cell| cell.len() as f64).collect();
            return Self { positives, filters, by_weight: vec![None; blocks], masses };
        };
        let liked = &preferences.liked;
        let span = liked.span(users.start).start..liked.span(users.end - 1).end;
        let by_block = span.map(|at| (places[liked.values()[at].at()].0 as usize, weights[at]));
        let weights = Jagged::group(blocks, by_block);
        let masses = weights.rows().map(|cell| cell.iter().map(|&w| f64::from(w)).sum()).collect();
        let by_weight = weights.rows().map(crate::random::by_weight).collect();
        Self { positives, filters, by_weight, masses }
    }
}
