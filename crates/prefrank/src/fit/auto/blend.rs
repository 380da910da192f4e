//! Weights for a sum of scorers, fitted by the pairwise loss on validation.

use std::sync::Arc;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rayon::prelude::*;

use super::candidates::Candidates;
use super::trial::Trial;
use super::validator::Validator;
use crate::data::interactions::Interactions;
use crate::math::Item;
use crate::retrieve::Retriever;
use crate::score::{Biases, Blend, Member, SparseSum};

/// Newton steps. Each looks at the top of the lists as the last one left them.
const STEPS: usize = 6;
/// Cases summed at a time. It is fixed, so that the sum's order is.
const CHUNK: usize = 128;
/// A figure may be this share too high, which is about the noise of a validation.
const OVERRATED: f64 = 0.02;

/// The weights of some columns, and each case's NDCG under them.
pub(super) struct FittedWeights {
    /// A column is a trial, or one past the last trial for log popularity.
    weights: Vec<(usize, f32)>,
    figures: Vec<f64>,
}

impl FittedWeights {
    /// The weights of the first `columns` columns, 0 for one that is not in the blend.
    pub fn by_column(&self, columns: usize) -> Vec<f32> {
        (0..columns)
            .map(|column| {
                self.weights.iter().find(|weight| weight.0 == column).map_or(0.0, |weight| weight.1)
            })
            .collect()
    }

    pub fn figure(&self) -> f64 {
        self.figures.iter().sum::<f64>() / self.figures.len() as f64
    }

    /// Whether the mean gain over `other`, case by case, exceeds this many standard errors.
    fn beats(&self, other: &Self, errors: f64) -> bool {
        let (gain, count) = (self.figure() - other.figure(), self.figures.len() as f64);
        let squares: f64 =
            self.figures.iter().zip(&other.figures).map(|(a, b)| (a - b - gain).powi(2)).sum();
        gain > errors * squares.sqrt() / count
    }
}

/// Three digits are all that validation can tell, and they read well as settings.
pub(super) fn rounded(weight: f32) -> f32 {
    format!("{weight:.2e}").parse().unwrap_or(weight)
}

pub(super) struct Blender<'a> {
    validator: &'a Validator<'a>,
    candidates: Vec<Candidates>,
    trials: &'a [Trial],
}

impl<'a> Blender<'a> {
    /// A case's candidates are the items of the trials' lists and of `more_lists`.
    pub fn new(
        validator: &'a Validator,
        interactions: &Interactions,
        trials: &'a [Trial],
        more_lists: &[Vec<Vec<Item>>],
    ) -> Self {
        let candidates = |scratch: &mut SparseSum, case: usize| {
            let lists = trials
                .iter()
                .map(|trial| &trial.lists[case])
                .chain(more_lists.iter().map(|lists| &lists[case]));
            let mut items: Vec<Item> = lists.flatten().copied().collect();
            items.sort_unstable();
            items.dedup();
            let subject = validator.subject(case);
            let mut columns: Vec<_> =
                trials.iter().map(|trial| trial.scorer.scores(&subject, &items, scratch)).collect();
            columns.push(
                items.iter().map(|&item| interactions.popularity().logarithm(item)).collect(),
            );
            Candidates { items, columns }
        };
        let cases = (0..validator.len()).into_par_iter();
        Self {
            validator,
            candidates: cases.map_init(|| SparseSum::new(interactions.items), candidates).collect(),
            trials,
        }
    }

    /// The blend grown from the best trial. Where the user gave context or user attributes, one
    /// grown from a trial that reads them is preferred, unless it is clearly worse.
    pub fn choose(&self, situated: bool) -> Option<FittedWeights> {
        let best = |able: &dyn Fn(&Trial) -> bool| {
            let able = (0..self.trials.len()).filter(|&at| able(&self.trials[at]));
            able.max_by(|&a, &b| self.trials[a].figure.total_cmp(&self.trials[b].figure))
        };
        let free = self.grow(best(&|_| true)?);
        let reads = |trial: &Trial| situated && trial.resolved.settings.attributes == Some(true);
        let is_read =
            free.weights.iter().any(|&(column, _)| self.trials.get(column).is_some_and(reads));
        let reading = best(&reads).filter(|_| !is_read).map(|start| self.grow(start));
        Some(reading.filter(|reading| !free.beats(reading, 3.0)).unwrap_or(free))
    }

