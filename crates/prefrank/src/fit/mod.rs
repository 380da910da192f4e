//! From a log to a model: plan what to fit, on validation where something is open, then fit it on
//! every event.

mod device;
mod fitter;
mod plan;
mod planning;
mod resume;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use fitter::Fitter;
pub(crate) use plan::Plan;

use crate::auto::Budget;
use crate::checkpoint::Checkpoints;
use crate::device::{Device, placed};
use crate::evidence::{Corpus, Evidence};
use crate::log::Columns;
use crate::rank::{Course, PositionBias, Ranker};
use crate::settings::{DEFAULT_SEED, ModelKind, Validation};
use crate::{AttributeTable, Error, Log, Model, Observer, Result, Settings, Silent};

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
}

impl<'a> Fit<'a> {
    /// A fit of `log` with default settings.
    pub fn new(log: &'a Log) -> Self {
        let (settings, items, users) = Default::default();
        Self { log, settings, observer: &Silent, device: None, items, users, checkpoints: None }
    }

    /// Uses these settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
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
        let weighed = self.weighed(self.log)?;
        let corpus = self.corpus(&weighed)?;
        let evidence = corpus.evidence(|_| true)?;
        let plan = self.plan_once(&evidence)?;
        if let Some(device) = self.device.filter(|_| !plan.parts.is_empty()) {
            self.observer.notice(&placed(device, &plan.parts));
        }
        let mut ranker = None;
        // Popularity that was asked for is a baseline; where it was chosen, lists are still learnt.
        if self.settings.model != Some(ModelKind::Popularity)
            || self.settings.position_bias.is_some()
        {
            let refit = &|part: &Log| {
                let part = self.weighed(part)?;
                self.model(&self.corpus(&part)?.evidence(|_| true)?, &plan, "on a fold")
            };
            let (log, observer, position_bias) =
                (self.log, self.observer, self.settings.position_bias);
            let tables = corpus.features.tables();
            ranker =
                Course { log, tables, position_bias, seed: self.seed(), observer, refit }.fit()?;
        }
        let last = |evidence: &Evidence| self.model(evidence, &plan, "on all events");
        let mut model =
            match ranker.as_ref().map_or(Ok(None), |ranker| ranker.debiased(self.log))? {
                Some(debiased) => {
                    drop(evidence);
                    last(&self.corpus(&debiased)?.evidence(|_| true)?)?
                }
                None => last(&evidence)?,
            };
        model.settings.position_bias =
            ranker.as_ref().map(Ranker::bias).or(self.settings.position_bias);
        Ok(Model { ranker, ..model })
    }

    /// Searches for settings until `budget` is about spent, and returns the best. Unlike
    /// [`Self::run`], its answer depends on the machine's speed.
    pub fn tune(self, budget: Duration) -> Result<Settings> {
        let budget = Budget::timed(budget);
        let Settings { effort, validation, blend, .. } = &self.settings;
        if effort.is_some() || *validation == Some(Validation::None) || !blend.is_empty() {
            return Err(Error::Usage(
                "tuning takes neither --effort, --validation none nor a finished blend".into(),
            ));
        }
        let weighed = self.weighed(self.log)?;
        let corpus = self.corpus(&weighed)?;
        Ok(self.plan(&corpus.evidence(|_| true)?, Some(budget))?.settings(&self.settings))
    }

    /// `log`, without its propensities if the user wants the bias left in.
    fn weighed<'l>(&self, log: &'l Log) -> Result<Cow<'l, Log>> {
        if self.settings.position_bias != Some(PositionBias::None) || log.propensities.is_none() {
            return Ok(Cow::Borrowed(log));
        }
        Log::new(Columns { propensities: None, ..log.clone().into_columns() }).map(Cow::Owned)
    }

    fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(DEFAULT_SEED)
    }

    pub(crate) fn corpus<'l>(&self, log: &'l Log) -> Result<Corpus<'l>> {
        self.settings.check()?;
        let mut corpus = Corpus::new(log, self.items.clone(), self.users.clone())?;
        corpus.checkpoints = self.checkpoints.clone();
        Ok(corpus)
    }

    /// The model without its list ranker.
    fn model(&self, evidence: &Evidence, plan: &Plan, purpose: &str) -> Result<Model> {
        let Corpus { log, features, catalogue, .. } = evidence.corpus;
        let fitter = Fitter {
            evidence,
            seed: self.seed(),
            observer: self.observer,
            device: self.device,
            purpose,
        };
        Ok(Model {
            users: log.users.ids().clone(),
            items: catalogue.clone(),
            roles: log.roles.clone(),
            settings: plan.settings(&self.settings),
            features: features.clone(),
            retriever: plan.retriever(fitter, self.settings.debias.unwrap_or(0.0))?,
            ranker: None,
            lookups: Default::default(),
        })
    }
}
