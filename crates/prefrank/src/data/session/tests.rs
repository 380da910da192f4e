use super::*;
use crate::data::log::{Attribute, Columns};

const HOUR: i64 = 3_600_000_000;

/// Hour, list, city, item and grade.
type Row = (i64, &'static str, &'static str, &'static str, f32);

fn columns(rows: &[Row]) -> Columns {
    Columns {
        users: rows.iter().map(|_| "guest").collect(),
        times: Some(rows.iter().map(|row| row.0 * HOUR).collect()),
        lists: Some(rows.iter().map(|row| row.1).collect()),
        items: rows.iter().map(|row| row.3).collect(),
        grades: Some(rows.iter().map(|row| row.4).collect()),
        ..Columns::default()
    }
}

fn by_city(rows: &[Row]) -> Columns {
    let mut columns = columns(rows);
    let cities = rows.iter().map(|row| row.2).collect();
    columns.intent = vec![Attribute { name: "city".into(), values: cities }];
    columns.roles.session_gap = Some(72 * 3600);
    columns
}

fn graded_items(columns: Columns) -> Vec<String> {
    let log = Log::new(columns).unwrap();
    let spell = |item: &ItemGrade| format!("{}{}", log.items.ids().text(item.item), item.grade);
    let spell = |session: Session| session.graded_items().iter().map(spell).collect::<Vec<_>>();
    Sessions::of(&log).unwrap().iter().map(|session| spell(session).join(" ")).collect()
}

#[test]
fn a_journey_spans_days_and_two_trips_of_one_evening_stay_apart() {
    let mut rows = [
        (0, "1", "Paris", "a", 0.0),
        (0, "1", "Paris", "b", 1.0),
        (1, "2", "Rome", "r", 1.0),
        (48, "3", "Paris", "c", 2.0),
        (49, "", "", "r", 3.0),
        (100, "", "Paris", "b", 3.0),
        (400, "4", "Paris", "a", 1.0),
    ];
    let expected = ["b3 c2 a0", "r3", "a1"];
    assert_eq!(graded_items(by_city(&rows)), expected);
    rows.reverse();
    assert_eq!(graded_items(by_city(&rows)), expected);
}

#[test]
fn a_list_stands_in_for_the_session_and_a_dislike_is_below_shown() {
    let rows = [
        (0, "1", "", "a", 0.0),
        (0, "1", "", "b", 0.0),
        (0, "1", "", "c", 0.0),
        (1, "1", "", "c", -1.0),
        (2, "2", "", "d", 1.0),
        (3, "", "", "a", 3.0),
    ];
    assert_eq!(graded_items(columns(&rows)), ["a3 b0 c-1", "d1"]);
}

#[test]
fn a_gap_without_times_is_refused() {
    let log = Log::new(Columns { times: None, ..by_city(&[(0, "", "", "a", 1.0)]) }).unwrap();
    assert!(Sessions::of(&log).err().unwrap().to_string().contains("`time_col`"));
}
