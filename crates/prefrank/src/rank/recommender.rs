//! The one way from subjects to their lists: the first stage, and then the second where it applies.

use std::convert::Infallible;

use rayon::prelude::*;

use super::ScoreScale;
use super::live_blend::LiveBlend;
use super::second_stage::{
    Contributions, FIRST_STAGE_CANDIDATES, FirstStageQuery, Profile, Route, SecondStage,
};
use crate::Result;
use crate::data::interactions::{LiveInteractions, Trends};
use crate::math::Item;
use crate::retrieve::{DeviceIndex, Lists, Retriever, Scope, in_two_ways};
use crate::score::{Query, SparseSum, Subject};

/// Subjects whose first-stage candidates are sought in one pass over the items.
const BATCH: usize = 32;
/// A longer history is quicker left out by a mask, in a pass of its own.
const LONG_HISTORY: usize = 1000;

#[derive(Clone, Copy)]
pub(crate) struct Recommender<'a> {
    pub retriever: &'a Retriever,
    second_stage: Option<(&'a SecondStage, &'a Trends)>,
    /// Whether lists may hold seen items.
    include_seen: bool,
    live: Option<&'a LiveInteractions>,
}

impl<'a> Recommender<'a> {
    pub fn new(
        retriever: &'a Retriever,
        second_stage: Option<&'a SecondStage>,
        include_seen: bool,
    ) -> Self {
        let trends = || retriever.blend.interactions.trends();
        Self {
            retriever,
            include_seen,
            live: None,
            second_stage: second_stage.and_then(|stage| Some((stage, &**trends()?))),
        }
    }

    /// With what everyone has done since the model.
    pub fn following(self, live: Option<&'a LiveInteractions>) -> Self {
        let trends = live.and_then(LiveInteractions::trends);
        let second_stage = self.second_stage.map(|(stage, held)| (stage, trends.unwrap_or(held)));
        Self { second_stage, live, ..self }
    }

    /// That of a subject's scores.
    pub fn scale(&self, subject: &Subject) -> ScoreScale {
        let blend = &self.retriever.blend;
        if self.reranks(subject) {
            return ScoreScale::LOG_ODDS;
        } else if blend.is_personal(subject) {
            return ScoreScale::of_blend(blend);
        }
        // A trend's score is a share of the best item's log rate.
        let trends =
            blend.trends().map(|held| self.live.and_then(|live| live.trends()).unwrap_or(held));
        trends.map_or(ScoreScale::Count, |trends| ScoreScale::Logarithmic(trends.best.expected))
    }

    /// The first stage's scores of a few items, seen or not.
    pub fn blend_scores(
        &self,
        subject: &Subject,
        items: &[Item],
        scratch: &mut SparseSum,
    ) -> Vec<f32> {
        match self.live_blend() {
            Some(blend) => blend.scores(subject, items, scratch),
            None => self.retriever.scores(subject, items, scratch),
        }
    }

