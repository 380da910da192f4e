//! Writes a log's own rows and columns again, as a training and a test file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use arrow_array::{BooleanArray, RecordBatch, RecordBatchReader};
use arrow_select::filter::filter_record_batch;
use prefrank::settings::Validation;
use prefrank::{Error, Log, Result, Silent, Split};

use crate::cell::trim;
use crate::log::Span;
use crate::names::fold;
use crate::output::text::push_csv_row;
use crate::output::{parquet_writer, write_file};
use crate::source::files::{self, Input};
use crate::source::{Batch, Table};
use crate::{LogReader, Report, check_destination};

/// What [`split_files`] did.
#[derive(Debug)]
pub struct SplitFiles {
    /// How the log was read.
    pub report: Report,
    /// How rows were held out.
    pub by: Validation,
    /// The training file and the test file, each with its number of rows.
    pub files: [(PathBuf, usize); 2],
}

/// Splits an Arrow table. Returns how it was read and split, and the numbers of its training rows
/// and of its test rows, from 0. Rows that the log skips are in neither.
pub fn split_arrow(
    reader: &LogReader,
    batches: impl RecordBatchReader + Send,
    split: &Split,
) -> Result<(Report, Validation, [Vec<u64>; 2])> {
    let (reading, spans) = reader.read_batches(batches)?;
    let (by, held_out, _) = two_sided(split, &reading.log)?;
    let rows = |side| {
        let rows = (0..held_out.len()).filter(|&row| held_out[row] == side);
        rows.map(|row| spans[0].lines.line(row) - 1).collect()
    };
    Ok((reading.report, by, [false, true].map(rows)))
}

/// The method, which rows are held out and how many, unless that is none or all.
fn two_sided(split: &Split, log: &Log) -> Result<(Validation, Vec<bool>, usize)> {
    let (by, held_out) = split.held_out(log)?;
    let test_rows = held_out.iter().filter(|&&held| held).count();
    if test_rows == 0 || test_rows == held_out.len() {
        return Err(Error::Input(format!(
            "a split by `{by}` leaves one side of this log empty; choose another --by or --test-share"
        )));
    }
    Ok((by, held_out, test_rows))
}

/// Writes `train` and `test` files into `folder`: Parquet or JSON Lines if all of the log is, and
/// otherwise text with the first file's delimiter. Rows that the log skips go into neither.
pub fn split_files(
    reader: &LogReader,
    paths: &[impl AsRef<Path>],
    split: &Split,
    folder: &Path,
) -> Result<SplitFiles> {
    let inputs =
        files::inputs(paths)?.into_iter().map(Input::repeatable).collect::<Result<Vec<_>>>()?;
    let (reading, spans) = reader.read_inputs(&inputs)?;
    let (by, held_out, test_rows) = two_sided(split, &reading.log)?;

    let first = &spans[0].head;
    let same_schema = |span: &Span| {
        let fields = |span: &Span| span.head.schema.as_ref().map(|schema| schema.fields().clone());
        span.head.constants.is_empty()
            && fields(span).is_some()
            && fields(span) == fields(&spans[0])
    };
    let is_json = |span: &Span| span.head.constants.is_empty() && span.head.is_json();
    let parts = Parts { reader, inputs: &inputs, spans: &spans, held_out: &held_out };
    let schema = first.schema.clone().filter(|_| spans.iter().all(same_schema));
    let json = spans.iter().all(is_json);
    let extension = if schema.is_some() {
        "parquet"
    } else if json {
        "jsonl"
    } else if first.delimiter == Some(b'\t') {
        "tsv"
    } else {
        "csv"
    };
    let [train, test] = ["train", "test"].map(|name| folder.join(format!("{name}.{extension}")));
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    [&train, &test].into_iter().try_for_each(|path| check_destination(path, paths))?;
    write_file(&train, |train| {
        let both = write_file(&test, |test| match schema {
            Some(schema) => {
                let [train, test]: [&mut (dyn Write + Send); 2] = [train, test];
                let mut writers =
                    [parquet_writer(train, schema.clone())?, parquet_writer(test, schema)?];
                parts.each(
                    |_, batch, rows| select(batch, rows),
                    |side, rows| Ok(writers[side].write(&rows)?),
                )?;
                writers.into_iter().try_for_each(|writer| Ok(writer.close().map(drop)?))
            }
            None if json => parts.write_text([train, test], Vec::new(), |_, batch, rows| {
                let objects = batch.cells.objects().expect("all tables are JSON");
                Ok(rows.iter().flat_map(|&row| [objects[row], "\n"]).collect::<String>().into())
            }),
            None => parts.write_csv([train, test]),
        });
        both.map_err(io::Error::other)
    })?;
    let files = [(train, held_out.len() - test_rows), (test, test_rows)];
    Ok(SplitFiles { report: reading.report, by, files })
}

