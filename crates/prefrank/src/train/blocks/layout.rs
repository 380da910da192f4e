//! How users and items are cut into blocks. It depends on the data's size, never on the machine.

use std::ops::Range;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::math::{Lane, random};
use crate::train::recipe::Draws;

/// Bands, and so the threads that can work, where the log is large enough.
const MIN_BANDS: usize = 16;
const MAX_BANDS: usize = 64;
/// There are more bands than that only to keep them this small.
const BAND_USERS: usize = 16 << 10;
/// A smaller task costs more to hand over than it gains.
const MIN_TASK_DRAWS: usize = 3000;
/// A pair of item blocks fits the second-level cache.
const PAIR_BYTES: usize = 512 << 10;
/// A block is a fair sample of the catalogue to draw negatives from.
const MIN_BLOCK_ITEMS: usize = 32;
const ITEMS_A_CANDIDATE: usize = 8;
/// Every round reads the users' rows again, so only a large log has more rounds than this.
const MIN_ROUNDS: usize = 4;
const MAX_ROUNDS: usize = 64;
/// The work of a zone in a round that is worth sending rows to another machine for.
const ZONE_DRAWS: usize = 2_000_000;

/// Cuts `total` numbers into `blocks` runs whose lengths differ by at most one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub total: usize,
    pub blocks: usize,
}

impl Cut {
    pub fn span(self, block: usize) -> Range<usize> {
        self.spans(block..block + 1)
    }

    /// The numbers in a run of blocks.
    pub fn spans(self, blocks: Range<usize>) -> Range<usize> {
        let start = |block: usize| (block * self.total).div_ceil(self.blocks);
        start(blocks.start)..start(blocks.end)
    }

    /// Splits `values`, which has `stride` of them a number, into the blocks.
    pub fn split<T>(self, mut values: &mut [T], stride: usize) -> Vec<&mut [T]> {
        let lengths = (0..self.blocks).map(|block| self.span(block).len() * stride);
        lengths.filter_map(|length| values.split_off_mut(..length)).collect()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Into bands, as many for each zone.
    pub users: Cut,
    /// Into blocks, as many pairs for each group.
    pub items: Cut,
    /// The number of rounds in an epoch, of zones and of groups: a power of two.
    pub rounds: usize,
    /// The number of factors.
    pub width: usize,
}

impl Layout {
    pub fn new([users, items, positives]: [usize; 3], width: usize, draws: Draws) -> Self {
        let row_bytes = (width * size_of::<f32>()).next_multiple_of(size_of::<Lane>());
        let tasks = positives / MIN_TASK_DRAWS;
        let rounds = (positives / ZONE_DRAWS).isqrt().clamp(MIN_ROUNDS, MAX_ROUNDS);
        // Each band reads every item's row, so more bands pay only while items have many positives.
        let bands = (positives / items).clamp(MIN_BANDS, MAX_BANDS.max(users / BAND_USERS));
        let bands = bands.max(rounds).min(tasks.isqrt()).clamp(1, users);
        let pairs = (items * row_bytes / PAIR_BYTES).max(bands).min(tasks / bands);
        let block_items = MIN_BLOCK_ITEMS.max(ITEMS_A_CANDIDATE * draws.candidates());
        let pairs = pairs.min(items / (2 * block_items)).max(1);
        let rounds = 1 << rounds.min(bands).min(pairs).ilog2();
        Self {
            users: Cut { total: users, blocks: bands - bands % rounds },
            items: Cut { total: items, blocks: 2 * (pairs - pairs % rounds) },
            rounds,
            width,
        }
    }

    /// The width with its padding.
    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(crate::math::LANES)
    }

    /// The item blocks in an epoch's order. Neighbours make a pair, and equal runs make the groups.
    pub fn shuffled_blocks(&self, seed: u64, epoch: u32) -> Vec<usize> {
        let mut blocks: Vec<usize> = (0..self.items.blocks).collect();
        blocks.shuffle(&mut random::stream(seed, "pairs", &[epoch.into()]));
        blocks.reverse();
        blocks
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn zones_and_groups_are_equal_and_no_band_is_empty(
            (users, items, more) in (0..27u32, 1..24u32, 0..8u32), odd in 0..100usize
        ) {
            let (users, items) = ((1 << users) + odd, (1 << items) + odd);
            let layout = Layout::new([users, items, users.max(items) << more], 64, Draws::Uniform);
            prop_assert!(layout.rounds.is_power_of_two());
            prop_assert_eq!(layout.users.blocks % layout.rounds, 0);
            prop_assert_eq!(layout.items.blocks % (2 * layout.rounds), 0);
            prop_assert!((1..=users).contains(&layout.users.blocks));
            prop_assert!((2..=items).contains(&layout.items.blocks));
        }
    }

    #[test]
    fn the_layouts_that_the_manual_works_with() {
        let shape = |users, items, positives| {
            let layout = Layout::new([users, items, positives], 64, Draws::Uniform);
            (layout.rounds, layout.users.blocks, layout.items.blocks)
        };
        assert_eq!(shape(1_000_000, 400_000, 48_000_000), (4, 64, 384));
        assert_eq!(shape(100_000_000, 10_000_000, 10_000_000_000), (64, 960, 6656));
    }
}
