use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::postgres::{PgArguments, PgConnectOptions, PgRow};
use sqlx::{
    Arguments, AssertSqlSafe, Column, ConnectOptions, Executor, PgConnection, Row as _, SqlSafeStr,
    Statement,
};
use tokio::runtime::Runtime;

use super::{Database, Dialect, Mode, Outcome, Row, Value, parameters};

/// A server that is silent for this long counts as down. A user's own query may take any time.
const PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE_TO_CONNECT: Duration = Duration::from_secs(5);

/// Commits are durable whatever the server's default, and a replica that freezes while it writes
/// holds up the others for seconds only.
const FOR_WRITING: &str = "SET idle_in_transaction_session_timeout = '10s'; \
    SELECT set_config('synchronous_commit', 'on', false) \
    WHERE current_setting('synchronous_commit') = 'off'";
const FOR_READING: &str = "SET default_transaction_read_only = on";

const DIALECT: Dialect = Dialect {
    // A stricter default would fail the writer that waited for another, where this lets it go on.
    begin: "BEGIN ISOLATION LEVEL READ COMMITTED",
    lock: "SELECT pg_advisory_xact_lock(hashtext('prefrank_store'))",
    has_table: "SELECT count(to_regclass($1))",
    place: "BIGINT",
    bytes: "BYTEA",
    indexes: &["CREATE INDEX prefrank_events_by_user ON prefrank_events (user_id)"],
    erase: "DELETE FROM prefrank_events WHERE user_id = $1",
};

pub struct Postgres {
    connection: PgConnection,
    runtime: Runtime,
}

impl Postgres {
    pub fn connect(options: &PgConnectOptions, mode: Mode) -> Outcome<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connection = within(&runtime, PATIENCE_TO_CONNECT, async {
            let mut connection = options.connect().await?;
            connection.execute(if mode == Mode::Write { FOR_WRITING } else { FOR_READING }).await?;
            Ok(connection)
        })?;
        Ok(Self { connection, runtime })
    }

    fn run(
        &mut self,
        sql: &str,
        arguments: PgArguments,
        each: &mut dyn FnMut(&dyn Row) -> Outcome,
    ) -> Outcome {
        within(&self.runtime, PATIENCE, async {
            let query = sqlx::query_with(AssertSqlSafe(sql), arguments);
            let mut rows = query.fetch(&mut self.connection);
            while let Some(row) = rows.try_next().await? {
                each(&row)?;
            }
            Ok(())
        })
    }
}

fn within<T>(
    runtime: &Runtime,
    time: Duration,
    work: impl Future<Output = Outcome<T>>,
) -> Outcome<T> {
    let timed = runtime.block_on(async { tokio::time::timeout(time, work).await });
    timed.map_err(|_| format!("no answer came in {} s", time.as_secs()))?
}

impl Database for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(
        &mut self,
        sql: &str,
        values: &[Value],
        each: &mut dyn FnMut(&dyn Row) -> Outcome,
    ) -> Outcome {
        let mut arguments = PgArguments::default();
        for &value in values {
            match value {
                Value::Integer(number) => arguments.add(number),
                Value::Real(number) => arguments.add(number),
                Value::Text(text) => arguments.add(text),
                Value::Bytes(bytes) => arguments.add(bytes),
            }?;
        }
        self.run(sql, arguments, each)
    }

    /// Each column goes as one array, so any number of rows is one statement.
    fn insert(&mut self, table: &str, on_conflict: &str, width: usize, rows: &[Value]) -> Outcome {
        let mut arguments = PgArguments::default();
        for (column, first) in rows.iter().take(width).enumerate() {
            macro_rules! array {
                ($kind:path) => {{
                    let values = rows[column..].iter().step_by(width);
                    let values = values.map(|&it| if let $kind(it) = it { Some(it) } else { None });
                    arguments
                        .add(values.collect::<Option<Vec<_>>>().ok_or("a column has two types")?)
                }};
            }
            match first {
                Value::Integer(_) => array!(Value::Integer),
                Value::Real(_) => array!(Value::Real),
                Value::Text(_) => array!(Value::Text),
                Value::Bytes(_) => array!(Value::Bytes),
            }?;
        }
        let arrays = parameters(width);
        let sql = format!("INSERT INTO {table} SELECT * FROM unnest({arrays}) {on_conflict}");
        self.run(&sql, arguments, &mut |_| Ok(()))
    }

    fn export(&mut self, sql: &str, each: &mut dyn FnMut(&[&str]) -> Outcome) -> Outcome {
        let Self { connection, runtime } = self;
        runtime.block_on(async {
            connection.execute("BEGIN READ ONLY; SET LOCAL DateStyle = ISO").await?;
            // Only a single statement can be prepared, so none can end the transaction and go on.
            let statement = connection.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
            each(&statement.columns().iter().map(Column::name).collect::<Vec<_>>())?;
            // An unprepared statement's cells come as text, whatever their types.
            let mut rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(connection);
            while let Some(row) = rows.try_next().await? {
                let cell = |column| row.try_get_unchecked(column).map(Option::unwrap_or_default);
                each(&(0..row.len()).map(cell).collect::<Result<Vec<&str>, _>>()?)?;
            }
            Ok(())
        })
    }
}

impl Row for PgRow {
    fn integer(&self, column: usize) -> Outcome<i64> {
        Ok(self.try_get(column)?)
    }

    fn real(&self, column: usize) -> Outcome<Option<f32>> {
        Ok(self.try_get(column)?)
    }

    fn text(&self, column: usize) -> Outcome<Option<String>> {
        Ok(self.try_get(column)?)
    }

    fn bytes(&self, column: usize) -> Outcome<Vec<u8>> {
        Ok(self.try_get(column)?)
    }
}
