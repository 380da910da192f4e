//! Durations, as flags and settings files spell them.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// A value in a settings file: spelt as its flag is, or in the file's own terms.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum TextOr<T> {
    Text(String),
    Value(T),
}

pub(crate) fn seconds(text: &str) -> Result<u64, String> {
    parse_duration(text).map(|duration| duration.as_secs_f64().round() as u64)
}

/// Reads seconds, or a duration such as `30m`, `12h` or `3d`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "" | "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "w" | "week" | "weeks" => 604_800.0,
        _ => f64::NAN,
    };
    match number.trim().parse().map(|number: f64| number * unit) {
        Ok(seconds) if (0.0..1e12).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("{text:?} is not a duration such as 90s, 30m, 12h or 3d")),
    }
}

pub(crate) fn seconds_or_duration<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<u64>, D::Error> {
    let read = |given| match given {
        TextOr::Text(text) => seconds(&text).map_err(serde::de::Error::custom),
        TextOr::Value(seconds) => Ok(seconds),
    };
    Option::<TextOr<u64>>::deserialize(from)?.map(read).transpose()
}

/// Seconds in the largest unit that [`parse_duration`] reads them from exactly, as in `4h`.
pub(crate) fn spelt(seconds: u64) -> String {
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap_or((1, 's'));
    format!("{}{unit}", seconds / size)
}

/// A duration to read, in its largest whole unit: `12 days`.
pub(crate) fn in_words(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|unit| unit.0 <= seconds).unwrap_or((1, "second"));
    format!("{} {unit}{}", seconds / length, if seconds / length == 1 { "" } else { "s" })
}
