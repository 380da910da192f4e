//! From the items of a request to cells of the store.

use std::collections::BTreeMap;

use prefrank::Model;
use prefrank_store::ItemCell;
use serde::{Deserialize, Serialize};

use super::intake::{MAX_CELL_BYTES, check_cell};
use crate::attribute_name;
use crate::cell::id::{damage, is_no_id};
use crate::cell::quoted;
use crate::event::Text;

/// The longest value of an attribute: room for a description, or for a vector of 4,096 numbers.
const MAX_VALUE_BYTES: usize = 1 << 16;

/// An item's `item`, which is its id, and any of its attributes.
pub type ItemCells = BTreeMap<String, Tags>;

/// A cell, or a list of tags.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a string, a number or a list of them")]
pub enum Tags {
    /// A single value, or tags joined by `|`.
    One(Text),
    /// Tags.
    Several(Vec<Text>),
}

/// The cells of one item, under the names that `model` has for them; or what is wrong with it.
pub fn item_cells(mut cells: ItemCells, model: &Model) -> Result<Vec<ItemCell>, String> {
    let item = match cells.remove("item") {
        Some(Tags::One(Text(id))) if !is_no_id(&id) => damage(&id).map_or(Ok(id), Err)?,
        _ => return Err("it has no `item`".into()),
    };
    check_cell("item", &item, MAX_CELL_BYTES)?;
    if cells.is_empty() {
        return Ok(vec![ItemCell { item, column: String::new(), value: String::new() }]);
    }
    let cell = |(name, tags): (String, Tags)| {
        let column = model
            .item_attributes()
            .column(&name)
            .map_or_else(|_| attribute_name(&name), |it| it.name.clone());
        let value = match tags {
            Tags::One(text) => text.0,
            Tags::Several(tags) => Vec::from_iter(tags.into_iter().map(String::from)).join("|"),
        };
        if column.is_empty() || column.len() > MAX_CELL_BYTES {
            return Err(format!("{} is no name for an attribute", quoted(&name)));
        }
        model.check_cell(&item, &column, &value).map_err(|error| error.to_string())?;
        check_cell(&name, &value, MAX_VALUE_BYTES).map(|()| ItemCell {
            item: item.clone(),
            column,
            value,
        })
    };
    cells.into_iter().map(cell).collect()
}
