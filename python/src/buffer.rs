//! NumPy arrays in and out, by the buffer protocol.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// The values of a C-contiguous array, where they lie.
pub fn values<T: Element>(buffer: &PyBuffer<T>) -> PyResult<&[T]> {
    if buffer.item_count() == 0 {
        return Ok(&[]);
    }
    let values = buffer.as_slice_ptr().ok_or_else(|| PyBufferError::new_err("not contiguous"))?;
    // SAFETY: pyo3 has checked the type and alignment, and the exported buffer keeps the memory in
    // place. As with NumPy's own routines, no other thread may write to an array that is in use.
    Ok(unsafe { values.as_ref() })
}

pub fn optional<T: Element>(buffer: &Option<PyBuffer<T>>) -> PyResult<Option<&[T]>> {
    buffer.as_ref().map(values).transpose()
}

/// A copy for `numpy.frombuffer`.
pub fn bytes<T: bytemuck::Pod>(py: Python, values: &[T]) -> Py<PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(values)).unbind()
}

/// The width, then users' vectors, items' vectors and biases.
pub type VectorBytes = (usize, Py<PyByteArray>, Py<PyByteArray>, Py<PyByteArray>);

pub fn of_vectors(py: Python, vectors: prefrank::Vectors) -> VectorBytes {
    let [users, items, bias] =
        [vectors.users, vectors.items, vectors.bias].map(|part| bytes(py, &part));
    (vectors.width, users, items, bias)
}
