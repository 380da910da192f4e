//! What the page needs to let someone look around a model.

use prefrank::ModelView;
use serde_json::{Value, json};

use prefrank::settings::Verb;
use prefrank_io::live::Text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call, Context, Reply};
use crate::refusal::Answer;

/// How many users are offered, and how many items a search finds.
const FEW: usize = 20;

pub fn summary(view: ModelView) -> Value {
    let model = view.model();
    let columns = model.item_attributes().columns().iter().map(|column| &column.name);
    json!({
        "name": model.name(),
        "checksum": model.checksum(),
        "users": model.users().len(),
        "items": model.items().len(),
        "attributes": columns.collect::<Vec<_>>(),
        "context": model.roles().context,
        "index": model.index(),
        "some_users": model.active_users().filter(|user| !view.is_erased(user)).take(FEW).collect::<Vec<_>>(),
    })
}

/// Items by id or by search
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Items {
    /// The items to look up
    ids: Option<Vec<Text>>,
    /// Text that the id or a shown attribute holds
    search: String,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

impl Call for Items {
    const PATH: &str = "/items";
    const VERB: Option<Verb> = None;
    type Response = Listing<'static>;

    fn answer(self, _: Asked, context: Context) -> Answer<Reply> {
        let search = self.search.trim().to_lowercase();

        let view = context.view;
        let columns = self.show.iter().map(|name| view.column(name));
        let columns = columns.collect::<prefrank::Result<Vec<_>>>()?;
        let holds = |id: &&str| {
            let cells = columns.iter().filter_map(|column| view.cell(id, column));
            cells.chain([*id]).any(|text| text.to_lowercase().contains(&search))
        };
        let known = |id: &&str| view.has_item(id);
        let found: Vec<&str> = match &self.ids {
            Some(ids) => ids.iter().map(|id| id.0.as_str()).filter(known).filter(holds).collect(),
            None => {
                let exact = Some(self.search.trim()).filter(known);
                let others = view.items().filter(|&id| Some(id) != exact).filter(holds);
                exact.into_iter().chain(others).take(FEW).collect()
            }
        };
        let places = found.into_iter().map(|item| Place { item, ..Place::default() });
        listing(context, places, &self.show, Vec::new(), None)
    }
}
