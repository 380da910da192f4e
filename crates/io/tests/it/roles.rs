//! What each role makes of its column.

use super::*;

fn grades(roles: &str, column: &str, cells: &str) -> Vec<f32> {
    let rows: String = cells.split(' ').map(|cell| format!("u,a,{cell}\n")).collect();
    let reading = read_with(&reader(roles, "{}"), format!("user,item,{column}\n{rows}"));
    reading.unwrap().log.grades.clone().unwrap()
}

#[test]
fn events_flags_and_ratings_become_grades() {
    assert_eq!(grades("{}", "action", "Shown click BOOK dislike"), [0.0, 1.0, 3.0, -1.0]);
    assert_eq!(grades(r#"{"grades": "view=0,2=5"}"#, "event", "view click 2.0"), [0.0, 1.0, 5.0]);
    assert_eq!(
        grades(r#"{"grade_cols": "c=1,b=3"}"#, "C,b", "0,0 1,1 TRUE, ,1.0"),
        [0.0, 3.0, 1.0, 3.0]
    );
    assert_eq!(grades("{}", "grade", "-1 1 2 5"), [-1.0, 1.0, 2.0, 5.0]);
    assert_eq!(grades("{}", "rating", "1 3 4 5"), [0.0, 0.0, 4.0, 5.0]);
    assert_eq!(grades("{}", "rating", "4 5"), [4.0, 5.0]);
    assert_eq!(grades("{}", "rating", "1 1"), [1.0, 1.0]);
    assert_eq!(grades(r#"{"min_grade": 2}"#, "rating", "1 2 5"), [0.0, 2.0, 5.0]);
    assert_eq!(grades(r#"{"min_grade": 0}"#, "rating", "0 10"), [1.0, 11.0]);
}

#[test]
fn the_session_or_else_the_list_stands_in_for_the_user() {
    let log = read("SessionId,srch_id,prop_id\ns,1,a\n,2,b\n,,c\n");
    assert_eq!(cells(&log.users), ["s", "list:2"]);
    assert_eq!(cells(log.sessions.as_ref().unwrap()), ["s", ""]);
    assert_eq!(cells(log.lists.as_ref().unwrap()), ["1", "2"]);
    assert_eq!(cells(&read("user,session,item\n1,1,a\n,1.0,b\n").users), ["1", "session:1"]);
}

#[test]
fn attributes_have_one_spelling() {
    let roles = r#"{"context": ["City", "zip"], "features": ["position", "price"]}"#;
    let text = "user;item;position;price;city;zip\nu;a;1;3,50;Zoe\u{308};01234\nu;b;;n/a;NA;7\nu;c;2,0;1.200,0;;\n";
    let log = read_with(&reader(roles, "{}"), text).unwrap().log;
    let columns = log.context.iter().chain(&log.features).map(|column| cells(&column.values));
    let expected = [["Zoë", "NA", ""], ["01234", "7", ""], ["1", "", "2"], ["3.5", "", "1200"]];
    assert_eq!(columns.collect::<Vec<_>>(), expected);
    assert_eq!(format!("{:?}", log.positions), "Some([1.0, NaN, 2.0])");
}

#[test]
fn a_test_file_takes_what_training_settled_and_may_lack_columns() {
    let given = r#"{"user_col": "Who", "weight_col": "n", "context": ["device"]}"#;
    let text = "who,item,rating,n,device\nu,a,1,1,x\nu,b,10,2,y\n";
    let roles = read_with(&reader(given, "{}"), text).unwrap().log.roles.clone();
    let test = LogReader::new().remembering(&roles);
    let log = read_with(&test, "item,WHO,rating\na,v,5\nb,v,6\n").unwrap().log;
    assert_eq!((log.grades.as_deref(), &log.weights), (Some(&[0.0, 6.0][..]), &None));
    assert_eq!(cells(&log.context[0].values), ["", ""]);
    assert_eq!(read_with(&test, "user,item\nv,a\n").unwrap().log.grades, None);

    let ranking = test.for_ranking();
    assert_refused(read_with(&ranking, "list,item\n1,a\n"), &["\"device\""]);
    let log = read_with(&ranking, "list,item,device,event\n1,a,x,\n1,b,x,click\n").unwrap().log;
    assert_eq!(log.grades, Some(vec![0.0, 1.0]));
}

#[test]
fn outcome_flags_give_grades_where_nothing_else_does() {
    assert_eq!(grades("{}", "Booking Bool,clicked", "0,0 0,1 1,TRUE"), [0.0, 1.0, 3.0]);
    assert_eq!(grades("{}", "position,purchased", "1,0 2,1"), [0.0, 3.0]);
    let text = "user,item,click_bool\nu,a,0\nu,b,1\n";
    let named = read_with(&reader(r#"{"grade_cols": "click_bool=1"}"#, "{}"), text).unwrap();
    assert_eq!(read(text), named.log);
    let unread = read_with(&reader(r#"{"grade_col": "none"}"#, "{}"), text).unwrap();
    assert_eq!(unread.log.grades, None);
    assert_eq!(read("user,item,label\nu,a,Motown\nu,b,1\n").grades, None);

    let Reading { log, report } =
        read_with(&LogReader::new(), "user,item,booked\nv,a,0\nu,b,1\n").unwrap();
    assert_eq!((&log.grades, &report.unused[..]), (&None, &["booked".to_owned()][..]));
    assert!(report.notices[0].contains("\"booked\", give `grade_cols`"), "{report:?}");
}

#[test]
fn a_propensity_score_beside_positions_is_a_slot_probability() {
    let chances = |text: &str| {
        let log = read(text);
        [&log.propensities, &log.slot_probabilities].map(|all| all.as_ref().map(|all| all[0]))
    };
    assert_eq!(chances("user,item,position,propensity_score\nu,a,1,0.5\n"), [None, Some(0.5)]);
    assert_eq!(chances("user,item,propensity_score\nu,a,0.5\n"), [Some(0.5), None]);
    assert_eq!(
        chances("user,item,rank,pscore,Slot Probability\nu,a,1,0.5,0.25\n"),
        [Some(0.5), Some(0.25)]
    );
}
