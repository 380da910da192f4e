//! Personal rankings from what people did.

pub mod attribute;
mod error;
pub mod log;
mod observer;
mod random;
mod session;

pub use attribute::AttributeTable;
pub use error::{Error, Result};
pub use log::Log;
pub use observer::{Observer, Progress, Silent};
