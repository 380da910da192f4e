//! Scores the whole catalogue for a batch of queries, a cache-sized chunk at a time.

use super::ItemMask;
use super::panels::{Panels, TILE_PANELS};
use crate::math::simd::{Simd, SimdBase, vectorized};
use crate::math::{Item, LANES, Lane, rows};
use crate::score::{Blend, Query};

/// Queries a tile: with 4 panels, 24 of 32 vector registers hold sums.
const TILE_ROWS: usize = 6;
/// Queries that share one pass over the item vectors.
pub(super) const BATCH: usize = 32 * TILE_ROWS;
/// The item vectors of a chunk stay within this, to fit the second-level cache.
const CHUNK_BYTES: usize = 256 << 10;
/// The scores of a chunk stay within the first-level cache.
const MAX_CHUNK_PANELS: usize = 64;

/// How many of `queries` to put in a batch, so that every thread has one.
pub(crate) fn batch_size(queries: usize) -> usize {
    queries.div_ceil(rayon::current_num_threads()).clamp(1, BATCH)
}

/// One item's score, bit for bit as [`scan`] gives it.
pub(crate) fn score(panels: &Panels, query: &Query, item: Item) -> f32 {
    query.added(item, products(panels, query, item.at() / LANES)[item.at() % LANES])
}

/// The same for a few items and a personal query, with no need of the catalogue's panels. `bias` is
/// [`Blend::bias`], which the caller may have at hand.
pub(crate) fn rescore(
    blend: &Blend,
    query: &Query,
    items: &[Item],
    bias: impl Fn(Item) -> f32,
) -> Vec<f32> {
    for (_, factors) in blend.factors() {
        items.iter().for_each(|item| rows::prefetch_row(factors.items.row(item.at())));
    }
    let vector = |&item: &Item| std::iter::once(bias(item)).chain(blend.vector(item.at()));
    let (mut panel, mut scores) = (Panels::single(query.vector.len()), Vec::new());
    for items in items.chunks(LANES) {
        panel.refill(items.iter().map(vector));
        let products = items.iter().zip(products(&panel, query, 0));
        scores.extend(products.map(|(&item, product)| query.added(item, product)));
    }
    scores
}

fn products(panels: &Panels, query: &Query, panel: usize) -> [f32; LANES] {
    let vector = query.vector.as_chunks().0;
    vectorized!(simd => panels.tile::<_, 1, 1>(simd, vector, panel)[0][0].to_array())
}

/// Takes one query's scores as they are made.
pub(crate) trait Sink: Send {
    /// `scores` belong to the items from `first` on, and their number is a multiple of four lanes.
    /// An item that is out of the running scores minus infinity.
    fn take<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lane]);
}

impl<A: Sink, B: Sink> Sink for (A, B) {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lane]) {
        self.0.take(simd, first, scores);
        self.1.take(simd, first, scores);
    }
}

/// Gives each sink every score of the query beside it.
pub(crate) fn scan<K: Sink>(panels: &Panels, mask: Option<&ItemMask>, jobs: &mut [(Query, K)]) {
    vectorized!(simd => match jobs.len() {
        1 => scan_in_tiles::<_, _, 1, TILE_PANELS>(simd, panels, mask, jobs),
        _ if is_wide(simd) => {
            scan_in_tiles::<_, _, TILE_ROWS, TILE_PANELS>(simd, panels, mask, jobs)
        }
        // One panel already takes several narrow registers.
        _ => scan_in_tiles::<_, _, TILE_ROWS, 1>(simd, panels, mask, jobs),
    });
}

#[inline(always)]
pub(super) fn is_wide<S: Simd>(_: S) -> bool {
    S::f32s::LEN == LANES
}

#[inline(always)]
fn scan_in_tiles<S: Simd, K: Sink, const ROWS: usize, const PANELS: usize>(
    simd: S,
    panels: &Panels,
    mask: Option<&ItemMask>,
    jobs: &mut [(Query, K)],
) {
    let turned: Vec<Vec<[f32; ROWS]>> =
        jobs.chunks(ROWS).map(|jobs| turn(jobs, panels.width())).collect();
    let mut pending: Vec<(Vec<_>, &mut K)> = jobs
        .iter_mut()
        .map(|(query, sink)| (query.additions.iter().map(Vec::as_slice).collect(), sink))
        .collect();
    let fitting = CHUNK_BYTES / (size_of::<Lane>() * (panels.width() + 1));
    let chunk = fitting.clamp(1, MAX_CHUNK_PANELS).next_multiple_of(TILE_PANELS);
    let mut scores = [[Lane::default(); MAX_CHUNK_PANELS]; ROWS];

    for first in (0..panels.len()).step_by(chunk) {
        let count = chunk.min(panels.len() - first);
        for (queries, pending) in turned.iter().zip(pending.chunks_mut(ROWS)) {
            for at in (0..count).step_by(PANELS) {
                let tile = panels.tile::<S, ROWS, PANELS>(simd, queries, first + at);
                for row in 0..ROWS {
                    for panel in 0..PANELS {
                        scores[row][at + panel] = Lane(tile[row][panel].to_array());
                    }
                }
            }
            for (scores, (additions, sink)) in scores.iter_mut().zip(pending) {
                let flat: &mut [f32] = bytemuck::cast_slice_mut(&mut scores[..count]);
                for additions in additions {
                    add_due(additions, first * LANES, flat);
                }
                if let Some(mask) = mask {
                    mask.apply(first, &mut scores[..count]);
                }
                sink.take(simd, first * LANES, &scores[..count]);
            }
        }
    }
}

/// Each factor's value in every query.
fn turn<K, const ROWS: usize>(jobs: &[(Query, K)], width: usize) -> Vec<[f32; ROWS]> {
    let value = |row: usize, factor: usize| jobs.get(row).map_or(0.0, |job| job.0.vector[factor]);
    (0..width).map(|factor| std::array::from_fn(|row| value(row, factor))).collect()
}

/// Adds, and drops from `additions`, those that fall on `scores`.
#[inline(always)]
fn add_due(additions: &mut &[(Item, f32)], first: usize, scores: &mut [f32]) {
    while let [(item, value), rest @ ..] = *additions {
        let Some(score) = scores.get_mut(item.at() - first) else { break };
        *score += value;
        *additions = rest;
    }
}
