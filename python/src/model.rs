//! A fitted model's verbs.

use std::path::PathBuf;
use std::sync::Arc;

use prefrank::log::Ids;
use prefrank::{
    Ask, Error, Figure, IndexUse, ModelView, Observer, Request, Result, Rules, Variety,
};
use prefrank_cli::device::DeviceFlags;
use prefrank_cli::settings_file;
use prefrank_io::live::{self, Event, Text};
use prefrank_io::{Frame, IdReader, UpdateInputs, check_model_destination, clean_id, results};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::{self, VectorBytes};
use crate::cells::is_plain_integer;
use crate::input::{IdTypes, ReadOptions, Source, Tables, id_types};
use crate::options::Options;
use crate::table::Table;
use crate::worker::{self, Caller, Watch};

#[pyclass(frozen, module = "prefrank._native")]
pub struct Model(pub Arc<prefrank::Model>);

impl From<prefrank::Model> for Model {
    fn from(model: prefrank::Model) -> Self {
        Self(Arc::new(model))
    }
}

impl Model {
    fn run<T: Send + 'static>(
        &self,
        caller: &Caller,
        job: impl FnOnce(&prefrank::Model, &Watch) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.0.clone();
        worker::run(caller, move |watch| job(&model, watch))
    }

    /// Runs `job` with the request that `options` spell.
    fn ask(
        &self,
        caller: &Caller,
        options: &str,
        job: impl for<'m> FnOnce(&'m prefrank::Model, &Ask<'m>, &Watch) -> Result<Table>
        + Send
        + 'static,
    ) -> PyResult<Table> {
        let mut options = Options::parse(caller.py(), options)?;
        let (History { history }, Moment { time }) = (options.take()?, options.take()?);
        let mut request: Request = options.take()?;
        options.finish()?;
        let Request { only, exclude, context, .. } = &mut request;
        clean(only.iter_mut().flatten().chain(exclude));
        clean(context.values_mut());
        self.run(caller, move |model, watch| {
            let ask = live::ask(model, request, history, time.map(String::from).as_deref())?;
            watch.notices(ask.notices());
            job(model, &ask, watch)
        })
    }

    /// The users, the items, or the values of an item attribute.
    fn texts<'m>(model: &'m prefrank::Model, role: &str) -> Result<&'m Ids> {
        Ok(match role {
            "user" => model.users(),
            "item" => model.items(),
            _ => model.item_attributes().column(role)?.values.ids(),
        })
    }
}

