//! Every format as one thing: column names, then batches of cells.

mod array;
pub(crate) mod arrow;
mod batch;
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

use arrow_array::RecordBatchReader;
use arrow_schema::SchemaRef;
use prefrank::{Error, Message, Observer, Result, message};

use batch::Spelling;
pub(crate) use batch::{Batch, Cells};
pub use blocks::read_text;
pub(crate) use header::Recognise;
pub(crate) use lines::Lines;

use crate::cell::quoted;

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
    pub(crate) fn error(&self, problem: impl Into<Message>) -> Error {
        Error::Input(message!((self.name.as_str()), ": ", problem))
    }

    pub(crate) fn line_error(&self, line: u64, problem: impl Into<Message>) -> Error {
        let Self { name, unit } = self;
        Error::Input(message!("{name}, {unit} {line}: ", problem))
    }

    pub(crate) fn cell_error(&self, line: u64, column: &str, problem: impl Into<Message>) -> Error {
        let (Self { name, unit }, column) = (self, quoted(column));
        Error::Input(message!("{name}, {unit} {line}, column {column}: ", problem))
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