    fn live_blend(&self) -> Option<LiveBlend<'a>> {
        self.live
            .filter(|live| live.has_moved)
            .map(|live| LiveBlend { retriever: self.retriever, live })
    }

    /// Whether the second stage makes this subject's list.
    pub fn reranks(&self, subject: &Subject) -> bool {
        self.route(subject).is_some()
    }

    /// Each subject's `k` best items: through the index if there is one, unless `exact`.
    pub fn top(&self, subjects: &[Subject], k: usize, scope: Scope, exact: bool) -> Lists {
        let (wanted, k) = (k, with_room(subjects, k));
        let search = |queries: Vec<Query>| {
            Ok::<_, Infallible>(self.retriever.top_of_queries(
                queries.into_iter(),
                FIRST_STAGE_CANDIDATES,
                scope.mask,
                exact,
            ))
        };
        let batch = |subjects: &[Subject]| {
            let Ok(lists) = self.reranked(subjects, k, (scope, exact), search);
            lists
        };
        let reranked = |subjects: &[Subject]| {
            let size = BATCH.min(subjects.len().div_ceil(rayon::current_num_threads()));
            Ok::<_, Infallible>(subjects.par_chunks(size).flat_map_iter(batch).collect())
        };
        let plain = |subjects: &[Subject]| {
            Ok(match self.live_blend() {
                Some(blend) => {
                    subjects.par_iter().map(|it| blend.top(it, k, scope, exact)).collect()
                }
                None => self.retriever.search(subjects, k, scope, exact),
            })
        };
        let Ok(lists) = in_two_ways(subjects, |subject| self.reranks(subject), reranked, plain);
        without_selves(subjects, lists, wanted)
    }

    /// The lists of an exact search, with the first stage on a device.
    pub fn top_on(
        &self,
        index: &DeviceIndex,
        subjects: &[Subject],
        k: usize,
        scope: Scope,
    ) -> Result<Lists> {
        let (wanted, k) = (k, with_room(subjects, k));
        let search = |queries: Vec<Query>| index.top_of_queries(&queries, FIRST_STAGE_CANDIDATES);
        let reranked = |subjects: &[Subject]| -> Result<Lists> {
            let mut lists = Vec::with_capacity(subjects.len());
            for batch in subjects.chunks(index.batch_size()) {
                lists.extend(self.reranked(batch, k, (scope, true), search)?);
            }
            Ok(lists)
        };
        let plain = |subjects: &[Subject]| index.top(subjects, k);
        let lists = in_two_ways(subjects, |subject| self.reranks(subject), reranked, plain)?;
        Ok(without_selves(subjects, lists, wanted))
    }

    /// The scores of a few items, seen or not, as the subject's list has them.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        match self.profile(subject, self.first_stage(subject)) {
            Some((stage, profile)) => stage.scores(&profile, items),
            None => self.blend_scores(subject, items, scratch),
        }
    }

    /// The parts of an item's score, if it comes from the second stage.
    pub fn contributions(&self, subject: &Subject, item: Item) -> Option<Contributions> {
        self.profile(subject, self.first_stage(subject))
            .map(|(stage, profile)| stage.contributions(&profile, item))
    }

    /// Calls `work` with the subject as the first stage sees it, when a second one follows.
    pub fn with_latest<T>(subject: &Subject, work: impl FnOnce(&Subject) -> T) -> T {
        FirstStageQuery::with_latest(subject, work)
    }

    fn route(&self, subject: &Subject) -> Option<&'a Route> {
        let ((stage, trends), are_live) =
            (self.second_stage?, self.live.is_some_and(|live| live.latest.is_some()));
        stage.route(subject, self.include_seen, (trends, are_live))
    }

    fn first_stage(&self, subject: &Subject) -> Option<FirstStageQuery<'a>> {
        self.route(subject).filter(|route| route.reads_first_stage)?;
        FirstStageQuery::new(&self.retriever.blend, subject)
    }

    fn profile(
        &self,
        subject: &Subject,
        first_stage: Option<FirstStageQuery<'a>>,
    ) -> Option<(&'a SecondStage, Profile<'a>)> {
        let ((stage, trends), route) = self.second_stage.zip(self.route(subject))?;
        Some((
            stage,
            Profile::live(
                (&self.retriever.blend.interactions, trends, self.live),
                subject,
                route.task,
                first_stage,
            ),
        ))
    }

    /// The lists of subjects that all have a route. `search` finds the first stage's candidates.
    fn reranked<E>(
        &self,
        subjects: &[Subject],
        k: usize,
        (scope, exact): (Scope, bool),
        search: impl FnOnce(Vec<Query>) -> Result<Lists, E>,
    ) -> Result<Lists, E> {
        let for_unseen = |first: &Option<FirstStageQuery>, subject: &Subject| {
            first
                .as_ref()
                .filter(|_| !scope.only_seen && subject.history.len() <= LONG_HISTORY)
                .map(|first| first.for_unseen(subject))
        };
        let firsts: Vec<_> = subjects
            .par_iter()
            .with_min_len(BATCH)
            .map(|subject| self.first_stage(subject))
            .collect();
        let queries: Vec<Option<Query>> = firsts
            .iter()
            .zip(subjects)
            .map(|(first, subject)| for_unseen(first, subject))
            .collect();
        let asked: Vec<bool> = queries.iter().map(Option::is_some).collect();
        let queries: Vec<Query> = queries.into_iter().flatten().collect();
        let mut found = if queries.is_empty() { Vec::new() } else { search(queries)? }.into_iter();
        let found: Vec<_> =
            asked.into_iter().map(|asked| asked.then(|| found.next()).flatten()).collect();

        let list = |((subject, first), mut found): ((&Subject, _), Option<Vec<_>>)| {
            let (stage, profile) = self.profile(subject, first).expect("it has a route");
            let first_stage = |count| {
                let alone =
                    || profile.first_stage_candidates(self.retriever, count, scope.mask, exact);
                if scope.only_seen { Vec::new() } else { found.take().unwrap_or_else(alone) }
            };
            let mut list = stage.top(&profile, k, scope, first_stage);
            self.fill_up(&mut list, subject, k, scope);
            list
        };
        Ok(subjects.par_iter().zip(firsts).zip(found).with_min_len(BATCH).map(list).collect())
    }

    /// Ends a list that ran out of candidates with what else `scope` allows, in the order of the
    /// trends: items that were disliked, liked long ago, or never liked.
    fn fill_up(&self, list: &mut Vec<(Item, f32)>, subject: &Subject, k: usize, scope: Scope) {
        let Some((_, trends)) = self.second_stage.filter(|_| list.len() < k) else { return };
        let mut placed: Vec<Item> = list.iter().map(|entry| entry.0).collect();
        placed.sort_unstable();
        let score = list.last().map_or(0.0, |last| last.1 - 1.0);
        let seen = if scope.include_seen { Vec::new() } else { subject.seen() };
        let is_open = |item: &Item| {
            scope.allows(*item)
                && seen.binary_search(item).is_err()
                && placed.binary_search(item).is_err()
        };
        let (own, all) = (
            scope.only_seen.then(|| subject.liked()),
            (!scope.only_seen).then(|| trends.catalogue()),
        );
        let items = own.into_iter().flatten().chain(all.into_iter().flatten());
        list.extend(items.filter(is_open).take(k - placed.len()).map(|item| (item, score)));
    }
}

/// `k`, and a place more if some list may hold its own user.
fn with_room(subjects: &[Subject], k: usize) -> usize {
    k.saturating_add(usize::from(subjects.iter().any(|subject| subject.itself.is_some())))
}

fn without_selves(subjects: &[Subject], mut lists: Lists, k: usize) -> Lists {
    for (list, subject) in lists.iter_mut().zip(subjects) {
        list.retain(|entry| subject.itself != Some(entry.0));
        list.truncate(k);
    }
    lists
}
