//! `fit`, `tune` and `compare`.

use std::path::PathBuf;

use prefrank::log::{Roles, parse_duration};
use prefrank::{Compare, Error, Fit, Result, write_atomically};
use prefrank_cli::device::DeviceFlags;
use prefrank_cli::settings_file;
use prefrank_io::{FitInputs, attribute_name, check_model_destination, comparison_page, results};
use pyo3::prelude::*;

use crate::input::{IdTypes, ReadOptions, Source, Tables, id_types};
use crate::model::Model;
use crate::options::Options;
use crate::table::Table;
use crate::worker::{self, Caller, Watch};

/// Everything that a fit starts from.
struct Training(FitInputs, DeviceFlags);

impl Training {
    fn new(log: Source, tables: Tables, mut options: Options) -> PyResult<Self> {
        let (settings, device) = (options.take()?, options.take()?);
        let ReadOptions { roles, dialect } = ReadOptions::finishing(options)?;
        Ok(Self(
            FitInputs { log: log.into(), roles, dialect, tables: tables.into(), settings },
            device,
        ))
    }

    /// As [`FitInputs::with_fit`], for a call that writes `output`.
    fn with_fit<T>(
        self,
        watch: &Watch,
        output: &Option<PathBuf>,
        run: impl FnOnce(Fit) -> Result<T>,
    ) -> Result<(T, Roles, IdTypes)> {
        let check = |inputs: Vec<&PathBuf>| {
            output.as_ref().map_or(Ok(()), |path| check_model_destination(path, &inputs))
        };
        let (result, roles, report) = self.0.with_fit(watch, check, || self.1.open(), run)?;
        Ok((result, roles, id_types(&report)))
    }
}

#[pyfunction]
pub fn fit(
    caller: &Caller,
    log: Source,
    tables: Tables,
    options: &str,
    checkpoint: Option<PathBuf>,
) -> PyResult<(Model, IdTypes)> {
    let training = Training::new(log, tables, Options::parse(caller.py(), options)?)?;
    worker::run(caller, move |watch| {
        let privacy = training.0.privacy();
        let (mut model, _, types) = training.with_fit(watch, &None, |fit| match checkpoint {
            Some(folder) => fit.run_with_checkpoints(folder),
            None => fit.run(),
        })?;
        model.restrict(privacy);
        Ok((model.into(), types))
    })
}

/// The text of the settings file.
#[pyfunction]
pub fn tune(
    caller: &Caller,
    log: Source,
    tables: Tables,
    options: &str,
    budget: String,
    output: Option<PathBuf>,
) -> PyResult<String> {
    let training = Training::new(log, tables, Options::parse(caller.py(), options)?)?;
    worker::run(caller, move |watch| {
        let budget = parse_duration(&budget).map_err(Error::usage)?;
        let (settings, roles, _) = training.with_fit(watch, &output, |fit| fit.tune(budget))?;
        let text = settings_file::tuned(roles, &settings)?;
        write(output, || text.clone()).map(|()| text)
    })
}

#[pyfunction]
pub fn compare(
    caller: &Caller,
    log: Source,
    tables: Tables,
    options: &str,
    report: Option<PathBuf>,
) -> PyResult<Table> {
    let mut options = Options::parse(caller.py(), options)?;
    let (evaluate, compare): (_, Compare) =
        (options.take_evaluate()?, options.take_only(|name| name != "evaluate")?);
    let compare =
        Compare { evaluate, show: compare.show.as_deref().map(attribute_name), ..compare };
    let training = Training::new(log, tables, options)?;
    worker::run(caller, move |watch| {
        let (comparison, ..) = training.with_fit(watch, &report, |fit| fit.compare(&compare))?;
        write(report, || comparison_page(&comparison))?;
        Table::of([Ok(results::comparison(&comparison))])
    })
}

fn write(path: Option<PathBuf>, text: impl Fn() -> String + Sync) -> Result<()> {
    path.map_or(Ok(()), |path| write_atomically(&path, |file| file.write_all(text().as_bytes())))
}
