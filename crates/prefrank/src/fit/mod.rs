//! From a log to a model.

use std::sync::Arc;

use crate::preference::Preferences;
use crate::rank::Course;
use crate::retrieve::{Part, Retriever};
use crate::settings::{DEFAULT_SEED, ModelKind, Recipe};
use crate::train::{BlockLearner, Run};
use crate::{AttributeTable, Error, Log, Model, Observer, Result, Settings, Silent};

/// A fit that is ready to [`run`](Self::run).
pub struct Fit<'a> {
    log: &'a Log,
    settings: Settings,
    observer: &'a dyn Observer,
    item_table: Option<AttributeTable>,
    user_table: Option<AttributeTable>,
}

impl<'a> Fit<'a> {
    /// A fit of `log` with default settings.
    pub fn new(log: &'a Log) -> Self {
        Self {
            log,
            settings: Settings::default(),
            observer: &Silent,
            item_table: None,
            user_table: None,
        }
    }

    /// Uses these settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Reports to `observer`, which can also stop the fit.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// Learns from these attributes of the items.
    pub fn items(self, table: AttributeTable) -> Self {
        Self { item_table: Some(table), ..self }
    }

    /// Learns from these attributes of the users.
    pub fn user_attributes(self, table: AttributeTable) -> Self {
        Self { user_table: Some(table), ..self }
    }

    /// Fits the model on rayon's current thread pool.
    pub fn run(self) -> Result<Model> {
        let (log, observer) = (self.log, self.observer);
        let mut model = self.retrieval()?;
        let Settings { model: kind, position_bias, seed, .. } = model.settings;
        if kind != Some(ModelKind::Popularity) {
            let refit = &|part: &Log| {
                Fit::new(part).settings(model.settings.clone()).observer(observer).retrieval()
            };
            let (tables, seed) = (model.tables(), seed.unwrap_or(DEFAULT_SEED));
            model.ranker = Course { log, tables, position_bias, seed, observer, refit }.fit()?;
        }
        Ok(model)
    }

    /// The model without its list ranker.
    fn retrieval(self) -> Result<Model> {
        let Self { log, settings, observer, item_table, user_table } = self;
        let preferences = Arc::new(Preferences::new(log));
        if preferences.len() == 0 {
            return Err(Error::Input("the log has no positive event to learn from".into()));
        }
        let mut parts = Vec::new();
        if settings.model != Some(ModelKind::Popularity) && preferences.has_pair() {
            let Recipe { factors, lambdas, schedule } = Recipe::new(&settings);
            let learner =
                BlockLearner::new(&preferences, factors, lambdas, settings.seed.unwrap_or(1))?;
            let scorer = Run { stage: "mf", schedule, observer }.whole(Box::new(learner))?;
            parts.push(Part { weight: 1.0, scorer: Arc::new(scorer) });
        }
        Ok(Model {
            users: log.users.ids().clone(),
            items: log.items.ids().clone(),
            roles: log.roles.clone(),
            settings,
            retriever: Retriever::new(preferences, parts, 0.0),
            ranker: None,
            item_table,
            user_table,
        })
    }
}
