//! Constraints on the list ranker, such as `price=down`.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::{Error, Result, message};

/// The column, and 1 for `up` or -1 for `down`.
pub(crate) fn parse(constraint: &str) -> Result<(&str, f32)> {
    match constraint
        .rsplit_once('=')
        .map(|(column, way)| (column.trim(), way.trim().to_lowercase()))
    {
        Some((column, way)) if way == "up" => Ok((column, 1.0)),
        Some((column, way)) if way == "down" => Ok((column, -1.0)),
        _ => Err(Error::Usage(message!(
            [monotone],
            " {constraint:?} is not COLUMN=up or COLUMN=down"
        ))),
    }
}

/// Takes the flag's text, a list, or a map from columns.
pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected constraints such as \"price=down\"")]
    enum Given {
        Text(String),
        List(Vec<String>),
        Map(BTreeMap<String, String>),
    }
    Ok(match Given::deserialize(from)? {
        Given::Text(text) => text.split(',').map(String::from).collect(),
        Given::List(list) => list,
        Given::Map(map) => map.into_iter().map(|(column, way)| format!("{column}={way}")).collect(),
    })
}
