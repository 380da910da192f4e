//! Fits the sparse linear scorer, on every fold at once.
//!
//! A weight is a vector: one lane for each fold, which never learns from that fold's lists, and a
//! last lane that learns from all. So out-of-fold scores cost no more than one fit. They also set
//! each family's prior: one whose held-out scores should be larger is loosened, and one that only
//! adds noise is tightened until it is gone.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::examples::ListExample;
use super::folds::{FOLDS, Folds};
use crate::math::simd::*;
use crate::math::{LANES, random};
use crate::rank::inputs::{Component, Cross, CrossFamily, FeatureValue};
use crate::rank::weights::LinearWeights;
use crate::train::loss::bpr;
use crate::{Observer, Result};

const EPOCHS: usize = 12;
/// Weights nearer to 0 than this are not saved.
const NEGLIGIBLE: f32 = 1e-3;
/// The curvature at the optimum, against that at the start, where every pair is in doubt.
const FINAL_CURVATURE: f32 = 0.5;
/// The shares of their precision that an update may leave the held weights, and how much less loss
/// the first must be beaten by.
const RETENTIONS: [f32; 4] = [1.0, 0.5, 0.2, 0.05];
const LEAST_GAIN: f64 = 1.0;
/// A weight that this share of all lists teach is too well known for any one of them to show in it.
const COMMON: f32 = 0.2;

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
    /// What earlier logs made of it, and their precision.
    held: (f32, f32),
}

/// A slot that one list teaches, through one of its terms.
#[derive(Clone, Copy)]
struct Use {
    slot: u32,
    term: u32,
    value: f32,
    curvature: f32,
}

struct PriorGroup {
    family: CrossFamily,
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
    /// How many lists teach anything.
    lists: usize,
}

struct Registered<'e> {
    crosses: Crosses,
    uses: Vec<(&'e ListExample<'e>, Vec<Use>)>,
}

impl Crosses {
    pub fn fit(examples: &[ListExample], folds: &Folds, observer: &dyn Observer) -> Result<Self> {
        let mut fit = Self::registered(examples, observer)?;
        fit.crosses.descend(
            &mut fit.uses,
            (|lane, fold| folds.may_learn(lane, fold), [0.0; LANES]),
            true,
            folds.seed,
            observer,
        )?;
        Ok(fit.crosses)
    }

    /// Goes on from `held` weights under their priors. How firmly they hold is chosen on the new
    /// lists: a lane has one of the [`RETENTIONS`], and leaves out a third of the lists or none.
    pub fn fit_from(
        held: &LinearWeights,
        examples: &[ListExample],
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<LinearWeights> {
        const PARTS: usize = LANES / RETENTIONS.len();
        let Registered { crosses: mut fit, mut uses } = Self::registered(examples, observer)?;
        fit.families.iter_mut().for_each(|group| {
            group.strength = held.strength(group.family).unwrap_or(group.strength)
        });
        fit.slots
            .iter_mut()
            .for_each(|slot| slot.held = (held.weight(slot.key), held.precision(slot.key)));
        let (leaves_out, retentions) = (
            |lane: usize, fold: usize| lane % PARTS == fold % (PARTS - 1),
            std::array::from_fn(|lane| RETENTIONS[lane / PARTS]),
        );
        fit.descend(
            &mut uses,
            (|lane, fold| !leaves_out(lane, fold), retentions),
            false,
            seed,
            observer,
        )?;
        let mut losses = [0.0; RETENTIONS.len()];
        for (example, uses) in &uses {
            let scores: Vec<[f32; LANES]> = vectorized!(simd => {
                fit.scores(simd, example, uses).into_iter().map(|score| score.to_array()).collect()
            });
            for lane in (0..LANES).filter(|&lane| leaves_out(lane, example.fold)) {
                losses[lane / PARTS] += f64::from(
                    example.pairs.loss(&Vec::from_iter(scores.iter().map(|score| score[lane]))),
                );
            }
        }
        losses[0] -= LEAST_GAIN;
        let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0);
        Ok(fit.of_lane(best * PARTS + PARTS - 1, RETENTIONS[best]))
    }

