//! Ratings and events, whatever their columns are called.

use super::*;

/// A log with `cells` in a third column, under `header`.
fn log_of(header: &str, cells: &str) -> String {
    let rows = cells.split(' ').enumerate().map(|(at, cell)| format!("u{},i{at},{cell}\n", at % 3));
    header.to_owned() + &rows.collect::<String>()
}

fn middle(header: &str, cells: &str) -> Result<Option<f32>> {
    Ok(read_with(&LogReader::new(), log_of(header, cells))?.log.roles.rating_middle)
}

const STARS: &str = "5 4 1 3 5 2 4 5 3 4 ";
const RATING: &str = "user,item,rating\n";

#[test]
fn a_rating_off_the_scale_is_refused_by_line_and_value() {
    for stray in ["99", "10", "7", "4500", "-99"] {
        let refused = middle(RATING, &(STARS.repeat(6) + stray));
        assert_refused(refused, &["line 62", &format!("rating {stray} ")]);
    }
    assert_refused(middle(RATING, &(STARS.to_owned() + "99 99 99")), &["line 12", "99"]);
    assert_eq!(middle(RATING, &(STARS.repeat(6) + "0")).unwrap(), Some(3.0));
    assert_eq!(middle(RATING, "2 9 7 10 8 5 6 7 8 1").unwrap(), Some(5.5));
    assert_eq!(middle(RATING, "20 95 70 100 85 55 60").unwrap(), Some(50.5));
}

#[test]
fn counts_that_are_called_ratings_are_refused_with_the_cure() {
    for tail in ["40 17 250", "4 4 5"] {
        let text = log_of(RATING, &("1 1 2 1 3 1 1 2 ".repeat(5) + tail));
        assert_refused(read_with(&LogReader::new(), &text), &["`weight_col`"]);
        let log = read_with(&reader(r#"{"weight_col": "rating"}"#, "{}"), &text).unwrap().log;
        assert_eq!((&log.grades, log.weight(2)), (&None, 2.0));
    }
}

#[test]
fn ratings_are_known_by_their_cells() {
    let stars = STARS.trim_end();
    let expected = read(log_of(RATING, stars)).grades.clone();
    let headerless = r#"{"no_header": true}"#;
    for (header, roles, dialect) in [
        ("user,item,score\n", "{}", "{}"),
        ("user,item,Review Score\n", "{}", "{}"),
        ("user,item,note\n", r#"{"grade_col": "note"}"#, "{}"),
        ("", r#"{"grade_col": "3"}"#, headerless),
        ("", "{}", headerless),
    ] {
        let log = read_with(&reader(roles, dialect), log_of(header, stars)).unwrap().log;
        assert_eq!((&log.grades, log.rated), (&expected, true), "{header}");
    }
    let score = |odd: &str| middle("user,item,score\n", &(STARS.repeat(6) + odd));
    assert_eq!([score("0").unwrap(), score("3.7").unwrap()], [Some(3.0); 2]);
    for odd in ["99", "good"] {
        assert_refused(score(odd), &["line 62", odd]);
    }
    assert_eq!(read(log_of("user,item,score\n", "0.31 0.9 0.77")).grades, None);
    let stages = read_with(&reader(r#"{"grade_col": "3"}"#, headerless), log_of("", "0 1 5 0"));
    assert_eq!(stages.unwrap().log.grades, Some(vec![0.0, 1.0, 5.0, 0.0]));
}

#[test]
fn a_row_without_a_rating_is_skipped_and_counted() {
    let Reading { log, report } =
        read_with(&LogReader::new(), log_of(RATING, "5  NULL 1")).unwrap();
    assert_eq!((log.grades.as_deref(), report.skipped), (Some(&[5.0, 0.0][..]), 2));
    assert!(report.notices[0].contains("2 rows with an empty rating"));
}

#[test]
fn a_column_of_usual_events_is_read_under_any_name() {
    let expected = Some(vec![2.0, -1.0, 1.0, 2.0, 3.0]);
    let events = "like thumbs_down view_item AddToCart Order-Completed";
    assert_eq!(read(log_of("user,item,kind\n", events)).grades, expected);
    let json =
        events.split(' ').map(|it| format!(r#"{{"user": 1, "item": 2, "a": {{"b": "{it}"}}}}"#));
    assert_eq!(read(json.collect::<Vec<_>>().join("\n")).grades, expected);
    let unknown = read_with(&LogReader::new(), log_of("user,item,kind\n", "like dislike poke"));
    assert_refused(unknown, &["\"poke\"", "`event_col` none"]);
    assert_eq!(read(log_of("user,item,label\n", "like dislike")).grades, Some(vec![2.0, -1.0]));
    let flagged = read(log_of("user,item,kind,clicked\n", "impression,0 impression,1"));
    assert_eq!(flagged.grades, Some(vec![0.0, 1.0]));
    assert_eq!(read(log_of("user,item,shelf\n", "book book film")).grades, None);
}

#[test]
fn a_shops_export_needs_no_flag() {
    let log =
        read("Name,Email,Created at,Lineitem name,Lineitem sku\n#1,a@b.c,2026-03-01,Mug,m1\n");
    assert_eq!((cells(&log.users), cells(&log.items)), (vec!["a@b.c"], vec!["m1"]));
}
