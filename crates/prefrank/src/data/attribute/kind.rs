//! Deciding whether a column holds categories, tags or numbers.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::segment::{is_unspaced, segments};
use super::vector::usual_length;
use crate::data::log::{Attribute, Labels};
use crate::math::hash;

/// Numbers are cut into at most this many bins of about equal row counts.
const BINS: u64 = 16;
/// A column of a log with fewer different cells than about this holds categories, spaces or not.
const LEAST_TEXTS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum ColumnKind {
    /// Categories, tags or words. Both lists are sorted; only the frequent have tokens. Of the rare
    /// only hashes are kept, so that a removed user's own values leave the file with them.
    Words { split: Tokenizer, frequent: Vec<String>, rare: Vec<u64> },
    /// The least number of each bin, rising, and the greatest number of all.
    Numbers { floors: Vec<f32>, greatest: f32 },
}

/// How a cell falls into words.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Tokenizer {
    Whole,
    /// At each `|`.
    Tags,
    /// At whatever is no letter or digit, and in lower case.
    Text,
    /// By Unicode's rules for words, and in lower case.
    Segments,
}

impl ColumnKind {
    pub(super) fn of(Attribute { name, values }: &Attribute, min_rows: u64, in_log: bool) -> Self {
        // Vectors are read apart, and make no tokens.
        if usual_length(values).is_some() {
            return Self::Words { split: Tokenizer::Whole, frequent: Vec::new(), rare: Vec::new() };
        }
        let mut counts = vec![0; values.ids().len()];
        for &code in values.codes().iter().filter(|&&code| code != Labels::MISSING) {
            counts[code as usize] += 1;
        }
        let cells = || values.ids().iter().zip(counts.iter().copied());
        let numbers = cells().filter(|(cell, _)| !spells_missing(cell));
        let numbers =
            numbers.map(|(cell, count)| Some((number(cell).filter(|_| !is_code(cell))?, count)));
        match numbers.collect::<Option<Vec<_>>>() {
            Some(numbers) if !numbers.is_empty() && !names_an_id(name) => Self::bins(numbers),
            _ => {
                // Free text mostly has spaces and no bars. In a table it is mostly unique, as no
                // category is; a log repeats it.
                let has_words = |cell: &str| cell.contains(' ') || is_unspaced(cell);
                let prose = cells().filter(|(cell, _)| has_words(cell) && !cell.contains('|'));
                let is_text = match in_log {
                    true => {
                        names_a_query(name) || 2 * prose.count() > counts.len().max(LEAST_TEXTS)
                    }
                    false => 2 * prose.count() as u64 > counts.iter().sum(),
                };
                let split = match cells().any(|(cell, _)| cell.contains('|')) {
                    _ if is_text && cells().any(|(cell, _)| is_unspaced(cell)) => {
                        Tokenizer::Segments
                    }
                    _ if is_text => Tokenizer::Text,
                    true => Tokenizer::Tags,
                    false => Tokenizer::Whole,
                };
                let mut totals = BTreeMap::new();
                for (cell, count) in cells() {
                    words(cell, split).for_each(|word| *totals.entry(word).or_insert(0) += count);
                }
                let (frequent, rare): (Vec<_>, Vec<_>) =
                    totals.into_iter().partition(|&(_, rows)| rows >= min_rows);
                let mut rare: Vec<u64> = rare.iter().map(|(word, _)| hash(word)).collect();
                rare.sort_unstable();
                Self::Words {
                    split,
                    frequent: frequent.into_iter().map(|(word, _)| word.into_owned()).collect(),
                    rare,
                }
            }
        }
    }

    fn bins(mut numbers: Vec<(f32, u64)>) -> Self {
        numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let total: u64 = numbers.iter().map(|&(_, count)| count).sum();
        let runs = || numbers.chunk_by(|a, b| a.0 == b.0);
        let few = runs().count() as u64 <= BINS;
        let (mut floors, mut below, mut last_bin) = (Vec::new(), 0, None);
        for run in runs() {
            let bin = Some(below * BINS / total);
            if few || bin != last_bin {
                floors.push(run[0].0);
            }
            last_bin = bin;
            below += run.iter().map(|&(_, count)| count).sum::<u64>();
        }
        Self::Numbers { floors, greatest: numbers[numbers.len() - 1].0 }
    }

    /// How many tokens the values take.
    pub(super) fn tokens(&self) -> u32 {
        match self {
            Self::Words { frequent, .. } => frequent.len() as u32,
            Self::Numbers { floors, .. } => floors.len() as u32,
        }
    }
}

pub(super) fn words(cell: &str, split: Tokenizer) -> impl Iterator<Item = Cow<'_, str>> {
    let parts = move |letter: char| match split {
        Tokenizer::Whole | Tokenizer::Segments => false,
        Tokenizer::Tags => letter == '|',
        Tokenizer::Text => !letter.is_alphanumeric(),
    };
    let words = cell.split(parts).map(str::trim).filter(|word| !word.is_empty());
    let segmented = (split == Tokenizer::Segments).then(|| segments(cell));
    let words =
        words.filter(move |_| split != Tokenizer::Segments).chain(segmented.into_iter().flatten());
    words.map(move |word| match split {
        Tokenizer::Text | Tokenizer::Segments => word.to_lowercase().into(),
        _ => word.into(),
    })
}

/// The distinct words of any text, in order, so that two cells can be matched.
pub(crate) fn word_hashes(text: &str) -> Vec<u64> {
    let split = if is_unspaced(text) { Tokenizer::Segments } else { Tokenizer::Text };
    let mut hashes: Vec<u64> = words(text, split).map(|word| hash(&word)).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

pub(super) fn number(cell: &str) -> Option<f32> {
    cell.parse().ok().filter(|number: &f32| number.is_finite())
}

/// How databases and data frames write an empty cell among numbers.
pub(super) fn spells_missing(cell: &str) -> bool {
    ["na", "n/a", "nan", "null", "none"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A number, unless it [is a code](is_code).
pub(crate) fn quantity(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|&number: &f64| !is_code(cell) && (number as f32).is_finite())
}

/// Whether a leading zero shows digits to be a code, such as `02134`.
fn is_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether the name's last word says so, as in `site_id`, `brandId` or `zip`, but not `paid`.
fn names_an_id(name: &str) -> bool {
    let last_word = name.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
    let marks = ["id", "code", "zip", "zipcode", "postcode", "sku"];
    marks.iter().any(|mark| last_word.eq_ignore_ascii_case(mark))
        || ["Id", "Code"].iter().any(|mark| name.ends_with(mark))
        || name.strip_suffix("ID").is_some_and(|rest| rest.ends_with(char::is_lowercase))
}

/// A column's name without its case, spaces and punctuation.
pub(super) fn letters(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// Searches are words even where most are one word long.
fn names_a_query(name: &str) -> bool {
    let name = letters(name);
    name.ends_with("query")
        || matches!(
            &*name,
            "q" | "search"
                | "searchterm"
                | "searchterms"
                | "searchtext"
                | "querytext"
                | "keyword"
                | "keywords"
        )
}
