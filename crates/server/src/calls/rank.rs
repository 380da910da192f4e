use std::collections::BTreeMap;

use prefrank::Ranked;
use prefrank::log::Roles;
use prefrank::settings::Verb;
use prefrank_io::live::{self, Event, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Place, listing};
use super::{Asked, Call, Context, Reply};
use crate::limits;
use crate::refusal::{Answer, Refusal};

/// One list's items, in order
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rank {
    /// The list: ids, or objects with `item` and the model's features
    items: Vec<Event>,
    /// When the list is shown
    time: Text,
    /// Give each item the parts of its score
    explain: bool,
    /// Item attributes to add to the answer
    show: Vec<String>,
}

impl Call for Rank {
    const PATH: &str = "/rank";
    const VERB: Option<Verb> = Some(Verb::Rank);
    const REQUIRED: &[&str] = &["items"];
    type Response = Listing<'static>;

    /// The user that the request names, or else that its rows do.
    fn whose(&self, Asked { ids, viewer, .. }: &Asked, roles: &Roles) -> String {
        let mut rows = ids.history.iter().chain(&self.items);
        let user = rows.find_map(|row| match row {
            Event::Cells(cells) => cells.get("user").filter(|user| !user.0.is_empty()),
            Event::Id(_) => None,
        });
        user.filter(|_| viewer.user.0.is_empty())
            .map_or_else(|| viewer.id(roles), |user| user.0.clone())
    }

    fn answer(self, asked: Asked, context: Context) -> Answer<Reply> {
        let (user, Asked { request, mut ids, viewer }) = (self.whose(&asked, context.roles), asked);
        let (Self { mut items, time, explain, show }, mut common, model) =
            (self, ids.context, context.view.model());
        let columns = [&context.roles.context[..], &model.roles().intent].concat();
        if let Some(column) = common.keys().find(|column| !columns.contains(column)) {
            let cause = format!("the model has no context {column:?}; it has {columns:?}");
            return Err(Refusal::wrong(cause));
        }
        let recording = viewer.recording(&common, Some(&time), &request.rules)?;
        if items.is_empty() {
            return listing(context, std::iter::empty(), &show, Vec::new(), recording);
        }
        check_cells(context.roles, &common, &items)?;
        if explain {
            limits::within("the length of items to explain", items.len(), limits::EXPLAINED)?;
        }
        let cells = items.iter().filter(|_| recording.is_some()).cloned().map(Event::into_cells);
        let features: BTreeMap<_, _> =
            cells.filter_map(|mut it| Some((it.remove("item")?.0, it))).collect();
        context.drop_others(&mut common, ids.history.iter_mut().chain(&mut items));
        let past = context.served.live.as_ref().map(|live| live.past(&user));
        let given = [("user", viewer.user), ("session", viewer.session), ("time", time)];
        common.extend(given.map(|(role, cell)| (role.into(), cell)));
        let log = live::page_after(model, past.unwrap_or_default(), ids.history, items, common)?;
        let ranked = context.view.rank(&log, &request.variety, &request.rules)?;
        let asked = ranked.lists.iter().filter(|it| it.list == live::ASKED_LIST);
        let place = |&Ranked { id, score, probability, slot_probability, .. }| Place {
            item: id,
            score: Some(score),
            probability,
            slot_probability: request.rules.explore.and(Some(slot_probability)),
            features: features.get(id).cloned().unwrap_or_default(),
            ..Place::default()
        };
        let notices = ranked.notices.iter().map(String::as_str).collect();
        let mut places = Vec::from_iter(asked.flat_map(|it| &it.entries).map(place));
        if explain && !places.is_empty() {
            let items = Vec::from_iter(places.iter().map(|place| place.item));
            let explanations =
                context.view.explain_ranking(&log, live::ASKED_LIST, &items, None)?;
            for (place, explanation) in places.iter_mut().zip(explanations) {
                place.reasons = Some(explanation.reasons);
            }
        }
        listing(context, places.into_iter(), &show, notices, recording)
    }
}

/// An empty cell is a value, but a column that is not there at all would only give ties.
fn check_cells(roles: &Roles, context: &live::Cells, items: &[Event]) -> Answer<()> {
    let is_given = |column: &&String| {
        let has = |item: &Event| matches!(item, Event::Cells(cells) if cells.contains_key(*column));
        context.contains_key(*column) || items.iter().any(has)
    };

    let needs = [(&roles.context, "in `context`"), (&roles.features, "with each item")];
    for (columns, place) in needs {
        if let Some(column) =
            columns.iter().filter(|column| *column != "position").find(|column| !is_given(column))
        {
            let cause = format!(
                "the model ranks by {column:?}; give it {place}, as null if it is not known"
            );
            return Err(Refusal::wrong(cause));
        }
    }
    Ok(())
}
