//! Top-k on a device.

use super::Rows;
use crate::Result;

/// The longest list that a device makes.
pub const MAX_K: usize = 1024;

/// What is searched.
#[derive(Clone, Copy, Debug)]
pub struct Items<'a> {
    /// A row an item.
    pub vectors: &'a [f32],
    /// The length of a row.
    pub stride: usize,
    /// What each score starts from; minus infinity for an item that no list may hold.
    pub bias: &'a [f32],
    /// About how long queries are. It bears on speed alone.
    pub query_length: f32,
}

/// What is searched for.
#[derive(Clone, Copy, Debug)]
pub struct Queries<'a> {
    /// A row a query, as long as the items'.
    pub vectors: &'a [f32],
    /// For each query, the items that its scores have an addition for, rising. One may repeat.
    pub specials: Rows<'a, u32>,
    /// Beside them, the additions; minus infinity leaves an item out.
    pub additions: &'a [f32],
}

/// [`Items`] on their device.
pub trait DeviceCatalogue: Send + Sync {
    /// Each query's `k` best items with their scores, the best first; ties go to the lower number.
    /// There is at least one query, and `k` is from 1 to [`MAX_K`].
    fn top(&self, queries: &Queries, k: usize) -> Result<Vec<Vec<(u32, f32)>>>;
}
