//! Ranking the lists of a log.

use std::borrow::Cow;

use rayon::prelude::*;

use super::inputs::{Sheet, walk};
use super::lists::{List, Visitor, visitors};
use super::network::Activations;
use super::retrieval::Retrieval;
use super::{PositionBias, PositionCurve, Ranker};
use crate::log::{Columns, Labels};
use crate::scorer::SparseSum;
use crate::session::{Timelines, code};
use crate::slate::Slate;
use crate::{Log, Model, Result, Variety};

/// One place in a ranked list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranked<'l> {
    /// The item.
    pub id: &'l str,
    /// Higher is better, within this list. It is no probability.
    pub score: f32,
    /// The chance of a click or better, if the model [is calibrated](Model::is_calibrated).
    pub probability: Option<f32>,
}

/// One shown list, reordered.
#[derive(Clone, Debug, PartialEq)]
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
pub struct Rankings<'l> {
    /// In order of time, and then as they first appear in the log.
    pub lists: Vec<Ranking<'l>>,
    /// What the user should know, such as categories that the model never saw.
    pub notices: Vec<String>,
}

/// A list with a score, and perhaps a probability, for each of its items.
pub(super) struct Scored<'a> {
    pub list: &'a List,
    pub scores: Vec<f32>,
    pub probabilities: Option<Vec<f32>>,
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
        let slate = Slate::new(self, variety.diversity, &variety.cap)?;
        let ranking = |Scored { list, scores, probabilities }: Scored| {
            let entry = |place: usize| Ranked {
                id: log.items.ids().text(list.items[place].item),
                score: scores[place],
                probability: probabilities.as_ref().map(|chances| chances[place]),
            };
            let order = self.arranged(log, list, &scores, slate.as_ref());
            let entries = order.into_iter().map(entry).collect();
            let ranking =
                Ranking { list: list.name(log), user: log.users.ids().text(list.user), entries };
            ((list.time, list.rows().min()), ranking)
        };
        let graded = with_grades(log)?;
        let (mut lists, notices) =
            self.score_lists(&graded, &Retrieval::new(self, log), ranking)?;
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
        self.ranker
            .as_ref()
            .map(|ranker| &ranker.outline.curve)
            .filter(|curve| !curve.chances.is_empty())
    }

    /// The places of a list in the order to show them.
    pub(super) fn arranged(
        &self,
        log: &Log,
        list: &List,
        scores: &[f32],
        slate: Option<&Slate>,
    ) -> Vec<usize> {
        let order = best_first(list, scores);
        let Some(slate) = slate else { return order };
        let entry = |&place: &usize| (log.items.ids().text(list.items[place].item), scores[place]);
        let ranked: Vec<_> = order.iter().map(entry).collect();
        let places = slate.reorder(&ranked, &mut self.retriever.scratch());
        places.into_iter().map(|at| order[at]).collect()
    }

    /// What `finish` makes of each list, by user and then by time; and any notices.
    pub(super) fn score_lists<T: Send>(
        &self,
        log: &Log,
        retrieval: &Retrieval,
        finish: impl Fn(Scored) -> T + Sync,
    ) -> Result<(Vec<T>, Vec<String>)> {
        let ranker = match &self.ranker {
            Some(ranker) => {
                Some((ranker, Sheet::new(log, &ranker.outline.schema, self.features.tables())?))
            }
            None => None,
        };
        let as_shown =
            ranker.as_ref().is_some_and(|(_, sheet)| sheet.schema.position_column.is_some());
        let timelines = Timelines::of(log);
        let score = |(scratch, activations): &mut (SparseSum, Activations),
                     visitor: &Visitor|
         -> Vec<T> {
            // A ranker reads the session by inputs of its own.
            let likings = retrieval.likings(if ranker.is_some() { &[] } else { visitor.rows });
            let retrieved = retrieval.personal(&Vec::from_iter(&visitor.lists), &likings, scratch);
            let Some((ranker, sheet)) = &ranker else {
                let scored = |(list, retrieved): (&List, Option<_>)| {
                    let scores = retrieved.map_or_else(|| retrieval.popularity(list), unknown_last);
                    finish(Scored { list, scores, probabilities: None })
                };
                return visitor.lists.iter().zip(retrieved).map(scored).collect();
            };
            let scored = |((list, inputs), retrieved)| {
                let scores = ranker.scores(sheet, list, inputs, retrieved, activations);
                let probabilities = Some(ranker.outline.calibration.probabilities(&scores));
                finish(Scored { list, scores, probabilities })
            };
            walk(sheet, &ranker.memory, visitor).zip(retrieved).map(scored).collect()
        };
        let visitors = visitors(log, &timelines, as_shown);
        let room = || (retrieval.scratch(), Activations::default());
        let lists = visitors.par_iter().map_init(room, score).flatten_iter().collect();
        Ok((lists, ranker.map(|(_, sheet)| sheet.notices).unwrap_or_default()))
    }
}

/// The places of a list by falling score. Ties go by the items' hashes.
pub(super) fn best_first(list: &List, scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let item = |place: usize| list.items[place].item;
    order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]).then(item(a).cmp(&item(b))));
    order
}

fn unknown_last(scores: Vec<Option<f32>>) -> Vec<f32> {
    let lowest =
        scores.iter().flatten().copied().reduce(f32::min).map_or(0.0, |lowest| lowest - 1.0);
    scores.into_iter().map(|score| score.unwrap_or(lowest)).collect()
}

/// Without this, a log of bare pages would read as if every item had been clicked.
fn with_grades(log: &Log) -> Result<Cow<'_, Log>> {
    if log.grades.is_some() {
        return Ok(Cow::Borrowed(log));
    }
    let unlisted = |row| log.lists.is_some() && code(&log.lists, row) == Labels::MISSING;
    let grades =
        Some((0..log.len() as u32).map(|row| f32::from(u8::from(unlisted(row)))).collect());
    Log::new(Columns { grades, ..log.clone().into_columns() }).map(Cow::Owned)
}
