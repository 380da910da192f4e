//! Negatives by popularity, within blocks.

use rand_distr::weighted::WeightedAliasIndex;
use rayon::prelude::*;

use super::Cut;
use crate::math::random;
use crate::train::sample::popular_weights;

/// One block's part in the draws.
pub(super) struct AliasTable {
    /// Absent where nobody liked any of its items.
    pub by_weight: Option<WeightedAliasIndex<f32>>,
    /// Its weight over the mean block's.
    pub mass: f64,
}

/// Each block's alias table, from every item's number of users.
pub(super) fn alias_tables(items: Cut, counts: &[u32], power: f32) -> Vec<AliasTable> {
    let weights = popular_weights(counts, power);
    let sum = |weights: &[f32]| weights.iter().map(|&weight| f64::from(weight)).sum::<f64>();
    let mean = sum(&weights) / items.blocks as f64;
    let alias_table = |block| {
        let weights = &weights[items.span(block)];
        AliasTable { by_weight: random::by_weight(weights), mass: sum(weights) / mean }
    };
    (0..items.blocks).into_par_iter().map(alias_table).collect()
}

/// The triples a positive whose negative is from its `own` block, and those from the `other`, which
/// is one at random of the remaining `blocks`. Over epochs, each block then gives its mass.
pub(super) fn shares(
    own: Option<&AliasTable>,
    other: Option<&AliasTable>,
    blocks: usize,
) -> Option<[f64; 2]> {
    let stay = 1.0 / blocks as f64;
    Some([own?.mass * stay, other?.mass * (1.0 - stay)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_all_pairings_each_block_gives_its_share_of_the_weight() {
        let counts = [0, 0, 1, 4, 9, 9, 100, 49];
        let alias_tables = alias_tables(Cut { total: 8, blocks: 4 }, &counts, 0.5);
        for own in 0..4 {
            let mut given = [0.0; 4];
            for other in (0..4).filter(|&other| other != own) {
                let shares = shares(alias_tables.get(own), alias_tables.get(other), 4).unwrap();
                given[own] += shares[0] / 3.0;
                given[other] += shares[1] / 3.0;
            }
            for (given, weight) in given.into_iter().zip([0.0, 3.0, 6.0, 17.0]) {
                assert!((given - weight / 26.0).abs() < 1e-9);
            }
        }
    }
}
