//! Results, and the files of a split.

use std::fs;

use prefrank::settings::Validation;
use prefrank::{Error, Split};
use prefrank_io::{Format, Frame, Output, SplitOptions, split_files};

use super::*;

const IDS: [&str; 7] = ["=1+1", "'=x", "@SUM(A1)", "-Xb3", "a,\"b\"\nc", "a;=b", "007"];

fn written(format: Format, frames: &[Frame]) -> Vec<u8> {
    let folder = Folder::new();
    let output = Output { file: Some(folder.path("out")), format: Some(format) };
    output.write(frames.iter().cloned().map(Ok)).unwrap();
    fs::read(folder.path("out")).unwrap()
}

#[test]
fn ids_come_back_from_every_format() {
    let frame =
        |ids: &[&'static str]| Frame::new().text("user", ids.to_vec()).text("item", ids.to_vec());
    let frames = [frame(&[]), frame(&IDS[..2]), frame(&IDS[2..])];
    for format in [Format::Csv, Format::Tsv, Format::Jsonl, Format::Parquet] {
        assert_eq!(cells(&read(written(format, &frames)).items), IDS, "{format:?}");
    }
    let csv = String::from_utf8(written(Format::Csv, &frames)).unwrap();
    assert!(csv.starts_with("user,item\n'=1+1,'=1+1\n''=x,''=x\n'@SUM(A1),'@SUM(A1)\n-Xb3,-Xb3\n"));
    let json: Vec<serde_json::Value> =
        serde_json::from_slice(&written(Format::Json, &frames)).unwrap();
    assert!(json.iter().map(|row| &row["item"]).eq(IDS));
    assert_eq!(written(Format::Csv, &frames[..1]), b"user,item\n");
    assert_eq!(written(Format::Json, &frames[..1]), b"[]\n");
}

#[test]
fn numbers_are_short_and_tables_are_aligned_and_harmless() {
    let frame = Frame::new().text("id", ["東京", "\x1b[2J"]).integer("rank", [1, 10]);
    let frame = [frame.single("score", [0.1, f32::NAN])];
    let text = |format| String::from_utf8(written(format, &frame)).unwrap();
    assert!(text(Format::Csv).starts_with("id,rank,score\n東京,1,0.1\n"));
    assert!(text(Format::Jsonl).ends_with("\"rank\":10,\"score\":null}\n"));
    assert_eq!(
        text(Format::Table),
        "id         rank   score\n東京          1  0.1000\n\\u{1b}[2J    10\n"
    );
}

#[test]
fn a_failure_midway_leaves_the_old_file() {
    let folder = Folder::new();
    let path = folder.file("out.csv", "old");
    let frames = [Ok(Frame::new().text("id", ["a"])), Err(Error::Interrupted)];
    assert!(matches!(Output::to_file(&path).write(frames), Err(Error::Interrupted)));
    assert_eq!(fs::read(path).unwrap(), b"old");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_split_keeps_rows_columns_and_format() {
    let folder = Folder::new();
    let by_time = SplitOptions { by: Some(Validation::Time), test_share: Some(0.5), seed: None };
    let halves = Split { by: by_time.by, share: 0.5, ..Split::default() };
    let split = |reader: &LogReader, files: &[&[u8]]| {
        let paths: Vec<_> =
            (0..).zip(files).map(|(at, bytes)| folder.file(&at.to_string(), bytes)).collect();
        let files = split_files(reader, &paths, &by_time, &folder.path("out")).unwrap().files;
        let read =
            files.each_ref().map(|(path, _)| reader.read_files(&[path]).unwrap().log.users.clone());
        let (train, test) = halves.apply(&reader.read_files(&paths).unwrap().log).unwrap();
        assert_eq!(read, [train.users.clone(), test.users.clone()]);
        files.map(|(path, _)| path)
    };
    let usual = LogReader::new();
    let one = b"Title\nUser;Item;Time;Note\n1.0;a;4;\"x;\ny\"\n;b;1;\n\n2;b;1;3,5\n";
    let texts = split(&usual, &[one, b"timestamp,item_id,user_id,n\n2,c,3,7\n3,d,4,8"])
        .map(fs::read_to_string);
    assert_eq!(
        texts.map(Result::unwrap),
        [
            "User;Item;Time;Note;n\n2;b;1;\"3,5\";\n3;c;2;;7\n",
            "User;Item;Time;Note;n\n1.0;a;4;\"x;\ny\";\n4;d;3;;8\n"
        ]
    );
    let json = "{\"user\": 1, \"item\": 2, \"time\": 3, \"x\": [{}]}\n";
    let [train, _] = split(&usual, &[json.as_bytes(), json.replace('3', "4").as_bytes()]);
    assert_eq!(fs::read_to_string(train).unwrap(), json);
    assert!(split(&usual, &[&formats::parquet()])[1].ends_with("test.parquet"));
    let bare = reader(
        r#"{"time_col": "3"}"#,
        r#"{"no_header": true, "encoding": "latin1", "delimiter": ":"}"#,
    );
    split(&bare, &[b"\xe9:a:1\n\xe8:b:2\n"]);
}
