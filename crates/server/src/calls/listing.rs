//! The answer of every call that gives items.

use std::collections::BTreeMap;

use prefrank::{Entry, Model, Source};
use schemars::JsonSchema;
use serde::Serialize;

use crate::refusal::{Answer, json};

#[derive(Serialize, JsonSchema)]
pub struct Listing<'a> {
    items: Vec<Place<'a>>,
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
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<&'a str, Option<&'a str>>,
}

impl<'a> From<&Entry<'a>> for Place<'a> {
    fn from(entry: &Entry<'a>) -> Self {
        Self { item: entry.id, score: Some(entry.score), ..Self::default() }
    }
}

/// `places`, each with its attributes in the columns to `show`.
pub fn listing<'a>(
    model: &'a Model,
    places: impl Iterator<Item = Place<'a>>,
    show: &'a [String],
    notices: Vec<&'a str>,
) -> Answer {
    let (table, mut items) = (model.item_attributes(), places.collect::<Vec<_>>());
    for name in show {
        let column = &table.column(name)?.name;
        for place in &mut items {
            place.attributes.insert(name, table.cell(place.item, column));
        }
    }
    Ok(json(&Listing { items, notices }))
}
