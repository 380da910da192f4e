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
//! let request = Request::default();
//! let ask = model.ask(&request)?;
//! Output::to_file(lists).write(results::recommendations(&ask, &["ann", "bob"], request.k))?;
//! # Ok::<(), prefrank::Error>(())
//! ```

mod attributes;
mod cell;
mod dialect;
mod export;
mod log;
mod names;
mod output;
mod page;
pub mod results;
mod source;
mod split;
mod summary;

pub use attributes::{AttributeReader, read_ids};
pub use cell::id::clean_id;
pub use dialect::{Decimal, Dialect};
pub use export::export;
pub use log::{LogReader, Reading, Report};
pub use names::attribute_name;
pub use output::{Format, Frame, Output, check_destination, printable};
pub use page::comparison_page;
pub use source::{MAX_COLUMNS, MAX_ROW_BYTES};
pub use split::{SplitFiles, split_arrow, split_files};
pub use summary::Summary;
