//! The event store's rows: from a request to a row, and from rows to a log.

mod backlog;
mod concat;
mod grading;
mod intake;
mod items;
mod rows;

pub use backlog::{backlog, bookmark_in};
pub(crate) use concat::concat;
pub(crate) use grading::learn_grades;
pub(crate) use intake::instant;
pub use intake::{Intake, MAX_AHEAD, MAX_CELL_BYTES, check_cell, now};
pub use items::{ItemCells, Tags, item_cells};
pub(crate) use rows::log_of_experiment;
pub use rows::{ShownLists, log_of};
