//! Two models on one test log.

use super::{Evaluate, Figure, bootstrap};
use crate::data::log::Log;
use crate::model::Model;
use crate::{Observer, Result};

/// What the other model's figures are called, and the differences.
const VERSUS: &str = "versus";
const DIFFERENCE: &str = "difference";

impl Model {
    /// This model's figures and the baselines', then `other`'s as the model `versus`, and then this one's
    /// less the other's as `difference`. Those intervals are paired: both models face the same resampled users.
    pub fn evaluate_versus(
        &self,
        other: &Self,
        test: &Log,
        options: &Evaluate,
        observer: &dyn Observer,
    ) -> Result<Vec<Figure>> {
        let mut figures = self.evaluate_with(test, options, observer)?;
        let mut others = other.evaluate_with(test, options, observer)?;
        others.retain(|figure| figure.model == other.name());
        let difference = |theirs: &Figure| {
            let own = figures
                .iter()
                .find(|own| own.model == self.name() && own.metric == theirs.metric)?;
            Some(Figure::new(
                DIFFERENCE,
                &own.metric,
                bootstrap::difference(&own.groups, &theirs.groups)?,
            ))
        };
        let differences: Vec<Figure> = others.iter().filter_map(difference).collect();
        figures.extend(others.into_iter().map(|figure| figure.of(VERSUS)).chain(differences));
        Ok(figures)
    }
}

impl Figure {
    /// Whether this is a difference in NDCG, of recommendations or of shown lists, whose whole interval is below 0.
    pub fn is_clearly_worse(&self) -> bool {
        self.model == DIFFERENCE && self.metric.contains("ndcg@") && self.high < 0.0
    }
}
