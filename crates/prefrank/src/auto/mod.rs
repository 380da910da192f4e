//! Choosing on validation whatever the user left open.

mod blend;
mod budget;
mod families;
mod newcomers;
mod pool;
mod search;
mod validator;
mod weights;

use std::sync::Arc;

pub(crate) use budget::Budget;

use crate::device::Device;
use crate::evidence::{Corpus, Evidence};
use crate::fit::{Fitter, Plan};
use crate::retrieve::Retriever;
use crate::settings::{DEFAULT_SEED, Effort, ModelKind, Resolved, Shape, Validation};
use crate::{Error, Observer, Result, Settings, Split};
use blend::Blender;
use families::{Family, families};
use search::{Search, Trial};
use validator::{DEPTH, Validator};
use weights::Weights;

/// Validation takes about this many positives, within the shares below.
const HELD_OUT: f64 = 30_000.0;
const HELD_OUT_SHARES: (f64, f64) = (0.1, 0.2);

/// What is left open, and the means to choose it.
pub(crate) struct Choice<'a> {
    pub corpus: &'a Corpus<'a>,
    /// The shape of the whole log.
    pub shape: Shape,
    /// What the user gave for the whole fit, and for a scorer.
    pub whole: &'a Settings,
    pub given: &'a Settings,
    pub observer: &'a dyn Observer,
    pub device: Option<&'a dyn Device>,
}

