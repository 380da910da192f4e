//! Attribute tables and files of ids.

use prefrank::Fit;
use prefrank_io::IdReader;

use super::*;

#[test]
fn a_table_is_the_same_however_it_is_saved() {
    let clean = items("item,star_rating,tags\n1,3.5,a|b\n2,4,hotel\n").unwrap();
    assert_eq!([clean.cell("1", "tags"), clean.cell("2", "star_rating")], [Some("a|b"), Some("4")]);
    for text in [
        "Hotels\n\n;Tags;Star Rating;Hotel ID\n0;hotel;4,0;2\n1;a|b;3,50;1.0\nTotal;;7,5;3\n",
        "code,tags,STAR_RATING\n2,hotel,4\n1,a|b,3.5\n2,hotel,4.0\n,x,1\n",
        "{\"tags\": [\"a\", \"b\"], \"id\": 1, \"star_rating\": 3.5}\n{\"id\": 2, \"star_rating\": 4, \"tags\": [\"hotel\"]}",
    ] {
        assert_eq!(items(text).unwrap(), clean, "{text}");
    }
}

#[test]
fn an_id_with_two_different_rows_is_refused() {
    assert_refused(items("item,city\nh7,Paris\nh7,Rome\n"), &["items.csv", "\"h7\"", "city"]);
    assert_refused(items("item,city\n"), &["no rows"]);
}

#[test]
fn dates_and_spaces_have_one_spelling() {
    let table = |[a, b]: [&str; 2]| format!("item,opened\n1,{a}\n2,{b}\n3,n/a\n");
    let clean = items(&table(["2020-01-14", "2019-03-02"])).unwrap();
    assert_eq!([clean.cell("1", "opened"), clean.cell("3", "opened")], [Some("2020-01-14"), None]);
    for dates in [["14/01/2020", "02/03/2019"], ["1/14/20", "3/2/19"], ["14 Jan 2020", "2019/3/2"]]
    {
        assert_eq!(items(&table(dates)).unwrap(), clean, "{dates:?}");
    }
    assert_eq!(items(&table(["1.13.10", "2.1.11"])).unwrap().cell("1", "opened"), Some("1.13.10"));
    assert_eq!(items(&table(["in\u{a0}May", "soon"])).unwrap().cell("1", "opened"), Some("in May"));

    let reader = AttributeReader::items(&Default::default());
    let unclear = Folder::new();
    let unclear = unclear.file("items.csv", table(["01/02/2020", "03/04/2019"]));
    assert!(reader.read_file(unclear).unwrap().1[1].contains("day-first"));
    assert_eq!(items(&table(["May", "MAY"])).unwrap().cell("2", "opened"), Some("May"));
    let never = items(&table(["12/31/9999", "2020-01-14"])).unwrap();
    assert_eq!(never.cell("1", "opened"), Some("9999-12-31"));
}

#[test]
fn a_table_that_cannot_be_about_the_log_is_refused() {
    let log = read(CLEAN);
    let reader = AttributeReader::items(&log.roles).describing(log.items.ids());
    let read = |text| reader.read_file(Folder::new().file("items.csv", text));
    for headerless in
        ["007,Paris\n7,Rome\n", "7|Rome|1|1\n007|Paris|0|1\n", "new::Oslo\n007::Paris\n"]
    {
        assert_eq!(read(headerless).unwrap().0.cell("007", "2"), Some("Paris"), "{headerless}");
    }
    let numbered = super::read("user,item\nu,1\nu,2\n");
    let reader = AttributeReader::items(&log.roles).describing(numbered.items.ids());
    let table = reader.read_file(Folder::new().file("items", "1|film|1\n2|book|0\n")).unwrap().0;
    assert_eq!(table.cell("1", "2"), Some("film"));
    assert_refused(read("item,city\n0007,Paris\n"), &["\"0007\"", "\"Zoë\""]);
    assert!(read("item,city\n007,Paris\nnew,Rome\n").is_ok());
}

#[test]
fn ids_are_read_from_lines_or_from_a_column() {
    let model = Fit::new(&read(format!("{CLEAN}12,\"Hotel, Paris\",1,5\n"))).run().unwrap();
    let items = |bytes: &[u8]| IdReader::items(&model, None).read(Folder::new().file("ids", bytes));
    let typed = "\u{feff}007\r\n\r\n 17850.0 \nHotel, Paris\n\"c, d\"\n'=x\nitem";
    assert_eq!(
        items(typed.as_bytes()).unwrap(),
        ["007", "17850", "Hotel, Paris", "c, d", "=x", "item"]
    );
    assert_eq!(items(b"Item 5\nhotel\n").unwrap(), ["Item 5", "hotel"]);
    assert_eq!(items(b"").unwrap(), [""; 0]);
    for bytes in [
        "Sold out\n\nItem ID\n007\nZoë\n".into(),
        "item_id,\n007,\nZoë,\n".into(),
        "Report\nwhy;sku\n\"a;\nb\";007\nc;Zoë\n".into(),
        r#"[{"user": 12, "item": "007"}, {"item": "Zoë"}]"#.into(),
        formats::workbook(&["007\nZoë"]),
        formats::workbook(&["user,item\n7,007\n7,Zoë"]),
    ] {
        assert_eq!(items(&bytes).unwrap(), ["007", "Zoë"], "{}", String::from_utf8_lossy(&bytes));
    }
    let users = IdReader::users(&model, None).read(Folder::new().file("ids", formats::parquet()));
    assert_eq!(users.unwrap(), ["17850", "17850", "12"]);
    assert_refused(items(b"007,7,9\n"), &["item_id", "one id a line"]);
    assert_refused(items(b"7\n9.78044E+12\n"), &["line 2", "rounded"]);
}

#[test]
fn one_workbook_may_hold_the_log_and_the_table() {
    let folder = Folder::new();
    let book = folder.file("book", formats::workbook(&[CLEAN, "item,city\n007,Paris"]));
    let table = AttributeReader::items(&Default::default()).read_file(&book).unwrap().0;
    assert_eq!(table.cell("007", "city"), Some("Paris"));
    assert_eq!(LogReader::new().read_files(&[book]).unwrap().log, read(CLEAN));
}
