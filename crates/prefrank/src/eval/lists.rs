//! Measuring [`Model::rank`] on shown lists, beside the logged order and popularity.

use super::list_metrics::{self, RankedItem, Reliability, Share};
use crate::Result;
use crate::data::log::Log;
use crate::eval::{Figure, bootstrap};
use crate::model::{Model, Slate};
use crate::rank::{
    Exposure, PositionClicks, Scored, ShownList, best_first, filled, position, score_lists,
};

const METRICS: [&str; 5] =
    ["list_ndcg@", "list_mrr", "last_list_mrr", "list_pairwise_accuracy", "list_weighted_dcg@"];
const LAST_LIST: usize = 2;

/// How one list did.
struct ListOutcome {
    /// The user and the session.
    session: (u32, u32),
    items: usize,
    /// [`METRICS`] in the model's order, the logged order and popularity's.
    shares: [[Share; METRICS.len()]; 3],
    chances: Vec<(f32, bool)>,
}

impl Model {
    /// The figures of the lists in `test`; none unless it shows any. Items that are not `passing`
    /// are taken off every list, in every order.
    pub(crate) fn evaluate_lists(
        &self,
        test: &Log,
        k: usize,
        passing: Option<&[bool]>,
        slate: Option<&Slate>,
    ) -> Result<Vec<Figure>> {
        if !test.shows_lists() {
            return Ok(Vec::new());
        }
        let first_stage = self.first_stage(test);
        // From the test log alone, so that every model and baseline meets one yardstick.
        let clicks = PositionClicks::of(test);
        let curve = clicks.as_ref().map(PositionClicks::curve).unwrap_or_default();
        let given = Exposure::given(test)
            .filter(|_| !clicks.is_some_and(|clicks| clicks.contradict_propensities()));
        let exposure = given.or_else(|| Exposure::by_curve(test, &curve));

        let outcome = |Scored { list, scores, probabilities }: Scored| {
            let kept: Vec<usize> = (0..scores.len())
                .filter(|&at| passing.is_none_or(|all| all[list.items[at].item as usize]))
                .collect();
            let list = &ShownList { items: pick(&list.items, &kept), ..*list };
            let mut scores = pick(&scores, &kept);
            let probabilities = probabilities.map(|chances| pick(&chances, &kept));
            if slate.is_some() {
                let order = self.arranged(test, list, &scores, slate).into_iter();
                order.enumerate().for_each(|(rank, place)| scores[place] = -(rank as f32));
            }
            let logged = list.rows().map(|row| -position(test, row).min(f32::MAX)).collect();
            let shares = [scores, logged, first_stage.popularity(list)].map(|scores| {
                let placed = |at: usize| RankedItem {
                    grade: list.items[at].grade,
                    score: scores[at],
                    weight: exposure.as_ref().map_or(0.0, |of| of.weight(list.items[at].first_row)),
                };
                let list: Vec<RankedItem> =
                    best_first(list, &scores).into_iter().map(placed).collect();
                let (rank, accuracy) =
                    (list_metrics::reciprocal_rank(&list), list_metrics::pairwise_accuracy(&list));
                [
                    list_metrics::ndcg(&list, k),
                    rank,
                    rank,
                    accuracy,
                    list_metrics::weighted_dcg(&list, k),
                ]
            });
            let clicks = list.items.iter().map(|item| item.grade > 0.0);
            let chances = probabilities.into_iter().flatten().zip(clicks).collect();
            ListOutcome {
                session: (list.user, list.session),
                items: list.items.len(),
                shares,
                chances,
            }
        };
        let (mut outcomes, _) =
            score_lists(self.ranker.as_ref(), None, test, &first_stage, outcome)?;
        outcomes.retain(|outcome| outcome.items > 0);
        // A session's lists are alike, so they are resampled together.
        outcomes.sort_by_key(|outcome| outcome.session);
        let sessions: Vec<&[ListOutcome]> =
            outcomes.chunk_by(|a, b| a.session == b.session).collect();

        let measure = |name: &str, order: usize| -> Vec<Figure> {
            let figure = |(at, metric): (usize, &str)| {
                let share = |lists: &&[ListOutcome]| {
                    let lists = &lists[if at == LAST_LIST { lists.len() - 1 } else { 0 }..];
                    let shares = lists.iter().map(|list| list.shares[order][at]);
                    shares.fold((0.0, 0.0), bootstrap::add)
                };
                let estimate = bootstrap::ratio(
                    sessions.iter().map(|lists| (lists[0].session.0, share(lists))),
                )?;
                Some(Figure::new(name, metric.replace('@', &format!("@{k}")), estimate))
            };
            METRICS.into_iter().enumerate().filter_map(figure).collect()
        };
        let mut figures = measure(&self.name(), 0);
        if self.is_calibrated() && !sessions.is_empty() {
            let chances = |lists: &&[ListOutcome]| {
                lists.iter().flat_map(|list| &list.chances).copied().collect()
            };
            let chances: Vec<Vec<_>> = sessions.iter().map(chances).collect();
            let reliability = Reliability::of(&chances);
            let [error] = bootstrap::shares(sessions.len(), |taken| [reliability.error(taken)]);
            figures.push(Figure::new(&self.name(), "calibration_error", error));
        }
        if self.name() != "popularity" {
            figures.extend(measure("popularity", 2));
        }
        if filled(&test.positions) {
            figures.extend(measure("logged_order", 1));
        }
        Ok(figures)
    }
}

fn pick<T: Copy>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| values[place]).collect()
}
