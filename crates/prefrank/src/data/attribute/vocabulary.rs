use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::kind::{ColumnKind, Tokenizer, number, spells_missing, words};
use crate::data::log::{Attribute, Labels, Log};
use crate::math::hash;

/// Numbers the values of some columns as tokens: one a category, tag or bin of numbers, and one
/// for each column's empty cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    columns: Vec<(String, ColumnKind)>,
}

/// A cell as a model reads it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cell {
    /// Distinct and rising; none for a value that is rare or unseen.
    pub tokens: Vec<u32>,
    /// What a cell of a numeric column holds.
    pub number: Option<f32>,
    /// That number's quantile stretched over -1..1; otherwise 0.
    pub level: f32,
    /// Whether the cell holds something that the column never held.
    pub unseen: bool,
}

/// The [`Cell`] of every distinct text of a column, so that no row is parsed.
#[derive(Clone, Debug)]
pub(crate) struct Encoded {
    cells: Vec<Cell>,
    empty: Cell,
}

impl Encoded {
    /// The cell for one of the column's codes, [`Labels::MISSING`] included.
    pub fn get(&self, code: u32) -> &Cell {
        self.cells.get(code as usize).unwrap_or(&self.empty)
    }
}

impl Vocabulary {
    /// Of columns of a log, and then of a table. A category, tag or word in fewer than `min_rows`
    /// rows gets no token.
    pub fn learn<'a>(
        in_log: &'a [Attribute],
        in_table: impl IntoIterator<Item = &'a Attribute>,
        min_rows: u64,
    ) -> Self {
        let columns = in_log
            .iter()
            .map(|column| (column, true))
            .chain(in_table.into_iter().map(|column| (column, false)));
        Self {
            columns: columns
                .map(|(column, in_log)| {
                    (column.name.clone(), ColumnKind::of(column, min_rows, in_log))
                })
                .collect(),
        }
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.first_token(self.columns.len()) as usize
    }

    /// The columns' names; a column is addressed by its place among them.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names().position(|known| known == name)
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        matches!(self.columns[column].1, ColumnKind::Numbers { .. })
    }

    /// Whether a column is free text, which falls into words.
    pub fn is_text(&self, column: usize) -> bool {
        matches!(
            self.columns[column].1,
            ColumnKind::Words { split: Tokenizer::Text | Tokenizer::Segments, .. }
        )
    }

    /// The categories or tags of a column that have tokens.
    pub fn categories(&self, column: usize) -> &[String] {
        match &self.columns[column].1 {
            ColumnKind::Words { frequent, .. } if !self.is_text(column) => frequent,
            _ => &[],
        }
    }

    /// A column's tokens. The first is that of its empty cell.
    pub fn tokens(&self, column: usize) -> Range<u32> {
        self.first_token(column)..self.first_token(column + 1)
    }

    fn first_token(&self, column: usize) -> u32 {
        self.columns[..column].iter().map(|(_, kind)| 1 + kind.tokens()).sum()
    }

    /// Reads one cell of a column; an empty cell is `""`.
    pub fn cell(&self, column: usize, text: &str) -> Cell {
        let empty = self.first_token(column);
        let mut cell = Cell::default();
        match &self.columns[column].1 {
            _ if text.is_empty() => cell.tokens.push(empty),
            ColumnKind::Numbers { .. } if spells_missing(text) => cell.tokens.push(empty),
            ColumnKind::Numbers { floors, greatest } => {
                cell.number = number(text);
                cell.unseen = cell.number.is_none();
                if let Some(number) = cell.number {
                    let bin = floors.partition_point(|&floor| floor <= number).saturating_sub(1);
                    cell.tokens.push(empty + 1 + bin as u32);
                    cell.level = level(floors, *greatest, bin, number);
                }
            }
            ColumnKind::Words { split, frequent, rare } => {
                for word in words(text, *split) {
                    match frequent.binary_search_by(|known| known[..].cmp(&word)) {
                        Ok(at) => cell.tokens.push(empty + 1 + at as u32),
                        Err(_) => cell.unseen |= rare.binary_search(&hash(&word)).is_err(),
                    }
                }
                cell.tokens.sort_unstable();
                cell.tokens.dedup();
            }
        }
        cell
    }

    /// Reads every distinct text of `values` as a cell of `column`.
    pub fn encode(&self, column: usize, values: &Labels) -> Encoded {
        self.encode_texts(column, values.ids().iter())
    }

    /// The same, given the text for each code.
    pub fn encode_texts<'a>(&self, column: usize, texts: impl Iterator<Item = &'a str>) -> Encoded {
        Encoded {
            cells: texts.map(|text| self.cell(column, text)).collect(),
            empty: self.cell(column, ""),
        }
    }
}

