//! From rows or actions to interactions.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::action::standing_from;
use super::{Action, Detail, Interaction, Interactions, UserEvents, WeightSum};
use crate::data::log::Log;
use crate::math::{Csr, Item, User};

/// Users that one thread settles at a time.
const CHUNK: usize = 1024;

/// The columns of a log that interactions are made of, with users and items numbered.
pub(crate) struct ActionRows<'a> {
    pub users: Cow<'a, [u32]>,
    pub items: Cow<'a, [u32]>,
    pub times: Option<&'a [i64]>,
    pub details: Option<Vec<Detail>>,
    /// As in [`UserEvents`].
    pub weighted: bool,
    pub keyed: bool,
}

impl<'a> ActionRows<'a> {
    /// The rows of `log`, whose users and items have these numbers.
    pub fn of(log: &'a Log, users: Cow<'a, [u32]>, items: Cow<'a, [u32]>) -> Self {
        Self {
            users,
            items,
            times: log.times.as_deref(),
            details: Detail::of_rows(log),
            weighted: log.weights.is_some(),
            keyed: log.needs_keys(),
        }
    }

    pub fn action(&self, row: usize) -> Action {
        let detail = self.details.as_ref().map_or(Detail::PLAIN, |details| details[row]);
        Action {
            time: self.times.map_or(0, |times| times[row]),
            item: Item(self.items[row]),
            detail,
        }
    }

    /// Each user's rows that are actions and that `keep` accepts.
    pub fn by_user(&self, users: usize, keep: impl Fn(usize) -> bool) -> Csr<u32> {
        let is_action =
            |row: usize| self.details.as_ref().is_none_or(|details| details[row].is_action());
        let rows = (0..self.users.len()).filter(|&row| is_action(row) && keep(row));
        Csr::group(users, rows.map(|row| (self.users[row] as usize, row as u32)))
    }
}

impl Interactions {
    /// Those of the rows that `keep` accepts, out of so many users and items.
    pub fn new(rows: &ActionRows, sizes: [usize; 2], keep: impl Fn(usize) -> bool) -> Self {
        let mut interactions = Self::unscaled(rows, sizes, keep);
        interactions.scale(WeightSum::of(&interactions).scale());
        interactions
    }

    /// Like [`Self::new`], with the weights yet to be [scaled](Self::scale).
    pub fn unscaled(
        rows: &ActionRows,
        [users, items]: [usize; 2],
        keep: impl Fn(usize) -> bool,
    ) -> Self {
        // Rows that hold nothing but the pair are only counted, in a fraction of the memory.
        if rows.details.is_none() && rows.times.is_none() {
            let kept = (0..rows.users.len()).filter(|&row| keep(row));
            let pairs = kept.map(|row| (rows.users[row] as usize, Item(rows.items[row])));
            let (liked, counts) = Csr::group(users, pairs).into_sets();
            return Self {
                items,
                liked,
                counts,
                rejected: (0..users).map(|_| []).collect(),
                ..Self::default()
            };
        }
        let &ActionRows { weighted, keyed, .. } = rows;
        let details = rows.details.as_ref().map(|_| Vec::new());
        let blank = Self {
            items,
            weights: details.as_ref().map(|_| Vec::new()),
            times: rows.times.map(|_| Vec::new()),
            events: Some(UserEvents { details, weighted, keyed, ..UserEvents::default() }),
            ..Self::default()
        };
        let by_user = rows.by_user(users, keep);
        blank.with_users(users, |user, actions, out| {
            actions.extend(by_user.row(user).iter().map(|&row| rows.action(row as usize)));
            out.settle(actions);
        })
    }

    /// Interactions of the same form and scale, with no user.
    pub fn blank(&self) -> Self {
        let events =
            self.events.as_ref().map(|&UserEvents { ref details, weighted, keyed, .. }| {
                UserEvents {
                    details: details.as_ref().map(|_| Vec::new()),
                    weighted,
                    keyed,
                    ..UserEvents::default()
                }
            });
        Self {
            items: self.items,
            weights: self.weights.as_ref().map(|_| Vec::new()),
            unit: self.unit,
            most_weight: self.most_weight,
            times: self.times.as_ref().map(|_| Vec::new()),
            counts: self.counts.as_ref().map(|_| Vec::new()),
            horizon: self.horizon,
            events,
            ..Self::default()
        }
    }

    /// Fills blank interactions in parallel. `add` adds one user to its last argument, and gets an
    /// empty list of actions to work in.
    pub fn with_users(
        mut self,
        users: usize,
        add: impl Fn(usize, &mut Vec<Action>, &mut Self) + Sync,
    ) -> Self {
        let piece = |like: &Self, first: usize| {
            let (mut piece, mut actions) = (like.blank(), Vec::new());
            for user in first..users.min(first + CHUNK) {
                actions.clear();
                add(user, &mut actions, &mut piece);
            }
            piece
        };
        // A few at a time, so that the pieces take little memory beside the whole.
        for firsts in (0..users).step_by(CHUNK).collect::<Vec<_>>().chunks(64) {
            let pieces: Vec<Self> =
                firsts.par_iter().with_max_len(1).map(|&first| piece(&self, first)).collect();
            pieces.iter().for_each(|piece| self.append(piece, 0..piece.users()));
        }
        self
    }

