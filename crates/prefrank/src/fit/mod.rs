//! From a log to a model: plan what to fit, on validation where something is open, then fit it on
//! every event.

mod auto;
mod compare;
mod device;
mod holdout;
mod plan;
mod planning;
mod resume;
mod second_stage;
mod tune;
mod update;

use std::borrow::Cow;
use std::sync::Arc;

pub use compare::{Compare, Comparison, Contender, Example, ExampleItem, Verdict};
pub(crate) use plan::Plan;
pub use update::Update;

use crate::data::attribute::AttributeTable;
use crate::data::log::{Columns, Log, keys_by_user};
use crate::data::{Dataset, TrainSet};
use crate::device::Device;
use crate::math::{Csr, hash};
use crate::model::Model;
use crate::rank::{PositionClicks, Ranker, RankerTrainer, filled};
use crate::score::{Blend, Member};
use crate::settings::{DEFAULT_SEED, ModelKind, PositionBias, Settings, Validated, duration};
use crate::store::Checkpoints;
use crate::train::Trainer;
use crate::train::placement::placed;
use crate::{Error, Observer, Result, Silent, message};

/// A fit that is ready to [`run`](Self::run).
#[derive(Clone)]
pub struct Fit<'a> {
    pub(crate) log: &'a Log,
    pub(crate) settings: Settings,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) device: Option<&'a dyn Device>,
    pub(crate) items: AttributeTable,
    pub(crate) users: AttributeTable,
    pub(crate) checkpoints: Option<Arc<Checkpoints>>,
    /// What the settings came with.
    pub(crate) validated: Option<Validated>,
}

impl<'a> Fit<'a> {
    /// A fit of `log` with default settings.
    pub fn new(log: &'a Log) -> Self {
        let (settings, device, items, users, checkpoints, validated) = Default::default();
        Self { log, settings, observer: &Silent, device, items, users, checkpoints, validated }
    }

    /// Uses these settings.
    pub fn settings(self, mut settings: Settings) -> Self {
        Self { validated: settings.validated.take(), settings, ..self }
    }

    /// Reports to `observer`, which can also stop the fit.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// Learns from these attributes of the items. Every item in the table joins the catalogue.
    pub fn items(self, items: AttributeTable) -> Self {
        Self { items, ..self }
    }

    /// Learns from these attributes of the users.
    pub fn user_attributes(self, users: AttributeTable) -> Self {
        Self { users, ..self }
    }

    /// Fits the model on rayon's current thread pool.
    pub fn run(self) -> Result<Model> {
        self.on_settled_log(|fit, keys| fit.fit_model(keys))
    }

    /// Calls `work` with this fit on a log that has each event once and no stray time, and with its
    /// users' row keys.
    fn on_settled_log<T>(self, work: impl FnOnce(Fit, Option<Csr<u64>>) -> Result<T>) -> Result<T> {
        let (log, keys) = match self.log.needs_keys() {
            true => {
                let (log, keys) = self.log.distinct(|_, _| false);
                let keys = keys_by_user(
                    log.users.codes().iter().copied().zip(keys.iter().copied()),
                    log.users.ids().len(),
                );
                (log, Some(keys))
            }
            false => (Cow::Borrowed(self.log), None),
        };
        let log = log.within(log.span(), self.observer)?;
        let is_misread = self.settings.position_bias != Some(PositionBias::Weights)
            && filled(&log.propensities)
            && PositionClicks::of(&log).is_some_and(|clicks| clicks.contradict_propensities());
        let log = if is_misread {
            self.observer.tell(message!(
                "the propensities do not follow the clicks as chances of being seen would, so \
                 positions are used instead; ",
                [position_bias],
                " weights insists, and ",
                [slot_probability_col],
                " names an exploring policy's chances"
            ));
            without_propensities(&log)?
        } else {
            log
        };
        work(Fit { log: &log, ..self }, keys)
    }

    fn fit_model(&self, keys: Option<Csr<u64>>) -> Result<Model> {
        let weighed = self.weighed(self.log)?;
        let dataset = self.dataset(&weighed, None)?;
        let train_set = dataset.train_set(|_| true)?;
        self.tell_horizon(&train_set);

        let mut plan = self.plan_once(&train_set)?;
        if let Some(device) = self.device.filter(|_| !plan.members.is_empty()) {
            self.observer.notice(&placed(device, &plan.members));
        }
        let second_stage = self.second_stage(&train_set, &plan)?;
        plan =
            if second_stage.is_some() { Plan { tried: Vec::new(), ..plan } } else { plan.alone() };
        let mut ranker = None;
        // Popularity that was asked for is a baseline; where it was chosen, lists are still learnt.
        if self.settings.model != Some(ModelKind::Popularity)
            || self.settings.position_bias.is_some()
            || !self.settings.monotone.is_empty()
            || self.settings.ranker_reg.is_some()
        {
            let refit = &|part: &Log| {
                let part = self.weighed(part)?;
                let dataset = self.dataset(&part, plan.horizon)?;
                let (_, blend) =
                    self.fit_plan(&dataset.train_set(|_| true)?, &plan, "on a fold")?;
                Ok((dataset.entities(), blend))
            };
            let Self { items, settings, observer, .. } = self;
            let (features, horizon, seed) = (&*dataset.features, plan.horizon, self.seed());
            ranker = RankerTrainer {
                log: self.log,
                features,
                items,
                settings,
                horizon,
                seed,
                observer: *observer,
                refit,
            }
            .fit()?;
        }
        let last = |mut train_set: TrainSet| {
            if keys.is_some() {
                Arc::make_mut(&mut train_set.interactions).keys = keys;
            }
            self.fit_plan(&train_set, &plan, "on all events")
        };
        let (plan, blend) =
            match ranker.as_ref().map_or(Ok(None), |ranker| ranker.debiased(self.log))? {
                Some(debiased) => {
                    drop(train_set);
                    last(self.dataset(&debiased, plan.horizon)?.train_set(|_| true)?)?
                }
                None => last(train_set)?,
            };
        let position_bias = ranker.as_ref().map(Ranker::bias).or(self.settings.position_bias);
        let mut settings = Settings { position_bias, ..plan.settings(&self.settings) };
        // A second stage has figures of its own.
        if second_stage.is_none() {
            settings.validated = self.validated(&settings, plan, &blend);
        }
        let mut model = Model::new(dataset.entities(), self.log.roles.clone(), settings, blend);
        (model.ranker, model.second_stage) = (ranker, second_stage);
        model.bookmark = self.log.bookmark;
        Ok(model)
    }

