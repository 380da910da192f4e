//! Two models on one test log.

use super::{Evaluate, Figure, bootstrap};
use crate::data::log::Log;
use crate::model::Model;
use crate::{Error, Observer, Result};

/// What the other model's figures are called, and the differences.
const VERSUS: &str = "versus";
const DIFFERENCE: &str = "difference";

impl Model {
    /// This model's figures and the baselines', then `other`'s as the model `versus`, and then this
    /// one's less the other's as `difference`. Those intervals are paired: both models face the
    /// same resampled users.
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
            own.less(theirs)
        };
        let differences: Vec<Figure> = others.iter().filter_map(difference).collect();
        figures.extend(others.into_iter().map(|figure| figure.of(VERSUS)).chain(differences));
        Ok(figures)
    }
}

impl Figure {
    /// Its difference from `other`, on the same users.
    pub(crate) fn less(&self, other: &Self) -> Option<Self> {
        Some(Self::new(
            DIFFERENCE,
            &self.metric,
            bootstrap::difference(&self.groups, &other.groups)?,
        ))
    }

    /// Whether it is above `other`, on the same users, by about a standard error or more.
    pub(crate) fn leads(&self, other: &Self) -> bool {
        self.less(other).is_some_and(|lead| lead.value > (lead.high - lead.low) / 4.0)
    }

    /// An error if the difference in NDCG of recommendations, or in the DCG of shown lists, has its
    /// whole interval below 0.
    pub fn check_no_worse(figures: &[Self]) -> Result<()> {
        let of_lists = figures
            .iter()
            .find(|figure| figure.model == DIFFERENCE && figure.metric.starts_with("ndcg@"));
        let mut judged = of_lists.into_iter().chain(list_yardstick(figures, DIFFERENCE));
        let Some(Self { metric, value, low, high, .. }) = judged.find(|figure| figure.high < 0.0)
        else {
            return Ok(());
        };
        Err(Error::input(format!(
            "the model is clearly worse than the other: {metric} differs by {value:.4}, from \
             {low:.4} to {high:.4}"
        )))
    }
}

/// The figure that a `model`'s order of shown lists is judged by. Plain NDCG favours whatever
/// copies the logged order, so it serves only where nothing is known of exposure.
pub(crate) fn list_yardstick<'f>(figures: &'f [Figure], model: &str) -> Option<&'f Figure> {
    let named = |metric: &str| {
        figures.iter().find(|figure| figure.model == model && figure.metric.starts_with(metric))
    };
    named("list_weighted_dcg@").or_else(|| named("list_ndcg@"))
}
