//! What differs between SQLite and PostgreSQL. Statements are shared, and take values as `$1`, `$2`
//! and so on, in that order.

mod postgres;
mod sqlite;

use crate::Address;

/// A driver's error, which [`Address::error`] words.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A parameter. PostgreSQL needs the type of a null too.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i64),
    Real(Option<f32>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

pub trait Row {
    fn integer(&self, column: usize) -> Outcome<i64>;
    fn real(&self, column: usize) -> Outcome<Option<f32>>;
    fn text(&self, column: usize) -> Outcome<Option<String>>;
    fn bytes(&self, column: usize) -> Outcome<Vec<u8>>;
}

/// The words of one database's SQL.
pub struct Dialect {
    /// Starts a transaction that writes.
    pub begin: &'static str,
    /// Keeps two servers from creating the tables at once.
    pub lock: &'static str,
    /// Counts the tables named `$1`.
    pub has_table: &'static str,
    /// The types of a place that is a primary key, and of bytes.
    pub place: &'static str,
    pub bytes: &'static str,
    pub indexes: &'static [&'static str],
    /// Takes out the events of the user `$1`.
    pub erase: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    Write,
}

pub trait Database: Send {
    fn dialect(&self) -> &'static Dialect;

    fn query(
        &mut self,
        sql: &str,
        values: &[Value],
        each: &mut dyn FnMut(&dyn Row) -> Outcome,
    ) -> Outcome;

    fn execute(&mut self, sql: &str, values: &[Value]) -> Outcome {
        self.query(sql, values, &mut |_| Ok(()))
    }

    /// Runs `INSERT INTO {table} .. {on_conflict}` for rows of `width` values, which lie end to
    /// end.
    fn insert(&mut self, table: &str, on_conflict: &str, width: usize, rows: &[Value]) -> Outcome;

    /// Runs one statement of the user's. `each` gets the columns' names, and then each row as text.
    fn export(&mut self, sql: &str, each: &mut dyn FnMut(&[&str]) -> Outcome) -> Outcome;

    /// Takes what was erased out of the files. False if a reader is in the way for now.
    fn purge(&mut self) -> Outcome<bool> {
        Ok(true)
    }
}

pub fn connect(address: &Address, mode: Mode) -> Outcome<Box<dyn Database>> {
    Ok(match address {
        Address::Sqlite(file) => Box::new(sqlite::Sqlite::open(file, mode)?),
        Address::Postgres(options) => Box::new(postgres::Postgres::connect(options, mode)?),
    })
}

/// The one whole number that `sql` gives.
pub fn integer(database: &mut dyn Database, sql: &str, values: &[Value]) -> Outcome<i64> {
    let mut found = None;
    database.query(sql, values, &mut |row| row.integer(0).map(|value| found = Some(value)))?;
    Ok(found.ok_or("a table of the event store has lost its row")?)
}

/// `$1, $2, ..`
fn parameters(count: usize) -> String {
    (1..=count).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ")
}
