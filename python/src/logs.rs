//! The verbs that need no model.

use std::path::PathBuf;

use prefrank::settings::Validation;
use prefrank::{Experiment, Observer};
use prefrank_io::{Report, SplitFiles, SplitOptions, Summary, results};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::buffer;
use crate::input::{ReadOptions, Source};
use crate::options::Options;
use crate::table::Table;
use crate::worker::{self, Caller, Watch};

#[pyfunction]
pub fn inspect(
    caller: &Caller,
    log: Source,
    session: Option<String>,
    options: &str,
) -> PyResult<Table> {
    let read_options = ReadOptions::finishing(Options::parse(caller.py(), options)?)?;
    worker::run(caller, move |watch| {
        let reading = log.read(&read_options.reader(watch))?;
        Table::of([Ok(Summary::of(&reading, session.as_deref(), watch)?.frame())])
    })
}

#[pyfunction]
pub fn experiment(caller: &Caller, log: Source, options: &str) -> PyResult<Table> {
    let mut options = Options::parse(caller.py(), options)?;
    let (experiment, read_options): (Experiment, _) =
        (options.take()?, ReadOptions::finishing(options)?);
    worker::run(caller, move |watch| {
        let (log, _) = log.log(&read_options.reader(watch).for_experiment(&experiment)?, watch)?;
        Table::of([Ok(results::experiment(&experiment.measure(&log, watch)?))])
    })
}

fn parse_split(py: Python, options: &str) -> PyResult<(SplitOptions, ReadOptions)> {
    let mut options = Options::parse(py, options)?;
    Ok((options.take()?, ReadOptions::finishing(options)?))
}

fn tell_split(report: &Report, by: Validation, [train, test]: [usize; 2], watch: &Watch) {
    report.tell(watch);
    watch.inform(&format!("split by {by}: {train} rows to train on, {test} to test on"));
}

#[pyfunction]
pub fn split_files(
    caller: &Caller,
    log: Vec<PathBuf>,
    folder: PathBuf,
    options: &str,
) -> PyResult<[PathBuf; 2]> {
    let (split, read_options) = parse_split(caller.py(), options)?;
    worker::run(caller, move |watch| {
        let SplitFiles { report, by, files } =
            prefrank_io::split_files(&read_options.reader(watch), &log, &split, &folder)?;
        tell_split(&report, by, files.each_ref().map(|file| file.1), watch);
        Ok(files.map(|file| file.0))
    })
}

/// The numbers of the training rows and of the test rows, in 64 bits.
#[pyfunction]
pub fn split_rows(caller: &Caller, log: Table, options: &str) -> PyResult<[Py<PyByteArray>; 2]> {
    let (split, read_options) = parse_split(caller.py(), options)?;
    let sides = worker::run(caller, move |watch| {
        let (report, by, sides) =
            prefrank_io::split_arrow(&read_options.reader(watch), log.reader(), &split)?;
        tell_split(&report, by, sides.each_ref().map(Vec::len), watch);
        Ok(sides)
    })?;
    Ok(sides.map(|rows| buffer::bytes(caller.py(), &rows)))
}
