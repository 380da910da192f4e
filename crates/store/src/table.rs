//! Any table or query of a database, read-only and as text.

use prefrank::{Error, Result};

use crate::Address;
use crate::database::{self, Mode};

/// Which rows to read.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// A table or view, as `name` or `schema.name`.
    Table(&'a str),
    /// One statement that gives rows.
    Query(&'a str),
}

/// Gives `each` the columns' names, and then every row. A null is an empty cell.
pub fn read_table(
    address: &Address,
    selection: Selection,
    mut each: impl FnMut(&[&str]) -> Result<()>,
) -> Result<()> {
    let sql = match selection {
        // A name cannot be a parameter, so it is quoted.
        Selection::Table(name) => {
            let parts = name.split('.').map(|part| format!("\"{}\"", part.replace('"', "\"\"")));
            format!("SELECT * FROM {}", parts.collect::<Vec<_>>().join("."))
        }
        Selection::Query(sql) => sql.to_owned(),
    };
    let read = database::connect(address, Mode::Read).and_then(|mut database| {
        database.export(&sql, &mut |cells| match cells {
            // It is refused by its header, before it runs.
            [] => Err("the statement gives no rows; only a query is run".into()),
            cells => Ok(each(cells)?),
        })
    });
    read.map_err(|cause| cause.downcast::<Error>().map_or_else(|it| address.error(it), |own| *own))
}