    /// The figures that this fit measured, or else those that it was given, if they are of a fit
    /// just like it.
    fn validated(&self, settings: &Settings, plan: Plan, blend: &Blend) -> Option<Validated> {
        let held = &blend.interactions;
        let about = serde_json::json!([settings, held.users(), held.items, held.positives()]);
        let fit = format!("{:08x}", hash(&about.to_string()) as u32);
        match plan.validated {
            // Weights that the user gave took the place of the measured ones.
            Some(_) if self.settings.debias.or(self.settings.popularity).is_some() => None,
            Some(measured) => Some(Validated { fit, ..measured }),
            None => self.validated.clone().filter(|given| given.fit == fit),
        }
    }

    /// Says which horizon was chosen, to a user whose lists it shapes.
    fn tell_horizon(&self, train_set: &TrainSet) {
        let interactions = &train_set.interactions;
        let is_open = self.settings.horizon.is_none()
            && matches!(
                self.settings.model,
                None | Some(ModelKind::Auto | ModelKind::Trending | ModelKind::Repeats)
            );
        if let Some(chosen) =
            interactions.horizon.filter(|_| is_open && !interactions.times_are_an_order())
        {
            self.observer.tell(message!(
                "lists are taken to be used for ",
                (duration::spelt(chosen)),
                " before the next fit or update; ",
                [horizon],
                " sets that"
            ));
        }
    }

    /// `log`, without its propensities if the user wants the bias left in.
    fn weighed<'l>(&self, log: &'l Log) -> Result<Cow<'l, Log>> {
        if self.settings.position_bias != Some(PositionBias::None) || log.propensities.is_none() {
            return Ok(Cow::Borrowed(log));
        }
        without_propensities(log)
    }

    fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(DEFAULT_SEED)
    }

    /// `horizon` is in seconds; without it, the user's or the log's own is taken.
    pub(crate) fn dataset<'l>(&self, log: &'l Log, horizon: Option<u64>) -> Result<Dataset<'l>> {
        self.settings.check()?;
        let horizon = horizon.or(self.settings.horizon).filter(|_| log.times.is_some());
        let dataset = Dataset::new(log, [self.items.clone(), self.users.clone()], horizon)?;
        if self.settings.users_are_items == Some(true)
            && self.log.users.ids().iter().all(|user| self.log.items.ids().code(user).is_none())
        {
            return Err(Error::Input(message!(
                [users_are_items],
                " is given, and no user's id is an item's"
            )));
        }
        Ok(dataset)
    }

    /// Trains and sums the members of `plan`. One that was chosen for the user and fails is left
    /// out, unless all do, so this also returns the plan that was followed.
    fn fit_plan(&self, train_set: &TrainSet, plan: &Plan, purpose: &str) -> Result<(Plan, Blend)> {
        let Self { observer, device, .. } = *self;
        let checkpoints = self.checkpoints.as_deref();
        let trainer =
            Trainer { train_set, seed: self.seed(), observer, device, checkpoints, purpose };
        let was_chosen = self.settings.blend.is_empty();
        let (mut followed, mut members) = (plan.clone(), Vec::new());
        while train_set.interactions.has_pair()
            && let Some(resolved) = followed.members.get(members.len())
        {
            match trainer.scorer(resolved) {
                Err(error) if error.is_numerical() && was_chosen && followed.members.len() > 1 => {
                    trainer.left_out(&resolved.name(), &error);
                    followed.members.remove(members.len());
                }
                scorer => members.push(Member::new(&resolved.settings, Arc::new(scorer?))),
            }
        }
        let blend = followed.sum(
            train_set.interactions.clone(),
            members,
            self.settings.debias.unwrap_or(0.0),
        );
        Ok((followed, blend))
    }
}

fn without_propensities(log: &Log) -> Result<Cow<'static, Log>> {
    Log::new(Columns { propensities: None, ..log.clone().into_columns() }).map(Cow::Owned)
}