    fn registered<'e>(
        examples: &'e [ListExample],
        observer: &dyn Observer,
    ) -> Result<Registered<'e>> {
        let mut fit = Self::default();
        let mut families = HashMap::default();
        let mut uses = Vec::new();
        for example in examples.iter().filter(|example| example.pairs.weight() > 0.0) {
            observer.check()?;
            uses.push((example, fit.register(example, &mut families)));
        }
        fit.lists = uses.len();
        Ok(Registered { crosses: fit, uses })
    }

    /// `learns` says whether a lane learns from a fold, and each lane retains a share of the held
    /// precisions.
    fn descend(
        &mut self,
        uses: &mut [(&ListExample, Vec<Use>)],
        (learns, retentions): (impl Fn(usize, usize) -> bool, [f32; LANES]),
        adapts: bool,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<()> {
        let learners: [[f32; LANES]; FOLDS] =
            std::array::from_fn(|fold| std::array::from_fn(|lane| f32::from(learns(lane, fold))));
        self.weights = self.slots.iter().map(|slot| Weight([slot.held.0; LANES])).collect();
        for epoch in 0..EPOCHS {
            uses.shuffle(&mut random::stream(seed, "crosses", &[epoch as u64]));
            let pace = 1.0 - epoch as f32 / EPOCHS as f32;
            for (example, uses) in &*uses {
                observer.check()?;
                let lanes = [learners[example.fold], retentions];
                vectorized!(simd => self.step(simd, (example, uses), lanes, epoch, pace));
            }
            self.adapt(adapts && epoch > 0 && epoch + 3 < EPOCHS);
        }
        Ok(())
    }

    /// Gives a slot to each cross that differs between the list's items.
    fn register(
        &mut self,
        example: &ListExample,
        families: &mut HashMap<CrossFamily, u32>,
    ) -> Vec<Use> {
        let (terms, items) = (&example.inputs.terms, example.list.items.len() as f32);
        let mut means = vec![(0.0, 0.0); terms.terms.len()];
        for &FeatureValue { term, value, .. } in &terms.values {
            let (mean, square) = &mut means[term as usize];
            (*mean, *square) = (*mean + value / items, *square + value * value / items);
        }
        let weight = example.pairs.weight();
        let register = |Cross { term, key, part, family, value }| {
            let (mean, square) = means[term];
            let variance =
                Some(square - mean * mean).filter(|&variance| variance > 1e-5 * square)?;
            let slot = *self.numbers.entry(key).or_insert_with(|| {
                let family = *families.entry(family).or_insert_with(|| {
                    self.families.push(PriorGroup::of(family, part));
                    self.families.len() as u32 - 1
                });
                self.slots.push(WeightSlot {
                    key,
                    family,
                    lists: 0.0,
                    curvature: 0.0,
                    held: (0.0, 0.0),
                });
                self.slots.len() as u32 - 1
            });
            // σ′(0) = 1/4, and a difference of two items has twice their variance.
            let curvature = weight * value * value * variance / 2.0;
            self.slots[slot as usize].lists += 1.0;
            self.slots[slot as usize].curvature += curvature;
            Some(Use { slot, term: term as u32, value, curvature })
        };
        terms.crosses().filter_map(register).collect()
    }

    /// Each item's score in every lane.
    #[inline(always)]
    fn scores<S: Simd>(&self, simd: S, example: &ListExample, uses: &[Use]) -> Vec<f32x16<S>> {
        let (terms, zero) = (&example.inputs.terms, f32x16::splat(simd, 0.0));
        let mut of_terms = vec![zero; terms.terms.len()];
        for using in uses {
            of_terms[using.term as usize] +=
                f32x16::load_array(simd, self.weights[using.slot as usize].0) * using.value;
        }
        let mut scores = vec![zero; example.list.items.len()];
        for (score, &offset) in scores.iter_mut().zip(&example.offsets) {
            *score += offset;
        }
        for &FeatureValue { place, term, value } in &terms.values {
            scores[place as usize] += of_terms[term as usize] * value;
        }
        scores
    }

    /// One step on one list, scaled for each weight by its prior and its curvature.
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        (example, uses): (&ListExample, &[Use]),
        [learners, retentions]: [[f32; LANES]; 2],
        round: usize,
        pace: f32,
    ) {
        let (terms, zero, scores) =
            (&example.inputs.terms, f32x16::splat(simd, 0.0), self.scores(simd, example, uses));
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
        let mut of_terms = vec![zero; terms.terms.len()];
        for &FeatureValue { place, term, value } in &terms.values {
            of_terms[term as usize] += grads[place as usize] * value;
        }
        let training = f32x16::load_array(simd, learners);
        for &Use { slot, term, value, curvature } in uses {
            let (weight, slot) = (&mut self.weights[slot as usize].0, &self.slots[slot as usize]);
            let (family, grad) =
                (&mut self.families[slot.family as usize], of_terms[term as usize] * value);
            let held_out = weight[example.fold];
            family.grad += grad[example.fold] * held_out;
            family.curvature += curvature * held_out * held_out;
            let (mean, precision) =
                (slot.held.0, f32x16::load_array(simd, retentions) * slot.held.1 + family.strength);
            let rate =
                f32x16::splat(simd, pace) / (precision + (slot.curvature / 16.0 + 4.0 * curvature));
            let old = f32x16::load_array(simd, *weight);
            *weight = (old
                - (grad * training + (old - mean) * precision * slot.lists.recip()) * rate)
                .to_array();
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

    /// A weight that did not learn from `fold`, unless it is common or a position term.
    pub fn held_out(&self, cross: &Cross, fold: usize) -> f32 {
        let Some(&slot) = self.numbers.get(&cross.key) else { return 0.0 };
        let is_common = cross.part == Component::Position
            || self.slots[slot as usize].lists > COMMON * self.lists as f32;
        self.weights[slot as usize].0[if is_common { FOLDS } else { fold }]
    }

    /// The weights that learnt from every list.
    pub fn finished(&self) -> LinearWeights {
        self.of_lane(FOLDS, 0.0)
    }

    fn of_lane(&self, lane: usize, retention: f32) -> LinearWeights {
        let weights = self
            .slots
            .iter()
            .zip(&self.weights)
            .filter(|(slot, lanes)| lanes.0[lane].abs() >= NEGLIGIBLE || slot.held.0 != 0.0);
        let weights = weights.map(|(slot, lanes)| {
            (slot.key, lanes.0[lane], retention * slot.held.1 + FINAL_CURVATURE * slot.curvature)
        });
        LinearWeights::new(
            weights,
            self.families.iter().map(|group| (group.family, group.strength)).collect(),
        )
    }
}

impl PriorGroup {
    fn of(family: CrossFamily, part: Component) -> Self {
        let strength = match part {
            Component::Position | Component::General | Component::Monotone => 2.0,
            Component::Item | Component::Context | Component::Personal => 8.0,
        };
        Self { family, strength, grad: 0.0, curvature: 0.0 }
    }
}
