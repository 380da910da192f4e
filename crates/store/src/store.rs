use std::collections::HashSet;
use std::ops::Range;

use prefrank::{Error, Result, message};

use crate::Address;
use crate::change::{Change, Changes, Erasures, ItemCell, Key};
use crate::database::{self, Database, Mode, Outcome, Value, integer};
use crate::schema::{self, EVENT_COLUMNS, EVENT_WIDTH};

/// The places that one call reads or looks through. It bounds memory, and how long others wait.
const PAGE: u64 = 50_000;

/// A connection to an event store. After a failure, the next call connects again.
pub struct Store {
    address: Address,
    mode: Mode,
    key: Key,
    database: Option<Box<dyn Database>>,
    /// Whether the files may still hold erased rows.
    needs_purge: bool,
}

impl Store {
    /// Opens the store to write to it, and creates it if need be.
    pub fn create(address: &Address) -> Result<Self> {
        Self::new(address, Mode::Write)
    }

    /// Opens the store to read it.
    pub fn open(address: &Address) -> Result<Self> {
        Self::new(address, Mode::Read)
    }

    fn new(address: &Address, mode: Mode) -> Result<Self> {
        let connect = || -> Outcome<_> {
            let mut database = database::connect(address, mode)?;
            if mode == Mode::Write {
                schema::create(&mut *database)?;
            }
            Ok((schema::key(&mut *database)?, Some(database)))
        };
        let (key, database) = connect().map_err(|cause| address.error(cause))?;
        let key = key.ok_or_else(|| {
            let cure = message!("name a table with ", [table], ", or give ", [query]);
            Error::Input(message!("{address} holds no event store; ", cure))
        })?;
        // The last server may have been killed between an erasure and its purge.
        Ok(Self { address: address.clone(), mode, key, database, needs_purge: mode == Mode::Write })
    }

    /// Tells it from any other store, wherever it is moved.
    pub fn id(&self) -> u64 {
        // No user's id is empty.
        u64::from_le_bytes(*self.key.hash("").first_chunk().expect("it is longer"))
    }

    /// Stores all of `changes` or none, in their order. They are durable once it returns.
    pub fn write(&mut self, changes: &[Change]) -> Result<()> {
        let size = |change: &Change| match change {
            Change::Events(events) => events.len(),
            Change::Items(cells) => cells.len(),
            Change::Erasure(_) => 1,
        };
        let (count, key) = (changes.iter().map(size).sum::<usize>() as i64, self.key);
        self.needs_purge |= changes.iter().any(|change| matches!(change, Change::Erasure(_)));
        self.with(|database| {
            database.execute(database.dialect().begin, &[])?;
            // This locks the row until the commit, so places become visible in their order. The
            // numbers of a PostgreSQL sequence would not.
            let take = "UPDATE prefrank_store SET place = place + $1 RETURNING place";
            let mut places = integer(database, take, &[Value::Integer(count)])? - count + 1..;
            let are_events =
                |a: &Change, b: &Change| matches!((a, b), (Change::Events(_), Change::Events(_)));
            for run in changes.chunk_by(are_events) {
                match &run[0] {
                    Change::Events(_) => add_events(database, key, run, &mut places),
                    Change::Items(cells) => set_cells(database, cells, &mut places),
                    Change::Erasure(user) => erase(database, key, user, &mut places),
                }?;
            }
            database.execute("COMMIT", &[])
        })
    }

    /// The place of the latest change.
    pub fn last_place(&mut self) -> Result<u64> {
        self.with(last_place)
    }

    /// The first page of what was stored after the place `start`, and up to the place `end`, which
    /// must have been the [last](Self::last_place) at some time.
    pub fn read(&mut self, Range { start: after, end }: Range<u64>) -> Result<Changes> {
        let (key, place) = (self.key, end.min(after.saturating_add(PAGE)));
        self.with(|database| {
            let erasures = Erasures { key, hashes: HashSet::new() };
            let mut changes = Changes { place, erasures, items: Vec::new(), events: Vec::new() };
            let span = [after, place].map(|place| Value::Integer(place as i64));
            let select = |columns: &str, table: &str, also: &str| {
                let rows = format!("place > $1 AND place <= $2 {also}");
                format!("SELECT {columns} FROM prefrank_{table} WHERE {rows} ORDER BY place")
            };
            database.query(&select("user_hash", "erasures", ""), &span, &mut |row| {
                changes.erasures.hashes.insert(row.bytes(0)?[..].try_into()?);
                Ok(())
            })?;
            database.query(&select("item_id, name, value", "items", ""), &span, &mut |row| {
                let text = |column| row.text(column).map(Option::unwrap_or_default);
                changes.items.push(ItemCell { item: text(0)?, column: text(1)?, value: text(2)? });
                Ok(())
            })?;
            let events = select(EVENT_COLUMNS, "events", "AND user_id IS NOT NULL");
            database.query(&events, &span, &mut |row| {
                schema::event_of(row).map(|event| changes.events.push(event))
            })?;
            Ok(changes)
        })
    }

