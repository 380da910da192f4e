//! Errors and panics, as the package's exceptions.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use prefrank::Error;
use prefrank_store::without_passwords;
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

/// The exception that `maker`, in `prefrank._errors`, makes of `arguments`.
pub fn made<'py>(py: Python<'py>, maker: &str, arguments: impl PyCallArgs<'py>) -> PyErr {
    let made = py.import("prefrank._errors").and_then(|all| all.call_method1(maker, arguments));
    made.map_or_else(|error| error, PyErr::from_value)
}

pub fn raised(py: Python, error: Error) -> PyErr {
    // An address that was given in the wrong place may be quoted.
    let text = without_passwords(&error.to_string());
    let class = match &error {
        Error::File { cause, .. } => {
            return std::io::Error::new(cause.kind(), text).into();
        }
        Error::Interrupted => return PyKeyboardInterrupt::new_err(()),
        Error::Usage(_) => "UsageError",
        Error::ModelFile(_) => "ModelFileError",
        Error::Diverged { .. } => "DivergedError",
        Error::Device(_) => "DeviceError",
        _ => "InputError",
    };
    made(py, class, (text,))
}

pub fn of_panic(py: Python, panic: Box<dyn Any + Send>) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    made(py, "InternalError", (format!("a fault in prefrank, worth reporting: {text}"),))
}

/// Runs `work` on this thread. pyo3 would raise a panic past every `except Exception`.
pub fn guarded<T>(py: Python, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(of_panic(py, panic)))
}
