//! Whether networks help, on the users that each did not learn from.

use rayon::prelude::*;

use super::example::PastList;
use super::replay::PastLists;
use crate::rank::network::{Activations, RankingExample};
use crate::rank::second_stage::inputs::{FIRST_STAGE_INPUT, NAMES};
use crate::rank::second_stage::{Ensemble, NETWORKS, Route, Segment};

/// With fewer lists than this, chance would choose.
const LEAST_LISTS: usize = 30;
/// One user's lists are alike, so errors are of sums over this many groups of users.
const GROUPS: usize = 64;
/// In standard errors. It is low because the contest is uneven: one network of the ensemble meets a
/// blend whose weights were fitted on these very lists.
const LEAST_LEAD: f64 = 0.5;
/// The inputs that are named, from so many lists.
const WEIGHTIEST: usize = 8;
const WEIGHING_LISTS: usize = 200;

/// One list's NDCG with seen items and without.
type ListFigures = [Option<f64>; 2];

impl Ensemble {
    /// The outputs of the network that held the list out, after `change` has had each scaled input
    /// with its column, mean and factor.
    fn held_out(
        &self,
        list: &PastList,
        change: impl Fn((usize, f32, f32), &mut [f32]),
    ) -> Vec<f32> {
        let mut dense = list.dense();
        self.scaling
            .kept()
            .iter()
            .zip(dense.values.chunks_mut(dense.items))
            .for_each(|(&kept, values)| change(kept, values));
        self.networks[list.user as usize % NETWORKS]
            .forward(&dense.values, &mut Activations::default())
            .to_vec()
    }

    /// The segment's route, which serves the lists that it beats the first stage on. Those with
    /// seen items are judged apart only if `repeats_matter`. The first stage's score stays an input
    /// only if it helps, or is `needed`.
    pub(super) fn judge(
        &self,
        lists: &PastLists,
        segment: Segment,
        repeats_matter: bool,
        needed: bool,
    ) -> Option<Route> {
        let judged: Vec<&PastList> = lists
            .with_hits
            .iter()
            .filter(|list| list.segment == segment && list.is_after_cut)
            .collect();
        if judged.len() < LEAST_LISTS {
            return None;
        }
        let figures = |scores: &(dyn Fn(&PastList) -> Vec<f32> + Sync)| -> Vec<ListFigures> {
            judged.par_iter().map(|list| list.ndcg(&scores(list))).collect()
        };
        let first =
            figures(&|list| list.labels.iter().map(|label| label.first_stage_score).collect());
        let both = figures(&|list| self.held_out(list, |_, _| ()));
        let second = figures(&|list| {
            let mut scores = self.held_out(list, |(column, mean, factor), values| {
                if column == FIRST_STAGE_INPUT {
                    values.fill(-mean * factor);
                }
            });
            scores
                .iter_mut()
                .zip(&list.labels)
                .filter(|(_, label)| label.needs_first_stage)
                .for_each(|(score, _)| *score = f32::NEG_INFINITY);
            scores
        });

        let modes: &[usize] = if repeats_matter { &[0, 1] } else { &[1] };
        // The mean gain of `a` over `b`, in standard errors.
        let lead = |a: &[ListFigures], b: &[ListFigures], modes: &[usize]| {
            let mut gains = [0.0; GROUPS];
            for ((a, b), list) in a.iter().zip(b).zip(&judged) {
                let gain = modes.iter().filter_map(|&mode| Some(a[mode]? - b[mode]?));
                gains[(list.user >> 32) as usize % GROUPS] += gain.sum::<f64>();
            }
            let sum: f64 = gains.iter().sum();
            sum / gains
                .iter()
                .map(|gain| (gain - sum / GROUPS as f64).powi(2))
                .sum::<f64>()
                .sqrt()
                .max(1e-9)
        };
        let reads_first_stage = needed || lead(&both, &second, modes) > 0.0;
        let chosen = if reads_first_stage { &both } else { &second };
        let [with_seen, without] = [modes[0], 1].map(|mode| lead(chosen, &first, &[mode]));
        // One way of scoring for both kinds of list is worth a doubt.
        let serves = [
            without > LEAST_LEAD || (with_seen > LEAST_LEAD && without > -LEAST_LEAD),
            with_seen > LEAST_LEAD,
        ];

        let mean = |figures: &[ListFigures]| {
            let missed = lists
                .without
                .iter()
                .filter(|(of, wanted)| *of == segment && wanted[modes[0]] > 0)
                .count();
            let figures = || figures.iter().filter_map(|figures| figures[modes[0]]);
            (figures().sum::<f64>() / (figures().count() + missed).max(1) as f64) as f32
        };
        Some(Route {
            segment,
            task: self.task,
            serves,
            reads_first_stage,
            figures: [mean(chosen), mean(&first)],
            baseline: Some(mean(&figures(&|list| {
                list.labels.iter().map(|label| label.trend_score).collect()
            }))),
        })
    }

    /// The inputs that the loss rises most without: when each in turn is held at its mean.
    pub(super) fn weigh_inputs(&self, lists: &[PastList]) -> Vec<(String, f32)> {
        let loss = |without: Option<usize>| -> f32 {
            let blank = |(column, _, _), values: &mut [f32]| {
                if Some(column) == without {
                    values.fill(0.0);
                }
            };
            lists
                .iter()
                .step_by(lists.len().div_ceil(WEIGHING_LISTS))
                .map(|list| list.loss(&self.held_out(list, blank)).0)
                .sum()
        };
        let whole = loss(None).max(f32::MIN_POSITIVE);
        let rise = |&(column, ..): &(usize, f32, f32)| {
            (NAMES[column].to_owned(), loss(Some(column)) / whole - 1.0)
        };
        let mut rises: Vec<_> = self.scaling.kept().par_iter().map(rise).collect();
        rises.sort_by(|a, b| b.1.total_cmp(&a.1));
        rises.truncate(WEIGHTIEST);
        rises
    }
}
