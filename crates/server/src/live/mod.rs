//! The stored events that the model lacks, and the thread that writes and follows the store.

mod left_right;
mod recent;
mod retention;
mod state;
mod status;
mod writer;

pub use state::LiveState;
pub use status::StoreStatus;
pub use writer::Writer;
