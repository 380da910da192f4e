//! Dates and times of day as people write them.

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::time::Reading;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Abbreviations that mean one offset everywhere, in hours.
const ZONES: [(&str, i32); 10] = [
    ("EST", -5),
    ("EDT", -4),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("CET", 1),
    ("CEST", 2),
    ("JST", 9),
];

/// Reads a date with an optional time of day and zone.
pub(super) fn parse(text: &str) -> Option<Reading> {
    let mut text = Scanner(text);
    text.name(&WEEKDAYS);
    let fields = [text.field()?, text.field()?, text.field()?];
    text.skip(|c| matches!(c, ' ' | ',' | 'T' | 't' | '_' | ':' | '日'));
    text.name(&["at"]);
    let (time, zone) = if text.0.is_empty() {
        (Time::midnight(), TimeZone::UTC)
    } else {
        (text.clock()?, zone(text.0.trim())?)
    };
    let instant = |year: Field, month: Field, day: Field| {
        let year = match (year.digits, year.value) {
            (4, year) => year,
            (2, year @ 69..) => 1900 + year,
            (2, year) => 2000 + year,
            _ => return None,
        };
        let day = i8::try_from(day.value).ok().filter(|_| day.digits > 0)?;
        let date = Date::new(year as i16, month.value.try_into().ok()?, day).ok()?;
        Some(super::time::instant(&zone, date.to_datetime(time)))
    };
    let [a, b, c] = fields;
    match (a.digits, b.digits) {
        (4, _) => instant(a, b, c).map(Reading::Instant),
        (0, _) => instant(c, a, b).map(Reading::Instant),
        (_, 0) => instant(c, b, a).map(Reading::Instant),
        // 26-03-04 may as well begin with its year.
        _ if c.digits == 2 && c.dashed => None,
        _ => match (instant(c, b, a), instant(c, a, b)) {
            (Some(one), Some(other)) if one == other => Some(Reading::Instant(one)),
            (Some(day_first), Some(month_first)) => Some(Reading::Either(day_first, month_first)),
            (day_first, month_first) => {
                day_first.map(Reading::DayFirst).or(month_first.map(Reading::MonthFirst))
            }
        },
    }
}

/// Whether `text` is a time of day alone.
pub(super) fn is_clock(text: &str) -> bool {
    Scanner(text).clock().is_some()
}

fn zone(text: &str) -> Option<TimeZone> {
    // An offset settles the instant, whatever name follows it.
    let offset = text.split(['[', '(']).next()?.trim();
    let offset =
        ["UTC", "GMT", "Z", "z"].iter().find_map(|utc| offset.strip_prefix(utc)).unwrap_or(offset);
    let seconds = match offset.chars().next() {
        None if text.starts_with('[') => return TimeZone::get(text.trim_matches(['[', ']'])).ok(),
        None if !text.starts_with('(') => return Some(TimeZone::UTC),
        Some(sign @ ('+' | '-' | '\u{2212}')) => {
            let mut rest = Scanner(&offset[sign.len_utf8()..]);
            let (hours, minutes) = match rest.number()? {
                (both, 4) => (both / 100, both % 100),
                (hours, 1 | 2) if rest.take(':') => (hours, rest.number()?.0),
                (hours, 1 | 2) => (hours, 0),
                _ => return None,
            };
            if minutes > 59 || !rest.0.chars().all(|c| c == ' ' || c.is_ascii_uppercase()) {
                return None;
            }
            (hours * 3600 + minutes * 60) * if sign == '+' { 1 } else { -1 }
        }
        _ if text.contains('/') => return TimeZone::get(text).ok(),
        _ => ZONES.iter().find(|zone| zone.0 == text)?.1 * 3600,
    };
    Some(TimeZone::fixed(Offset::from_seconds(seconds).ok()?))
}

/// A third of a date. A month given by name has no digits.
#[derive(Clone, Copy)]
struct Field {
    value: i32,
    digits: usize,
    dashed: bool,
}

struct Scanner<'a>(&'a str);

