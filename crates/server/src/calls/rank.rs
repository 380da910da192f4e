use prefrank::{Model, Ranked, Variety};
use serde::Deserialize;

use super::events::{self, Cells, Event};
use super::text::Text;
use super::{Call, Place, listing};
use crate::limits::{self, within};
use crate::refusal::{Answer, Refusal};

/// The list that is asked about, apart from any that the history names.
const LIST: &str = "asked\u{1}";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rank {
    items: Option<Vec<Event>>,
    user: Text,
    session: Text,
    time: Text,
    history: Vec<Event>,
    context: Cells,
    diversity: f32,
    cap: Vec<String>,
    show: Vec<String>,
}

impl Call for Rank {
    const PATH: &str = "/rank";

    fn answer(self, model: &Model) -> Answer {
        let Self { items, user, session, time, history, mut context, diversity, cap, show } = self;
        let items = items.ok_or_else(|| Refusal::wrong("missing field `items`"))?;
        within("the length of items", items.len(), limits::ITEMS)?;
        within("the length of history", history.len(), limits::HISTORY)?;
        within("the length of cap", cap.len(), limits::CLAUSES)?;
        let columns = [&model.roles().context[..], &model.roles().intent].concat();
        if let Some(column) = context.keys().find(|column| !columns.contains(column)) {
            let cause = format!("the model has no context {column:?}; it has {columns:?}");
            return Err(Refusal::wrong(cause));
        }
        let shown = items.len();
        if shown == 0 {
            return listing(model, std::iter::empty(), &show, &[]);
        }

        let mut rows: Vec<Cells> = history.into_iter().map(Event::into_cells).collect();
        for (position, item) in (1..).zip(items) {
            let mut row = item.into_cells();
            if let Some(role) = ["list", "time", "session"].iter().find(|it| row.contains_key(**it))
            {
                return Err(Refusal::wrong(format!(
                    "items are one list, so none has its own {role}"
                )));
            }
            row.insert("list".into(), Text(LIST.into()));
            row.entry("position".into()).or_insert_with(|| Text(format!("{position}")));
            rows.push(row);
        }
        let given = [("user", user), ("session", session), ("time", time)].into_iter();
        context.extend(given.map(|(role, cell)| (role.into(), cell)));
        context.retain(|_, cell| !cell.0.is_empty());
        let log = events::read(model, rows, shown, context)?;

        let ranked = model.rank_with(&log, &Variety { diversity, cap })?;
        let entries = ranked.lists.iter().filter(|it| it.list == LIST).flat_map(|it| &it.entries);
        let places = entries.map(|&Ranked { id, score, probability }| Place {
            item: id,
            score: Some(score),
            probability,
            ..Place::default()
        });
        listing(model, places, &show, &ranked.notices)
    }
}
