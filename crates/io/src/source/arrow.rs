//! Arrow arrays as cells. Text is borrowed where it lies.

use std::fmt::Write;
use std::iter::Peekable;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch, downcast_integer_array};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use prefrank::Result;

use super::batch::LISTS;
use super::pipeline::{self, Sink};
use super::{Batch, Cells, Head, Lines, SAMPLE_ROWS, Spelling, Work};
use crate::cell::time::{self, DAY, SECOND};

pub(crate) const BATCH_ROWS: usize = 8192;

/// A table in memory, or a stream of its parts.
pub(super) struct Batches<'a>(Peekable<Stream<'a>>);

type Stream<'a> = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'a>;

impl<'a> Batches<'a> {
    pub(super) fn new(
        batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'a,
    ) -> Self {
        let filled = batches.filter(|batch| !batch.as_ref().is_ok_and(|it| it.num_rows() == 0));
        Self((Box::new(filled) as Stream).peekable())
    }

    /// The first rows again.
    pub(super) fn start(&mut self) -> Self {
        let first = self.0.peek().and_then(|batch| batch.as_ref().ok());
        let first = first.map(|batch| batch.slice(0, batch.num_rows().min(SAMPLE_ROWS)));
        Self::new(first.map(Ok).into_iter())
    }

    pub(super) fn scan<T: Send>(
        mut self,
        head: &Head,
        wanted: &[usize],
        work: Work<T>,
        sink: Sink<T>,
    ) -> Result<()> {
        let (mut rest, mut line) = (None, 1);
        let next = || {
            let Some(batch) = rest.take().map(Ok).or_else(|| self.0.next()) else {
                return Ok(None);
            };
            let batch: RecordBatch = batch.map_err(|error| head.origin.error(error.to_string()))?;
            let rows = batch.num_rows().min(BATCH_ROWS);
            rest =
                Some(batch.slice(rows, batch.num_rows() - rows)).filter(|rest| rest.num_rows() > 0);
            line += rows as u64;
            Ok(Some((batch.slice(0, rows), line - rows as u64)))
        };
        pipeline::run(
            next,
            |(batch, line)| visit(batch, |root| root, wanted, line, head, work),
            sink,
        )
    }
}

/// Does `work` on the `wanted` columns of a batch that begins at the table's row `line`. `place`
/// says where the batch has a column of the table's schema.
pub(super) fn visit<T>(
    batch: RecordBatch,
    place: impl Fn(usize) -> usize,
    wanted: &[usize],
    line: u64,
    head: &Head,
    work: Work<T>,
) -> Result<T> {
    let leaves = wanted.iter().map(|&column| &head.leaves[column]);
    let arrays = leaves.map(|leaf| leaf.array(batch.column(place(leaf.root))));
    let arrays =
        arrays.collect::<Result<_, _>>().map_err(|it| head.origin.error(it.to_string()))?;
    let rows = Rows { batch, head, wanted, arrays };
    work(&Batch { head, cells: &rows, lines: &Lines::starting_at(line), last: false })
}

struct Rows<'a> {
    batch: RecordBatch,
    head: &'a Head,
    wanted: &'a [usize],
    /// Beside `wanted`.
    arrays: Vec<ArrayRef>,
}

impl Rows<'_> {
    fn array(&self, column: usize) -> Option<&ArrayRef> {
        self.wanted.binary_search(&column).ok().map(|at| &self.arrays[at])
    }
}

