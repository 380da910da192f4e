//! The LearnBPR step on sixteen triples at a time.

use std::cell::Cell;

use crate::math::simd::{Simd, SimdBase, SimdFloat, f32x16, prefetch, sums};
use crate::math::{LANES, Lane};
use crate::train::loss::bpr;

/// A user, an item they liked and one they have not seen, each counted within its block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Triple {
    pub user: u32,
    pub positive: u32,
    pub negative: u32,
}

/// A block's rows. They are cells because triples share rows, and two roles may share a block.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub rows: &'a [Cell<Lane>],
    pub bias: &'a [Cell<f32>],
}

impl<'a> Block<'a> {
    pub fn new(rows: &'a mut [f32], bias: &'a mut [f32]) -> Self {
        Self {
            rows: Cell::from_mut(bytemuck::cast_slice_mut(rows)).as_slice_of_cells(),
            bias: Cell::from_mut(bias).as_slice_of_cells(),
        }
    }
}

/// The learning rate, and what is left of a row in each role after its λ has shrunk it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rates {
    pub rate: f32,
    pub keep_user: f32,
    pub keep_positive: f32,
    pub keep_negative: f32,
}

/// Everything that a step touches.
#[derive(Clone, Copy)]
pub(super) struct SgdStep<'a> {
    pub users: Block<'a>,
    pub positives: Block<'a>,
    pub negatives: Block<'a>,
    /// Cache lines a row.
    pub lanes: usize,
    pub rates: Rates,
}

impl<'a> SgdStep<'a> {
    /// Learns from `triples`, and returns the margins of the last sixteen with their count.
    #[inline(always)]
    pub fn learn<S: Simd>(self, simd: S, triples: &[Triple]) -> ([f32; LANES], usize) {
        // A constant width lets the compiler unroll the loops over a row.
        match self.lanes {
            2 => Self { lanes: 2, ..self }.learn_in_sixteens(simd, triples),
            4 => Self { lanes: 4, ..self }.learn_in_sixteens(simd, triples),
            _ => self.learn_in_sixteens(simd, triples),
        }
    }

    #[inline(always)]
    fn learn_in_sixteens<S: Simd>(self, simd: S, triples: &[Triple]) -> ([f32; LANES], usize) {
        let mut last = ([0.0; LANES], 0);
        // As far ahead as the first-level cache has room for.
        let ahead = if self.lanes <= 8 { 2 * LANES } else { LANES };
        for &triple in triples.iter().take(ahead) {
            self.prefetch(triple);
        }
        for start in (0..triples.len()).step_by(LANES) {
            let now = &triples[start..triples.len().min(start + LANES)];
            let later = triples.get(start + ahead..).unwrap_or_default();
            let margins = self.margins(simd, now);
            let descents = (bpr::descent(simd, margins) * self.rates.rate).to_array();
            for (at, (&triple, &descent)) in now.iter().zip(&descents).enumerate() {
                if let Some(&next) = later.get(at) {
                    self.prefetch(next);
                }
                self.update(simd, triple, descent);
            }
            last = (margins.to_array(), now.len());
        }
        last
    }

    /// A user's scores of up to sixteen negatives.
    #[inline(always)]
    pub fn scores<S: Simd>(self, simd: S, user: u32, items: &[u32]) -> f32x16<S> {
        match self.lanes {
            4 => Self { lanes: 4, ..self }.scores_of_any_width(simd, user, items),
            _ => self.scores_of_any_width(simd, user, items),
        }
    }

    #[inline(always)]
    fn scores_of_any_width<S: Simd>(self, simd: S, user: u32, items: &[u32]) -> f32x16<S> {
        let row = |block: Block<'a>, at: u32| &block.rows[at as usize * self.lanes..][..self.lanes];
        let mut products = [f32x16::splat(simd, 0.0); LANES];
        let mut biases = [0.0; LANES];
        for ((&item, product), bias) in items.iter().zip(&mut products).zip(&mut biases) {
            for (user, item) in row(self.users, user).iter().zip(row(self.negatives, item)) {
                *product = load(simd, user).mul_add(load(simd, item), *product);
            }
            *bias = self.negatives.bias[item as usize].get();
        }
        sums(products) + f32x16::load_array(simd, biases)
    }

    #[inline(always)]
    fn rows(self, triple: Triple) -> [&'a [Cell<Lane>]; 3] {
        let lanes = self.lanes;
        let (user, positive, negative) =
            (triple.user as usize, triple.positive as usize, triple.negative as usize);
        [
            &self.users.rows[user * lanes..user * lanes + lanes],
            &self.positives.rows[positive * lanes..positive * lanes + lanes],
            &self.negatives.rows[negative * lanes..negative * lanes + lanes],
        ]
    }

