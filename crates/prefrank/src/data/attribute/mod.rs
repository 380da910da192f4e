//! What is known about items, users and requests besides their ids.

mod kind;
mod segment;
mod table;
mod vocabulary;

pub(crate) use kind::quantity;
pub use table::AttributeTable;
pub(crate) use vocabulary::{Cell, Encoded, Vocabulary};
