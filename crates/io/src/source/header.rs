//! Finds the delimiter and the header among the first rows of a text file.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::MAX_COLUMNS;
use super::grid::Grid;
use crate::cell::id::unguarded;
use crate::cell::{is_blank, trim};

/// How well a row's cells fit the column names that the caller is looking for. 1 is a weak fit.
pub(crate) type Recognise<'a> = &'a dyn Fn(&[String]) -> usize;

/// In the order preferred when several fit equally. Control-A is Hive's.
pub(super) const DELIMITERS: &[u8] = b"\t;,|\x01 ";
const SAMPLE_ROWS: usize = 200;
/// A row with a longer cell is not searched for names.
const MAX_NAME_BYTES: usize = 4096;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) names: Vec<String>,
    /// Where the data begins.
    pub(super) offset: usize,
    /// Whether the rows have many widths, and none that is usual.
    pub(super) ragged: bool,
    /// The greater, the likelier: names recognised, then how regular the rows are.
    pub(super) fit: (usize, bool, usize),
}

/// The likeliest layout of `text`; `None` if it has no row. Without `recognise` it has no header.
pub(super) fn layout(
    text: &str,
    delimiters: &[u8],
    newline: u8,
    recognise: Option<Recognise>,
) -> Option<Layout> {
    let layouts = delimiters.iter().filter_map(|&one| layout_by(text, one, newline, recognise));
    layouts.min_by_key(|layout| Reverse(layout.fit))
}

fn layout_by(
    text: &str,
    delimiter: u8,
    newline: u8,
    recognise: Option<Recognise>,
) -> Option<Layout> {
    let grid = Grid::new(text.as_bytes(), delimiter, newline, 1);
    let cells =
        |row| grid.row(row).map(|cell| unguarded(trim(&grid.unquoted(&text[cell]))).to_owned());
    let rows = (0..grid.rows())
        .map(|row| (row, cells(row).take(MAX_COLUMNS + 1).collect::<Vec<String>>()));
    let rows: Vec<_> = rows.filter(|(_, cells)| filled(cells) > 0).take(SAMPLE_ROWS).collect();
    let count = |width| rows.iter().filter(|(_, cells)| cells.len() == width).count();
    let width = rows.iter().map(|row| row.1.len()).max_by_key(|&width| (count(width), width))?;
    let regular = 100 * count(width) / rows.len();
    let widths: HashSet<usize> = rows.iter().map(|row| row.1.len()).collect();
    let ragged = widths.len() > 2 && regular < 67;
    // Spaces are inside so many cells that they count only where nothing else splits the rows.
    let shape = (width > 1, if delimiter == b' ' { 0 } else { regular });
    let Some(recognise) = recognise else {
        let names = (1..=width).map(|number| number.to_string()).collect();
        return Some(Layout { delimiter, names, offset: 0, ragged, fit: (0, shape.0, shape.1) });
    };

    // A title has fewer cells than the table. One name may lack: that of an index column.
    let fullest = rows.iter().map(|row| filled(&row.1).min(width)).max()?;
    let by_shape = rows.iter().position(|(_, cells)| {
        filled(cells) >= fullest
            || (cells.len() > 2 && filled(&cells[1..]) + 1 >= fullest && cells[0].is_empty())
    })?;
    let is_short = |cells: &[String]| cells.iter().all(|cell| cell.len() <= MAX_NAME_BYTES);
    let known = |at: usize| if is_short(&rows[at].1) { recognise(&rows[at].1) } else { 0 };
    let by_name = (0..rows.len().min(by_shape + 20)).min_by_key(|&at| Reverse(known(at)))?;
    let at = if known(by_name) > 0 { by_name } else { by_shape };
    let mut names = rows[at].1.clone();
    let last = rows.get(at + 1).filter(|(_, cells)| is_rule(cells)).unwrap_or(&rows[at]).0;

    // R leaves the name of its column of row numbers out altogether.
    let data = &rows[at + 1..];
    let numbered = |(_, cells): &(usize, Vec<String>)| {
        (cells.len() == names.len() + 1).then(|| cells[0].parse::<u64>().ok()).flatten()
    };
    let numbers: Option<Vec<u64>> = data.iter().map(numbered).collect();
    if numbers.is_some_and(|numbers| numbers.iter().copied().eq(1..=data.len() as u64))
        && data.iter().any(|(_, cells)| !cells[names.len()].is_empty())
    {
        names.insert(0, String::new());
    }
    let fit = (known(at), shape.0 && names.len() > 1, shape.1);
    Some(Layout { delimiter, names, offset: grid.offset(last + 1), ragged, fit })
}

/// Markdown and database shells draw a line under the header.
fn is_rule(cells: &[String]) -> bool {
    let is_line = |cell: &String| cell.contains("--") && cell.chars().all(|c| "-:+".contains(c));
    cells.iter().all(|cell| cell.is_empty() || is_line(cell))
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !is_blank(cell)).count()
}
