//! All that is known of a subject at the moment of a list.

use std::borrow::Cow;

use super::Task;
use super::neighbours::{Crowd, NeighbourScores};
use super::own::{OwnItem, own_items};
use crate::data::interactions::{
    History, Interaction, Interactions, LiveInteractions, OwnedHistory, Trends,
};
use crate::math::{Item, Slots, User};
use crate::rank::live_blend::trend_change;
use crate::retrieve::{ItemMask, Retriever};
use crate::score::{Blend, Query, Subject};

/// Only so many of a user's latest events are read, so that a list's cost has a bound: for their
/// own items, and by the first stage.
const OWN_EVENTS: usize = 1024;
const FIRST_STAGE_EVENTS: usize = 100;
/// First-stage scores count from their mean over this many trending items, which no filter changes.
const REFERENCE_ITEMS: usize = 16;

/// What a blend makes of a subject.
pub(in crate::rank) struct FirstStageQuery<'a> {
    pub blend: &'a Blend,
    pub query: Query,
}

impl<'a> FirstStageQuery<'a> {
    /// `None` for a subject that the blend knows nothing of.
    pub fn new(blend: &'a Blend, subject: &Subject) -> Option<Self> {
        let query = |subject: &Subject| blend.summed(subject, false, &mut blend.scratch());
        blend.is_personal(subject).then(|| Self { blend, query: Self::with_latest(subject, query) })
    }

    /// Calls `work` with the subject as the first stage sees it.
    pub fn with_latest<T>(subject: &Subject, work: impl FnOnce(&Subject) -> T) -> T {
        let added = &subject.added[subject.added.len().saturating_sub(FIRST_STAGE_EVENTS)..];
        if subject.history.liked.len() <= FIRST_STAGE_EVENTS {
            return work(&Subject { added, ..*subject });
        }
        let latest = OwnedHistory::of(&subject.history.latest(FIRST_STAGE_EVENTS));
        work(&Subject { history: latest.view(), added, ..*subject })
    }

    /// The scores of a few items, with the trends of `live`. One that is newer than the model
    /// scores 0.
    pub fn scores(&self, items: &[Item], live: Option<&LiveInteractions>) -> Vec<f32> {
        let Self { blend, query } = self;
        let Some(live) = live else { return blend.query_scores(query, items) };
        let held: Vec<Item> = items.iter().copied().filter(|&item| blend.has_item(item)).collect();
        let mut scores = blend.query_scores(query, &held).into_iter();
        let score = |&item: &Item| {
            let held = blend.has_item(item).then(|| scores.next()).flatten();
            held.map_or(0.0, |score| score + trend_change(blend, live, item))
        };
        items.iter().map(score).collect()
    }

    /// The query that finds candidates, which are new to the subject, in one pass with others'
    /// queries.
    pub fn for_unseen(&self, subject: &Subject) -> Query {
        let mut query = self.query.clone();
        let mut moved: Vec<Item> = subject
            .added
            .iter()
            .map(|event| event.item)
            .chain(subject.disliked.iter().copied())
            .collect();
        moved.sort_unstable();
        moved.dedup();
        for seen in [subject.history.liked, subject.history.rejected, &moved] {
            if !seen.is_empty() {
                query.leave_out(seen.iter().copied());
            }
        }
        query
    }
}

pub(in crate::rank) struct Profile<'a> {
    pub(super) task: Task,
    pub(super) crowd: Crowd<'a>,
    pub(super) user: Option<User>,
    /// The moment that ages count from.
    pub(super) now: i64,
    /// Numbers the user's own items, and after them those that neighbours bring.
    pub(super) slots: Slots,
    pub(super) own: Vec<OwnItem>,
    pub(super) visits: f32,
    pub(super) neighbour_scores: Vec<NeighbourScores>,
    /// The highest of each among items that are not the user's.
    pub(super) best: NeighbourScores,
    pub(super) unseen: ItemMask,
    pub(super) first_stage: Option<FirstStageQuery<'a>>,
    pub(super) reference: f32,
}

impl<'a> Profile<'a> {
    /// Reads nothing of `interactions` that came after the moment of `trends`, which they must
    /// have.
    pub fn new(
        (interactions, trends): (&'a Interactions, &'a Trends),
        subject: &Subject,
        task: Task,
        first_stage: Option<FirstStageQuery<'a>>,
    ) -> Self {
        Self::live((interactions, trends, None), subject, task, first_stage)
    }

    /// With `live`, the `trends` are its own.
    pub fn live(
        (interactions, trends, live): (&'a Interactions, &'a Trends, Option<&'a LiveInteractions>),
        subject: &Subject,
        task: Task,
        first_stage: Option<FirstStageQuery<'a>>,
    ) -> Self {
        let positives = &interactions.events.as_ref().expect("trends come of events").positives;
        let crowd = Crowd { interactions, positives, trends, live };
        let events = latest_events(subject);
        let last = events.last().map_or(trends.present, |event| event.time);
        let now = match task {
            Task::Period => last.max(subject.time.unwrap_or(trends.present)),
            Task::Next => last,
        };

        let mut slots = Slots::new(trends.items.len());
        let (own, visits) = own_items(&events, now, trends.horizon, &mut slots);
        let neighbour_scores = crowd.scores(task, subject.user, &own, &mut slots);
        let best = neighbour_scores[own.len()..]
            .iter()
            .fold(NeighbourScores::default(), NeighbourScores::max);

        let History { liked, rejected, .. } = subject.history;
        let held = [liked, rejected, subject.disliked, subject.disliked_new]
            .into_iter()
            .flatten()
            .copied();
        let unseen = ItemMask::these(
            trends.items.len(),
            held.chain(subject.added.iter().chain(subject.added_new).map(|event| event.item)),
        );
        let reference = first_stage.as_ref().map_or(0.0, |first| {
            let open = trends
                .catalogue()
                .filter(|&item| unseen.allows(item) && first.blend.describes(item));
            let scores = first.scores(&Vec::from_iter(open.take(REFERENCE_ITEMS)), live);
            scores.iter().sum::<f32>() / scores.len().max(1) as f32
        });
        Self {
            task,
            crowd,
            user: subject.user,
            now,
            slots,
            own,
            visits,
            neighbour_scores,
            best,
            unseen,
            first_stage,
            reference,
        }
    }

    /// The first stage's best so many among the new items that `mask` allows. `retriever` is its
    /// blend's.
    pub fn first_stage_candidates(
        &self,
        retriever: &Retriever,
        count: usize,
        mask: Option<&ItemMask>,
        exact: bool,
    ) -> Vec<(Item, f32)> {
        let Some(first) = &self.first_stage else { return Vec::new() };
        let both = mask.map(|mask| self.unseen.clone().and(mask.clone()));
        retriever
            .top_of_queries(
                [first.query.clone()].into_iter(),
                count,
                both.as_ref().or(Some(&self.unseen)),
                exact,
            )
            .remove(0)
    }
}

/// The subject's latest positives that stand, the oldest first.
fn latest_events<'s>(subject: &Subject<'s>) -> Cow<'s, [Interaction]> {
    let mut events = subject.history.latest(OWN_EVENTS);
    if subject.has_moved() || !subject.added_new.is_empty() {
        let events = events.to_mut();
        events.retain(|event| !subject.disliked.contains(&event.item));
        events.extend(subject.added.iter().chain(subject.added_new));
        events.sort_by_key(|event| event.time);
        events.drain(..events.len().saturating_sub(OWN_EVENTS));
    }
    events
}
