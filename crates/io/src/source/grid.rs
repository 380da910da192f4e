//! Finds the cells of delimited text, 64 bytes at a time, and copies none of them.
//!
//! Quoting follows RFC 4180, and also allows spaces around a quoted cell and a quote inside an
//! unquoted one, and Spark's `\"` where only that reads cleanly.

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Lines;
use crate::cell::bits;

/// Where the whole rows of some text, and their cells, begin.
pub(super) struct Grid {
    /// The first byte of each cell, and of the one that would come next.
    starts: Vec<u32>,
    /// The first cell of each row, and of the one that would come next.
    firsts: Vec<u32>,
    pub(super) lines: Lines,
    /// The line of the first quote that spans lines and closes in mid-cell: rows were swallowed.
    pub(super) stray_quote: Option<u64>,
    /// The rows with a line break inside quotes.
    pub(super) spanning: Vec<usize>,
    /// Whether a backslash before a quote escapes it.
    backslashes: bool,
    /// How many quotes close in mid-cell. They are counted in text that has a `\"`.
    flaws: Option<usize>,
}

impl Grid {
    pub(super) fn new(text: &[u8], delimiter: u8, newline: u8, line: u64) -> Self {
        let doubtful = memchr::memmem::find(text, b"\\\"").is_some();
        let read =
            |backslashes| Self::read(text, [delimiter, newline], line, doubtful, backslashes);
        let plain = read(false);
        let faults = |grid: &Self| (grid.flaws, Reverse(grid.offset(grid.rows())));
        doubtful.then(|| read(true)).filter(|other| faults(other) < faults(&plain)).unwrap_or(plain)
    }

