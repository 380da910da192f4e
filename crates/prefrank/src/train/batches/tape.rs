//! The vectors that a group of examples used, and the way back from their gradients to rows.

use super::encoder::sum;
use crate::feature::Term;
use crate::math::{Jagged, LANES, Lane, Table, rows};

/// Adds `weight` times a slot's gradient to a row's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Push {
    pub row: u32,
    pub slot: u32,
    pub weight: f32,
}

/// Each slot is one vector, a sum of rows.
#[derive(Default)]
pub(super) struct Tape {
    stride: usize,
    terms: Jagged<Term>,
    values: Vec<Lane>,
    gradients: Vec<Lane>,
    /// What scaled each slot to length 1.
    scales: Vec<f32>,
    /// The λ of each slot's role.
    pub lambdas: Vec<f32>,
}

impl Tape {
    pub fn clear(&mut self, stride: usize) {
        self.stride = stride;
        self.terms.clear();
        self.scales.clear();
        self.lambdas.clear();
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// Adds a slot whose value is still to be [filled](Self::fill).
    pub fn plan(&mut self, table: &Table, terms: impl Iterator<Item = Term>, lambda: f32) -> usize {
        self.terms.push(terms.inspect(|term| rows::fetch(table.row(term.row as usize))));
        self.lambdas.push(lambda);
        self.len() - 1
    }

    /// Sums the rows of the slots planned since the last call. `finish` may change each sum, and
    /// returns what it scaled it by.
    pub fn fill(&mut self, table: &Table, mut finish: impl FnMut(usize, &mut [f32]) -> f32) {
        let lanes = self.len() * self.stride / LANES;
        if self.values.len() < lanes {
            self.values.resize(lanes, Lane::default());
            self.gradients.resize(lanes, Lane::default());
        }
        for slot in self.scales.len()..self.len() {
            let span = slot * self.stride..(slot + 1) * self.stride;
            let value = &mut bytemuck::cast_slice_mut(&mut self.values)[span.clone()];
            sum(table, self.terms.row(slot).iter().copied(), value);
            self.scales.push(finish(slot, value));
            bytemuck::cast_slice_mut::<_, f32>(&mut self.gradients)[span].fill(0.0);
        }
    }

    pub fn value(&self, slot: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.values)[slot * self.stride..][..self.stride]
    }

    pub fn gradient(&self, slot: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.gradients)[slot * self.stride..][..self.stride]
    }

    /// All values and all gradients, slot after slot.
    pub fn split(&mut self) -> (&[f32], &mut [f32]) {
        (bytemuck::cast_slice(&self.values), bytemuck::cast_slice_mut(&mut self.gradients))
    }

    /// Records that the loss has `slope` in the dot product of two slots.
    pub fn add_slope(&mut self, a: usize, b: usize, slope: f32) {
        let stride = self.stride;
        let (values, gradients) = self.split();
        for (to, from) in [(a, b), (b, a)] {
            rows::add_scaled(
                &mut gradients[to * stride..][..stride],
                slope,
                &values[from * stride..][..stride],
            );
        }
    }

    /// Carries each gradient back through the scaling to length 1.
    pub fn unnormalize(&mut self) {
        let (values, gradients): (&[f32], &mut [f32]) =
            (bytemuck::cast_slice(&self.values), bytemuck::cast_slice_mut(&mut self.gradients));
        for ((value, gradient), &scale) in
            values.chunks(self.stride).zip(gradients.chunks_mut(self.stride)).zip(&self.scales)
        {
            let along = rows::dot(value, gradient);
            rows::mix(gradient, scale, -along * scale, value);
        }
    }

    /// Every term of every slot, in a fixed order.
    pub fn pushes(&self) -> impl Iterator<Item = Push> + Clone {
        let slots = self.terms.rows().zip(0..);
        slots.flat_map(|(terms, slot)| {
            terms.iter().map(move |&Term { row, weight }| Push { row, slot, weight })
        })
    }
}
