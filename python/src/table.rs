//! Arrow columns on their way in or out. Each has its own chunks, as a pandas frame's have.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, DictionaryArray, PrimitiveArray, RecordBatch, RecordBatchIterator,
    RecordBatchReader, downcast_primitive, new_empty_array,
};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema};
use prefrank::{Error, Result};
use prefrank_io::{Frame, Output};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyString};

use crate::buffer;
use crate::cells::{Cells, cast};
use crate::errors::{guarded, raised};
use crate::worker::{self, Caller};

const STREAM: &std::ffi::CStr = c"arrow_array_stream";

#[pyclass(frozen, from_py_object, module = "prefrank._native")]
#[derive(Clone, Default)]
pub struct Table {
    /// Each has at least one chunk.
    columns: Vec<(String, Vec<ArrayRef>)>,
    /// The columns that are of an extension type, such as UUIDs, which only their fields tell.
    extended: Vec<FieldRef>,
}

impl Table {
    /// Result frames, of which there is at least one.
    pub fn of<'a>(frames: impl IntoIterator<Item = Result<Frame<'a>>>) -> Result<Self> {
        let batches = frames.into_iter().map(|frame| Ok(frame?.to_arrow()));
        let batches = batches.collect::<Result<Vec<_>>>()?;
        Ok(Self::of_batches(&batches[0].schema(), &batches))
    }

    fn of_batches(schema: &Schema, batches: &[RecordBatch]) -> Self {
        let column = |(at, field): (usize, &Arc<Field>)| {
            let chunks = batches.iter().map(|batch| batch.column(at).clone());
            let none = batches.is_empty().then(|| new_empty_array(field.data_type()));
            (field.name().clone(), chunks.chain(none).collect())
        };
        let extended = schema.fields().iter().filter(|field| field.extension_type_name().is_some());
        Self {
            columns: schema.fields().iter().enumerate().map(column).collect(),
            extended: extended.cloned().collect(),
        }
    }

    fn single(name: String, array: ArrayRef) -> Self {
        Self { columns: vec![(name, vec![array])], extended: Vec::new() }
    }

    /// Cuts the columns wherever one of them has a seam, without copying.
    fn batches(&self) -> (Arc<Schema>, Vec<RecordBatch>) {
        let fields = self.columns.iter().map(|(name, chunks)| {
            let plain = Field::new(name, chunks[0].data_type().clone(), true);
            match self.extended.iter().find(|field| field.name() == name) {
                Some(field) => plain.with_metadata(field.metadata().clone()),
                None => plain,
            }
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let filled = |chunks: &[ArrayRef]| {
            chunks.iter().rev().filter(|chunk| !chunk.is_empty()).cloned().collect()
        };
        let mut rests: Vec<Vec<ArrayRef>> =
            self.columns.iter().map(|column| filled(&column.1)).collect();
        let mut batches = Vec::new();
        while let Some(rows) = rests.iter().filter_map(|rest| Some(rest.last()?.len())).min() {
            let cut = |rest: &mut Vec<ArrayRef>| {
                let chunk = rest.pop().expect("columns have one length");
                if chunk.len() > rows {
                    rest.push(chunk.slice(rows, chunk.len() - rows));
                }
                chunk.slice(0, rows)
            };
            let batch = RecordBatch::try_new(schema.clone(), rests.iter_mut().map(cut).collect());
            batches.push(batch.expect("a column's chunks have one type"));
        }
        (schema, batches)
    }

    pub fn reader(&self) -> impl RecordBatchReader + Send + use<> {
        let (schema, batches) = self.batches();
        RecordBatchIterator::new(batches.into_iter().map(Ok), schema)
    }
}

fn joined(chunks: &[ArrayRef]) -> Result<ArrayRef, ArrowError> {
    arrow_select::concat::concat(&chunks.iter().map(|chunk| &**chunk).collect::<Vec<_>>())
}

fn unreadable(py: Python, error: ArrowError) -> PyErr {
    raised(py, Error::input(format!("the table cannot be read: {error}")))
}

fn data_type(py: Python, name: &str) -> PyResult<DataType> {
    name.parse().map_err(|error| unreadable(py, error))
}

#[pymethods]
impl Table {
    /// The columns of `tables`, side by side.
    #[new]
    fn new(tables: Vec<Table>) -> Self {
        let extended = tables.iter().flat_map(|table| table.extended.clone()).collect();
        Self { columns: tables.into_iter().flat_map(|table| table.columns).collect(), extended }
    }

    /// Takes over the arrays of what `__arrow_c_stream__` returned.
    #[staticmethod]
    fn of_stream(py: Python, capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let read = move || {
            let reader = RecordBatchStreamReader::try_new(stream)?;
            Ok(Self::of_batches(&reader.schema(), &reader.collect::<Result<Vec<_>, _>>()?))
        };
        guarded(py, || py.detach(read).map_err(|error| unreadable(py, error)))
    }

    /// One column from the bytes of a NumPy array. With `labels`, it holds their numbers.
    #[staticmethod]
    #[pyo3(signature = (name, kind, values, missing=None, labels=None))]
    fn of_numbers(
        py: Python,
        name: String,
        kind: &str,
        values: PyBuffer<u8>,
        missing: Option<PyBuffer<u8>>,
        labels: Option<Table>,
    ) -> PyResult<Self> {
        let (kind, values) = (data_type(py, kind)?, buffer::values(&values)?);
        let missing = buffer::optional(&missing)?;
        let array = || {
            let nulls =
                missing.map(|cells| cells.iter().map(|&cell| cell == 0).collect::<NullBuffer>());
            macro_rules! array {
                ($kind:ty) => {
                    Arc::new(PrimitiveArray::<$kind>::try_new(Buffer::from(values).into(), nulls)?)
                };
            }
            let array: ArrayRef = downcast_primitive! {
                &kind => (array),
                other => return Err(ArrowError::SchemaError(format!("{other} is not a number"))),
            };
            let Some(labels) = labels else { return Ok(array) };
            let keys = array.as_primitive::<Int32Type>().clone();
            Ok(Arc::new(DictionaryArray::try_new(keys, joined(&labels.columns[0].1)?)?))
        };
        let array = guarded(py, || py.detach(array).map_err(|error| unreadable(py, error)))?;
        Ok(Self::single(name, array))
    }

    /// One column of text from Python objects. `spell` gives the text of those that are not text.
    #[staticmethod]
    fn of_objects(name: String, cells: &Bound<PyAny>, spell: &Bound<PyAny>) -> PyResult<Self> {
        let mut texts = LargeStringBuilder::with_capacity(cells.len()?, 0);
        for (row, cell) in cells.try_iter()?.enumerate() {
            let cell = cell?;
            match cell.cast::<PyString>() {
                Ok(text) => texts.append_value(text.to_str()?),
                Err(_) => texts.append_value(spell.call1((&cell,))?.cast::<PyString>()?.to_str()?),
            }
            if row % (1 << 18) == 0 {
                // Other threads get their turn, and Ctrl-C its effect.
                cells.py().detach(|| ());
                cells.py().check_signals()?;
            }
        }
        Ok(Self::single(name, Arc::new(texts.finish())))
    }

    /// The table with the text column `name` as the first of `kinds` that all its cells can be.
    fn typed(&self, py: Python, name: &str, kinds: Vec<String>) -> PyResult<Self> {
        let kinds = kinds.iter().map(|kind| data_type(py, kind)).collect::<PyResult<Vec<_>>>()?;
        worker::run_briefly(py, None, || {
            let mut table = self.clone();
            for (_, chunks) in table.columns.iter_mut().filter(|column| column.0 == name) {
                let all = |kind: &DataType| match chunks[0].data_type() {
                    DataType::Utf8 if *kind == DataType::Utf8 => Some(chunks.clone()),
                    _ => chunks.iter().map(|chunk| cast(chunk, kind)).collect(),
                };
                if let Some(typed) = kinds.iter().find_map(all) {
                    *chunks = typed;
                }
            }
            Ok(table)
        })
    }

    /// Each column's name and type.
    fn schema(&self) -> Vec<(&str, String)> {
        let columns = self.columns.iter();
        columns.map(|(name, chunks)| (&**name, chunks[0].data_type().to_string())).collect()
    }

    fn __len__(&self) -> usize {
        self.columns.first().map_or(0, |column| column.1.iter().map(|chunk| chunk.len()).sum())
    }

    /// The first `rows` cells of the column numbered `at`.
    fn cells<'py>(
        &self,
        py: Python<'py>,
        at: usize,
        mut rows: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        guarded(py, || {
            let list = PyList::empty(py);
            for chunk in &self.columns[at].1 {
                let chunk = chunk.slice(0, rows.min(chunk.len()));
                Cells::of(&chunk).expect("results have plain types").append_to(&list)?;
                rows -= chunk.len();
            }
            Ok(list)
        })
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        guarded(py, || {
            PyCapsule::new_with_value(
                py,
                FFI_ArrowArrayStream::new(Box::new(self.reader())),
                STREAM,
            )
        })
    }

    fn save(&self, caller: &Caller, path: PathBuf) -> PyResult<()> {
        let table = self.clone();
        worker::run(caller, move |_| {
            let output = Output::to_file(path);
            output.check(&[""; 0])?;
            let arrays = table.columns.iter().map(|column| joined(&column.1));
            let arrays = arrays.collect::<Result<Vec<_>, _>>();
            let arrays = arrays.map_err(|error| Error::input(error.to_string()))?;
            let cells: Vec<Cells> = arrays.iter().filter_map(|array| Cells::of(array)).collect();
            let spelt: Vec<_> = cells.iter().map(Cells::spelt).collect();
            let columns = table.columns.iter().zip(cells).zip(&spelt);
            let frame =
                columns.fold(Frame::new(), |frame, (((name, _), cells), spelt)| match spelt {
                    Some(texts) => frame.text(name, texts.iter().map(String::as_str)),
                    None => cells.add_to(frame, name),
                });
            output.write([Ok(frame)])
        })
    }
}
