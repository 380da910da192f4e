//! Times: one cell, and the choices that only a whole column can make.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use prefrank::{Error, Message, Result, message};

use super::{date, number, trim};
use crate::dialect::Decimal;

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 86_400 * SECOND;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// What a cell may mean, in microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Instant(i64),
    /// A bare number, in the unit that its size suggests.
    Count(i64),
    DayFirst(i64),
    MonthFirst(i64),
    /// With the day first, and with the month first.
    Either(i64, i64),
}

/// What `--time-format` says.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Format {
    Any,
    DayFirst,
    MonthFirst,
    /// Nanoseconds a unit.
    Unit(i64),
    Excel,
    Pattern(String),
}

impl Format {
    pub(crate) fn new(given: Option<&str>) -> Result<Self> {
        Ok(match given {
            None => Self::Any,
            Some("day-first") => Self::DayFirst,
            Some("month-first") => Self::MonthFirst,
            Some("seconds" | "s") => Self::Unit(1_000_000_000),
            Some("milliseconds" | "ms") => Self::Unit(1_000_000),
            Some("microseconds" | "us") => Self::Unit(1000),
            Some("nanoseconds" | "ns") => Self::Unit(1),
            Some("excel") => Self::Excel,
            Some(pattern) if pattern.contains('%') => Self::Pattern(pattern.into()),
            Some(other) => {
                return Err(Error::Usage(message!(
                    [time_format],
                    " {other:?} is not day-first, month-first, seconds, milliseconds, ",
                    "microseconds, nanoseconds, excel or a pattern such as '%d/%m/%Y %H:%M'"
                )));
            }
        })
    }

    #[inline]
    pub(crate) fn read(&self, text: &str) -> Option<Reading> {
        let text = trim(text);
        let instant = match self {
            Self::Any => return count(text).map_or_else(|| date::parse(text), by_size),
            Self::DayFirst | Self::MonthFirst => match (date::parse(text)?, self) {
                (Reading::DayFirst(at) | Reading::Either(at, _), Self::DayFirst)
                | (Reading::MonthFirst(at) | Reading::Either(_, at), Self::MonthFirst)
                | (Reading::Instant(at), _) => at,
                _ => return None,
            },
            Self::Unit(nanoseconds) => scaled(count(text)?, *nanoseconds)?,
            Self::Excel => {
                let (days, fraction) = count(text)?;
                // A day's fraction in floating point is good to about a millisecond.
                let milliseconds = (fraction * 86_400_000.0).round() as i64;
                days.checked_sub(25_569)?.checked_mul(DAY)?.checked_add(milliseconds * 1000)?
            }
            Self::Pattern(pattern) => by_pattern(pattern, text)?,
        };
        Some(Reading::Instant(instant))
    }
}

/// The cure for dates that can have the day or the month first.
pub(crate) fn ask_for_order() -> Message {
    message!("give ", [time_format], " day-first or ", [time_format], " month-first")
}

/// Whether `text` is a time of day that needs a date from another column.
pub(crate) fn is_clock(text: &str) -> bool {
    date::is_clock(trim(text))
}

/// A number's whole part and fraction.
#[inline]
fn count(text: &str) -> Option<(i64, f64)> {
    if let Ok(whole) = text.parse() {
        return Some((whole, 0.0));
    }
    if text.as_bytes().get(4) == Some(&b'-') || text.contains([':', '/']) {
        return None;
    }
    let plain = text.split_once('.').and_then(|(whole, _)| {
        let fraction = text[whole.len()..].parse().ok().filter(|_| !text.contains(['e', 'E', '-']));
        whole.parse().ok().zip(fraction)
    });
    plain.or_else(|| {
        let marks = [Decimal::Point, Decimal::Comma];
        let readings = marks.into_iter().filter_map(|mark| number::parse(text, mark));
        let value = readings.min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        (value.abs() < 9e18).then(|| (value.trunc() as i64, value.fract()))
    })
}

