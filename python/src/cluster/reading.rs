//! From a log's parts to buckets of histories. What is small crosses as JSON.

use std::path::PathBuf;

use prefrank::{Error, Result, Settings, cluster};
use prefrank_io::{Findings, LogPart, Reading};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Catalogue, Events, Histories};
use crate::cells::id_type;
use crate::input::ReadOptions;
use crate::options::Options;
use crate::table::Table;
use crate::worker::{self, Caller, run_briefly};

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these types have text keys")
}

pub(super) fn parsed<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::usage(error.to_string()))
}

/// The settings of the same fit on one machine, and how the log is to be read.
pub(super) fn job_options(py: Python, options: &str) -> PyResult<(Settings, ReadOptions)> {
    let mut options = Options::parse(py, options)?;
    let (given, read_options) = (options.take()?, ReadOptions::finishing(options)?);
    Ok((run_briefly(py, None, || cluster::distributable(&given))?, read_options))
}

#[pyfunction]
pub fn check_options(py: Python, options: &str) -> PyResult<()> {
    job_options(py, options).map(drop)
}

#[pyfunction]
pub fn cut_log(py: Python, paths: Vec<PathBuf>, count: usize) -> PyResult<Vec<String>> {
    run_briefly(py, None, || Ok(LogPart::cut(&paths, count)?.iter().map(json).collect()))
}

#[derive(FromPyObject)]
pub enum Part {
    Files(String),
    /// With its name.
    Table(Table, String),
}

/// The findings, whether grades differ, and the types of users and items.
type Notes = (String, bool, [Option<String>; 2]);

#[pyfunction]
pub fn read_part(caller: &Caller, part: Part, options: &str) -> PyResult<Option<(Events, Notes)>> {
    let (_, read_options) = job_options(caller.py(), options)?;
    worker::run(caller, move |watch| {
        let read = match &part {
            Part::Files(files) => read_options.reader(watch).read_part(&parsed(files)?)?,
            Part::Table(table, name) => {
                read_options.reader(watch).read_arrow_part(table.reader(), name)?
            }
        };
        let Some((Reading { log, report }, findings)) = read else { return Ok(None) };
        let types = [report.user_type, report.item_type].map(|kind| kind.as_ref().map(id_type));
        let graded = log.grades.is_some();
        Ok(Some((Events(cluster::Events::new(log)?), (json(&findings), graded, types))))
    })
}

#[pyfunction]
pub fn agree(caller: &Caller, findings: Vec<String>, options: &str) -> PyResult<String> {
    let (_, read_options) = job_options(caller.py(), options)?;
    worker::run(caller, move |watch| {
        let findings =
            findings.iter().map(|text| parsed(text)).collect::<Result<Vec<Findings>>>()?;
        Ok(json(&read_options.reader(watch).agree(&findings)?))
    })
}

#[pyfunction]
pub fn catalogue_of(events: &Events) -> Catalogue {
    Catalogue(events.0.catalogue())
}

#[pyfunction]
pub fn merge(py: Python, parts: Vec<Py<Catalogue>>, threads: usize) -> PyResult<Catalogue> {
    let parts: Vec<_> = parts.iter().map(|part| &part.get().0).collect();
    run_briefly(py, Some(threads), || Ok(Catalogue(cluster::Catalogue::merge(&parts))))
}

#[pyfunction]
pub fn shuffle(
    py: Python,
    events: &Events,
    catalogue: &Catalogue,
    buckets: usize,
    threads: usize,
) -> PyResult<Vec<Events>> {
    let pieces = run_briefly(py, Some(threads), || events.0.shuffle(&catalogue.0, buckets))?;
    Ok(pieces.into_iter().map(Events).collect())
}

/// A bucket, and its totals.
#[pyfunction]
pub fn bucket(
    py: Python,
    pieces: Vec<Py<Events>>,
    catalogue: &Catalogue,
    threads: usize,
) -> PyResult<(Histories, String)> {
    let pieces: Vec<_> = pieces.iter().map(|piece| &piece.get().0).collect();
    run_briefly(py, Some(threads), || {
        let histories = cluster::Histories::new(&pieces, &catalogue.0)?;
        let totals = json(&histories.totals());
        Ok((Histories(histories), totals))
    })
}

#[pyfunction]
pub fn check_local(py: Python, path: PathBuf) -> PyResult<()> {
    prefrank::check_local(&path).map_err(|error| crate::errors::raised(py, error))
}
