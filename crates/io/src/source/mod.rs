//! Every format as one thing: column names, then batches of cells.

mod array;
pub(crate) mod arrow;
mod batch;
mod blocks;
mod delimited;
pub(crate) mod files;
mod folder;
mod grid;
mod header;
mod json;
mod leaves;
mod lines;
mod parquet;
mod pipeline;
mod quotes;
mod sheet;
mod stored;

use arrow_array::RecordBatchReader;
use arrow_schema::SchemaRef;
use prefrank::{Error, Message, Observer, Result, Silent, message};

use batch::Spelling;
pub(crate) use batch::{Batch, Cells};
pub use blocks::read_text;
pub(crate) use header::Recognise;
use leaves::Leaf;
pub(crate) use lines::Lines;

use crate::cell::quoted;

/// The most columns that a table may have.
const MAX_COLUMNS: usize = 20_000;
/// The most bytes that one row of a text file may take.
const MAX_ROW_BYTES: usize = 16 << 20;
/// What a column holds is judged by this many rows, where its name does not say.
const SAMPLE_ROWS: usize = 1000;
const NO_TABLE: &str = "it is not CSV, JSON, Parquet or xlsx; export its table as one of those";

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
    /// A delimiter of several characters, which `delimiter` stands in for.
    pub(crate) long_delimiter: Option<String>,
    pub(crate) schema: Option<SchemaRef>,
    /// Where each column lies in the schema.
    pub(crate) leaves: Vec<Leaf>,
    /// The cells of the last columns, which folders such as `event=click` give to every row.
    pub(crate) constants: Vec<String>,
}

impl Head {
    fn new(origin: Origin, names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_COLUMNS {
            return Err(origin.error(format!("it has over {MAX_COLUMNS} columns, the limit")));
        }
        Ok(Self {
            origin,
            names,
            headerless: false,
            delimiter: None,
            long_delimiter: None,
            schema: None,
            leaves: Vec::new(),
            constants: Vec::new(),
        })
    }

    fn typed(name: String, schema: SchemaRef) -> Result<Self> {
        let (names, leaves) = leaves::of(schema.fields()).into_iter().unzip();
        Ok(Self { schema: Some(schema), leaves, ..Self::new(Origin { name, unit: "row" }, names)? })
    }

    pub(crate) fn is_sheet(&self) -> bool {
        self.delimiter.is_some() && self.origin.unit == "row"
    }

    /// Whether the names are 0, 1, 2 and so on, which pandas gives to columns that have none.
    pub(crate) fn is_counted(&self) -> bool {
        let number = |at: usize| self.names[at].parse::<u64>().ok();
        (1..self.stored()).all(|at| number(at - 1).is_none_or(|n| number(at) == n.checked_add(1)))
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
    Arrow(arrow::Batches<'a>),
}

/// What is done with each batch, on any thread.
type Work<'a, T> = &'a (dyn Fn(&Batch) -> Result<T> + Sync);

impl<'a> Table<'a> {
    pub(crate) fn from_arrow(batches: impl RecordBatchReader + Send + 'a) -> Result<Self> {
        let head = Head::typed("the table".into(), batches.schema())?;
        Ok(Self { head, body: Body::Arrow(arrow::Batches::new(batches)) })
    }

    /// The first cells of each of `columns`, and none of one that cannot be read. They are not used
    /// up, and whatever is wrong with them is left for [`Self::scan`] to say.
    pub(crate) fn sample(&mut self, columns: &[usize]) -> Vec<Vec<String>> {
        let body = match &mut self.body {
            Body::Delimited(body) => Body::Delimited(body.start()),
            Body::Json(blocks) => Body::Json(blocks.start(SAMPLE_ROWS)),
            Body::Parquet(body) => Body::Parquet(body.start()),
            Body::Arrow(batches) => Body::Arrow(batches.start()),
        };
        let cells = |batch: &Batch, column: usize| -> Vec<String> {
            let mut scratch = String::new();
            let cells = batch.texts(column, &mut scratch).unwrap_or_default();
            cells.into_iter().map(String::from).collect()
        };
        let work = |batch: &Batch| Ok(columns.iter().map(|&at| cells(batch, at)).collect());
        let mut sample = vec![Vec::new(); columns.len()];
        let keep = |more: Vec<Vec<String>>| {
            sample.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
            Ok(())
        };
        Table { head: self.head.clone(), body }.scan(columns, &Silent, &work, keep).ok();
        sample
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
            Body::Arrow(batches) => batches.scan(head, &wanted, work, &mut sink),
        }
    }
}
