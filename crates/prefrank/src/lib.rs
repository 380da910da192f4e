//! Personal rankings from what people did.

mod error;
pub mod log;
mod observer;
mod random;

pub use error::{Error, Result};
pub use log::Log;
pub use observer::{Observer, Progress, Silent};