/// Each unit takes the sizes that put it between 1973 and 2286. Seconds take all smaller ones.
#[inline]
fn by_size(count: (i64, f64)) -> Option<Reading> {
    const E9: u64 = 1_000_000_000;
    let nanoseconds = match count.0.unsigned_abs() / E9 {
        0..10 => 1_000_000_000,
        100..10_000 => 1_000_000,
        // 20260314133000
        19_000..21_010 => {
            return by_pattern("%Y%m%d%H%M%S", &count.0.to_string()).map(Reading::Instant);
        }
        100_000..10_000_000 => 1000,
        100_000_000.. => 1,
        _ => return None,
    };
    scaled(count, nanoseconds).map(Reading::Count)
}

#[inline]
fn scaled((whole, fraction): (i64, f64), nanoseconds: i64) -> Option<i64> {
    if nanoseconds == 1 {
        return Some(whole.div_euclid(1000));
    }
    let unit = nanoseconds / 1000;
    let fraction = if fraction == 0.0 { 0 } else { (fraction * unit as f64).round() as i64 };
    whole.checked_mul(unit)?.checked_add(fraction)
}

fn by_pattern(pattern: &str, text: &str) -> Option<i64> {
    let parts = BrokenDownTime::parse(pattern, text).ok()?;
    let local = || {
        let zone = parts.iana_time_zone().map_or(Ok(TimeZone::UTC), TimeZone::get)?;
        zone.to_timestamp(parts.to_datetime()?)
    };
    Some(parts.to_timestamp().or_else(|_| local()).ok()?.as_microsecond())
}

/// The midnight that a count of seconds means if its digits are a date, as in 20260314.
pub(crate) fn as_compact_date(microseconds: i64) -> Option<i64> {
    let digits = microseconds / SECOND;
    if microseconds % SECOND != 0 || !(19_000_101..21_010_101).contains(&digits) {
        return None;
    }
    let date =
        Date::new((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8);
    Some(TimeZone::UTC.to_timestamp(date.ok()?.into()).ok()?.as_microsecond())
}

/// The system's time, in microseconds since 1970.
pub(crate) fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as i64)
}

/// An instant as text: a date alone at midnight UTC, since that is how dates are stored.
pub fn spell(microseconds: i64) -> String {
    let pattern = if microseconds % DAY == 0 { "%F" } else { "%F %T%.f" };
    EPOCH.saturating_add(SignedDuration::from_micros(microseconds)).strftime(pattern).to_string()
}

/// Databases write "never" as 9999-12-31, which is past the last time that has a zone.
pub(super) fn instant(zone: &TimeZone, time: DateTime) -> i64 {
    let in_utc = |_| time.duration_since(EPOCH).as_micros() as i64;
    zone.to_timestamp(time).map_or_else(in_utc, |instant| instant.as_microsecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_the_unit_that_their_size_suggests() {
        let instant = 1_396_860_669_277_000;
        for text in [
            "1396860669.277",
            "1396860669,277",
            "1396860669277",
            "1396860669277.0",
            "1.396860669277e+12",
            "1396860669277000",
            "1396860669277000000",
        ] {
            assert_eq!(Format::Any.read(text), Some(Reading::Count(instant)), "{text}");
        }
        assert_eq!(Format::Any.read("-5"), Some(Reading::Count(-5 * SECOND)));
        assert_eq!(Format::Any.read("50000000000"), None);
    }

    #[test]
    fn a_given_format_is_followed() {
        for (format, text) in [
            ("day-first", "02/01/1970 06:00"),
            ("month-first", "01/02/1970 06:00"),
            ("%Y%m%d %Hh", "19700102 06h"),
            ("%d.%m.%Y %H:%M %z", "02.01.1970 07:00 +0100"),
            ("milliseconds", "108000000"),
            ("excel", "25570.25"),
        ] {
            let reading = Format::new(Some(format)).unwrap().read(text);
            assert_eq!(reading, Some(Reading::Instant(DAY + DAY / 4)), "{format}");
        }
        assert_eq!(Format::DayFirst.read("01/13/2026"), None);
        assert_eq!(spell(DAY + DAY / 4), "1970-01-02 06:00:00");
    }
}
