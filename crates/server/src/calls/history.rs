use prefrank::PastItem;
use prefrank::settings::Verb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Asked, Call, Context, Reply};
use crate::refusal::{Answer, json};

/// What the model and the live events hold of a user, the latest first
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct History {}

#[derive(Serialize, JsonSchema)]
pub struct Past<'a> {
    items: Vec<Acted<'a>>,
    /// How many items they like in all
    liked: usize,
    /// How many they disliked, rated low or returned
    disliked: usize,
}

#[derive(Serialize, JsonSchema)]
struct Acted<'a> {
    item: &'a str,
    /// How often they liked it; 0 for a dislike
    times: u32,
    /// When they last did
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<String>,
}

impl Call for History {
    const PATH: &str = "/history";
    const VERB: Option<Verb> = None;
    type Response = Past<'static>;

    fn takes(option: &str) -> bool {
        matches!(option, "user" | "session" | "k")
    }

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply> {
        let (user, k) = (asked.viewer.id(context.roles), asked.request.k);
        let past = asked.ask(context)?.past(&user);
        let liked = past.iter().filter(|it| it.times > 0).count();
        let acted = |&PastItem { id, times, last, .. }| Acted {
            item: id,
            times,
            last: last.map(prefrank_io::spell_time),
        };
        let items = past.iter().take(k).map(acted).collect();
        Ok(json(&Past { items, liked, disliked: past.len() - liked }).into())
    }
}
