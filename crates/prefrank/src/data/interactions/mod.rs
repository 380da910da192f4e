//! What a log says about each user and item, with the rows' order gone.

mod action;
mod build;
mod change;
mod events;
mod graded;
mod history;
mod horizon;
mod live;
mod popularity;
#[cfg(test)]
mod tests;
mod timeline;
mod trends;
mod weight_sum;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub(crate) use action::{Action, Detail};
pub(crate) use build::ActionRows;
pub(crate) use change::HistoryChange;
pub(crate) use events::{Interaction, UserEvents};
pub(crate) use graded::GradedSessions;
pub(crate) use history::{History, MAX_RECENT, OwnedHistory, recent};
pub(crate) use horizon::SECOND;
pub(crate) use live::{LiveAction, LiveInteractions};
pub(crate) use popularity::Popularity;
pub(crate) use timeline::{Occurrence, Timeline};
pub(crate) use trends::{HALF_LIVES, ItemTrend, Trends};
pub(crate) use weight_sum::{Scale, WeightSum};

use crate::Result;
use crate::math::{Csr, Item, User, made_once};
use crate::store::{Reader, Writer};

/// Each user's distinct items, in the order of their numbers, and the events behind them.
#[derive(Clone, Debug)]
pub(crate) struct Interactions {
    pub items: usize,
    /// Those with a positive that stands.
    pub liked: Csr<Item>,
    /// How much each counts, beside `liked`, with a mean of 1; absent where all are alike.
    pub weights: Option<Vec<f32>>,
    /// The mean weight before that scaling, and the most after it, for later events.
    pub unit: f32,
    pub most_weight: f32,
    /// When each last happened, beside `liked`.
    pub times: Option<Vec<i64>>,
    /// How often, beside `liked`, where there are repeats and no `events`.
    pub counts: Option<Vec<u32>>,
    /// Acted on, yet with no positive that stands: dislikes, low ratings and returns.
    pub rejected: Csr<Item>,
    /// Absent for a log of bare pairs, and for a model of format 1.
    pub events: Option<UserEvents>,
    /// Each user's [row keys](crate::data::log::Log::row_keys) in order, by which an update tells
    /// what it has had before. Only a whole model has them.
    pub keys: Option<Csr<u64>>,
    /// How long lists are used, in seconds. It sets the pace of trends, and there are none without
    /// it.
    pub horizon: Option<u64>,
    pub derived: Derived,
}

/// What is made of the interactions on first use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    popularity: OnceLock<Popularity>,
    timeline: OnceLock<Timeline>,
    trends: OnceLock<Arc<Trends>>,
}

impl Default for Interactions {
    fn default() -> Self {
        let (liked, weights, times, counts, rejected, events, keys, horizon, derived) =
            Default::default();
        Self {
            items: 0,
            liked,
            weights,
            unit: 1.0,
            most_weight: f32::MAX,
            times,
            counts,
            rejected,
            events,
            keys,
            horizon,
            derived,
        }
    }
}

impl Interactions {
    pub fn users(&self) -> usize {
        self.liked.len()
    }

    /// The number of distinct positives.
    pub fn len(&self) -> usize {
        self.liked.values().len()
    }

    pub fn popularity(&self) -> &Popularity {
        self.derived.popularity.get_or_init(|| Popularity::new(self))
    }

    /// For each item, its users with their positives' weights.
    pub fn by_item(&self) -> Csr<(User, f32)> {
        let positives = (0..self.users() as u32).map(User).flat_map(|user| {
            let history = self.history(user);
            history.weighted().map(move |(item, weight)| (item.at(), (user, weight)))
        });
        Csr::group(self.items, positives)
    }

    /// Whether some user has both a positive and an item left to rank below it.
    pub fn has_pair(&self) -> bool {
        let mut rows = self.liked.rows().zip(self.rejected.rows());
        rows.any(|(liked, rejected)| !liked.is_empty() && liked.len() + rejected.len() < self.items)
    }

