//! What `prefrank.implicit` runs on.

use prefrank::Vectors;
use prefrank::matrix::{self, AfterEpoch, MatrixFit, Pattern, Search};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::buffer::{self, VectorBytes, optional, values};
use crate::worker::{self, Caller};

/// A sparse matrix's row bounds and columns.
type Rows = (PyBuffer<u64>, PyBuffer<u32>);

/// The width, then users' vectors, items' vectors and biases, any of which may be empty.
type Parts = (usize, PyBuffer<f32>, PyBuffer<f32>, PyBuffer<f32>);

fn vectors((width, users, items, bias): &Parts) -> PyResult<Vectors> {
    let [users, items, bias] = [values(users)?, values(items)?, values(bias)?].map(<[f32]>::to_vec);
    Ok(Vectors { width: *width, users, items, bias })
}

/// `settings` are the epochs, learning rate, λ and seed. If `watched`, the caller's `epoch` method
/// gets the vectors after each epoch.
#[pyfunction]
pub fn fit_matrix(
    caller: &Caller,
    liked: Rows,
    items: usize,
    start: Parts,
    settings: (u32, f32, f32, u64),
    watched: bool,
) -> PyResult<VectorBytes> {
    let (bounds, columns) = (values(&liked.0)?.to_vec(), values(&liked.1)?.to_vec());
    let (start, (epochs, learning_rate, reg, seed)) = (vectors(&start)?, settings);
    let fitted = worker::run(caller, move |watch| {
        let (liked, factors) = (Pattern::new(&bounds, &columns)?, start.width);
        let mut show = |epoch: u32, vectors: Vectors, share: f32| {
            watch.wait_for(move |caller| {
                let vectors = buffer::of_vectors(caller.py(), vectors);
                caller.call_method1("epoch", (epoch, vectors, share)).map(drop)
            })
        };
        let fit = MatrixFit { liked, items, factors, epochs, learning_rate, reg, seed };
        fit.run(Some(&start), watch, watched.then_some(&mut show as AfterEpoch))
    })?;
    Ok(buffer::of_vectors(caller.py(), fitted))
}

#[pyfunction]
pub fn fold_in(py: Python, known: Parts, liked: Rows, threads: usize) -> PyResult<Py<PyByteArray>> {
    let (known, bounds, columns) = (vectors(&known)?, values(&liked.0)?, values(&liked.1)?);
    let folded = worker::run_briefly(py, Some(threads), || {
        matrix::fold_in(&known, Pattern::new(bounds, columns)?)
    })?;
    Ok(buffer::bytes(py, &folded))
}

#[pyclass(frozen, module = "prefrank._native")]
pub struct Prepared(Option<matrix::Prepared>);

#[pymethods]
impl Prepared {
    #[new]
    fn new(py: Python, rows: PyBuffer<f32>, threads: usize) -> PyResult<Self> {
        let (values, width) = (values(&rows)?, width(&rows));
        worker::run_briefly(py, Some(threads), || matrix::Prepared::new(values, width).map(Self))
    }
}

fn width(rows: &PyBuffer<f32>) -> usize {
    rows.shape().last().map_or(1, |&width| width.max(1))
}

/// The numbers and scores of each query's `k` best `rows`. Where fewer qualify, the rest are -1
/// with the lowest score.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "positions cost less than an object's attributes")]
pub fn top(
    py: Python,
    rows: PyBuffer<f32>,
    queries: PyBuffer<f32>,
    k: usize,
    seen: Option<Rows>,
    norms: Option<PyBuffer<f32>>,
    among: Option<PyBuffer<u32>>,
    excluded: Option<PyBuffer<u32>>,
    prepared: Option<&Bound<Prepared>>,
    threads: usize,
) -> PyResult<[Py<PyByteArray>; 2]> {
    let search = Search {
        rows: values(&rows)?,
        width: width(&rows),
        prepared: prepared.and_then(|prepared| prepared.get().0.as_ref()),
        norms: optional(&norms)?,
        among: optional(&among)?,
        excluded: optional(&excluded)?.unwrap_or_default(),
    };
    let queries = values(&queries)?;
    let seen = seen.as_ref().map(|seen| PyResult::Ok((values(&seen.0)?, values(&seen.1)?)));
    let seen = seen.transpose()?;
    let threads = (!search.is_light(queries, k)).then_some(threads);
    let (numbers, scores): (Vec<i32>, Vec<f32>) = worker::run_briefly(py, threads, || {
        let seen = seen.map(|(bounds, columns)| Pattern::new(bounds, columns)).transpose()?;
        let padded = search.top(queries, seen, k).into_iter().flat_map(|list| {
            let found = list.into_iter().map(|(number, score)| (number as i32, score));
            found.chain(std::iter::repeat((-1, f32::MIN))).take(k)
        });
        Ok(padded.unzip())
    })?;
    Ok([buffer::bytes(py, &numbers), buffer::bytes(py, &scores)])
}
