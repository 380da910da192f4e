//! Numbers as people write them. The decimal mark is decided from the whole column.

use std::borrow::Cow;

use prefrank::{Message, message};
use rayon::prelude::*;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::id::{SHEET_ERRORS, all_digits, clean_id};
use super::{quoted, trim};
use crate::dialect::Decimal;

/// What a cell holds, seen as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Value(f64),
    /// Empty, or a word for a missing number such as `NaN` or `#N/A`.
    Missing,
    /// Such as `1,234` in a column that does not show which mark is the decimal one.
    Ambiguous,
    Text,
}

impl Number {
    /// Why `text`, which reads as `self`, will not do where a number is needed.
    pub(crate) fn complaint(self, text: &str) -> Message {
        let cell = quoted(text);
        match self {
            Self::Ambiguous => {
                message!(
                    "{cell} can be read two ways; give ",
                    [decimal],
                    " point or ",
                    [decimal],
                    " comma"
                )
            }
            Self::Value(_) => message!("{cell} is too large; correct it or remove the row"),
            _ if trim(text).is_empty() => "the cell is empty; fill it or remove the row".into(),
            _ => message!("{cell} is not a number; correct it or remove the row"),
        }
    }
}

/// What is known of the decimal mark before looking at a column.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    pub(crate) given: Option<Decimal>,
    /// Semicolons between cells are the habit of countries that write a decimal comma.
    pub(crate) semicolons: bool,
}

/// Reads the distinct `texts` of one column.
pub(crate) fn numbers(texts: &[&str], marks: Marks) -> Vec<Number> {
    let both = |text: &&str| [Decimal::Point, Decimal::Comma].map(|mark| parse(trim(text), mark));
    let readings: Vec<[Option<f64>; 2]> = texts.par_iter().map(both).collect();
    let shows = |mark: usize| readings.iter().any(|r| r[mark].is_some() && r[1 - mark].is_none());
    let shown = match (shows(0), shows(1)) {
        (true, false) => Some(Decimal::Point),
        (false, true) => Some(Decimal::Comma),
        _ => None,
    };
    // 999 beside 1.234 suggests thousands; three places in every cell suggest a fraction.
    let has_plain = readings.iter().any(|[point, comma]| point.is_some() && point == comma);
    let read = |(text, reading): (&&str, &[Option<f64>; 2])| match (*reading, marks.given.or(shown))
    {
        ([None, None], _) if is_missing(text) => Number::Missing,
        ([None, None], _) => Number::Text,
        ([Some(value), None] | [None, Some(value)], _) => Number::Value(value),
        ([Some(value), _], Some(Decimal::Point)) => Number::Value(value),
        ([_, Some(value)], Some(Decimal::Comma)) => Number::Value(value),
        ([Some(point), Some(comma)], None) => match (text.contains(','), marks.semicolons) {
            _ if point == comma => Number::Value(point),
            (false, false) => Number::Value(point),
            (_, true) if !has_plain => {
                Number::Value(if point.abs() < comma.abs() { point } else { comma })
            }
            _ => Number::Ambiguous,
        },
    };
    texts.iter().zip(&readings).map(read).collect()
}

pub(crate) fn is_missing(text: &str) -> bool {
    let words =
        ["", "na", "n/a", "nan", "<na>", "null", "none", "\\n", "-", "inf", "-inf", "infinity"];
    let text = trim(text);
    words.iter().chain(&SHEET_ERRORS).any(|word| text.eq_ignore_ascii_case(word))
}

