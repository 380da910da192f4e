//! CSV, TSV and their kin.

use prefrank::{Error, Message, Result, message};

use super::blocks::{Block, Blocks, STAND_IN, shortened};
use super::grid::{Grid, inside_quotes};
use super::header::{self, Layout, Recognise};
use super::pipeline::{self, Sink};
use super::{Batch, Body, Cells, Head, NO_TABLE, SAMPLE_ROWS, Spelling, Table, Work, quotes};
use crate::Dialect;
use crate::cell::id::unguarded;
use crate::cell::is_blank;

/// MovieLens's delimiter, the only long one that is found unasked.
const COLONS: &str = "::";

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
    let mut long = dialect.delimiter.clone().filter(|_| given == Some(STAND_IN));
    let recognise = (!dialect.no_header).then_some(recognise);
    if given.is_none() && has_colons(&blocks, recognise) {
        long = Some(COLONS.into());
    }
    long.iter().for_each(|long| blocks.shorten(long));
    let given = given.or(long.as_ref().map(|_| STAND_IN));
    let delimiters = given.as_ref().map_or(header::DELIMITERS, std::slice::from_ref);
    // The first 16 KiB mostly do. More is looked at while they hold too few rows to judge by.
    let mut length = 16 << 10;
    let layout = loop {
        let sample = &blocks.pending[..length.min(blocks.pending.len())];
        let whole = blocks.ended && sample.len() == blocks.pending.len();
        if whole || memchr::memchr_iter(blocks.newline, sample).count() > 40 || length >= 4 << 20 {
            check_text(sample).map_err(|problem| blocks.origin.error(problem))?;
            // One byte for each bad one keeps the offsets. The block that holds it will complain.
            let chunks =
                sample.utf8_chunks().flat_map(|c| [c.valid(), &"????"[..c.invalid().len()]]);
            let mut text: String = chunks.collect();
            if whole {
                text.push(blocks.newline.into());
            }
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
    let Layout { delimiter, names, offset, ragged, .. } = layout;
    blocks.take(offset.min(blocks.pending.len())).text(&blocks.origin)?;
    let head = Head::new(blocks.origin.clone(), names)?;
    let head = Head {
        headerless: dialect.no_header,
        delimiter: Some(delimiter),
        long_delimiter: long,
        ..head
    };
    if ragged && head.headerless && !head.is_sheet() {
        return Err(head.origin.error(
            "its lines have any number of cells, as with one basket or one user a line; give each \
             item a line of its own, after its basket or user",
        ));
    }
    Ok(Some(Table { head, body: Body::Delimited(Delimited { blocks, delimiter }) }))
}

/// Whether the first lines are parted by [`COLONS`] rather than by anything else.
fn has_colons(blocks: &Blocks, recognise: Option<Recognise>) -> bool {
    let (start, newline) = (blocks.start(40).pending, blocks.newline);
    let short = shortened(&start, COLONS);
    let layout = |text: &[u8], delimiters| {
        let text = format!("{}{}", String::from_utf8_lossy(text), char::from(newline));
        header::layout(&text, delimiters, newline, recognise)
    };
    let Some(own) = (short.len() < start.len()).then(|| layout(&short, &[STAND_IN])).flatten()
    else {
        return false;
    };
    // Its tables have tags such as `Drama|War`.
    own.fit.1
        && layout(&start, header::DELIMITERS).is_none_or(|other| {
            own.fit > other.fit || (own.fit == other.fit && other.delimiter == b'|')
        })
}

/// Refuses bytes that are no text, or text in UTF-16 without its mark.
fn check_text(sample: &[u8]) -> Result<(), Message> {
    let zeros = |from| sample.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    let [even, odd] = [0, 1].map(zeros);
    let controls = sample.iter().filter(|byte| matches!(byte, 2..=8 | 14..=25)).count();
    if even.max(odd) > sample.len() / 4 && even.min(odd) <= sample.len() / 64 {
        let name = if odd > even { "utf-16le" } else { "utf-16be" };
        Err(message!(
            "it is full of zero bytes; if it is text, name its encoding, as in ",
            [encoding],
            " {name}"
        ))
    // Of packed or random bytes, 7% are such control characters.
    } else if even + odd > sample.len() / 4 || controls > (sample.len() / 50).max(2) {
        Err(NO_TABLE.into())
    } else {
        Ok(())
    }
}

fn delimiter(given: &str) -> Result<u8> {
    let is_mark = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(byte);
    match given.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[one] if is_mark(&one) => Ok(one),
        several @ [_, _, ..] if several.iter().all(is_mark) => Ok(STAND_IN),
        _ => {
            Err(Error::Usage(message!([delimiter], " {given:?} is not punctuation, tab or space")))
        }
    }
}

impl Delimited {
    /// The first rows again.
    pub(super) fn start(&self) -> Self {
        Self { blocks: self.blocks.start(SAMPLE_ROWS), ..*self }
    }

    pub(super) fn scan<T: Send>(self, head: &Head, work: Work<T>, sink: Sink<T>) -> Result<()> {
        let Self { mut blocks, delimiter } = self;
        let newline = blocks.newline;
        // Without quotes any line break ends a row, and the cells can be found on another thread.
        let cut = |blocks: &Blocks| {
            if memchr::memchr(b'"', &blocks.pending).is_none() {
                return Ok((blocks.whole_lines(), None));
            }
            let grid = Grid::new(&blocks.pending, delimiter, newline, blocks.line);
            let swallows = |&&row: &&usize| {
                let text = || {
                    String::from_utf8_lossy(&blocks.pending[grid.offset(row)..grid.offset(row + 1)])
                };
                row < grid.rows()
                    && !head.is_sheet()
                    && quotes::swallow_rows(&text(), delimiter, head.stored())
            };
            let swallowing = grid.spanning.iter().find(swallows).map(|&row| grid.lines.line(row));
            match grid.stray_quote.or(swallowing) {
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
            "holds the delimiter"
        );
        Err(head.origin.line_error(self.grid.lines.line(row), problem))
    }

    fn is_blank_from(&self, row: usize, column: usize) -> bool {
        self.grid.row(row).skip(column).all(|cell| is_blank(&self.grid.unquoted(&self.text[cell])))
    }
}

impl Cells for Rows<'_> {
    fn rows(&self) -> usize {
        self.grid.rows()
    }

    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String> {
        let cells = self.grid.column(column).map(|cell| &self.text[cell]);
        if self.plain {
            return Ok(cells.map(|cell| cell.trim_suffix('\r')).collect());
        }
        let mut texts = Spelling::new(cells.len(), scratch);
        for cell in cells {
            match inside_quotes(cell) {
                Some(inside) if inside.as_bytes().contains(&b'"') => {
                    texts.spell(|text| text.push_str(unguarded(&self.grid.unquoted(cell))));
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
