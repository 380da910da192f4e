//! Personal rankings from what people did, by Bayesian Personalized Ranking and what grew from it.
//!
//! A [`Log`] of events becomes a [`Model`], which answers in the log's own ids:
//!
//! ```
//! use prefrank::{Fit, Log, Model, Source};
//!
//! // Even guests stay by the sea, odd ones in the hills; each has missed one hotel.
//! let stays = (0..200).flat_map(|guest| {
//!     let place = ["sea", "hills"][guest % 2];
//!     let hotels = (0..5).filter(move |hotel| *hotel != guest % 5);
//!     hotels.map(move |hotel| (format!("guest-{guest}"), format!("{place}-{hotel}")))
//! });
//! let model = Fit::new(&Log::from_pairs(stays)?).run()?;
//!
//! let list = model.recommend("guest-2", 3);
//! assert_eq!((list.source, list.entries[0].id), (Source::Personal, "sea-2"));
//! assert_eq!(model.recommend("a stranger", 3).source, Source::Popular);
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("hotels.prefrank");
//! model.save(&path)?;
//! assert_eq!(Model::open(&path)?.recommend("guest-2", 3), list);
//! # Ok::<(), prefrank::Error>(())
//! ```
//!
//! [`Fit`] takes [`Settings`] and reports progress, [`Model::ask`] takes filters and many users at
//! once, and [`Model::evaluate`] measures a model on events that [`Split`] held out. The
//! `prefrank-io` crate reads logs from files.

// ARCHITECTURE.md gives the order of these layers, and `scripts/layers` holds them to it.
#[doc(hidden)]
pub mod cluster;
mod data;
#[doc(hidden)]
pub mod device;
mod diagnostics;
mod eval;
mod fit;
mod math;
#[doc(hidden)]
pub mod matrix;
mod model;
mod rank;
mod retrieve;
mod score;
pub mod settings;
mod store;
mod train;

pub use data::attribute::AttributeTable;
pub use data::log::{Bookmark, Log};
pub use data::session::{Funnel, Stage};
pub use data::{Split, attribute, log, simulate};
pub use diagnostics::{Error, Message, Observer, Progress, Result, Silent};
pub use eval::{Evaluate, Experiment, Figure};
pub use fit::{Compare, Comparison, Contender, Example, ExampleItem, Fit, Update, Verdict};
pub use model::{
    Ask, Cause, DeviceAsk, Entry, Explanation, IndexUse, ItemSearch, List, Model, ModelView,
    Overlay, PastItem, Ranked, Ranking, Rankings, Reason, Source, Vectors,
};
pub use rank::PositionCurve;
pub use retrieve::IndexReport;
pub use settings::{PositionBias, Request, Rules, Settings, Variety};
#[doc(hidden)]
pub use store::{Privacy, write_atomically};
#[doc(hidden)]
pub use store::{check_local, create_folder};