/// The tables of a log, to be read once more and parted.
struct Parts<'a> {
    reader: &'a LogReader<'a>,
    inputs: &'a [Input],
    spans: &'a [Span],
    held_out: &'a [bool],
}

impl Parts<'_> {
    /// Hands `write` what `pick` makes of each batch's training rows (side 0) and test rows.
    fn each<T: Send>(
        &self,
        pick: impl Fn(usize, &Batch, &[usize]) -> Result<T> + Sync,
        mut write: impl FnMut(usize, T) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let tables = self.inputs.iter().filter_map(|input| self.reader.open(input).transpose());
        let part = |(number, (table, span)): (usize, (Result<Table>, &Span))| {
            let held_out = &self.held_out[span.first..][..span.rows];
            let work = |batch: &Batch| {
                let mut sides = [Vec::new(), Vec::new()];
                for row in 0..batch.cells.rows() {
                    if let Some(&held) =
                        span.lines.row(batch.lines.line(row)).and_then(|at| held_out.get(at))
                    {
                        sides[usize::from(held)].push(row);
                    }
                }
                Ok([pick(number, batch, &sides[0])?, pick(number, batch, &sides[1])?])
            };
            let all: Vec<usize> = (0..span.head.names.len()).collect();
            table?.scan(&all, &Silent, &work, |picked| {
                let written =
                    picked.into_iter().enumerate().try_for_each(|(side, rows)| write(side, rows));
                written.map_err(Error::at("the split files"))
            })
        };
        tables.zip(self.spans).enumerate().try_for_each(part).map_err(io::Error::other)
    }

    fn write_text(
        &self,
        mut files: [&mut (dyn Write + Send); 2],
        header: Vec<u8>,
        spell: impl Fn(usize, &Batch, &[usize]) -> Result<Vec<u8>> + Sync,
    ) -> io::Result<()> {
        files.iter_mut().try_for_each(|file| file.write_all(&header))?;
        self.each(spell, |side, text| files[side].write_all(&text))
    }

    /// Writes every column of any table. Columns that took one role are one, whatever their names.
    fn write_csv(&self, files: [&mut (dyn Write + Send); 2]) -> io::Result<()> {
        let first = &self.spans[0];
        let mut names = first.head.names.clone();
        let mut layouts = Vec::new();
        for span in self.spans {
            let mut layout = vec![None; names.len()];
            span.shared_roles(first).for_each(|(own, firsts)| layout[firsts] = Some(own));
            for (own, name) in span.head.names.iter().enumerate() {
                if !layout.contains(&Some(own)) {
                    match (0..names.len())
                        .find(|&at| layout[at].is_none() && fold(&names[at]) == fold(name))
                    {
                        Some(at) => layout[at] = Some(own),
                        None => {
                            layout.push(Some(own));
                            names.push(name.clone());
                        }
                    }
                }
            }
            layouts.push(layout);
        }
        layouts.iter_mut().for_each(|layout| layout.resize(names.len(), None));
        // The flags that read the log must read these files too. So the delimiter stays, and a
        // byte-order mark overrules --encoding.
        let delimiter = first.head.delimiter.unwrap_or(b',');
        let mut header = Vec::from(if self.reader.transcodes() { "\u{feff}" } else { "" });
        if !first.head.headerless {
            push_csv_row(&mut header, names.iter().map(String::as_str), delimiter);
        }
        self.write_text(files, header, |table, batch, rows| {
            let mut scratches = vec![String::new(); names.len()];
            let columns = layouts[table].iter().zip(&mut scratches);
            let columns =
                columns.map(|(own, scratch)| own.map(|own| batch.texts(own, scratch)).transpose());
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let mut text = Vec::new();
            for &row in rows {
                let cells =
                    columns.iter().map(|cells| cells.as_ref().map_or("", |cells| trim(cells[row])));
                push_csv_row(&mut text, cells, delimiter);
            }
            Ok(text)
        })
    }
}

fn select(batch: &Batch, rows: &[usize]) -> Result<RecordBatch> {
    let mut wanted = vec![false; batch.cells.rows()];
    rows.iter().for_each(|&row| wanted[row] = true);
    let all = batch.cells.arrow().expect("all tables have a schema");
    filter_record_batch(all, &BooleanArray::from(wanted))
        .map_err(|error| batch.head.origin.error(error))
}
