//! The model, put together piece by piece so that nothing larger is ever held.

use std::sync::Arc;

use super::histories::UserHistories;
use super::row_buffer::{Side, wrong_rows};
use super::settings::resolved;
use super::{Catalogue, Histories, Job, changed};
use crate::data::Entities;
use crate::data::log::Roles;
use crate::fit::Plan;
use crate::model::Model;
use crate::score::{Factors, Member, Scorer};
use crate::{Error, Result};

/// A model that is waiting for its parts.
#[derive(Debug)]
pub struct Assembly {
    job: Job,
    catalogue: Catalogue,
    held: UserHistories,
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
            held: UserHistories::default(),
            factors: job.layout.zeros()?,
            missing: job.layout.users.blocks + job.layout.items.blocks,
        })
    }

    /// Takes a buffer of items' rows or, with their `histories`, the next chunk of users.
    pub fn add(&mut self, buffer: &[u8], histories: Option<&Histories>) -> Result<()> {
        let layout = &self.job.layout;
        let (bands, blocks) = layout.rows_of(&mut self.factors);
        let (side, mut rows) = match histories {
            Some(_) => (Side::Users(layout), bands),
            None => (Side::Items(layout), blocks),
        };
        let contents = side.contents(&[buffer])?;
        rows.retain(|rows| contents.contains_key(&rows.number));
        side.copy(&[buffer], &mut rows)?;
        if let Some(histories) = histories {
            self.held.append(histories);
        }
        self.missing = self.missing.checked_sub(rows.len()).ok_or_else(wrong_rows)?;
        Ok(())
    }

    /// The model. `roles` say how the log was read.
    pub fn finish(self, roles: Roles) -> Result<Model> {
        let Self { job, catalogue, held: UserHistories { users, interactions }, factors, missing } =
            self;
        if missing > 0 || users.len() != job.layout.users.total {
            return Err(wrong_rows());
        }
        let scorer = Scorer::Factors(factors);
        if !scorer.is_sound() {
            return Err(Error::Diverged { learning_rate: job.recipe().schedule.learning_rate });
        }
        let settings = job.settings();
        let mut plan = Plan::of(resolved(settings)?);
        plan.popularity = settings.popularity.unwrap_or(plan.popularity);
        plan.new_bias = settings.new_bias;
        let members = vec![Member::new(&plan.members[0].settings, Arc::new(scorer))];
        let blend = plan.sum(Arc::new(interactions), members, settings.debias.unwrap_or(0.0));
        let entities =
            Entities { users: Arc::new(users), items: catalogue.0, ..Entities::default() };
        Ok(Model::new(entities, roles, plan.settings(settings), blend))
    }
}
