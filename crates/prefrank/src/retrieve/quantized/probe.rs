//! One query on its way through the quantized items.

use super::{CELL_ITEMS, CellBounds, QuantizedItems, bytes, length};
use crate::math::simd::{Simd, SimdBase, SimdMask, f32x16, vectorized};
use crate::math::{Csr, Item, LANES, Lane};
use crate::retrieve::{ItemMask, TopK, rescore};
use crate::score::{Blend, Query};

pub(crate) struct Probe<'a> {
    quantized: &'a QuantizedItems,
    mask: Option<&'a ItemMask>,
    query: Query,
    pub(super) bytes: Vec<i8>,
    pub(super) step: f32,
    length: f32,
    /// The length of what rounding lost.
    loss: f32,
    /// The relative error of a sum of floats, generously.
    rounding: f32,
    /// The query's additions by cell, each with its place there.
    additions: Csr<(u32, f32)>,
    /// The most that they give an item of each cell.
    gains: Vec<f32>,
    /// The most that an item gains or loses, short of being left out.
    addition_size: f32,
    /// The least that the best items score.
    lower_bounds: TopK,
    /// Items that may be among the best, with the most that they can score.
    candidates: Vec<(Item, f32)>,
}

impl<'a> Probe<'a> {
    pub(in crate::retrieve) fn new(
        quantized: &'a QuantizedItems,
        query: Query,
        k: usize,
        mask: Option<&'a ItemMask>,
    ) -> Self {
        let mut vector = quantized.rescaling.query(&query.vector);
        let (whole, mut bytes) = (length(&vector), vec![0; query.vector.len().next_multiple_of(4)]);
        let step = vectorized!(_ => bytes::round(&mut vector, bytes::query_limit(), &mut bytes));

        let finite = |list: &&Vec<(Item, f32)>| list.iter().any(|added| added.1.is_finite());
        let lists = query.additions.iter().filter(finite).count() as f32;
        let by_cell = query.additions.iter().flatten().map(|&(item, value)| {
            let slot = quantized.slots[item.at()];
            (slot as usize / CELL_ITEMS, (slot % CELL_ITEMS as u32, value))
        });
        let additions = Csr::group(quantized.cells.len(), by_cell);
        let gain = |cell: &[(u32, f32)]| lists * greatest(cell.iter().map(|added| added.1));
        let gains = additions.rows().map(gain).collect();
        let sizes = additions.values().iter().map(|added| added.1.abs());
        let size = lists * greatest(sizes.filter(|size| size.is_finite()));
        Self {
            quantized,
            mask,
            bytes,
            step,
            length: whole,
            loss: length(&vector),
            rounding: (vector.len() + query.additions.len() + 16) as f32 * 2.0 * f32::EPSILON,
            query,
            additions,
            gains,
            addition_size: size,
            lower_bounds: TopK::new(k),
            candidates: Vec::with_capacity(256),
        }
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// No item that scores below this is among the best.
    #[inline(always)]
    pub fn floor(&self) -> f32 {
        self.lower_bounds.threshold()
    }

    /// Raises the floor as far as what has been seen allows.
    pub fn tighten(&mut self) {
        self.lower_bounds.tighten();
    }

    /// The most that the additions give an item of a cell.
    #[inline(always)]
    pub fn gain(&self, cell: usize) -> f32 {
        self.gains[cell]
    }

    /// By Cauchy and Schwarz, a product is at most the product of the lengths.
    #[inline(always)]
    pub(super) fn may_improve_from(&self, number: usize) -> bool {
        let cell = &self.quantized.cells[number];
        cell.bias + self.length * cell.length + self.gain(number) + self.slack(cell) >= self.floor()
    }

    /// Covers the rounding of floats, in the estimate and in the score itself.
    #[inline(always)]
    fn slack(&self, cell: &CellBounds) -> f32 {
        self.rounding * (cell.bias_size + self.length * cell.length + self.addition_size)
    }

    /// Notes the items of a cell whose estimates leave them a chance. None is above `highest`.
    #[inline(always)]
    pub(super) fn take<S: Simd>(
        &mut self,
        simd: S,
        number: usize,
        estimates: &mut [Lane],
        highest: f32x16<S>,
    ) {
        // With q = q̂ + e and v = v̂ + f, q·v − q̂·v̂ = q·f + e·v̂, and |v̂| ≤ |v| + |f|.
        let cell = &self.quantized.cells[number];
        let margin =
            self.length * cell.loss + self.loss * (cell.length + cell.loss) + self.slack(cell);
        let bar = f32x16::splat(simd, self.floor() - margin);
        if (highest + self.gain(number)).simd_gt(bar).to_bitmask() == 0 {
            return;
        }
        for &(place, value) in self.additions.row(number) {
            bytemuck::cast_slice_mut::<_, f32>(estimates)[place as usize] += value;
        }
        if self.candidates.is_empty() && self.mask.is_none() {
            self.lower_bounds.prime(simd, estimates.as_chunks().0, margin);
        }
        let mut least = self.floor() - margin;
        let items = self.quantized.members.row(number);
        for (panel, lane) in estimates.iter().enumerate() {
            let passing = f32x16::load_array(simd, lane.0).simd_gt(f32x16::splat(simd, least));
            let mut passing = passing.to_bitmask();
            while passing != 0 {
                let place = passing.trailing_zeros() as usize;
                passing &= passing - 1;
                let item = items[panel * LANES + place];
                if self.mask.is_none_or(|mask| mask.allows(item)) {
                    self.candidates.push((item, lane.0[place] + margin));
                    self.lower_bounds.offer(item.0, lane.0[place] - margin);
                    least = self.floor() - margin;
                }
            }
        }
    }

    /// The `k` best of the items seen, with their true scores.
    pub fn finish(mut self, blend: &Blend, k: usize) -> Vec<(Item, f32)> {
        self.tighten();
        let left = self.candidates.iter().filter(|candidate| candidate.1 >= self.floor());
        let mut items: Vec<Item> = left.map(|candidate| candidate.0).collect();
        items.sort_unstable();
        let mut best = TopK::new(k);
        let scores = rescore(blend, &self.query, &items, |item| self.quantized.bias(item));
        for (item, score) in items.iter().zip(scores) {
            best.offer(item.0, score);
        }
        best.into_items()
    }
}

/// At least 0. The bits of positive floats order as the floats do, and compare sooner.
fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    f32::from_bits(values.map(|value| value.to_bits() as i32).fold(0, i32::max) as u32)
}
