//! The calls that change the store. Each is taken whole or refused whole.

use prefrank_io::clean_id;
use prefrank_io::live::Cells;
use prefrank_io::stored::{self, Intake, ItemCells, MAX_CELL_BYTES};
use prefrank_store::Change;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::limits;
use crate::refusal::{Answer, Refusal};
use crate::served::Models;

pub const ERASURE_PATH: &str = "/users/{id}";

/// A call whose body is one list of objects.
pub trait Batch: JsonSchema + 'static {
    const PATH: &str;
    /// The list's name.
    const FIELD: &str;

    /// What to store, and of how many objects.
    fn change(body: &[u8], models: &Models) -> Answer<(Change, usize)>;
}

/// Stores events, and answers once they are durable and in every later list
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Events<T = Cells> {
    /// Objects keyed by the log's roles. Each needs `item`, and `user` or `session`; a repeated
    /// `id` counts once
    events: Vec<T>,
}

/// Stores new items, or new cells of known ones
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemChanges<T = ItemCells> {
    /// Objects with `item` and any attributes; null empties a cell
    items: Vec<T>,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    /// How many events, items or users the call had
    pub accepted: usize,
}

impl Batch for Events {
    const PATH: &str = "/events";
    const FIELD: &str = "events";

    fn change(body: &[u8], models: &Models) -> Answer<(Change, usize)> {
        let (Events { events }, roles) = (object(body)?, models.roles());
        let intake = Intake::new(&roles);
        let rows = each(Self::FIELD, &events, |cells| intake.event(cells))?;
        Ok((Change::Events(rows), events.len()))
    }
}

impl Batch for ItemChanges {
    const PATH: &str = "/items";
    const FIELD: &str = "items";

    fn change(body: &[u8], models: &Models) -> Answer<(Change, usize)> {
        let ItemChanges { items } = object(body)?;
        let cells = each(Self::FIELD, &items, |cells: ItemCells| {
            for variant in &models.0[1..] {
                stored::item_cells(cells.clone(), &variant.model)?;
            }
            stored::item_cells(cells, &models.0[0].model)
        })?;
        Ok((Change::Items(cells.concat()), items.len()))
    }
}

/// `id` is the last part of the path, as it was sent.
pub fn erasure(id: &str) -> Answer<Change> {
    let id = percent_encoding::percent_decode_str(id).decode_utf8();
    let id = id.map_err(|_| Refusal::wrong("the user's id is not UTF-8"))?;
    let id = clean_id(&id);
    // A stand-in's id has its role before it.
    stored::check_cell("user", &id, 2 * MAX_CELL_BYTES).map_err(Refusal::wrong)?;
    if id.is_empty() {
        Err(Refusal::wrong("the user's id is empty"))
    } else {
        Ok(Change::Erasure(id.into()))
    }
}

fn object<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Answer<T> {
    super::body::check_object(body)?;
    serde_json::from_slice(body)
        .map_err(|error| Refusal::wrong(format!("the body is wrong: {error}")))
}

/// What `read` makes of each of the `objects` of `field`. A refusal names the first that is wrong.
fn each<C: DeserializeOwned, T>(
    field: &str,
    objects: &[&RawValue],
    read: impl Fn(C) -> Result<T, String>,
) -> Answer<Vec<T>> {
    limits::within(&format!("the length of {field}"), objects.len(), limits::BATCH)?;
    let one = |(at, object): (usize, &&RawValue)| {
        let cells = serde_json::from_str(object.get()).map_err(|error| error.to_string());
        cells.and_then(&read).map_err(|cause| {
            let start: String = object.get().chars().take(200).collect();
            Refusal::wrong(format!("{field}[{at}]: {cause}; nothing was stored. It is {start}"))
        })
    };
    objects.iter().enumerate().map(one).collect()
}
