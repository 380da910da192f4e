//! Containers and vector arithmetic that know nothing of users or items.

mod jagged;
pub(crate) mod simd;
mod table;

pub(crate) use jagged::Jagged;
pub(crate) use table::{LANES, Lane, Pages, Table};
