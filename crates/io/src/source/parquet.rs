//! Parquet: row groups are decoded in parallel, and only the wanted columns.

use std::fs::File;

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use prefrank::{Error, Result};

use super::arrow::{BATCH_ROWS, visit};
use super::pipeline::{
    Sink, {self},
};
use super::stored::Stored;
use super::{Body, Head, Table, Work};

pub(super) struct Parquet {
    file: Stored,
    metadata: ArrowReaderMetadata,
}

pub(super) fn open(file: Stored, name: String) -> Result<Table<'static>> {
    let metadata = ArrowReaderMetadata::load(&file.open()?, Default::default());
    let metadata = metadata.map_err(|error| unreadable(&name, error))?;
    let head = Head::typed(name, metadata.schema().clone())?;
    Ok(Table { head, body: Body::Parquet(Parquet { file, metadata }) })
}

impl Parquet {
    pub(super) fn scan<T: Send>(
        self,
        head: &Head,
        wanted: &[usize],
        work: Work<T>,
        sink: Sink<T>,
    ) -> Result<()> {
        let name = &head.origin.name;
        let mut groups = self.metadata.metadata().row_groups().iter().enumerate();
        let mut line = 1_u64;
        let next = || {
            Ok(groups.next().map(|(number, group)| {
                let after = line.saturating_add(group.num_rows() as u64);
                (number, std::mem::replace(&mut line, after))
            }))
        };
        let read = |(group, mut line): (usize, u64)| {
            // Clones of a `File` share one position, so each thread opens its own.
            let file: File = self.file.open()?;
            let columns =
                ProjectionMask::roots(self.metadata.parquet_schema(), wanted.iter().copied());
            let batches =
                ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
                    .with_row_groups(vec![group])
                    .with_projection(columns)
                    .with_batch_size(BATCH_ROWS)
                    .build();
            let results = batches.map_err(|error| unreadable(name, error))?.map(|batch| {
                let batch = batch.map_err(|error| unreadable(name, error))?;
                let after = line + batch.num_rows() as u64;
                visit(batch, wanted, std::mem::replace(&mut line, after), head, work)
            });
            results.collect()
        };
        pipeline::run(next, read, &mut |results: Vec<T>| {
            results.into_iter().try_for_each(&mut *sink)
        })
    }
}

fn unreadable(name: &str, error: impl std::fmt::Display) -> Error {
    Error::input(format!("{name}: it cannot be read as Parquet: {error}"))
}
