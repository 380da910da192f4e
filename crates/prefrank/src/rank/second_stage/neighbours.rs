//! What other users did around a user's items, looked up when a list is made. Nothing is fitted, so
//! it is as fresh as the events, and can be replayed to any moment.
//!
//! The sums are those of user-based and session-based kNN (Ludewig and Jannach 2018), and counts of
//! transitions. The limits were chosen on the earlier periods of six public logs.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::Task;
use super::own::OwnItem;
use crate::data::interactions::{Interaction, Interactions, LiveInteractions, Occurrence, Trends};
use crate::math::rows::prefetch_row;
use crate::math::{Csr, Item, Slots, User};

/// The user's latest items that neighbours are sought by.
const SOURCES: usize = 50;
/// The occurrences of those that are read: in all, and of any one.
const OCCURRENCES: usize = 4000;
const OCCURRENCES_EACH: usize = 500;
/// The more, the shorter their histories are.
const NEIGHBOURS: RangeInclusive<usize> = 64..=160;
/// The latest events of a neighbour that count, and those to either side of where the two met.
const NEIGHBOUR_EVENTS: usize = 64;
const REACH: usize = 10;
/// Transitions are counted from this many of the latest items, over so many occurrences of the
/// last: for a period, and for the next event.
const TRANSITION_SOURCES: usize = 3;
const TRANSITIONS: [usize; 2] = [200, 800];
const TRANSITION_STEPS: usize = 4;

/// How strongly other users tie an item to this one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct NeighbourScores {
    /// Among the latest events of users with the same items, and that faded by age.
    pub users: f32,
    pub users_lately: f32,
    /// Near where others met the latest items, and that faded by age.
    pub sessions: f32,
    pub sessions_lately: f32,
    /// How often it comes right after the last item, right before it, and a few steps from it.
    pub after: f32,
    pub before: f32,
    pub around: f32,
    /// How often it comes near the two items before the last.
    pub around_earlier: f32,
}

impl NeighbourScores {
    pub fn max(self, other: &Self) -> Self {
        Self {
            users: self.users.max(other.users),
            users_lately: self.users_lately.max(other.users_lately),
            sessions: self.sessions.max(other.sessions),
            sessions_lately: self.sessions_lately.max(other.sessions_lately),
            after: self.after.max(other.after),
            before: self.before.max(other.before),
            around: self.around.max(other.around),
            around_earlier: self.around_earlier.max(other.around_earlier),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Neighbour {
    /// Of the latest item that the two share.
    met: Occurrence,
    /// By all shared items, and by the latest ones.
    similarity: [f32; 2],
}

/// Everyone's positives up to the moment of `trends`.
#[derive(Clone, Copy)]
pub(super) struct Crowd<'a> {
    pub interactions: &'a Interactions,
    pub positives: &'a Csr<Interaction>,
    pub trends: &'a Trends,
    /// The positives that have come since, which those trends then count too.
    pub live: Option<&'a LiveInteractions>,
}

impl<'a> Crowd<'a> {
    fn events(self, user: User) -> &'a [Interaction] {
        let held = || &self.positives.row(user.at())[..self.trends.lengths[user.at()] as usize];
        self.live.and_then(|live| live.positives(user)).unwrap_or_else(held)
    }

    fn latest(self, item: Item, count: usize) -> Cow<'a, [Occurrence]> {
        let by_item = &self.interactions.timeline().by_item;
        let last = |all: &'a [Occurrence], count: usize| &all[all.len().saturating_sub(count)..];
        let Some(live) = self.live else {
            let happened = self.trends.items[item.at()].events as usize;
            return last(&by_item.row(item.at())[..happened], count).into();
        };
        let new = last(live.occurrences(item), count);
        let held = if item.at() < by_item.len() { by_item.row(item.at()) } else { &[] };
        let mut both: Cow<[_]> = match [last(held, count - new.len()), new] {
            [all, []] | [[], all] => all.into(),
            both => both.concat().into(),
        };
        if live.has_erasures {
            both.to_mut().retain(|it| it.at < self.trends.lengths[it.user.at()]);
        }
        both
    }

