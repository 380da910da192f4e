//! Logs and attribute tables, from files or from memory.

use std::path::PathBuf;

use prefrank::log::Roles;
use prefrank::{AttributeTable, Log, Result};
use prefrank_io::{AttributeReader, Dialect, LogReader, Reading, Report};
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

impl Source {
    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Files(paths) = self { paths } else { &[] }
    }

    pub fn read(&self, reader: &LogReader) -> Result<Reading> {
        match self {
            Self::Table(table) => reader.read_arrow(table.reader()),
            Self::Files(paths) => reader.read_files(paths),
        }
    }

    /// Reads the log, and says how that went.
    pub fn log(&self, reader: &LogReader, watch: &Watch) -> Result<(Log, IdTypes)> {
        let Reading { log, report } = self.read(reader)?;
        tell(&report, watch);
        let types = [report.user_type, report.item_type, report.list_type];
        Ok((log, types.map(|kind| kind.as_ref().map(id_type))))
    }
}

pub fn tell(report: &Report, watch: &Watch) {
    let routine = report.lines().into_iter().filter(|line| !report.notices.contains(line));
    routine.for_each(|line| watch.inform(line));
    watch.notices(&report.notices);
}

/// How a log's columns and files are to be read.
pub struct Spelling {
    pub roles: Roles,
    dialect: Dialect,
}

impl Spelling {
    /// Takes the last of the `options`.
    pub fn finishing(mut options: Options) -> PyResult<Self> {
        let spelling = Self { roles: options.take()?, dialect: options.take()? };
        options.finish().map(|()| spelling)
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

impl Tables {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.items.iter().chain(&self.user_attributes).flat_map(Source::paths)
    }

    /// The items' table and the users', for a log that is read with `roles`. Absent ones are empty.
    /// They must describe some of the ids of a log that is to be `fitted`.
    pub fn read(
        &self,
        roles: &Roles,
        spelling: &Spelling,
        fitted: Option<&Log>,
        watch: &Watch,
    ) -> Result<[AttributeTable; 2]> {
        let read = |reader: AttributeReader, source: &Option<Source>| {
            let reader = reader.dialect(&spelling.dialect);
            let (table, notices) = match source {
                None => Default::default(),
                Some(Source::Table(table)) => reader.read_arrow(table.reader())?,
                Some(Source::Files(paths)) => reader.read_file(&paths[0])?,
            };
            // The first says which column holds the ids.
            let mut notices = notices.into_iter();
            notices.next().into_iter().for_each(|routine| watch.inform(routine));
            watch.notices(notices.as_slice());
            Result::<_>::Ok(table)
        };
        let items = AttributeReader::items(roles).learning_from(&self.item_features);
        let items = items.describing(fitted.map(|log| &**log.items.ids()));
        let users = AttributeReader::users(roles).describing(fitted.map(|log| &**log.users.ids()));
        Ok([read(items, &self.items)?, read(users, &self.user_attributes)?])
    }
}
