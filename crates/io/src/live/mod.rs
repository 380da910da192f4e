//! A live session's events, as JSON has them, read by the log's own reader.

mod after_stored;

use prefrank::log::{Columns, Roles};
use prefrank::{Ask, Error, Log, Model, ModelView, Request, Result, message};
use serde::Deserialize;

use crate::cell::time::{self, SECOND};
pub use crate::event::{Cells, Text};
use crate::event::{TIMES, flags, keys, own_columns};
use crate::log::LogReader;
use crate::output::Frame;
pub use after_stored::{StoredPast, page_after};

const OUTCOMES: [&str; 3] = ["event", "grade", "rating"];
/// Stands for a user or session that the request does not name; no real id has a control character.
const UNNAMED: &str = "unnamed\u{1}";

/// The list that is asked about, apart from any that the history names.
pub const ASKED_LIST: &str = "asked\u{1}";

/// An item's id, or an object keyed by the log's roles.
#[derive(Clone, Debug, serde::Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected an item's id, or an object of strings and numbers")]
pub enum Event {
    /// A positive.
    Id(Text),
    /// A row of a log.
    Cells(Cells),
}

impl Event {
    /// Its cells that are not empty.
    pub fn into_cells(self) -> Cells {
        match self {
            Self::Id(id) => [("item".into(), id)].into(),
            Self::Cells(cells) => cells.into_iter().filter(|cell| !cell.1.0.is_empty()).collect(),
        }
    }
}

/// The log of one user's `events`, the oldest first. It has times only if one of them has.
pub fn history(model: &Model, events: Vec<Event>) -> Result<Log> {
    let rows: Vec<Cells> = events.into_iter().map(Event::into_cells).collect();
    let is_timed = rows.iter().any(|row| row.contains_key("time"));
    let log = read(model, rows, 0, Cells::new())?;
    if is_timed { Ok(log) } else { Log::new(Columns { times: None, ..log.into_columns() }) }
}

/// A time, spelt as a cell of the model's log may be, in microseconds since 1970.
pub fn time(model: &Model, text: &str) -> Result<i64> {
    let row = [("item", UNNAMED), ("time", text)]
        .map(|(role, cell)| (role.to_owned(), Text(cell.into())));
    let wrong = |_| Error::Usage(message!([time], " {text:?} is not a time such as {TIMES}"));
    read(model, vec![row.into()], 0, Cells::new()).map(|log| log.time(0)).map_err(wrong)
}

/// Prepares `request` for the moment `at`, after a `history` of ids or events.
pub fn ask<'m>(
    view: impl Into<ModelView<'m>>,
    mut request: Request,
    events: Vec<Event>,
    at: Option<&str>,
) -> Result<Ask<'m>> {
    let view = view.into();
    let model = view.model();
    request.time = at.map(|at| time(model, at)).transpose()?;
    let id = |event: &Event| if let Event::Id(id) = event { Some(id.0.clone()) } else { None };
    match events.iter().map(id).collect() {
        Some(history) => view.ask(&Request { history, ..request }, None),
        None => view.ask(&request, Some(&history(model, events)?)),
    }
}

/// The log of a `history` and then of one list to rank, whose id is [`ASKED_LIST`]. `common` has
/// the list's user, session, time and context.
pub fn page(
    model: &Model,
    history: Vec<Event>,
    items: Vec<Event>,
    mut common: Cells,
) -> Result<Log> {
    let shown = items.len();
    let mut rows: Vec<Cells> = history.into_iter().map(Event::into_cells).collect();
    for (position, item) in (1..).zip(items) {
        let mut row = item.into_cells();
        if let Some(role) = ["list", "time", "session"].iter().find(|it| row.contains_key(**it)) {
            return Err(Error::usage(format!("items are one list, so none has its own {role}")));
        }
        row.insert("list".into(), Text(ASKED_LIST.into()));
        row.entry("position".into()).or_insert_with(|| Text(format!("{position}")));
        rows.push(row);
    }
    common.retain(|_, cell| !cell.0.is_empty());
    read(model, rows, shown, common)
}

/// The log of `rows`, of which the last `shown` are a list to rank. `common` fills the cells that a
/// row leaves out; its time is the list's.
fn read(model: &Model, rows: Vec<Cells>, shown: usize, mut common: Cells) -> Result<Log> {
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
        return Err(Error::usage("the events of a request must all be one user's"));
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
        slot_probability_col: None,
        ..roles.clone()
    };
    let log = LogReader::new().remembering(&by_role).for_ranking().read_frame(&frame)?.log;
    if log.len() != rows.len() {
        return Err(Error::usage("every event needs an item"));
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
        None => time::now(),
    };
    // Events without a time are a second apart.
    let time = |(at, row): (usize, &Cells)| match row.contains_key("time") {
        true => log.time(at),
        false => now.saturating_sub(past.saturating_sub(at) as i64 * SECOND),
    };
    let times = Some(rows.iter().enumerate().map(time).collect());
    Log::new(Columns { grades, times, ..log.into_columns() })
}

/// The [keys] that an event may have, unless one of `rows` has another.
fn names<'a>(roles: &'a Roles, rows: &[Cells]) -> Result<Vec<&'a str>> {
    let names = keys(roles);
    if rows.iter().any(|row| !row.contains_key("item")) {
        return Err(Error::usage("every event needs an item"));
    }
    match rows.iter().flat_map(Cells::keys).find(|key| !names.contains(&key.as_str())) {
        Some(key) => Err(Error::usage(format!(
            "an event has the unknown field {key:?}; this model's are {}",
            names.join(", ")
        ))),
        None => Ok(names),
    }
}
