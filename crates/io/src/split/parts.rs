//! Writes a log's own rows and columns again, as a training and a test file.

use std::io::{self, Write};

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::filter::filter_record_batch;
use prefrank::{Error, Result, Silent};

use crate::LogReader;
use crate::cell::trim;
use crate::log::Span;
use crate::names::fold;
use crate::output::parquet_writer;
use crate::output::text::push_csv_row;
use crate::source::files::Input;
use crate::source::{Batch, Table};

/// The tables of a log, to be read once more and parted.
pub(super) struct Parts<'a> {
    pub(super) reader: &'a LogReader<'a>,
    pub(super) inputs: &'a [Input],
    pub(super) spans: &'a [Span],
    pub(super) held_out: &'a [bool],
}

impl Parts<'_> {
    pub(super) fn extension(&self) -> &'static str {
        match self.spans[0].head.delimiter {
            _ if self.schema().is_some() => "parquet",
            _ if self.is_json() => "jsonl",
            Some(b'\t') => "tsv",
            _ => "csv",
        }
    }

    /// Writes the training rows and the test rows.
    pub(super) fn write(&self, files: [&mut (dyn Write + Send); 2]) -> io::Result<()> {
        if let Some(schema) = self.schema() {
            let [train, test] = files.map(|file| parquet_writer(file, schema.clone()));
            let mut writers = [train?, test?];
            let pick = |_, batch: &Batch, rows: &[usize]| select(batch, rows);
            self.each(pick, |side, rows| Ok(writers[side].write(&rows)?))?;
            writers.into_iter().try_for_each(|writer| Ok(writer.close().map(drop)?))
        } else if self.is_json() {
            self.write_text(files, Vec::new(), |_, batch, rows| {
                let objects = batch.cells.objects().expect("all tables are JSON");
                Ok(rows.iter().flat_map(|&row| [objects[row], "\n"]).collect::<String>().into())
            })
        } else {
            self.write_csv(files)
        }
    }

    /// The types of the columns, if all tables have the same.
    fn schema(&self) -> Option<&SchemaRef> {
        let first = self.spans[0].head.schema.as_ref()?;
        let same = |Span { head, .. }: &Span| {
            head.constants.is_empty()
                && head.schema.as_ref().is_some_and(|own| own.fields() == first.fields())
        };
        self.spans.iter().all(same).then_some(first)
    }

    fn is_json(&self) -> bool {
        self.spans.iter().all(|span| span.head.constants.is_empty() && span.head.is_json())
    }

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
        let lengthened = |text: Vec<u8>| match &first.head.long_delimiter {
            Some(long) => {
                text.split(|&byte| byte == delimiter).collect::<Vec<_>>().join(long.as_bytes())
            }
            None => text,
        };
        let mut header = Vec::from(if self.reader.transcodes() { "\u{feff}" } else { "" });
        if !first.head.headerless {
            push_csv_row(&mut header, names.iter().map(String::as_str), delimiter);
        }
        self.write_text(files, lengthened(header), |table, batch, rows| {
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
            Ok(lengthened(text))
        })
    }
}

fn select(batch: &Batch, rows: &[usize]) -> Result<RecordBatch> {
    let mut wanted = vec![false; batch.cells.rows()];
    rows.iter().for_each(|&row| wanted[row] = true);
    let all = batch.cells.arrow().expect("all tables have a schema");
    filter_record_batch(all, &BooleanArray::from(wanted))
        .map_err(|error| batch.head.origin.error(error.to_string()))
}
