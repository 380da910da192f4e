//! Files and Arrow tables in and out of prefrank. No other crate knows a format.
//!
//! ```
//! use prefrank::{Fit, Request};
//! use prefrank_io::{LogReader, Output, results};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let (path, lists) = (folder.path().join("log.csv"), folder.path().join("lists.parquet"));
//! # std::fs::write(&path, "UserID;Hotel\nann;a\nann;b\nbob;b\nbob;c\ncy;d\n").unwrap();
//! let log = LogReader::new().read_files(&[path])?.log;
//! let model = Fit::new(&log).run()?;
//!
//! let ask = model.ask(&Request::default())?;
//! Output::to_file(lists).write(results::recommendations(&ask, &["ann", "bob"]))?;
//! # Ok::<(), prefrank::Error>(())
//! ```

mod cell;
mod dialect;
mod event;
mod export;
mod inputs;
mod keyed;
#[doc(hidden)]
pub mod live;
mod log;
mod names;
mod options;
mod output;
mod page;
pub mod results;
mod source;
mod split;
mod summary;
mod warnings;

pub use cell::id::clean_id;
pub use cell::time::spell as spell_time;
pub use dialect::{Decimal, Dialect};
pub use export::export;
#[doc(hidden)]
pub use export::vectors_of;
#[doc(hidden)]
pub use inputs::{FitInputs, Source, Tables, UpdateInputs};
pub use keyed::{AttributeReader, IdReader};
#[doc(hidden)]
pub use log::stored;
pub use log::{Agreement, Findings, LogPart, LogReader, Reading, Report};
pub use names::attribute_name;
#[doc(hidden)]
pub use options::Options;
pub use output::{Format, Frame, Output, check_destination, check_model_destination, printable};
pub use page::comparison_page;
pub use source::read_text;
pub use split::{SplitFiles, SplitOptions, split_arrow, split_files};
pub use summary::Summary;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
