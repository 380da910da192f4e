//! Fits the sparse linear scorer, on every fold at once.
//!
//! A weight is a vector: one lane for each fold, which never learns from that fold's lists, and a
//! last lane that learns from all. So out-of-fold scores cost no more than one fit. They also set
//! each family's prior: one whose held-out scores should be larger is loosened, and one that only
//! adds noise is tightened until it is gone.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::FOLDS;
use super::examples::ListExample;
use crate::math::simd::*;
use crate::math::{LANES, random};
use crate::rank::hashed::HashedValues;
use crate::rank::inputs::{COMPONENTS, Component, Cross, FeatureValue, SparseFeatures};
use crate::train::loss::bpr;
use crate::{Observer, Result};

const EPOCHS: usize = 12;
/// Weights nearer to 0 than this are not saved.
const NEGLIGIBLE: f32 = 1e-3;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Weight([f32; LANES]);

struct WeightSlot {
    key: u64,
    family: u32,
    /// How many lists teach it.
    lists: f32,
    /// The loss's second derivative at the start.
    curvature: f32,
}

/// A slot that one list teaches, through one of its terms.
#[derive(Clone, Copy)]
struct Use {
    slot: u32,
    term: u32,
    curvature: f32,
}

struct PriorGroup {
    /// The precision of the prior: λ.
    strength: f32,
    /// Gradient and curvature of the held-out loss in a factor on the family's weights.
    grad: f32,
    curvature: f32,
}

#[derive(Default)]
pub(super) struct Crosses {
    numbers: HashMap<u64, u32>,
    slots: Vec<WeightSlot>,
    families: Vec<PriorGroup>,
    weights: Vec<Weight>,
}

impl Crosses {
    pub fn fit(examples: &[ListExample], seed: u64, observer: &dyn Observer) -> Result<Self> {
        let mut fit = Self::default();
        let mut families = HashMap::default();
        let mut training_lists = Vec::new();
        for example in examples.iter().filter(|example| example.pairs.weight() > 0.0) {
            observer.check()?;
            training_lists.push((example, fit.register(example, &mut families)));
        }
        fit.weights = vec![Weight([0.0; LANES]); fit.slots.len()];
        for epoch in 0..EPOCHS {
            training_lists.shuffle(&mut random::stream(seed, "crosses", &[epoch as u64]));
            let pace = 1.0 - epoch as f32 / EPOCHS as f32;
            for (example, uses) in &training_lists {
                observer.check()?;
                vectorized!(simd => fit.step(simd, example, uses, epoch, pace));
            }
            fit.adapt(epoch > 0 && epoch + 3 < EPOCHS);
        }
        Ok(fit)
    }

    /// Gives a slot to each cross that differs between the list's items.
    fn register(
        &mut self,
        example: &ListExample,
        families: &mut HashMap<(u32, u32), u32>,
    ) -> Vec<Use> {
        let (terms, items) = (&example.inputs.terms, example.list.items.len() as f32);
        let mut means = vec![(0.0, 0.0); terms.terms.len()];
        for &FeatureValue { term, value, .. } in &terms.values {
            let (mean, square) = &mut means[term as usize];
            (*mean, *square) = (*mean + value / items, *square + value * value / items);
        }
        let weight = example.pairs.weight();
        let register = |Cross { term, key, part, family }| {
            let (mean, square) = means[term];
            let variance =
                Some(square - mean * mean).filter(|&variance| variance > 1e-5 * square)?;
            let slot = *self.numbers.entry(key).or_insert_with(|| {
                let family = *families.entry(family).or_insert_with(|| {
                    self.families.push(PriorGroup::of(part));
                    self.families.len() as u32 - 1
                });
                self.slots.push(WeightSlot { key, family, lists: 0.0, curvature: 0.0 });
                self.slots.len() as u32 - 1
            });
            // σ′(0) = 1/4, and a difference of two items has twice their variance.
            let curvature = weight * variance / 2.0;
            self.slots[slot as usize].lists += 1.0;
            self.slots[slot as usize].curvature += curvature;
            Some(Use { slot, term: term as u32, curvature })
        };
        terms.crosses().filter_map(register).collect()
    }

    /// One step on one list, scaled for each weight by its prior and its curvature.
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        example: &ListExample,
        uses: &[Use],
        round: usize,
        pace: f32,
    ) {
        let (terms, zero) = (&example.inputs.terms, f32x16::splat(simd, 0.0));
        let mut of_terms = vec![zero; terms.terms.len()];
        for using in uses {
            of_terms[using.term as usize] +=
                f32x16::load_array(simd, self.weights[using.slot as usize].0);
        }
        let mut scores = vec![zero; example.list.items.len()];
        for &FeatureValue { place, term, value } in &terms.values {
            scores[place as usize] += of_terms[term as usize] * value;
        }
        let mut grads = vec![zero; scores.len()];
        example.pairs.each(
            round,
            #[inline(always)]
            |winner, loser, weight| {
                let descent = bpr::descent(simd, scores[winner] - scores[loser]) * weight;
                grads[winner] -= descent;
                grads[loser] += descent;
            },
        );
        of_terms.fill(zero);
        for &FeatureValue { place, term, value } in &terms.values {
            of_terms[term as usize] += grads[place as usize] * value;
        }
        let training = f32x16::from_fn(simd, |lane| if lane == example.fold { 0.0 } else { 1.0 });
        for &Use { slot, term, curvature } in uses {
            let (weight, slot) = (&mut self.weights[slot as usize].0, &self.slots[slot as usize]);
            let (family, grad) =
                (&mut self.families[slot.family as usize], of_terms[term as usize]);
            let held_out = weight[example.fold];
            family.grad += grad[example.fold] * held_out;
            family.curvature += curvature * held_out * held_out;
            let rate = pace / (family.strength + slot.curvature / 16.0 + 4.0 * curvature);
            let old = f32x16::load_array(simd, *weight);
            *weight =
                (old - (grad * training + old * (family.strength / slot.lists)) * rate).to_array();
        }
    }

    /// Moves each prior by a Newton step on the held-out loss: weights go as 1/λ where it binds.
    fn adapt(&mut self, change: bool) {
        for family in &mut self.families {
            if change {
                let factor = 1.0 - family.grad / (family.curvature + 0.5);
                family.strength = (family.strength / factor.clamp(0.25, 2.0)).clamp(0.25, 1e5);
            }
            (family.grad, family.curvature) = (0.0, 0.0);
        }
    }

    /// A list's scores by the weights that did not learn from `fold`.
    pub fn held_out(
        &self,
        terms: &SparseFeatures,
        items: usize,
        fold: usize,
    ) -> Vec<[f32; COMPONENTS]> {
        let weight = |&slot: &u32| self.weights[slot as usize].0[fold];
        terms.score(items, |cross| self.numbers.get(&cross.key).map_or(0.0, weight))
    }

    /// The weights that learnt from every list.
    pub fn finished(&self) -> HashedValues<f32> {
        let weights =
            self.slots.iter().zip(&self.weights).map(|(slot, lanes)| (slot.key, lanes.0[FOLDS]));
        weights.filter(|(_, weight)| weight.abs() >= NEGLIGIBLE).collect()
    }
}

impl PriorGroup {
    fn of(part: Component) -> Self {
        let strength = match part {
            Component::Position | Component::General => 2.0,
            Component::Item | Component::Context | Component::Personal => 8.0,
        };
        Self { strength, grad: 0.0, curvature: 0.0 }
    }
}
