//! What a fit or an update reads, and in which order. Every front end goes through here.

use std::path::PathBuf;

use arrow_array::RecordBatchReader;
use prefrank::device::Device;
use prefrank::log::Roles;
use prefrank::{
    AttributeTable, Error, Fit, Model, Observer, Privacy, Result, Settings, Silent, Update, message,
};

use crate::dialect::Dialect;
use crate::keyed::AttributeReader;
use crate::log::{LogReader, Reading, Report};
use crate::output::privacy_of;
use crate::warnings::warnings;

/// Where a log or a table of attributes comes from.
pub enum Source {
    /// Files or folders; a table of attributes is the first.
    Files(Vec<PathBuf>),
    /// A table in memory.
    Arrow(Box<dyn RecordBatchReader + Send>),
}

impl Source {
    /// The files, if any.
    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Files(paths) = self { paths } else { &[] }
    }

    /// Reads a log.
    pub fn read(self, reader: &LogReader) -> Result<Reading> {
        match self {
            Self::Files(paths) => reader.read_files(&paths),
            Self::Arrow(batches) => reader.read_arrow(batches),
        }
    }

    fn read_table(
        self,
        reader: &AttributeReader,
        observer: &dyn Observer,
    ) -> Result<AttributeTable> {
        let (table, lines) = match self {
            Self::Files(paths) => reader.read_file(&paths[0])?,
            Self::Arrow(batches) => reader.read_arrow(batches)?,
        };
        // The first says which column holds the ids.
        if let [routine, notices @ ..] = &lines[..] {
            observer.inform(routine);
            notices.iter().for_each(|notice| observer.tell(notice));
        }
        Ok(table)
    }
}

/// The tables of attributes.
pub struct Tables {
    /// The items'.
    pub items: Option<Source>,
    /// The columns of `items` to learn from; all if there is none.
    pub item_features: Vec<String>,
    /// The users'.
    pub user_attributes: Option<Source>,
}

impl Tables {
    /// Their files.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.items.iter().chain(&self.user_attributes).flat_map(Source::paths)
    }

    /// The items' table and the users'. Absent ones are empty.
    fn read(
        self,
        [items, users]: [AttributeReader; 2],
        dialect: &Dialect,
        observer: &dyn Observer,
    ) -> Result<[AttributeTable; 2]> {
        if self.items.is_none() && !self.item_features.is_empty() {
            return Err(Error::Usage(message!(
                [item_features],
                " names columns of ",
                [items],
                ", which is not given"
            )));
        }
        let read = |source: Option<Source>, reader: AttributeReader| match source {
            Some(source) => source.read_table(&reader.dialect(dialect), observer),
            None => Ok(AttributeTable::default()),
        };
        let items = items.learning_from(&self.item_features);
        Ok([read(self.items, items)?, read(self.user_attributes, users)?])
    }
}

/// Everything that `fit`, `tune` and `compare` start from.
#[allow(missing_docs)]
pub struct FitInputs {
    pub log: Source,
    pub roles: Roles,
    pub dialect: Dialect,
    pub tables: Tables,
    pub settings: Settings,
}

impl FitInputs {
    /// That of the log's files and the tables', which a model of them is to have.
    pub fn privacy(&self) -> Privacy {
        privacy_of(&self.log.paths().iter().chain(self.tables.paths()).collect::<Vec<_>>())
    }

