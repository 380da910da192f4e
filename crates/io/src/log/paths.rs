//! What the paths of a log stand for: files, a table of a database, or an event store.

use std::path::Path;

use prefrank::{Error, Message, Result, message};
use prefrank_store::{Address, Selection};

use super::database::{copy_of_log, copy_of_table};
use super::{LogReader, Reading};
use crate::Dialect;
use crate::source::files::{self, Input};

impl LogReader<'_> {
    /// Reads files, folders, `-` (standard input) and databases as one log. A database is given as
    /// `sqlite:FILE` or `postgres://..`, and stands for its event store unless the dialect names a
    /// table or a query.
    pub fn read_files(&self, paths: &[impl AsRef<Path>]) -> Result<Reading> {
        let (inputs, store) = self.sources(paths)?;
        let Some(store) = store else { return Ok(self.read_inputs(&inputs)?.0) };
        let files = (!inputs.is_empty()).then(|| self.read_inputs(&inputs)).transpose()?;
        self.read_store(&store, files.map(|files| files.0))
    }

    /// Reads the event store at `address`.
    pub fn read_event_store(&self, address: &Address) -> Result<Reading> {
        self.read_store(address, None)
    }

    /// The log as tables alone.
    pub(crate) fn tables(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Input>> {
        match self.sources(paths)? {
            (inputs, None) => Ok(inputs),
            (inputs, Some(store)) if inputs.is_empty() => {
                Ok(vec![copy_of_log(&store, &self.read_store(&store, None)?.log)?])
            }
            _ => Err(Error::usage("an event store is split by itself, and not beside files")),
        }
    }

    fn sources(&self, paths: &[impl AsRef<Path>]) -> Result<(Vec<Input>, Option<Address>)> {
        let selection = match (&self.dialect.table, &self.dialect.query) {
            (Some(_), Some(_)) => {
                return Err(Error::Usage(message!(
                    "give ",
                    [table],
                    " or ",
                    [query],
                    ", not both"
                )));
            }
            (table, query) => {
                table.as_deref().map(Selection::Table).or(query.as_deref().map(Selection::Query))
            }
        };
        let addresses = paths.iter().map(Address::parse).collect::<Result<Vec<_>>>()?;
        let databases = addresses.iter().flatten().count();
        if selection.is_none() && databases > 1 {
            return Err(Error::usage("a log has one event store at most"));
        }
        self.dialect.check_databases(databases > 0, selection.is_none() && databases > 0)?;
        let (mut inputs, mut store) = (Vec::new(), None);
        for (path, address) in paths.iter().zip(addresses) {
            match (address, selection) {
                (Some(address), Some(selection)) => {
                    inputs.push(copy_of_table(&address, selection)?)
                }
                (Some(address), None) => store = Some(address),
                (None, _) => inputs.extend(files::inputs(&[path])?),
            }
        }
        Ok((inputs, store))
    }
}

impl Dialect {
    /// Refuses the options of a kind of database that the log does not have.
    pub(super) fn check_databases(&self, has_database: bool, has_store: bool) -> Result<()> {
        let database = "a database, given as sqlite:FILE or postgres://..";
        for (name, option, applies, needed) in [
            ("table", &self.table, has_database, database),
            ("query", &self.query, has_database, database),
            ("since", &self.since, has_store, "an event store"),
            ("until", &self.until, has_store, "an event store"),
        ] {
            if option.is_some() && !applies {
                return Err(Error::Usage(message!(
                    (Message::setting(name)),
                    " applies to {needed}"
                )));
            }
        }
        Ok(())
    }
}
