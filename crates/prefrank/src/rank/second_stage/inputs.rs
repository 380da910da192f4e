//! The named inputs of a candidate. Training and answering both make them here.

use super::Task;
use super::neighbours::NeighbourScores;
use super::own::OwnItem;
use super::profile::Profile;
use crate::data::interactions::ItemTrend;
use crate::math::simd::vectorized;
use crate::math::{Item, fast_ln_1p as ln};
use crate::rank::inputs::{DenseInputs, flag};

/// Scores count from that of an item with the trend of this place, and no tie to the user.
const BASELINE_PLACE: usize = 50;

/// What is known of one candidate, by source.
#[derive(Clone, Copy, Default)]
pub(super) struct CandidateFacts {
    pub trend: ItemTrend,
    pub own: OwnItem,
    pub near: NeighbourScores,
    /// Its first-stage score above the reference.
    pub first_stage: f32,
}

impl CandidateFacts {
    /// Whether only its attributes speak for it.
    pub fn is_cold(&self) -> bool {
        self.trend.users == 0 && self.own.events == 0.0 && self.first_stage != 0.0
    }
}

/// What is the same for all candidates.
struct SubjectFacts {
    items: f32,
    visits: f32,
    repeat_rate: f32,
    first_age: f32,
    last_age: f32,
    activity: f32,
    /// Of the last item, and the mean of the latest ones.
    last_trend: ItemTrend,
    popularity: f32,
    best: NeighbourScores,
    /// How far the list's moment is after the trends', in horizons.
    staleness: f32,
}

/// A sum on a scale where the best new item's is about 3.
#[inline(always)]
fn relative(sum: f32, best: f32) -> f32 {
    ln(sum * (20.0 / best.max(1e-9)))
}

macro_rules! inputs {
    (|$it:ident, $user:ident| $($name:literal => $value:expr,)*) => {
        /// A model file keeps them, so each keeps its place and its meaning.
        pub(super) const NAMES: &[&str] = &[$($name),*];

        fn columns(candidates: &[CandidateFacts], $user: &SubjectFacts) -> DenseInputs {
            let mut values = vec![0.0; NAMES.len() * candidates.len()];
            let mut columns = values.chunks_mut(candidates.len().max(1));
            vectorized!(_ => {$(
                #[allow(unused_variables)]
                for (value, $it) in columns.next().unwrap_or_default().iter_mut().zip(candidates) {
                    *value = $value;
                }
            )*});
            DenseInputs { items: candidates.len(), values }
        }
    };
}

inputs! { |it, user|
    "first_stage_score" => it.first_stage,

    "item_share_in_a_32nd_of_a_horizon" => it.trend.shares[0],
    "item_share_in_an_8th_of_a_horizon" => it.trend.shares[1],
    "item_share_in_half_a_horizon" => it.trend.shares[2],
    "item_share_in_2_horizons" => it.trend.shares[3],
    "item_share_in_8_horizons" => it.trend.shares[4],
    "item_share_in_32_horizons" => it.trend.shares[5],
    "item_trend" => it.trend.expected,
    "item_share_among_users" => it.trend.among_users,
    "item_share_among_newcomers" => it.trend.among_newcomers,
    "item_popularity" => it.trend.popularity,
    "item_age_in_events" => it.trend.age,
    "item_age" => it.trend.clock_age,
    "item_events_since_last" => it.trend.idle,
    "item_repeat_rate" => it.trend.repeat_rate,
    "item_is_new" => flag(it.trend.users == 0),

    "user_is_new" => flag(user.items == 0.0),
    "user_items" => ln(user.items),
    "user_visits" => ln(user.visits),
    "user_repeat_rate" => user.repeat_rate,
    "user_time_since_first" => ln(user.first_age),
    "user_time_since_last" => ln(32.0 * user.last_age),
    "user_activity" => ln(user.activity),
    "user_items_popularity" => user.popularity,
    "last_item_popularity" => user.last_trend.popularity,
    "last_item_repeat_rate" => user.last_trend.repeat_rate,
    "best_transition" => ln(100.0 * user.best.after),
    "best_user_knn" => ln(100.0 * user.best.users),
    "time_since_trends" => ln(user.staleness),

    "user_knn" => relative(it.near.users, user.best.users),
    "user_knn_lately" => relative(it.near.users_lately, user.best.users_lately),
    "user_knn_over_popularity" => ln(2000.0 * it.near.users / (1.0 + it.trend.users as f32).sqrt()),
    "session_knn" => relative(it.near.sessions, user.best.sessions),
    "session_knn_lately" => relative(it.near.sessions_lately, user.best.sessions_lately),
    "session_knn_sum" => ln(500.0 * it.near.sessions),
    "follows_last_item" => ln(200.0 * it.near.after),
    "precedes_last_item" => ln(200.0 * it.near.before),
    "near_last_item" => ln(200.0 * it.near.around),
    "near_earlier_items" => ln(200.0 * it.near.around_earlier),

    "pair_is_known" => flag(it.own.events > 0.0),
    "pair_events" => ln(it.own.events),
    "pair_visits" => ln(it.own.visits),
    "pair_weight" => ln(it.own.weight),
    "pair_visits_in_a_horizon" => ln(4.0 * it.own.by_time[0]),
    "pair_visits_in_4_horizons" => ln(4.0 * it.own.by_time[1]),
    "pair_visits_in_16_horizons" => ln(4.0 * it.own.by_time[2]),
    "pair_in_last_2_visits" => ln(4.0 * it.own.by_visits[0]),
    "pair_in_last_7_visits" => ln(4.0 * it.own.by_visits[1]),
    "pair_in_last_33_visits" => ln(4.0 * it.own.by_visits[2]),
    "pair_visits_since_last" => ln(it.own.last_visit),
    "pair_in_last_visit" => flag(it.own.last_visit == 1.0),
    "pair_in_visit_before" => flag(it.own.last_visit == 2.0),
    "pair_in_first_visit" => flag(it.own.first_visit == user.visits.max(1.0)),
    "pair_time_since_last" => ln(32.0 * it.own.last_age),
    "pair_time_since_first" => ln(it.own.first_age),
    "pair_usual_gap" => ln(8.0 * it.own.gap()),
    "pair_overdue" =>
        flag(it.own.visits > 1.0) * ln((it.own.last_age + 0.5) / (it.own.gap() + 0.05)),
    "pair_share_of_visits" => it.own.visits / (user.visits + 1.0),
    "pair_share_since_first" => it.own.visits / (it.own.first_visit + 1.0),
}

