//! The verbs that need no model.

use std::path::PathBuf;

use prefrank::settings::Validation;
use prefrank::{Observer, Result, Split};
use prefrank_io::{Report, SplitFiles, Summary, clean_id};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde::{Deserialize, Serialize};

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
        let mut summary = Summary::of(&reading);
        summary.add_funnel(&reading.log)?;
        session.iter().try_for_each(|id| summary.add_preferences(&reading.log, &clean_id(id)))?;
        Table::of([Ok(summary.frame())])
    })
}

#[pyfunction]
pub fn read_ids(py: Python, path: PathBuf, encoding: Option<&str>) -> PyResult<Vec<String>> {
    worker::run_briefly(py, Some(1), || prefrank_io::read_ids(&path, encoding))
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wish {
    by: Option<Validation>,
    test_share: Option<f64>,
    seed: Option<u64>,
}

impl Wish {
    fn parse(py: Python, options: &str) -> PyResult<(Self, Spelling)> {
        let mut options = Options::parse(py, options)?;
        Ok((options.take()?, Spelling::finishing(options)?))
    }

    fn split(self) -> Result<Split> {
        Split::asked(self.by, self.test_share, self.seed)
    }

    fn tell(self, report: &Report, by: Validation, [train, test]: [usize; 2], watch: &Watch) {
        tell(report, watch);
        if self.test_share.is_some() && by == Validation::Last {
            watch.notice(Split::SHARE_UNUSED);
        }
        if self.seed.is_some() && by != Validation::Random {
            watch.notice("--seed had no effect: only --by random draws");
        }
        watch.inform(format!("split by {by}: {train} rows to train on, {test} to test on"));
    }
}

#[pyfunction]
pub fn split_files(
    caller: &Caller,
    log: Vec<PathBuf>,
    folder: PathBuf,
    options: &str,
) -> PyResult<[PathBuf; 2]> {
    let (wish, spelling) = Wish::parse(caller.py(), options)?;
    worker::run(caller, move |watch| {
        let SplitFiles { report, by, files } =
            prefrank_io::split_files(&spelling.reader(watch), &log, &wish.split()?, &folder)?;
        wish.tell(&report, by, files.each_ref().map(|file| file.1), watch);
        Ok(files.map(|file| file.0))
    })
}

/// The numbers of the training rows and of the test rows, in 64 bits.
#[pyfunction]
pub fn split_rows(caller: &Caller, log: Table, options: &str) -> PyResult<[Py<PyByteArray>; 2]> {
    let (wish, spelling) = Wish::parse(caller.py(), options)?;
    let sides = worker::run(caller, move |watch| {
        let (report, by, sides) =
            prefrank_io::split_arrow(&spelling.reader(watch), log.reader(), &wish.split()?)?;
        wish.tell(&report, by, sides.each_ref().map(Vec::len), watch);
        Ok(sides)
    })?;
    Ok(sides.map(|rows| buffer::bytes(caller.py(), &rows)))
}