impl Cells for Rows<'_> {
    fn rows(&self) -> usize {
        self.batch.num_rows()
    }

    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String> {
        let array = self.array(column).expect("only wanted columns are asked for");
        match array.as_fixed_size_binary_opt().filter(|_| self.head.leaves[column].is_uuid) {
            Some(uuids) => Ok(spelt(uuids.iter(), scratch, uuid)),
            None => texts(array, scratch),
        }
    }

    fn instants(&self, column: usize) -> Option<Vec<Option<i64>>> {
        instants(self.array(column)?)
    }

    fn check_ids(&self, column: usize) -> Result<(), &'static str> {
        let Some(array) = self.array(column) else { return Ok(()) };
        // Past these, a float no longer holds every whole number.
        let rounded = match array.data_type() {
            kind if kind.is_list() => return Err(LISTS),
            DataType::Float32 => array
                .as_primitive::<Float32Type>()
                .iter()
                .flatten()
                .any(|id| id.abs() > 2_f32.powi(24)),
            DataType::Float64 => array
                .as_primitive::<Float64Type>()
                .iter()
                .flatten()
                .any(|id| id.abs() > 2_f64.powi(53)),
            _ => false,
        };
        if rounded {
            Err("holds ids that were rounded to floats; export it as text")
        } else {
            Ok(())
        }
    }

    fn arrow(&self) -> Option<&RecordBatch> {
        Some(&self.batch)
    }
}

fn spelt<T>(
    cells: impl Iterator<Item = Option<T>>,
    scratch: &mut String,
    mut write: impl FnMut(&mut String, T),
) -> Vec<&str> {
    let mut texts = Spelling::new(cells.size_hint().0, scratch);
    for cell in cells {
        texts.spell(|text| {
            if let Some(cell) = cell {
                write(text, cell);
            }
        });
    }
    texts.finish()
}

/// The cells of `array` as a text file would hold them. Null and NaN are empty, and a list is
/// `a|b`.
fn texts<'a>(array: &'a dyn Array, scratch: &'a mut String) -> Result<Vec<&'a str>, String> {
    fn borrowed<'a>(cells: impl Iterator<Item = Option<&'a str>>) -> Result<Vec<&'a str>, String> {
        Ok(cells.map(Option::unwrap_or_default).collect())
    }
    macro_rules! decimals {
        ($kind:ty) => {{
            let array = array.as_primitive::<$kind>();
            let rows = (0..array.len()).map(|row| array.is_valid(row).then_some(row));
            spelt(rows, scratch, |text, row| text.push_str(&array.value_as_string(row)))
        }};
    }
    macro_rules! clocks {
        ($kind:ty) => {{
            let array = array.as_primitive::<$kind>();
            let times = (0..array.len())
                .map(|row| array.value_as_time(row).filter(|_| array.is_valid(row)));
            spelt(times, scratch, |text, time| text.push_str(&time.to_string()))
        }};
    }

    if let Some(instants) = instants(array) {
        return Ok(spelt(instants.into_iter(), scratch, |text, at| {
            text.push_str(&time::spell(at))
        }));
    }
    Ok(downcast_integer_array!(
        array => {
            spelt(array.iter(), scratch, |text, n| text.push_str(itoa::Buffer::new().format(n)))
        }
        DataType::Utf8 => borrowed(array.as_string::<i32>().iter())?,
        DataType::LargeUtf8 => borrowed(array.as_string::<i64>().iter())?,
        DataType::Utf8View => borrowed(array.as_string_view().iter())?,
        DataType::Null => vec![""; array.len()],
        DataType::Boolean => {
            let word = |on| if on { "true" } else { "false" };
            borrowed(array.as_boolean().iter().map(|on| on.map(word)))?
        }
        DataType::Float64 => spelt(array.as_primitive::<Float64Type>().iter(), scratch, float),
        DataType::Float32 => spelt(array.as_primitive::<Float32Type>().iter(), scratch, float),
        DataType::Float16 => {
            let halves = array.as_primitive::<Float16Type>().iter();
            spelt(halves, scratch, |text, n| float(text, n.to_f32()))
        }
        DataType::Decimal32(..) => decimals!(Decimal32Type),
        DataType::Decimal64(..) => decimals!(Decimal64Type),
        DataType::Decimal128(..) => decimals!(Decimal128Type),
        DataType::Decimal256(..) => decimals!(Decimal256Type),
        DataType::Time32(TimeUnit::Second) => clocks!(Time32SecondType),
        DataType::Time32(_) => clocks!(Time32MillisecondType),
        DataType::Time64(TimeUnit::Microsecond) => clocks!(Time64MicrosecondType),
        DataType::Time64(_) => clocks!(Time64NanosecondType),
        DataType::Binary => spelt(array.as_binary::<i32>().iter(), scratch, binary),
        DataType::LargeBinary => spelt(array.as_binary::<i64>().iter(), scratch, binary),
        DataType::BinaryView => spelt(array.as_binary_view().iter(), scratch, binary),
        DataType::FixedSizeBinary(_) => spelt(array.as_fixed_size_binary().iter(), scratch, binary),
        DataType::Dictionary(..) => {
            let (plain, mut inner) = (decode(array)?, String::new());
            spelt(texts(&plain, &mut inner)?.into_iter().map(Some), scratch, String::push_str)
        }
        DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..) => {
            let lists: Vec<Option<ArrayRef>> = match array.data_type() {
                DataType::List(_) => array.as_list::<i32>().iter().collect(),
                DataType::LargeList(_) => array.as_list::<i64>().iter().collect(),
                _ => array.as_fixed_size_list().iter().collect(),
            };
            let join = |list: ArrayRef| Ok(texts(&list, &mut String::new())?.join("|"));
            let joined = lists.into_iter().map(|list| list.map(join).transpose());
            let joined = joined.collect::<Result<Vec<_>, String>>()?;
            spelt(joined.iter().map(Option::as_deref), scratch, String::push_str)
        }
        other => return Err(format!("has the type {other}; convert it to text, numbers or times")),
    ))
}

