//! Every format gives the log that CSV gives.

use std::io::{Cursor, Write};
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_schema::DataType;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::*;

const JSON: &str = r#"{"item": "007", "user": 17850.0, "time": "2026-03-04T09:30:00Z", "rating": 4.5}

{"user": 17850, "item": "Zo\u00eb", "time": 1773493200, "rating": "1", "page": {"tags": [1]}}
{"user": null, "item": "NaN", "time": NaN}
{"user": "12", "item": 7, "rating": 5, "time": "2026-01-02"}"#;

fn batch() -> RecordBatch {
    let items: DictionaryArray<Int8Type> = ["007", "Zoë", "7", "7"].into_iter().collect();
    let times = [Some(1_772_616_600_000), Some(1_773_493_200_000), None, Some(1_767_312_000_000)];
    let times = TimestampMillisecondArray::from(times.to_vec()).with_timezone("+09:00");
    let columns: [(&str, ArrayRef); 4] = [
        ("user", Arc::new(Float64Array::from(vec![17850.0, 17850.0, f64::NAN, 12.0]))),
        ("item", Arc::new(items)),
        ("time", Arc::new(times)),
        ("rating", Arc::new(StringViewArray::from(vec!["4.5", "1", "?", "5"]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn parquet() -> Vec<u8> {
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch().schema(), Some(groups)).unwrap();
    writer.write(&batch()).unwrap();
    writer.into_inner().unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A workbook whose sheets hold these rows, from cell B2. A cell that starts with `@` is a date.
pub fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: String| {
        let packed = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Deflated);
        zip.start_file(name, packed).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    for (n, sheet) in sheets.iter().enumerate() {
        names += &format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{n}" Type="{kinds}/worksheet" Target="worksheets/{n}.xml"/>"#
        );
        let rows = sheet.lines().zip(2..).map(|(line, row)| {
            let cells =
                line.split(',').zip('B'..).map(|(cell, column)| match cell.strip_prefix('@') {
                    Some(days) => format!(r#"<c r="{column}{row}" s="1"><v>{days}</v></c>"#),
                    None if cell.parse::<f64>().is_ok() && cell != "007" => {
                        format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#)
                    }
                    None => {
                        format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#)
                    }
                });
            format!(r#"<row r="{row}">{}</row>"#, cells.collect::<String>())
        });
        let rows: String = rows.collect();
        add(
            &format!("xl/worksheets/{n}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    let book =
        format!(r#"<Relationship Id="b" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>"#);
    add("_rels/.rels", format!("<Relationships>{book}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{kinds}"><sheets>{names}</sheets></workbook>"#),
    );
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    add("xl/styles.xml", styles.into());
    zip.finish().unwrap().into_inner()
}

#[test]
fn files_are_told_by_their_bytes() {
    let sheet = CLEAN.replace("2026-03-04 09:30:00", "@46085.395833333336");
    let (first, second) = CLEAN.split_at(30);
    for bytes in [
        JSON.into(),
        gzip(JSON),
        format!("[\r\n{}\n]\n", JSON.replace("}\n", "},\n").replace(", ", ",\n  ")).into(),
        [gzip(first), gzip(second)].concat(),
        zstd::encode_all(CLEAN.as_bytes(), 1).unwrap(),
        parquet(),
        gzip(parquet()),
        workbook(&["Read me", &sheet]),
        workbook(&[&sheet.replace("4.5", "4.5,,a note beside the table")]),
    ] {
        assert_eq!(read(bytes), read(CLEAN));
    }
}

#[test]
fn arrow_batches_report_their_id_types() {
    let batches = [batch().slice(0, 1), batch().slice(1, 0), batch().slice(1, 3)].map(Ok);
    let batches = RecordBatchIterator::new(batches, batch().schema());
    let Reading { log, report } = LogReader::new().read_arrow(batches).unwrap();
    assert_eq!((log, report.skipped), (read(CLEAN), 1));
    assert_eq!(report.user_type, Some(DataType::Float64));
    assert!(matches!(report.item_type, Some(DataType::Dictionary(..))));
}

#[test]
fn a_key_may_first_come_late_and_long_numbers_stay_whole() {
    let early = "{\"user\": 12345678901234567890123, \"item\": 1}\n".repeat(9000);
    let log = read(early + r#"{"user": 1, "item": 1, "list": "a"}"#);
    assert_eq!(log.users.get(0), Some("12345678901234567890123"));
    assert_eq!([0, 9000].map(|row| log.lists.as_ref().unwrap().get(row)), [None, Some("a")]);
}

#[test]
fn a_folder_is_one_log_and_its_partitions_are_columns() {
    let folder = Folder::new();
    folder.file("event=book/part-0.csv.gz", gzip("Item ID;User ID\nb;u\n"));
    folder.file("event=click/a.jsonl", r#"{"user": "v", "item": "c"}"#);
    folder.file("event=click/b.csv", "");
    for other in ["_SUCCESS", ".a.csv", "README.txt", "model.prefrank"] {
        folder.file(other, "no data");
    }
    let read_all = || LogReader::new().read_files(&[folder.path("")]);
    assert_eq!(read_all().unwrap().log, read("user,item,event\nu,b,book\nv,c,click"));
    folder.file("z.csv", "user,item\nw,d");
    assert_refused(read_all(), &["z.csv", "\"event\"", "same roles"]);
}

#[test]
fn damaged_and_unclear_files_are_refused() {
    let refused = |bytes: &[u8], words| assert_refused(read_with(&LogReader::new(), bytes), words);
    let (packed, columns, book) = (gzip(CLEAN), parquet(), workbook(&[CLEAN, CLEAN]));
    refused(&packed[..packed.len() - 9], &["log.txt"]);
    refused(&columns[..columns.len() - 9], &["Parquet"]);
    refused(&book[..book.len() - 40], &["xlsx"]);
    refused(&book, &["\"S0\"", "`sheet`"]);
    refused(format!("// exported\n{JSON}").as_bytes(), &["line 1", "JSON Lines"]);
    refused(b"[{\"user\": 1, \"item\": 2},", &["cut short"]);
    refused(b"[{\"user\": 1, \"item\": 2},\n\n3]", &["object 2", "array of objects"]);
    refused(b"ARROW1\0\0", &["Feather"]);
    refused(&workbook(&[&"x".repeat(17 << 20)]), &["100 times its size"]);
    let squeezed = zstd::encode_all(CLEAN.as_bytes(), 1).unwrap();
    refused(&squeezed[..squeezed.len() - 4], &["log.txt"]);
    assert_eq!(read_with(&reader("{}", r#"{"sheet": "s1"}"#), book).unwrap().log, read(CLEAN));
}

#[test]
fn no_flipped_byte_of_a_parquet_file_panics() {
    let (folder, whole) = (Folder::new(), parquet());
    let refused = (4..whole.len()).filter(|&at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        LogReader::new().read_files(&[folder.file("log", bytes)]).is_err()
    });
    assert!(refused.count() > whole.len() / 4);
}
