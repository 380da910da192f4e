//! Parts of a log, on their way to the machines that will keep their users.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Portable, changed, packed, unpacked};
use crate::data::interactions::{ActionRows, Detail, Interactions};
use crate::data::log::{Columns, Labels, Log, RowKey, counted_rows, keys_by_user};
use crate::math::{Ids, hash};
use crate::store::{Fingerprint, Writer};
use crate::{Error, Message, Result, message};

/// The ids of items, numbered as a log numbers them.
#[derive(Clone, Debug)]
pub struct Catalogue(pub(super) Arc<Ids>);

impl Catalogue {
    /// Every item of `parts`, once.
    pub fn merge(parts: &[&Self]) -> Self {
        let texts: Vec<&str> = parts.iter().flat_map(|part| part.0.iter()).collect();
        Self(Labels::from_codes(&texts, Vec::new()).ids().clone())
    }

    pub(super) fn fingerprint(&self) -> u64 {
        Fingerprint::default().ids(&self.0).finish() as u64
    }
}

impl Portable for Catalogue {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::default();
        file.ids("items", &self.0);
        packed(file, self.size())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(Arc::new(unpacked(bytes)?.ids("items")?)))
    }
}

/// Some rows of a log, as scorers learn from them. Once they are divided, items have their numbers
/// in the catalogue and carry no ids.
#[derive(Debug)]
pub struct Events {
    users: Labels,
    items: Labels,
    times: Option<Vec<i64>>,
    details: Option<Vec<Detail>>,
    keys: Option<Vec<RowKey>>,
    weighted: bool,
}

impl Events {
    /// Refuses a log with a column that one machine would learn from and a cluster cannot.
    pub fn new(log: Log) -> Result<Self> {
        let unusable = if !log.context.is_empty() || !log.features.is_empty() {
            let flag = if log.context.is_empty() { "features" } else { "context" };
            message!((Message::setting(flag)), " cannot be distributed")
        } else if !log.roles.item_columns.is_empty() {
            message!([item_columns], " cannot be distributed")
        } else if log.propensities.is_some() {
            message!("propensities cannot be distributed; give ", [propensity_col], " none")
        } else if log.shows_lists() {
            message!(
                "learning from shown lists cannot be distributed; to learn from the ",
                "positives alone, give ",
                [list_col],
                " none and ",
                [session_col],
                " none, and neither ",
                [session_gap],
                " nor ",
                [intent]
            )
        } else {
            let (details, keys, weighted) = (
                Detail::of_rows(&log),
                log.needs_keys().then(|| log.row_keys()),
                log.weights.is_some(),
            );
            let Columns { users, items, times, .. } = log.into_columns();
            return Ok(Self { users, items, times, details, keys, weighted });
        };
        Err(Error::Usage(unusable))
    }

    /// The items of these rows.
    pub fn catalogue(&self) -> Catalogue {
        Catalogue(self.items.ids().clone())
    }

    /// Cuts the rows into `buckets` by their user's hash, and numbers items as `catalogue` does.
    pub fn shuffle(&self, catalogue: &Catalogue, buckets: usize) -> Result<Vec<Self>> {
        let Self { users, items, times, details, keys, weighted } = self;
        let numbers = items.ids().codes_in(&catalogue.0).into_iter().collect::<Option<Vec<_>>>();
        let numbers = numbers.ok_or_else(changed)?;
        let bucket = |id| ((u128::from(hash(id)) * buckets as u128) >> 64) as u32;
        let buckets_of: Vec<u32> = users.ids().iter().map(bucket).collect();

        let mut counts = vec![0; buckets];
        let bucket_of = |&user: &u32| buckets_of[user as usize];
        let rows: Vec<u32> = users.codes().par_iter().map(bucket_of).collect();
        rows.iter().for_each(|&bucket| counts[bucket as usize] += 1);
        let partition = Partition { rows, counts };
        let mut users_of = partition.split(users.codes());
        let mut items_of = partition.split(items.codes());
        let mut times = times.as_ref().map(|times| partition.split(times));
        let mut details = details.as_ref().map(|details| partition.split(details));
        let mut keys = keys.as_ref().map(|keys| partition.split(keys));

        let piece = |bucket: u32| {
            let [first, end] = [bucket, bucket + 1]
                .map(|bucket| buckets_of.partition_point(|&bucket_of| bucket_of < bucket) as u32);
            let ids = Ids::from_distinct((first..end).map(|user| users.ids().text(user)));
            let (mut users, mut items) = (users_of.next()?, items_of.next()?);
            users.iter_mut().for_each(|user| *user -= first);
            items.iter_mut().for_each(|item| *item = numbers[*item as usize]);
            Some(Self {
                users: Labels::numbered(ids.into(), users),
                items: Labels::numbered(Arc::default(), items),
                times: times.as_mut().and_then(Iterator::next),
                details: details.as_mut().and_then(Iterator::next),
                keys: keys.as_mut().and_then(Iterator::next),
                weighted: *weighted,
            })
        };
        Ok((0..buckets as u32).map_while(piece).collect())
    }