    /// Reads the inputs and hands the fit to `run`. Whatever can be refused without reading is
    /// refused first: the settings, outputs that would replace an input, and the device.
    pub fn with_fit<T>(
        self,
        observer: &dyn Observer,
        check_outputs: impl FnOnce(Vec<&PathBuf>) -> Result<()>,
        open_device: impl FnOnce() -> Result<Option<Box<dyn Device>>>,
        run: impl FnOnce(Fit) -> Result<T>,
    ) -> Result<(T, Roles, Report)> {
        let Self { log, roles, dialect, mut tables, settings } = self;
        settings.check()?;
        check_outputs(log.paths().iter().chain(tables.paths()).collect())?;
        let device = open_device()?;
        let reader =
            LogReader::new().roles(roles.clone()).dialect(dialect.clone()).observer(observer);
        let Reading { log, report } = log.read(&reader)?;
        report.tell(observer);
        warnings(&log).iter().for_each(|warning| observer.notice(warning));
        // The log's cells, or the store's, may be the only table of items.
        let has_cells = !report.item_cells.is_empty()
            || report.store.as_ref().is_some_and(|store| !store.items.is_empty());
        let features = if has_cells && tables.items.is_none() {
            std::mem::take(&mut tables.item_features)
        } else {
            Vec::new()
        };
        let readers = [
            AttributeReader::items(&roles).describing(log.items.ids()),
            AttributeReader::users(&roles).describing(log.users.ids()),
        ];
        let [mut item_table, mut user_table] = tables.read(readers, &dialect, observer)?;
        item_table = with_cells(&item_table, &AttributeTable::default(), &report)?;
        if !features.is_empty() {
            item_table = item_table.learning_from(&features)?;
        }
        if let Some(store) = &report.store {
            user_table = user_table.without_ids(|user| store.erasures.contains(user))?;
        }
        let (users, items) = (log.users.ids().len(), log.items.ids().len());
        observer.inform(&format!("read {} rows: {users} users, {items} items", log.len()));
        let fit = Fit::new(&log).settings(settings).observer(observer).device(device.as_deref());
        Ok((run(fit.items(item_table).user_attributes(user_table))?, log.roles.clone(), report))
    }
}

/// Everything that `update` takes into a model, or out of it.
#[allow(missing_docs)]
pub struct UpdateInputs {
    pub log: Option<Source>,
    pub roles: Roles,
    pub dialect: Dialect,
    pub tables: Tables,
    pub remove_users: Vec<String>,
    pub remove_items: Vec<String>,
}

impl UpdateInputs {
    /// Reads the inputs. Returns the model that follows `model`, and how any log was read.
    pub fn apply(self, model: &Model, observer: &dyn Observer) -> Result<(Model, Option<Report>)> {
        let Self { log, roles, dialect, tables, remove_users, remove_items } = self;
        // The ids to remove leave no trace, so their files have no say.
        let files = log.iter().flat_map(Source::paths).chain(tables.paths());
        let privacy = privacy_of(&files.collect::<Vec<_>>());
        let readers = [
            AttributeReader::items(model.roles()).knowing(model.items()),
            AttributeReader::users(model.roles()).knowing(model.users()),
        ];
        let [items, user_attributes] = tables.read(readers, &dialect, observer)?;
        let reader =
            LogReader::new().roles(roles).dialect(dialect).observer(observer).for_update(model);
        let reading = log.map(|log| log.read(&reader)).transpose()?;
        let (log, report) = reading.map(|it| (it.log, it.report)).unzip();
        report.iter().for_each(|report| report.tell(observer));
        let update =
            Update { log: log.as_ref(), items, user_attributes, remove_users, remove_items };
        let mut new = updated(model, update, report.as_ref(), observer)?;
        new.restrict(privacy);
        Ok((new, report))
    }
}

/// The model after `update`, whose log was read with `report`. Of an event store, the erasures are
/// taken in first, so that their users' later events begin a new history; and then its items'
/// cells.
fn updated(
    model: &Model,
    mut update: Update,
    report: Option<&Report>,
    observer: &dyn Observer,
) -> Result<Model> {
    if let Some(report) = report {
        update.items = with_cells(&update.items, model.item_attributes(), report)?;
    }
    let Some(store) = report.and_then(|report| report.store.as_ref()) else {
        return model.update(&update, observer);
    };
    update.user_attributes =
        update.user_attributes.without_ids(|user| store.erasures.contains(user))?;
    let erased = model.known_users().filter(|user| store.erasures.contains(user));
    let remove_users: Vec<String> = erased.map(String::from).collect();
    if remove_users.is_empty() {
        return model.update(&update, observer);
    }
    observer.inform(&format!("users erased: {}", remove_users.len()));
    // A notice would name them.
    model.update(&Update { remove_users, ..Update::default() }, &Silent)?.update(&update, observer)
}

/// `table` over the cells of the log's item columns, and under the store's. An update replaces all
/// of a row's cells, so those that none has are the `held` ones.
fn with_cells(
    table: &AttributeTable,
    held: &AttributeTable,
    report: &Report,
) -> Result<AttributeTable> {
    let logged = report.item_cells.iter().filter(|it| table.cell(&it.item, &it.column).is_none());
    let cells = logged.chain(report.store.iter().flat_map(|store| &store.items));
    table.with_cells(held, cells.map(|it| (&*it.item, &*it.column, &*it.value)))
}