/// The finite number that `text` spells with this decimal mark.
pub(crate) fn parse(text: &str, mark: Decimal) -> Option<f64> {
    let (point, other) = if mark == Decimal::Point { ('.', ',') } else { (',', '.') };
    let finite = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
    if (mark == Decimal::Point || !text.contains('.'))
        && let Some(value) = finite(text)
    {
        return Some(value);
    }
    if text.contains(|c| matches!(c, '０'..='９')) {
        return parse(&text.nfkc().collect::<String>(), mark);
    }
    let bracketed = || text.strip_circumfix('(', ')');
    let negative =
        text.strip_prefix(['-', '\u{2212}']).or(text.strip_suffix('-')).or_else(bracketed);
    let unsigned = negative.unwrap_or(text.trim_prefix('+'));
    let currency = |c: char| matches!(c, '$' | '€' | '£' | '¥' | '₹') || c.is_whitespace();
    let unsigned = unsigned.trim_matches(currency);
    let (whole, fraction) = unsigned.split_once(point).unwrap_or((unsigned, ""));
    let groups: Vec<&str> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let (first, rest) = groups.split_first()?;
    let grouped = first.len() <= 3 && !first.starts_with('0') && rest.iter().all(|g| g.len() == 3);
    if !all_digits(first) || !(rest.is_empty() || grouped) {
        return None;
    }
    let value = finite(&format!("{}.{fraction}", groups.concat()))?;
    Some(if negative.is_some() { -value } else { value })
}

/// Whether a flag cell is set; `None` if it is no flag.
pub(crate) fn flag(text: &str, number: Number) -> Option<bool> {
    match (number, trim(text).to_lowercase().as_str()) {
        (Number::Value(value), _) if value >= 0.0 => Some(value > 0.0),
        (_, "true" | "t" | "yes" | "y" | "x") => Some(true),
        (_, "false" | "f" | "no" | "n" | "") => Some(false),
        _ => None,
    }
}

/// The one spelling of an attribute cell, given how it reads in a column of numbers.
pub(crate) fn canonical(text: &str, number: Number) -> Cow<'_, str> {
    let id = clean_id(text);
    match number {
        // Postcodes and long keys keep their digits.
        Number::Value(_) if all_digits(&id) => id,
        // Adding zero turns -0 into 0.
        Number::Value(value) => Cow::Owned((value + 0.0).to_string()),
        Number::Missing => Cow::Borrowed(""),
        _ if id.eq_ignore_ascii_case("true") => Cow::Borrowed("true"),
        _ if id.eq_ignore_ascii_case("false") => Cow::Borrowed("false"),
        // macOS and some exports spell `é` as two characters.
        _ if !id.is_ascii() && !is_nfc(&id) => Cow::Owned(id.nfc().collect()),
        _ => id,
    }
}

#[cfg(test)]
mod tests {
    use super::Number::*;
    use super::*;

    #[test]
    fn the_column_decides_the_decimal_mark() {
        let commas = Marks::default();
        let semicolons = Marks { semicolons: true, ..commas };
        let given = Marks { given: Some(Decimal::Comma), ..commas };
        for (texts, marks, first) in [
            (["1,234", "3,5"], commas, Value(1.234)),
            (["1,234", "3.5"], commas, Value(1234.0)),
            (["1.234", "3,5"], semicolons, Value(1234.0)),
            (["1.234", "3"], commas, Value(1.234)),
            (["1,234", "2,500"], semicolons, Value(1.234)),
            (["1.234", "2.500"], semicolons, Value(1.234)),
            (["1,234", "3"], commas, Ambiguous),
            (["1.234", "3"], semicolons, Ambiguous),
            (["1,234", "3"], given, Value(1.234)),
        ] {
            assert_eq!(numbers(&texts, marks)[0], first, "{texts:?}");
        }
    }

    #[test]
    fn signs_groups_and_words() {
        for (text, number) in [
            ("\u{2212}2", Value(-2.0)),
            ("(2.5)", Value(-2.5)),
            ("2-", Value(-2.0)),
            ("1\u{a0}234,5", Value(1234.5)),
            ("$1,234.50", Value(1234.5)),
            ("0,125", Value(0.125)),
            ("1,5E+02", Value(150.0)),
            ("NaN", Missing),
            ("inf", Missing),
            ("1,2,3", Text),
            ("1.2.3", Text),
            ("about 3", Text),
        ] {
            assert_eq!(numbers(&[text], Marks::default()), [number], "{text}");
        }
    }
}
