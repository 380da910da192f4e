//! Exact search that reads little: item vectors as bytes, in cells that can be skipped whole.
//!
//! A product of bytes is within a known margin of the true score, so it rules out every item but
//! a few. Those are scored in full, and the list has the same bits as a scan's.

mod bytes;
mod probe;
mod rescaling;

use std::ops::Range;

use rayon::prelude::*;

pub(super) use bytes::are_fast;
pub(super) use probe::Probe;
pub(super) use rescaling::Rescaling;

use super::scan::is_wide;
use crate::math::simd::{Simd, SimdBase, SimdFloat, SimdInt, f32x16, i32x16, vectorized};
use crate::math::{Csr, Item, LANES, Lane, rows};
use crate::retrieve::ItemMask;
use crate::score::{Blend, Query};

const CELL_PANELS: usize = 16;
/// The most items in a cell. Their bytes stay within the first-level cache.
pub(super) const CELL_ITEMS: usize = CELL_PANELS * LANES;
/// A panel's biases and steps come before its bytes.
const HEAD_LANES: usize = 2;

#[derive(Debug)]
pub(super) struct QuantizedItems {
    pub rescaling: Rescaling,
    /// The items of each cell.
    pub members: Csr<Item>,
    /// Each item's cell times [`CELL_ITEMS`], plus its place there.
    slots: Vec<u32>,
    cells: Vec<CellBounds>,
    /// For every sixteen items of a cell: biases, steps, and then four factors a lane.
    lanes: Vec<Lane>,
}

/// Where a cell's lanes lie, and the greatest of several measures among its items.
#[derive(Debug, Default)]
struct CellBounds {
    lanes: Range<usize>,
    bias: f32,
    bias_size: f32,
    length: f32,
    /// The length of what rounding lost.
    loss: f32,
}

impl QuantizedItems {
    /// With the items that could score highest first, so that the later cells are soon skipped.
    pub fn by_upper_bound(blend: &Blend) -> Self {
        let rescaling = Rescaling::of(blend);
        let order = rescaling.by_upper_bound(blend);
        let members = order.chunks(CELL_ITEMS).map(|cell| cell.iter().copied()).collect();
        Self::new(blend, rescaling, members)
    }

    /// `members` hold every item once, and at most [`CELL_ITEMS`] a row.
    pub fn new(blend: &Blend, rescaling: Rescaling, members: Csr<Item>) -> Self {
        let panel = panel_lanes(&rescaling);
        let (mut slots, mut cells, mut end) = (vec![0; members.values().len()], Vec::new(), 0);
        for (number, items) in members.rows().enumerate() {
            let first = (number * CELL_ITEMS) as u32;
            items.iter().zip(first..).for_each(|(item, slot)| slots[item.at()] = slot);
            let lanes = end..end + items.len().div_ceil(LANES) * panel;
            end = lanes.end;
            cells.push(CellBounds { lanes, bias: f32::NEG_INFINITY, ..CellBounds::default() });
        }
        let mut lanes = vec![Lane::default(); end];
        let mut rest = lanes.as_mut_slice();
        let shares = cells.iter().filter_map(|cell| rest.split_off_mut(..cell.lanes.len()));
        let shares: Vec<_> = shares.collect();
        cells.par_iter_mut().zip(shares).enumerate().for_each(|(number, (cell, lanes))| {
            for (panel, items) in lanes.chunks_mut(panel).zip(members.row(number).chunks(LANES)) {
                vectorized!(_ => cell.take(blend, &rescaling, items, panel));
            }
        });
        Self { rescaling, members, slots, cells, lanes }
    }

    fn bias(&self, item: Item) -> f32 {
        let slot = self.slots[item.at()] as usize;
        let (cell, place) = (&self.cells[slot / CELL_ITEMS], slot % CELL_ITEMS);
        self.lanes[cell.lanes.start + place / LANES * panel_lanes(&self.rescaling)].0[place % LANES]
    }

    /// The `k` best allowed items for each query, once `search` has led their probes through the
    /// cells.
    pub fn top(
        &self,
        blend: &Blend,
        queries: impl Iterator<Item = Query>,
        (k, mask): (usize, Option<&ItemMask>),
        search: impl FnOnce(&mut [Probe]),
    ) -> Vec<Vec<(Item, f32)>> {
        let mut probes: Vec<_> = queries.map(|query| Probe::new(self, query, k, mask)).collect();
        search(&mut probes);
        probes.into_iter().map(|probe| probe.finish(blend, k)).collect()
    }

    /// Shows the probes every cell that could hold one of their best.
    pub fn search(&self, probes: &mut [Probe]) {
        vectorized!(simd => match probes.len() {
            1 => self.search_in_tiles::<_, 1>(simd, probes),
            _ if is_wide(simd) => self.search_in_tiles::<_, 8>(simd, probes),
            _ => self.search_in_tiles::<_, 4>(simd, probes),
        });
    }

