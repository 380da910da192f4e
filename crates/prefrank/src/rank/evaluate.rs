//! Measuring [`Model::rank`] on shown lists, beside the logged order and popularity.

use super::answer::{Scored, best_first};
use super::lists::{position, shows_lists};
use super::metrics::{self, Placed, Reliability, Share};
use super::position::{Exposure, PositionCurve, filled};
use super::retrieval::Retrieval;
use crate::eval::bootstrap;
use crate::slate::Slate;
use crate::{Figure, Log, Model, Result};

const METRICS: [&str; 5] =
    ["list_ndcg@", "list_mrr", "last_list_mrr", "list_pairwise_accuracy", "list_weighted_dcg@"];
const LAST_LIST: usize = 2;

/// How one list did.
struct Outcome {
    /// The user and the session.
    session: (u32, u32),
    /// [`METRICS`] in the model's order, the logged order and popularity's.
    shares: [[Share; METRICS.len()]; 3],
    chances: Vec<(f32, bool)>,
}

impl Model {
    /// The figures of the lists in `test`; none unless it shows any.
    pub(crate) fn evaluate_lists(
        &self,
        test: &Log,
        k: usize,
        slate: Option<&Slate>,
    ) -> Result<Vec<Figure>> {
        if !shows_lists(test) {
            return Ok(Vec::new());
        }
        let (retrieval, no_curve) = (Retrieval::new(self, test), PositionCurve::default());
        let exposure = Exposure::of(test, self.position_curve().unwrap_or(&no_curve));
        let outcome = |Scored { list, mut scores, probabilities }: Scored| {
            if slate.is_some() {
                let order = self.arranged(test, list, &scores, slate).into_iter();
                order.enumerate().for_each(|(rank, place)| scores[place] = -(rank as f32));
            }
            let logged = list.rows().map(|row| -position(test, row).min(f32::MAX)).collect();
            let shares = [scores, logged, retrieval.popularity(list)].map(|scores| {
                let placed = |at: usize| Placed {
                    grade: list.items[at].grade,
                    score: scores[at],
                    weight: exposure.as_ref().map_or(0.0, |of| of.weight(list.items[at].first_row)),
                };
                let list: Vec<Placed> = best_first(list, &scores).into_iter().map(placed).collect();
                let (rank, accuracy) =
                    (metrics::reciprocal_rank(&list), metrics::pairwise_accuracy(&list));
                [metrics::ndcg(&list, k), rank, rank, accuracy, metrics::weighted_dcg(&list, k)]
            });
            let clicks = list.items.iter().map(|item| item.grade > 0.0);
            let chances = probabilities.into_iter().flatten().zip(clicks).collect();
            Outcome { session: (list.user, list.session), shares, chances }
        };
        let (mut outcomes, _) = self.score_lists(test, &retrieval, outcome)?;
        // A session's lists are alike, so intervals resample whole sessions.
        outcomes.sort_by_key(|outcome| outcome.session);
        let sessions: Vec<&[Outcome]> = outcomes.chunk_by(|a, b| a.session == b.session).collect();

        let measure = |name: &str, order: usize| -> Vec<Figure> {
            let figure = |(at, metric): (usize, &str)| {
                let share = |lists: &&[Outcome]| {
                    let lists = &lists[if at == LAST_LIST { lists.len() - 1 } else { 0 }..];
                    let shares = lists.iter().map(|list| list.shares[order][at]);
                    shares.fold((0.0, 0.0), |sum, share| (sum.0 + share.0, sum.1 + share.1))
                };
                let estimate = bootstrap::ratio(sessions.iter().map(share))?;
                Some(Figure::new(name, metric.replace('@', &format!("@{k}")), estimate))
            };
            METRICS.into_iter().enumerate().filter_map(figure).collect()
        };
        let mut figures = measure(&self.name(), 0);
        if self.is_calibrated() && !sessions.is_empty() {
            let chances =
                |lists: &&[Outcome]| lists.iter().flat_map(|list| &list.chances).copied().collect();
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
