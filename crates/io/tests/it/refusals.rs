//! Bad or ambiguous input gets a message that names the place and the cure.

use super::*;

#[test]
fn messages_name_the_cause() {
    let long = format!("user,item\nu,\"{}", "x".repeat(17 << 20));
    let wide = format!("user,item{}\n", ",x".repeat(20_000));
    let cases: [(&str, &[&str]); 21] = [
        ("", &["is empty"]),
        ("user,item\n", &["no events"]),
        ("user,item\nu,\n", &["no events", "1 row with no item"]),
        ("1,2\n3,4\n", &["`item_col`", "`no_header`"]),
        ("who,item\nu,a\n", &["`user_col`", "\"who\""]),
        ("user,User,item\nu,v,a\n", &["`user_col` 1 or 2"]),
        ("user,item\nu,a\nv,Hotel, Paris\n", &["line 3", "3 cells"]),
        ("user,item\nu,\"a\nv,b\n", &["line 2", "never closed"]),
        ("user,item\nu,a\nu,\"a\nv,\"b c\"\n", &["line 3", "quote"]),
        ("user,item\nu,9.78044E+12\n", &["line 2", "rounded"]),
        ("user,item,time\nu,a,03/04/2026\n", &["line 2", "\"time\"", "`time_format` day-first"]),
        ("user,item,time\nu,a,13/04/2026\nu,b,04/13/2026\n", &["line 3", "one way"]),
        ("user,item,date\nu,a,46085\n", &["`time_format` excel"]),
        ("user,item,time\n\n,a,\nu,a,1\nu,b,\n", &["line 5", "empty"]),
        ("title\nuser,item,rating\nu,a,1\n\nu,b,NaN\n", &["line 5", "\"rating\"", "\"NaN\""]),
        ("user,item,propensity\nu,a,0\n", &["line 2", "chance"]),
        (
            "user,item,event\nu,a,Poke\nu,b,poke\nu,c,buy\n",
            &["\"poke\" (2)", "\"buy\" (1)", "`grades`"],
        ),
        ("user,item,event\nu,a,view\nu,b,click\n", &["`grades` view=0"]),
        (&long, &["line 2", "16 MiB"]),
        (&wide, &["20000 columns"]),
        (&"a,".repeat(1 << 20), &["20000 columns"]),
    ];
    for (text, words) in cases {
        assert_refused(read_with(&LogReader::new(), text), words);
    }
}

#[test]
fn a_flag_that_cannot_apply_is_refused() {
    for (roles, word) in [
        (r#"{"weight_col": "qty"}"#, "no column \"qty\""),
        (r#"{"context": ["device"]}"#, "`context`"),
        (r#"{"grades": "a=1"}"#, "`event_col`"),
        (r#"{"grade_cols": "clicked=1"}"#, "`grade_cols`"),
        (r#"{"min_grade": 3}"#, "`min_grade`"),
        (r#"{"session_gap": 60}"#, "`time_col`"),
        (r#"{"user_col": "item", "item_col": "2"}"#, "same column"),
    ] {
        assert_refused(read_with(&reader(roles, "{}"), "user,item\nu,a\n"), &[word]);
    }
    let idle = read_with(&reader("{}", r#"{"sheet": "a"}"#), "user,item\nu,a\n").unwrap();
    assert_eq!(
        idle.report.notices,
        [prefrank::message!([sheet], " had no effect: there is no workbook")]
    );
}

#[test]
fn a_first_event_is_not_taken_for_a_header() {
    let numbered = reader(r#"{"user_col": "1", "item_col": "2"}"#, "{}");
    assert_refused(read_with(&numbered, "u,a\nu,b\n"), &["`no_header`"]);
    assert_refused(read_with(&numbered, "43,7\n44,9\n"), &["`no_header`"]);
    assert_eq!(read_with(&numbered, "who,what\nu,a\n").unwrap().log.len(), 1);
}

#[test]
fn a_number_that_reads_two_ways_needs_the_flag() {
    let (text, roles) = ("user,item,qty\nu,a,5\nu,b,\"1,234\"\n", r#"{"weight_col": "qty"}"#);
    assert_refused(read_with(&reader(roles, "{}"), text), &["line 3", "`decimal`"]);
    let log = read_with(&reader(roles, r#"{"decimal": "point"}"#), text).unwrap().log;
    assert_eq!(log.weights, Some(vec![5.0, 1234.0]));
}
