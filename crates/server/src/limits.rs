//! What one request, and all of them together, may ask for. docs/serving.md states these.

use std::time::Duration;

use crate::refusal::{Answer, Refusal};

pub const BODY_BYTES: usize = 1 << 20;
pub const BODY_WAIT: Duration = Duration::from_secs(10);
pub const K: usize = 1000;
pub const HISTORY: usize = 1000;
/// Of one list to rank.
pub const ITEMS: usize = 1000;
/// Of conditions, caps or shown columns.
pub const CLAUSES: usize = 32;
/// Of a condition, or a search for items.
pub const TEXT_BYTES: usize = 1000;
/// Requests that are being read or answered.
pub const OPEN: usize = 512;
/// Costly requests that are running or waiting to.
pub const QUEUED: usize = 64;
/// How long a stopping server waits for the requests in hand.
pub const DRAIN: Duration = Duration::from_secs(20);

pub fn within(what: &str, size: usize, limit: usize) -> Answer<()> {
    if size > limit {
        return Err(Refusal::wrong(format!("{what} is {size}; the limit is {limit}")));
    }
    Ok(())
}
