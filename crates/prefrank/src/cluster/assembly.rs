//! The model, put together piece by piece so that nothing larger is ever held.

use std::sync::Arc;

use super::histories::UserHistories;
use super::row_buffer::{Side, wrong_rows};
use super::settings::plan;
use super::{Catalogue, Histories, Job, changed};
use crate::data::Entities;
use crate::data::interactions::Interactions;
use crate::data::log::{Roles, TimeSpan};
use crate::fit::Plan;
use crate::model::Model;
use crate::score::{Factors, Member, Repeats, Scorer};
use crate::train::recipe::{Recipe, Resolved};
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
        let Self {
            job,
            catalogue,
            held: UserHistories { users, mut interactions },
            factors,
            missing,
        } = self;
        if missing > 0 || users.len() != job.layout.users.total {
            return Err(wrong_rows());
        }
        let scorer = Scorer::Factors(factors);
        if !scorer.is_sound() {
            return Err(Error::Diverged { learning_rate: job.recipe().schedule.learning_rate });
        }
        let settings = job.settings();
        // What depends on all times at once had to wait until here.
        if let Some(span) = span_with_strays(&interactions) {
            // Weights are summed and scaled again, to the same bits as on one machine.
            (interactions.unit, interactions.most_weight) = (1.0, f32::MAX);
            let mended = interactions.changed(|action| {
                action.time = span.mended(action.time);
                true
            });
            interactions = Interactions { keys: interactions.keys, ..mended };
            interactions.scale(job.scale);
        }
        if settings.horizon.is_some() && interactions.times.is_none() {
            return Err(Plan::horizon_needs_times());
        }
        interactions.horizon = settings.horizon.or_else(|| interactions.likely_horizon());
        let mut plan = Plan {
            horizon: interactions.horizon,
            ..plan(settings, interactions.horizon.is_some())?
        };
        plan.popularity = settings.popularity.unwrap_or(plan.popularity);
        plan.new_bias = settings.new_bias;
        let learnt = Arc::new(scorer);
        let member = |resolved: &Resolved| {
            let scorer = match resolved.recipe {
                Recipe::Trending => Arc::new(Scorer::trending(&interactions)?),
                Recipe::Repeats => Arc::new(Scorer::Repeats(Repeats::new(&interactions))),
                _ => learnt.clone(),
            };
            Ok(Member::new(&resolved.settings, scorer))
        };
        let members = plan.members.iter().map(member).collect::<Result<_>>()?;
        let blend = plan.sum(Arc::new(interactions), members, settings.debias.unwrap_or(0.0));
        let entities =
            Entities { users: Arc::new(users), items: catalogue.0, ..Entities::default() };
        Ok(Model::new(entities, roles, plan.settings(settings), blend))
    }
}

/// The span of the actions' times, if any lies outside it.
fn span_with_strays(interactions: &Interactions) -> Option<TimeSpan> {
    let events = interactions.times.as_ref().and(interactions.events.as_ref())?;
    let times = || {
        (0..interactions.users()).flat_map(|user| events.actions(user)).map(|action| action.time)
    };
    TimeSpan::of(times().collect()).filter(|span| times().any(|time| span.mended(time) != time))
}