    /// Shows a probe each of `cells`, until it has no use for the score estimated for the next one.
    pub fn visit(&self, probe: &mut Probe, cells: &[(u32, f32)]) {
        let tile = Tile::<1>::of(std::slice::from_ref(probe));
        let estimates = &mut [[Lane::default(); CELL_PANELS]];
        vectorized!(simd => {
            for (at, &(cell, estimate)) in cells.iter().enumerate() {
                if estimate < probe.floor() {
                    break;
                }
                if let Some(&(next, _)) = cells.get(at + 1) {
                    rows::prefetch_row(&self.lanes[self.cells[next as usize].lanes.clone()]);
                }
                let (panels, [highest]) = self.estimate(simd, cell as usize, &tile, estimates);
                probe.take(simd, cell as usize, &mut estimates[0][..panels], highest);
            }
        });
    }

    #[inline(always)]
    fn search_in_tiles<S: Simd, const ROWS: usize>(&self, simd: S, probes: &mut [Probe]) {
        let tiles: Vec<_> = probes.chunks(ROWS).map(Tile::<ROWS>::of).collect();
        let estimates = &mut [[Lane::default(); CELL_PANELS]; ROWS];
        for cell in 0..self.cells.len() {
            for (tile, probes) in tiles.iter().zip(probes.chunks_mut(ROWS)) {
                if probes.iter().any(|probe| probe.may_improve_from(cell)) {
                    let (panels, highest) = self.estimate(simd, cell, tile, estimates);
                    for (row, probe) in probes.iter_mut().enumerate() {
                        probe.take(simd, cell, &mut estimates[row][..panels], highest[row]);
                    }
                }
            }
        }
    }

    /// Estimates each query's scores in a cell. Returns the number of its panels, and each query's
    /// highest estimates.
    #[inline(always)]
    fn estimate<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        cell: usize,
        tile: &Tile<ROWS>,
        estimates: &mut [[Lane; CELL_PANELS]; ROWS],
    ) -> (usize, [f32x16<S>; ROWS]) {
        let mut highest = [f32x16::splat(simd, f32::NEG_INFINITY); ROWS];
        let (mut lanes, mut panels) = (&self.lanes[self.cells[cell].lanes.clone()], 0);
        while let Some(panel) = lanes.split_off(..HEAD_LANES + tile.bytes.len()) {
            let mut sums = [i32x16::splat(simd, 0); ROWS];
            for (sum, &offset) in sums.iter_mut().zip(&tile.offsets) {
                *sum = i32x16::splat(simd, offset);
            }
            for (items, queries) in panel[HEAD_LANES..].iter().zip(&tile.bytes) {
                for row in 0..ROWS {
                    sums[row] = bytes::add_products(simd, sums[row], items, queries[row]);
                }
            }
            let biases = f32x16::load_array(simd, panel[0].0);
            let steps = f32x16::load_array(simd, panel[1].0);
            for row in 0..ROWS {
                let products = sums[row].to_float::<f32x16<S>>() * steps;
                let scores = products.mul_add(tile.steps[row], biases);
                highest[row] = highest[row].max(scores);
                estimates[row][panels] = Lane(scores.to_array());
            }
            panels += 1;
        }
        (panels, highest)
    }
}

impl CellBounds {
    /// Writes a panel of up to sixteen items, and widens the bounds to hold them.
    #[inline(always)]
    fn take(&mut self, blend: &Blend, rescaling: &Rescaling, items: &[Item], panel: &mut [Lane]) {
        let mut vector = rescaling.blank();
        let mut multiples = vec![0; vector.len()];
        panel[0] = Lane([f32::NEG_INFINITY; LANES]);
        for (place, &item) in items.iter().enumerate() {
            let bias = rescaling.item(blend, item, &mut vector);
            self.bias = self.bias.max(bias);
            self.bias_size = self.bias_size.max(bias.abs());
            self.length = self.length.max(length(&vector));
            panel[0].0[place] = bias;
            panel[1].0[place] = bytes::round(&mut vector, 127.0, &mut multiples);
            self.loss = self.loss.max(length(&vector));
            for (lane, four) in panel[HEAD_LANES..].iter_mut().zip(multiples.as_chunks::<4>().0) {
                bytemuck::cast_mut::<_, [[u8; 4]; LANES]>(lane)[place] =
                    four.map(|multiple| (i32::from(multiple) + bytes::ZERO) as u8);
            }
        }
    }
}

/// The bytes of a few queries, side by side.
struct Tile<const ROWS: usize> {
    bytes: Vec<[i32; ROWS]>,
    /// Take [`bytes::ZERO`] back out of the products.
    offsets: [i32; ROWS],
    steps: [f32; ROWS],
}

impl<const ROWS: usize> Tile<ROWS> {
    fn of(probes: &[Probe]) -> Self {
        let rows: [&Probe; ROWS] = std::array::from_fn(|row| &probes[row % probes.len()]);
        let four = |at: usize| rows.map(|row| bytemuck::cast(row.bytes.as_chunks::<4>().0[at]));
        let sum = |row: &Probe| row.bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>();
        Self {
            bytes: (0..rows[0].bytes.len() / 4).map(four).collect(),
            offsets: rows.map(|row| -bytes::ZERO * sum(row)),
            steps: rows.map(|row| row.step),
        }
    }
}

fn panel_lanes(rescaling: &Rescaling) -> usize {
    HEAD_LANES + rescaling.width().div_ceil(4)
}

/// Never too short, even where squares underflow.
fn length(vector: &[f32]) -> f32 {
    rows::dot(vector, vector).sqrt() + 1e-15
}
