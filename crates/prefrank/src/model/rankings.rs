//! Ranking the lists of a log.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::Result;
use crate::data::log::{Columns, Log};
use crate::model::Model;
use crate::model::slate::Slate;
use crate::rank::{
    LiveTraffic, PositionCurve, Ranker, Scored, ShownList, best_first, is_unlisted, score_lists,
};
use crate::settings::{PositionBias, Variety};

/// One place in a ranked list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<'l> {
    /// The item.
    pub id: &'l str,
    /// Higher is better, within this list. It is no probability.
    pub score: f32,
    /// The chance of a click or better, if the model [is calibrated](Model::is_calibrated).
    pub probability: Option<f32>,
    /// The chance that it is at this place: 1 unless the list [explores](crate::Rules::explore).
    pub slot_probability: f32,
}

/// One shown list, reordered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking<'l> {
    /// The list's id; in a log without lists, that of the session or user.
    pub list: &'l str,
    /// Whom it was shown to.
    pub user: &'l str,
    /// Every item of the list once, the best first.
    pub entries: Vec<Ranked<'l>>,
}

/// The answer of [`Model::rank`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rankings<'l> {
    /// In order of time, and then as they first appear in the log.
    pub lists: Vec<Ranking<'l>>,
    /// What the user should know, such as categories that the model never saw.
    pub notices: Vec<String>,
}

impl Model {
    /// Orders the items of every shown list in `log`, each from the events strictly before it.
    ///
    /// In a log without grades, the rows of lists count as shown and any others as clicked. A model
    /// that was fitted without shown lists orders by the scores of [`Self::recommend`], with the
    /// earlier clicks as its history.
    ///
    /// ```
    /// use prefrank::Fit;
    /// use prefrank::simulate::Site;
    ///
    /// let site = Site { guests: 20, ..Site::default() }.simulate();
    /// let model = Fit::new(&site.only(|event| event.trip < 5).log()?).run()?;
    ///
    /// let pages = site.only(|event| event.trip == 5).log()?;
    /// let page = &model.rank(&pages)?.lists[0].entries;
    /// assert_eq!(page.len(), 25);
    /// assert!(page[0].probability > page[24].probability);
    /// # Ok::<(), prefrank::Error>(())
    /// ```
    pub fn rank<'l>(&self, log: &'l Log) -> Result<Rankings<'l>> {
        self.rank_with(log, &Variety::default())
    }

    /// Like [`Self::rank`], with each list rearranged for `variety`. Scores stay as they are.
    pub fn rank_with<'l>(&self, log: &'l Log, variety: &Variety) -> Result<Rankings<'l>> {
        self.rank_under(log, variety, None)
    }

    pub(super) fn rank_under<'l>(
        &self,
        log: &'l Log,
        variety: &Variety,
        live: Option<&LiveTraffic>,
    ) -> Result<Rankings<'l>> {
        let slate = Slate::new(self.into(), variety)?;
        let ranking = |Scored { list, scores, probabilities }: Scored| {
            let entry = |place: usize| Ranked {
                id: log.items.ids().text(list.items[place].item),
                score: scores[place],
                probability: probabilities.as_ref().map(|chances| chances[place]),
                slot_probability: 1.0,
            };
            let order = self.arranged(log, list, &scores, slate.as_ref());
            let entries = order.into_iter().map(entry).collect();
            let ranking =
                Ranking { list: list.name(log), user: log.users.ids().text(list.user), entries };
            ((list.time, list.rows().min()), ranking)
        };
        let graded = with_grades(log)?;
        let (mut lists, notices) =
            score_lists(self.ranker.as_ref(), live, &graded, &self.first_stage(&graded), ranking)?;
        lists.par_sort_unstable_by_key(|(order, _)| *order);
        Ok(Rankings { lists: lists.into_iter().map(|(_, ranking)| ranking).collect(), notices })
    }

    /// Whether [`Self::rank`] gives probabilities, as it does after a fit on shown lists.
    pub fn is_calibrated(&self) -> bool {
        self.ranker.is_some()
    }

    /// How position bias was dealt with, if the model was fitted on shown lists.
    pub fn position_bias(&self) -> Option<PositionBias> {
        self.ranker.as_ref().map(Ranker::bias)
    }

    /// What a position did to clicks, if the model was fitted on shown lists with positions.
    pub fn position_curve(&self) -> Option<&PositionCurve> {
        self.ranker.as_ref().map(|ranker| ranker.curve()).filter(|curve| !curve.chances.is_empty())
    }

    /// The places of a list in the order to show them.
    pub(crate) fn arranged(
        &self,
        log: &Log,
        list: &ShownList,
        scores: &[f32],
        slate: Option<&Slate>,
    ) -> Vec<usize> {
        let order = best_first(list, scores);
        let Some(slate) = slate else { return order };
        let entry = |&place: &usize| (log.items.ids().text(list.items[place].item), scores[place]);
        let ranked: Vec<_> = order.iter().map(entry).collect();
        let places = slate.reorder(&ranked, &mut self.blend().scratch());
        places.into_iter().map(|at| order[at]).collect()
    }
}

/// Without this, a log of bare pages would read as if every item had been clicked.
pub(super) fn with_grades(log: &Log) -> Result<Cow<'_, Log>> {
    if log.grades.is_some() {
        return Ok(Cow::Borrowed(log));
    }
    let grades = Some((0..log.len() as u32).map(|row| f32::from(is_unlisted(log, row))).collect());
    Log::new(Columns { grades, ..log.clone().into_columns() }).map(Cow::Owned)
}
