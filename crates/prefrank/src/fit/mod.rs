//! From a log to a model.

use std::sync::Arc;

use crate::preference::Preferences;
use crate::retrieve::{Part, Retriever};
use crate::settings::{ModelKind, Recipe};
use crate::train::{BlockLearner, Run};
use crate::{Error, Log, Model, Observer, Result, Settings, Silent};

/// A fit that is ready to [`run`](Self::run).
pub struct Fit<'a> {
    log: &'a Log,
    settings: Settings,
    observer: &'a dyn Observer,
}

impl<'a> Fit<'a> {
    /// A fit of `log` with default settings.
    pub fn new(log: &'a Log) -> Self {
        Self { log, settings: Settings::default(), observer: &Silent }
    }

    /// Uses these settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Reports to `observer`, which can also stop the fit.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// Fits the model on rayon's current thread pool.
    pub fn run(self) -> Result<Model> {
        let Self { log, settings, observer } = self;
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
        })
    }
}
