//! What can be asked, as JSON. A call holds values, never paths.

mod browse;
mod events;
mod lists;
mod rank;
mod text;

use std::collections::BTreeMap;

pub use browse::{Items, outline};
pub use lists::{Explain, Recommend, Similar};
use prefrank::{Model, Source};
pub use rank::Rank;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::limits::{self, within};
use crate::refusal::{Answer, Refusal, json};

pub trait Call: DeserializeOwned + Send + 'static {
    const PATH: &str;

    /// Whether answering takes about as long as handing the call to another thread.
    fn is_quick(&self, _: &Model) -> bool {
        false
    }

    fn answer(self, model: &Model) -> Answer;
}

pub fn parse<C: Call>(body: &[u8]) -> Answer<C> {
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(Refusal::wrong("the body must be a JSON object"));
    }
    serde_json::from_slice(body).map_err(|error| {
        let Ok(fields) = serde_json::from_slice::<Map<String, Value>>(body) else {
            return Refusal::wrong(format!("the body is not JSON: {error}"));
        };
        // serde says what is wrong but not in which field, so each is tried alone.
        let fault = |fields: Map<_, _>| C::deserialize(fields).err().map(|it| it.to_string());
        let lacking = fault(Map::new());
        let blame = |(name, value): (String, Value)| {
            let cause = fault(Map::from_iter([(name.clone(), value)]));
            cause.filter(|it| Some(it) != lacking.as_ref()).map(|it| format!("{name}: {it}"))
        };
        Refusal::wrong(fields.into_iter().find_map(blame).unwrap_or_else(|| error.to_string()))
    })
}

/// One place in an answer.
#[derive(Default, Serialize)]
struct Place<'a> {
    item: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f32>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    attributes: BTreeMap<&'a str, Option<&'a str>>,
}

/// `places`, each with its attributes in the columns to `show`.
fn listing<'a>(
    model: &'a Model,
    places: impl Iterator<Item = Place<'a>>,
    show: &'a [String],
    notices: &[String],
) -> Answer {
    #[derive(Serialize)]
    struct Listing<'a> {
        items: Vec<Place<'a>>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        notices: &'a [String],
    }
    within("the length of show", show.len(), limits::CLAUSES)?;
    let (table, mut items) = (model.item_attributes(), places.collect::<Vec<_>>());
    for name in show {
        let column = &table.column(name)?.name;
        for place in &mut items {
            place.attributes.insert(name, table.cell(place.item, column));
        }
    }
    Ok(json(&Listing { items, notices }))
}
