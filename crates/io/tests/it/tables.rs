//! Attribute tables and files of ids.

use prefrank::AttributeTable;
use prefrank_io::{AttributeReader, read_ids};

use super::*;

fn items(text: &str) -> Result<AttributeTable> {
    let reader = AttributeReader::items(&Default::default());
    Ok(reader.read_file(Folder::new().file("items.csv", text))?.0)
}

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
fn an_id_file_holds_one_id_a_line() {
    let folder = Folder::new();
    let file = folder.file("ids", "\u{feff}007\r\n\r\n 17850.0 \na, b\n\"c, d\"\n'=x");
    assert_eq!(read_ids(file, None).unwrap(), ["007", "17850", "a, b", "c, d", "=x"]);
}