    /// The users of one bucket and their unscaled interactions, from its piece of every part.
    pub(super) fn join(pieces: &[&Self], catalogue: &Catalogue) -> Result<(Ids, Interactions)> {
        let mut codes =
            Vec::with_capacity(pieces.iter().map(|piece| piece.users.codes().len()).sum());
        let mut texts: Vec<&str> = Vec::new();
        for piece in pieces {
            codes.extend(piece.users.codes().iter().map(|user| user + texts.len() as u32));
            texts.extend(piece.users.ids().iter());
        }
        let items = joined(pieces, |piece| Some(piece.items.codes())).unwrap_or_default();
        if items.iter().max().is_some_and(|&item| item as usize >= catalogue.0.len()) {
            return Err(changed());
        }
        let (users, times, keys) = (
            Labels::from_codes(&texts, codes),
            joined(pieces, |piece| piece.times.as_deref()),
            joined(pieces, |piece| piece.keys.as_deref()),
        );
        let rows = ActionRows {
            users: users.codes().into(),
            items: items.into(),
            times: times.as_deref(),
            details: joined(pieces, |piece| piece.details.as_deref()),
            weighted: pieces.iter().any(|piece| piece.weighted),
            keyed: keys.is_some(),
        };
        let count = users.ids().len();
        let counted = keys.as_ref().map(|keys| counted_rows(users.codes(), count, keys));
        let mut interactions = Interactions::unscaled(&rows, [count, catalogue.0.len()], |row| {
            counted.as_ref().is_none_or(|counted| counted[row])
        });
        interactions.keys = keys.map(|keys| {
            keys_by_user(users.codes().iter().zip(&keys).map(|(&user, key)| (user, key[0])), count)
        });
        Ok((Ids::clone(users.ids()), interactions))
    }
}

/// Each row's bucket, and each bucket's number of rows.
struct Partition {
    rows: Vec<u32>,
    counts: Vec<usize>,
}

impl Partition {
    fn split<T: Copy>(&self, column: &[T]) -> std::vec::IntoIter<Vec<T>> {
        let mut buckets: Vec<Vec<T>> = self.counts.iter().map(|&n| Vec::with_capacity(n)).collect();
        self.rows
            .iter()
            .zip(column)
            .for_each(|(&bucket, &cell)| buckets[bucket as usize].push(cell));
        buckets.into_iter()
    }
}

fn joined<T: Copy>(pieces: &[&Events], column: impl Fn(&Events) -> Option<&[T]>) -> Option<Vec<T>> {
    pieces
        .iter()
        .map(|piece| column(piece))
        .collect::<Option<Vec<_>>>()
        .map(|columns| columns.concat())
}

impl Portable for Events {
    fn size(&self) -> usize {
        let Self { users, items, times, details, keys, .. } = self;
        let columns = size_of_val(times.as_deref().unwrap_or_default())
            + size_of_val(details.as_deref().unwrap_or_default())
            + size_of_val(keys.as_deref().unwrap_or_default());
        users.ids().size() + items.ids().size() + 2 * size_of_val(users.codes()) + columns
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::default();
        for (name, labels) in [("users", &self.users), ("items", &self.items)] {
            file.ids(name, labels.ids());
            file.array(&format!("{name}.codes"), labels.codes());
        }
        self.times.iter().for_each(|times| file.array("times", times));
        self.details.iter().for_each(|details| file.records("details", details));
        self.keys.iter().for_each(|keys| file.records("keys", keys));
        file.value("weighted", &self.weighted);
        packed(file, self.size())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = unpacked(bytes)?;
        let mut labels = |name: &str| -> Result<Labels> {
            Ok(Labels::numbered(file.ids(name)?.into(), file.array(&format!("{name}.codes"))?))
        };
        Ok(Self {
            users: labels("users")?,
            items: labels("items")?,
            times: file.has("times").then(|| file.array("times")).transpose()?,
            details: file.has("details").then(|| file.records("details")).transpose()?,
            keys: file.has("keys").then(|| file.records("keys")).transpose()?,
            weighted: file.value("weighted")?,
        })
    }
}
