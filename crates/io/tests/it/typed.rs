//! Nested and typed values mean what their text does.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::Field;
use parquet::basic::Compression;
use parquet::data_type::{FixedLenByteArrayType, Int96, Int96Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::*;

fn texts(cells: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(cells.to_vec()))
}

fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let packed =
        WriterProperties::builder().set_compression(Compression::BROTLI(Default::default()));
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(packed.build()))
            .unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn dotted_names_reach_nested_fields() {
    let json = r#"{"user": {"id": "u", "visit": 1}, "props": {"product_id": "a", "at": {"shelf": "s"}}}
{"user": null, "props": {"product_id": "b"}}"#;
    let nested = |name: &str, cells: &[&str], present: [bool; 2]| -> ArrayRef {
        let field = Field::new(name, arrow_schema::DataType::Utf8, true);
        Arc::new(StructArray::new(
            vec![field].into(),
            vec![texts(cells)],
            Some(present.to_vec().into()),
        ))
    };
    let columns = vec![
        ("props", nested("product_id", &["a", "b"], [true; 2])),
        ("user", nested("id", &["u", "left over"], [true, false])),
    ];
    let expected = read("user,item\nu,a\n");
    assert_eq!(read(json), expected);
    assert_eq!(read(parquet(columns.clone())), expected);
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let batches = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    assert_eq!(LogReader::new().read_arrow(batches).unwrap().log, expected);
    let shelves = read_with(&reader(r#"{"item_col": "props.at.shelf"}"#, "{}"), json);
    assert_eq!(cells(&shelves.unwrap().log.items), ["s"]);
}

#[test]
fn no_object_list_or_rounded_number_is_an_id() {
    let floats =
        vec![("user", texts(&["u"])), ("item", Arc::new(Float32Array::from(vec![3e7])) as _)];
    for (bytes, word) in [
        (
            r#"{"user": 1, "item": 2}
{"user": 1, "item": {"x": 2}}"#
                .into(),
            "objects",
        ),
        (r#"{"user": 1, "item": [2, 3]}"#.into(), "lists"),
        (parquet(floats), "rounded"),
        (formats::workbook(&["user,item\n1234567890123456789,a"]), "rounded"),
        (formats::workbook(&["user,item\nu,#N/A"]), "spreadsheet's error"),
    ] {
        assert_refused(read_with(&LogReader::new(), bytes), &[word]);
    }
}

#[test]
fn a_table_is_read_around_a_column_that_has_no_cells() {
    let table = items(r#"{"item": "a", "size": {"cm": 3}, "offers": [{"shop": 1}]}"#).unwrap();
    assert_eq!((table.columns().len(), table.cell("a", "size_cm")), (1, Some("3")));
}

#[test]
fn a_date_and_a_time_of_day_are_one_time() {
    let log = read(parquet(vec![
        ("user", texts(&["u"])),
        ("item", texts(&["a"])),
        ("date", Arc::new(Date32Array::from(vec![2]))),
        ("time", Arc::new(Time64MicrosecondArray::from(vec![1_500_000]))),
    ]));
    assert_eq!(log.time(0), 2 * 86_400_000_000 + 1_500_000);
}

pub const UUID: &str = "30313233-3435-3637-3839-616263646566";

/// One row as Spark and DuckDB write it, with no Arrow schema: [`UUID`]s and the last day of 9999.
pub fn warehouse_file() -> Vec<u8> {
    let schema = "message m { required fixed_len_byte_array(16) item (UUID);
        required fixed_len_byte_array(16) user (UUID); required int96 until; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for _ in 0..2 {
        let (mut column, id) =
            (group.next_column().unwrap().unwrap(), b"0123456789abcdef".to_vec());
        column.typed::<FixedLenByteArrayType>().write_batch(&[id.into()], None, None).unwrap();
        column.close().unwrap();
    }
    let mut column = group.next_column().unwrap().unwrap();
    column
        .typed::<Int96Type>()
        .write_batch(&[Int96::from(vec![0, 0, 5_373_484])], None, None)
        .unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn uuids_and_far_dates_have_their_usual_spelling() {
    let folder = Folder::new();
    let file = folder.file("items", warehouse_file());
    let table = AttributeReader::items(&Default::default()).read_file(file).unwrap().0;
    assert_eq!(table.cell(UUID, "until"), Some("9999-12-31"));
}
