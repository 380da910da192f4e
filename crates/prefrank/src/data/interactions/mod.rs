//! What a log says about each user and item, with the rows' order and repeats gone.

mod confidence;
mod graded;
mod popularity;
mod sequence;
mod weight_sum;

use std::sync::OnceLock;

pub(crate) use graded::GradedSessions;
pub(crate) use popularity::Popularity;
pub(crate) use sequence::{Interaction, MAX_RECENT, Sequences, recent};
pub(crate) use weight_sum::{Scale, WeightSum};

use crate::Result;
use crate::data::log::Log;
use crate::math::{Csr, Item, User};
use crate::store::{Reader, Writer};
use confidence::Confidence;

/// Each user's distinct items, in the order of their numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interactions {
    pub items: usize,
    /// The positives.
    pub liked: Csr<Item>,
    /// How much each positive counts, beside `liked`, with a mean of 1; absent where all are alike.
    pub weights: Option<Vec<f32>>,
    /// The mean weight before that scaling, so that later events can be scaled alike.
    pub unit: f32,
    /// When each positive last happened, beside `liked`.
    pub times: Option<Vec<i64>>,
    /// Acted on, yet never a positive: dislikes and low ratings.
    pub rejected: Csr<Item>,
    pub popularity: OnceLock<Popularity>,
}

/// One user's part of [`Interactions`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History<'a> {
    pub liked: &'a [Item],
    pub weights: Option<&'a [f32]>,
    pub times: Option<&'a [i64]>,
    pub rejected: &'a [Item],
}

impl<'a> History<'a> {
    #[inline]
    pub fn has_seen(&self, item: Item) -> bool {
        self.liked.binary_search(&item).is_ok() || self.rejected.binary_search(&item).is_ok()
    }

    /// How many items were acted on.
    #[inline]
    pub fn len(&self) -> usize {
        self.liked.len() + self.rejected.len()
    }

    /// Everything acted on, in order.
    pub fn seen(&self) -> Vec<Item> {
        let mut seen = [self.liked, self.rejected].concat();
        // Two sorted runs, which a stable sort merges in one pass.
        seen.sort();
        seen
    }

    /// The positives with their weights.
    #[inline]
    pub fn weighted(self) -> impl ExactSizeIterator<Item = (Item, f32)> + Clone + 'a {
        let weight = move |at: usize| self.weights.map_or(1.0, |weights| weights[at]);
        self.liked.iter().enumerate().map(move |(at, &item)| (item, weight(at)))
    }
}

impl Interactions {
    /// The interactions in the rows that `keep` accepts, with each row's user and item numbered as
    /// given, out of the given totals.
    pub fn new(
        log: &Log,
        users: (&[u32], usize),
        items: (&[u32], usize),
        keep: impl Fn(usize) -> bool,
    ) -> Self {
        let mut interactions = Self::unscaled(log, users, items, keep);
        interactions.scale(WeightSum::of(&interactions).scale());
        interactions
    }

    /// Like [`Self::new`], with the weights yet to be [scaled](Self::scale).
    pub fn unscaled(
        log: &Log,
        (users, user_count): (&[u32], usize),
        (items, item_count): (&[u32], usize),
        keep: impl Fn(usize) -> bool,
    ) -> Self {
        let actions = (0..log.len()).filter(|&row| log.is_action(row) && keep(row));
        let confidence = Confidence::new(log);
        // Where rows hold nothing but the pair, they need not be kept track of: a third of the memory.
        if confidence.is_none() && log.times.is_none() {
            let pairs = actions.map(|row| (users[row] as usize, Item(items[row])));
            let (liked, rejected) =
                (Csr::group(user_count, pairs).into_sets(), (0..user_count).map(|_| []).collect());
            return Self { items: item_count, liked, rejected, unit: 1.0, ..Self::default() };
        }
        let keys =
            actions.map(|row| (users[row] as usize, u64::from(items[row]) << 32 | row as u64));
        let keys = Csr::group(user_count, keys).into_sets();

        let liked = per_pair(log, &keys, |item, positives| (!positives.is_empty()).then_some(item));
        let weights = confidence.map(|confidence| {
            per_pair(log, &keys, |_, positives| confidence.of(positives)).into_values()
        });
        let times = log.times.as_ref().map(|times| {
            let latest = |_, positives: &mut [usize]| positives.iter().map(|&row| times[row]).max();
            per_pair(log, &keys, latest).into_values()
        });
        Self {
            unit: 1.0,
            items: item_count,
            liked,
            weights,
            times,
            rejected: per_pair(log, &keys, |item, positives| positives.is_empty().then_some(item)),
            popularity: OnceLock::new(),
        }
    }

