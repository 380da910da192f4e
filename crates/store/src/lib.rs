//! The event store of a live server, on SQLite or PostgreSQL, and other tables of those databases.
//!
//! Every change has a place, and places become visible in their order. So whoever has read up to a
//! place has missed nothing before it, and that one number says what a model or a server holds.

mod address;
mod change;
mod database;
mod schema;
mod store;
mod table;

pub use address::{Address, without_passwords};
pub use change::{Change, Changes, Erasures, Event, ItemCell};
pub use store::Store;
pub use table::{Selection, read_table};
