//! One query on its way through a sketch.

use super::{CELL_ITEMS, Cell, Sketch, bytes, length};
use crate::index::Item;
use crate::math::simd::{Simd, SimdBase, SimdMask, f32x16};
use crate::math::{LANES, Lane};
use crate::retrieve::{Barred, Query, Retriever, Top};

/// Ends a chain of additions: no vector is that long.
const END: u32 = u32::MAX;

pub(crate) struct Probe<'a> {
    sketch: &'a Sketch,
    barred: Option<&'a Barred>,
    query: Query,
    pub(super) bytes: Vec<i8>,
    pub(super) step: f32,
    length: f32,
    /// The length of what rounding lost.
    loss: f32,
    /// The relative error of a sum of floats, generously.
    rounding: f32,
    /// The query's additions, chained by cell.
    additions: Vec<Addition>,
    /// For each cell, the start of its chain and the most that an item gains from it.
    chains: Vec<(u32, f32)>,
    /// The most that an item gains or loses, short of being left out.
    addition_size: f32,
    /// The least that the best items score.
    assured: Top,
    /// Items that may be among the best, with the most that they can score.
    hopefuls: Vec<(Item, f32)>,
}

struct Addition {
    place: u32,
    value: f32,
    next: u32,
}

impl<'a> Probe<'a> {
    pub(in crate::retrieve) fn new(
        sketch: &'a Sketch,
        query: Query,
        k: usize,
        barred: Option<&'a Barred>,
    ) -> Self {
        let mut vector = sketch.space.query(&query.vector);
        let (whole, mut bytes) = (length(&vector), vec![0; query.vector.len().next_multiple_of(4)]);
        let step = bytes::round(&mut vector, bytes::query_limit(), &mut bytes);

        let mut additions = Vec::with_capacity(query.additions.iter().map(Vec::len).sum());
        let (mut chains, mut size) = (vec![(END, 0.0f32); sketch.cells.len()], 0.0f32);
        let finite = |list: &&Vec<(Item, f32)>| list.iter().any(|added| added.1.is_finite());
        let lists = query.additions.iter().filter(finite).count() as f32;
        for &(item, value) in query.additions.iter().flatten() {
            let slot = sketch.slots[item.at()];
            let (next, gain) = &mut chains[slot as usize / CELL_ITEMS];
            let next = std::mem::replace(next, additions.len() as u32);
            additions.push(Addition { place: slot % CELL_ITEMS as u32, value, next });
            *gain = gain.max(lists * value);
            size = if value.is_finite() { size.max(lists * value.abs()) } else { size };
        }
        Self {
            sketch,
            barred,
            bytes,
            step,
            length: whole,
            loss: length(&vector),
            rounding: (vector.len() + query.additions.len() + 16) as f32 * 2.0 * f32::EPSILON,
            query,
            additions,
            chains,
            addition_size: size,
            assured: Top::new(k),
            hopefuls: Vec::with_capacity(256),
        }
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// No item that scores below this is among the best.
    #[inline(always)]
    pub fn floor(&self) -> f32 {
        self.assured.threshold()
    }

    /// Raises the floor as far as what has been seen allows.
    pub fn settle(&mut self) {
        self.assured.settle();
    }

    /// The most that the additions give an item of a cell.
    #[inline(always)]
    pub fn gain(&self, cell: usize) -> f32 {
        self.chains[cell].1
    }

    /// By Cauchy and Schwarz, a product is at most the product of the lengths.
    #[inline(always)]
    pub(super) fn has_hopes_of(&self, number: usize) -> bool {
        let cell = &self.sketch.cells[number];
        cell.bias + self.length * cell.length + self.gain(number) + self.slack(cell) >= self.floor()
    }

    /// Covers the rounding of floats, in the estimate and in the score itself.
    #[inline(always)]
    fn slack(&self, cell: &Cell) -> f32 {
        self.rounding * (cell.bias_size + self.length * cell.length + self.addition_size)
    }

    /// Notes the items of a cell whose estimates leave them a chance.
    #[inline(always)]
    pub(super) fn take<S: Simd>(&mut self, simd: S, number: usize, estimates: &mut [Lane]) {
        let mut next = self.chains[number].0;
        while let Some(addition) = self.additions.get(next as usize) {
            bytemuck::cast_slice_mut::<_, f32>(estimates)[addition.place as usize] +=
                addition.value;
            next = addition.next;
        }
        // With q = q̂ + e and v = v̂ + f, q·v − q̂·v̂ = q·f + e·v̂, and |v̂| ≤ |v| + |f|.
        let cell = &self.sketch.cells[number];
        let margin =
            self.length * cell.loss + self.loss * (cell.length + cell.loss) + self.slack(cell);
        let mut least = self.floor() - margin;
        let mut highest = f32x16::splat(simd, f32::NEG_INFINITY);
        for lane in estimates.iter() {
            highest = highest.max(f32x16::load_array(simd, lane.0));
        }
        if highest.simd_gt(f32x16::splat(simd, least)).to_bitmask() == 0 {
            return;
        }
        let items = self.sketch.members.row(number);
        for (panel, lane) in estimates.iter().enumerate() {
            let passing = f32x16::load_array(simd, lane.0).simd_gt(f32x16::splat(simd, least));
            let mut passing = passing.to_bitmask();
            while passing != 0 {
                let place = passing.trailing_zeros() as usize;
                passing &= passing - 1;
                let item = items[panel * LANES + place];
                if self.barred.is_none_or(|barred| barred.allows(item)) {
                    self.hopefuls.push((item, lane.0[place] + margin));
                    self.assured.offer(item.0, lane.0[place] - margin);
                    least = self.floor() - margin;
                }
            }
        }
    }

    /// The `k` best of the items seen, with their true scores.
    pub fn finish(mut self, retriever: &Retriever, k: usize) -> Vec<(Item, f32)> {
        self.settle();
        let left = self.hopefuls.iter().filter(|hopeful| hopeful.1 >= self.floor());
        let mut items: Vec<Item> = left.map(|hopeful| hopeful.0).collect();
        items.sort_unstable();
        let mut best = Top::new(k);
        for (item, score) in items.iter().zip(retriever.rescore(&self.query, &items)) {
            best.offer(item.0, score);
        }
        best.into_items()
    }
}
