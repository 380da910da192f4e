//! From a log to a model: plan what to fit, on validation where something is open, then fit it on
//! every event.

mod device;
mod kitchen;
mod plan;
mod resume;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use kitchen::Kitchen;
pub(crate) use plan::Plan;

use crate::auto::{Budget, Choice};
use crate::checkpoint::Checkpoints;
use crate::device::{Device, placed};
use crate::evidence::{Corpus, Evidence};
use crate::log::Columns;
use crate::rank::{Course, PositionBias, Ranker};
use crate::settings::{DEFAULT_SEED, Effort, ModelKind, Resolved, Validation, flag};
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

    pub(crate) fn plan(&self, evidence: &Evidence, clock: Option<Budget>) -> Result<Plan> {
        let (whole, mut given) = self.settings.split();
        given.model = given.model.filter(|&model| model != ModelKind::Auto);
        let (shape, observer) = (evidence.shape, self.observer);
        if shape.positives == 0 {
            return Err(Error::Input("the log has no positive event to learn from".into()));
        }
        let choice = Choice {
            corpus: evidence.corpus,
            shape,
            whole: &whole,
            given: &given,
            observer,
            device: self.device,
        };
        self.check_device(&choice)?;
        let validation = whole.validation.filter(|&by| by != Validation::None);
        let search = Settings { effort: whole.effort, validation, ..Settings::default() };

        let mut plan = if !whole.blend.is_empty() {
            refuse(&[&given, &search], "a blend, whose members hold their own settings")?;
            Plan::of_blend(&whole.blend, shape)?
        } else if given.model == Some(ModelKind::Popularity) {
            let (scorer, whole) = (
                Settings { model: None, ..given.clone() },
                Settings { validation, seed: None, position_bias: None, ..whole.clone() },
            );
            refuse(&[&scorer, &whole], "--model popularity")?;
            Plan::default()
        } else {
            let named = given
                .model
                .map(|_| Resolved::new(&given, &Settings::default(), shape))
                .transpose()?;
            if validation != whole.validation && named.is_some() {
                refuse(&[&search], "one model without validation, which leaves nothing to search")?;
            }
            let budget = clock.unwrap_or(Budget::of(whole.effort.unwrap_or(Effort::Normal)));
            match named.filter(|named| named.recipe.learns_by_gradient() && clock.is_none()) {
                Some(named) => choice.stop_early(named, budget)?,
                None => choice.search(budget)?,
            }
        };
        if !plan.parts.is_empty() && !evidence.preferences.has_pair() {
            observer.notice("no user has both a positive and an unseen item, so there is no pair to learn from; lists will go by popularity");
            plan = Plan::default();
        }
        plan.popularity = whole.popularity.unwrap_or(plan.popularity);
        plan.new_bias = whole.new_bias.or(plan.new_bias);
        Ok(plan)
    }

    /// The model without its list ranker.
    fn model(&self, evidence: &Evidence, plan: &Plan, purpose: &str) -> Result<Model> {
        let Corpus { log, features, catalogue, .. } = evidence.corpus;
        let kitchen = Kitchen {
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
            retriever: plan.retriever(kitchen, self.settings.debias.unwrap_or(0.0))?,
            ranker: None,
            lookups: Default::default(),
        })
    }
}

/// An error that names the first setting given in `unusable`, if there is one.
fn refuse(unusable: &[&Settings], what: &str) -> Result<()> {
    match unusable.iter().find_map(|settings| settings.given().into_iter().next()) {
        Some((name, _)) => Err(Error::Usage(format!("{} does not apply to {what}", flag(&name)))),
        None => Ok(()),
    }
}
