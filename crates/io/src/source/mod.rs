//! Every format as one thing: column names, then batches of cells.

mod array;
pub(crate) mod arrow;
mod blocks;
mod delimited;
pub(crate) mod files;
mod grid;
mod header;
mod json;
mod lines;
mod parquet;
mod pipeline;
mod sheet;
mod stored;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;
use prefrank::{Error, Observer, Result};

pub use blocks::read_text;
pub(crate) use header::Recognise;
pub(crate) use lines::Lines;

use crate::cell::{quoted, trim};

/// The most columns that a table may have.
const MAX_COLUMNS: usize = 20_000;
/// The most bytes that one row of a text file may take.
const MAX_ROW_BYTES: usize = 16 << 20;

/// Where a table came from, for messages.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) name: String,
    /// What [`Lines`] counts there: `line`, `row` or `object`.
    unit: &'static str,
}

impl Origin {
    pub(crate) fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}: {problem}", self.name))
    }

    pub(crate) fn line_error(&self, line: u64, problem: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}, {} {line}: {problem}", self.name, self.unit))
    }

    pub(crate) fn cell_error(&self, line: u64, column: &str, problem: &str) -> Error {
        let column = quoted(column);
        Error::Input(format!("{}, {} {line}, column {column}: {problem}", self.name, self.unit))
    }
}

/// What is known of a table before its rows are read.
#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub(crate) origin: Origin,
    /// Without a header, the columns' numbers.
    pub(crate) names: Vec<String>,
    pub(crate) headerless: bool,
    pub(crate) delimiter: Option<u8>,
    pub(crate) schema: Option<SchemaRef>,
    /// The cells of the last columns, which folders such as `event=click` give to every row.
    pub(crate) constants: Vec<String>,
}

impl Head {
    fn new(origin: Origin, names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_COLUMNS {
            return Err(origin.error(format!("it has over {MAX_COLUMNS} columns, the limit")));
        }
        let constants = Vec::new();
        Ok(Self { origin, names, headerless: false, delimiter: None, schema: None, constants })
    }

    fn typed(name: String, schema: SchemaRef) -> Result<Self> {
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        Ok(Self { schema: Some(schema), ..Self::new(Origin { name, unit: "row" }, names)? })
    }

    pub(crate) fn is_sheet(&self) -> bool {
        self.delimiter.is_some() && self.origin.unit == "row"
    }

    pub(crate) fn is_json(&self) -> bool {
        self.delimiter.is_none() && self.schema.is_none()
    }

    /// The number of columns that the file itself holds.
    pub(crate) fn stored(&self) -> usize {
        self.names.len() - self.constants.len()
    }
}

/// An open table.
pub(crate) struct Table<'a> {
    pub(crate) head: Head,
    body: Body<'a>,
}

enum Body<'a> {
    Delimited(delimited::Delimited),
    Json(blocks::Blocks),
    Parquet(parquet::Parquet),
    Arrow(Box<dyn RecordBatchReader + Send + 'a>),
}

/// Rows as a format holds them.
pub(crate) trait Cells {
    fn rows(&self) -> usize;

    /// The cells of a column, with "" for a missing one. `scratch` holds what must be spelt out.
    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String>;

    /// Microseconds since 1970, if the column is typed as dates or times.
    fn instants(&self, _column: usize) -> Option<Vec<Option<i64>>> {
        None
    }

    /// Whether a row is mere spacing.
    fn is_blank(&self, _row: usize) -> bool {
        false
    }

    /// The rows themselves, if they are Arrow's.
    fn arrow(&self) -> Option<&RecordBatch> {
        None
    }

    /// The rows themselves, if they are JSON objects.
    fn objects(&self) -> Option<&[&str]> {
        None
    }
}

/// Some rows of a table.
pub(crate) struct Batch<'a> {
    pub(crate) head: &'a Head,
    pub(crate) cells: &'a dyn Cells,
    pub(crate) lines: &'a Lines,
    /// Whether these rows end a text file or a sheet.
    pub(crate) last: bool,
}

impl Batch<'_> {
    /// The row of sums that a spreadsheet ends with, or the fence that closes pasted text.
    pub(crate) fn total_row(&self) -> Result<Option<usize>> {
        let rows = if self.last { self.cells.rows() } else { 0 };
        let Some(row) = (0..rows).rfind(|&row| !self.cells.is_blank(row)) else { return Ok(None) };
        let label =
            trim(self.texts(0, &mut String::new())?[row]).trim_end_matches(':').to_lowercase();
        Ok(matches!(label.as_str(), "total" | "totals" | "grand total" | "```").then_some(row))
    }

    pub(crate) fn texts<'a>(
        &'a self,
        column: usize,
        scratch: &'a mut String,
    ) -> Result<Vec<&'a str>> {
        let Head { origin, names, constants, .. } = self.head;
        match column.checked_sub(self.head.stored()) {
            Some(constant) => Ok(vec![&constants[constant]; self.cells.rows()]),
            None => self.cells.texts(column, scratch).map_err(|problem| {
                origin.error(format!("column {} {problem}", quoted(&names[column])))
            }),
        }
    }
}

/// What is done with each batch, on any thread.
type Work<'a, T> = &'a (dyn Fn(&Batch) -> Result<T> + Sync);

impl<'a> Table<'a> {
    pub(crate) fn from_arrow(batches: impl RecordBatchReader + Send + 'a) -> Result<Self> {
        let head = Head::typed("the table".into(), batches.schema())?;
        Ok(Self { head, body: Body::Arrow(Box::new(batches)) })
    }

    /// Runs `work` on the batches in parallel, and `sink` on its results in the table's order.
    /// `work` may ask only for the `wanted` columns.
    pub(crate) fn scan<T: Send>(
        self,
        wanted: &[usize],
        observer: &dyn Observer,
        work: Work<T>,
        mut sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let head = &self.head;
        let mut wanted: Vec<usize> =
            wanted.iter().copied().filter(|&at| at < head.stored()).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let work: Work<T> =
            &|batch| if observer.interrupted() { Err(Error::Interrupted) } else { work(batch) };
        match self.body {
            Body::Delimited(body) => body.scan(head, work, &mut sink),
            Body::Json(blocks) => json::scan(blocks, head, &wanted, work, &mut sink),
            Body::Parquet(body) => body.scan(head, &wanted, work, &mut sink),
            Body::Arrow(batches) => arrow::scan(batches, head, work, &mut sink),
        }
    }
}

/// Cells of which some are borrowed and some spelt into a scratch string.
struct Spelling<'a> {
    cells: Vec<&'a str>,
    scratch: &'a mut String,
    /// The row of each spelt cell, and where it ends in `scratch`.
    spelt: Vec<(usize, usize)>,
}

impl<'a> Spelling<'a> {
    fn new(rows: usize, scratch: &'a mut String) -> Self {
        scratch.clear();
        Self { cells: Vec::with_capacity(rows), scratch, spelt: Vec::new() }
    }

    #[inline]
    fn borrow(&mut self, cell: &'a str) {
        self.cells.push(cell);
    }

    #[inline]
    fn spell(&mut self, write: impl FnOnce(&mut String)) {
        write(self.scratch);
        self.spelt.push((self.cells.len(), self.scratch.len()));
        self.cells.push("");
    }

    fn finish(self) -> Vec<&'a str> {
        let Self { mut cells, scratch, spelt } = self;
        let (scratch, mut start) = (&*scratch, 0);
        for (row, end) in spelt {
            cells[row] = &scratch[std::mem::replace(&mut start, end)..end];
        }
        cells
    }
}
