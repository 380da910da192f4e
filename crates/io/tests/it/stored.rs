//! Events that a server takes mean what they would in the model's log.

use prefrank::log::Roles;
use prefrank_io::live::{Cells, Text};
use prefrank_io::stored::{Intake, log_of};
use prefrank_io::{Frame, LogReader};

#[test]
fn a_stored_event_is_graded_as_its_row_in_the_log() {
    for (column, cells, roles) in [
        ("event", ["Click", "impression", "clickout", "refund"], r#"{"grades": "clickout=2"}"#),
        ("event", ["click", "impression", "cart", "purchase"], r#"{"min_grade": 2}"#),
        ("grade", ["2", "0", "-1", "1"], "{}"),
        ("rating", ["5", "1", "3", "4"], "{}"),
        ("rating", ["5", "1", "3", "4"], r#"{"min_grade": 3}"#),
        ("booked", ["true", "0", "no", "1"], r#"{"grade_cols": "booked=3"}"#),
        ("quantity", ["2", "-1", "1", "5"], "{}"),
    ] {
        let (users, items) = (["a", "b", "c", "d"], ["w", "x", "y", "z"]);
        let frame = Frame::new().text("user", users).text("item", items).text(column, cells);
        let roles: Roles = serde_json::from_str(roles).unwrap();
        let log = LogReader::new().roles(roles).read_frame(&frame).unwrap().log;

        let event = |row: usize| {
            let cells = [("user", users[row]), ("item", items[row]), (column, cells[row])];
            let cells = Cells::from(cells.map(|(key, cell)| (key.into(), Text(cell.into()))));
            Intake::new(&log.roles).event(cells).unwrap()
        };
        let stored = log_of(&[0, 1, 2, 3].map(event), &log.roles).unwrap();
        for (row, cell) in cells.iter().enumerate() {
            let meaning = |log: &prefrank::Log| {
                (
                    log.is_action(row),
                    log.is_positive(row).then(|| (log.grade(row), log.quantity(row))),
                )
            };
            assert_eq!(meaning(&stored), meaning(&log), "{column} {cell}");
        }
    }
}
