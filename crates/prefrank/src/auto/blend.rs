//! Weights for a sum of scorers, fitted by the pairwise loss on validation.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rayon::prelude::*;

use super::search::Trial;
use super::validator::{DEPTH, Validator};
use crate::fit::Plan;
use crate::index::Item;
use crate::loss::bpr;
use crate::preference::Preferences;
use crate::scorer::SparseSum;
use crate::settings::Resolved;

/// Newton steps. Each looks at the top of the lists as the last one left them.
const STEPS: usize = 6;
/// Cases summed at a time. It is fixed, so that the sum's order is.
const CHUNK: usize = 128;

/// The weights of some columns, and each case's NDCG under them.
pub(super) struct Blend {
    /// A column is a trial, or one past the last trial for log popularity.
    weights: Vec<(usize, f32)>,
    figures: Vec<f64>,
}

/// Each trial's weight for items with events and for those without.
pub(super) struct Weights {
    pub old: Vec<f32>,
    pub new: Vec<f32>,
    pub popularity: f32,
    pub new_bias: Option<f32>,
}

impl Weights {
    /// The trials that have any weight, with it in their settings.
    pub fn members<'t>(&self, trials: &'t [Trial]) -> impl Iterator<Item = (Resolved, &'t Trial)> {
        let weighted = trials
            .iter()
            .zip(self.old.iter().zip(&self.new))
            .filter(|(_, (old, new))| **old + **new > 0.0);
        weighted.map(|(trial, (&old, &new))| {
            let mut resolved = trial.resolved.clone().weighing(old);
            resolved.settings.new_weight =
                resolved.settings.new_weight.or((new != old).then_some(new));
            (resolved, trial)
        })
    }

    pub fn plan(&self, trials: &[Trial]) -> Plan {
        Plan {
            parts: self.members(trials).map(|(resolved, _)| resolved).collect(),
            popularity: self.popularity,
            new_bias: self.new_bias,
        }
    }
}

impl Blend {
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

/// One case's candidates: the union of every trial's list, each scored by every trial.
struct Pool {
    items: Vec<Item>,
    columns: Vec<Vec<f32>>,
}

pub(super) struct Blender<'a> {
    validator: &'a Validator<'a>,
    pools: Vec<Pool>,
    trials: &'a [Trial],
}

impl<'a> Blender<'a> {
    pub fn new(
        validator: &'a Validator,
        preferences: &Preferences,
        trials: &'a [Trial],
        popular: Option<&[Vec<Item>]>,
    ) -> Self {
        let pool = |scratch: &mut SparseSum, case: usize| {
            let lists = trials
                .iter()
                .map(|trial| &trial.lists[case])
                .chain(popular.map(|lists| &lists[case]));
            let mut items: Vec<Item> = lists.flatten().copied().collect();
            items.sort_unstable();
            items.dedup();
            let subject = validator.subject(case);
            let mut columns: Vec<_> =
                trials.iter().map(|trial| trial.scorer.scores(&subject, &items, scratch)).collect();
            columns
                .push(items.iter().map(|&item| preferences.popularity().logarithm(item)).collect());
            Pool { items, columns }
        };
        let cases = (0..validator.len()).into_par_iter();
        Self {
            validator,
            pools: cases.map_init(|| SparseSum::new(preferences.items), pool).collect(),
            trials,
        }
    }

    /// The blend grown from the best trial. Where the user gave context or user attributes, one grown
    /// from a trial that reads them is preferred, unless it is clearly worse.
    pub fn choose(&self, situated: bool) -> Option<Blend> {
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

    /// Starts from one trial, and adds the most helpful other one while that helps beyond noise.
    fn grow(&self, best: usize) -> Blend {
        let popularity = self.trials.len();
        let alone = self.judged(vec![
            (best, 1.0),
            (popularity, self.trials[best].resolved.recipe.popularity()),
        ]);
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
    fn fit(&self, members: &[usize]) -> Option<Blend> {
        let start =
            |&trial: &usize| (trial, 2.0 / self.trials[trial].scorer.span() / members.len() as f32);
        let mut weights: Vec<(usize, f32)> =
            members.iter().map(start).chain([(self.trials.len(), 0.0)]).collect();
        let size = weights.len();
        for _ in 0..STEPS {
            let sums = self.pools.par_chunks(CHUNK).enumerate().map(|(chunk, pools)| {
                let mut sums = Mat::zeros(size, size + 1);
                for (pool, case) in pools.iter().zip(chunk * CHUNK..) {
                    pool.add_pairs(&weights, self.validator.targets(case), &mut sums);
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

    fn judged(&self, weights: Vec<(usize, f32)>) -> Blend {
        let figure = |(case, pool): (usize, &Pool)| {
            self.validator.ndcg(case, pool.top(&weights).iter().map(|&(at, _)| pool.items[at]))
        };
        Blend { figures: self.pools.par_iter().enumerate().map(figure).collect(), weights }
    }
}

impl Pool {
    /// The places and scores of the best candidates, in order.
    fn top(&self, weights: &[(usize, f32)]) -> Vec<(usize, f32)> {
        let score = |at: usize| {
            weights.iter().map(|&(column, weight)| weight * self.columns[column][at]).sum()
        };
        let mut scored: Vec<(usize, f32)> =
            (0..self.items.len()).map(|at| (at, score(at))).collect();
        let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if scored.len() > DEPTH {
            scored.select_nth_unstable_by(DEPTH, order);
            scored.truncate(DEPTH);
        }
        scored.sort_unstable_by(order);
        scored
    }

    /// Adds the loss's curvature, and in the last column its descent, over the pairs of a hit and a
    /// miss at the top. The top is picked by scores alone, so the picking biases nothing.
    fn add_pairs(&self, weights: &[(usize, f32)], targets: &[Item], sums: &mut Mat<f64>) {
        let is_hit = |at: usize| targets.binary_search(&self.items[at]).is_ok();
        if !targets.iter().any(|target| self.items.binary_search(target).is_ok()) {
            return;
        }
        let (hits, misses): (Vec<_>, Vec<_>) =
            self.top(weights).into_iter().partition(|&(at, _)| is_hit(at));
        let share = 1.0 / targets.len().min(DEPTH) as f64;
        let mut differences = vec![0.0; weights.len()];
        for (&(hit, high), &(miss, low)) in
            hits.iter().flat_map(|hit| misses.iter().map(move |miss| (hit, miss)))
        {
            let pull = f64::from(bpr::pull_of(high - low));
            for (difference, &(column, _)) in differences.iter_mut().zip(weights) {
                *difference = f64::from(self.columns[column][hit] - self.columns[column][miss]);
            }
            for (row, &a) in differences.iter().enumerate() {
                sums[(row, weights.len())] += share * pull * a;
                for (column, &b) in differences[..=row].iter().enumerate() {
                    sums[(row, column)] += share * pull * (1.0 - pull) * a * b;
                }
            }
        }
    }
}
