//! BPR-MF with uniform negatives, on a device.

use super::{Epoch, Learner, blocks};
use crate::Result;
use crate::data::interactions::Interactions;
use crate::device::{Device, Rows, TripleJob, TripleTrainer};
use crate::math::{Table, random};
use crate::score::{Factors, Form, Scorer};
use crate::train::SeenItems;
use crate::train::recipe::Regularization;

pub(crate) struct DeviceBprLearner<'a> {
    trainer: Box<dyn TripleTrainer + 'a>,
    interactions: &'a Interactions,
    width: usize,
    seed: u64,
}

impl<'a> DeviceBprLearner<'a> {
    pub fn new(
        device: &'a dyn Device,
        interactions: &'a Interactions,
        width: usize,
        Regularization { user, positive, negative }: Regularization,
        seed: u64,
    ) -> Result<Self> {
        let start = blocks::initial_factors(interactions, width, seed)?;
        let trainer = device.triples(&TripleJob {
            liked: Rows::of(&interactions.liked),
            weights: interactions.weights.as_deref(),
            seen: SeenItems::new(interactions).rows(),
            start: [start.queries.values(), start.items.values(), &start.bias],
            stride: start.items.stride(),
            lambdas: [user, positive, negative],
        })?;
        Ok(Self { trainer, interactions, width, seed })
    }
}

impl Learner for DeviceBprLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        epoch.observer.check()?;
        let key = random::word(self.seed, "triples", &[epoch.number.into()]);
        self.trainer.epoch(epoch.rate(0.5), key)
    }

    fn snapshot(&self) -> Result<Scorer> {
        let table = |rows| Table::zeros(rows, self.width);
        let (users, items) = (table(self.interactions.users())?, table(self.interactions.items)?);
        let mut factors = Factors::of_users(Form::Dot, users, items);
        let Factors { queries, items, bias, .. } = &mut factors;
        self.trainer.fetch([queries.values_mut(), items.values_mut(), bias])?;
        Ok(Scorer::Factors(factors))
    }
}
