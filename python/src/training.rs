//! `fit`, `tune` and `compare`.

use std::path::PathBuf;

use prefrank::log::{Roles, parse_duration};
use prefrank::{Compare, Error, Evaluate, Fit, Result, Settings, write_atomically};
use prefrank_cli::device::DeviceFlags;
use prefrank_cli::settings_file;
use prefrank_io::{attribute_name, check_model_destination, comparison_page, results};
use pyo3::prelude::*;

use crate::input::{IdTypes, Source, Spelling, Tables};
use crate::model::Model;
use crate::options::Options;
use crate::table::Table;
use crate::worker::{self, Caller, Watch};

/// Everything that a fit starts from.
struct Training {
    log: Source,
    tables: Tables,
    settings: Settings,
    device: DeviceFlags,
    spelling: Spelling,
}

impl Training {
    fn new(log: Source, tables: Tables, mut options: Options) -> PyResult<Self> {
        let (settings, device) = (options.take()?, options.take()?);
        Ok(Self { log, tables, settings, device, spelling: Spelling::finishing(options)? })
    }

    /// Checks the settings and `output`, reads the inputs, and hands the fit to `run`.
    fn with_fit<T>(
        self,
        watch: &Watch,
        output: &Option<PathBuf>,
        run: impl FnOnce(Fit) -> Result<T>,
    ) -> Result<(T, Roles, IdTypes)> {
        let Self { log, tables, settings, device, spelling } = self;
        settings.check()?;
        let inputs: Vec<_> = log.paths().iter().chain(tables.paths()).collect();
        output.iter().try_for_each(|path| check_model_destination(path, &inputs))?;
        let device = device.open()?;
        let (log, types) = { log }.log(&spelling.reader(watch), watch)?;
        let [items, users] = tables.read(&spelling.roles, &spelling, Some(&log), watch)?;
        let counts = [&log.users, &log.items].map(|labels| labels.ids().len());
        watch.inform(format!("read {} rows: {} users, {} items", log.len(), counts[0], counts[1]));
        let fit = Fit::new(&log).settings(settings).observer(watch).device(device.as_deref());
        Ok((run(fit.items(items).user_attributes(users))?, log.roles.clone(), types))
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
        let (model, _, types) = training.with_fit(watch, &None, |fit| match checkpoint {
            Some(folder) => fit.run_with_checkpoints(folder),
            None => fit.run(),
        })?;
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
        let budget = parse_duration(&budget).map_err(Error::Usage)?;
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
    let (evaluate, compare): (Evaluate, Compare) = (options.take()?, options.take()?);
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
    path.iter()
        .try_for_each(|path| write_atomically(path, |file| file.write_all(text().as_bytes())))
}
