use std::borrow::Cow;

use prefrank::log::Ids;

use super::{is_blank, quoted, trim};

pub(super) const SHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// Whether `text` is empty, or how a database, a data frame or JavaScript writes that it has no id.
/// All guests would otherwise be one user.
#[inline]
pub(crate) fn is_no_id(text: &str) -> bool {
    is_blank(text)
        || matches!(
            text,
            "NULL" | "null" | "\\N" | "None" | "NaN" | "nan" | "<NA>" | "undefined" | "(not set)"
        )
}

/// Why `text` is no longer the id that it was, if a spreadsheet has spoilt it.
pub(crate) fn damage(text: &str) -> Option<String> {
    let problem = if is_rounded(text) {
        "was rounded and has lost digits; export the column as text"
    } else if SHEET_ERRORS.contains(&trim(text)) {
        "is a spreadsheet's error; correct or empty the cell"
    } else {
        return None;
    };
    Some(format!("the id {} {problem}", quoted(text)))
}

/// `id`, or the same UUID without its dashes if only that is `known`, as in a model of format 1
/// that was fitted on Parquet.
pub(crate) fn as_known<'a>(id: Cow<'a, str>, known: Option<&Ids>) -> Cow<'a, str> {
    let is_uuid = id.len() == 36 && [8, 13, 18, 23].iter().all(|&at| id.as_bytes()[at] == b'-');
    let Some(known) = known.filter(|known| is_uuid && known.code(&id).is_none()) else { return id };
    Some(id.replace('-', "")).filter(|bare| known.code(bare).is_some()).map_or(id, Cow::Owned)
}

/// Whether a spreadsheet would run `text`, or `text` looks like such a cell with its guard on.
/// Guarding both makes taking one apostrophe off exact.
pub(crate) fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    match text.as_bytes().first() {
        Some(b'=') => true,
        Some(b'+' | b'-' | b'@') => text.contains(['(', '|']),
        _ => false,
    }
}

/// `text` without the apostrophe that CSV output puts before a formula.
#[inline]
pub(crate) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// An id as a log holds it: trimmed, and a whole number saved as a float (`17850.0`) without its
/// fraction. Anything else is exact: `007` is not `7`.
pub fn clean_id(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    if let Some((digits, zeros)) = exponent_form(text) {
        return Cow::Owned(digits + &"0".repeat(zeros));
    }
    let whole = text.strip_suffix('0').map(|text| text.trim_end_matches('0'));
    let whole = whole.and_then(|text| text.strip_suffix('.')).filter(|whole| {
        let digits = whole.trim_prefix('-');
        all_digits(digits) && (digits == "0" || !digits.starts_with('0'))
    });
    Cow::Borrowed(whole.unwrap_or(text))
}

/// Whether `text` is a long id that lost its last digits, as in `9.78044E+12`. Such ids have
/// merged with their neighbours.
fn is_rounded(text: &str) -> bool {
    exponent_form(trim(text)).is_some_and(|(digits, zeros)| {
        let length = digits.len() + zeros;
        (length > 11 && zeros > 3) || (length > 16 && zeros > 0)
    })
}

/// The digits of a whole number spelt as `1.785E+04`, and the count of zeros that follow them.
/// The plus sign is required, since `12E5` is a fine product code.
fn exponent_form(text: &str) -> Option<(String, usize)> {
    let (mantissa, exponent) = text.split_once('+')?;
    let mantissa = mantissa.strip_suffix(['e', 'E'])?;
    let (first, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = usize::from(exponent.parse::<u8>().ok()?);
    let (kept, dropped) = fraction.split_at_checked(exponent).unwrap_or((fraction, ""));
    let digits = format!("{first}{kept}");
    let whole = first.len() == 1 && all_digits(&digits) && dropped.bytes().all(|b| b == b'0');
    (whole && (first != "0" || exponent == 0)).then(|| (digits, exponent - kept.len()))
}

pub(crate) fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_floats_that_are_whole_change() {
        for (text, id) in [("17850.0", "17850"), (" -3.00\r", "-3"), ("1.7850E+04", "17850")] {
            assert_eq!(clean_id(text), id);
        }
        for id in ["007", "007.0", "NA", "1.10", "10", "12E5", "v1.0", ".0", "1.5e+00", "e+1"] {
            assert_eq!(clean_id(id), id);
        }
        assert!(is_rounded("9.78044E+12") && !is_rounded("9.780439554934E+12"));
    }

    #[test]
    fn the_guard_comes_off_exactly() {
        for text in ["=1+1", "'=x", "-2+cmd|a", "@SUM(1)"] {
            assert!(needs_guard(text));
            assert_eq!(unguarded(&format!("'{text}")), text);
        }
        for text in ["-Xb3", "'tis", "+44", "a=b"] {
            assert!(!needs_guard(text));
            assert_eq!(unguarded(text), text);
        }
    }
}
