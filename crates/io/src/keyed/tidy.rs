//! One spelling for the dates, lists and words in a column, so that a filter finds them all.

use std::collections::HashMap;

use prefrank::log::Labels;
use prefrank::{Message, message};

use super::lists;
use crate::cell::number::is_missing;
use crate::cell::time::{self, Format, Reading};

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
                    "first; ",
                    (time::ask_for_order())
                ));
                None
            }
        },
        [day, month] => day.or(month),
    };
    let cells = respell(respelt, cells);
    let cells = respell(plainly_spaced(&cells), cells);
    let cells = respell(lists::respelt(name, &cells.ids().iter().collect::<Vec<_>>()), cells);
    respell(in_one_case(&cells), cells)
}

/// `cells` with other `texts` for their distinct ones, if there are any.
fn respell(texts: Option<Vec<String>>, cells: Labels) -> Labels {
    match texts {
        Some(texts) => Labels::from_codes(&texts, cells.codes().to_vec()),
        None => cells,
    }
}

fn plainly_spaced(cells: &Labels) -> Option<Vec<String>> {
    let texts = || cells.ids().iter();
    let spaced = || texts().map(|text| text.replace(FIXED_SPACES, " ")).collect();
    texts().any(|text| !text.is_ascii() && text.contains(FIXED_SPACES)).then(spaced)
}

/// Gives words that differ in case alone their commonest spelling. Codes such as `aB3` keep theirs.
fn in_one_case(cells: &Labels) -> Option<Vec<String>> {
    let texts = Some(cells.ids()).filter(|texts| texts.len() <= MAX_CATEGORIES)?;
    let mut rows = vec![0_usize; texts.len()];
    cells
        .codes()
        .iter()
        .filter(|&&code| code != Labels::MISSING)
        .for_each(|&code| rows[code as usize] += 1);
    let mut words = HashMap::<&str, usize>::new();
    for (text, rows) in texts.iter().zip(rows) {
        let is_word = |tag: &&str| tag.len() > 2 && !tag.contains(|c: char| c.is_ascii_digit());
        text.split('|').filter(is_word).for_each(|word| *words.entry(word).or_default() += rows);
    }
    let mut usual = HashMap::new();
    for (&word, &rows) in &words {
        let best = usual.entry(word.to_lowercase()).or_insert((rows, word));
        *best = (rows, word).max(*best);
    }
    let tag = |tag| usual.get(&str::to_lowercase(tag)).map_or(tag, |best| best.1);
    let cell = |text| str::split(text, '|').map(tag).collect::<Vec<_>>().join("|");
    (usual.len() < words.len()).then(|| texts.iter().map(cell).collect())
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
