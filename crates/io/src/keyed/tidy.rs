//! One spelling for the dates and spaces in a table's column, so that a filter finds them all.

use std::collections::HashMap;

use prefrank::log::Labels;
use prefrank::{Message, message};

use crate::cell::number::is_missing;
use crate::cell::quoted;
use crate::cell::time::{
    Format, Reading, {self},
};

/// A column with more values is free text or vectors, and no category.
const MAX_CATEGORIES: usize = 10_000;
const FIXED_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// `order` settles dates that can have the day or the month first.
pub(super) fn tidy(
    name: &str,
    cells: Labels,
    order: &Format,
    notices: &mut Vec<Message>,
) -> Labels {
    let texts = || cells.ids().iter();
    let respelt = match [Format::DayFirst, Format::MonthFirst].map(|it| dates(texts(), &it)) {
        [Some(day), Some(month)] if day != month => match order {
            Format::DayFirst => Some(day),
            Format::MonthFirst => Some(month),
            _ => {
                notices.push(message!(
                    "{name:?} is read as text, since its dates can have the day or the month ",
                    "first; give ",
                    [time_format],
                    " day-first or ",
                    [time_format],
                    " month-first"
                ));
                None
            }
        },
        [day, month] => day.or(month),
    };
    let respelt = respelt.or_else(|| {
        let spaced = || texts().map(|text| text.replace(FIXED_SPACES, " ")).collect();
        texts().any(|text| !text.is_ascii() && text.contains(FIXED_SPACES)).then(spaced)
    });
    if cells.ids().len() <= MAX_CATEGORIES {
        let mut lowered = HashMap::new();
        let twins =
            texts().find_map(|text| Some((lowered.insert(text.to_lowercase(), text)?, text)));
        if let Some((one, other)) = twins {
            let (one, other) = (quoted(one), quoted(other));
            notices.push(message!("in {name:?}, {one} and {other} count as two values"));
        }
    }
    match respelt {
        Some(texts) => Labels::from_codes(&texts, cells.codes().to_vec()),
        None => cells,
    }
}

/// The texts as ISO dates, which sort as text, if all that are not missing are dates.
fn dates<'a>(texts: impl Iterator<Item = &'a str>, order: &Format) -> Option<Vec<String>> {
    // 1.12.10 is likelier a version.
    let is_short = |text: &str| text.split('.').all(|part| part.len() <= 2);
    let spell = |text: &str| match order.read(text) {
        Some(Reading::Instant(at)) if !is_short(text) => Some(time::spell(at)),
        _ => is_missing(text).then(String::new),
    };
    let dates: Vec<String> = texts.map(spell).collect::<Option<_>>()?;
    dates.iter().any(|date| !date.is_empty()).then_some(dates)
}
