//! Containers and vector arithmetic that know nothing of users or items.

mod jagged;
mod ridge;
pub(crate) mod rows;
pub(crate) mod simd;
mod table;

pub(crate) use jagged::Jagged;
pub(crate) use ridge::Ridge;
pub(crate) use table::{LANES, Lane, Pages, Table};
