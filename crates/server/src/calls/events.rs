//! The live session's events, read by the log's own reader.

use std::collections::BTreeMap;

use prefrank::log::{Columns, Roles};
use prefrank::{Log, Model};
use prefrank_io::{Frame, LogReader};
use serde::Deserialize;

use super::text::Text;
use crate::refusal::{Answer, Refusal};

/// The roles that an event may be keyed by, besides the model's own columns.
const ROLES: [&str; 9] =
    ["user", "item", "time", "event", "grade", "rating", "session", "list", "position"];
const OUTCOMES: [&str; 3] = ["event", "grade", "rating"];
/// Stands for a user or session that the request does not name; no real id has a control character.
const UNNAMED: &str = "unnamed\u{1}";
/// Events without a time are this far apart, in microseconds.
const SECOND: i64 = 1_000_000;

pub type Cells = BTreeMap<String, Text>;

/// An item's id, or an object keyed by the log's roles.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an item's id, or an object of strings and numbers")]
pub enum Event {
    Id(Text),
    Cells(Cells),
}

impl Event {
    pub fn into_cells(self) -> Cells {
        match self {
            Self::Id(id) => [("item".into(), id)].into(),
            Self::Cells(cells) => cells.into_iter().filter(|cell| !cell.1.0.is_empty()).collect(),
        }
    }
}

/// The items that a history likes, the oldest first, and those that it acts on without a liking.
pub fn verdicts(model: &Model, history: Vec<Event>) -> Answer<[Vec<String>; 2]> {
    if history.iter().all(|event| matches!(event, Event::Id(_))) {
        let ids = history.into_iter().flat_map(|event| event.into_cells().into_values());
        return Ok([ids.map(|id| id.0).collect(), Vec::new()]);
    }
    let log = read(model, history.into_iter().map(Event::into_cells).collect(), 0, Cells::new())?;
    let mut rows: Vec<usize> = (0..log.len()).filter(|&row| log.is_action(row)).collect();
    rows.sort_by_key(|&row| log.time(row));
    Ok([true, false].map(|liked| {
        let rows = rows.iter().filter(|&&row| log.is_positive(row) == liked);
        rows.filter_map(|&row| log.items.get(row).map(String::from)).collect()
    }))
}

/// The log of `rows`, of which the last `shown` are a list to rank. `common` fills the cells that a
/// row leaves out; its time is the list's.
pub fn read(model: &Model, rows: Vec<Cells>, shown: usize, mut common: Cells) -> Answer<Log> {
    let roles = model.roles();
    let names = names(roles, &rows)?;
    let has_time = common.contains_key("time");
    for role in ["user", "session", "time"] {
        let latest = rows.iter().rev().find_map(|row| row.get(role)).cloned();
        let given = common.remove(role).or(latest);
        let stand_in = (role != "time").then(|| Text(UNNAMED.into()));
        common.extend(given.or(stand_in).map(|cell| (role.into(), cell)));
    }
    if rows.iter().any(|row| row.get("user").is_some_and(|user| user.0 != common["user"].0)) {
        return Err(Refusal::wrong("the events of a request must all be one user's"));
    }
    let mut frame = Frame::new();
    for name in names {
        let given = common.contains_key(name) || rows.iter().any(|row| row.contains_key(name));
        if given || own_columns(roles).any(|own| own == name) {
            let cells = rows.iter().map(|row| row.get(name).or(common.get(name)));
            frame = frame.text(name, cells.map(|cell| cell.map_or("", |cell| &cell.0)));
        }
    }
    let by_role = Roles {
        user_col: None,
        item_col: None,
        time_col: None,
        event_col: None,
        grade_col: None,
        weight_col: None,
        session_col: None,
        list_col: None,
        position_col: None,
        propensity_col: None,
        ..roles.clone()
    };
    let log = LogReader::new().remembering(&by_role).for_ranking().read_frame(&frame)?.log;
    if log.len() != rows.len() {
        return Err(Refusal::wrong("every event needs an item"));
    }
    let past = rows.len() - shown;
    let outcomes = || OUTCOMES.into_iter().chain(flags(roles));
    let grade = |(at, row): (usize, &Cells)| match outcomes().any(|it| row.contains_key(it)) {
        true => log.grade(at),
        false => f32::from(u8::from(at < past)),
    };
    let grades = Some(rows.iter().enumerate().map(grade).collect());

    let timed = (0..past).filter(|&at| rows[at].contains_key("time")).map(|at| log.time(at));
    let now = match timed.max() {
        _ if has_time => log.time(rows.len() - 1),
        Some(latest) => latest.saturating_add(SECOND),
        None => std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as i64),
    };
    let time = |(at, row): (usize, &Cells)| match row.contains_key("time") {
        true => log.time(at),
        false => now.saturating_sub(past.saturating_sub(at) as i64 * SECOND),
    };
    let times = Some(rows.iter().enumerate().map(time).collect());
    Ok(Log::new(Columns { grades, times, ..log.into_columns() })?)
}

/// The keys that an event may have, unless one of `rows` has another.
fn names<'a>(roles: &'a Roles, rows: &[Cells]) -> Answer<Vec<&'a str>> {
    let mut names = ROLES.to_vec();
    for name in own_columns(roles).chain(flags(roles)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if rows.iter().any(|row| !row.contains_key("item")) {
        return Err(Refusal::wrong("every event needs an item"));
    }
    match rows.iter().flat_map(Cells::keys).find(|key| !names.contains(&key.as_str())) {
        Some(key) => Err(Refusal::wrong(format!(
            "an event has the unknown field {key:?}; this model's are {}",
            names.join(", ")
        ))),
        None => Ok(names),
    }
}

fn own_columns(roles: &Roles) -> impl Iterator<Item = &str> {
    roles.context.iter().chain(&roles.features).chain(&roles.intent).map(String::as_str)
}

fn flags(roles: &Roles) -> impl Iterator<Item = &str> {
    roles.grade_cols.iter().flat_map(|flags| flags.iter()).map(|flag| flag.0)
}
