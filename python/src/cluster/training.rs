//! From buckets of histories to a model.

use std::path::PathBuf;
use std::time::Duration;

use prefrank::cluster::{self, BucketTotals, ShardRows};
use prefrank::{Error, Result};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use super::held::Bytes;
use super::reading::{job_options, parsed};
use super::{Catalogue, Histories, Job, Shard};
use crate::buffer;
use crate::model::Model;
use crate::worker::{self, Caller, run_briefly};

type RowBuffers = Vec<PyBuffer<u8>>;
/// The users' buffers and the items', as NumPy arrays.
type Rows<'py> = (Vec<Bound<'py, PyAny>>, Vec<Bound<'py, PyAny>>);

fn slices(row_buffers: &RowBuffers) -> PyResult<Vec<&[u8]>> {
    row_buffers.iter().map(buffer::values).collect()
}

fn arrays(py: Python<'_>, ShardRows { users, items }: ShardRows) -> PyResult<Rows<'_>> {
    let each = |row_buffers: Vec<_>| -> PyResult<_> {
        row_buffers.into_iter().map(|row_buffer| Bytes::array(py, row_buffer)).collect()
    };
    Ok((each(users)?, each(items)?))
}

#[pyfunction]
pub fn plan(py: Python, all_totals: Vec<String>, options: &str, workers: usize) -> PyResult<Job> {
    let (settings, _) = job_options(py, options)?;
    run_briefly(py, None, || {
        let all_totals =
            all_totals.iter().map(|text| parsed(text)).collect::<Result<Vec<BucketTotals>>>()?;
        cluster::Job::new(&settings, &all_totals, workers).map(Job)
    })
}

/// The users, items and positives; the epochs; the chunks in a shard; and each shard's sources.
#[pyfunction]
pub fn outline(job: &Job) -> ([usize; 3], u32, usize, Vec<Vec<usize>>) {
    let Job(job) = job;
    let sources = (0..job.shards()).map(|shard| job.sources(shard)).collect();
    (job.shape(), job.epochs(), job.chunks(), sources)
}

#[pyfunction]
pub fn needs_counts(job: &Job) -> bool {
    job.0.needs_counts()
}

#[pyfunction]
pub fn counts(py: Python, bucket: &Histories) -> Py<PyByteArray> {
    buffer::bytes(py, &py.detach(|| bucket.0.counts()))
}

#[pyfunction]
pub fn share(
    py: Python,
    job: &Job,
    shard: usize,
    bucket: usize,
    histories: &Histories,
) -> PyResult<Histories> {
    run_briefly(py, None, || job.0.share(shard, bucket, &histories.0).map(Histories))
}

#[pyfunction]
pub fn shard(
    py: Python,
    job: &Job,
    number: usize,
    shares: Vec<Py<Histories>>,
    counts: Option<PyBuffer<u32>>,
    threads: usize,
) -> PyResult<Shard> {
    let shares: Vec<_> = shares.iter().map(|share| &share.get().0).collect();
    let counts = buffer::optional(&counts)?.unwrap_or_default();
    run_briefly(py, Some(threads), || {
        cluster::Shard::new(&job.0, number, &shares, counts).map(Shard)
    })
}

/// The rows at the start, or those of a checkpoint.
#[pyfunction]
pub fn start<'py>(
    py: Python<'py>,
    shard: &Shard,
    checkpoint: Option<(PathBuf, u32)>,
    threads: usize,
) -> PyResult<Rows<'py>> {
    let learnt = run_briefly(py, Some(threads), || match &checkpoint {
        Some((root, done)) => shard.0.load(root, *done),
        None => shard.0.start(),
    })?;
    arrays(py, learnt)
}

#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    shard: &Shard,
    place: (u32, usize),
    rows: (RowBuffers, RowBuffers),
    threads: usize,
) -> PyResult<(Rows<'py>, f32)> {
    let (users, items) = (slices(&rows.0)?, slices(&rows.1)?);
    let (learnt, loss) = run_briefly(py, Some(threads), || shard.0.train(place, &users, &items))?;
    Ok((arrays(py, learnt)?, loss))
}

#[pyfunction]
pub fn save(
    py: Python,
    shard: &Shard,
    checkpoint: (PathBuf, u32),
    rows: (RowBuffers, RowBuffers),
) -> PyResult<()> {
    let (users, items) = (slices(&rows.0)?, slices(&rows.1)?);
    run_briefly(py, None, || shard.0.save(&checkpoint.0, checkpoint.1, &users, &items))
}

#[pyfunction]
pub fn begin_checkpoints(caller: &Caller, job: &Job, root: PathBuf) -> PyResult<Option<u32>> {
    let job = job.0.clone();
    worker::run(caller, move |watch| job.begin_checkpoints(&root, watch))
}

#[pyfunction]
pub fn keep_checkpoint(py: Python, job: &Job, root: PathBuf, done: Option<u32>) {
    py.detach(|| job.0.keep_checkpoint(&root, done));
}

/// In seconds.
#[pyfunction]
pub fn pause_after(writing: f64) -> f64 {
    cluster::Job::pause_after(Duration::from_secs_f64(writing)).as_secs_f64()
}

#[pyfunction]
pub fn chunk(shard: &Shard, number: usize) -> Histories {
    Histories(shard.0.histories(number))
}

/// The users with a positive event among a `part` of all, out of `parts`.
#[pyfunction]
pub fn active_users(model: &Model, part: usize, parts: usize) -> Vec<&str> {
    let count = model.0.active_users().count();
    let [first, end] = [part, part + 1].map(|part| (part * count).div_ceil(parts));
    model.0.active_users().take(end).skip(first).collect()
}

#[pyclass(module = "prefrank._native")]
pub struct Assembly(Option<cluster::Assembly>);

fn finished() -> Error {
    Error::usage("the model is finished")
}

#[pymethods]
impl Assembly {
    #[new]
    fn new(py: Python, job: &Job, catalogue: &Catalogue) -> PyResult<Self> {
        run_briefly(py, None, || Ok(Self(Some(cluster::Assembly::new(&job.0, &catalogue.0)?))))
    }

    fn add(
        &mut self,
        py: Python,
        row_buffer: PyBuffer<u8>,
        chunk: Option<&Histories>,
    ) -> PyResult<()> {
        let (row_buffer, chunk) = (buffer::values(&row_buffer)?, chunk.map(|chunk| &chunk.0));
        run_briefly(py, Some(0), || self.0.as_mut().ok_or_else(finished)?.add(row_buffer, chunk))
    }

    fn finish(&mut self, py: Python, roles: &str) -> PyResult<Model> {
        let finish = || self.0.take().ok_or_else(finished)?.finish(parsed(roles)?);
        run_briefly(py, Some(0), finish).map(Model::from)
    }
}
