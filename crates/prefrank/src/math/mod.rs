//! Containers, vector arithmetic, random streams and the formulas of metrics.

mod adam;
mod csr;
mod gru;
mod ids;
pub(crate) mod metrics;
mod number;
pub(crate) mod random;
mod ridge;
pub(crate) mod rows;
pub(crate) mod simd;
mod table;

pub(crate) use adam::Adam;
pub(crate) use csr::Csr;
pub(crate) use gru::{Gru, Pass};
pub use ids::Ids;
pub(crate) use ids::hash;
pub(crate) use number::{Item, User};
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
