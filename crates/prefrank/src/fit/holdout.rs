//! Which events a fit holds out to choose on, so that validation looks like use.

use crate::Result;
use crate::data::interactions::{Interaction, Interactions};
use crate::data::{Dataset, Split, TrainSet};
use crate::math::{hash, random};
use crate::rank::second_stage::Periods;
use crate::settings::{DEFAULT_SEED, Settings, Validation};

/// Validation takes about this many positives, within the shares below.
const HELD_OUT: f64 = 30_000.0;
const HELD_OUT_SHARES: (f64, f64) = (0.1, 0.2);
/// A cut in time is the default if it leaves this many lists to judge.
const ENOUGH_LISTS: usize = 500;
/// Users come once if fewer than one in this many after the cut were there before it.
const FEW_RETURN: usize = 20;
/// Where users are few, each gives several last events: about this many in all, and a fifth of
/// theirs at most.
const LAST_EVENTS: usize = 8000;
const MOST_LAST_EVENTS: usize = 20;
/// The share of the described items that validation hides.
const HIDDEN_SHARE: f64 = 0.1;

/// What the held-out events ask a list to foresee.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    Period,
    NextEvent,
    RandomPairs,
}

pub(super) struct Holdout {
    pub by: Validation,
    /// Whether each row is held out.
    pub rows: Vec<bool>,
    /// Those that a cut in time lies between.
    pub periods: Option<Periods>,
    /// Whether each held-out event is foreseen from those before it, and not all of a user's at
    /// once.
    pub next: bool,
    /// For each item, whether all of its events are hidden, to judge lists of new items on.
    hidden: Option<Vec<bool>>,
}

impl Holdout {
    /// Of the train set of all rows, under the settings for the `whole` fit.
    pub fn new(all: &TrainSet, whole: &Settings, hides_items: bool) -> Result<Self> {
        let (log, interactions, seed) =
            (all.dataset.log, &*all.interactions, whole.seed.unwrap_or(DEFAULT_SEED));
        let share =
            (HELD_OUT / all.shape.positives as f64).clamp(HELD_OUT_SHARES.0, HELD_OUT_SHARES.1);
        let periods = Periods::new(interactions, share);
        let (come_once, lists) =
            periods.map_or((false, 0), |periods| after_cut(interactions, periods.cut()));
        let is_order = || {
            interactions.times_are_an_order()
                || (whole.horizon.is_none() && interactions.are_entered_at_once())
        };
        let by = whole.validation.or_else(|| match all.shape.ordered {
            true if is_order() => Some(Validation::Last),
            true => (lists >= ENOUGH_LISTS).then_some(Validation::Time),
            false => None,
        });
        // Not the seed itself: a log that `split` made at random would have nothing left to give.
        let split = Split { by, share, seed: random::word(seed, "validation", &[]) };
        let (by, mut rows) = match by {
            Some(by @ Validation::Time) if periods.is_some() => (by, Vec::new()),
            _ => split.held_out(log)?,
        };
        let periods = periods.filter(|_| by == Validation::Time);
        if let Some(periods) = periods {
            rows = (0..log.len()).map(|row| log.time(row) > periods.cut()).collect();
        } else if by == Validation::Last {
            let starts = last_events(interactions);
            rows = log
                .users
                .codes()
                .iter()
                .enumerate()
                .map(|(row, &user)| {
                    starts[user as usize].is_some_and(|start| log.time(row) >= start)
                })
                .collect();
        }
        let next = by == Validation::Last || (periods.is_some() && come_once);
        Ok(Self { by, rows, periods, next, hidden: hides_items.then(|| hidden(all.dataset, seed)) })
    }

    pub fn target(&self) -> Target {
        match (self.next, self.by) {
            (true, _) => Target::NextEvent,
            (_, Validation::Time) => Target::Period,
            _ => Target::RandomPairs,
        }
    }

    pub fn is_hidden(&self, dataset: &Dataset, row: usize) -> bool {
        self.hidden
            .as_ref()
            .is_some_and(|hidden| hidden[dataset.item(dataset.log.items.codes()[row]).at()])
    }

    /// What is left to learn from.
    pub fn training_part<'a>(&self, dataset: &'a Dataset) -> Result<TrainSet<'a>> {
        dataset.train_set(|row| !self.rows[row] && !self.is_hidden(dataset, row))
    }
}

/// Whether users come once, and how many lists there are to judge after `cut`: of next events if
/// so, and otherwise of returning users.
fn after_cut(interactions: &Interactions, cut: i64) -> (bool, usize) {
    let (mut users, mut returning, mut next_events) = (0, 0, 0);
    for events in interactions.sequences().rows() {
        let before = events.partition_point(|event| event.time <= cut);
        if before < events.len() {
            (users, returning) = (users + 1, returning + usize::from(before > 0));
            next_events += events[before..].chunk_by(|a, b| a.time == b.time).count() - 1;
        }
    }
    if FEW_RETURN * returning < users { (true, next_events) } else { (false, returning) }
}

/// The time from which each user's events are held out, if they have an earlier one.
fn last_events(interactions: &Interactions) -> Vec<Option<i64>> {
    let most = LAST_EVENTS.div_ceil(interactions.users()).min(MOST_LAST_EVENTS);
    let start = |events: &[Interaction]| {
        let visits = || events.chunk_by(|a, b| a.time == b.time);
        let count = Some(visits().count()).filter(|&count| count > 1)?;
        visits().nth_back((count / 5).clamp(1, most) - 1).map(|visit| visit[0].time)
    };
    interactions.sequences().rows().map(start).collect()
}

fn hidden(dataset: &Dataset, seed: u64) -> Vec<bool> {
    let limit = (HIDDEN_SHARE * u64::MAX as f64) as u64;
    let items = dataset.catalogue.iter().zip(dataset.item_terms().rows());
    items
        .map(|(id, terms)| !terms.is_empty() && random::word(seed, "hidden", &[hash(id)]) < limit)
        .collect()
}
