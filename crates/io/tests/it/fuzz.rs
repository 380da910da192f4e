//! Seeded random input: it is read or refused, and never panics.

use prefrank_io::Frame;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const JSON: &str = r#"[{"user": 1, "item": "a\"", "time": NaN}, {"item": "b", "user": "é", "a": {"b": {"c": [1]}}}]"#;
const TIME_PARTS: &str = "([0-9]{1,4}|[0-9]{9,20}|[-/.:, TZ+(\\[年é−]|Mar|th|pm|UTC|e\\+)";
const TIME_FORMATS: [&str; 6] = ["day-first", "month-first", "ms", "ns", "excel", "%d.%m.%Y %z"];

fn time(cell: &str, format: Option<&str>) -> Result<i64> {
    let frame = Frame::new().text("user", ["u"]).text("item", ["a"]).text("time", [cell]);
    let dialect = Dialect { time_format: format.map(String::from), ..Dialect::default() };
    Ok(LogReader::new().dialect(dialect).read_frame(&frame)?.log.time(0))
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn edited_files_give_whole_rows_or_a_message(
        json: bool,
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..3_usize, "[\",;\t\r\n '\\\\\\[\\]{}é0:\u{0}-]{0,3}"),
            1..6,
        ),
    ) {
        let mut bytes = Vec::from(if json { JSON } else { CLEAN });
        for (at, length, text) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), text.bytes());
        }
        let folder = Folder::new();
        let file = folder.file("log", &bytes);
        match LogReader::new().read_files(&[&file]) {
            Ok(Reading { log, .. }) => prop_assert!(!cells(&log.items).contains(&"")),
            Err(error) => prop_assert!(error.to_string().contains("log"), "{error}"),
        }
        if let Ok((table, _)) = AttributeReader::items(&Default::default()).read_file(&file) {
            prop_assert!(!table.ids().is_empty());
        }
    }

    #[test]
    fn any_time_is_read_or_refused_by_column(
        parts in prop::collection::vec(TIME_PARTS, 1..12),
        start in "|2026-03-14|2026-03-14 13:30|14 Mar",
    ) {
        for format in TIME_FORMATS.map(Some).into_iter().chain([None]) {
            if let Err(error) = time(&(start.clone() + &parts.concat()), format) {
                prop_assert!(error.to_string().contains("column \"time\""), "{error}");
            }
        }
    }

    #[test]
    fn a_written_time_is_read_back(second in 200_000_000..3_000_000_000_i64, quarters in -48..56) {
        let zone = jiff::tz::Offset::from_seconds(900 * quarters).unwrap().to_time_zone();
        let local = jiff::Timestamp::from_second(second).unwrap().to_zoned_datetime(zone);
        let patterns =
            ["%FT%T%:z", "%a, %d %b %Y %T %z", "%B %-d, %Y %-I:%M:%S %p %z", "%s", "%s000"];
        for pattern in patterns {
            let cell = local.strftime(pattern).to_string();
            prop_assert_eq!(time(&cell, None).unwrap(), second * 1_000_000, "{}", cell);
        }
    }
}
