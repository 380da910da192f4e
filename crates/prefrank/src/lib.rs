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

mod ask;
pub mod attribute;
mod auto;
mod checkpoint;
pub mod cluster;
mod compare;
mod count;
pub mod device;
mod error;
mod eval;
mod evidence;
mod explain;
mod feature;
mod fit;
pub mod log;
mod loss;
mod math;
pub mod matrix;
mod model;
mod number;
mod observer;
mod preference;
mod random;
mod rank;
mod retrieve;
mod sample;
mod scorer;
mod session;
pub mod settings;
pub mod simulate;
mod slate;
mod store;
mod train;
mod update;

pub use ask::{Ask, DeviceAsk, Entry, List, Request, Source};
pub use attribute::AttributeTable;
pub use compare::{Compare, Comparison, Contender, Example, ExampleItem};
pub use error::{Error, Result};
pub use eval::{Evaluate, Figure, Split};
pub use explain::{Cause, Explanation, Reason};
pub use fit::Fit;
pub use log::Log;
pub use model::{Model, Vectors};
pub use observer::{Observer, Progress, Silent};
pub use rank::{PositionBias, PositionCurve, Ranked, Ranking, Rankings};
pub use retrieve::IndexReport;
pub use session::{Funnel, Stage};
pub use settings::Settings;
pub use slate::Variety;
pub use store::write_atomically;
pub use update::Update;
