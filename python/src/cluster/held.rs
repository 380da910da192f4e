//! What Dask holds between tasks. It stays in Rust's memory, and is pickled only if it must move.

use std::ffi::c_int;

use prefrank::cluster::{self, Portable};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::buffer;
use crate::worker::run_briefly;

/// Bytes that Python can read where they lie, and never write.
#[pyclass(frozen, module = "prefrank._native")]
pub struct Bytes(Box<dyn AsRef<[u8]> + Send + Sync>);

impl Bytes {
    /// As a NumPy array, which Dask measures and sends without a copy.
    pub fn array(
        py: Python<'_>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> PyResult<Bound<'_, PyAny>> {
        py.import("numpy")?.call_method1(intern!(py, "frombuffer"), (Self(Box::new(bytes)), "u1"))
    }
}

#[pymethods]
impl Bytes {
    unsafe fn __getbuffer__(
        this: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let bytes = (*this.get().0).as_ref();
        let (start, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as ffi::Py_ssize_t);
        // SAFETY: Python gives a valid `view`. It is read-only and keeps `this` alive, whose bytes
        // neither move nor change.
        let status =
            unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, length, 1, flags) };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}

/// A class for each [`Portable`] type, of the same name.
macro_rules! held {
    ($($name:ident),*) => {$(
        #[pyclass(frozen, module = "prefrank.dask._steps")]
        pub struct $name(pub cluster::$name);

        #[pymethods]
        impl $name {
            #[new]
            fn from_bytes(py: Python, bytes: PyBuffer<u8>) -> PyResult<Self> {
                let bytes = buffer::values(&bytes)?;
                run_briefly(py, Some(0), || Portable::from_bytes(bytes).map(Self))
            }

            fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
                Ok((Bytes::array(py, run_briefly(py, None, || Ok(self.0.to_bytes()))?)?,))
            }

            fn __sizeof__(&self) -> usize {
                self.0.size()
            }
        }
    )*};
}

held!(Catalogue, Events, Histories, Job, Shard);