/// The place of the first stage's score. No input says whether there is one: the networks would
/// then learn the few periods after the cut apart from the rest, and answer as if those always came
/// again.
pub(super) const FIRST_STAGE_INPUT: usize = 0;

impl Profile<'_> {
    /// Each item's score in the first stage, or else its trend.
    pub(super) fn first_stage_scores(&self, items: &[Item]) -> Vec<f32> {
        match &self.first_stage {
            Some(first) => first.scores(items, self.crowd.live),
            None => items.iter().map(|&item| self.crowd.trends.score(item)).collect(),
        }
    }

    /// Whether the first stage's score of an item is an input. Over a period a user's own items
    /// have better ones, and it has learnt those by heart.
    pub(super) fn reads_first_stage(&self, item: Item) -> bool {
        self.first_stage.as_ref().is_some_and(|first| {
            (self.task == Task::Next || self.unseen.allows(item)) && first.blend.describes(item)
        })
    }

    /// `scores` are the items' [in the first stage](Self::first_stage_scores).
    pub(super) fn facts(&self, items: &[Item], scores: &[f32]) -> Vec<CandidateFacts> {
        let facts = |(&item, &score): (&Item, &f32)| {
            let slot = self.slots.get(item.0);
            CandidateFacts {
                trend: self.crowd.trends.items[item.at()],
                own: slot.and_then(|at| self.own.get(at)).copied().unwrap_or_default(),
                near: slot.map(|at| self.neighbour_scores[at]).unwrap_or_default(),
                first_stage: if self.reads_first_stage(item) {
                    score - self.reference
                } else {
                    0.0
                },
            }
        };
        let mut all = Vec::with_capacity(items.len() + 1);
        all.extend(items.iter().zip(scores).map(facts));
        all
    }

    /// The candidate whose score is 0.
    pub(super) fn baseline(&self) -> CandidateFacts {
        let trends = self.crowd.trends;
        let last = trends.order(0).take(BASELINE_PLACE).last();
        CandidateFacts {
            trend: last.map(|item| trends.items[item.at()]).unwrap_or_default(),
            ..CandidateFacts::default()
        }
    }

    pub(super) fn inputs(&self, candidates: &[CandidateFacts]) -> DenseInputs {
        let Self { own, crowd, .. } = self;
        let trend = |own: &OwnItem| &crowd.trends.items[own.item.at()];
        let (items, latest) = (own.len() as f32, &own[..own.len().min(50)]);
        let (pair_visits, activity, first_age) =
            own.iter().fold((0.0, 0.0, 0.0f32), |sums, own| {
                (sums.0 + own.visits, sums.1 + own.by_time[0], sums.2.max(own.first_age))
            });
        let ahead = self.now.saturating_sub(crowd.trends.present).max(0) as f32;
        let subject = SubjectFacts {
            items,
            visits: self.visits,
            repeat_rate: (pair_visits - items) / pair_visits.max(1.0),
            first_age,
            last_age: own.first().map_or(0.0, |own| own.last_age),
            activity,
            last_trend: own.first().map(trend).copied().unwrap_or_default(),
            popularity: latest.iter().map(|own| trend(own).popularity).sum::<f32>()
                / latest.len().max(1) as f32,
            best: self.best,
            staleness: ahead / crowd.trends.horizon,
        };
        columns(candidates, &subject)
    }
}
