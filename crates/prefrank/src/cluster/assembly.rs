//! The model, put together piece by piece so that nothing larger is ever held.

use std::sync::Arc;

use super::histories::Roll;
use super::parcel::{Side, astray};
use super::wishes::resolved;
use super::{Catalogue, Histories, Job, changed};
use crate::fit::Plan;
use crate::log::Roles;
use crate::retrieve::Part;
use crate::scorer::{Factors, Scorer};
use crate::{Error, Model, Result};

/// A model that is waiting for its parts.
#[derive(Debug)]
pub struct Assembly {
    job: Job,
    catalogue: Catalogue,
    roll: Roll,
    factors: Factors,
    /// Bands and item blocks.
    missing: usize,
}

impl Assembly {
    /// An empty one.
    pub fn new(job: &Job, catalogue: &Catalogue) -> Result<Self> {
        if catalogue.fingerprint() != job.catalogue_fingerprint() {
            return Err(changed());
        }
        Ok(Self {
            job: job.clone(),
            catalogue: catalogue.clone(),
            roll: Roll::default(),
            factors: job.layout.zeros()?,
            missing: job.layout.users.blocks + job.layout.items.blocks,
        })
    }

    /// Takes a parcel of items' rows or, with their `histories`, the next lot of users.
    pub fn add(&mut self, parcel: &[u8], histories: Option<&Histories>) -> Result<()> {
        let layout = &self.job.layout;
        let (bands, blocks) = layout.rows_of(&mut self.factors);
        let (side, mut rows) = match histories {
            Some(_) => (Side::Users(layout), bands),
            None => (Side::Items(layout), blocks),
        };
        let contents = side.contents(&[parcel])?;
        rows.retain(|rows| contents.contains_key(&rows.number));
        side.copy(&[parcel], &mut rows)?;
        histories.inspect(|histories| self.roll.append(histories));
        self.missing = self.missing.checked_sub(rows.len()).ok_or_else(astray)?;
        Ok(())
    }

    /// The model. `roles` say how the log was read.
    pub fn finish(self, roles: Roles) -> Result<Model> {
        let Self { job, catalogue, roll: Roll { users, preferences }, factors, missing } = self;
        if missing > 0 || users.len() != job.layout.users.total {
            return Err(astray());
        }
        let scorer = Scorer::Factors(factors);
        if !scorer.is_sound() {
            return Err(Error::Diverged { learning_rate: job.lesson().schedule.learning_rate });
        }
        let settings = job.settings();
        let mut plan = Plan::of(resolved(settings)?);
        plan.popularity = settings.popularity.unwrap_or(plan.popularity);
        plan.new_bias = settings.new_bias;
        let parts = vec![Part::new(&plan.parts[0].settings, Arc::new(scorer))];
        Ok(Model {
            users: Arc::new(users),
            items: catalogue.0,
            roles,
            settings: plan.settings(settings),
            retriever: plan.sum(Arc::new(preferences), parts, settings.debias.unwrap_or(0.0)),
            ranker: None,
            features: Arc::default(),
            lookups: Default::default(),
        })
    }
}
