use std::sync::OnceLock;

use bytemuck::Pod;
use hashbrown::HashTable;

use crate::Result;
use crate::store::{Reader, Writer};

/// Values under distinct 64-bit hashes, kept in the order given so that a saved model repeats.
#[derive(Clone, Debug, Default)]
pub(super) struct HashedValues<T> {
    keys: Vec<u64>,
    values: Vec<T>,
    lookup: OnceLock<HashTable<(u64, T)>>,
}

impl<T: Pod> HashedValues<T> {
    pub fn get(&self, key: u64) -> Option<T> {
        let lookup = self.lookup.get_or_init(|| {
            let mut table = HashTable::with_capacity(self.keys.len());
            for (key, value) in self.entries() {
                table.insert_unique(key, (key, value), |entry| entry.0);
            }
            table
        });
        lookup.find(key, |entry| entry.0 == key).map(|entry| entry.1)
    }

    /// Takes in `other`'s values; where both have a key, `combine` makes one of the two.
    pub fn merge(&mut self, other: Self, combine: impl Fn(T, T) -> T) {
        let both = |(key, own)| (key, other.get(key).map_or(own, |theirs| combine(own, theirs)));
        let new = other.entries().filter(|&(key, _)| self.get(key).is_none());
        *self = self.entries().map(both).chain(new).collect();
    }

    pub fn retain(&mut self, keep: impl Fn(u64, T) -> bool) {
        *self = self.entries().filter(|&(key, value)| keep(key, value)).collect();
    }

    pub fn entries(&self) -> impl Iterator<Item = (u64, T)> {
        self.keys.iter().copied().zip(self.values.iter().copied())
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.array(&format!("{name}.keys"), &self.keys);
        out.array::<u8>(name, bytemuck::cast_slice(&self.values));
    }

    pub fn read(file: &mut Reader, name: &str) -> Result<Self> {
        let keys: Vec<u64> = file.array(&format!("{name}.keys"))?;
        let bytes = file.array_of::<u8>(name, keys.len() * size_of::<T>())?;
        Ok(Self { keys, values: bytemuck::pod_collect_to_vec(&bytes), lookup: OnceLock::new() })
    }
}

impl<T> FromIterator<(u64, T)> for HashedValues<T> {
    fn from_iter<I: IntoIterator<Item = (u64, T)>>(entries: I) -> Self {
        let (keys, values) = entries.into_iter().unzip();
        Self { keys, values, lookup: OnceLock::new() }
    }
}

/// The key of an ordered pair. It is saved in models, so it never changes.
pub(super) fn key(first: u64, second: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&[first, second]))
}
