//! Lists and numbers in attribute tables.

use super::*;

fn first(name: &str, cells: &[&str]) -> Option<String> {
    let rows = cells.iter().zip(1..).map(|(cell, id)| format!("{id}\t{cell}\n"));
    let table = items(&format!("item\t{name}\n{}", rows.collect::<String>())).unwrap();
    table.cell("1", &table.columns()[0].name).map(String::from)
}

#[test]
fn a_list_is_tags_however_it_is_written() {
    for (name, cells) in [
        ("genres", &["jazz, soul"][..]),
        ("kind", &["jazz,soul", "pop,rock,funk"]),
        ("kind", &["jazz, soul", "funk, jazz", "soul, funk"]),
        ("kind", &["jazz; soul", "soul; jazz"]),
        ("kind", &["['jazz', 'soul']", "[]"]),
        ("kind", &["{jazz,\"soul\"}"]),
        ("kind:token_seq", &["jazz soul"]),
    ] {
        assert_eq!(first(name, cells).as_deref(), Some("jazz|soul"), "{cells:?}");
    }
}

#[test]
fn a_value_with_a_comma_stays_whole() {
    for cells in [
        &["Paris, France", "Paris, Texas", "Lyon, France", "Rome"][..],
        &["Soho, London, UK", "London, UK"],
        &["Warm enough for winter, and it packs small", "It packs small, and is warm"],
        &["[0.5, 1.5]", "[2.5, 0.25]"],
    ] {
        assert_eq!(first("about", cells).as_deref(), Some(cells[0]));
    }
}

#[test]
fn one_word_does_not_turn_numbers_into_categories() {
    let numbers: Vec<String> = (1..40).map(|number| format!("{number}.5")).collect();
    let cells: Vec<&str> =
        ["on request"].into_iter().chain(numbers.iter().map(|it| &**it)).collect();
    assert_eq!(first("price", &cells), None);
    assert_eq!(first("size", &cells[..5]).as_deref(), Some("on request"));
}
