//! The block trainer, between a caller's numbering and its own.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Pattern;
use crate::data::interactions::Interactions;
use crate::math::{Csr, Item, Table, User, random, rows};
use crate::model::Vectors;
use crate::score::{Factors, Scorer};
use crate::settings::Settings;
use crate::train::recipe::{Draws, Regularization, Schedule};
use crate::train::{BlockLearner, Epoch, Learner, Run};
use crate::{Error, Observer, Result};

/// The triples that the share in order is estimated from.
const SAMPLED_TRIPLES: usize = 4096;

/// Takes an epoch's number, the vectors after it, and the share of sampled triples that they order
/// rightly. An error ends the fit.
pub type AfterEpoch<'a> = &'a mut dyn FnMut(u32, Vectors, f32) -> Result<()>;

/// BPR-MF with uniform negatives, on a matrix with a row a user and a column an item.
#[derive(Clone, Copy, Debug)]
pub struct MatrixFit<'a> {
    /// What each user liked.
    pub liked: Pattern<'a>,
    /// The number of columns.
    pub items: usize,
    /// The length of a vector.
    pub factors: usize,
    /// Passes over the positives.
    pub epochs: u32,
    /// The first step size; it falls to 0.
    pub learning_rate: f32,
    /// One λ for all rows.
    pub reg: f32,
    /// Starts the random draws.
    pub seed: u64,
}

impl MatrixFit<'_> {
    /// Trains on rayon's current thread pool, from `start` if it is given; a part of it that is
    /// empty is drawn afresh. Users and items without an entry keep their start, or else are zero.
    pub fn run(
        &self,
        start: Option<&Vectors>,
        observer: &dyn Observer,
        after_epoch: Option<AfterEpoch>,
    ) -> Result<Vectors> {
        let Self { liked, items, factors: width, epochs, learning_rate, reg, seed } = *self;
        let (factors, rate) = (Some(width), Some(learning_rate));
        Settings { factors, learning_rate: rate, reg: Some(reg), ..Settings::default() }.check()?;
        liked.check(items)?;
        let none = Vectors { width, users: Vec::new(), items: Vec::new(), bias: Vec::new() };
        let start = start.unwrap_or(&none);
        let lengths = [liked.rows() * width, items * width, items];
        let parts = [&start.users, &start.items, &start.bias].into_iter().zip(lengths);
        if parts.into_iter().any(|(part, length)| !part.is_empty() && part.len() != length) {
            return Err(Error::input("the vectors to start from do not fit the matrix"));
        }

        let permutation = Permutation::new(self, start);
        let interactions = permutation.interactions();
        if !interactions.has_pair() {
            return Ok(permutation.blank());
        }
        let lambdas = Regularization { user: reg, positive: reg, negative: reg };
        let mut learner = BlockLearner::new(&interactions, width, Draws::Uniform, lambdas, seed)?;
        permutation.load(learner.factors_mut());
        let watched = Watched {
            learner,
            permutation: &permutation,
            interactions: &interactions,
            after_epoch,
        };
        let schedule = Schedule { epochs, learning_rate };
        let run = Run { stage: "bpr", schedule, observer, slot: None };
        let scorer = run.whole(Box::new(watched))?;
        Ok(permutation.vectors(scorer.factors().expect("blocks learn factors")))
    }
}

/// The caller's row behind each of the trainer's. Blocks must be fair samples, so the order is
/// shuffled; rows without an entry are left out.
struct Permutation<'a> {
    fit: &'a MatrixFit<'a>,
    start: &'a Vectors,
    users: Vec<usize>,
    items: Vec<usize>,
}

impl<'a> Permutation<'a> {
    fn new(fit: &'a MatrixFit<'a>, start: &'a Vectors) -> Self {
        let mut used = vec![false; fit.items];
        fit.liked.entries().iter().for_each(|&item| used[item as usize] = true);
        let mut items: Vec<usize> = (0..fit.items).filter(|&item| used[item]).collect();
        let mut users: Vec<usize> =
            (0..fit.liked.rows()).filter(|&user| !fit.liked.row(user).is_empty()).collect();
        let stream = &mut random::stream(fit.seed, "layout", &[]);
        users.shuffle(stream);
        items.shuffle(stream);
        Self { fit, start, users, items }
    }

