//! One value of an attribute, such that its spellings are equal.

use crate::data::attribute::quantity;

/// Numbers come before texts, and are equal however they are spelt. Text compares letter by letter,
/// so a date or time is spelt as `2026-03-14 00:00:00`.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(super) enum Tag {
    Number(f64),
    Text(Box<str>),
}

/// How a time is spelt, with a 0 for each digit.
const TIME: &str = "0000-00-00 00:00:00";
const DATE_BYTES: usize = 10;

impl Tag {
    pub fn of(text: &str) -> Self {
        if let Some(time) = iso_time(text) {
            let rest = TIME.get(time.len()..).unwrap_or_default();
            return Self::Text((time + rest).into());
        }
        // More digits than a float tells apart make a code.
        let number = quantity(text).filter(|number| number.abs() < 1e15);
        let truth = ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
        number.map_or_else(|| Self::Text(truth.unwrap_or(text).into()), Self::Number)
    }

    /// The first and last tags that `text` stands for: a date is its whole day, and a time its
    /// whole minute or second.
    pub fn span(text: &str) -> [Self; 2] {
        let last = iso_time(text).map(|time| Self::Text(format!("{time}{}", char::MAX).into()));
        [Self::of(text), last.unwrap_or_else(|| Self::of(text))]
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// What it means among booleans, as databases and data frames spell them.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Number(number) => [0.0, 1.0].contains(number).then_some(*number == 1.0),
            Self::Text(text) => match &*text.to_ascii_lowercase() {
                "true" | "t" | "yes" | "y" => Some(true),
                "false" | "f" | "no" | "n" => Some(false),
                _ => None,
            },
        }
    }
}

pub(crate) fn tags(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('|').map(str::trim)
}

/// A date, or a time in UTC, as far as it is given.
fn iso_time(text: &str) -> Option<String> {
    if !begins_with_a_date(text) {
        return None;
    }
    let time = text.trim_end_matches('Z').trim_end_matches("+00:00").replacen('T', " ", 1);
    let (whole, fraction) = time.split_once('.').unwrap_or((&time, ""));
    let fits = [DATE_BYTES, TIME.len() - 3, TIME.len()].contains(&whole.len())
        && has_shape(whole)
        && (whole.len() == TIME.len() || whole == time)
        && fraction.bytes().all(|byte| byte.is_ascii_digit());
    let fraction = fraction.trim_end_matches('0');
    fits.then(|| if fraction.is_empty() { whole.into() } else { format!("{whole}.{fraction}") })
}

fn begins_with_a_date(text: &str) -> bool {
    text.get(..DATE_BYTES).is_some_and(has_shape)
}

fn has_shape(text: &str) -> bool {
    let fits = |(own, usual): (u8, u8)| own == usual || (usual == b'0' && own.is_ascii_digit());
    text.bytes().zip(TIME.bytes()).all(fits)
}

/// Whether `text` is a date or time that does not sort letter by letter among those in UTC.
pub(super) fn is_unsortable_time(text: &str) -> bool {
    let date = text.split(' ').next().unwrap_or(text);
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let lengths: Option<Vec<usize>> = date.split(['/', '.', '-']).map(digits).collect();
    let is_date = matches!(lengths.as_deref(), Some([1..=2, 1..=2, 4] | [4, 1..=2, 1..=2]))
        || begins_with_a_date(text);
    is_date && iso_time(text).is_none()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn any_text_lies_in_its_own_span(
            text in "(2026-03-1[0-9é])?([T ]09:30(:00)?)?[.:0-9Zé+]{0,5}",
        ) {
            let [first, last] = Tag::span(&text);
            prop_assert!(first == Tag::of(&text) && first <= last);
        }
    }
}
