//! Quotes, delimiters and files that are no table.

use super::*;

fn headerless(text: &str) -> Result<Log> {
    Ok(read_with(&reader("{}", r#"{"no_header": true}"#), text)?.log)
}

#[test]
fn rows_between_two_stray_quotes_are_not_lost() {
    let text = "user,item,query\nu1,a,x\nu2,b,\"big\nu3,c,y\nu4,d,42\"\nu5,e,z\n";
    for text in [text.to_owned(), text.replace(',', "\t"), text.replace("u3,c,y\n", "")] {
        assert_refused(read_with(&LogReader::new(), text), &["line 3", "quote"]);
    }
    assert_eq!(
        read("user,item,review\nu1,a,\"Good\nWarm, dry, light\nWell, yes, sure\"\n").len(),
        1
    );
}

#[test]
fn a_backslash_escapes_a_quote_only_where_spark_wrote_it() {
    let spark = read(
        r#"user,item
u,"say \"hi\", twice"
v,"5\""
"#,
    );
    assert_eq!(cells(&spark.items), ["say \"hi\", twice", "5\""]);
    let windows = read("user,item\nu,\"C:\\\"\nv,\"D:\\\"\n");
    assert_eq!(cells(&windows.items), ["C:\\", "D:\\"]);
}

#[test]
fn a_delimiter_may_be_long() {
    let rows: String = (0..30_000).map(|row| format!("{},a:{}\n", row / 3, row % 50)).collect();
    assert_eq!(headerless(&rows.replace(',', "::")).unwrap(), headerless(&rows).unwrap());
    let given = reader("{}", r#"{"delimiter": "~|~"}"#);
    assert_eq!(read_with(&given, CLEAN.replace(',', "~|~")).unwrap().log, read(CLEAN));
    assert_eq!(cells(&headerless("a::1,b::2\na::3,b::4\n").unwrap().items), ["b::2", "b::4"]);
}

#[test]
fn baskets_and_swapped_columns_are_named() {
    assert_refused(headerless("a,b,c\nd\ne,f\ng,h,i,j\n"), &["one basket"]);
    let swapped: String = (0..90).map(|row| format!("film{},person{row}\n", row % 4)).collect();
    assert_refused(headerless(&swapped), &["swapped", "`user_col` 2 `item_col` 1"]);
    let meant = reader(r#"{"user_col": "1"}"#, r#"{"no_header": true}"#);
    assert_eq!(read_with(&meant, swapped).unwrap().log.users.ids().len(), 4);
}

#[test]
fn a_binary_file_is_told_what_it_is_not() {
    let noise: Vec<u8> =
        (0..4000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    assert_refused(read_with(&LogReader::new(), b"SQLite format 3\0"), &["given as sqlite:"]);
    for bytes in [noise, vec![0; 99]] {
        assert_refused(read_with(&LogReader::new(), bytes), &["not CSV, JSON, Parquet or xlsx"]);
    }
    let unmarked: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_refused(read_with(&LogReader::new(), unmarked), &["`encoding` utf-16be"]);
}

#[test]
fn a_word_for_no_id_is_no_user() {
    let reading =
        read_with(&LogReader::new(), "user,visit_id,item\nNULL,s,a\n\\N,null,b\nNA,s,c\n").unwrap();
    assert_eq!((cells(&reading.log.users), reading.report.skipped), (vec!["session:s", "NA"], 1));
}
