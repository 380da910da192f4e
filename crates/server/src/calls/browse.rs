//! What the page needs to let someone look around a model.

use prefrank::Model;
use serde::Deserialize;
use serde_json::{Value, json};

use super::text::{Text, strings};
use super::{Call, Place, listing};
use crate::limits::{self, within};
use crate::refusal::Answer;

/// How many users are offered, and how many items a search finds.
const FEW: usize = 20;

pub fn outline(model: &Model) -> Value {
    let columns = model.item_attributes().columns().iter().map(|column| &column.name);
    json!({
        "name": model.name(),
        "checksum": model.checksum(),
        "users": model.users().len(),
        "items": model.items().len(),
        "attributes": columns.collect::<Vec<_>>(),
        "context": model.roles().context,
        "index": model.index(),
        "some_users": model.active_users().take(FEW).collect::<Vec<_>>(),
    })
}

/// The items with these `ids`, or else the first whose id or shown attributes hold `search`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Items {
    ids: Option<Vec<Text>>,
    search: String,
    show: Vec<String>,
}

impl Call for Items {
    const PATH: &str = "/items";

    fn answer(self, model: &Model) -> Answer {
        let (ids, search) = (self.ids.map(strings), self.search.trim().to_lowercase());
        within("the length of ids", ids.as_ref().map_or(0, Vec::len), limits::ITEMS)?;
        within("the length of search", self.search.len(), limits::TEXT_BYTES)?;
        within("the length of show", self.show.len(), limits::CLAUSES)?;
        let table = model.item_attributes();
        let columns = self.show.iter().map(|name| table.column(name));
        let columns = columns.collect::<prefrank::Result<Vec<_>>>()?;
        let holds = |id: &&str| {
            let cells = columns.iter().filter_map(|column| table.cell(id, &column.name));
            cells.chain([*id]).any(|text| text.to_lowercase().contains(&search))
        };
        let known = |id: &&str| model.items().code(id).is_some();
        let found: Vec<&str> = match &ids {
            Some(ids) => ids.iter().map(String::as_str).filter(known).filter(holds).collect(),
            None => {
                let exact = Some(self.search.trim()).filter(known);
                let others = model.items().iter().filter(|&id| Some(id) != exact).filter(holds);
                exact.into_iter().chain(others).take(FEW).collect()
            }
        };
        let places = found.into_iter().map(|item| Place { item, ..Place::default() });
        listing(model, places, &self.show, &[])
    }
}
