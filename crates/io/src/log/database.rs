//! Rows of a database, as a Parquet file that lasts as long as it is needed. They are then read,
//! and split, as an export of them would be.

use std::fs::File;
use std::io;

use parquet::arrow::ArrowWriter;
use prefrank::log::Labels;
use prefrank::{Error, Log, Result};
use prefrank_store::{Address, Selection, read_table};

use crate::Frame;
use crate::output::parquet_writer;
use crate::source::arrow::BATCH_ROWS;
use crate::source::files::Input;

/// The rows of `selection`, all as text.
pub(super) fn copy_of_table(address: &Address, selection: Selection) -> Result<Input> {
    Input::written(address.to_string(), |file| {
        let mut copy = ParquetCopy { file, writer: None };
        let (mut names, mut cells) = (Vec::<String>::new(), Vec::<String>::new());
        let mut flush = |names: &[String], cells: &mut Vec<String>| {
            let column = |at: usize| cells.iter().skip(at).step_by(names.len()).map(String::as_str);
            let columns = names.iter().enumerate();
            copy.add(
                &columns.fold(Frame::new(), |frame, (at, name)| frame.text(name, column(at))),
            )?;
            cells.clear();
            Ok(())
        };
        read_table(address, selection, |row| {
            if names.is_empty() { &mut names } else { &mut cells }
                .extend(row.iter().map(|&it| it.into()));
            if cells.len() < BATCH_ROWS * names.len() { Ok(()) } else { flush(&names, &mut cells) }
        })?;
        flush(&names, &mut cells)?;
        copy.finish()
    })
}

/// The log of an event store, under the usual names of its roles.
pub(super) fn copy_of_log(address: &Address, log: &Log) -> Result<Input> {
    fn texts(labels: &Labels) -> impl Iterator<Item = &str> {
        (0..labels.codes().len()).map(|row| labels.get(row).unwrap_or_default())
    }
    let mut frame = Frame::new().text("user", texts(&log.users)).text("item", texts(&log.items));
    frame = frame.double("time", (0..log.len()).map(|row| log.time(row) as f64 / 1e6));
    let attributes = log.context.iter().chain(&log.features).chain(&log.intent);
    let marks = [("session", &log.sessions), ("list", &log.lists)];
    let marks = marks.into_iter().filter_map(|(name, labels)| Some((name, labels.as_ref()?)));
    for (name, labels) in marks.chain(attributes.map(|it| (it.name.as_str(), &it.values))) {
        frame = if frame.has(name) { frame } else { frame.text(name, texts(labels)) };
    }
    for (name, numbers) in [
        ("grade", &log.grades),
        ("weight", &log.weights),
        ("quantity", &log.quantities),
        ("position", &log.positions),
        ("propensity", &log.propensities),
        ("slot_probability", &log.slot_probabilities),
    ] {
        frame = numbers.iter().fold(frame, |frame, all| frame.single(name, all.iter().copied()));
    }
    Input::written(address.to_string(), |file| {
        let mut copy = ParquetCopy { file, writer: None };
        copy.add(&frame).and_then(|()| copy.finish())
    })
}

struct ParquetCopy<'f> {
    file: &'f File,
    writer: Option<ArrowWriter<&'f File>>,
}

impl ParquetCopy<'_> {
    fn add(&mut self, frame: &Frame) -> Result<()> {
        let batch = frame.to_arrow();
        let mut write = || -> io::Result<()> {
            let writer =
                self.writer.take().map_or_else(|| parquet_writer(self.file, batch.schema()), Ok)?;
            Ok(self.writer.insert(writer).write(&batch)?)
        };
        write().map_err(Error::at(std::env::temp_dir()))
    }

    fn finish(self) -> Result<()> {
        let closed = self.writer.map(ArrowWriter::close).transpose().map_err(io::Error::from);
        closed.map(drop).map_err(Error::at(std::env::temp_dir()))
    }
}
