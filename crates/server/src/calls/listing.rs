//! The answer of every call that gives items.

use std::collections::BTreeMap;

use axum::response::Response;
use prefrank::{Ask, Entry, Reason, Source};
use prefrank_io::live::{Cells, Text};
use prefrank_store::Event;
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::record::Recording;
use crate::refusal::{Answer, json};

const UNRECORDED: &str = "the list was not recorded, since the event store is down, full or slow";

#[derive(Serialize, JsonSchema)]
pub struct Listing<'a> {
    items: Vec<Place<'a>>,
    /// The checksum of the model that answered
    model: &'a str,
    /// Which of two models that is
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'a str>,
    /// The id of the list, if it was recorded
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<&'a str>,
}

/// One place in an answer.
#[derive(Default, Serialize, JsonSchema)]
pub struct Place<'a> {
    pub item: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f32>,
    /// With `explore`, the chance that this item is at this place
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot_probability: Option<f32>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<&'a str, Option<&'a str>>,
    /// With `explain`, the parts that sum to the score
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<Reason>>,
    /// What the request said of the item, such as its price that night.
    #[serde(skip)]
    pub features: Cells,
}

/// What a call answers.
pub struct Reply {
    pub response: Response,
    /// Rows to store first, and the answer in its place if they are.
    pub recorded: Option<(Vec<Event>, Response)>,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self { response, recorded: None }
    }
}

impl<'a> Place<'a> {
    pub fn of(entry: &Entry<'a>, ask: &Ask) -> Self {
        let slot_probability = ask.explores().then_some(entry.slot_probability);
        Self { item: entry.id, score: Some(entry.score), slot_probability, ..Self::default() }
    }
}

/// `places`, each with its attributes in the columns to `show`.
pub fn listing<'a>(
    Context { view, served, roles, variant }: Context<'a>,
    places: impl Iterator<Item = Place<'a>>,
    show: &'a [String],
    notices: Vec<&'a str>,
    recording: Option<Recording>,
) -> Answer<Reply> {
    let mut items = places.collect::<Vec<_>>();
    for name in show {
        let column = view.column(name)?;
        for place in &mut items {
            place.attributes.insert(name, view.cell(place.item, column));
        }
    }
    let mut listing = Listing { items, model: &served.checksum, variant, list: None, notices };
    let Some(recording) = recording else { return Ok(json(&listing).into()) };
    let cells = |place: &mut Place| {
        place.features.insert("item".into(), Text(place.item.into()));
        let chance = place.slot_probability.map(|chance| Text(chance.to_string()));
        place.features.extend(chance.map(|chance| ("slot_probability".into(), chance)));
        std::mem::take(&mut place.features)
    };
    let rows = recording.rows(roles, listing.items.iter_mut().map(cells))?;
    listing.notices.push(UNRECORDED);
    let response = json(&listing);
    listing.notices.pop();
    Ok(Reply {
        response,
        recorded: Some((rows, json(&Listing { list: Some(&recording.id), ..listing }))),
    })
}
