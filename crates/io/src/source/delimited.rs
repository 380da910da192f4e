//! CSV, TSV and their kin.

use prefrank::{Error, Result, message};

use super::blocks::{Block, Blocks};
use super::grid::{Grid, inside_quotes, unquoted};
use super::header::{
    Layout, Recognise, {self},
};
use super::pipeline::{
    Sink, {self},
};
use super::{Batch, Body, Cells, Head, Spelling, Table, Work};
use crate::Dialect;
use crate::cell::id::unguarded;
use crate::cell::is_blank;

pub(super) struct Delimited {
    blocks: Blocks,
    delimiter: u8,
}

/// Reads the header. `None` if there is no row at all.
pub(super) fn open(
    mut blocks: Blocks,
    dialect: &Dialect,
    recognise: Recognise,
) -> Result<Option<Table<'static>>> {
    let given = dialect.delimiter.as_deref().map(delimiter).transpose()?;
    let delimiters = given.as_ref().map_or(header::DELIMITERS, std::slice::from_ref);
    // The first 16 KiB mostly do. More is looked at while they hold too few rows to judge by.
    let mut length = 16 << 10;
    let layout = loop {
        let sample = &blocks.pending[..length.min(blocks.pending.len())];
        let whole = blocks.ended && sample.len() == blocks.pending.len();
        if whole || memchr::memchr_iter(blocks.newline, sample).count() > 40 || length >= 4 << 20 {
            if sample.iter().filter(|&&byte| byte == 0).count() > sample.len() / 4 {
                let cure =
                    message!("if it is text, name its encoding, as in ", [encoding], " utf-16le");
                return Err(blocks.origin.error(message!("it is full of zero bytes; ", cure)));
            }
            // One byte for each bad one keeps the offsets. The block that holds it will complain.
            let chunks =
                sample.utf8_chunks().flat_map(|c| [c.valid(), &"????"[..c.invalid().len()]]);
            let mut text: String = chunks.collect();
            if whole {
                text.push(blocks.newline.into());
            }
            let recognise = (!dialect.no_header).then_some(recognise);
            match header::layout(&text, delimiters, blocks.newline, recognise) {
                Some(layout) => break layout,
                None if whole && is_blank(&text.replace([',', ';'], "")) => return Ok(None),
                None if whole => {
                    return Err(blocks.origin.error("a quote is opened and never closed"));
                }
                None => {}
            }
        }
        length *= 4;
        while !blocks.ended && blocks.pending.len() < length {
            blocks.read_more()?;
        }
    };
    let Layout { delimiter, names, offset, .. } = layout;
    blocks.take(offset.min(blocks.pending.len())).text(&blocks.origin)?;
    let head = Head::new(blocks.origin.clone(), names)?;
    let head = Head { headerless: dialect.no_header, delimiter: Some(delimiter), ..head };
    Ok(Some(Table { head, body: Body::Delimited(Delimited { blocks, delimiter }) }))
}

fn delimiter(given: &str) -> Result<u8> {
    match given.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[one] if !one.is_ascii_alphanumeric() && !b"\"\r\n".contains(&one) => Ok(one),
        _ => Err(Error::Usage(message!(
            [delimiter],
            " {given:?} is not one punctuation character, tab or space"
        ))),
    }
}

impl Delimited {
    pub(super) fn scan<T: Send>(self, head: &Head, work: Work<T>, sink: Sink<T>) -> Result<()> {
        let Self { mut blocks, delimiter } = self;
        let newline = blocks.newline;
        // Without quotes any line break ends a row, and the cells can be found on another thread.
        let cut = |blocks: &Blocks| {
            if memchr::memchr(b'"', &blocks.pending).is_none() {
                return Ok((blocks.whole_lines(), None));
            }
            let grid = Grid::new(&blocks.pending, delimiter, newline, blocks.line);
            match grid.stray_quote {
                Some(line) => Err(head.origin.line_error(
                    line,
                    "a cell begins with a quote that does not end it; put the whole cell in \
                     quotes and double those inside",
                )),
                None => Ok((grid.offset(grid.rows()), Some(grid))),
            }
        };
        let read = |(block, grid): (Block, Option<Grid>)| {
            let text = block.text(&head.origin)?;
            let plain = grid.is_none() && memchr::memchr(b'\'', &block.bytes).is_none();
            let grid =
                grid.unwrap_or_else(|| Grid::new(&block.bytes, delimiter, newline, block.line));
            let rows = Rows { text, grid, plain };
            rows.check_widths(head)?;
            work(&Batch { head, cells: &rows, lines: &rows.grid.lines, last: block.last })
        };
        pipeline::run(|| blocks.next(cut), read, sink)
    }
}

struct Rows<'a> {
    text: &'a str,
    grid: Grid,
    /// Whether there is neither a quote nor a guard to take off.
    plain: bool,
}

impl Rows<'_> {
    /// A row with cells beyond the header's has its other cells in the wrong columns. In a sheet
    /// they are only notes beside the table.
    fn check_widths(&self, head: &Head) -> Result<()> {
        let columns = head.stored();
        if head.is_sheet() || self.grid.widths().max().is_none_or(|widest| widest <= columns) {
            return Ok(());
        }
        let Some(row) = (0..self.grid.rows()).find(|&row| !self.is_blank_from(row, columns)) else {
            return Ok(());
        };
        let problem = message!(
            "the row has ",
            (self.grid.row(row).len().to_string()),
            " cells and the table {columns} columns; put quotes around a cell that ",
            "holds the delimiter, or give ",
            [delimiter]
        );
        Err(head.origin.line_error(self.grid.lines.line(row), problem))
    }

    fn is_blank_from(&self, row: usize, column: usize) -> bool {
        self.grid.row(row).skip(column).all(|cell| is_blank(&unquoted(&self.text[cell])))
    }
}

impl Cells for Rows<'_> {
    fn rows(&self) -> usize {
        self.grid.rows()
    }

    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String> {
        let cells = self.grid.column(column).map(|cell| &self.text[cell]);
        if self.plain {
            return Ok(cells.map(|cell| cell.strip_suffix('\r').unwrap_or(cell)).collect());
        }
        let mut texts = Spelling::new(cells.len(), scratch);
        for cell in cells {
            match inside_quotes(cell) {
                Some(inside) if inside.as_bytes().contains(&b'"') => {
                    texts.spell(|text| text.push_str(unguarded(&unquoted(cell))));
                }
                inside => texts.borrow(unguarded(inside.unwrap_or(cell.trim_ascii()))),
            }
        }
        Ok(texts.finish())
    }

    fn is_blank(&self, row: usize) -> bool {
        self.is_blank_from(row, 0)
    }
}
