//! Choosing on validation whatever the user left open.

mod blend;
mod budget;
mod candidates;
mod cold_start;
mod cost;
mod families;
mod hyperparameter;
mod search;
mod trial;
mod validator;
mod weights;

use std::sync::Arc;

pub(crate) use budget::Budget;

use crate::data::{Dataset, LogShape, TrainSet};
use crate::device::Device;
use crate::fit::Plan;
use crate::fit::holdout::{Holdout, Target};
use crate::retrieve::Retriever;
use crate::score::Blend;
use crate::settings::{DEFAULT_SEED, Effort, ModelKind, Settings, Validated, Validation};
use crate::store::Checkpoints;
use crate::train::Trainer;
use crate::train::recipe::{Recipe, Resolved};
use crate::{Error, Observer, Result, message};
use blend::Blender;
use families::{Family, families};
use search::SettingsSearch;
use trial::Trial;
use validator::{DEPTH, Validator};
use weights::BlendWeights;

/// The most times that a blend is weighed.
const BLEND_ROUNDS: usize = 3;

/// What is left open, and the means to choose it.
pub(crate) struct Selection<'a> {
    /// Of every row.
    pub all: &'a TrainSet<'a>,
    /// What the user gave for the whole fit, and for a scorer.
    pub whole: &'a Settings,
    pub given: &'a Settings,
    pub observer: &'a dyn Observer,
    pub device: Option<&'a dyn Device>,
    pub checkpoints: Option<&'a Checkpoints>,
}