fn level(floors: &[f32], greatest: f32, bin: usize, number: f32) -> f32 {
    let Some(&floor) = floors.get(bin) else { return 0.0 };
    let width = f64::from(*floors.get(bin + 1).unwrap_or(&greatest)) - f64::from(floor);
    let within = if width > 0.0 { (f64::from(number) - f64::from(floor)) / width } else { 0.0 };
    let steps = floors.len() - usize::from(floors.last() == Some(&greatest));
    if steps == 0 {
        return 0.0;
    }
    2.0 * (bin as f32 + within.clamp(0.0, 1.0) as f32) / steps as f32 - 1.0
}

impl Vocabulary {
    /// Forgets the words of a column that fewer than two of its rows' `owners` used, so that a
    /// model holds no one person's text.
    fn keep_shared(&mut self, column: usize, values: &Labels, owners: &[u32]) {
        let (encoded, first) = (self.encode(column, values), self.first_token(column) + 1);
        let ColumnKind::Words { frequent, .. } = &mut self.columns[column].1 else { return };
        let mut seen = vec![(None, false); frequent.len()];
        for (&code, &owner) in values.codes().iter().zip(owners) {
            for word in encoded.get(code).tokens.iter().filter_map(|token| token.checked_sub(first))
            {
                let (earliest, is_shared) = &mut seen[word as usize];
                *is_shared |= *earliest.get_or_insert(owner) != owner;
            }
        }
        let mut seen = seen.into_iter();
        frequent.retain(|_| seen.next().is_some_and(|(_, is_shared)| is_shared));
    }

    /// Keeps only what two users share, where the first columns are the log's context.
    pub fn of_people(mut self, log: &Log) -> Self {
        for (at, column) in log.context.iter().enumerate() {
            self.keep_shared(at, &column.values, log.users.codes());
        }
        self.without_rare()
    }

    /// Forgets the hashes by which a rare word is told from an unseen one.
    pub fn without_rare(mut self) -> Self {
        for (_, kind) in &mut self.columns {
            if let ColumnKind::Words { rare, .. } = kind {
                rare.clear();
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(name: &str, cells: &[&str], min_rows: u64) -> Vocabulary {
        Vocabulary::learn(
            &[],
            [&Attribute { name: name.into(), values: cells.iter().collect() }],
            min_rows,
        )
    }

    #[test]
    fn tags_are_split_and_rare_is_not_unseen() {
        let tags = learn("tags", &["pool|spa", "spa | gym", "pool", ""], 2);
        assert_eq!(tags.len(), 3);
        assert_eq!(tags.cell(0, "").tokens, [0]);
        assert_eq!(tags.cell(0, "spa|pool|spa").tokens, [1, 2]);
        assert_eq!(tags.cell(0, "gym"), Cell::default());
        assert!(tags.cell(0, "pool|golf").unseen);
    }

    #[test]
    fn numbers_fall_into_even_bins() {
        let cells: Vec<String> = (1..=160).map(|n| (n * n).to_string()).collect();
        let mut cells: Vec<&str> = cells.iter().map(String::as_str).collect();
        cells.push("NULL");
        let price = learn("price", &cells, 1);
        assert_eq!(price.tokens(0), 0..17);
        let read = |text| price.cell(0, text);
        assert_eq!([read("100").tokens, read("121").tokens, read("NULL").tokens], [[1], [2], [0]]);
        assert_eq!([read("-5").level, read("6561").level, read("1e9").level], [-1.0, 0.0, 1.0]);
        assert_eq!(read("6561").number, Some(6561.0));
        assert!(read("cheap").unseen);
    }

    #[test]
    fn codes_made_of_digits_stay_categories() {
        for name in ["site_id", "brandId", "CustomerID", "zip"] {
            assert!(!learn(name, &["1", "2"], 1).is_numeric(0), "{name}");
        }
        assert!(!learn("area", &["02134", "10001"], 1).is_numeric(0));
        assert!(learn("PAID", &["0", "0.5"], 1).is_numeric(0));
    }
}
