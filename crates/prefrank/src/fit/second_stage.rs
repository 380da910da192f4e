//! Learning a second stage over a plan.

use std::collections::HashMap;
use std::sync::Arc;

use super::holdout::Holdout;
use super::{Fit, Plan};
use crate::data::TrainSet;
use crate::math::User;
use crate::rank::is_mostly_exposed;
use crate::rank::second_stage::{SecondStage, SecondStageTrainer};
use crate::score::Member;
use crate::settings::{PositionBias, Settings, Validation};
use crate::train::Trainer;
use crate::{Error, Result, message};

impl Fit<'_> {
    /// How a second stage would hold events out; `None` if none is to be tried.
    pub(super) fn second_stage_validation(
        &self,
        all: &TrainSet,
        is_auto: bool,
    ) -> Result<Option<Validation>> {
        let (settings, log) = (&self.settings, all.dataset.log);
        // It learns from the clicks as they fell, and would put back the bias that the scorers took
        // out.
        let is_debiased =
            settings.position_bias != Some(PositionBias::None) && is_mostly_exposed(log);
        if !settings.second_stage.unwrap_or(is_auto && !is_debiased) {
            return Ok(None);
        }
        let is_possible = all.shape.ordered && settings.validation != Some(Validation::None);
        let by = is_possible
            .then(|| Holdout::new(all, settings, false))
            .transpose()?
            .map(|holdout| holdout.by);
        match by.filter(|&by| by != Validation::Random) {
            None if settings.second_stage.is_some() => Err(Error::Usage(message!(
                [second_stage],
                " learns from what came next, so it needs users with events at different \
                 times, and ",
                [validation],
                " time or last"
            ))),
            by => Ok(by),
        }
    }

    /// The second stage that `plan` asks for, if it helps.
    pub(super) fn second_stage(&self, all: &TrainSet, plan: &Plan) -> Result<Option<SecondStage>> {
        let (Some(by), Some(horizon)) = (plan.second_stage, plan.horizon) else { return Ok(None) };
        let (dataset, log) = (all.dataset, all.dataset.log);
        let has_item_table = dataset.features.item_rows() > 0;
        let holdout = Holdout::new(
            all,
            &Settings { validation: Some(by), ..self.settings.clone() },
            has_item_table,
        )?;
        let part = holdout.training_part(dataset)?;
        if !part.interactions.has_pair() || (by == Validation::Time && holdout.periods.is_none()) {
            return Ok(None);
        }

        // A later dislike or return must not reach back into an earlier moment's history.
        let start = holdout.periods.map(|periods| periods.start());
        let is_later = |row: usize| start.map_or(holdout.rows[row], |start| log.time(row) > start);
        let is_left_out = |row: usize| {
            holdout.is_hidden(dataset, row)
                || (log.is_action(row) && !log.is_positive(row) && is_later(row))
        };
        let replay = match (0..log.len()).any(is_left_out) {
            true => Arc::new(dataset.interactions(|row| !is_left_out(row))),
            false => all.interactions.clone(),
        };
        if !SecondStageTrainer::has_enough(&replay) {
            return Ok(None);
        }

        let (seed, observer) = (self.seed(), self.observer);
        let trainer = Trainer {
            train_set: &part,
            seed,
            observer,
            device: self.device,
            checkpoints: None,
            purpose: "for the second stage",
        };
        let mut members = Vec::new();
        for (at, resolved) in plan.members.iter().enumerate() {
            let scorer = match plan.tried.get(at) {
                Some(tried) => tried.clone(),
                None => Arc::new(trainer.scorer(&resolved.as_tried(all.shape)?)?),
            };
            members.push(Member::new(&resolved.settings, scorer));
        }
        let debias = self.settings.debias.unwrap_or(0.0);
        let blend = &plan.sum(part.interactions.clone(), members, debias);

        let graded = all
            .sessions
            .iter()
            .filter(|_| !log.context.is_empty())
            .flat_map(|sessions| sessions.positives.iter().zip(sessions.contexts.rows()));
        let contexts: HashMap<_, _> =
            graded.map(|(positive, context)| ((positive.user, positive.time), context)).collect();
        let describe = &|user: User, time| {
            (
                dataset.user_terms(user).to_vec(),
                contexts.get(&(user, time)).copied().unwrap_or_default().to_vec(),
            )
        };
        let trainer = SecondStageTrainer {
            replay: &replay,
            horizon,
            blend,
            periods: holdout.periods,
            come_once: holdout.next,
            repeats_matter: all.shape.repeated,
            needs_first_stage: all.shape.situated
                || dataset.catalogue.len() > log.items.ids().len(),
            describe,
            seed,
            observer,
        };
        Ok(trainer.fit()?.map(|stage| SecondStage { debias, ..stage }))
    }
}
