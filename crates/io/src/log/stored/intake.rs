//! From the events of a request to rows of the store. All that could fail a later reading is
//! refused here.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use prefrank::log::{Roles, guest_id};
use prefrank_store::Event;

use super::grading::{RATING_MIDDLE, grade};
use crate::cell::id::{damage, is_no_id};
use crate::cell::time::{self, Format, Reading};
use crate::cell::{listed, quoted};
use crate::event::{self, Cells, Text};
use crate::log::grades::event_name;

/// How far a time may be ahead of the server's clock. It allows for a sender's drift; the wrong
/// time zone or unit would age everyone's events.
pub const MAX_AHEAD: Duration = Duration::from_hours(1);
/// The longest id or cell of an event. Two fit into an entry of PostgreSQL's index (2,704 bytes).
pub const MAX_CELL_BYTES: usize = 1000;

/// The keys of an event besides those of a live session's.
const MORE_KEYS: [&str; 7] =
    ["id", "event_id", "order", "weight", "quantity", "propensity", "slot_probability"];

/// Microseconds since 1970, and never the same twice, so that events keep the order that they came
/// in.
pub fn now() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    let clock = time::now();
    LAST.update(Ordering::Relaxed, Ordering::Relaxed, |last| clock.max(last + 1))
        .saturating_add(1)
        .max(clock)
}

/// Reads events as a model's log was read.
pub struct Intake<'m> {
    roles: &'m Roles,
    keys: Vec<&'m str>,
}

impl<'m> Intake<'m> {
    /// For the model that has these `roles`.
    pub fn new(roles: &'m Roles) -> Self {
        Self { roles, keys: event::keys(roles).into_iter().chain(MORE_KEYS).collect() }
    }

    /// The id that a log gives to someone who has only a session, a list or an order.
    pub fn stand_in(&self, role: &str, id: &str) -> String {
        let filled = &self.roles.filled;
        let had_no_users = !filled.is_empty() && !filled.iter().any(|role| role == "user");
        if had_no_users && role == "session" { id.to_owned() } else { guest_id(role, id) }
    }

    /// The row of an event, or what is wrong with it.
    pub fn event(&self, mut cells: Cells) -> Result<Event, String> {
        for (key, cell) in &cells {
            if !self.keys.contains(&key.as_str()) {
                let keys = listed(self.keys.iter().map(|&key| key.to_owned()));
                return Err(format!(
                    "the field {} is unknown; this model's are {keys}",
                    quoted(key)
                ));
            }
            check_cell(key, &cell.0, MAX_CELL_BYTES)?;
        }
        cells.retain(|_, cell| !cell.0.is_empty());
        let mut id = |role: &str| {
            let id = cells.remove(role).map(String::from).filter(|id| !is_no_id(id));
            id.as_deref().and_then(damage).map_or(Ok(id), Err)
        };
        let (user, item) = (id("user")?, id("item")?.ok_or("it has no `item`")?);
        let (session, list, order) = (id("session")?, id("list")?, id("order")?);
        let own_id = id("id")?.or(id("event_id")?);
        let stand_ins = [("session", &session), ("list", &list), ("order", &order)];
        let stand_in =
            || stand_ins.iter().find_map(|(role, id)| Some(self.stand_in(role, id.as_ref()?)));
        let user = user.or_else(stand_in).ok_or("it has no `user` or `session`")?;

        let time = cells.remove("time").map_or_else(|| Ok(now()), |cell| past_time(&cell.0))?;
        let position =
            cells.remove("position").map(|cell| number("position", &cell.0)).transpose()?;
        let name = cells.remove("event").map(|cell| event_name(&cell.0));
        let grade = grade(self.roles, name.as_deref(), &cells)?;
        cells.remove("grade");
        for role in ["weight", "quantity"] {
            cells.get(role).map(|cell| number(role, &cell.0)).transpose()?;
        }
        cells.get("propensity").map(|cell| chance("propensity", &cell.0)).transpose()?;
        let slot_probability = cells
            .remove("slot_probability")
            .map(|cell| chance("slot_probability", &cell.0))
            .transpose()?;
        if let Some(middle) = self.roles.rating_middle.filter(|_| cells.contains_key("rating")) {
            cells.insert(RATING_MIDDLE.into(), Text(middle.to_string()));
        }
        let cells = (!cells.is_empty()).then(|| serde_json::json!(cells).to_string());
        Ok(Event {
            id: own_id,
            time,
            user,
            item,
            name,
            grade,
            session,
            list,
            position,
            slot_probability,
            cells,
            ..Event::default()
        })
    }
}

/// Refuses text that a database would.
pub fn check_cell(key: &str, text: &str, most_bytes: usize) -> Result<(), String> {
    if text.len() > most_bytes {
        return Err(format!(
            "{} is {} bytes long; the limit is {most_bytes}",
            quoted(key),
            text.len()
        ));
    }
    if text.contains('\0') { Err(format!("{} holds a NUL character", quoted(key))) } else { Ok(()) }
}

pub(super) fn number(role: &str, text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| format!("the `{role}` {} is not a number", quoted(text)))
}

fn chance(role: &str, text: &str) -> Result<f32, String> {
    let chance = Some(number(role, text)?).filter(|&it| it > 0.0 && it <= 1.0);
    chance.ok_or_else(|| format!("a `{role}` is above 0 and at most 1"))
}

/// The time that one cell means. One cell cannot settle whether the day or the month is first.
pub(crate) fn instant(text: &str) -> Option<i64> {
    match Format::Any.read(text)? {
        Reading::Count(time) => Some(time::as_compact_date(time).unwrap_or(time)),
        Reading::Instant(time) => Some(time),
        _ => None,
    }
}

fn past_time(text: &str) -> Result<i64, String> {
    let wrong = || format!("the `time` {} is not one such as {}", quoted(text), event::TIMES);
    let time = instant(text).ok_or_else(wrong)?;
    if time > now() + MAX_AHEAD.as_micros() as i64 {
        let (time, limit) = (time::spell(time), MAX_AHEAD.as_secs());
        return Err(format!(
            "the `time` {time} is ahead of the server's clock; the limit is {limit} s"
        ));
    }
    Ok(time)
}
