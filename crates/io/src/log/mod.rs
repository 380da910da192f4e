//! From tables to a [`Log`].

mod checks;
mod database;
mod event_ids;
mod event_store;
mod fields;
mod finish;
mod grades;
mod item_cells;
mod outcomes;
mod parts;
mod paths;
mod plan;
mod ratings;
mod report;
mod rows;
pub mod stored;
mod times;
mod unnamed;

use arrow_array::{RecordBatchIterator, RecordBatchReader};
pub(crate) use event_store::StoreChanges;
pub use parts::{Agreement, Findings, LogPart};
use prefrank::log::{Ids, Roles};
use prefrank::{
    Bookmark, Error, Experiment, Log, Message, Model, Observer, Result, Silent, message,
};
pub use report::Report;
pub(crate) use rows::Span;

use crate::cell::time;
use crate::source::Table;
use crate::source::files::{self, Input};
use crate::{Dialect, Frame};
use plan::RoleOptions;
use rows::Gathered;

/// A log, and what happened while it was read.
#[derive(Debug)]
pub struct Reading {
    /// The events.
    pub log: Log,
    /// What the user should be told.
    pub report: Report,
}

/// Reads logs from files or Arrow tables, on rayon's current thread pool.
#[derive(Clone)]
pub struct LogReader<'a> {
    options: RoleOptions,
    dialect: Dialect,
    observer: &'a dyn Observer,
    /// A model's users and items.
    known: [Option<&'a Ids>; 2],
    /// What the model to update holds of an event store.
    held: Option<Bookmark>,
}

impl Default for LogReader<'_> {
    fn default() -> Self {
        Self {
            options: RoleOptions::default(),
            dialect: Dialect::default(),
            observer: &Silent,
            known: [None; 2],
            held: None,
        }
    }
}

impl<'a> LogReader<'a> {
    /// A reader that finds columns by their usual names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes what the user said. A column named here must exist.
    pub fn roles(mut self, roles: Roles) -> Self {
        self.options.given = roles;
        self
    }

    /// Fills what [`Self::roles`] leaves open from a model's roles. The table may lack their
    /// columns, as a test file often lacks times or events.
    pub fn remembering(mut self, roles: &Roles) -> Self {
        let roles = Roles { item_columns: Vec::new(), ..roles.clone() };
        (self.options.remembered, self.options.fitted) = (roles, true);
        self
    }

    /// [Remembers](Self::remembering) `model`'s roles, and spells ids as it does.
    pub fn for_model(self, model: &'a Model) -> Self {
        Self {
            known: [Some(model.users()), Some(model.items())],
            ..self.remembering(model.roles())
        }
    }

    /// Like [`Self::for_model`], and refuses a table that has lost a column which the fit read. Of
    /// an event store, it reads what the model lacks.
    pub fn for_update(mut self, model: &'a Model) -> Self {
        (self.options.updating, self.held) = (true, model.bookmark());
        let mut reader = self.for_model(model);
        reader.options.remembered.item_columns = model.roles().item_columns.clone();
        reader
    }

    /// Also reads the context and features of an `other` model, if there is one.
    pub fn also_for(mut self, other: Option<&Model>) -> Self {
        if let Some(other) = other {
            self.options.remembered = self.options.remembered.with_columns_of(other.roles());
        }
        self
    }

    /// Reads lists that are yet to be ordered: an empty outcome cell means shown.
    pub fn for_ranking(mut self) -> Self {
        self.options.ranking = true;
        self
    }

    /// Reads the log of an experiment, after [`Self::roles`]. Its variants become the only context.
    /// A row needs no item, a column named `revenue` or `weight` is the weight, and a row without
    /// one has 0.
    pub fn for_experiment(mut self, experiment: &Experiment) -> Result<Self> {
        let RoleOptions { given, .. } = &mut self.options;
        if let Some((flag, _)) = plan::attribute_lists(given).iter().find(|list| !list.1.is_empty())
        {
            return Err(Error::Usage(message!(
                (Message::setting(flag)),
                " does not apply to an experiment"
            )));
        }
        (given.context, self.options.experiment) = (vec![experiment.variant_col.clone()], true);
        Ok(self)
    }

    /// Says how files are spelt.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Lets `observer` interrupt the reading.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// For a call that has no log after all: refuses what could apply only to one.
    pub fn check_idle(&self) -> Result<()> {
        let Dialect { delimiter, no_header, sheet, .. } = &self.dialect;
        if self.options.given != Roles::default()
            || delimiter.is_some()
            || *no_header
            || sheet.is_some()
        {
            let flags = message!("roles, ", [delimiter], ", ", [no_header], " and ", [sheet]);
            return Err(Error::Usage(message!(flags, " describe a log, and none is given")));
        }
        self.dialect.check_databases(false, false)
    }

    /// Reads Arrow record batches, without copying their text.
    pub fn read_arrow(&self, batches: impl RecordBatchReader + Send) -> Result<Reading> {
        Ok(self.read_batches(batches)?.0)
    }

    pub(crate) fn read_batches(
        &self,
        batches: impl RecordBatchReader + Send,
    ) -> Result<(Reading, Vec<Span>)> {
        self.dialect.check_databases(false, false)?;
        self.read([Table::from_arrow(batches).map(Some)].into_iter(), "the table")
    }

    /// Reads a frame, which must have a column.
    pub fn read_frame(&self, frame: &Frame) -> Result<Reading> {
        let batch = frame.to_arrow();
        self.read_arrow(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
    }

    /// Also tells where in each table the log's rows lie.
    pub(crate) fn read_inputs(&self, inputs: &[Input]) -> Result<(Reading, Vec<Span>)> {
        let name = if let [only] = inputs { &only.name } else { "the log" };
        let mut read = self.read(inputs.iter().map(|input| self.open(input)), name)?;
        read.0.report.notices.extend(files::passed_over(inputs));
        Ok(read)
    }

    pub(crate) fn transcodes(&self) -> bool {
        self.dialect.encoding.is_some()
    }

    pub(crate) fn open(&self, input: &Input) -> Result<Option<Table<'static>>> {
        input.open(&self.dialect, &|names| self.options.recognise(names))
    }

    fn read<'t>(
        &self,
        tables: impl Iterator<Item = Result<Option<Table<'t>>>>,
        name: &str,
    ) -> Result<(Reading, Vec<Span>)> {
        let empty = || Error::input(format!("{name} is empty"));
        self.finish(self.gather(tables)?.ok_or_else(empty)?, name, None)
    }

    fn gather<'t>(
        &self,
        tables: impl Iterator<Item = Result<Option<Table<'t>>>>,
    ) -> Result<Option<Gathered>> {
        let format = time::Format::new(self.dialect.time_format.as_deref())?;
        let (mut options, mut gathered) = (self.options.clone(), None);
        for table in tables {
            let Some(mut table) = table? else { continue };
            let plan = match gathered {
                None => options.plan_first(&mut table)?,
                Some(_) => options.plan(&table.head)?,
            };
            let gathered =
                gathered.get_or_insert_with(|| Gathered::new(&table.head, &plan, options.clone()));
            gathered.add(table, &plan, &format, self.observer)?;
        }
        Ok(gathered)
    }
}
