//! Groups of flags that several commands take.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prefrank::log::Roles;
use prefrank::{Ask, Error, Log, Model, Request, Result, Rules};
use prefrank_io::{Dialect, IdReader, LogReader, Source, Tables, clean_id};

use crate::terminal::{Terminal, tell};

#[derive(clap::Args)]
pub struct LogFlags {
    /// CSV, TSV (also .gz, .zst), JSON Lines, Parquet or xlsx files, folders, - for standard input,
    /// or a database: sqlite:FILE or postgres://..
    #[arg(required = true, value_name = "LOG")]
    pub logs: Vec<PathBuf>,
    #[command(flatten)]
    pub roles: Roles,
    #[command(flatten)]
    pub dialect: Dialect,
}

impl LogFlags {
    pub fn reader(&self) -> LogReader<'static> {
        LogReader::new().roles(self.roles.clone()).dialect(self.dialect.clone())
    }

    /// Reads the log with [`Self::reader`] or a refinement of it, and says how that went.
    pub fn read(&self, reader: LogReader) -> Result<Log> {
        let reading = reader.read_files(&self.logs)?;
        reading.report.tell(&Terminal::default());
        Ok(reading.log)
    }

    /// The log's paths, and `others`.
    pub fn paths_and<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<&'a PathBuf> {
        self.logs.iter().chain(others).collect()
    }
}

/// Tables of attributes.
#[derive(clap::Args, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None, next_help_heading = "Attributes")]
pub struct TableFlags {
    /// A table of items' categories, a|b tags and numbers, keyed by id
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    /// The columns of --items to learn from [default: all]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    item_features: Vec<String>,
    /// A table of users' attributes, keyed by id
    #[arg(long, value_name = "FILE")]
    user_attributes: Option<PathBuf>,
}

impl From<TableFlags> for Tables {
    fn from(TableFlags { items, item_features, user_attributes }: TableFlags) -> Self {
        let [items, user_attributes] =
            [items, user_attributes].map(|path| Some(Source::Files(vec![path?])));
        Self { items, item_features, user_attributes }
    }
}

/// A request, with its lists of ids given as files.
#[derive(clap::Args)]
#[command(about = None, long_about = None, group = clap::ArgGroup::new("id_files").multiple(true))]
pub struct RequestFlags {
    #[command(flatten)]
    pub request: Request,
    #[command(flatten)]
    rules: Rules,
    /// Lists hold only the items in this file, one id a line, or in a table's item column
    #[arg(long = "only", value_name = "FILE", group = "id_files")]
    only_file: Option<PathBuf>,
    /// Lists hold none of the items in this file
    #[arg(long = "exclude", value_name = "FILE", group = "id_files")]
    exclude_file: Option<PathBuf>,
    /// Item attributes to add to the output
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub show: Vec<String>,
    /// The encoding of id files that are not UTF-8 and have no byte-order mark
    #[arg(long, value_name = "NAME", requires = "id_files")]
    pub encoding: Option<String>,
}

impl RequestFlags {
    pub fn ask<'m>(&self, model: &'m Model, context: BTreeMap<String, String>) -> Result<Ask<'m>> {
        let reader = IdReader::items(model, self.encoding.as_deref());
        let read = |file: &Option<PathBuf>| file.as_ref().map(|file| reader.read(file)).transpose();
        let (only, exclude) =
            (read(&self.only_file)?, read(&self.exclude_file)?.unwrap_or_default());
        let ask = model.ask(&Request {
            only,
            exclude,
            context,
            rules: self.rules.clone(),
            ..self.request.clone()
        })?;
        ask.notices().iter().for_each(tell);
        Ok(ask)
    }

    /// The id files, and `others`.
    pub fn paths_and<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<&'a PathBuf> {
        self.only_file.iter().chain(&self.exclude_file).chain(others).collect()
    }
}

/// The context of a request.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ContextFlags {
    /// The request's value in a context column, as in device=mobile; may be repeated
    #[arg(long, value_name = "COLUMN=VALUE")]
    context: Vec<String>,
}

impl ContextFlags {
    pub fn values(&self) -> Result<BTreeMap<String, String>> {
        // A comma parts pairs only where each part is one, since `Paris, France` is a value.
        let pairs = self.context.iter().flat_map(|given| {
            let several = given.split(',').all(|part| part.contains('='));
            given.split(move |c| several && c == ',')
        });
        let mut values = BTreeMap::new();
        for pair in pairs {
            let problem = match pair.split_once('=') {
                Some((column, value))
                    if values.insert(column.trim().into(), clean_id(value).into()).is_none() =>
                {
                    continue;
                }
                Some(_) => "sets its column a second time",
                None => "is not COLUMN=VALUE",
            };
            return Err(Error::usage(format!("--context {pair:?} {problem}")));
        }
        Ok(values)
    }
}

/// Parses an id as a log's cell would be.
pub fn id(text: &str) -> Result<String, &'static str> {
    Some(clean_id(text).into_owned()).filter(|id| !id.is_empty()).ok_or("an id cannot be empty")
}

/// The moment of a list.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct TimeFlag {
    /// The moment that lists are for, spelt as in the log [default: the model's latest event]
    #[arg(long = "time", id = "moment", value_name = "TIME")]
    time: Option<String>,
}

impl TimeFlag {
    pub fn value(&self, model: &Model) -> Result<Option<i64>> {
        self.time.as_deref().map(|text| prefrank_io::live::time(model, text)).transpose()
    }
}