    /// The lists of `blend` over the whole catalogue, if they do clearly worse than among the
    /// candidates. A negative weight of popularity can lift items that no trial listed.
    pub fn worse_lists(
        &self,
        blend: &FittedWeights,
        interactions: &Arc<Interactions>,
    ) -> Option<Vec<Vec<Item>>> {
        let (&(_, popularity), members) = blend.weights.split_last().filter(|it| it.0.1 < 0.0)?;
        let member = |&(trial, weight): &(usize, f32)| Member {
            weight,
            new_weight: weight,
            scorer: self.trials[trial].scorer.clone(),
        };
        let lists = self.validator.lists(&Retriever::new(Blend {
            interactions: interactions.clone(),
            members: members.iter().map(member).collect(),
            biases: Biases::of(popularity),
        }));
        (self.validator.figure(&lists) < (1.0 - OVERRATED) * blend.figure()).then_some(lists)
    }

    /// The trial that `blend` grew from, as that was judged.
    pub fn first_of(&self, blend: &FittedWeights) -> FittedWeights {
        self.alone(blend.weights[0].0)
    }

    fn alone(&self, trial: usize) -> FittedWeights {
        let popularity = self.trials[trial].resolved.recipe.popularity();
        self.judged(vec![(trial, 1.0), (self.trials.len(), popularity)])
    }

    /// Starts from one trial, and adds the most helpful other one while that helps beyond noise.
    fn grow(&self, best: usize) -> FittedWeights {
        let popularity = self.trials.len();
        let alone = self.alone(best);
        let mut blend = self.fit(&[best]).filter(|blend| !alone.beats(blend, 1.0)).unwrap_or(alone);
        loop {
            let members: Vec<usize> = blend
                .weights
                .iter()
                .map(|&(column, _)| column)
                .filter(|&column| column < popularity)
                .collect();
            let others = (0..popularity).filter(|trial| !members.contains(trial));
            let grown = others.filter_map(|trial| self.fit(&[&members[..], &[trial]].concat()));
            match grown
                .filter(|grown| grown.beats(&blend, 1.0))
                .max_by(|a, b| a.figure().total_cmp(&b.figure()))
            {
                Some(grown) => blend = grown,
                None => return blend,
            }
        }
    }

    /// The best weights for `members` and popularity, unless a member's is not positive.
    fn fit(&self, members: &[usize]) -> Option<FittedWeights> {
        let start =
            |&trial: &usize| (trial, 2.0 / self.trials[trial].scorer.span() / members.len() as f32);
        let mut weights: Vec<(usize, f32)> =
            members.iter().map(start).chain([(self.trials.len(), 0.0)]).collect();
        let size = weights.len();
        for _ in 0..STEPS {
            let sums = self.candidates.par_chunks(CHUNK).enumerate().map(|(chunk, candidates)| {
                let mut sums = Mat::zeros(size, size + 1);
                for (candidates, case) in candidates.iter().zip(chunk * CHUNK..) {
                    candidates.add_pairs(&weights, self.validator.targets(case), &mut sums);
                }
                sums
            });
            let mut sums = sums.collect::<Vec<Mat<f64>>>().into_iter().reduce(|a, b| a + b)?;
            (0..size).for_each(|at| sums[(at, at)] += 1e-3);
            let step = sums.subcols(0, size).llt(Side::Lower).ok()?.solve(sums.col(size));
            weights
                .iter_mut()
                .zip(step.iter())
                .for_each(|((_, weight), step)| *weight += *step as f32);
        }
        weights.iter_mut().for_each(|(_, weight)| *weight = rounded(*weight));
        let sound = weights[..size - 1].iter().all(|(_, weight)| (1e-3..1e3).contains(weight));
        sound.then(|| self.judged(weights))
    }

    fn judged(&self, weights: Vec<(usize, f32)>) -> FittedWeights {
        let figure = |(case, candidates): (usize, &Candidates)| {
            self.validator
                .ndcg(case, candidates.top(&weights).iter().map(|&(at, _)| candidates.items[at]))
        };
        FittedWeights {
            figures: self.candidates.par_iter().enumerate().map(figure).collect(),
            weights,
        }
    }
}
