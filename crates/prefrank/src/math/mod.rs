//! Containers and vector arithmetic that know nothing of users or items.

mod adam;
mod gru;
mod jagged;
mod ridge;
pub(crate) mod rows;
pub(crate) mod simd;
mod table;

pub(crate) use adam::Adam;
pub(crate) use gru::{Gru, Pass};
pub(crate) use jagged::Jagged;
pub(crate) use ridge::Ridge;
pub(crate) use table::{LANES, Lane, Pages, Table};

/// Like `get_or_init`, for a `make` that uses the thread pool. A pool thread may pick up another
/// call while it waits, which would deadlock inside the lock; here two callers at worst both make.
pub(crate) fn made_once<T>(cell: &std::sync::OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}