    #[inline]
    pub fn history(&self, user: User) -> History<'_> {
        let span = self.liked.span(user.at());
        History {
            liked: self.liked.row(user.at()),
            weights: self.weights.as_ref().map(|weights| &weights[span.clone()]),
            times: self.times.as_ref().map(|times| &times[span.clone()]),
            counts: self.counts.as_ref().map(|counts| &counts[span]),
            rejected: self.rejected.row(user.at()),
            events: self.events.as_ref().map(|events| events.positives.row(user.at())),
        }
    }

    /// The history of someone who has done nothing.
    pub fn no_history(&self) -> History<'_> {
        History { events: self.events.as_ref().map(|_| &[][..]), ..History::default() }
    }

    /// Each user's history [in order](History::in_order).
    pub fn sequences(&self) -> Cow<'_, Csr<Interaction>> {
        let fill = |_: &mut (), user: usize, out: &mut Vec<_>| {
            out.extend(&*self.history(User(user as u32)).in_order())
        };
        match &self.events {
            Some(events) => Cow::Borrowed(&events.positives),
            None => Cow::Owned(Csr::build(self.users(), || (), fill)),
        }
    }

    /// The number of positives, repeats included.
    pub fn positives(&self) -> usize {
        match (&self.events, &self.counts) {
            (Some(events), _) => events.positives.values().len(),
            (None, Some(counts)) => counts.iter().map(|&count| count as usize).sum(),
            (None, None) => self.len(),
        }
    }

    pub fn timeline(&self) -> &Timeline {
        made_once(&self.derived.timeline, || Timeline::new(&self.sequences(), self.items))
    }

    /// The trends after every event, if there is a horizon.
    pub fn trends(&self) -> Option<&Arc<Trends>> {
        let horizon = self.horizon?;
        Some(made_once(&self.derived.trends, || Arc::new(Trends::at(self, i64::MAX, horizon))))
    }

    /// Whether some user has positives at different times.
    pub fn is_ordered(&self) -> bool {
        let differ =
            |row: &[Interaction]| row.first().map(|it| it.time) != row.last().map(|it| it.time);
        self.times.is_some() && self.sequences().rows().any(differ)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.csr("liked", &self.liked);
        out.value("liked.unit", &self.unit);
        out.value("liked.most_weight", &self.most_weight);
        out.value("horizon", &self.horizon);
        out.csr("rejected", &self.rejected);
        if let Some(weights) = &self.weights {
            out.array("liked.weights", weights);
        }
        if let Some(times) = &self.times {
            out.array("liked.times", times);
        }
        if let Some(counts) = &self.counts {
            out.array("liked.counts", counts);
        }
        if let Some(events) = &self.events {
            events.write(out);
        }
        if let Some(keys) = &self.keys {
            out.csr("keys", keys);
        }
    }

    pub fn read(file: &mut Reader, users: usize, items: usize) -> Result<Self> {
        let liked = file.csr("liked", users, Item(items as u32))?;
        let rejected = file.csr("rejected", users, Item(items as u32))?;
        let ascending = |row: &[Item]| row.is_sorted_by(|a, b| a < b);
        Reader::ensure(liked.rows().chain(rejected.rows()).all(ascending), "liked")?;
        let (length, events) = (liked.values().len(), UserEvents::read(file, users, items)?);
        let horizon: Option<u64> = file.value("horizon")?;
        Reader::ensure(horizon.is_none() || events.is_some(), "horizon")?;
        let most_weight = file.value::<Option<f32>>("liked.most_weight")?.unwrap_or(f32::MAX);
        Reader::ensure(most_weight >= f32::MIN_POSITIVE, "liked.most_weight")?;
        Ok(Self {
            items,
            liked,
            weights: file.optional("liked.weights", length)?,
            unit: file.value("liked.unit")?,
            most_weight,
            times: file.optional("liked.times", length)?,
            counts: file.optional("liked.counts", length)?,
            rejected,
            events,
            keys: file.has("keys").then(|| file.csr("keys", users, u64::MAX)).transpose()?,
            horizon,
            derived: Derived::default(),
        })
    }
}
