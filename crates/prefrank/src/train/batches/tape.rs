//! The vectors that a group of examples used, and the way back from their gradients to rows.

use crate::data::feature::{Term, sum_rows};
use crate::math::simd::{SimdBase, SimdFloat, f32x16, vectorized};
use crate::math::{Csr, LANES, Lane, Table, rows};
use crate::train::MeanLoss;

/// Adds `weight` times a slot's gradient to a row's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scatter {
    pub row: u32,
    pub slot: u32,
    pub weight: f32,
}

/// What is left of a group for the rows to step by.
#[derive(Default)]
pub(super) struct Gradient {
    stride: usize,
    slots: Vec<Lane>,
    /// The λ of each slot's role.
    pub lambdas: Vec<f32>,
    /// By shard of rows.
    pub scatters: Csr<Scatter>,
    /// Of the recurrent unit's parameters, if there is one.
    pub dense: Vec<f32>,
    pub loss: MeanLoss,
}

impl Gradient {
    pub fn slot(&self, slot: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.slots)[slot * self.stride..][..self.stride]
    }
}

/// Each slot is one vector, a sum of rows, with its gradient.
#[derive(Default)]
pub(super) struct Tape {
    pub gradient: Gradient,
    terms: Csr<Term>,
    values: Vec<Lane>,
    /// What scaled each slot to length 1, if anything did.
    scales: Vec<Option<f32>>,
}

impl Tape {
    pub fn clear(&mut self, stride: usize) {
        self.terms.clear();
        self.scales.clear();
        self.gradient.lambdas.clear();
        (self.gradient.stride, self.gradient.loss) = (stride, MeanLoss::default());
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// Adds a slot whose value is still to be [filled](Self::fill).
    pub fn plan(
        &mut self,
        table: &Table,
        terms: impl IntoIterator<Item = Term>,
        lambda: f32,
    ) -> usize {
        self.terms.push(
            terms.into_iter().inspect(|term| rows::prefetch_row(table.row(term.row as usize))),
        );
        self.gradient.lambdas.push(lambda);
        self.len() - 1
    }

    /// Sums the rows of the slots planned since the last call, and [finishes](Self::finish) each.
    pub fn fill(&mut self, table: &Table, mut finish: impl FnMut(&mut [f32]) -> Option<f32>) {
        let stride = table.stride();
        let (start, end) = (self.scales.len() * stride, self.len() * stride);
        for lanes in [&mut self.values, &mut self.gradient.slots] {
            lanes.resize(lanes.len().max(end / LANES), Lane::default());
        }
        bytemuck::cast_slice_mut::<_, f32>(&mut self.gradient.slots)[start..end].fill(0.0);
        for value in bytemuck::cast_slice_mut(&mut self.values)[start..end].chunks_mut(stride) {
            sum_rows(table, self.terms.row(self.scales.len()).iter().copied(), value);
            self.scales.push(finish(value));
        }
    }

    /// Lets `change` alter a slot's value; it returns the factor if it scales it to length 1.
    pub fn finish(&mut self, slot: usize, change: impl FnOnce(&mut [f32]) -> Option<f32>) {
        let stride = self.gradient.stride;
        self.scales[slot] =
            change(&mut bytemuck::cast_slice_mut(&mut self.values)[slot * stride..][..stride]);
    }

    pub fn value(&self, slot: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.values)[slot * self.gradient.stride..][..self.gradient.stride]
    }

    /// All values and all gradients, slot after slot.
    pub fn split(&mut self) -> (&[f32], &mut [f32]) {
        (bytemuck::cast_slice(&self.values), bytemuck::cast_slice_mut(&mut self.gradient.slots))
    }

    /// One slot's value and gradient.
    pub fn slot(&mut self, slot: usize) -> (&[f32], &mut [f32]) {
        let span = slot * self.gradient.stride..(slot + 1) * self.gradient.stride;
        let (values, gradients) = self.split();
        (&values[span.clone()], &mut gradients[span])
    }

    /// Records the loss's gradient in the dot products of pairs of slots, the earlier slot first.
    pub fn add_grads(&mut self, grads: &[(usize, usize, f32)]) {
        let (lanes, values, gradients) =
            (self.gradient.stride / LANES, &self.values, &mut self.gradient.slots);
        vectorized!(simd => for &(a, b, grad) in grads {
            let (earlier, later) = gradients.split_at_mut(b * lanes);
            let (to_a, to_b) = (&mut earlier[a * lanes..][..lanes], &mut later[..lanes]);
            let (of_a, of_b) = (&values[a * lanes..][..lanes], &values[b * lanes..][..lanes]);
            for at in 0..lanes {
                let sum = f32x16::load_array(simd, to_a[at].0);
                to_a[at].0 = f32x16::load_array(simd, of_b[at].0).mul_add(grad, sum).to_array();
                let sum = f32x16::load_array(simd, to_b[at].0);
                to_b[at].0 = f32x16::load_array(simd, of_a[at].0).mul_add(grad, sum).to_array();
            }
        });
    }

    /// Carries each gradient back through the scaling to length 1.
    pub fn unnormalize(&mut self) {
        for slot in 0..self.len() {
            if let Some(scale) = self.scales[slot] {
                let (value, gradient) = self.slot(slot);
                let along = rows::dot(value, gradient);
                rows::mix(gradient, scale, -along * scale, value);
            }
        }
    }

    /// Sorts every term of every slot into shards of `shard_rows` rows, in a fixed order.
    pub fn route(&mut self, rows: usize, shard_rows: usize) {
        let slots = self.terms.rows().zip(0..);
        let scatters = slots.flat_map(|(terms, slot)| {
            terms.iter().map(move |&Term { row, weight }| {
                (row as usize / shard_rows, Scatter { row, slot, weight })
            })
        });
        self.gradient.scatters = Csr::group(rows.div_ceil(shard_rows), scatters);
    }
}
