use std::collections::BTreeMap;

use super::{Cause, Explanation};
use crate::data::log::Log;
use crate::model::rankings::with_grades;
use crate::model::{Model, ModelView, Source};
use crate::rank::{ExplainedScore, PartOf};
use crate::{Error, Result, message};

impl Model {
    /// The parts of the score that [`Self::rank`] gives an item in one list of `log`, or of its
    /// margin over the item `versus`.
    pub fn explain_ranking(
        &self,
        log: &Log,
        list: &str,
        item: &str,
        versus: Option<&str>,
    ) -> Result<Explanation> {
        Ok(ModelView::from(self).explain_ranking(log, list, &[item], versus)?.remove(0))
    }
}

impl ModelView<'_> {
    /// Like [`Model::explain_ranking`] for each of `items`, and for the scores of [`Self::rank`].
    pub fn explain_ranking(
        self,
        log: &Log,
        list: &str,
        items: &[&str],
        versus: Option<&str>,
    ) -> Result<Vec<Explanation>> {
        let model = self.model();
        let Some(ranker) = &model.ranker else {
            return Err(Error::Usage(message!(
                "this model was fitted without shown lists, so it ranks by the scores of its \
                 recommendations; explain those with ",
                [user],
                " and no log"
            )));
        };
        let log = &with_grades(log)?;
        let explained =
            ranker.explain((log, self.traffic()), &model.first_stage(log), list, items, versus)?;
        Ok(explained.into_iter().map(explanation).collect())
    }
}

fn explanation(explained: ExplainedScore) -> Explanation {
    let mut parts = BTreeMap::new();
    for (of, name, value) in explained.parts {
        let cause = match of {
            PartOf::Page => Cause::Page,
            PartOf::Input => Cause::Input,
            PartOf::Id => Cause::Popularity,
            PartOf::Cell => Cause::Attribute,
            PartOf::User => Cause::Taste,
            PartOf::UserAttribute => Cause::UserAttribute,
            PartOf::Context => Cause::Context,
        };
        *parts.entry((cause, name)).or_default() += value;
    }
    let (score, other) = explained.scores;
    Explanation::new(Source::Personal, explained.scores, other.map(|other| score - other), parts)
}
