//! Two models on one test log.

use super::{Evaluate, Figure, bootstrap};
use crate::data::log::Log;
use crate::model::Model;
use crate::{Error, Observer, Result};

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
    /// An error if some difference in NDCG, of recommendations or of shown lists, has its whole interval below 0.
    pub fn check_no_worse(figures: &[Self]) -> Result<()> {
        let is_worse = |figure: &&Self| {
            figure.model == DIFFERENCE && figure.metric.contains("ndcg@") && figure.high < 0.0
        };
        figures.iter().find(is_worse).map_or(Ok(()), |Self { metric, value, low, high, .. }| Err(Error::input(format!("the model is clearly worse than the other: {metric} differs by {value:.4}, from {low:.4} to {high:.4}"))))
    }
}
