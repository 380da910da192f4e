//! What a run of users did.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Catalogue, Events, Portable, packed, unpacked};
use crate::Result;
use crate::data::interactions::{Interactions, Popularity, WeightSum};
use crate::math::{Csr, Ids, User, hash};
use crate::store::{Reader, Writer};

/// Users in the order of their numbers, and their interactions.
#[derive(Debug, Default)]
pub(super) struct UserHistories {
    pub users: Ids,
    pub interactions: Interactions,
}

impl UserHistories {
    pub fn of(runs: &[&Histories]) -> Self {
        let mut held = Self::default();
        runs.iter().for_each(|run| held.append(run));
        held
    }

    pub fn append(&mut self, Histories { held, users, .. }: &Histories) {
        if self.users.is_empty() {
            self.interactions = Interactions {
                keys: held.interactions.keys.as_ref().map(|_| Csr::default()),
                ..held.interactions.blank()
            };
        }
        self.interactions.append(&held.interactions, users.clone());
        users.clone().for_each(|user| self.users.push(held.users.text(user as u32)));
    }

    /// A sum over users, so that it does not matter how they were cut into buckets.
    fn fingerprint(&self) -> u64 {
        let of_user = |user: u32| {
            let history = self.interactions.history(User(user));
            let parts: [&[u8]; 3] = [
                bytemuck::cast_slice(history.liked),
                bytemuck::cast_slice(history.rejected),
                bytemuck::cast_slice(history.weights.unwrap_or_default()),
            ];
            let id = hash(self.users.text(user));
            parts.into_iter().fold(id, |seed, part| xxh3_64_with_seed(part, seed))
        };
        (0..self.users.len() as u32).into_par_iter().map(of_user).reduce(|| 0, u64::wrapping_add)
    }
}

/// The ids and histories of a run of users.
#[derive(Clone, Debug)]
pub struct Histories {
    pub(super) held: Arc<UserHistories>,
    users: Range<usize>,
    /// Of the bucket that they are, and of its catalogue.
    pub(super) fingerprints: [u64; 2],
}

/// What a bucket adds to the totals that a [`Job`](super::Job) needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BucketTotals {
    pub(super) users: usize,
    pub(super) items: usize,
    pub(super) positives: usize,
    pub(super) has_pair: bool,
    pub(super) weights: WeightSum,
    pub(super) fingerprints: [u64; 2],
}

impl Histories {
    /// One bucket, from its piece of every part.
    pub fn new(pieces: &[&Events], catalogue: &Catalogue) -> Result<Self> {
        let (users, interactions) = Events::join(pieces, catalogue)?;
        let held = UserHistories { users, interactions };
        Ok(Self { fingerprints: [held.fingerprint(), catalogue.fingerprint()], ..held.into() })
    }

    /// For a whole bucket.
    pub fn totals(&self) -> BucketTotals {
        let interactions = &self.held.interactions;
        BucketTotals {
            users: interactions.users(),
            items: interactions.items,
            positives: interactions.len(),
            has_pair: interactions.has_pair(),
            weights: WeightSum::of(interactions),
            fingerprints: self.fingerprints,
        }
    }

    /// For a whole bucket, each item's number of users.
    pub fn counts(&self) -> Vec<u32> {
        Popularity::new(&self.held.interactions).counts
    }

    pub(super) fn len(&self) -> usize {
        self.users.len()
    }

    /// Some of the users, without a copy.
    pub(super) fn slice(&self, Range { start, end }: Range<usize>) -> Self {
        Self { users: self.users.start + start..self.users.start + end, ..self.clone() }
    }

    pub(super) fn packed_with(&self, note: &impl Serialize, counts: &[u32]) -> Vec<u8> {
        let copy = (self.len() < self.held.users.len()).then(|| UserHistories::of(&[self]));
        let held = copy.as_ref().unwrap_or(&self.held);
        let mut file = Writer::default();
        file.value("note", note);
        file.array("counts", counts);
        file.value("shape", &(held.interactions.items, self.fingerprints));
        file.ids("users", &held.users);
        held.interactions.write(&mut file);
        packed(file, self.size() * 9 / 8)
    }

    pub(super) fn read(file: &mut Reader) -> Result<Self> {
        let (users, (items, fingerprints)) = (file.ids("users")?, file.value("shape")?);
        let interactions = Interactions::read(file, users.len(), items)?;
        Ok(Self { fingerprints, ..UserHistories { users, interactions }.into() })
    }
}

impl From<UserHistories> for Histories {
    fn from(held: UserHistories) -> Self {
        Self { users: 0..held.users.len(), held: Arc::new(held), fingerprints: [0; 2] }
    }
}

impl Portable for Histories {
    fn size(&self) -> usize {
        let UserHistories { users, interactions } = &*self.held;
        let numbers =
            1 + interactions.weights.iter().count() + 2 * interactions.times.iter().count();
        let kept = interactions.events.iter().map(|events| {
            size_of_val(events.positives.values())
                + size_of_val(events.details.as_deref().unwrap_or_default())
        });
        let keys = interactions.keys.iter().map(|keys| size_of_val(keys.values()));
        let events = 4 * (numbers * interactions.len() + interactions.rejected.values().len())
            + kept.chain(keys).sum::<usize>();
        ((events + users.size()) / users.len().max(1) + 17) * self.len()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.packed_with(&(), &[])
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(&mut unpacked(bytes)?)
    }
}