    /// Interactions from each user's positives by item, with the unit of `like` and times if it has.
    pub fn from_positives(
        liked: &Csr<Interaction>,
        rejected: Csr<Item>,
        items: usize,
        like: &Self,
    ) -> Self {
        let events = liked.values().iter();
        Self {
            items,
            liked: liked.rows().map(|row| row.iter().map(|event| event.item)).collect(),
            weights: events
                .clone()
                .any(|event| event.weight != 1.0)
                .then(|| events.clone().map(|event| event.weight).collect()),
            unit: like.unit,
            times: like.times.as_ref().map(|_| events.map(|event| event.time).collect()),
            rejected,
            popularity: OnceLock::new(),
        }
    }

    pub fn users(&self) -> usize {
        self.liked.len()
    }

    /// The number of distinct positives.
    pub fn len(&self) -> usize {
        self.liked.values().len()
    }

    #[inline]
    pub fn history(&self, user: User) -> History<'_> {
        let span = self.liked.span(user.at());
        History {
            liked: self.liked.row(user.at()),
            weights: self.weights.as_ref().map(|weights| &weights[span.clone()]),
            times: self.times.as_ref().map(|times| &times[span]),
            rejected: self.rejected.row(user.at()),
        }
    }

    pub fn popularity(&self) -> &Popularity {
        self.popularity.get_or_init(|| Popularity::new(self))
    }

    /// For each item, its users with their positives' weights.
    pub fn by_item(&self) -> Csr<(User, f32)> {
        let positives = (0..self.users() as u32).map(User).flat_map(|user| {
            let history = self.history(user);
            history.weighted().map(move |(item, weight)| (item.at(), (user, weight)))
        });
        Csr::group(self.items, positives)
    }

    /// Whether some user has positives at different times.
    pub fn is_ordered(&self) -> bool {
        let mut times = (0..self.users() as u32).filter_map(|user| self.history(User(user)).times);
        times.any(|times| times.iter().any(|&time| time != times[0]))
    }

    /// Whether some user has both a positive and an item left to rank below it.
    pub fn has_pair(&self) -> bool {
        let mut rows = self.liked.rows().zip(self.rejected.rows());
        rows.any(|(liked, rejected)| !liked.is_empty() && liked.len() + rejected.len() < self.items)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.csr("liked", &self.liked);
        out.value("liked.unit", &self.unit);
        out.csr("rejected", &self.rejected);
        if let Some(weights) = &self.weights {
            out.array("liked.weights", weights);
        }
        if let Some(times) = &self.times {
            out.array("liked.times", times);
        }
    }

    pub fn read(file: &mut Reader, users: usize, items: usize) -> Result<Self> {
        let liked = file.csr("liked", users, Item(items as u32))?;
        let rejected = file.csr("rejected", users, Item(items as u32))?;
        let ascending = |row: &[Item]| row.is_sorted_by(|a, b| a < b);
        Reader::ensure(liked.rows().chain(rejected.rows()).all(ascending), "liked")?;
        let length = liked.values().len();
        let weights = file.has("liked.weights").then(|| file.array_of("liked.weights", length));
        let times = file.has("liked.times").then(|| file.array_of("liked.times", length));
        let (weights, times) = (weights.transpose()?, times.transpose()?);
        Ok(Self {
            items,
            liked,
            weights,
            unit: file.value("liked.unit")?,
            times,
            rejected,
            popularity: OnceLock::new(),
        })
    }
}

/// A value for each pair of user and item, from the pair's positive rows. `keys` holds each user's
/// sorted `item << 32 | row`.
fn per_pair<T: Send>(
    log: &Log,
    keys: &Csr<u64>,
    value: impl Fn(Item, &mut [usize]) -> Option<T> + Sync + Send,
) -> Csr<T> {
    Csr::build(keys.len(), Vec::new, |positives, user, out| {
        for pair in keys.row(user).chunk_by(|a, b| a >> 32 == b >> 32) {
            positives.clear();
            let rows = pair.iter().map(|&key| key as u32 as usize);
            positives.extend(rows.filter(|&row| log.is_positive(row)));
            out.extend(value(Item((pair[0] >> 32) as u32), positives));
        }
    })
}