    /// The user's latest items, each with the occurrences that are read and what each of those
    /// counts.
    fn sources(
        self,
        own: &[OwnItem],
    ) -> impl Iterator<Item = (Item, Cow<'a, [Occurrence]>, [f32; 2])> {
        let own = &own[..own.len().min(SOURCES)];
        let each = (OCCURRENCES / own.len().max(1)).min(OCCURRENCES_EACH);
        own.iter().map(move |own| {
            let (occurrences, back) = (self.latest(own.item, each), own.last_visit - 1.0);
            let rarity = (occurrences.len() as f32 + 2.0).sqrt().recip();
            (
                own.item,
                occurrences,
                [rarity / (1.0 + 0.05 * back).sqrt(), rarity * 0.6f32.powi(back.min(30.0) as i32)],
            )
        })
    }

    /// The scores of the items in `slots`, to which it adds those that it comes upon.
    pub fn scores(
        self,
        task: Task,
        user: Option<User>,
        own: &[OwnItem],
        slots: &mut Slots,
    ) -> Vec<NeighbourScores> {
        let mut scores = vec![NeighbourScores::default(); own.len()];
        let mut sums = ScoreSums { slots, scores: &mut scores };
        for (back, own) in own.iter().take(TRANSITION_SOURCES).enumerate() {
            let occurrences =
                self.latest(own.item, TRANSITIONS[usize::from(task == Task::Next)] >> back);
            self.add_transitions(own.item, &occurrences, back, &mut sums);
        }
        let mut neighbours = self.neighbours(user, own);
        let read: usize = neighbours
            .iter()
            .map(|it| NEIGHBOUR_EVENTS.min(self.trends.lengths[it.met.user.at()] as usize))
            .sum();
        let count = (NEIGHBOURS.start() * NEIGHBOUR_EVENTS / 2 * neighbours.len() / read.max(1))
            .clamp(*NEIGHBOURS.start(), *NEIGHBOURS.end());
        let age = |event: &Interaction| {
            self.trends.present.saturating_sub(event.time).max(0) as f32
                * self.trends.horizon.recip()
        };

        // All of their events are asked for before any is read.
        let latest = |(neighbour, weight): (Occurrence, f32)| {
            let events = self.events(neighbour.user);
            let events = &events[events.len().saturating_sub(NEIGHBOUR_EVENTS)..];
            prefetch_row(events);
            (events, weight)
        };
        for (events, weight) in Vec::from_iter(nearest(&mut neighbours, 0, count).map(latest)) {
            let weight = weight / (events.len() as f32 + 5.0).sqrt();
            for event in events {
                let of = sums.of(event.item);
                of.users += weight;
                of.users_lately += weight / (1.0 + age(event).powi(2));
            }
        }
        let around = |(neighbour, weight): (Occurrence, f32)| {
            let (events, met) = (self.events(neighbour.user), neighbour.at as usize);
            let start = met.saturating_sub(REACH);
            let events = &events[start..events.len().min(met + REACH + 1)];
            prefetch_row(events);
            (events, met - start, weight)
        };
        for (events, met, weight) in Vec::from_iter(nearest(&mut neighbours, 1, count).map(around))
        {
            let faded = (1.0 + age(&events[met])).recip();
            for at in (0..events.len()).filter(|&at| at != met) {
                let (of, weight) =
                    (sums.of(events[at].item), weight / (2 + at.abs_diff(met)) as f32);
                of.sessions += weight;
                of.sessions_lately += weight * faded;
            }
        }
        scores.truncate(slots.keys().len());
        scores
    }