    /// Adds a run of `other`'s users.
    pub fn append(&mut self, other: &Self, users: Range<usize>) {
        fn extend<T: Copy>(
            to: &mut Option<Vec<T>>,
            from: &Option<Vec<T>>,
            span: Range<usize>,
            usual: T,
        ) {
            match (to, from) {
                (Some(to), Some(from)) => to.extend_from_slice(&from[span]),
                (Some(to), None) => to.extend(span.map(|_| usual)),
                (None, _) => {}
            }
        }
        if other.counts.is_some() && self.counts.is_none() {
            self.counts = Some(vec![1; self.len()]);
        }
        let span = other.liked.spans(users.clone());
        extend(&mut self.weights, &other.weights, span.clone(), 1.0);
        extend(&mut self.times, &other.times, span.clone(), 0);
        extend(&mut self.counts, &other.counts, span, 1);
        self.liked.append(&other.liked, users.clone());
        self.rejected.append(&other.rejected, users.clone());
        if let Some((to, from)) = self.keys.as_mut().zip(other.keys.as_ref()) {
            to.append(from, users.clone());
        }
        if let Some((to, from)) = self.events.as_mut().zip(other.events.as_ref()) {
            to.append(from, users);
        }
    }

    /// Adds a user who did `actions`, which may be in any order.
    pub fn settle(&mut self, actions: &mut Vec<Action>) {
        actions.sort_unstable_by_key(Action::order);
        if self.merges_equal_actions() {
            actions.dedup();
        }
        let adds_up = self.events.as_ref().is_some_and(|events| events.weighted);
        let [mut liked, mut rejected] = [Vec::new(), Vec::new()];
        let [mut standing, mut others] = [Vec::with_capacity(actions.len()), Vec::new()];
        for pair in actions.chunk_by(|a, b| a.item == b.item) {
            let (from, first) = (standing_from(pair), standing.len());
            for (at, &action) in pair.iter().enumerate() {
                if at >= from && action.is_positive() { &mut standing } else { &mut others }
                    .push(action);
            }
            let positives @ [.., latest] = &standing[first..] else {
                rejected.push(pair[0].item);
                continue;
            };
            liked.push(latest.item);
            if self.weights.is_some() {
                let details = || positives.iter().map(|action| action.detail);
                let weight = match adds_up {
                    true => {
                        details().map(|it| it.confidence).fold(0.0, f32::max)
                            * details().map(|it| it.weight).sum::<f32>()
                    }
                    false => details().map(|it| it.confidence * it.weight).fold(0.0, f32::max),
                };
                let weight = self.scaled(weight);
                self.weights.get_or_insert_default().push(weight);
            }
            if let Some(times) = &mut self.times {
                times.push(latest.time);
            }
            if let Some(counts) = &mut self.counts {
                counts.push(positives.len() as u32);
            }
        }
        self.liked.push(liked);
        self.rejected.push(rejected);
        if let Some(mut events) = self.events.take() {
            standing.sort_by_key(|action| action.time);
            events.positives.push(standing.iter().map(|action| self.interaction(action)));
            if let Some(details) = &mut events.details {
                details.extend(standing.iter().map(|action| action.detail));
            }
            events.others.push(others);
            self.events = Some(events);
        }
    }

    /// Whether two equal actions are one event that was given twice.
    pub(super) fn merges_equal_actions(&self) -> bool {
        self.times.is_some() && self.events.as_ref().is_none_or(|events| !events.keyed)
    }

    fn scaled(&self, weight: f32) -> f32 {
        ((f64::from(weight) / f64::from(self.unit)) as f32)
            .clamp(f32::MIN_POSITIVE, self.most_weight)
    }

    pub(super) fn interaction(&self, &Action { time, item, detail }: &Action) -> Interaction {
        Interaction { time, item, weight: self.scaled(detail.confidence * detail.weight) }
    }

    /// Adds what a user did to `actions`. Without events, each pair stands for its own.
    pub fn actions(&self, user: usize, actions: &mut Vec<Action>) {
        if let Some(events) = &self.events {
            return actions.extend(events.actions(user));
        }
        let history = self.history(User(user as u32));
        for (at, Interaction { time, item, weight }) in history.pairs().enumerate() {
            let action = Action {
                time,
                item,
                detail: Detail { confidence: weight * self.unit, ..Detail::PLAIN },
            };
            actions.extend(std::iter::repeat_n(
                action,
                history.counts.map_or(1, |counts| counts[at] as usize),
            ));
        }
        actions.extend(history.rejected.iter().map(|&item| Action {
            time: i64::MIN,
            item,
            detail: Detail::default(),
        }));
    }

    /// The interactions after `change` has altered or dropped each action.
    pub fn changed(&self, change: impl Fn(&mut Action) -> bool + Sync) -> Self {
        self.blank().with_users(self.users(), |user, actions, out| {
            self.actions(user, actions);
            actions.retain_mut(&change);
            out.settle(actions);
        })
    }
}
