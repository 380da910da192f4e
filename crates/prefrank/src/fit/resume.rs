//! A fit that can be killed and run again.

use std::path::Path;
use std::sync::Arc;

use super::{Fit, Fitter, Plan};
use crate::checkpoint::{Checkpoints, Fingerprint};
use crate::evidence::Evidence;
use crate::settings::Recipe;
use crate::train::Slot;
use crate::{Model, Result};

const PLAN: &str = "settings";

impl Fit<'_> {
    /// Like [`Self::run`], and keeps checkpoints in `folder` until it is done. Run again after a
    /// kill, with the same data and settings, it goes on from them and makes the same model.
    pub fn run_with_checkpoints(self, folder: impl AsRef<Path>) -> Result<Model> {
        self.settings.check()?;
        let fit = Fingerprint::default()
            .log(self.log)
            .table(&self.items)
            .table(&self.users)
            .value(&self.settings)
            .finish();
        let checkpoints = Arc::new(Checkpoints::begin(folder.as_ref(), fit, self.observer)?);
        let model = Self { checkpoints: Some(checkpoints.clone()), ..self }.run();
        if model.is_ok() || checkpoints.names().is_empty() {
            checkpoints.clear();
        }
        model
    }

    /// The plan, without a search if an earlier run has finished it.
    pub(super) fn plan_once(&self, evidence: &Evidence) -> Result<Plan> {
        let Some(checkpoints) = &self.checkpoints else { return self.plan(evidence, None) };
        if let Some(settings) = checkpoints.resume(PLAN, Vec::new(), self.observer)? {
            return self.clone().settings(settings).plan(evidence, None);
        }
        let plan = self.plan(evidence, None)?;
        if !plan.parts.is_empty() {
            checkpoints.save(PLAN, &plan.settings(&self.settings), &[])?;
            checkpoints.retain(|name| name == PLAN);
        }
        Ok(plan)
    }
}

impl<'a> Fitter<'a> {
    /// Where a run of `recipe` to some `end` keeps its checkpoint, if the fit keeps any.
    pub(super) fn slot(&self, recipe: &Recipe, end: &str) -> Option<Slot<'a>> {
        let Evidence { corpus, preferences, .. } = self.evidence;
        let checkpoints = corpus.checkpoints.as_deref()?;
        let run = Fingerprint::default()
            .log(corpus.log)
            .array(preferences.liked.bounds())
            .array(preferences.liked.values())
            .value(&(format!("{recipe:?}"), self.seed, self.purpose, end))
            .finish();
        Some(Slot { checkpoints, name: format!("{run:032x}") })
    }
}
