use prefrank::settings::Verb;
use prefrank::{Model, Ranked};
use prefrank_io::live::{self, Event, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call};
use crate::refusal::{Answer, Refusal};

/// One list's items, in order
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rank {
    /// The list: ids, or objects with `item` and the model's features
    items: Vec<Event>,
    /// The user's id
    user: Text,
    /// The session's id, where the history has several
    session: Text,
    /// When the list is shown
    time: Text,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

impl Call for Rank {
    const PATH: &str = "/rank";
    const VERB: Option<Verb> = Some(Verb::Rank);
    const REQUIRED: &[&str] = &["items"];
    type Response = Listing<'static>;

    fn answer(self, Asked { request, ids }: Asked, model: &Model) -> Answer {
        let (Self { items, user, session, time, show }, mut common) = (self, ids.context);
        let columns = [&model.roles().context[..], &model.roles().intent].concat();
        if let Some(column) = common.keys().find(|column| !columns.contains(column)) {
            let cause = format!("the model has no context {column:?}; it has {columns:?}");
            return Err(Refusal::wrong(cause));
        }
        if items.is_empty() {
            return listing(model, std::iter::empty(), &show, Vec::new());
        }
        let given = [("user", user), ("session", session), ("time", time)];
        common.extend(given.map(|(role, cell)| (role.into(), cell)));
        let log = live::page(model, ids.history, items, common)?;
        let ranked = model.rank_with(&log, &request.variety)?;
        let asked = ranked.lists.iter().filter(|it| it.list == live::ASKED_LIST);
        let place = |&Ranked { id, score, probability, .. }| Place {
            item: id,
            score: Some(score),
            probability,
            ..Place::default()
        };
        let notices = ranked.notices.iter().map(String::as_str).collect();
        listing(model, asked.flat_map(|it| &it.entries).map(place), &show, notices)
    }
}
