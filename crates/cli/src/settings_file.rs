//! `--settings FILE.toml`: the flags of a fit as keys, with the flags themselves winning.

use std::path::Path;

use prefrank::log::Roles;
use prefrank::{Error, Result, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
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
    move |problem| Error::Usage(format!("{}: {problem}", path.display()))
}

/// Fills what the flags left open from the file at `path`.
pub(crate) fn apply(
    path: &Path,
    settings: &mut Settings,
    device: &mut DeviceFlags,
    tables: &mut TableFlags,
    LogFlags { roles, dialect, .. }: &mut LogFlags,
) -> Result<()> {
    let (mut keys, wrong) = (read(path)?, wrong_in(path));
    *settings = overlaid(settings, &mut keys).map_err(wrong)?;
    *device = overlaid(device, &mut keys).map_err(wrong)?;
    *tables = overlaid(tables, &mut keys).map_err(wrong)?;
    *dialect = overlaid(dialect, &mut keys).map_err(wrong)?;
    *roles = roles.clone().or(&overlaid(&Roles::default(), &mut keys).map_err(wrong)?);
    match keys.keys().next() {
        Some(key) => Err(wrong(format!(
            "`{key}` is no setting; the keys are the long flags of `prefrank fit --help`"
        ))),
        None => Ok(()),
    }
}

/// `flags`, with each field that is at its default taken out of `keys` if it is there.
pub fn overlaid<T: Default + Serialize + DeserializeOwned>(
    flags: &T,
    keys: &mut Map<String, Value>,
) -> Result<T, String> {
    let fields = |value: &T| -> Result<Map<String, Value>, String> {
        serde_json::to_value(value)
            .and_then(serde_json::from_value)
            .map_err(|error| error.to_string())
    };
    let (defaults, mut merged) = (fields(&T::default())?, fields(flags)?);
    for (key, value) in std::mem::take(keys) {
        let alone = Value::Object(Map::from_iter([(key.clone(), value.clone())]));
        match serde_json::from_value::<T>(alone) {
            Ok(_) if merged.get(&key) == defaults.get(&key) => merged.insert(key, value),
            Ok(_) => None,
            Err(error) if error.to_string().starts_with("unknown field") => keys.insert(key, value),
            Err(error) => return Err(format!("`{key}`: {error}")),
        };
    }
    serde_json::from_value(Value::Object(merged)).map_err(|error| error.to_string())
}

/// The settings file that a search leaves.
pub fn tuned(roles: Roles, settings: &Settings) -> Result<String> {
    // The middle of a rating scale is no setting: the next fit finds it again.
    let lines = [lines(&Roles { rating_middle: None, ..roles })?, lines(settings)?].concat();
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
        table.map_err(|error| Error::Usage(format!("TOML cannot hold a setting: {error}")))?;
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