impl Scanner<'_> {
    fn skip(&mut self, filler: impl Fn(char) -> bool) {
        self.0 = self.0.trim_start_matches(filler);
    }

    fn take(&mut self, mark: char) -> bool {
        self.0.strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    /// The value and length of a run of up to 9 digits.
    fn number(&mut self) -> Option<(i32, usize)> {
        let digits = self.0.bytes().take(9).take_while(u8::is_ascii_digit);
        let (value, length) =
            digits.fold((0, 0), |(v, n), d| (10 * v + i32::from(d - b'0'), n + 1));
        self.0 = &self.0[length..];
        (length > 0).then_some((value, length))
    }

    /// The place in `names` of the word here, which may be cut to three letters or more.
    fn name(&mut self, names: &[&str]) -> Option<usize> {
        let length = self.0.bytes().take_while(u8::is_ascii_alphabetic).count();
        let (word, rest) = self.0.split_at_checked(length).filter(|_| length > 0)?;
        let at = names.iter().position(|name| {
            length >= name.len().min(3)
                && name.get(..length).is_some_and(|start| start.eq_ignore_ascii_case(word))
        })?;
        self.0 = rest;
        Some(at)
    }

    fn field(&mut self) -> Option<Field> {
        let dashed = self.0.starts_with('-');
        self.skip(|c| matches!(c, '-' | '/' | '.' | ' ' | ',' | '年' | '月'));
        let (value, digits) =
            self.number().or_else(|| Some((self.name(&MONTHS)? as i32 + 1, 0)))?;
        self.name(&["st", "nd", "rd", "th"]);
        Some(Field { value, digits, dashed })
    }

    fn clock(&mut self) -> Option<Time> {
        self.skip(char::is_whitespace);
        let hour = self.number()?.0;
        let minute = self.take(':').then(|| self.number())??.0;
        let second = if self.take(':') { self.number()?.0 } else { 0 };
        let (fraction, digits) =
            if self.take('.') || self.take(',') { self.number()? } else { (0, 9) };
        self.skip(|c| c.is_ascii_digit() || c.is_whitespace());
        let hour = match self.name(&["am", "pm"]) {
            Some(_) if hour > 12 => return None,
            Some(half) => hour % 12 + 12 * half as i32,
            None => hour,
        };
        // A leap second counts as the one before it.
        let second = if second == 60 { 59 } else { second };
        let [hour, minute, second] = [hour, minute, second].map(|n| n.min(99) as i8);
        Time::new(hour, minute, second, fraction * 10_i32.pow(9 - digits as u32)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        let instant = 1_773_495_000_000_000; // 2026-03-14 13:30 UTC
        for text in [
            "2026-03-14T13:30:00Z",
            "2026-03-14 13:30:00.000000000 UTC",
            "2026/3/14 13:30",
            "2026-03-14T19:00:00+05:30",
            "2026-03-14 09:30:00-0400",
            "2026-03-14 14:30:00+01",
            "2026-03-14 14:30:00 +0100 CET",
            "2026-03-14T14:30:00+01:00[Europe/Paris]",
            "2026-03-14 09:30 EDT",
            "Sat, 14 Mar 2026 13:30:00 GMT",
            "March 14th, 2026 at 1:30\u{202f}PM",
            "14/Mar/2026:13:30:00 +0000",
            "14-MAR-26 13:30",
            "2026年3月14日 13:30",
        ] {
            assert_eq!(parse(text), Some(Reading::Instant(instant)), "{text}");
        }
        assert_eq!(parse("14.03.2026 13:30"), Some(Reading::DayFirst(instant)));
        assert_eq!(parse("3/14/26 1:30 pm"), Some(Reading::MonthFirst(instant)));
        assert_eq!(parse("1970-01-01 12:00 AM"), Some(Reading::Instant(0)));
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in ["2026-02-30", "13/13/2026", "26-03-04", "2026-03-14 25:00", "12:30", "soon"] {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(parse("2026-03-14 13:30 IST"), None);
    }
}
