//! Keyword arguments, dealt out to the library's serde types. A new field there needs no code here.

use std::path::PathBuf;

use prefrank::Error;
use prefrank_cli::settings_file::{self, overlaid};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::errors::{made, raised};

pub struct Options<'py> {
    py: Python<'py>,
    left: Map<String, Value>,
    /// The fields of the types taken so far, for the message about a misspelt one.
    known: Vec<String>,
}

impl<'py> Options<'py> {
    pub fn parse(py: Python<'py>, json: &str) -> PyResult<Self> {
        let left = serde_json::from_str(json);
        let left = left.map_err(|error| raised(py, Error::Usage(format!("an option: {error}"))))?;
        Ok(Self { py, left, known: Vec::new() })
    }

    /// Takes out the options that are fields of `T`.
    pub fn take<T: Default + Serialize + DeserializeOwned>(&mut self) -> PyResult<T> {
        for (name, default) in json!(T::default()).as_object().into_iter().flatten() {
            self.left.entry(name).and_modify(|given| widen(name, given, default));
            self.known.push(name.clone());
        }
        overlaid(&T::default(), &mut self.left).map_err(|text| raised(self.py, Error::Usage(text)))
    }

    /// Refuses an option that no type took.
    pub fn finish(self) -> PyResult<()> {
        match self.left.keys().next() {
            Some(name) => Err(made(self.py, "unknown_option", (name, self.known))),
            None => Ok(()),
        }
    }
}

/// A settings file's keys, as JSON.
#[pyfunction]
pub fn read_settings(py: Python, path: PathBuf) -> PyResult<String> {
    Ok(Value::Object(settings_file::read(&path).map_err(|error| raised(py, error))?).to_string())
}

/// Accepts what the flag accepts: text for a list, and a number for a column.
fn widen(name: &str, given: &mut Value, default: &Value) {
    *given = match &*given {
        // A condition's value may hold a comma.
        Value::String(text) if name == "where" => json!([text]),
        Value::String(text) if default.is_array() => text.split(',').map(str::trim).collect(),
        Value::Number(number) if name.ends_with("_col") => number.to_string().into(),
        _ => return,
    };
}
