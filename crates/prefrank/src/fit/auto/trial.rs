use std::sync::Arc;

use super::validator::Validator;
use crate::Result;
use crate::math::Item;
use crate::retrieve::Retriever;
use crate::score::{Blend, Scorer};
use crate::train::Trainer;
use crate::train::recipe::Resolved;

/// A scorer fitted on the training part, and how it did.
pub(super) struct Trial {
    pub resolved: Resolved,
    pub scorer: Arc<Scorer>,
    /// The epochs that it ran, if they were fewer than its settings say.
    pub epochs: Option<u32>,
    pub lists: Vec<Vec<Item>>,
    pub figure: f64,
}

impl Trial {
    pub fn judged(
        trainer: Trainer,
        validator: &Validator,
        resolved: Resolved,
        scorer: Arc<Scorer>,
    ) -> Result<Self> {
        let interactions = trainer.train_set.interactions.clone();
        let retriever = Retriever::new(Blend::of_one(
            interactions,
            scorer.clone(),
            resolved.recipe.popularity(),
        ));
        let lists = match trainer.device.filter(|_| retriever.blend.width() > 0) {
            Some(device) => validator.lists_on(device, &retriever)?,
            None => validator.lists(&retriever),
        };
        Ok(Self { figure: validator.figure(&lists), resolved, scorer, epochs: None, lists })
    }
}
