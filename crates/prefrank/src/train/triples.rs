//! BPR-MF with uniform negatives, on a device.

use super::{Epoch, Learner, blocks};
use crate::device::{Device, Rows, Seen, TripleJob, TripleTrainer};
use crate::math::Table;
use crate::preference::Preferences;
use crate::scorer::{Factors, Form, Scorer};
use crate::settings::Lambdas;
use crate::{Result, random};

pub(crate) struct TripleLearner<'a> {
    trainer: Box<dyn TripleTrainer + 'a>,
    preferences: &'a Preferences,
    width: usize,
    seed: u64,
}

impl<'a> TripleLearner<'a> {
    pub fn new(
        device: &'a dyn Device,
        preferences: &'a Preferences,
        width: usize,
        Lambdas { user, positive, negative }: Lambdas,
        seed: u64,
    ) -> Result<Self> {
        let start = blocks::initial_factors(preferences, width, seed)?;
        let trainer = device.triples(&TripleJob {
            liked: Rows::of(&preferences.liked),
            weights: preferences.weights.as_deref(),
            seen: Seen::new(preferences).rows(),
            start: [start.queries.values(), start.items.values(), &start.bias],
            stride: start.items.stride(),
            lambdas: [user, positive, negative],
        })?;
        Ok(Self { trainer, preferences, width, seed })
    }
}

impl Learner for TripleLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        epoch.observer.check()?;
        let key = random::word(self.seed, "triples", &[epoch.number.into()]);
        self.trainer.epoch(epoch.rate(0.5), key)
    }

    fn snapshot(&self) -> Result<Scorer> {
        let table = |rows| Table::zeros(rows, self.width);
        let (users, items) = (table(self.preferences.users())?, table(self.preferences.items)?);
        let mut factors = Factors::of_users(Form::Dot, users, items);
        let Factors { queries, items, bias, .. } = &mut factors;
        self.trainer.fetch([queries.values_mut(), items.values_mut(), bias])?;
        Ok(Scorer::Factors(factors))
    }
}
