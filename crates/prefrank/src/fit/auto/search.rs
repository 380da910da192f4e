//! Trying families on validation, and stepping their settings while that helps.

use std::sync::Arc;

use super::budget::Budget;
use super::cost::CostModel;
use super::families::Family;
use super::hyperparameter::Hyperparameter;
use super::trial::Trial;
use super::validator::Validator;
use crate::Result;
use crate::settings::{Effort, ModelKind, Settings};
use crate::train::Trainer;
use crate::train::count::EASE_ITEMS;
use crate::train::recipe::{Recipe, Resolved};

/// A family that scores less than this share of the best is not tuned further.
const HOPELESS: f64 = 0.6;
/// Where trends score this many times what any other scorer does, as on news, no more are tried or
/// tuned.
const TRENDS_LEAD: f64 = 3.0;
/// A dear scorer is tried only for its weight, which this part of its epochs can tell.
const TRIAL_PART: u32 = 3;
/// A step must gain this share of the figure; less is noise, and costs time.
const MIN_GAIN: f64 = 0.002;
/// A trial that is not required may take this share of the work that is left.
const OPTIONAL_SHARE: f64 = 0.4;

/// A family's best trial so far.
struct Leader {
    trial: Trial,
    hyperparameters: Vec<Hyperparameter>,
}

pub(super) struct SettingsSearch<'a> {
    trainer: Trainer<'a>,
    validator: &'a Validator<'a>,
    /// What the user fixed.
    given: &'a Settings,
    budget: Budget,
    costs: CostModel,
    tried: Vec<Settings>,
}

impl<'a> SettingsSearch<'a> {
    pub fn new(
        trainer: Trainer<'a>,
        validator: &'a Validator,
        given: &'a Settings,
        budget: Budget,
    ) -> Self {
        let costs = CostModel::new(trainer.train_set, validator.len());
        let budget = budget.sized(trainer.train_set.shape.positives);
        Self { trainer, validator, given, budget, costs, tried: Vec::new() }
    }

    /// Whether a trial leaves most of the work that is left.
    fn affords(&self, trial: &Resolved) -> bool {
        self.costs.of(&trial.recipe) < OPTIONAL_SHARE * self.budget.left()
    }

    /// The best trial of each family that was tried. Each family is tried at its start, and then
    /// all are tuned in rounds until nothing new is worth trying.
    pub fn run(mut self, families: Vec<(Family, Resolved)>) -> Result<Vec<Trial>> {
        let mut leaders = self.try_starts(families)?;
        while !only_trends_count(&leaders) && self.tune_once(&mut leaders)? {}
        Ok(leaders.into_iter().map(|leader| leader.trial).collect())
    }

    /// The best trial that steps from `start` reach, if trials are cheap.
    pub fn tune(mut self, start: Trial, hyperparameters: Vec<Hyperparameter>) -> Result<Trial> {
        self.tried.push(start.resolved.settings.clone());
        let mut leaders = [Leader { trial: start, hyperparameters }];
        while self.tune_once(&mut leaders)? {}
        let [leader] = leaders;
        Ok(leader.trial)
    }

    /// A family whose training fails is left out, unless all do.
    fn try_starts(&mut self, families: Vec<(Family, Resolved)>) -> Result<Vec<Leader>> {
        let (mut leaders, mut failure) = (Vec::new(), None);
        for (family, start) in families {
            let (effort, left, cost) =
                (self.budget.effort, self.budget.left(), self.costs.of(&start.recipe));
            let has_time = cost < left || !self.budget.is_timed();
            let is_required = family.is_required(effort) && has_time;
            let is_sure = effort == Effort::Best
                || family.required_from == Some(Effort::Quick)
                || start.settings.attributes == Some(true);
            let is_wanted = (is_required || (self.affords(&start) && family.tried_from <= effort))
                && (is_sure || !only_trends_count(&leaders))
                && self.suits(&start);
            // Something must be fitted, whatever it costs.
            if !(is_wanted || leaders.is_empty()) || self.tried.contains(&start.settings) {
                continue;
            }
            let name = start.name();
            if !is_required || self.budget.is_timed() {
                self.budget.spend(cost);
            } else if family.tried_from == Effort::Best {
                // Only that effort pays for this trial, and most likely for its final fit.
                self.budget.spend(2.0 * cost);
            }
            let trial = match self.trial(start) {
                Err(error) if error.is_numerical() => {
                    self.trainer.left_out(&name, &error);
                    failure.get_or_insert(error);
                    continue;
                }
                trial => trial?,
            };
            leaders.push(Leader { trial, hyperparameters: family.hyperparameters });
        }
        match failure {
            Some(error) if leaders.is_empty() => Err(error),
            _ => Ok(leaders),
        }
    }

