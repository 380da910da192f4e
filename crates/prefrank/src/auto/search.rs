//! Trying families on validation, and stepping their settings while that helps.

use std::sync::Arc;

use serde_json::Value;

use super::budget::{Budget, Prices};
use super::families::{Family, Knob};
use super::validator::Validator;
use crate::count::EASE_ITEMS;
use crate::fit::Fitter;
use crate::number::Item;
use crate::scorer::Scorer;
use crate::settings::{ModelKind, Resolved};
use crate::{Error, Result, Settings};

/// A family that scores less than this share of the best is not tuned further.
const HOPELESS: f64 = 0.6;
/// A step must gain this share of the figure; less is noise, and costs time.
const MIN_GAIN: f64 = 0.002;
/// A family that is not required may take this share of the work that is left.
const OPTIONAL_SHARE: f64 = 0.25;

/// A scorer fitted on the training part, and how it did.
pub(super) struct Trial {
    pub resolved: Resolved,
    pub scorer: Arc<Scorer>,
    pub lists: Vec<Vec<Item>>,
    pub figure: f64,
}

impl Trial {
    pub fn judged(
        fitter: Fitter,
        validator: &Validator,
        resolved: Resolved,
        scorer: Arc<Scorer>,
    ) -> Result<Self> {
        let retriever = fitter.alone(scorer.clone(), resolved.recipe.popularity());
        let lists = match fitter.device.filter(|_| retriever.width() > 0) {
            Some(device) => validator.lists_on(device, &retriever)?,
            None => validator.lists(&retriever),
        };
        Ok(Self { figure: validator.figure(&lists), resolved, scorer, lists })
    }
}

pub(super) struct Search<'a> {
    fitter: Fitter<'a>,
    validator: &'a Validator<'a>,
    /// What the user fixed.
    given: &'a Settings,
    budget: Budget,
    prices: Prices,
    tried: Vec<Settings>,
}

impl<'a> Search<'a> {
    pub fn new(
        fitter: Fitter<'a>,
        validator: &'a Validator,
        given: &'a Settings,
        budget: Budget,
    ) -> Self {
        let prices = Prices::new(fitter.evidence, validator.len());
        Self { fitter, validator, given, budget, prices, tried: Vec::new() }
    }

    /// Whether the work left is several times that of one trial.
    pub fn affords(&self, trial: &Resolved) -> bool {
        self.prices.of(&trial.recipe) < OPTIONAL_SHARE * self.budget.left()
    }

    /// The best trial of each family that was tried.
    pub fn run(mut self, families: Vec<(Family, Resolved)>) -> Result<Vec<Trial>> {
        let mut leaders: Vec<(Vec<Knob>, Trial)> = Vec::new();
        for (family, start) in families {
            let (effort, left, price) =
                (self.budget.effort, self.budget.left(), self.prices.of(&start.recipe));
            let required = family.required_from.is_some_and(|from| from <= effort)
                && (price < left || !self.budget.is_timed());
            let affordable = family.tried_from <= effort && self.affords(&start);
            let wanted = (required || affordable) && self.suits(&start);
            if (wanted || leaders.is_empty()) && !self.tried.contains(&start.settings) {
                leaders.push((family.knobs, self.trial(start)?));
            }
            // A cheap first step is taken now, before dearer families use up the work.
            if let Some((knobs, leader)) =
                leaders.last_mut().filter(|_| wanted && required && price < OPTIONAL_SHARE * left)
            {
                knobs.iter().take(1).try_for_each(|knob| self.climb(leader, knob))?;
            }
        }
        loop {
            let before = self.tried.len();
            for turn in 0..leaders.iter().map(|(knobs, _)| knobs.len()).max().unwrap_or(0) {
                leaders.sort_by(|a, b| b.1.figure.total_cmp(&a.1.figure));
                let bar = HOPELESS * leaders[0].1.figure;
                // Every family gets its first setting turned, since a start can be far off.
                for (knobs, leader) in
                    leaders.iter_mut().filter(|(_, leader)| turn == 0 || leader.figure >= bar)
                {
                    knobs.get(turn).map_or(Ok(()), |knob| self.climb(leader, knob))?;
                }
            }
            if self.tried.len() == before {
                return Ok(leaders.into_iter().map(|(_, leader)| leader).collect());
            }
        }
    }

    /// EASE links only the most liked items, so it needs them to hold most positives.
    fn suits(&self, start: &Resolved) -> bool {
        start.settings.model != Some(ModelKind::Ease) || {
            let mut counts = self.fitter.evidence.preferences.popularity().counts.clone();
            counts.sort_unstable();
            let covered: usize =
                counts.iter().rev().take(EASE_ITEMS).map(|&count| count as usize).sum();
            2 * covered >= self.fitter.evidence.shape.positives
        }
    }

    /// Steps one setting up while that helps, or else down.
    fn climb(&mut self, leader: &mut Trial, (name, values): &Knob) -> Result<()> {
        let (Some(now), Some(values)) =
            (leader.resolved.settings.given().remove(*name), values.as_array())
        else {
            return Ok(());
        };
        if self.given.given().contains_key(*name) {
            return Ok(());
        }
        let (below, above): (Vec<&Value>, Vec<&Value>) = match now.as_f64() {
            Some(now) => {
                let on = |side: f64| {
                    values.iter().filter(move |value| {
                        value.as_f64().is_some_and(|value| side * (value - now) > 0.1 * now.abs())
                    })
                };
                (on(-1.0).rev().collect(), on(1.0).collect())
            }
            None => (Vec::new(), values.iter().filter(|&value| *value != now).collect()),
        };
        for steps in [above, below] {
            let before = leader.figure;
            for value in steps {
                let suggested = leader.resolved.settings.with(name, value.clone());
                let next = Resolved::new(self.given, &suggested, self.fitter.evidence.shape)?;
                if self.tried.contains(&next.settings)
                    || self.prices.of(&next.recipe) > self.budget.left()
                {
                    break;
                }
                match self.trial(next) {
                    Ok(trial) if trial.figure > leader.figure * (1.0 + MIN_GAIN) => *leader = trial,
                    Ok(_) | Err(Error::Diverged { .. }) => break,
                    Err(error) => return Err(error),
                }
            }
            if leader.figure > before {
                break;
            }
        }
        Ok(())
    }

    /// A scorer too dear to be tuned is tried only for its weight, which half of its epochs can tell.
    fn rehearsal(&self, resolved: &Resolved) -> Result<Resolved> {
        let is_dear = !self.budget.is_timed()
            && 2.0 * self.prices.of(&resolved.recipe) > Budget::of(self.budget.effort).left();
        let halved = |epochs: u32| {
            if is_dear && self.given.epochs.is_none() { epochs.div_ceil(2) } else { epochs }
        };
        let settings =
            Settings { epochs: resolved.settings.epochs.map(halved), ..resolved.settings.clone() };
        Resolved::new(&settings, &Settings::default(), self.fitter.evidence.shape)
    }

    fn trial(&mut self, resolved: Resolved) -> Result<Trial> {
        self.tried.push(resolved.settings.clone());
        self.budget.spend(self.prices.of(&resolved.recipe));
        let scorer = Arc::new(self.fitter.scorer(&self.rehearsal(&resolved)?)?);
        let trial = Trial::judged(self.fitter, self.validator, resolved, scorer)?;
        self.fitter.judged(&trial.resolved, trial.figure);
        Ok(trial)
    }
}
