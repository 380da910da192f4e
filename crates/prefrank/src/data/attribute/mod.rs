//! What is known about items, users and requests besides their ids.

mod kind;
mod segment;
mod table;
mod vector;
mod vocabulary;

pub(crate) use kind::{quantity, word_hashes};
pub use table::AttributeTable;
pub(crate) use vector::Projection;
pub(crate) use vocabulary::{Cell, Encoded, Vocabulary};