    /// Steps every leader's first hyperparameter, then every second one, and so on; the best
    /// leaders go first. Returns whether that tried anything new.
    fn tune_once(&mut self, leaders: &mut [Leader]) -> Result<bool> {
        let tried_before = self.tried.len();
        let turns = leaders.iter().map(|leader| leader.hyperparameters.len()).max().unwrap_or(0);
        for turn in 0..turns {
            leaders.sort_by(|a, b| b.trial.figure.total_cmp(&a.trial.figure));
            let hopeless = HOPELESS * leaders[0].trial.figure;
            for Leader { trial, hyperparameters } in &mut *leaders {
                // Every family gets its first turn, since a start can be far off.
                if (turn == 0 || trial.figure >= hopeless)
                    && let Some(hyperparameter) = hyperparameters.get(turn)
                {
                    self.climb(trial, hyperparameter)?;
                }
            }
        }
        Ok(self.tried.len() > tried_before)
    }

    /// EASE links only the most liked items, so it needs them to hold most positives; and its cost
    /// does not fall with the log's size.
    fn suits(&self, start: &Resolved) -> bool {
        start.settings.model != Some(ModelKind::Ease) || {
            let mut counts = self.trainer.train_set.interactions.popularity().counts.clone();
            counts.sort_unstable();
            let covered: usize =
                counts.iter().rev().take(EASE_ITEMS).map(|&count| count as usize).sum();
            let positives = self.trainer.train_set.shape.positives;
            2 * covered >= positives
                && (self.budget.effort == Effort::Best
                    || self.costs.of(&start.recipe) <= Budget::most_for(positives))
        }
    }

    /// Steps one hyperparameter up while that helps, or else down.
    fn climb(&mut self, leader: &mut Trial, hyperparameter: &Hyperparameter) -> Result<()> {
        // A shortened trial cannot be compared with a whole one.
        if (hyperparameter.is_set)(self.given) || leader.epochs.is_some() {
            return Ok(());
        }
        let start = leader.figure;
        for direction in (hyperparameter.steps)(&leader.resolved.settings) {
            for suggested in direction {
                let next = Resolved::new(self.given, &suggested, self.trainer.train_set.shape)?;
                if self.tried.contains(&next.settings) || !self.affords(&next) {
                    break;
                }
                self.budget.spend(self.costs.of(&next.recipe));
                match self.trial(next) {
                    Ok(trial) if trial.figure > leader.figure * (1.0 + MIN_GAIN) => *leader = trial,
                    Err(error) if !error.is_numerical() => return Err(error),
                    _ => break,
                }
            }
            if leader.figure > start {
                break;
            }
        }
        Ok(())
    }

    fn shortened(&self, resolved: &Resolved) -> Result<Resolved> {
        let is_dear =
            self.budget.is_dear(self.costs.of(&resolved.recipe)) && self.given.epochs.is_none();
        let part = |epochs: u32| {
            if is_dear { epochs.div_ceil(TRIAL_PART).max(epochs.min(3)) } else { epochs }
        };
        let settings =
            Settings { epochs: resolved.settings.epochs.map(part), ..resolved.settings.clone() };
        Resolved::new(&settings, &Settings::default(), self.trainer.train_set.shape)
    }

    fn trial(&mut self, resolved: Resolved) -> Result<Trial> {
        self.tried.push(resolved.settings.clone());
        let shortened = self.shortened(&resolved)?;
        let (scorer, epochs) = (
            Arc::new(self.trainer.scorer(&shortened)?),
            shortened.settings.epochs.filter(|_| shortened != resolved),
        );
        let trial =
            Trial { epochs, ..Trial::judged(self.trainer, self.validator, resolved, scorer)? };
        self.trainer.judged(&trial.resolved, trial.figure);
        Ok(trial)
    }
}

fn only_trends_count(leaders: &[Leader]) -> bool {
    let best = |trending: bool| {
        let trials = leaders
            .iter()
            .map(|leader| &leader.trial)
            .filter(|trial| (trial.resolved.recipe == Recipe::Trending) == trending);
        trials.map(|trial| trial.figure).reduce(f64::max)
    };
    best(true).zip(best(false)).is_some_and(|(trending, other)| trending > TRENDS_LEAD * other)
}