    /// How much each of the user's latest items has to do with `item`: the weight of its users who
    /// liked both.
    pub fn shares(self, user: Option<User>, own: &[OwnItem], item: Item) -> Vec<(Item, f32)> {
        let likes = |other: &&Occurrence| {
            Some(other.user) != user
                && match self.live.and_then(|live| live.positives(other.user)) {
                    Some(events) => events.iter().rev().take(OCCURRENCES).any(|it| it.item == item),
                    None => {
                        self.interactions.history(other.user).liked.binary_search(&item).is_ok()
                    }
                }
        };
        let sources = self.sources(own).filter(|source| source.0 != item);
        sources
            .map(|(source, occurrences, [long, short])| {
                (source, (long + short) * occurrences.iter().filter(likes).count() as f32)
            })
            .collect()
    }

    fn neighbours(self, user: Option<User>, own: &[OwnItem]) -> Vec<Neighbour> {
        let (mut slots, mut neighbours) = (Slots::new(self.trends.lengths.len()), Vec::new());
        for (_, occurrences, weights) in self.sources(own) {
            for &met in occurrences.iter().rev().filter(|other| Some(other.user) != user) {
                // It stays only if this user is new.
                Slots::room::<Neighbour>(&mut neighbours, slots.keys().len()).met = met;
                let [long, short] = &mut neighbours[slots.of(met.user.0)].similarity;
                (*long, *short) = (*long + weights[0], *short + weights[1]);
            }
        }
        neighbours.truncate(slots.keys().len());
        for Neighbour { met, similarity: [long, short] } in &mut neighbours {
            let norm = (self.trends.lengths[met.user.at()] as f32 + 2.0).sqrt().recip();
            (*long, *short) = (*long * norm, *short * norm.sqrt());
        }
        neighbours
    }

    /// Counts the items near `source`, which is `back` items before the user's last.
    fn add_transitions(
        self,
        source: Item,
        occurrences: &[Occurrence],
        back: usize,
        sums: &mut ScoreSums,
    ) {
        let share = (occurrences.len() as f32 + 3.0).recip();
        let located: Vec<_> =
            occurrences.iter().map(|it| (self.events(it.user), it.at as usize)).collect();
        located.iter().for_each(|&(events, at)| {
            prefetch_row(
                &events[at.saturating_sub(TRANSITION_STEPS)
                    ..events.len().min(at + TRANSITION_STEPS + 1)],
            )
        });
        for (events, at) in located {
            // Events of one time have no order.
            let differs =
                |other: &&Interaction| other.item != source && other.time != events[at].time;
            for steps in 1..=TRANSITION_STEPS {
                let weight = share / steps as f32;
                if let Some(later) = events.get(at + steps).filter(differs) {
                    match (back, steps, sums.of(later.item)) {
                        (0, 1, of) => of.after += weight,
                        (0, _, of) => of.around += weight,
                        (_, _, of) => of.around_earlier += weight / back as f32,
                    }
                }
                if let Some(earlier) = events.get(at.wrapping_sub(steps)).filter(differs) {
                    match (back, steps, sums.of(earlier.item)) {
                        (0, 1, of) => of.before += weight,
                        (0, _, of) => of.around += weight,
                        (_, _, of) => of.around_earlier += 0.5 * weight / back as f32,
                    }
                }
            }
        }
    }
}

/// The `count` nearest of `neighbours` by one of their similarities, with weights that sum to 1.
fn nearest(
    neighbours: &mut [Neighbour],
    by: usize,
    count: usize,
) -> impl Iterator<Item = (Occurrence, f32)> {
    let count = neighbours.len().min(count);
    if count < neighbours.len() {
        // The bits of positive numbers order as the numbers do.
        neighbours
            .select_nth_unstable_by_key(count, |neighbour| !neighbour.similarity[by].to_bits());
    }
    let total: f32 = neighbours[..count].iter().map(|neighbour| neighbour.similarity[by]).sum();
    neighbours[..count]
        .iter()
        .map(move |neighbour| (neighbour.met, neighbour.similarity[by] / total))
}

struct ScoreSums<'a> {
    slots: &'a mut Slots,
    scores: &'a mut Vec<NeighbourScores>,
}

impl ScoreSums<'_> {
    #[inline(always)]
    fn of(&mut self, item: Item) -> &mut NeighbourScores {
        Slots::room(self.scores, self.slots.of(item.0))
    }
}
