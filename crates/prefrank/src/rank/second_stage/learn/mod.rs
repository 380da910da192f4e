//! Fitting the second stage as it will be asked: lists at many past moments, strangers' and repeats
//! too.

mod example;
mod judge;
mod periods;
mod replay;

use std::iter::repeat;

use rayon::prelude::*;

pub(crate) use periods::Periods;

use super::{Ensemble, NETWORK, NETWORKS, Route, SecondStage, Segment, Task};
use crate::data::feature::Term;
use crate::data::interactions::Interactions;
use crate::math::User;
use crate::rank::network::{NetworkTrainer, Scaling};
use crate::score::Blend;
use crate::{Observer, Result};
use example::{CUT, PastList};
use replay::{Moment, PastLists};

/// The lists for a period and for the next event: where users return, and where they come once.
/// Half as many lost up to 2% on the earlier periods of public logs.
const LISTS: [[usize; 2]; 2] = [[16_000, 4000], [1500, 16_000]];
/// The least share of a period's lists from after the cut, where the first stage is an input. The
/// rest show other weeks and seasons. The next event depends little on those, so all of its lists
/// are from there.
const LEAST_AFTER_CUT: f32 = 1.0 / 3.0;
/// Fewer lists than this are not learnt from.
const LEAST_LISTS: usize = 300;
/// Inputs are scaled by this many lists, and by no smaller deviation than this.
const SCALING_LISTS: usize = 1000;
const LEAST_DEVIATION: f32 = 0.1;

/// A user's attributes, and the context of their event at a time.
type Describe<'a> = dyn Fn(User, i64) -> (Vec<Term>, Vec<Term>) + Sync + 'a;

/// What a second stage is fitted from.
pub(crate) struct SecondStageTrainer<'a> {
    /// All events, with nothing undone after the first moment.
    pub replay: &'a Interactions,
    /// In seconds.
    pub horizon: u64,
    /// Fitted up to the periods' cut or, without periods, on all but each user's last events.
    pub blend: &'a Blend,
    pub periods: Option<Periods>,
    /// Whether few users come back after their first visit.
    pub come_once: bool,
    pub repeats_matter: bool,
    /// Whether only the first stage knows of contexts, users' attributes or new items.
    pub needs_first_stage: bool,
    pub describe: &'a Describe<'a>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
}

impl SecondStageTrainer<'_> {
    /// Whether so many events could give the lists that it takes.
    pub fn has_enough(replay: &Interactions) -> bool {
        replay.positives() >= 4 * LEAST_LISTS
    }

    /// `None` if it helps no segment.
    pub fn fit(&self) -> Result<Option<SecondStage>> {
        let mut stage = SecondStage { routes: Vec::new(), ensembles: Vec::new(), debias: 0.0 };
        let mut said = Vec::new();
        let tasks = [
            (Task::Period, &[Segment::Strangers, Segment::Returning][..]),
            (Task::Next, &[Segment::Live]),
        ];
        for ((task, segments), mut lists) in tasks.into_iter().zip(self.lists()?) {
            if lists.with_hits.len() < LEAST_LISTS {
                continue;
            }
            let mut ensemble = self.train(task, &mut lists.with_hits)?;
            for &segment in segments
                .iter()
                .filter(|&&segment| !(self.come_once && segment == Segment::Returning))
            {
                // Networks that never saw a list without the first stage cannot be asked without
                // it.
                let needed = self.needs_first_stage || self.periods.is_none();
                let Some(route) = ensemble.judge(&lists, segment, self.repeats_matter, needed)
                else {
                    continue;
                };
                let ([with, without], helps) = (route.figures, route.serves.contains(&true));
                let kept = match route.serves {
                    [true, true] => "",
                    [true, false] => ", kept for new items",
                    [false, true] => ", kept for lists with seen items",
                    [false, false] => ", not kept",
                };
                said.push(format!("{} {with:.4} against {without:.4}{kept}", segment.name()));
                if helps && self.come_once && segment == Segment::Live {
                    stage.routes.push(Route { segment: Segment::Returning, ..route });
                }
                stage.routes.extend(helps.then_some(route));
            }
            if stage.routes.iter().any(|route| route.task == task) {
                ensemble.weightiest = ensemble.weigh_inputs(&lists.with_hits);
                stage.ensembles.push(ensemble);
            }
        }
        if !said.is_empty() {
            self.observer.notice(&format!(
                "NDCG@{CUT} on validation with a second stage: {}",
                said.join("; ")
            ));
        }
        Ok((!stage.routes.is_empty()).then_some(stage))
    }

    /// For a period, and for the next event.
    fn lists(&self) -> Result<[PastLists; 2]> {
        let [for_period, for_next] = LISTS[usize::from(self.come_once)];

        let Some(periods) = self.periods else {
            return Ok([
                PastLists::default(),
                Moment::new(self, None, true).lists(Task::Next, for_next)?,
            ]);
        };
        let [after, before] = periods.moments();

        let natural = after.len() as f32 / (after.len() + before.len()) as f32;
        let wanted = |lists: usize, least_after_cut: f32, is_after_cut: bool| {
            let share = natural.max(least_after_cut);
            (lists as f32
                * if is_after_cut {
                    share / after.len() as f32
                } else {
                    (1.0 - share) / before.len() as f32
                })
            .ceil() as usize
        };
        let lists = |(&time, is_after_cut): (&i64, bool)| {
            let moment = Moment::new(self, Some(time), is_after_cut);
            Ok([
                moment.lists(Task::Period, wanted(for_period, LEAST_AFTER_CUT, is_after_cut))?,
                moment.lists(Task::Next, wanted(for_next, 1.0, is_after_cut))?,
            ])
        };
        let moments: Vec<_> =
            after.iter().zip(repeat(true)).chain(before.iter().zip(repeat(false))).collect();
        let lists: Vec<_> =
            moments.into_par_iter().with_max_len(1).map(lists).collect::<Result<_>>()?;
        Ok(lists.into_iter().fold(Default::default(), |[a, b], [c, d]| [a.joined(c), b.joined(d)]))
    }

    fn train(&self, task: Task, lists: &mut [PastList]) -> Result<Ensemble> {
        let scaling = Scaling::learn(
            lists.iter().step_by(lists.len().div_ceil(SCALING_LISTS)).map(PastList::dense),
            LEAST_DEVIATION,
        );
        lists.par_iter_mut().for_each(|list| list.scale(&scaling));
        let lists = &*lists;
        let train = |number| {
            let (held_out, training) =
                lists.iter().partition(|list| list.user as usize % NETWORKS == number);
            NetworkTrainer { recipe: &NETWORK, number, training, held_out }.train(
                scaling.width(),
                self.seed,
                self.observer,
            )
        };
        let networks =
            (0..NETWORKS).into_par_iter().with_max_len(1).map(train).collect::<Result<_>>()?;
        Ok(Ensemble { task, weightiest: Vec::new(), scaling, networks })
    }
}