/// The options of a request that are read as a log's cells are.
#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
struct History {
    history: Vec<Event>,
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
struct Moment {
    time: Option<Text>,
}

/// Spells ids as a log holds them.
fn clean<'a>(ids: impl IntoIterator<Item = &'a mut String>) {
    ids.into_iter().for_each(|id| *id = clean_id(id).into_owned());
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(caller: &Caller, path: PathBuf) -> PyResult<Self> {
        worker::run(caller, move |watch| {
            prefrank::Model::open_with_index(path, IndexUse::Saved, watch).map(Self::from)
        })
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        worker::run_briefly(py, Some(0), || prefrank::Model::from_bytes(bytes).map(Self::from))
    }

    fn to_bytes<'py>(&self, caller: &Caller<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(caller.py(), &self.run(caller, |model, _| Ok(model.to_bytes()))?))
    }

    fn save(&self, caller: &Caller, path: PathBuf) -> PyResult<()> {
        self.run(caller, move |model, _| {
            check_model_destination(&path, &[""; 0]).and_then(|()| model.save(&path))
        })
    }

    fn export(&self, caller: &Caller, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        self.run(caller, move |model, _| prefrank_io::export(model, &folder))
    }

    /// The model's kind, and the numbers of users and items.
    fn shape(&self) -> (String, usize, usize) {
        (self.0.name(), self.0.users().len(), self.0.items().len())
    }

    fn inspect(&self, caller: &Caller) -> PyResult<Table> {
        self.run(caller, |model, _| Table::of([Ok(prefrank_io::Summary::of_model(model).frame())]))
    }

    #[staticmethod]
    fn is_model_file(path: PathBuf) -> bool {
        prefrank::Model::is_model_file(path)
    }

    /// The text of a settings file that fits this model again.
    fn settings(&self, py: Python) -> PyResult<String> {
        worker::run_briefly(py, None, || {
            settings_file::tuned(self.0.roles().clone(), self.0.settings())
        })
    }

    fn ids(&self, py: Python, role: &str) -> PyResult<Table> {
        worker::run_briefly(py, None, || {
            Table::of([Ok(Frame::new().text(role, Self::texts(&self.0, role)?.iter()))])
        })
    }

    /// The users or items in a file.
    fn read_ids(
        &self,
        py: Python,
        role: &str,
        path: PathBuf,
        encoding: Option<&str>,
    ) -> PyResult<Vec<String>> {
        let reader = if role == "user" { IdReader::users } else { IdReader::items };
        worker::run_briefly(py, Some(1), || reader(&self.0, encoding).read(path))
    }

    /// `Int64` or `Float64` if all users, items or values of an attribute are such, else `Utf8`.
    fn plainest_type(&self, py: Python, role: &str) -> PyResult<&'static str> {
        worker::run_briefly(py, None, || {
            let texts = Self::texts(&self.0, role)?;
            let whole = |text: &str| is_plain_integer(text) && text.parse::<i64>().is_ok();
            let fraction = |text: &str| text.contains('.') && text.parse::<f64>().is_ok();
            Ok(if texts.iter().all(whole) {
                "Int64"
            } else if texts.iter().all(|text| whole(text) || fraction(text)) {
                "Float64"
            } else {
                "Utf8"
            })
        })
    }

    fn vectors(&self, caller: &Caller) -> PyResult<VectorBytes> {
        let vectors = self.run(caller, |model, _| prefrank_io::vectors_of(model))?;
        Ok(buffer::of_vectors(caller.py(), vectors))
    }

    /// Without `users`, it answers for all. The user `""` is an anonymous session.
    fn recommend(
        &self,
        caller: &Caller,
        mut users: Option<Vec<String>>,
        show: Vec<String>,
        options: &str,
        device: &str,
    ) -> PyResult<Table> {
        clean(users.iter_mut().flatten());
        let device: DeviceFlags = Options::parse(caller.py(), device)?.take()?;
        self.ask(caller, options, move |model, ask, watch| {
            let device = device.shared()?;
            let asked: Vec<&str> = match &users {
                Some(users) => users.iter().map(String::as_str).collect(),
                None => model.active_users().collect(),
            };
            let named = users.iter().flatten().filter(|id| !id.is_empty());
            watch.notices(results::unknown_users(model, named).as_slice());
            let frames = results::recommendations_on(device, ask, &asked)?;
            Table::of(frames.map(|frame| {
                if watch.interrupted() {
                    Err(Error::Interrupted)
                } else {
                    results::showing(frame?, model, &show)
                }
            }))
        })
    }

    fn similar(
        &self,
        caller: &Caller,
        mut items: Vec<String>,
        together: bool,
        show: Vec<String>,
        options: &str,
    ) -> PyResult<Table> {
        clean(&mut items);
        self.ask(caller, options, move |model, ask, watch| {
            let (frame, notices) = if together {
                results::together(ask, &items)
            } else {
                results::similar(ask, &items)
            }?;
            watch.notices(&notices);
            Table::of([results::showing(frame, model, &show)])
        })
    }

    fn audience(&self, caller: &Caller, mut items: Vec<String>, options: &str) -> PyResult<Table> {
        clean(&mut items);
        self.ask(caller, options, move |_, ask, watch| {
            let (frame, notices) = results::audience(ask, &items)?;
            watch.notices(&notices);
            Table::of([Ok(frame)])
        })
    }

    /// `ids` are the user, the item, and perhaps the item to compare it with.
    fn explain(
        &self,
        caller: &Caller,
        mut ids: Vec<String>,
        show: Vec<String>,
        options: &str,
    ) -> PyResult<Table> {
        clean(&mut ids);
        self.ask(caller, options, move |model, ask, watch| {
            let named = ids.first().filter(|user| !user.is_empty());
            watch.notices(results::unknown_users(model, named).as_slice());
            let explanation = ask.explain(&ids[0], &ids[1], ids.get(2).map(String::as_str))?;
            Table::of([results::explanation(&explanation, model, &show)])
        })
    }

    /// `ids` are the list, the item, and perhaps the item to compare it with.
    fn explain_ranking(
        &self,
        caller: &Caller,
        log: Source,
        mut ids: Vec<String>,
        options: &str,
    ) -> PyResult<Table> {
        clean(&mut ids);
        let read_options = ReadOptions::finishing(Options::parse(caller.py(), options)?)?;
        self.run(caller, move |model, watch| {
            let (log, _) =
                log.log(&read_options.reader(watch).for_model(model).for_ranking(), watch)?;
            let explanation =
                model.explain_ranking(&log, &ids[0], &ids[1], ids.get(2).map(String::as_str))?;
            Table::of([results::explanation(&explanation, model, &[])])
        })
    }

    fn evaluate(
        &self,
        caller: &Caller,
        test: Source,
        versus: Option<&Self>,
        no_worse: bool,
        options: &str,
    ) -> PyResult<Table> {
        let (mut options, versus) =
            (Options::parse(caller.py(), options)?, versus.map(|other| other.0.clone()));
        let Moment { time } = options.take()?;
        let (mut evaluate, read_options) =
            (options.take_evaluate()?, ReadOptions::finishing(options)?);

        self.run(caller, move |model, watch| {
            evaluate.request.time = time.map(|time| live::time(model, &time.0)).transpose()?;
            let (test, _) = test.log(
                &read_options.reader(watch).for_model(model).also_for(versus.as_deref()),
                watch,
            )?;
            let figures = match versus {
                Some(other) => model.evaluate_versus(&other, &test, &evaluate, watch)?,
                None => model.evaluate_with(&test, &evaluate, watch)?,
            };
            if no_worse {
                Figure::check_no_worse(&figures)?;
            }
            Table::of([Ok(results::figures(&figures))])
        })
    }

    fn rank(&self, caller: &Caller, log: Source, options: &str) -> PyResult<(Table, IdTypes)> {
        let mut options = Options::parse(caller.py(), options)?;
        let (variety, rules): (Variety, Rules) = (options.take()?, options.take()?);
        let read_options = ReadOptions::finishing(options)?;
        self.run(caller, move |model, watch| {
            let reader = read_options.reader(watch).for_model(model).for_ranking();
            let (log, types) = log.log(&reader, watch)?;
            let ranked = ModelView::from(model).rank(&log, &variety, &rules)?;
            watch.notices(&ranked.notices);
            Ok((Table::of(results::rankings(&rules, &ranked.lists, model.is_calibrated()))?, types))
        })
    }

    fn update(
        &self,
        caller: &Caller,
        log: Option<Source>,
        tables: Tables,
        removed: (Vec<String>, Vec<String>),
        options: &str,
    ) -> PyResult<(Self, IdTypes)> {
        let read_options = ReadOptions::finishing(Options::parse(caller.py(), options)?)?;
        let (mut remove_users, mut remove_items) = removed;
        clean(remove_users.iter_mut().chain(&mut remove_items));
        self.run(caller, move |model, watch| {
            if log.is_none() {
                read_options.reader(watch).check_idle()?;
            }
            let ReadOptions { roles, dialect } = read_options;
            let (log, tables) = (log.map(Into::into), tables.into());
            let update = UpdateInputs { log, roles, dialect, tables, remove_users, remove_items };
            let (updated, report) = update.apply(model, watch)?;
            Ok((updated.into(), report.as_ref().map(id_types).unwrap_or_default()))
        })
    }
}