    #[inline(always)]
    fn prefetch(self, triple: Triple) {
        let [user, positive, negative] = self.rows(triple);
        for lane in 0..self.lanes {
            prefetch(&user[lane]);
            prefetch(&positive[lane]);
            prefetch(&negative[lane]);
        }
    }

    #[inline(always)]
    fn margins<S: Simd>(self, simd: S, triples: &[Triple]) -> f32x16<S> {
        let mut products = [f32x16::splat(simd, 0.0); LANES];
        let mut biases = [0.0; LANES];
        for ((&triple, product), bias) in triples.iter().zip(&mut products).zip(&mut biases) {
            let [user, positive, negative] = self.rows(triple);
            let mut sum = f32x16::splat(simd, 0.0);
            for lane in 0..self.lanes {
                let difference = load(simd, &positive[lane]) - load(simd, &negative[lane]);
                sum = load(simd, &user[lane]).mul_add(difference, sum);
            }
            *product = sum;
            *bias = self.positives.bias[triple.positive as usize].get()
                - self.negatives.bias[triple.negative as usize].get();
        }
        sums(products) + f32x16::load_array(simd, biases)
    }

    /// `θ += α (σ(−x) ∂x/∂θ − λθ)`, where `descent` is `α σ(−x)`.
    #[inline(always)]
    fn update<S: Simd>(self, simd: S, triple: Triple, descent: f32) {
        let Rates { keep_user, keep_positive, keep_negative, .. } = self.rates;
        let [user, positive, negative] = self.rows(triple);
        for lane in 0..self.lanes {
            let p = load(simd, &user[lane]);
            let (i, j) = (load(simd, &positive[lane]), load(simd, &negative[lane]));
            let toward_user = p * descent;
            user[lane].set(Lane((i - j).mul_add(descent, p * keep_user).to_array()));
            positive[lane].set(Lane(i.mul_add(keep_positive, toward_user).to_array()));
            negative[lane].set(Lane(j.mul_sub(keep_negative, toward_user).to_array()));
        }
        self.positives.bias[triple.positive as usize].update(|bias| bias * keep_positive + descent);
        self.negatives.bias[triple.negative as usize].update(|bias| bias * keep_negative - descent);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lane: &Cell<Lane>) -> f32x16<S> {
    f32x16::load_array(simd, lane.get().0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Table;
    use crate::math::simd::tests::on_every_level;
    use crate::math::simd::vectorized;

    /// The paper's objective for one triple; `values` is the three rows, then the two biases.
    fn objective(values: &[f64], stride: usize, reg: [f64; 3]) -> f64 {
        let row = |at: usize| &values[at * stride..][..stride];
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let bias = &values[3 * stride..];
        let margin = dot(row(0), row(1)) - dot(row(0), row(2)) + bias[0] - bias[1];
        let rows: f64 = (0..3).map(|at| reg[at] * dot(row(at), row(at))).sum();
        -(-margin).exp().ln_1p()
            - (rows + reg[1] * bias[0].powi(2) + reg[2] * bias[1].powi(2)) / 2.0
    }

    #[test]
    fn a_step_climbs_the_gradient_found_by_finite_differences() {
        let (rate, reg) = (0.5, [0.1, 0.2, 0.3]);
        let [keep_user, keep_positive, keep_negative] = reg.map(|reg| 1.0 - rate * reg as f32);
        let rates = Rates { rate, keep_user, keep_positive, keep_negative };
        for factors in [1, 20, 64, 100] {
            let start = Table::random(3, factors, 0.4, 1, "test").unwrap();
            let stride = start.stride();
            let before = [start.values(), &[0.3, -0.2]].concat();
            let stepped = on_every_level(|| {
                let (mut table, mut bias) = (start.narrowed(0..3, factors).unwrap(), [0.3, -0.2]);
                let (user, items) = table.values_mut().split_at_mut(stride);
                let (users, items) = (Block::new(user, &mut []), Block::new(items, &mut bias));
                let lanes = stride / LANES;
                let step = SgdStep { users, positives: items, negatives: items, lanes, rates };
                let triple = Triple { user: 0, positive: 0, negative: 1 };
                vectorized!(simd => step.learn(simd, &[triple]));
                [table.values(), &bias].concat()
            });
            for at in 0..before.len() {
                let nudged = |by: f64| {
                    let mut values: Vec<f64> = before.iter().map(|&value| value.into()).collect();
                    values[at] += by;
                    objective(&values, stride, reg)
                };
                let grad = (nudged(1e-5) - nudged(-1e-5)) / 2e-5;
                for after in &stepped {
                    let moved = f64::from((after[at] - before[at]) / rate);
                    assert!((moved - grad).abs() < 1e-5, "{factors} factors, {at}: {moved} {grad}");
                }
            }
        }
    }
}
