//! A list to rank, after its user's stored events.

use prefrank::{Log, Model, Result};

use super::{Cells, Event, Text, UNNAMED, page};
use crate::cell::time::{self, SECOND};
use crate::log::stored::{ShownLists, concat, log_of};

/// Where events name no session, a longer pause ends one, as in web analytics.
const PAUSE: i64 = 1800 * SECOND;

/// What the store has of a user that the model lacks.
#[derive(Default)]
pub struct StoredPast {
    /// The oldest first.
    pub events: Vec<prefrank_store::Event>,
    /// Whether what the model holds under their id has been erased.
    pub is_erased: bool,
    /// The time of anyone's latest event.
    pub latest: Option<i64>,
}

/// Like [`page`], with the stored `past` before the request's own `history`.
pub fn page_after(
    model: &Model,
    StoredPast { mut events, is_erased, latest }: StoredPast,
    mut history: Vec<Event>,
    mut items: Vec<Event>,
    mut common: Cells,
) -> Result<Log> {
    common.retain(|_, cell| !cell.0.is_empty());
    let mut has_time = common.contains_key("time");
    for event in history.iter_mut().chain(&mut items) {
        let Event::Cells(cells) = event else { continue };
        has_time |= cells.contains_key("time");
        if is_erased {
            cells.remove("user");
        }
    }
    if is_erased {
        common.remove("user");
    }
    let Some(last) = events.iter().max_by_key(|event| event.time) else {
        return page(model, history, items, common);
    };
    if !has_time {
        let now = last.time.max(latest.unwrap_or(last.time)) + SECOND * (1 + history.len() as i64);
        common.insert("time".into(), Text(time::spell(now)));
    }
    let goes_on = latest.is_none_or(|latest| latest - last.time <= PAUSE);
    if let Some(session) = last.session.clone().filter(|_| goes_on) {
        common.entry("session".into()).or_insert(Text(session));
    }
    let asked = page(model, history, items, common)?;

    let row = asked.len() - 1;
    let user = asked.users.get(row).unwrap_or(UNNAMED);
    let session = asked.sessions.as_ref().and_then(|sessions| sessions.get(row));
    ShownLists::default().join(&mut events);
    events.sort_by_key(|event| event.time);
    let mut next = asked.time(row);
    for event in events.iter_mut().rev() {
        event.user = user.into();
        if event.session.is_none() && next - event.time <= PAUSE {
            (event.session, next) = (session.map(String::from), event.time);
        }
    }
    if asked.rated {
        events.retain(|event| event.grade != 0.0);
    }
    let roles = asked.roles.clone();
    concat(&[log_of(&events, &roles)?, asked], roles)
}
