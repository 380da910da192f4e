//! What the library tells its caller: errors, notices and progress.

mod error;
mod message;
mod observer;

pub use error::{Error, Result};
pub use message::Message;
pub use observer::{Observer, Progress, Silent};
