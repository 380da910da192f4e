//! Parts of a log, on their way to the machines that will keep their users.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Portable, changed, packed, unpacked};
use crate::data::log::{Columns, Labels, Log};
use crate::math::{Ids, hash};
use crate::rank::shows_lists;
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

/// Some rows of a log, with the columns that factors learn from. Once they are divided, items have
/// their numbers in the catalogue and carry no ids.
#[derive(Debug)]
pub struct Events(Columns);

impl Events {
    /// Refuses a log with a column that one machine would learn from and a cluster cannot.
    pub fn new(log: Log) -> Result<Self> {
        let unusable = if !log.context.is_empty() || !log.features.is_empty() {
            let flag = if log.context.is_empty() { "features" } else { "context" };
            message!((Message::setting(flag)), " cannot be distributed")
        } else if log.propensities.is_some() {
            message!("propensities cannot be distributed; give ", [propensity_col], " none")
        } else if shows_lists(&log) {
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
            let Columns { users, items, times, grades, weights, .. } = log.into_columns();
            return Ok(Self(Columns {
                users,
                items,
                times,
                grades,
                weights,
                ..Columns::default()
            }));
        };
        Err(Error::Usage(unusable))
    }

    /// The items of these rows.
    pub fn catalogue(&self) -> Catalogue {
        Catalogue(self.0.items.ids().clone())
    }

    /// Cuts the rows into `buckets` by their user's hash, and numbers items as `catalogue` does.
    pub fn shuffle(&self, catalogue: &Catalogue, buckets: usize) -> Result<Vec<Self>> {
        let Columns { users, items, times, grades, weights, .. } = &self.0;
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
        let [mut grades, mut weights] =
            [grades, weights].map(|column| column.as_ref().map(|column| partition.split(column)));
        let piece = |bucket: u32| {
            let [first, end] = [bucket, bucket + 1]
                .map(|bucket| buckets_of.partition_point(|&bucket_of| bucket_of < bucket) as u32);
            let ids = Ids::from_distinct((first..end).map(|user| users.ids().text(user)));
            let (mut users, mut items) = (users_of.next()?, items_of.next()?);
            users.iter_mut().for_each(|user| *user -= first);
            items.iter_mut().for_each(|item| *item = numbers[*item as usize]);
            Some(Self(Columns {
                users: Labels::numbered(ids.into(), users),
                items: Labels::numbered(Arc::default(), items),
                times: times.as_mut().and_then(Iterator::next),
                grades: grades.as_mut().and_then(Iterator::next),
                weights: weights.as_mut().and_then(Iterator::next),
                ..Columns::default()
            }))
        };
        Ok((0..buckets as u32).map_while(piece).collect())
    }

    /// The log of one bucket, from its piece of every part.
    pub(super) fn join(pieces: &[&Self], catalogue: &Catalogue, rated: bool) -> Result<Log> {
        let pieces = || pieces.iter().map(|piece| &piece.0);
        let mut users = Vec::with_capacity(pieces().map(|piece| piece.users.codes().len()).sum());
        let mut texts: Vec<&str> = Vec::new();
        for piece in pieces() {
            users.extend(piece.users.codes().iter().map(|user| user + texts.len() as u32));
            texts.extend(piece.users.ids().iter());
        }
        let items = joined(pieces().map(|piece| Some(piece.items.codes()))).unwrap_or_default();
        if items.iter().max().is_some_and(|&item| item as usize >= catalogue.0.len()) {
            return Err(changed());
        }
        Log::new(Columns {
            users: Labels::from_codes(&texts, users),
            items: Labels::numbered(catalogue.0.clone(), items),
            times: joined(pieces().map(|piece| piece.times.as_deref())),
            grades: joined(pieces().map(|piece| piece.grades.as_deref())),
            weights: joined(pieces().map(|piece| piece.weights.as_deref())),
            rated,
            ..Columns::default()
        })
    }
}

/// Each row's bucket, and each bucket's number of rows.
struct Partition {
    rows: Vec<u32>,
    counts: Vec<usize>,
}

impl Partition {
    fn split<T: Copy>(&self, column: &[T]) -> std::vec::IntoIter<Vec<T>> {
        let mut assignments: Vec<Vec<T>> =
            self.counts.iter().map(|&n| Vec::with_capacity(n)).collect();
        self.rows
            .iter()
            .zip(column)
            .for_each(|(&bucket, &cell)| assignments[bucket as usize].push(cell));
        assignments.into_iter()
    }
}

fn joined<'a, T: Copy + 'a>(columns: impl Iterator<Item = Option<&'a [T]>>) -> Option<Vec<T>> {
    columns.collect::<Option<Vec<_>>>().map(|columns| columns.concat())
}

impl Portable for Events {
    fn size(&self) -> usize {
        let Columns { users, items, times, grades, weights, .. } = &self.0;
        let numbers = 2 + grades.iter().chain(weights).count() + 2 * times.iter().count();
        users.ids().size() + items.ids().size() + 4 * numbers * users.codes().len()
    }

    fn to_bytes(&self) -> Vec<u8> {
        let Columns { users, items, times, grades, weights, .. } = &self.0;
        let mut file = Writer::default();
        for (name, labels) in [("users", users), ("items", items)] {
            file.ids(name, labels.ids());
            file.array(&format!("{name}.codes"), labels.codes());
        }
        if let Some(times) = times {
            file.array("times", times);
        }
        if let Some(grades) = grades {
            file.array("grades", grades);
        }
        if let Some(weights) = weights {
            file.array("weights", weights);
        }
        packed(file, self.size())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = unpacked(bytes)?;
        let mut labels = |name: &str| -> Result<Labels> {
            Ok(Labels::numbered(file.ids(name)?.into(), file.array(&format!("{name}.codes"))?))
        };
        Ok(Self(Columns {
            users: labels("users")?,
            items: labels("items")?,
            times: file.has("times").then(|| file.array("times")).transpose()?,
            grades: file.has("grades").then(|| file.array("grades")).transpose()?,
            weights: file.has("weights").then(|| file.array("weights")).transpose()?,
            ..Columns::default()
        }))
    }
}
