//! Random streams named by coordinates, so that no draw depends on which thread ran first.

use rand::SeedableRng;
use rand_distr::weighted::WeightedAliasIndex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A named generator: its output is fixed across releases of `rand`.
pub(crate) type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// One random word for a `purpose` at `coordinates`, such as an epoch and a block.
pub(crate) fn word(seed: u64, purpose: &str, coordinates: &[u64]) -> u64 {
    let seed = xxh3_64_with_seed(purpose.as_bytes(), seed);
    xxh3_64_with_seed(bytemuck::cast_slice(coordinates), seed)
}

/// The stream for a `purpose` at `coordinates`.
pub(crate) fn stream(seed: u64, purpose: &str, coordinates: &[u64]) -> Stream {
    Stream::seed_from_u64(word(seed, purpose, coordinates))
}

/// Draws places in proportion to `weights`; `None` where none is positive.
pub(crate) fn by_weight(weights: &[f32]) -> Option<WeightedAliasIndex<f32>> {
    // The table refuses weights whose sum could overflow.
    let largest = weights.iter().copied().reduce(f32::max)?;
    WeightedAliasIndex::new(weights.iter().map(|weight| weight / largest).collect()).ok()
}

/// Maps 32 random bits to `0..count`, with a bias of at most `count / 2^32`.
#[inline(always)]
pub(crate) fn below(bits: u32, count: usize) -> u32 {
    ((u64::from(bits) * count as u64) >> 32) as u32
}
