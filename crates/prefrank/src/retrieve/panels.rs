use rayon::prelude::*;

use crate::math::simd::{Simd, SimdBase, SimdFloat, f32x16};
use crate::math::{LANES, Lane};

/// The most panels that a tile takes; the catalogue is padded to a multiple of it.
pub(super) const TILE_PANELS: usize = 4;

/// Item vectors, turned so that a cache line holds one factor of sixteen items.
///
/// Every score is then the same chain of multiply-adds whatever is scored beside it, so a user gets
/// the same bits alone as in a batch.
#[derive(Debug)]
pub(crate) struct Panels {
    /// For every sixteen items, their biases and then each factor.
    lanes: Vec<Lane>,
    width: usize,
}

impl Panels {
    /// `vector` yields an item's bias, then its `width` factors.
    pub fn new<V: Iterator<Item = f32>>(
        items: usize,
        width: usize,
        vector: impl Fn(usize) -> V + Sync,
    ) -> Self {
        let panels = items.div_ceil(LANES).next_multiple_of(TILE_PANELS);
        let mut lanes = vec![Lane::default(); panels * (width + 1)];
        lanes.par_chunks_mut(width + 1).enumerate().for_each(|(number, panel)| {
            fill(panel, (number * LANES..items).map(&vector));
        });
        Self { lanes, width }
    }

    /// One panel, to [`refill`](Self::refill).
    pub fn single(width: usize) -> Self {
        Self { lanes: vec![Lane::default(); width + 1], width }
    }

    /// Puts up to sixteen vectors in the first panel.
    pub fn refill(&mut self, vectors: impl Iterator<Item = impl Iterator<Item = f32>>) {
        fill(&mut self.lanes, vectors);
    }

    pub fn len(&self) -> usize {
        self.lanes.len() / (self.width + 1)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The scores of `ROWS` queries on `PANELS` panels from `first` on. `queries` holds each
    /// factor's value in every query.
    #[inline(always)]
    pub fn tile<S: Simd, const ROWS: usize, const PANELS: usize>(
        &self,
        simd: S,
        queries: &[[f32; ROWS]],
        first: usize,
    ) -> [[f32x16<S>; PANELS]; ROWS] {
        let mut factors: [&[Lane]; PANELS] = [&[]; PANELS];
        let mut biases = [f32x16::splat(simd, 0.0); PANELS];
        for at in 0..PANELS {
            let panel = &self.lanes[(first + at) * (self.width + 1)..];
            biases[at] = f32x16::load_array(simd, panel[0].0);
            factors[at] = &panel[1..][..queries.len()];
        }
        let mut sums = [biases; ROWS];
        for factor in 0..queries.len() {
            let mut items = biases;
            for at in 0..PANELS {
                items[at] = f32x16::load_array(simd, factors[at][factor].0);
            }
            for row in 0..ROWS {
                let query = f32x16::splat(simd, queries[factor][row]);
                for at in 0..PANELS {
                    sums[row][at] = items[at].mul_add(query, sums[row][at]);
                }
            }
        }
        sums
    }
}

fn fill(panel: &mut [Lane], vectors: impl Iterator<Item = impl Iterator<Item = f32>>) {
    panel[0] = Lane([f32::NEG_INFINITY; LANES]);
    for (place, vector) in (0..LANES).zip(vectors) {
        vector.enumerate().for_each(|(at, value)| panel[at].0[place] = value);
    }
}
