use std::path::Path;
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, OpenFlags, ToSql, params_from_iter};

use super::{Database, Dialect, Mode, Outcome, Row, Value, parameters};

/// How long another process may hold the file before a call fails.
const BUSY: Duration = Duration::from_secs(5);

/// With `FULL`, a commit returns once the write-ahead log is on disk. The cache (64 MiB) holds the
/// index of a few million ids, and a checkpoint every 64 MiB writes each of its pages less often.
const FOR_WRITING: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
    PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -65536; \
    PRAGMA wal_autocheckpoint = 16384; PRAGMA temp_store = MEMORY";

const DIALECT: Dialect = Dialect {
    begin: "BEGIN IMMEDIATE",
    lock: "SELECT 1",
    has_table: "SELECT count(*) FROM sqlite_schema WHERE name = $1",
    place: "INTEGER",
    bytes: "BLOB",
    // None by user: pages of an index keep stray copies of its keys.
    indexes: &[],
    // Rows are emptied where they lie, which `secure_delete` fills with zeros. Deleting them would
    // move their neighbours to other pages, and leave copies that a later erasure cannot find.
    erase: "UPDATE prefrank_events SET id = NULL, id_hash = NULL, time = 0, user_id = NULL, \
        item_id = NULL, event = NULL, grade = NULL, session = NULL, list = NULL, position = NULL, \
        variant = NULL, slot_probability = NULL, cells = NULL WHERE user_id = $1",
};

pub struct Sqlite(Connection);

impl Sqlite {
    pub fn open(file: &Path, mode: Mode) -> Outcome<Self> {
        // A relative name that starts with `file:` would be read as a URI.
        let file = std::path::absolute(file)?;
        if mode == Mode::Read {
            file.metadata()?;
        } else if !file.exists() {
            // SQLite gives its other files the permissions of this one.
            let mut options = std::fs::File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            options.create(true).append(true).open(&file)?;
        }
        let access = match mode {
            Mode::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
            Mode::Write => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
        let connection =
            Connection::open_with_flags(file, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(BUSY)?;
        if mode == Mode::Write {
            connection.execute_batch(FOR_WRITING)?;
        }
        Ok(Self(connection))
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(
        &mut self,
        sql: &str,
        values: &[Value],
        each: &mut dyn FnMut(&dyn Row) -> Outcome,
    ) -> Outcome {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            each(row)?;
        }
        Ok(())
    }

    fn insert(&mut self, table: &str, on_conflict: &str, width: usize, rows: &[Value]) -> Outcome {
        let sql = format!("INSERT INTO {table} VALUES ({}) {on_conflict}", parameters(width));
        let mut statement = self.0.prepare_cached(&sql)?;
        for row in rows.chunks(width) {
            statement.execute(params_from_iter(row))?;
        }
        Ok(())
    }

    fn export(&mut self, sql: &str, each: &mut dyn FnMut(&[&str]) -> Outcome) -> Outcome {
        let mut statement = self.0.prepare(sql)?;
        each(&statement.column_names().collect::<Vec<_>>())?;
        let width = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let cell = |column| match row.get_ref_unwrap(column) {
                ValueRef::Null => String::new(),
                ValueRef::Integer(number) => number.to_string(),
                ValueRef::Real(number) => number.to_string(),
                ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned(),
                ValueRef::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
            };
            let cells: Vec<String> = (0..width).map(cell).collect();
            each(&cells.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The write-ahead log keeps old pages until it is emptied.
    fn purge(&mut self) -> Outcome<bool> {
        // Writes wait for as long as this does, so a reader gets only a moment.
        self.0.busy_timeout(BUSY / 50)?;
        let busy = self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.0.busy_timeout(BUSY)?;
        Ok(busy.map(|busy: bool| !busy)?)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Integer(number) => number.to_sql(to),
            Self::Real(number) => number.to_sql(to),
            Self::Text(text) => text.to_sql(to),
            Self::Bytes(bytes) => bytes.to_sql(to),
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn integer(&self, column: usize) -> Outcome<i64> {
        Ok(self.get(column)?)
    }

    fn real(&self, column: usize) -> Outcome<Option<f32>> {
        Ok(self.get(column)?)
    }

    fn text(&self, column: usize) -> Outcome<Option<String>> {
        Ok(self.get(column)?)
    }

    fn bytes(&self, column: usize) -> Outcome<Vec<u8>> {
        Ok(self.get(column)?)
    }
}
