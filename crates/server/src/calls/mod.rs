//! What can be asked, as JSON. A call holds values, never paths.

mod body;
mod history;
mod items;
mod listing;
mod lists;
mod rank;
mod record;
mod summary;
mod writes;

pub use body::{Asked, Ids, parse};
pub use history::History;
pub use items::Items;
pub use listing::Reply;
pub use lists::{Explain, Recommend, Similar};
use prefrank::ModelView;
use prefrank::log::Roles;
use prefrank::settings::Verb;
use prefrank_io::live::{Cells, Event};
pub use rank::Rank;
pub use record::Viewer;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use summary::summary;
pub use writes::{Accepted, Batch, ERASURE_PATH, Events, ItemChanges, erasure};

use crate::refusal::Answer;
use crate::served::Served;

/// What a call is answered from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub view: ModelView<'a>,
    pub served: &'a Served,
    /// Those that stored rows are read by.
    pub roles: &'a Roles,
    /// Which of two models this is.
    pub variant: Option<&'static str>,
}

impl Context<'_> {
    /// Takes out the cells that only the other of two models reads, so that one request suits both.
    fn drop_others<'c>(self, context: &mut Cells, events: impl Iterator<Item = &'c mut Event>) {
        let has = |roles: &Roles, name: &String| {
            roles.context.contains(name) || roles.features.contains(name)
        };
        let is_own = |name: &String| has(self.view.model().roles(), name) || !has(self.roles, name);
        context.retain(|name, _| is_own(name));
        for event in events {
            if let Event::Cells(cells) = event {
                cells.retain(|name, _| is_own(name));
            }
        }
    }
}

/// A call's own fields. Its body also has those of the library's request that its verb takes.
pub trait Call: Default + Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const PATH: &str;
    const VERB: Option<Verb>;
    const REQUIRED: &[&str] = &[];
    /// What the answer is described as.
    type Response: JsonSchema;

    /// Whether answering takes about as long as handing the call to another thread.
    fn is_quick(_: &Asked, _: ModelView) -> bool {
        false
    }

    /// The stored id of the user that it is for, or nothing.
    fn whose(&self, asked: &Asked, roles: &Roles) -> String {
        asked.viewer.id(roles)
    }

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply>;

    fn takes(option: &str) -> bool {
        Self::VERB.is_some_and(|verb| match option {
            "user" | "session" => true,
            "record" => verb != Verb::Explain,
            _ => verb.takes(option),
        })
    }
}
