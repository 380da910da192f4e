//! A text file as people save it gives the clean file's log.

use super::*;

#[test]
fn the_clean_file_has_the_right_values() {
    let log = read(CLEAN);
    assert_eq!(cells(&log.users), ["17850", "17850", "12"]);
    assert_eq!(cells(&log.items), ["007", "Zoë", "7"]);
    let seconds = [1_772_616_600, 1_773_493_200, 1_767_312_000];
    assert_eq!(log.times, Some(seconds.map(|second| second * 1_000_000).into()));
    assert_eq!((log.grades.as_deref(), log.rated), (Some(&[4.5, 0.0, 5.0][..]), true));
}

#[test]
fn dialects_leave_no_trace() {
    let lines = |edit: &dyn Fn(usize, &str) -> String| -> String {
        CLEAN.lines().enumerate().map(|(at, line)| edit(at, line) + "\n").collect()
    };
    let dates = |[a, b, c]: [&str; 3]| {
        let text = CLEAN.replace("2026-03-04 09:30:00", a).replace("2026-03-14 13:00:00", b);
        text.replace("2026-01-02 00:00:00", c)
    };
    let index = |at: usize| if at == 0 { String::new() } else { at.to_string() };
    for text in [
        CLEAN.replace(',', ";").replace("4.5", "4,5"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n\n  \n,,,,\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("17850", "17850.0").replace("4.5", "\"4,5\""),
        CLEAN.replace("4.5", "４．５"),
        CLEAN.replace("user,item,time,rating", "Customer ID,movieId,TIMESTAMP (UTC),Rating"),
        CLEAN.replace("time", "date,time").replace(' ', ","),
        format!("\u{feff}{CLEAN}"),
        lines(&|at, line| {
            format!("|{}|{}", line.replace(',', "|"), ["\n|---|:--|--:|---|", ""][at.min(1)])
        }),
        CLEAN.replacen('\n', "\n----,----,----,------\n", 1),
        format!("sep=,\n{CLEAN}"),
        format!("Stays, by guest,,\nUser:,ann\n\n{CLEAN}Total,14,,10.5\n"),
        format!("```csv\n{CLEAN}```\n"),
        CLEAN.replace("12,7", "user,item,time,rating\n12,7"),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        lines(&|_, line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        lines(&|at, line| format!("{},{line}", index(at))),
        lines(&|at, line| format!("{},{line}", index(at)))[1..].to_owned(),
        lines(&|at, line| format!("{line},\"note {at}, \"\"on\"\"\ntwo lines\",5\" disk")),
        dates(["04/03/2026 09:30", "14/03/2026 13:00", "02/01/2026"]),
        dates(["3/4/26 9:30 AM", "3/14/26 1:00 PM", "1/2/26"]),
        dates(["4 Mar 2026 09:30", "2026-03-14T15:00+02:00", "\"January 2, 2026\""]),
        dates(["1772616600", "1773493200.0", "1767312000"]),
        dates(["1772616600000", "1773493200000", "1767312000000"]),
    ] {
        let log = read_with(&LogReader::new(), &text).map(|reading| reading.log);
        assert_eq!(log.map_err(|error| error.to_string()), Ok(read(CLEAN)), "{text}");
    }
}

#[test]
fn encodings_and_missing_headers_leave_no_trace() {
    let utf16 = format!("\u{feff}{CLEAN}");
    assert_eq!(
        read(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        read(CLEAN)
    );
    let latin: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert_refused(read_with(&LogReader::new(), &latin), &["line 3", "`encoding`"]);
    assert_eq!(
        read_with(&reader("{}", r#"{"encoding": "latin-1"}"#), latin).unwrap().log,
        read(CLEAN)
    );

    let numbered = reader(r#"{"user_col": "1", "item_col": "2"}"#, r#"{"no_header": true}"#);
    let log = read_with(&numbered, "a 5\nb 6\n").unwrap().log;
    assert_eq!(log, read("user,item\na,5\nb,6"));
}

#[test]
fn ids_are_exact() {
    let ids = [
        "007",
        "7",
        "NA",
        "Null",
        "1.10",
        "12E5",
        "-Xb3",
        "12345678901234567890",
        "12345678901234567891",
    ];
    let rows: String = ids.iter().map(|id| format!("{id},{id}\n")).collect();
    let log = read(format!("user,item\n{rows}"));
    assert_eq!((cells(&log.users), cells(&log.items)), (ids.into(), ids.into()));
}

#[test]
fn a_long_file_is_the_same_on_any_number_of_threads() {
    let item = |row: u32| match row % 4 {
        0 => (row % 977).to_string(),
        1 => format!("a long name of an item, number {}", row % 1013),
        2 if row > 20_000 => format!("two\nlines {}", row % 7),
        _ => format!("i{row}"),
    };
    let cell = |text: String| if text.contains([',', '\n']) { format!("\"{text}\"") } else { text };
    let rows = (0..40_000).map(|row| format!("{},{},{row}\n", row / 9, cell(item(row))));
    let text = format!("user,item,time\n{}", rows.collect::<String>());
    let expected =
        Log::from_pairs((0..40_000).map(|row| ((row / 9).to_string(), item(row)))).unwrap();
    for threads in [1, 5] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let log = read(&text);
            assert!(log.users == expected.users && log.items == expected.items);
            assert!(log.times.iter().flatten().copied().eq((0..40_000).map(|row| row * 1_000_000)));
            let line = format!("line {},", text.lines().count() + 1);
            assert_refused(read_with(&LogReader::new(), format!("{text}1,2,soon\n")), &[&line]);
        });
    }
}
