//! Columns such as `click_bool`, in a log that has no other source of grades. Taking its every row
//! for a liking would teach the model what was shown.

use crate::cell::Column;
use crate::cell::number::{self, Marks, Number};
use crate::names::fold;

/// The grade that each kind of flag gives, and its usual names.
pub(super) const OUTCOMES: [(f32, &str); 2] = [
    (1.0, "click clicked liked label target"),
    (3.0, "book booked booking purchase purchased bought converted conversion"),
];

/// For each of [`OUTCOMES`], the first column that has such a name and is not `taken`.
pub(super) fn candidates(names: &[String], taken: &[Option<usize>]) -> [Option<usize>; 2] {
    OUTCOMES.map(|(_, usual)| {
        (0..names.len()).find(|&at| {
            let name = fold(&names[at]);
            let stem =
                name.trim_start_matches("is").trim_end_matches("bool").trim_end_matches("flag");
            usual.split(' ').any(|usual| usual == stem) && !taken.contains(&Some(at))
        })
    })
}

/// Whether every cell says yes or no, and some say yes. A `label` may as well be a record's.
pub(super) fn holds_flags(column: &Column, marks: Marks) -> bool {
    let texts = column.distinct.texts();
    let flag = |(text, number): (&&str, Number)| match number {
        Number::Value(value) if value != 0.0 && value != 1.0 => None,
        _ => number::flag(text, number),
    };
    let flags: Option<Vec<bool>> =
        texts.iter().zip(number::numbers(&texts, marks)).map(flag).collect();
    flags.is_some_and(|flags| flags.contains(&true))
}