/// The values that a dictionary array's keys stand for.
fn decode(array: &dyn Array) -> Result<ArrayRef, String> {
    let dictionary = array.as_any_dictionary();
    arrow_select::take::take(dictionary.values(), dictionary.keys(), None)
        .map_err(|error| format!("cannot be read: {error}"))
}

fn float<F: zmij::Float + Into<f64>>(text: &mut String, value: F) {
    let wide: f64 = value.into();
    if wide.fract() == 0.0 && wide.abs() <= 2_f64.powi(53) {
        text.push_str(itoa::Buffer::new().format(wide as i64));
    } else if !wide.is_nan() {
        text.push_str(zmij::Buffer::new().format(value));
    }
}

/// Older writers store text as bytes. Other bytes, such as a hash's, are spelt in hexadecimal.
fn binary(text: &mut String, bytes: &[u8]) {
    match str::from_utf8(bytes) {
        Ok(own) => text.push_str(own),
        Err(_) => hexadecimal(text, bytes),
    }
}

fn uuid(text: &mut String, bytes: &[u8]) {
    for (at, pair) in bytes.chunks(2).enumerate() {
        if (2..6).contains(&at) {
            text.push('-');
        }
        hexadecimal(text, pair);
    }
}

fn hexadecimal(text: &mut String, bytes: &[u8]) {
    bytes.iter().for_each(|byte| write!(text, "{byte:02x}").expect("a string has room"));
}

/// A timestamp counts from 1970 UTC whatever zone it is shown in, so the zone can be ignored.
fn instants(array: &dyn Array) -> Option<Vec<Option<i64>>> {
    fn each<T: ArrowPrimitiveType<Native: Into<i64>>>(
        array: &dyn Array,
        scale: impl Fn(i64) -> i64,
    ) -> Vec<Option<i64>> {
        array.as_primitive::<T>().iter().map(|cell| cell.map(|count| scale(count.into()))).collect()
    }
    let times = |unit: i64| move |count: i64| count.saturating_mul(unit);
    Some(match array.data_type() {
        DataType::Timestamp(TimeUnit::Second, _) => {
            each::<TimestampSecondType>(array, times(SECOND))
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            each::<TimestampMillisecondType>(array, times(1000))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            each::<TimestampMicrosecondType>(array, times(1))
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            each::<TimestampNanosecondType>(array, |count| count.div_euclid(1000))
        }
        DataType::Date32 => each::<Date32Type>(array, times(DAY)),
        DataType::Date64 => each::<Date64Type>(array, times(1000)),
        _ => return None,
    })
}
