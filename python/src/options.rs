//! Keyword arguments, handed out to the library's serde types. A new field there needs no code
//! here.

use std::path::PathBuf;

use prefrank::settings::Verb;
use prefrank::{Error, Evaluate};
use prefrank_cli::settings_file;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::errors::{made, raised};

pub struct Options<'py> {
    py: Python<'py>,
    given: prefrank_io::Options,
}

impl<'py> Options<'py> {
    pub fn parse(py: Python<'py>, json: &str) -> PyResult<Self> {
        let left = serde_json::from_str(json);
        let left = left.map_err(|error| raised(py, Error::usage(format!("an option: {error}"))))?;
        Ok(Self { py, given: prefrank_io::Options::new(left) })
    }

    /// Takes out the options that are fields of `T`.
    pub fn take<T: Default + Serialize + DeserializeOwned>(&mut self) -> PyResult<T> {
        self.take_only(|_| true)
    }

    pub fn take_only<T: Default + Serialize + DeserializeOwned>(
        &mut self,
        wanted: impl Fn(&str) -> bool,
    ) -> PyResult<T> {
        self.take_over(&T::default(), wanted)
    }

    pub fn take_evaluate(&mut self) -> PyResult<Evaluate> {
        let request =
            self.take_over(&Evaluate::default().request, |name| Verb::Evaluate.takes(name))?;
        Ok(Evaluate { request, ..self.take_only(|name| name != "request")? })
    }

    fn take_over<T: Serialize + DeserializeOwned>(
        &mut self,
        base: &T,
        wanted: impl Fn(&str) -> bool,
    ) -> PyResult<T> {
        let taken = self.given.take_with(base, |name, default, given| {
            if let Some(given) = given.filter(|_| wanted(name)) {
                widen(name, given, default);
            }
            wanted(name)
        });
        taken.map_err(|error| raised(self.py, error))
    }

    /// Refuses an option that no type took.
    pub fn finish(self) -> PyResult<()> {
        match self.given.unknown() {
            Some(unknown) => Err(made(self.py, "unknown_option", unknown)),
            None => Ok(()),
        }
    }
}

/// A settings file's keys, as JSON.
#[pyfunction]
pub fn read_settings(py: Python, path: PathBuf) -> PyResult<String> {
    Ok(Value::Object(settings_file::read(&path).map_err(|error| raised(py, error))?).to_string())
}

/// Accepts what the flag accepts: text for a list, and a number for a column or a time.
fn widen(name: &str, given: &mut Value, default: &Value) {
    *given = match &*given {
        // A condition's value may hold a comma.
        Value::String(text) if matches!(name, "where" | "boost" | "pin") => json!([text]),
        Value::String(text) if default.is_array() => text.split(',').map(str::trim).collect(),
        Value::Number(number) if name.ends_with("_col") || matches!(name, "since" | "until") => {
            number.to_string().into()
        }
        _ => return,
    };
}
