//! Looking items up.

use prefrank::settings::Verb;
use prefrank_io::live::Text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call, Context, Reply};
use crate::refusal::Answer;

const FOUND: usize = 20;

/// Items by id or by search
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Items {
    /// The items to look up
    ids: Option<Vec<Text>>,
    /// Words that the id, the title or a shown attribute holds, in any order
    search: String,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

impl Call for Items {
    const PATH: &str = "/items";
    const VERB: Option<Verb> = None;
    type Response = Listing<'static>;

    fn answer(self, _: Asked, context: Context) -> Answer<Reply> {
        let view = context.view;
        let columns = self.show.iter().map(|name| view.column(name));
        let columns = columns.collect::<prefrank::Result<Vec<_>>>()?;
        let search = view.search(&self.search, &columns);
        let found = match &self.ids {
            Some(ids) => ids.iter().map(|id| id.0.as_str()).filter(|id| search.finds(id)).collect(),
            None => search.best(FOUND),
        };
        let places = found.into_iter().map(|item| Place { item, ..Place::default() });
        listing(context, places, &self.show, Vec::new(), None)
    }
}
