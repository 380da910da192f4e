//! Logs and attribute tables, from files or from memory.

use std::path::PathBuf;

use prefrank::log::Roles;
use prefrank::{Log, Result};
use prefrank_io::{Dialect, LogReader, Reading, Report};
use pyo3::prelude::*;

use crate::cells::id_type;
use crate::options::Options;
use crate::table::Table;
use crate::worker::Watch;

#[derive(FromPyObject)]
pub enum Source {
    Table(Table),
    Files(Vec<PathBuf>),
}

/// The types of the user, item and list columns, where the source has types.
pub type IdTypes = [Option<String>; 3];

impl From<Source> for prefrank_io::Source {
    fn from(source: Source) -> Self {
        match source {
            Source::Table(table) => Self::Arrow(Box::new(table.reader())),
            Source::Files(paths) => Self::Files(paths),
        }
    }
}

impl Source {
    pub fn read(self, reader: &LogReader) -> Result<Reading> {
        prefrank_io::Source::from(self).read(reader)
    }

    /// Reads the log, and says how that went.
    pub fn log(self, reader: &LogReader, watch: &Watch) -> Result<(Log, IdTypes)> {
        let Reading { log, report } = self.read(reader)?;
        report.tell(watch);
        Ok((log, id_types(&report)))
    }
}

pub fn id_types(report: &Report) -> IdTypes {
    [&report.user_type, &report.item_type, &report.list_type].map(|kind| kind.as_ref().map(id_type))
}

/// How a log's columns and files are to be read.
pub struct ReadOptions {
    pub roles: Roles,
    pub dialect: Dialect,
}

impl ReadOptions {
    /// Takes the last of the `options`.
    pub fn finishing(mut options: Options) -> PyResult<Self> {
        let read_options = Self { roles: options.take()?, dialect: options.take()? };
        options.finish().map(|()| read_options)
    }

    pub fn reader<'a>(&self, watch: &'a Watch) -> LogReader<'a> {
        LogReader::new().roles(self.roles.clone()).dialect(self.dialect.clone()).observer(watch)
    }
}

/// A `prefrank._inputs.Tables`.
#[derive(FromPyObject)]
pub struct Tables {
    items: Option<Source>,
    item_features: Vec<String>,
    user_attributes: Option<Source>,
}

impl From<Tables> for prefrank_io::Tables {
    fn from(Tables { items, item_features, user_attributes }: Tables) -> Self {
        let [items, user_attributes] =
            [items, user_attributes].map(|source| source.map(Into::into));
        Self { items, item_features, user_attributes }
    }
}
