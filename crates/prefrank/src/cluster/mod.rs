//! The steps of a fit that many machines share. Scheduling, transport and retries are the caller's:
//! no step changes its inputs, so any can be run again. The model is that of a [`Fit`](crate::Fit)
//! with [`Job::settings`], byte for byte.
//!
//! 1. Each part of the log becomes [`Events`], and their items are merged into one [`Catalogue`].
//! 2. The parts are divided into buckets by the hash of the user's id, and each bucket becomes
//!    [`Histories`]. Ids are numbered in the order of that hash, so the buckets lie end to end.
//! 3. The buckets' [`BucketTotals`] make the [`Job`], which cuts the users into [`Shard`]s.
//! 4. An epoch has as many steps as there are shards. In step `s`, shard `h` trains on the
//!    [`RowBuffer`] of items that shard `h ^ s` began the epoch with.
//! 5. An [`Assembly`] takes the results piece by piece, and becomes the model.

mod assembly;
mod checkpoints;
mod events;
mod histories;
mod job;
mod row_buffer;
mod settings;
mod shard;

pub use assembly::Assembly;
pub use events::{Catalogue, Events};
pub use histories::{BucketTotals, Histories};
pub use job::Job;
pub use row_buffer::RowBuffer;
pub use settings::distributable;
pub use shard::{Shard, ShardRows};

use crate::store::{Reader, Writer};
use crate::{Error, Result};

/// What may have to go to another machine.
pub trait Portable: Sized {
    /// About how much memory it takes.
    fn size(&self) -> usize;
    /// Its bytes, with a checksum.
    fn to_bytes(&self) -> Vec<u8>;
    /// The inverse of [`Self::to_bytes`].
    fn from_bytes(bytes: &[u8]) -> Result<Self>;
}

fn packed(file: Writer, size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size + 4096);
    file.finish(&mut bytes).expect("writing to memory does not fail");
    bytes
}

fn unpacked(bytes: &[u8]) -> Result<Reader> {
    Reader::new(bytes, bytes.len() as u64)
}

/// For a step that was run again and came out differently.
fn changed() -> Error {
    Error::input("the log changed while it was being learnt from; fit again once it is whole")
}
