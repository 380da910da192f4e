//! One spelling for the dates, lists and words in a table's column, so that a filter finds them all.

use std::collections::HashMap;

use prefrank::log::Labels;
use prefrank::{Message, message};

use super::lists;
use crate::cell::number::is_missing;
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
    let respelt = respelt.unwrap_or_else(|| {
        let spaced: Vec<String> = texts().map(|text| text.replace(FIXED_SPACES, " ")).collect();
        let lists = lists::respelt(name, &spaced.iter().map(String::as_str).collect::<Vec<_>>());
        in_one_case(lists.unwrap_or(spaced), cells.codes())
    });
    match texts().eq(&respelt) {
        true => cells,
        false => Labels::from_codes(&respelt, cells.codes().to_vec()),
    }
}

/// Gives words that differ in case alone their commonest spelling. Codes such as `aB3` keep theirs.
fn in_one_case(texts: Vec<String>, codes: &[u32]) -> Vec<String> {
    if texts.len() > MAX_CATEGORIES {
        return texts;
    }
    let mut rows = HashMap::<&str, usize>::new();
    for text in codes.iter().filter_map(|&code| texts.get(code as usize)) {
        *rows.entry(text).or_default() += 1;
    }
    let mut words = HashMap::<&str, usize>::new();
    for (text, rows) in rows {
        let is_word = |tag: &&str| tag.len() > 2 && !tag.contains(|c: char| c.is_ascii_digit());
        text.split('|').filter(is_word).for_each(|word| *words.entry(word).or_default() += rows);
    }
    let mut usual = HashMap::new();
    for (word, rows) in words {
        let best = usual.entry(word.to_lowercase()).or_insert((rows, word));
        *best = (rows, word).max(*best);
    }
    let respell = |tag| usual.get(&str::to_lowercase(tag)).map_or(tag, |best| best.1);
    texts.iter().map(|text| text.split('|').map(respell).collect::<Vec<_>>().join("|")).collect()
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