    /// Makes all later places follow `place`. A store that was restored from a backup would
    /// otherwise give new events places that a model already claims to hold.
    pub fn skip_to(&mut self, place: u64) -> Result<()> {
        let sql = "UPDATE prefrank_store SET place = $1 WHERE place < $1";
        self.with(|database| database.execute(sql, &[Value::Integer(place as i64)]))
    }

    /// Deletes the events from before `time` in the page that follows the place `after`. Returns
    /// the place to go on from, unless that was the last page.
    pub fn expire(&mut self, time: i64, after: u64) -> Result<Option<u64>> {
        let next = self.with(|database| {
            let sql = "SELECT coalesce(min(place), 0) FROM prefrank_events WHERE place > $1";
            let first = integer(database, sql, &[Value::Integer(after as i64)])?;
            let last = first + PAGE as i64;
            let sql = "DELETE FROM prefrank_events WHERE place >= $1 AND place <= $2 AND time < $3";
            database.execute(sql, &[first, last, time].map(Value::Integer))?;
            Ok((first > 0 && (last as u64) < last_place(database)?).then_some(last as u64))
        })?;
        self.needs_purge |= next.is_none();
        Ok(next)
    }

    /// Takes what was erased or has expired out of SQLite's files. If a reader is in the way, a
    /// later call does.
    pub fn purge(&mut self) -> Result<()> {
        self.needs_purge = self.needs_purge && !self.with(|database| database.purge())?;
        Ok(())
    }

    /// A connection that fails is closed, which rolls back whatever it had begun.
    fn with<T>(&mut self, work: impl FnOnce(&mut dyn Database) -> Outcome<T>) -> Result<T> {
        let attempt = || -> Outcome<T> {
            let mut database = match self.database.take() {
                Some(database) => database,
                None => {
                    let mut database = database::connect(&self.address, self.mode)?;
                    if schema::key(&mut *database)? != Some(self.key) {
                        return Err("it no longer holds the same event store".into());
                    }
                    database
                }
            };
            let done = work(&mut *database)?;
            self.database = Some(database);
            Ok(done)
        };
        attempt().map_err(|cause| self.address.error(cause))
    }
}

type Places = std::ops::RangeFrom<i64>;

fn last_place(database: &mut dyn Database) -> Outcome<u64> {
    Ok(integer(database, "SELECT place FROM prefrank_store", &[])? as u64)
}

/// The index holds the hash of an id, since an id may spell out its user.
fn add_events(
    database: &mut dyn Database,
    key: Key,
    run: &[Change],
    places: &mut Places,
) -> Outcome {
    let events =
        run.iter().flat_map(|it| if let Change::Events(all) = it { &all[..] } else { &[] });
    let events = events.map(|event| (event, event.id.as_deref().map(|id| key.hash(id))));
    let events: Vec<_> = events.collect();
    let rows = events.iter().zip(places);
    let rows =
        rows.flat_map(|((event, id), place)| schema::event_values(place, event, id.as_ref()));
    let (table, rows) =
        (format!("prefrank_events ({EVENT_COLUMNS}, id_hash)"), Vec::from_iter(rows));
    let on_conflict = "ON CONFLICT (id_hash) WHERE id_hash IS NOT NULL DO NOTHING";
    if rows.is_empty() { Ok(()) } else { database.insert(&table, on_conflict, EVENT_WIDTH, &rows) }
}

/// Only a cell's latest value is kept, so changing stock does not make the store grow.
fn set_cells(database: &mut dyn Database, cells: &[ItemCell], places: &mut Places) -> Outcome {
    let mut latest: Vec<_> = cells.iter().zip(places).collect();
    // PostgreSQL lets one statement change a row only once.
    let mut seen = HashSet::new();
    latest.reverse();
    latest.retain(|(cell, _)| seen.insert((&cell.item, &cell.column)));
    let rows = latest.iter().flat_map(|&(ItemCell { item, column, value }, place)| {
        let [item, column, value] = [item, column, value].map(|text| Value::Text(Some(text)));
        [Value::Integer(place), item, column, value]
    });
    let on_conflict =
        "ON CONFLICT (item_id, name) DO UPDATE SET place = excluded.place, value = excluded.value";
    let rows = Vec::from_iter(rows);
    if rows.is_empty() { Ok(()) } else { database.insert("prefrank_items", on_conflict, 4, &rows) }
}

fn erase(database: &mut dyn Database, key: Key, user: &str, places: &mut Places) -> Outcome {
    database.execute(database.dialect().erase, &[Value::Text(Some(user))])?;
    let (place, hash) = (places.next().unwrap_or_default(), key.hash(user));
    let values = [Value::Integer(place), Value::Bytes(Some(&hash))];
    database.execute("INSERT INTO prefrank_erasures VALUES ($1, $2)", &values)
}