impl Choice<'_> {
    /// Searches the families that the given settings apply to, and blends those that help.
    pub fn search(&self, budget: Budget) -> Result<Plan> {
        let fixed = self.fixed_recipe(budget.effort)?;
        let hides_items = self.given.model.is_none() && self.corpus.features.item_rows() > 0;
        let chosen = self.with_validation(hides_items, |fitter, validator, held_out| {
            let Ok(families) = self.applicable(fitter.evidence.shape) else {
                return Ok(None);
            };
            let trials = Search::new(fitter, validator, self.given, budget).run(families)?;
            if self.given.model.is_some() {
                let best = trials.into_iter().max_by(|a, b| a.figure.total_cmp(&b.figure));
                return Ok(best.map(|best| Plan::of(best.resolved)));
            }
            let Some(mut weights) = self.blend(fitter, validator, &trials) else {
                return Ok(None);
            };
            if hides_items {
                newcomers::weigh(fitter, (validator, held_out), &trials, &mut weights)?;
            }
            Ok(Some(weights.plan(&trials)))
        })?;
        Ok(chosen.flatten().unwrap_or(fixed))
    }

    fn blend(&self, fitter: Fitter, validator: &Validator, trials: &[Trial]) -> Option<Weights> {
        let preferences = &fitter.evidence.preferences;
        let popular = validator.lists(&Retriever::popular(preferences.clone()));
        let blend = Blender::new(validator, preferences, trials, Some(&popular))
            .choose(self.shape.situated)?;
        let each =
            trials.iter().map(|trial| format!("{} {:.4}", trial.resolved.name(), trial.figure));
        self.observer.notice(&format!(
            "NDCG@{DEPTH} on validation: {}, popularity {:.4}; chosen {:.4}",
            each.collect::<Vec<_>>().join(", "),
            validator.figure(&popular),
            blend.figure(),
        ));
        let mut old = blend.by_column(trials.len() + 1);
        let popularity = old.pop()?;
        Some(Weights { new: old.clone(), old, popularity, new_bias: None })
    }

    /// One scorer that learns by gradient. Its weightiest settings are chosen if trials are cheap,
    /// its epochs are cut to where validation peaks, and popularity is weighed beside it there.
    pub fn stop_early(&self, start: Resolved, budget: Budget) -> Result<Plan> {
        let chosen = self.with_validation(false, |fitter, validator, _| {
            let search = Search::new(fitter, validator, self.given, budget);
            let mut family = families::named(&start.settings, self.attributes_are_optional());
            let (given, used) = (self.given.given(), start.settings.given());
            family.knobs.retain(|(name, _)| used.contains_key(*name) && !given.contains_key(*name));
            let mut best = start.clone();
            if !family.knobs.is_empty() && search.affords(&start) {
                best = search.run(vec![(family, best)])?.remove(0).resolved;
            }
            let mut peak: Option<Trial> = None;
            let epochs = fitter.epochs_to_peak(&best, |scorer| {
                let trial = Trial::judged(fitter, validator, best.clone(), Arc::new(scorer))?;
                let figure = trial.figure;
                peak = peak.take().filter(|peak| peak.figure > figure).or(Some(trial));
                Ok(figure as f32)
            })?;
            let settings = Settings { epochs: Some(epochs), ..best.settings };
            let mut plan = Plan::of(Resolved::new(&settings, &Settings::default(), self.shape)?);
            if let Some(weights) = self.blend(fitter, validator, peak.as_slice()) {
                plan.popularity = blend::rounded(weights.popularity / weights.old[0]);
            }
            Ok(plan)
        })?;
        Ok(chosen.unwrap_or(Plan::of(start)))
    }

    /// Whether nothing would be lost without attributes: no context, and no item that needs them.
    fn attributes_are_optional(&self) -> bool {
        let Corpus { log, catalogue, .. } = self.corpus;
        self.shape.attributed && !self.shape.situated && catalogue.len() == log.items.ids().len()
    }

    /// What `choose` makes of the training part, the validator and the held-out rows; `None` if there is no validation.
    fn with_validation<T>(
        &self,
        hides_items: bool,
        choose: impl FnOnce(Fitter, &Validator, &[bool]) -> Result<T>,
    ) -> Result<Option<T>> {
        let (by, seed) = (self.whole.validation, self.whole.seed.unwrap_or(DEFAULT_SEED));
        if by == Some(Validation::None) {
            return Ok(None);
        }
        let share =
            (HELD_OUT / self.shape.positives as f64).clamp(HELD_OUT_SHARES.0, HELD_OUT_SHARES.1);
        // Not the seed itself: a log that `split` made at random would have nothing left to give.
        let split = Split { by, share, seed: crate::random::word(seed, "validation", &[]) };
        let (by, held_out) = split.held_out(self.corpus.log)?;
        let hidden = hides_items.then(|| newcomers::hidden(self.corpus, seed));
        let is_hidden = |row: usize| {
            hidden.as_ref().is_some_and(|hidden| {
                hidden[self.corpus.item(self.corpus.log.items.codes()[row]).at()]
            })
        };
        let evidence: Evidence = self.corpus.evidence(|row| !held_out[row] && !is_hidden(row))?;
        let old = hides_items.then(|| {
            evidence
                .preferences
                .popularity()
                .counts
                .iter()
                .map(|&count| count > 0)
                .collect::<Vec<_>>()
        });
        let Some(validator) = Validator::new(&evidence, |row| held_out[row], old.as_deref()) else {
            self.observer.notice(
                "too few events can be held out to choose settings on, so fixed ones are used",
            );
            return Ok(None);
        };
        self.observer
            .notice(&format!("choosing settings by {by} validation, on {} lists", validator.len()));
        let fitter = Fitter {
            evidence: &evidence,
            seed,
            observer: self.observer,
            device: self.device,
            purpose: "for validation",
        };
        choose(fitter, &validator, &held_out).map(Some)
    }

    /// Where a search would start in each family.
    pub fn starts(&self) -> Result<Vec<Resolved>> {
        Ok(self.applicable(self.shape)?.into_iter().map(|(_, start)| start).collect())
    }

    /// The families that every given setting applies to, each with its start.
    fn applicable(&self, shape: Shape) -> Result<Vec<(Family, Resolved)>> {
        let named = |family: &Family| {
            self.given.model.is_none_or(|model| family.start.model == Some(model))
        };
        let (mut applicable, mut refusals) = (Vec::new(), Vec::new());
        for family in families(shape).into_iter().filter(named) {
            match Resolved::new(self.given, &family.start, shape) {
                Ok(start) => applicable.push((family, start)),
                Err(refusal) => refusals.push((family.start, refusal)),
            }
        }
        if !applicable.is_empty() {
            return Ok(applicable);
        }
        // Plain factors take the most settings, so their refusal is the likeliest to name the cause.
        refusals.sort_by_key(|(start, _)| {
            start.model != Some(ModelKind::Mf) || start.attributes == Some(true)
        });
        Err(match refusals.into_iter().next() {
            Some((_, Error::Usage(why))) if self.given.model.is_none() => {
                Error::Usage(format!("no model takes all of these settings: {why}"))
            }
            Some((_, refusal)) => refusal,
            None => Error::Usage("this model has no setting to choose".into()),
        })
    }

    /// What is fitted when validation cannot choose.
    fn fixed_recipe(&self, effort: Effort) -> Result<Plan> {
        let families = self.applicable(self.shape)?;
        let first = Plan::of(families[0].1.clone());
        let mut parts: Vec<Resolved> = Vec::new();
        for (family, start) in families {
            let required = family.required_from.is_some_and(|from| from <= effort);
            if let Some(weight) = family
                .fixed_weight
                .filter(|_| required && parts.iter().all(|part| part.recipe != start.recipe))
            {
                parts.push(start.weighing(weight));
            }
        }
        Ok(if parts.len() > 1 { Plan::of_parts(parts) } else { first })
    }
}
