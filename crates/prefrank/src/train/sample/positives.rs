use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::data::TrainSet;
use crate::data::feature::Term;
use crate::data::interactions::{GradedSessions, History, Interaction, Interactions};
use crate::math::random::Stream;
use crate::math::{Csr, Item, User};

/// A positive to learn from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrainingExample<'a> {
    pub user: User,
    pub item: Item,
    /// When it happened; 0 where the order of events is not learnt from.
    pub time: i64,
    pub history: History<'a>,
    /// The items of a lower grade in its session.
    pub beaten: &'a [Item],
    pub context: &'a [Term],
}

/// Names a [`TrainingExample`] in eight bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ExampleId {
    pub user: User,
    /// Its place among the sessions' positives, among all events, or else among all liked items.
    at: u32,
}

/// Draws the positives of an epoch.
pub(crate) struct Positives<'a> {
    interactions: &'a Interactions,
    sessions: Option<&'a GradedSessions>,
    /// Where each repeat is an example of its own, since it follows another past.
    events: Option<&'a Csr<Interaction>>,
    activity: f32,
}

impl<'a> Positives<'a> {
    pub fn new(train_set: &'a TrainSet, activity: f32, in_order: bool) -> Self {
        let events = train_set
            .interactions
            .events
            .as_ref()
            .filter(|_| in_order)
            .map(|events| &events.positives);
        Self {
            interactions: &train_set.interactions,
            sessions: train_set.sessions.as_ref(),
            events,
            activity,
        }
    }

    /// Where the order of events is learnt, a view is an example apart from the purchase that
    /// follows it.
    pub fn event_by_event(self) -> Self {
        Self { sessions: self.sessions.filter(|_| self.events.is_none()), ..self }
    }

    /// As many examples as there are distinct positives, user by user. A positive comes up in
    /// proportion to its weight, to within one: with few epochs that beats independent draws.
    pub fn draw(&self, stream: &mut Stream) -> Vec<ExampleId> {
        let mut total = 0.0;
        self.for_each(|_, weight| total += weight);
        let count = self.interactions.len();
        let (scale, mut carry) = (count as f64 / total, stream.random::<f64>());
        let mut ids = Vec::with_capacity(count + 1);
        self.for_each(|id, weight| {
            carry += weight * scale;
            ids.extend(std::iter::repeat_n(id, carry as usize));
            carry = carry.fract();
        });
        ids
    }

    /// [`Self::draw`], in random order.
    pub fn shuffled(&self, stream: &mut Stream) -> Vec<ExampleId> {
        let mut ids = self.draw(stream);
        ids.shuffle(stream);
        ids
    }

    /// [`Self::draw`], in runs of a user's successive positives that come in random order.
    pub fn in_runs(&self, length: usize, stream: &mut Stream) -> Vec<ExampleId> {
        let mut ids = self.draw(stream);
        let users = ids.par_chunk_by_mut(|a, b| a.user == b.user);
        users.for_each(|own| own.sort_by_cached_key(|&id| self.example(id).time));
        let (first, rest) = ids.split_at(stream.random_range(0..length).min(ids.len()));
        let mut runs: Vec<&[ExampleId]> = rest.chunks(length).chain([first]).collect();
        runs.shuffle(stream);
        runs.concat()
    }

    #[inline]
    pub fn example(&self, ExampleId { user, at }: ExampleId) -> TrainingExample<'a> {
        let (at, history) = (at as usize, self.interactions.history(user));
        match self.sessions {
            None => {
                let (item, time) = match self.events {
                    Some(events) => (events.values()[at].item, events.values()[at].time),
                    None => (self.interactions.liked.values()[at], 0),
                };
                TrainingExample { user, item, time, history, beaten: &[], context: &[] }
            }
            Some(sessions) => TrainingExample {
                user,
                item: sessions.positives[at].item,
                time: sessions.positives[at].time,
                history,
                beaten: sessions.beaten(at),
                context: sessions.contexts.row(at),
            },
        }
    }

    fn for_each(&self, mut visit: impl FnMut(ExampleId, f64)) {
        let activity_weight =
            |history: History| f64::from((history.liked.len() as f32).powf(-self.activity));
        let Some(sessions) = self.sessions else {
            let mut at = 0;
            for user in (0..self.interactions.users() as u32).map(User) {
                let history = self.interactions.history(user);
                let activity_weight = activity_weight(history);
                let mut visit = |weight: f32| {
                    visit(ExampleId { user, at }, f64::from(weight) * activity_weight);
                    at += 1;
                };
                match self.events {
                    Some(events) => {
                        // An item that follows itself, as a purchase does its view, teaches nothing
                        // of order.
                        let mut last = None;
                        for event in events.row(user.at()) {
                            visit(if last.replace(event.item) == Some(event.item) {
                                0.0
                            } else {
                                event.weight
                            });
                        }
                    }
                    None => history.weighted().for_each(|(_, weight)| visit(weight)),
                }
            }
            return;
        };
        for (positive, at) in sessions.positives.iter().zip(0..) {
            let history = self.interactions.history(positive.user);
            let place = history.liked.binary_search(&positive.item).ok();
            let weight = history.weights.zip(place).map_or(1.0, |(weights, place)| weights[place]);
            visit(
                ExampleId { user: positive.user, at },
                f64::from(weight) * activity_weight(history),
            );
        }
    }
}
