//! `--settings FILE.toml`: the flags of a fit as keys, with the flags themselves winning.

use std::path::Path;

use prefrank::log::Roles;
use prefrank::{Error, Result, Settings};
use prefrank_io::Options;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::device::DeviceFlags;
use crate::flags::{LogFlags, TableFlags};

/// The keys of a settings file, spelt with underscores.
pub fn read(path: &Path) -> Result<Map<String, Value>> {
    let (text, wrong) = (prefrank_io::read_text(path)?, wrong_in(path));
    let file: Map<String, Value> = toml::from_str(&text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        wrong(format!("line {line}: {}", error.message()))
    })?;
    let mut keys = Map::new();
    for (key, value) in file {
        // That is what JSON makes of NaN and infinity.
        if value.is_null() {
            return Err(wrong(format!("`{key}` is not a finite number")));
        }
        if keys.insert(key.replace('-', "_"), value).is_some() {
            return Err(wrong(format!("`{key}` is given twice")));
        }
    }
    Ok(keys)
}

fn wrong_in(path: &Path) -> impl Fn(String) -> Error + Copy {
    move |problem| Error::usage(format!("{}: {problem}", path.display()))
}

/// Fills what the flags left open from the file at `path`.
pub(crate) fn apply(
    path: &Path,
    settings: &mut Settings,
    device: &mut DeviceFlags,
    tables: &mut TableFlags,
    LogFlags { roles, dialect, .. }: &mut LogFlags,
) -> Result<()> {
    let (mut keys, wrong) = (Options::new(read(path)?), wrong_in(path));
    let mut take = || {
        *settings = keys.take_under(settings)?;
        *device = keys.take_under(device)?;
        *tables = keys.take_under(tables)?;
        *dialect = keys.take_under(dialect)?;
        *roles = roles.clone().or(&keys.take()?);
        Ok(())
    };
    take().map_err(|error: Error| wrong(error.to_string()))?;
    match keys.unknown() {
        Some((key, _)) => Err(wrong(format!(
            "`{key}` is no setting; the keys are the long flags of `prefrank fit --help`"
        ))),
        None => Ok(()),
    }
}

/// The settings file that a search leaves.
pub fn tuned(roles: Roles, settings: &Settings) -> Result<String> {
    // What a fit found in its log is no setting: the next fit finds it again.
    let lines =
        [lines(&Roles { rating_middle: None, filled: Vec::new(), ..roles })?, lines(settings)?]
            .concat();
    Ok(lines.into_iter().map(|line| line + "\n").collect())
}

/// What is set in `value`, as lines of a settings file.
pub fn lines(value: &impl Serialize) -> Result<Vec<String>> {
    fn prune(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|_, field| !field.is_null() && *field != Value::Array(Vec::new()));
            fields.values_mut().for_each(prune);
        }
        value.as_array_mut().into_iter().flatten().for_each(prune);
    }
    // By way of text, a single-precision 0.1 stays 0.1.
    let table = serde_json::to_string(value).and_then(|text| {
        let mut value = serde_json::from_str(&text)?;
        prune(&mut value);
        serde_json::from_value::<toml::Table>(value)
    });
    let table =
        table.map_err(|error| Error::usage(format!("TOML cannot hold a setting: {error}")))?;
    let mut lines = Vec::new();
    for (key, value) in table {
        match value.as_array().filter(|parts| parts.iter().all(toml::Value::is_table)) {
            Some(parts) => {
                lines.push(format!("{key} = ["));
                lines.extend(parts.iter().map(|part| format!("  {part},")));
                lines.push("]".into());
            }
            None => lines.push(format!("{key} = {value}")),
        }
    }
    Ok(lines)
}
