//! Weighted alternating least squares (Hu, Koren and Volinsky 2008).

use rayon::prelude::*;

use super::{Epoch, Learner};
use crate::Result;
use crate::data::interactions::Interactions;
use crate::math::{Csr, Ridge, Table, User};
use crate::score::{Factors, Form, Scorer};

/// Each solve starts from the last one's answer, so a few steps are enough (Takács et al. 2011).
const STEPS: usize = 3;

pub(crate) struct AlsLearner<'a> {
    interactions: &'a Interactions,
    by_item: Csr<(User, f32)>,
    factors: Factors,
    reg: f32,
    confidence: f32,
}

impl<'a> AlsLearner<'a> {
    pub fn new(
        interactions: &'a Interactions,
        width: usize,
        reg: f32,
        confidence: f32,
        seed: u64,
    ) -> Result<Self> {
        let users = Table::zeros(interactions.users(), width)?;
        let items =
            Table::random(interactions.items, width, 1.0 / (width as f32).sqrt(), seed, "items")?;
        let factors = Factors::of_users(Form::LeastSquares { reg, confidence }, users, items);
        Ok(Self { interactions, by_item: interactions.by_item(), factors, reg, confidence })
    }
}

impl Learner for AlsLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let Self {
            interactions,
            by_item,
            factors: Factors { queries: users, items, .. },
            reg,
            confidence,
        } = self;
        let ridge = Ridge::new(items, *reg, *confidence);
        users.par_rows_mut().enumerate().with_min_len(32).for_each(|(user, row)| {
            let liked = interactions.history(User(user as u32)).weighted();
            if epoch.observer.interrupted() {
                return;
            }
            ridge.solve(items, liked.map(|(item, weight)| (item.at(), weight)), STEPS, row);
        });
        epoch.observer.check()?;
        let ridge = Ridge::new(users, *reg, *confidence);
        let losses = items.par_rows_mut().enumerate().with_min_len(32).map(|(item, row)| {
            if epoch.observer.interrupted() {
                return 0.0;
            }
            ridge.solve(
                users,
                by_item.row(item).iter().map(|&(user, weight)| (user.at(), weight)),
                STEPS,
                row,
            )
        });
        let total: f64 = losses.collect::<Vec<f32>>().into_iter().map(f64::from).sum();
        epoch.observer.check()?;
        Ok((total / interactions.len() as f64) as f32)
    }

    fn state(&mut self) -> Vec<&mut [f32]> {
        self.factors.values_mut().into()
    }

    fn snapshot(&self) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors.copy()?))
    }

    fn finish(self: Box<Self>) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors))
    }
}
