//! Parquet: row groups are decoded in parallel, and only the wanted columns.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{LogicalType, Type};
use parquet::errors::ParquetError;
use prefrank::{Error, Result};

use super::arrow::{BATCH_ROWS, visit};
use super::pipeline::{self, Sink};
use super::stored::Stored;
use super::{Body, Head, SAMPLE_ROWS, Table, Work};

#[derive(Clone)]
pub(super) struct Parquet {
    file: Stored,
    metadata: ArrowReaderMetadata,
    only_start: bool,
}

pub(super) fn open(file: Stored, name: String) -> Result<Table<'static>> {
    let metadata = ArrowReaderMetadata::load(&file.open()?, Default::default());
    let metadata = metadata.and_then(widened).map_err(|error| unreadable(&name, error))?;
    let mut head = Head::typed(name, metadata.schema().clone())?;
    let columns = metadata.parquet_schema().columns().iter();
    for uuids in columns.filter(|column| column.logical_type_ref() == Some(&LogicalType::Uuid)) {
        if let Some(at) = head.names.iter().position(|name| *name == uuids.path().string()) {
            head.leaves[at].is_uuid = true;
        }
    }
    Ok(Table { head, body: Body::Parquet(Parquet { file, metadata, only_start: false }) })
}

/// Spark's INT96 times are read as nanoseconds unless asked otherwise, and those wrap after 2262.
fn widened(metadata: ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ParquetError> {
    fn widen(field: &FieldRef) -> FieldRef {
        let kind = match field.data_type() {
            DataType::Timestamp(TimeUnit::Nanosecond, zone) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(widen).collect()),
            DataType::List(element) => DataType::List(widen(element)),
            other => other.clone(),
        };
        Arc::new(field.as_ref().clone().with_data_type(kind))
    }
    let stored = metadata.parquet_schema();
    let olds =
        (0..stored.num_columns()).filter(|&at| stored.column(at).physical_type() == Type::INT96);
    let roots: Vec<usize> = olds.map(|at| stored.get_column_root_idx(at)).collect();
    if roots.is_empty() {
        return Ok(metadata);
    }
    let fields = metadata.schema().fields().iter().enumerate();
    let fields =
        fields.map(|(at, field)| if roots.contains(&at) { widen(field) } else { field.clone() });
    let schema = Arc::new(Schema::new(fields.collect::<Fields>()));
    ArrowReaderMetadata::try_new(
        metadata.metadata().clone(),
        ArrowReaderOptions::new().with_schema(schema),
    )
}

impl Parquet {
    /// The first rows again.
    pub(super) fn start(&self) -> Self {
        Self { only_start: true, ..self.clone() }
    }

    pub(super) fn scan<T: Send>(
        self,
        head: &Head,
        wanted: &[usize],
        work: Work<T>,
        sink: Sink<T>,
    ) -> Result<()> {
        let name = &head.origin.name;
        let (most, rows) =
            if self.only_start { (1, SAMPLE_ROWS) } else { (usize::MAX, BATCH_ROWS) };
        let mut groups = self.metadata.metadata().row_groups().iter().enumerate().take(most);
        let mut roots: Vec<usize> = wanted.iter().map(|&column| head.leaves[column].root).collect();
        roots.dedup();
        let place = |root| roots.partition_point(|&other| other < root);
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
                ProjectionMask::roots(self.metadata.parquet_schema(), roots.iter().copied());
            let batches =
                ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
                    .with_row_groups(vec![group])
                    .with_projection(columns)
                    .with_batch_size(rows)
                    .build();
            let results =
                batches.map_err(|error| unreadable(name, error))?.take(most).map(|batch| {
                    let batch = batch.map_err(|error| unreadable(name, error))?;
                    let after = line + batch.num_rows() as u64;
                    visit(batch, place, wanted, std::mem::replace(&mut line, after), head, work)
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
