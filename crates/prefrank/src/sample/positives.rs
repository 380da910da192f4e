use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::evidence::Evidence;
use crate::feature::Term;
use crate::number::{Item, User};
use crate::preference::{Graded, History, Preferences};
use crate::random::Stream;

/// A positive to learn from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Example<'a> {
    pub user: User,
    pub item: Item,
    pub history: History<'a>,
    /// The items of a lower grade in its session.
    pub beaten: &'a [Item],
    pub context: &'a [Term],
}

impl Example<'_> {
    /// When the user last liked the item; 0 in a log without times.
    #[inline]
    pub fn time(&self) -> i64 {
        let History { liked, times, .. } = self.history;
        times.zip(liked.binary_search(&self.item).ok()).map_or(0, |(times, place)| times[place])
    }
}

/// Names an [`Example`] in eight bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Ticket {
    pub user: User,
    /// Its place among the sessions' positives, or else among all liked items.
    at: u32,
}

/// Deals the positives of an epoch.
pub(crate) struct Positives<'a> {
    preferences: &'a Preferences,
    sessions: Option<&'a Graded>,
    activity: f32,
}

impl<'a> Positives<'a> {
    pub fn new(evidence: &'a Evidence, activity: f32) -> Self {
        Self { preferences: &evidence.preferences, sessions: evidence.sessions.as_ref(), activity }
    }

    /// As many tickets as there are distinct positives, user by user. A positive comes up in
    /// proportion to its weight, to within one: with few epochs that beats independent draws.
    pub fn deal(&self, stream: &mut Stream) -> Vec<Ticket> {
        let mut total = 0.0;
        self.for_each(|_, weight| total += weight);
        let count = self.preferences.len();
        let (scale, mut owed) = (count as f64 / total, stream.random::<f64>());
        let mut tickets = Vec::with_capacity(count + 1);
        self.for_each(|ticket, weight| {
            owed += weight * scale;
            tickets.extend(std::iter::repeat_n(ticket, owed as usize));
            owed = owed.fract();
        });
        tickets
    }

    /// [`Self::deal`], in random order.
    pub fn shuffled(&self, stream: &mut Stream) -> Vec<Ticket> {
        let mut tickets = self.deal(stream);
        tickets.shuffle(stream);
        tickets
    }

    /// [`Self::deal`], in runs of a user's successive positives that come in random order.
    pub fn in_runs(&self, length: usize, stream: &mut Stream) -> Vec<Ticket> {
        let mut tickets = self.deal(stream);
        let users = tickets.par_chunk_by_mut(|a, b| a.user == b.user);
        users.for_each(|own| own.sort_by_cached_key(|&ticket| self.example(ticket).time()));
        let (first, rest) = tickets.split_at(stream.random_range(0..length).min(tickets.len()));
        let mut runs: Vec<&[Ticket]> = rest.chunks(length).chain([first]).collect();
        runs.shuffle(stream);
        runs.concat()
    }

    #[inline]
    pub fn example(&self, Ticket { user, at }: Ticket) -> Example<'a> {
        let (at, history) = (at as usize, self.preferences.history(user));
        match self.sessions {
            None => Example {
                user,
                item: self.preferences.liked.values()[at],
                history,
                beaten: &[],
                context: &[],
            },
            Some(sessions) => Example {
                user,
                item: sessions.positives[at].item,
                history,
                beaten: sessions.beaten(at),
                context: sessions.contexts.row(at),
            },
        }
    }

    fn for_each(&self, mut visit: impl FnMut(Ticket, f64)) {
        let calm = |history: History| f64::from((history.liked.len() as f32).powf(-self.activity));
        let Some(sessions) = self.sessions else {
            let mut at = 0..;
            for user in (0..self.preferences.users() as u32).map(User) {
                let history = self.preferences.history(user);
                let calm = calm(history);
                for ((_, weight), at) in history.weighted().zip(&mut at) {
                    visit(Ticket { user, at }, f64::from(weight) * calm);
                }
            }
            return;
        };
        for (positive, at) in sessions.positives.iter().zip(0..) {
            let history = self.preferences.history(positive.user);
            let place = history.liked.binary_search(&positive.item).ok();
            let weight = history.weights.zip(place).map_or(1.0, |(weights, place)| weights[place]);
            visit(Ticket { user: positive.user, at }, f64::from(weight) * calm(history));
        }
    }
}
