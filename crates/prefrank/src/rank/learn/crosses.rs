//! Fits the sparse linear scorer, on every fold at once.
//!
//! A weight is a vector: one lane for each fold, which never learns from that fold's lists, and a
//! last lane that learns from all. So out-of-fold scores cost no more than one fit. They also set
//! each family's prior: one whose held-out scores should be larger is loosened, and one that only
//! adds noise is tightened until it is gone.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::FOLDS;
use super::examples::Example;
use crate::loss::bpr;
use crate::math::LANES;
use crate::math::simd::*;
use crate::rank::inputs::{Amount, Cross, PARTS, Part, Terms};
use crate::rank::keyed::Keyed;
use crate::{Observer, Result, random};

const EPOCHS: usize = 12;
/// Weights nearer to 0 than this are not saved.
const NEGLIGIBLE: f32 = 1e-3;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Weight([f32; LANES]);

struct Slot {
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

struct Family {
    /// The precision of the prior: λ.
    strength: f32,
    /// Slope and curvature of the held-out loss in a factor on the family's weights.
    slope: f32,
    curvature: f32,
}

#[derive(Default)]
pub(super) struct Crosses {
    numbers: HashMap<u64, u32>,
    slots: Vec<Slot>,
    families: Vec<Family>,
    weights: Vec<Weight>,
}

impl Crosses {
    pub fn fit(examples: &[Example], seed: u64, observer: &dyn Observer) -> Result<Self> {
        let mut fit = Self::default();
        let mut families = HashMap::default();
        let mut lessons = Vec::new();
        for example in examples.iter().filter(|example| example.pairs.weight() > 0.0) {
            observer.check()?;
            lessons.push((example, fit.enrol(example, &mut families)));
        }
        fit.weights = vec![Weight([0.0; LANES]); fit.slots.len()];
        for epoch in 0..EPOCHS {
            lessons.shuffle(&mut random::stream(seed, "crosses", &[epoch as u64]));
            let pace = 1.0 - epoch as f32 / EPOCHS as f32;
            for (example, uses) in &lessons {
                observer.check()?;
                vectorized!(simd => fit.step(simd, example, uses, epoch, pace));
            }
            fit.adapt(epoch > 0 && epoch + 3 < EPOCHS);
        }
        Ok(fit)
    }

    /// Gives a slot to each cross that differs between the list's items.
    fn enrol(&mut self, example: &Example, families: &mut HashMap<(u32, u32), u32>) -> Vec<Use> {
        let (terms, items) = (&example.inputs.terms, example.list.items.len() as f32);
        let mut means = vec![(0.0, 0.0); terms.terms.len()];
        for &Amount { term, value, .. } in &terms.amounts {
            let (mean, square) = &mut means[term as usize];
            (*mean, *square) = (*mean + value / items, *square + value * value / items);
        }
        let weight = example.pairs.weight();
        let enrol = |Cross { term, key, part, family }| {
            let (mean, square) = means[term];
            let variance =
                Some(square - mean * mean).filter(|&variance| variance > 1e-5 * square)?;
            let slot = *self.numbers.entry(key).or_insert_with(|| {
                let family = *families.entry(family).or_insert_with(|| {
                    self.families.push(Family::of(part));
                    self.families.len() as u32 - 1
                });
                self.slots.push(Slot { key, family, lists: 0.0, curvature: 0.0 });
                self.slots.len() as u32 - 1
            });
            // σ′(0) = 1/4, and a difference of two items has twice their variance.
            let curvature = weight * variance / 2.0;
            self.slots[slot as usize].lists += 1.0;
            self.slots[slot as usize].curvature += curvature;
            Some(Use { slot, term: term as u32, curvature })
        };
        terms.crosses().filter_map(enrol).collect()
    }

    /// One step on one list, scaled for each weight by its prior and its curvature.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, example: &Example, uses: &[Use], round: usize, pace: f32) {
        let (terms, zero) = (&example.inputs.terms, f32x16::splat(simd, 0.0));
        let mut of_terms = vec![zero; terms.terms.len()];
        for using in uses {
            of_terms[using.term as usize] +=
                f32x16::load_array(simd, self.weights[using.slot as usize].0);
        }
        let mut scores = vec![zero; example.list.items.len()];
        for &Amount { place, term, value } in &terms.amounts {
            scores[place as usize] += of_terms[term as usize] * value;
        }
        let mut slopes = vec![zero; scores.len()];
        example.pairs.each(
            round,
            #[inline(always)]
            |winner, loser, weight| {
                let pull = bpr::pull(simd, scores[winner] - scores[loser]) * weight;
                slopes[winner] -= pull;
                slopes[loser] += pull;
            },
        );
        of_terms.fill(zero);
        for &Amount { place, term, value } in &terms.amounts {
            of_terms[term as usize] += slopes[place as usize] * value;
        }
        let taught = f32x16::from_fn(simd, |lane| if lane == example.fold { 0.0 } else { 1.0 });
        for &Use { slot, term, curvature } in uses {
            let (weight, slot) = (&mut self.weights[slot as usize].0, &self.slots[slot as usize]);
            let (family, slope) =
                (&mut self.families[slot.family as usize], of_terms[term as usize]);
            let held_out = weight[example.fold];
            family.slope += slope[example.fold] * held_out;
            family.curvature += curvature * held_out * held_out;
            let rate = pace / (family.strength + slot.curvature / 16.0 + 4.0 * curvature);
            let old = f32x16::load_array(simd, *weight);
            *weight =
                (old - (slope * taught + old * (family.strength / slot.lists)) * rate).to_array();
        }
    }

    /// Moves each prior by a Newton step on the held-out loss: weights go as 1/λ where it binds.
    fn adapt(&mut self, change: bool) {
        for family in &mut self.families {
            if change {
                let factor = 1.0 - family.slope / (family.curvature + 0.5);
                family.strength = (family.strength / factor.clamp(0.25, 2.0)).clamp(0.25, 1e5);
            }
            (family.slope, family.curvature) = (0.0, 0.0);
        }
    }

    /// A list's scores by the weights that did not learn from `fold`.
    pub fn held_out(&self, terms: &Terms, items: usize, fold: usize) -> Vec<[f32; PARTS]> {
        let weight = |&slot: &u32| self.weights[slot as usize].0[fold];
        terms.score(items, |cross| self.numbers.get(&cross.key).map_or(0.0, weight))
    }

    /// The weights that learnt from every list.
    pub fn finished(&self) -> Keyed<f32> {
        let weights =
            self.slots.iter().zip(&self.weights).map(|(slot, lanes)| (slot.key, lanes.0[FOLDS]));
        weights.filter(|(_, weight)| weight.abs() >= NEGLIGIBLE).collect()
    }
}

impl Family {
    fn of(part: Part) -> Self {
        let strength = match part {
            Part::Position | Part::General => 2.0,
            Part::Item | Part::Context | Part::Personal => 8.0,
        };
        Self { strength, slope: 0.0, curvature: 0.0 }
    }
}
