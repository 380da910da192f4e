//! A fit that can be killed and run again.

use std::path::Path;
use std::sync::Arc;

use super::{Fit, Plan};
use crate::Result;
use crate::data::TrainSet;
use crate::model::Model;
use crate::settings::Settings;
use crate::store::{Checkpoints, Fingerprint};

const PLAN: &str = "settings";

impl Fit<'_> {
    /// Like [`Self::run`], and keeps checkpoints in `folder` until it is done. Run again after a
    /// kill, with the same data and settings, it goes on from them and makes the same model.
    pub fn run_with_checkpoints(self, folder: impl AsRef<Path>) -> Result<Model> {
        self.run_with_checkpoints_until(folder, |_| Ok(()))
    }

    /// Like [`Self::run_with_checkpoints`], and keeps them until `save` has succeeded too.
    pub fn run_with_checkpoints_until(
        self,
        folder: impl AsRef<Path>,
        save: impl FnOnce(&mut Model) -> Result<()>,
    ) -> Result<Model> {
        self.settings.check()?;
        let fit = Fingerprint::default()
            .array(&[self.log.fingerprint(), self.items.fingerprint(), self.users.fingerprint()])
            .value(&self.settings)
            .finish();
        let checkpoints = Arc::new(Checkpoints::begin(folder.as_ref(), fit, self.observer)?);
        checkpoints.close();
        let model = Self { checkpoints: Some(checkpoints.clone()), ..self }.run();
        let model = model.and_then(|mut model| save(&mut model).map(|()| model));
        if model.is_ok() || checkpoints.names().is_empty() {
            checkpoints.clear();
        }
        model
    }

    /// The plan, without a search if an earlier run has finished it.
    pub(super) fn plan_once(&self, train_set: &TrainSet) -> Result<Plan> {
        let Some(checkpoints) = &self.checkpoints else { return self.plan(train_set, None) };
        if let Some(settings) = checkpoints.resume(PLAN, Vec::new(), self.observer)? {
            let resumed = self.clone().settings(settings);
            return Ok(Plan {
                validated: resumed.validated.clone(),
                ..resumed.plan(train_set, None)?
            });
        }
        let plan = self.plan(train_set, None)?;
        if !plan.members.is_empty() {
            let validated = plan.validated.clone();
            checkpoints.save(
                PLAN,
                &Settings { validated, ..plan.settings(&self.settings) },
                &[],
            )?;
            checkpoints.retain(|name| name == PLAN);
        }
        Ok(plan)
    }
}