impl Selection<'_> {
    /// Searches the families that the given settings apply to, and blends those that help.
    pub fn search(&self, budget: Budget) -> Result<Plan> {
        let fixed = self.fixed_recipe(budget.effort)?;
        let hides_items = self.given.model.is_none() && self.all.dataset.features.item_rows() > 0;
        let chosen = self.with_validation(hides_items, |trainer, validator, holdout| {
            let Ok(families) = self.applicable(trainer.train_set.shape, holdout.target()) else {
                return Ok(None);
            };
            let trials =
                SettingsSearch::new(trainer, validator, self.given, budget).run(families)?;
            if self.given.model.is_some() {
                let best = trials.into_iter().max_by(|a, b| a.figure.total_cmp(&b.figure));
                return Ok(best.map(|best| Plan::of(best.resolved)));
            }
            let Some((mut weights, validated)) = self.blend(trainer, validator, &trials) else {
                return Ok(None);
            };
            if hides_items {
                cold_start::weigh(trainer, (validator, holdout), &trials, &mut weights)?;
            }
            Ok(Some(Plan { validated: Some(validated), ..weights.plan(&trials) }))
        })?;
        Ok(chosen.flatten().unwrap_or(fixed))
    }

    fn blend(
        &self,
        trainer: Trainer,
        validator: &Validator,
        trials: &[Trial],
    ) -> Option<(BlendWeights, Validated)> {
        let interactions = &trainer.train_set.interactions;
        let popular = validator.lists(&Retriever::new(Blend::popular(interactions.clone())));
        let mut lists = vec![popular];
        let blend = loop {
            let blender = Blender::new(validator, interactions, trials, &lists);
            let blend = blender.choose(self.all.shape.situated)?;
            match blender.worse_lists(&blend, interactions) {
                None => break blend,
                Some(_) if lists.len() == BLEND_ROUNDS => break blender.first_of(&blend),
                // Their items join the candidates, so that the next weights reckon with them.
                Some(worse) => lists.push(worse),
            }
        };
        let trending = trials.iter().find(|trial| trial.resolved.recipe == Recipe::Trending);
        let rounded = |figure: f64| (figure * 1e4).round() as f32 / 1e4;
        let validated = Validated {
            fit: String::new(),
            model: rounded(blend.figure()),
            popularity: rounded(validator.figure(&lists[0])),
            trending: trending.map(|trial| rounded(trial.figure)),
        };
        let each =
            trials.iter().map(|trial| format!("{} {:.4}", trial.resolved.name(), trial.figure));
        self.observer.notice(&format!(
            "NDCG@{DEPTH} on validation: {}, popularity {:.4}; chosen {:.4}",
            each.collect::<Vec<_>>().join(", "),
            validated.popularity,
            validated.model,
        ));
        let mut old = blend.by_column(trials.len() + 1);
        let popularity = old.pop()?;
        Some((BlendWeights { new: old.clone(), old, popularity, new_bias: None }, validated))
    }

    /// One scorer that learns by gradient. Its epochs are cut to where validation peaks; if trials
    /// are cheap, its weightiest settings are then stepped from there; and popularity is weighed
    /// beside it.
    pub fn stop_early(&self, start: Resolved, budget: Budget) -> Result<Plan> {
        let chosen = self.with_validation(false, |trainer, validator, _| {
            let mut peak: Option<Trial> = None;
            let epochs = trainer.epochs_to_peak(&start, |scorer| {
                let trial = Trial::judged(trainer, validator, start.clone(), Arc::new(scorer))?;
                let figure = trial.figure;
                peak = peak.take().filter(|peak| peak.figure > figure).or(Some(trial));
                Ok(figure as f32)
            })?;
            let peak = peak.expect("the last epoch is measured");
            let hyperparameters =
                families::of_named(&start.settings, self.attributes_are_optional());
            let best = SettingsSearch::new(trainer, validator, self.given, budget)
                .tune(peak, hyperparameters)?;
            // Any other trial was judged after all of its epochs.
            let mut settings = best.resolved.settings.clone();
            if settings == start.settings {
                settings.epochs = Some(epochs);
            }
            let mut plan =
                Plan::of(Resolved::new(&settings, &Settings::default(), self.all.shape)?);
            if let Some((weights, validated)) = self.blend(trainer, validator, &[best]) {
                plan.popularity = blend::rounded(weights.popularity / weights.old[0]);
                plan.validated = Some(validated);
            }
            Ok(plan)
        })?;
        Ok(chosen.unwrap_or(Plan::of(start)))
    }

    /// Whether nothing would be lost without attributes: no context, and no item that needs them.
    fn attributes_are_optional(&self) -> bool {
        let Dataset { log, catalogue, .. } = self.all.dataset;
        self.all.shape.attributed
            && !self.all.shape.situated
            && catalogue.len() == log.items.ids().len()
    }

    /// What `choose` makes of the training part, the validator and the holdout; `None` if there is
    /// no validation.
    fn with_validation<T>(
        &self,
        hides_items: bool,
        choose: impl FnOnce(Trainer, &Validator, &Holdout) -> Result<T>,
    ) -> Result<Option<T>> {
        let (by, seed) = (self.whole.validation, self.whole.seed.unwrap_or(DEFAULT_SEED));
        if by == Some(Validation::None) {
            return Ok(None);
        }
        let holdout = Holdout::new(self.all, self.whole, hides_items)?;
        let (by, train_set) = (holdout.by, holdout.training_part(self.all.dataset)?);
        let old = hides_items.then(|| {
            train_set
                .interactions
                .popularity()
                .counts
                .iter()
                .map(|&count| count > 0)
                .collect::<Vec<_>>()
        });
        let Some(validator) =
            Validator::new(&train_set, |row| holdout.rows[row], holdout.next, old.as_deref())
        else {
            self.observer.notice(
                "too few events can be held out to choose settings on, so fixed ones are used",
            );
            return Ok(None);
        };
        self.observer
            .notice(&format!("choosing settings by {by} validation, on {} lists", validator.len()));
        let trainer = Trainer {
            train_set: &train_set,
            seed,
            observer: self.observer,
            device: self.device,
            checkpoints: self.checkpoints,
            purpose: "for validation",
        };
        choose(trainer, &validator, &holdout).map(Some)
    }

    /// Where a search would start in each family.
    pub fn starts(&self) -> Result<Vec<Resolved>> {
        Ok(self
            .applicable(self.all.shape, Target::RandomPairs)?
            .into_iter()
            .map(|(_, start)| start)
            .collect())
    }

    /// The families that every given setting applies to, each with its start.
    fn applicable(&self, shape: LogShape, target: Target) -> Result<Vec<(Family, Resolved)>> {
        let named = |family: &Family| {
            self.given.model.is_none_or(|model| family.start.model == Some(model))
        };
        let (mut applicable, mut refusals) = (Vec::new(), Vec::new());
        for mut family in families(shape, target).into_iter().filter(named) {
            // A device takes every negative's gradient at no cost.
            family.start.resamples.take_if(|_| self.device.is_some());
            match Resolved::new(self.given, &family.start, shape) {
                Ok(start) => applicable.push((family, start)),
                Err(refusal) => refusals.push((family.start, refusal)),
            }
        }
        if !applicable.is_empty() {
            return Ok(applicable);
        }
        // Plain factors take the most settings, so their refusal is the likeliest to name the
        // cause.
        refusals.sort_by_key(|(start, _)| {
            start.model != Some(ModelKind::Mf) || start.attributes == Some(true)
        });
        Err(match refusals.into_iter().next() {
            Some((_, Error::Usage(why))) if self.given.model.is_none() => {
                Error::Usage(message!("no model takes all of these settings: ", why))
            }
            Some((_, refusal)) => refusal,
            None => Error::usage("this model has no setting to choose"),
        })
    }

    /// What is fitted when validation cannot choose.
    fn fixed_recipe(&self, effort: Effort) -> Result<Plan> {
        let families = self.applicable(self.all.shape, Target::RandomPairs)?;
        let personal = families.iter().find(|(_, start)| start.recipe != Recipe::Trending);
        let first = Plan::of(personal.unwrap_or(&families[0]).1.clone());
        let mut parts: Vec<Resolved> = Vec::new();
        for (family, start) in families {
            let required = family.is_required(effort);
            if let Some(weight) = family
                .fixed_weight
                .filter(|_| required && parts.iter().all(|part| part.recipe != start.recipe))
            {
                parts.push(start.weighing(weight));
            }
        }
        Ok(if parts.len() > 1 { Plan::of_members(parts) } else { first })
    }
}