    fn read(
        text: &[u8],
        [delimiter, newline]: [u8; 2],
        line: u64,
        doubtful: bool,
        backslashes: bool,
    ) -> Self {
        let mut grid = Self {
            starts: Vec::with_capacity(text.len() / 4 + 1),
            firsts: Vec::with_capacity(text.len() / 8 + 1),
            lines: Lines::starting_at(line),
            stray_quote: None,
            spanning: Vec::new(),
            backslashes,
            flaws: doubtful.then_some(0),
        };
        grid.starts.push(0);
        grid.firsts.push(0);
        dispatch!(Level::new(), simd => grid.split(simd, text, delimiter, newline, line));
        grid
    }

    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, text: &[u8], delimiter: u8, newline: u8, line: u64) {
        let Self { starts, firsts, lines, stray_quote, spanning, backslashes, flaws } = self;
        let (whole, rest) = text.as_chunks::<64>();
        let mut padded = [b'x'; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let is_padding =
            |byte: &u8| matches!(byte, b' ' | b'\r') && *byte != delimiter && *byte != newline;
        let mut quote = Quote::Outside;
        // Line breaks inside quotes: in all, and when the open quote began.
        let (mut inner_breaks, mut breaks_before) = (0, 0);
        for (bytes, base) in whole.iter().chain([&padded]).zip((0..).step_by(64)) {
            let bytes = u8x64::from_slice(simd, bytes);
            let newlines = bytes.simd_eq(u8x64::splat(simd, newline)).to_bitmask();
            let quotes = bytes.simd_eq(u8x64::splat(simd, b'"')).to_bitmask();
            let mut marks =
                bytes.simd_eq(u8x64::splat(simd, delimiter)).to_bitmask() | newlines | quotes;
            if quotes == 0 && quote == Quote::Outside && inner_breaks == 0 {
                let cells = starts.len() as u32;
                firsts.extend(
                    bits(newlines).map(|bit| cells + (marks & ((1 << bit) - 1)).count_ones()),
                );
                starts.extend(bits(marks).map(|bit| base + bit + 1));
                continue;
            }
            while marks != 0 {
                let at = (base + marks.trailing_zeros()) as usize;
                marks &= marks - 1;
                let row_line = line + firsts.len() as u64 - 1;
                match (text[at], quote) {
                    (b'"', Quote::Outside) => {
                        let cell = &text[*starts.last().expect("never empty") as usize..at];
                        if cell.iter().rev().all(is_padding) {
                            (quote, breaks_before) = (Quote::Inside, inner_breaks);
                        }
                    }
                    (b'"', Quote::Escaped) => quote = Quote::Inside,
                    (b'"', Quote::Inside) if *backslashes && is_escaped(&text[..at]) => {}
                    (b'"', Quote::Inside) if text.get(at + 1) == Some(&b'"') => {
                        quote = Quote::Escaped
                    }
                    (b'"', Quote::Inside) => {
                        quote = Quote::Outside;
                        if inner_breaks > breaks_before || flaws.is_some() {
                            let next = text[at + 1..].iter().find(|byte| !is_padding(byte));
                            if next.is_some_and(|&next| next != delimiter && next != newline) {
                                flaws.iter_mut().for_each(|flaws| *flaws += 1);
                                if inner_breaks > breaks_before {
                                    stray_quote.get_or_insert(row_line + breaks_before);
                                }
                            }
                        }
                    }
                    (byte, Quote::Outside) => {
                        starts.push(at as u32 + 1);
                        if byte == newline {
                            lines.note(firsts.len(), row_line + inner_breaks + 1);
                            firsts.push(starts.len() as u32 - 1);
                        }
                    }
                    (byte, _) if byte == newline => {
                        inner_breaks += 1;
                        if spanning.last() != Some(&(firsts.len() - 1)) {
                            spanning.push(firsts.len() - 1);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.firsts.len() - 1
    }

    /// Where `row` begins; `self.rows()` gives the end of the last.
    pub(super) fn offset(&self, row: usize) -> usize {
        self.starts[self.firsts[row] as usize] as usize
    }

    /// The number of cells in each row.
    pub(super) fn widths(&self) -> impl Iterator<Item = usize> {
        self.firsts.array_windows().map(|&[first, next]| (next - first) as usize)
    }

    /// The bytes of each cell of `row`, quotes included.
    pub(super) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        (self.firsts[row] as usize..self.firsts[row + 1] as usize).map(|cell| self.cell(cell))
    }

    /// The bytes of each row's cell in `column`; none in a row that is too short.
    pub(super) fn column(&self, column: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.firsts.array_windows().map(move |&[first, next]| {
            let cell = first as usize + column;
            if cell < next as usize { self.cell(cell) } else { 0..0 }
        })
    }

    /// The text that a cell stands for.
    pub(super) fn unquoted(&self, cell: &str) -> String {
        match inside_quotes(cell) {
            Some(inside) if self.backslashes && inside.contains("\\\"") => {
                inside.replace("\\\"", "\"")
            }
            Some(inside) => inside.replace("\"\"", "\""),
            None => cell.into(),
        }
    }

    #[inline]
    fn cell(&self, cell: usize) -> Range<usize> {
        self.starts[cell] as usize..self.starts[cell + 1] as usize - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quote {
    Outside,
    Inside,
    /// Between the two quotes that stand for one.
    Escaped,
}

/// What is between the quotes of a quoted cell, with any quote inside still doubled.
#[inline]
pub(super) fn inside_quotes(cell: &str) -> Option<&str> {
    cell.trim_ascii().strip_circumfix('"', '"')
}

/// Whether what follows `before` follows an odd number of backslashes.
fn is_escaped(before: &[u8]) -> bool {
    before.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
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
        fn what_spark_wrote_is_read_back(cells in prop::collection::vec("[a\", ]{0,6}", 1..20)) {
            let row = |cell: &String| format!("1,\"{}\"\n", cell.replace('"', "\\\""));
            let cells = [cells, vec!["say \"a\" b".into()]].concat();
            let text: String = cells.iter().map(row).collect();
            let grid = Grid::new(text.as_bytes(), b',', b'\n', 1);
            let read: Vec<String> = grid.column(1).map(|cell| grid.unquoted(&text[cell])).collect();
            prop_assert_eq!(read, cells);
        }

        #[test]
        fn what_a_csv_writer_wrote_is_read_back(
            rows in prop::collection::vec(
                prop::collection::vec("[a\"é,\n \\\\]{0,5}|[a-z]{0,70}", 2..5),
                0..20,
            ),
        ) {
            let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let grid = Grid::new(text.as_bytes(), b',', b'\n', 1);
            prop_assert_eq!((grid.rows(), grid.stray_quote), (rows.len(), None));
            for (at, row) in rows.iter().enumerate() {
                let cells: Vec<String> =
                    grid.row(at).map(|cell| grid.unquoted(&text[cell])).collect();
                prop_assert_eq!(&cells, row);
                let line = 1 + text[..grid.offset(at)].matches('\n').count();
                prop_assert_eq!(grid.lines.line(at), line as u64);
            }
        }
    }
}
