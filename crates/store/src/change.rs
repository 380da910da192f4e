//! What is written to a store, and read back.

use std::collections::HashSet;

/// One row of the log: what a user did, or an item that they were shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    /// The sender's own id for it. An event whose id is in the store is not stored again.
    pub id: Option<String>,
    /// Microseconds since 1970, UTC.
    pub time: i64,
    /// Who acted, or the session or list that stands in for them.
    pub user: String,
    /// What they acted on.
    pub item: String,
    /// What they did, such as `click`.
    pub name: Option<String>,
    /// As the model that was being served graded it.
    pub grade: f32,
    /// The visit.
    pub session: Option<String>,
    /// The shown list.
    pub list: Option<String>,
    /// The place in that list, from 1.
    pub position: Option<f32>,
    /// Which of the models of an experiment the user had.
    pub variant: Option<String>,
    /// The chance that the item was put at that position.
    pub slot_probability: Option<f32>,
    /// Its other cells, as a JSON object.
    pub cells: Option<String>,
}

/// The latest value of one attribute of an item.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemCell {
    /// The item's id.
    pub item: String,
    /// The attribute's name; empty for an item that was only named.
    pub column: String,
    /// Empty for none.
    pub value: String,
}

/// What one call asks to store.
#[derive(Clone, Debug)]
pub enum Change {
    /// More rows of the log.
    Events(Vec<Event>),
    /// New items, or new cells of known ones.
    Items(Vec<ItemCell>),
    /// Takes out this user's rows, and notes that all they did so far is to be forgotten.
    Erasure(String),
}

/// All that was stored between two places. The erasures come first: an erased user's earlier events
/// are gone from the store, so those that are here begin a new history.
#[derive(Clone, Debug)]
pub struct Changes {
    /// The last of the places.
    pub place: u64,
    /// The users who were erased.
    pub erasures: Erasures,
    /// The cells that have not changed again since.
    pub items: Vec<ItemCell>,
    /// In the order that they were stored.
    pub events: Vec<Event>,
}

/// Erased users. It can be asked about an id, but lists none.
#[derive(Clone, Debug, Default)]
pub struct Erasures {
    pub(crate) key: Key,
    pub(crate) hashes: HashSet<Hash>,
}

impl Erasures {
    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Whether `user` is one.
    pub fn contains(&self, user: &str) -> bool {
        !self.is_empty() && self.hashes.contains(&self.key.hash(user))
    }

    /// Adds more of the same store's.
    pub fn extend(&mut self, more: Self) {
        self.key = more.key;
        self.hashes.extend(more.hashes);
    }
}

/// 128 bits, so that a trillion ids have no collision but by a chance of 1 in 10^14.
pub(crate) type Hash = [u8; 16];

/// Random, and a store's own, so that its hashes match no other's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Key(pub [u8; blake3::KEY_LEN]);

impl Key {
    pub fn hash(&self, id: &str) -> Hash {
        *blake3::keyed_hash(&self.0, id.as_bytes()).as_bytes().first_chunk().expect("it is longer")
    }
}
