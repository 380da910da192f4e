//! The store's tables. docs/live.md describes them for those who query them.

use crate::change::{Event, Hash, Key};
use crate::database::{Database, Dialect, Outcome, Row, Value, integer};

/// A change to the tables raises it.
const VERSION: i64 = 1;

pub const EVENT_COLUMNS: &str = "place, id, time, user_id, item_id, event, grade, session, list, \
                                 position, variant, slot_probability, cells";
/// With the hash of the id.
pub const EVENT_WIDTH: usize = 14;

pub fn event_values<'a>(
    place: i64,
    event: &'a Event,
    id: Option<&'a Hash>,
) -> [Value<'a>; EVENT_WIDTH] {
    let text = |text: &'a Option<String>| Value::Text(text.as_deref());
    [
        Value::Integer(place),
        text(&event.id),
        Value::Integer(event.time),
        Value::Text(Some(&event.user)),
        Value::Text(Some(&event.item)),
        text(&event.name),
        Value::Real(Some(event.grade)),
        text(&event.session),
        text(&event.list),
        Value::Real(event.position),
        text(&event.variant),
        Value::Real(event.slot_probability),
        text(&event.cells),
        Value::Bytes(id.map(|id| &id[..])),
    ]
}

/// A row of [`EVENT_COLUMNS`].
pub fn event_of(row: &dyn Row) -> Outcome<Event> {
    Ok(Event {
        id: row.text(1)?,
        time: row.integer(2)?,
        user: row.text(3)?.unwrap_or_default(),
        item: row.text(4)?.unwrap_or_default(),
        name: row.text(5)?,
        grade: row.real(6)?.unwrap_or(1.0),
        session: row.text(7)?,
        list: row.text(8)?,
        position: row.real(9)?,
        variant: row.text(10)?,
        slot_probability: row.real(11)?,
        cells: row.text(12)?,
    })
}

fn exists(database: &mut dyn Database) -> Outcome<bool> {
    let sql = database.dialect().has_table;
    Ok(integer(database, sql, &[Value::Text(Some("prefrank_store"))])? > 0)
}

/// Makes the tables, unless they are there.
pub fn create(database: &mut dyn Database) -> Outcome {
    let &Dialect { begin, lock, place, bytes, indexes, .. } = database.dialect();
    if exists(database)? {
        return Ok(());
    }
    database.execute(begin, &[])?;
    database.execute(lock, &[])?;
    let tables = [
        format!(
            "prefrank_store (version BIGINT PRIMARY KEY, key {bytes} NOT NULL, \
             place BIGINT NOT NULL)"
        ),
        format!(
            "prefrank_events (place {place} PRIMARY KEY, id TEXT, time BIGINT NOT NULL, \
             user_id TEXT, item_id TEXT, event TEXT, grade REAL, session TEXT, list TEXT, \
             position REAL, variant TEXT, slot_probability REAL, cells TEXT, id_hash {bytes})"
        ),
        format!(
            "prefrank_items (place {place} PRIMARY KEY, item_id TEXT NOT NULL, name TEXT NOT NULL, \
             value TEXT NOT NULL, UNIQUE (item_id, name))"
        ),
        format!("prefrank_erasures (place {place} PRIMARY KEY, user_hash {bytes} NOT NULL)"),
    ];
    for table in tables {
        database.execute(&format!("CREATE TABLE IF NOT EXISTS {table}"), &[])?;
    }
    // Another server may have come first.
    if integer(database, "SELECT count(*) FROM prefrank_store", &[])? == 0 {
        let by_id = "CREATE UNIQUE INDEX prefrank_events_by_id ON prefrank_events (id_hash) \
                     WHERE id_hash IS NOT NULL";
        for index in indexes.iter().chain([&by_id]) {
            database.execute(index, &[])?;
        }
        let mut key = Key::default();
        getrandom::fill(&mut key.0).map_err(|error| error.to_string())?;
        let values = [Value::Integer(VERSION), Value::Bytes(Some(&key.0))];
        database.execute("INSERT INTO prefrank_store VALUES ($1, $2, 0)", &values)?;
    }
    database.execute("COMMIT", &[])
}

/// The store's key, unless the database holds no store.
pub fn key(database: &mut dyn Database) -> Outcome<Option<Key>> {
    let mut key = None;
    if exists(database)? {
        database.query("SELECT version, key FROM prefrank_store", &[], &mut |row| {
            if row.integer(0)? != VERSION {
                return Err("its event store was made by a later release of prefrank".into());
            }
            key = Some(Key(row.bytes(1)?[..].try_into()?));
            Ok(())
        })?;
    }
    Ok(key)
}
