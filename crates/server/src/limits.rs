//! What one request, and all of them together, may ask for. docs/serving.md states these.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::refusal::{Answer, Refusal};

pub const BODY_BYTES: usize = 1 << 20;
pub const BODY_WAIT: Duration = Duration::from_secs(10);
/// How long a connection may go without a request in hand: unused, or slow with its headers or
/// with taking the answer.
pub const IDLE: Duration = Duration::from_secs(10);
/// The same once descriptors have run out. A client that means to ask has done so by then.
pub const IDLE_WHEN_CROWDED: Duration = Duration::from_millis(250);
/// Connections that wait to be accepted: the most that Linux allows by default.
pub const BACKLOG: u32 = 4096;
const CONDITION_BYTES: usize = 1000;
/// The longest list and history of a request that is answered at once.
pub const PLAIN: usize = 50;
/// The most events of such a request's user. A blend without a second stage reads them all.
pub const PLAIN_PAST: usize = 2000;
/// The longest body of a write that is read at once: about 150 events.
pub const PLAIN_BATCH_BYTES: usize = 16 << 10;
/// The items of a page that is explained. Each takes milliseconds.
pub const EXPLAINED: usize = 100;
/// The events or items of one write.
pub const BATCH: usize = 10_000;
/// How long a write waits for the store, and how long a list does that is to be recorded.
pub const WRITE_WAIT: Duration = Duration::from_secs(10);
pub const RECORD_WAIT: Duration = Duration::from_secs(1);
/// Requests that are being read or answered; and as many writes.
pub const OPEN: usize = 512;
/// Costly requests that are running or waiting to.
pub const QUEUED: usize = 64;
/// How long a stopping server waits for the requests in hand.
pub const DRAIN: Duration = Duration::from_secs(20);

/// The most that a field may be, or hold.
pub fn of(field: &str) -> Option<usize> {
    match field {
        "k" | "history" | "items" | "ids" | "search" | "pin" => Some(1000),
        "offset" => Some(10_000),
        "where" | "cap" | "show" | "boost" => Some(32),
        _ => None,
    }
}

pub fn check(fields: &Map<String, Value>) -> Answer<()> {
    for (name, value) in fields {
        let Some(limit) = of(name) else { continue };
        match value {
            Value::Number(number) => within(name, number.as_u64().unwrap_or(0) as usize, limit)?,
            Value::String(text) => within(&format!("the length of {name}"), text.len(), limit)?,
            Value::Array(values) => within(&format!("the length of {name}"), values.len(), limit)?,
            _ => {}
        }
    }
    let conditions =
        ["where", "boost"].into_iter().filter_map(|it| fields.get(it)?.as_array()).flatten();
    let longest = conditions.filter_map(Value::as_str).map(str::len).max();
    within("the length of a condition", longest.unwrap_or(0), CONDITION_BYTES)
}

pub fn within(what: &str, size: usize, limit: usize) -> Answer<()> {
    if size > limit {
        return Err(Refusal::wrong(format!("{what} is {size}; the limit is {limit}")));
    }
    Ok(())
}
