//! The verbs that need no model.

use std::path::PathBuf;

use prefrank::settings::Validation;
use prefrank_io::{Report, SplitFiles, SplitOptions, Summary};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::buffer;
use crate::input::{Source, Spelling, tell};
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
    let spelling = Spelling::finishing(Options::parse(caller.py(), options)?)?;
    worker::run(caller, move |watch| {
        let reading = log.read(&spelling.reader(watch))?;
        Table::of([Ok(Summary::of(&reading, session.as_deref())?.frame())])
    })
}

fn parse_split(py: Python, options: &str) -> PyResult<(SplitOptions, Spelling)> {
    let mut options = Options::parse(py, options)?;
    Ok((options.take()?, Spelling::finishing(options)?))
}

fn tell_split(report: &Report, by: Validation, [train, test]: [usize; 2], watch: &Watch) {
    tell(report, watch);
    watch.inform(format!("split by {by}: {train} rows to train on, {test} to test on"));
}

#[pyfunction]
pub fn split_files(
    caller: &Caller,
    log: Vec<PathBuf>,
    folder: PathBuf,
    options: &str,
) -> PyResult<[PathBuf; 2]> {
    let (wish, spelling) = parse_split(caller.py(), options)?;
    worker::run(caller, move |watch| {
        let SplitFiles { report, by, files } =
            prefrank_io::split_files(&spelling.reader(watch), &log, &wish, &folder)?;
        tell_split(&report, by, files.each_ref().map(|file| file.1), watch);
        Ok(files.map(|file| file.0))
    })
}

/// The numbers of the training rows and of the test rows, in 64 bits.
#[pyfunction]
pub fn split_rows(caller: &Caller, log: Table, options: &str) -> PyResult<[Py<PyByteArray>; 2]> {
    let (wish, spelling) = parse_split(caller.py(), options)?;
    let sides = worker::run(caller, move |watch| {
        let (report, by, sides) =
            prefrank_io::split_arrow(&spelling.reader(watch), log.reader(), &wish)?;
        tell_split(&report, by, sides.each_ref().map(Vec::len), watch);
        Ok(sides)
    })?;
    Ok(sides.map(|rows| buffer::bytes(caller.py(), &rows)))
}
