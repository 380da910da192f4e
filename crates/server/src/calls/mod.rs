//! What can be asked, as JSON. A call holds values, never paths.

mod body;
mod browse;
mod listing;
mod lists;
mod rank;

pub use body::{Asked, Ids, parse};
pub use browse::{Items, summary};
pub use lists::{Explain, Recommend, Similar};
use prefrank::Model;
use prefrank::settings::Verb;
pub use rank::Rank;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::refusal::Answer;

/// A call's own fields. Its body also has those of the library's request that its verb takes.
pub trait Call: Default + Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const PATH: &str;
    const VERB: Option<Verb>;
    const REQUIRED: &[&str] = &[];
    /// What the answer is described as.
    type Response: JsonSchema;

    /// Whether answering takes about as long as handing the call to another thread.
    fn is_quick(_: &Asked, _: &Model) -> bool {
        false
    }

    fn answer(self, asked: Asked, model: &Model) -> Answer;

    fn takes(option: &str) -> bool {
        Self::VERB.is_some_and(|verb| verb.takes(option))
    }
}
