//! What is learnt from: logs, sessions and attributes, and the forms that scorers take them in.

pub mod attribute;
pub(crate) mod cases;
mod entities;
pub(crate) mod feature;
pub(crate) mod interactions;
pub mod log;
pub(crate) mod session;
pub mod simulate;
mod split;
mod train_set;

pub(crate) use entities::Entities;
pub use split::Split;
pub(crate) use train_set::{Dataset, LogShape, TrainSet};
