//! `prefrank._native`. It moves data and options across, and holds no logic; the typed package in
//! `python/prefrank` is its only caller.

mod buffer;
mod cells;
mod cluster;
mod errors;
mod input;
mod logs;
mod matrix;
mod model;
mod options;
mod table;
mod training;
mod worker;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::cluster::steps;
    #[pymodule_export]
    use crate::logs::{experiment, inspect, split_files, split_rows};
    #[pymodule_export]
    use crate::matrix::{Prepared, fit_matrix, fold_in, top};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::options::read_settings;
    #[pymodule_export]
    use crate::table::Table;
    #[pymodule_export]
    use crate::training::{compare, fit, tune};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn run(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
        crate::errors::guarded(py, || {
            let status = py.detach(|| prefrank_cli::run(arguments));
            // Rust's own exit would flush this. A reader who has left is no failure.
            let _ = std::io::stdout().flush();
            Ok(status)
        })
    }

    #[pyfunction]
    fn options_of(command: &str) -> Vec<String> {
        prefrank_cli::options_of(command)
    }

    #[pyfunction]
    fn printable(text: &str) -> String {
        prefrank_io::printable(text)
    }
}