    fn interactions(&self) -> Interactions {
        let mut numbers = vec![Item::default(); self.fit.items];
        self.items.iter().zip(0..).for_each(|(&item, number)| numbers[item] = Item(number));
        let liked = Csr::build(self.users.len(), Vec::new, |row, user, out| {
            let columns = self.fit.liked.row(self.users[user]);
            row.extend(columns.iter().map(|&item| numbers[item as usize]));
            row.sort_unstable();
            row.dedup();
            out.append(row);
        });
        let rejected = self.users.iter().map(|_| []).collect();
        Interactions { items: self.items.len(), liked, rejected, ..Interactions::default() }
    }

    /// Puts the start in place of the trainer's draws.
    fn load(&self, factors: &mut Factors) {
        let width = self.fit.factors;
        let load = |table: &mut Table, order: &[usize], values: &[f32]| {
            table.par_rows_mut().zip(order).filter(|_| !values.is_empty()).for_each(|(row, at)| {
                row[..width].copy_from_slice(&values[at * width..][..width]);
            });
        };
        load(&mut factors.queries, &self.users, &self.start.users);
        load(&mut factors.items, &self.items, &self.start.items);
        if !self.start.bias.is_empty() {
            factors.bias = self.items.iter().map(|&item| self.start.bias[item]).collect();
        }
    }

    /// The start, with zeros for what it lacks.
    fn blank(&self) -> Vectors {
        let MatrixFit { liked, items, factors: width, .. } = *self.fit;
        let filled =
            |part: &[f32], length| if part.is_empty() { vec![0.0; length] } else { part.to_vec() };
        Vectors {
            width,
            users: filled(&self.start.users, liked.rows() * width),
            items: filled(&self.start.items, items * width),
            bias: filled(&self.start.bias, items),
        }
    }

    fn vectors(&self, factors: &Factors) -> Vectors {
        let (mut vectors, width) = (self.blank(), self.fit.factors);
        let store = |table: &Table, order: &[usize], values: &mut [f32]| {
            for (row, at) in order.iter().enumerate() {
                values[at * width..][..width].copy_from_slice(&table.row(row)[..width]);
            }
        };
        store(&factors.queries, &self.users, &mut vectors.users);
        store(&factors.items, &self.items, &mut vectors.items);
        self.items.iter().zip(&factors.bias).for_each(|(&item, &bias)| vectors.bias[item] = bias);
        vectors
    }
}

/// A learner that shows its vectors after each epoch.
struct Watched<'a, 'f> {
    learner: BlockLearner,
    permutation: &'a Permutation<'a>,
    interactions: &'a Interactions,
    after_epoch: Option<AfterEpoch<'f>>,
}

impl Learner for Watched<'_, '_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let loss = self.learner.epoch(epoch)?;
        if let Some(after_epoch) = &mut self.after_epoch {
            let factors = &*self.learner.factors_mut();
            let share = share_in_order(factors, self.interactions, self.permutation.fit.seed);
            after_epoch(epoch.number, self.permutation.vectors(factors), share)?;
        }
        Ok(loss)
    }

    fn snapshot(&self) -> Result<Scorer> {
        self.learner.snapshot()
    }

    fn finish(self: Box<Self>) -> Result<Scorer> {
        Box::new(self.learner).finish()
    }
}

fn share_in_order(factors: &Factors, interactions: &Interactions, seed: u64) -> f32 {
    let mut stream = random::stream(seed, "share", &[]);
    let (mut right, mut drawn) = (0, 0);
    for _ in 0..SAMPLED_TRIPLES {
        let at = stream.random_range(0..interactions.len() as u64);
        let user = interactions.liked.bounds().partition_point(|&start| start <= at) - 1;
        let other = Item(stream.random_range(0..interactions.items as u32));
        if !interactions.history(User(user as u32)).has_seen(other) {
            let score = |item: Item| {
                let row = factors.items.row(item.at());
                factors.bias[item.at()] + rows::dot(factors.queries.row(user), row)
            };
            right += u32::from(score(interactions.liked.values()[at as usize]) > score(other));
            drawn += 1;
        }
    }
    right as f32 / drawn.max(1) as f32
}
