//! What a user wants now.

use prefrank::{Evaluate, Fit, Log};
use rand::RngExt;
use serde_json::json;

use crate::world::*;

/// Sessions that walk round a ring of 60 items, from anywhere.
fn walks(sessions: std::ops::Range<usize>) -> Vec<Event> {
    let mut random = random(sessions.start as u64);
    let starts = sessions.map(|session| (session, random.random_range(0..60)));
    starts
        .flat_map(|(session, start)| {
            (0..5).map(move |step| event(session, (start + step) % 60, step))
        })
        .collect()
}

#[test]
fn the_latest_item_decides() {
    let ordered = ["recency", "gru", "transitions"].map(scorer);
    for settings in
        ordered.into_iter().chain([settings(json!({"validation": "last", "effort": "quick"}))])
    {
        let model = fit(&walks(0..400), settings.clone());
        let next =
            |history: &[&str]| ids(&after(&model, "", history, 1))[0].parse::<i32>().unwrap();
        assert!(
            (next(&["10", "40"]) - 40).abs() <= 2 && (next(&["40", "10"]) - 10).abs() <= 2,
            "{settings}"
        );
        let options = Evaluate { next: true, ..at(3) };
        assert!(figure(&model, &walks(1000..1050), &options, "recall@3") > 0.85, "{settings}");
    }
}

#[test]
fn next_predicts_each_event_from_strictly_earlier_ones() {
    let model = fit(&walks(0..400), scorer("transitions"));
    // After 10 come 11 and 30 together, and then 50: one hit in three.
    let session =
        [("10", 1), ("11", 2), ("30", 2), ("50", 3)].map(|(item, time)| event("s", item, time));
    let options = Evaluate { next: true, ..at(1) };
    assert_eq!(figure(&model, &session, &options, "recall@1"), 1.0 / 3.0);
}

#[test]
fn order_needs_times() {
    let log = Log::from_pairs([("a", "x"), ("a", "y"), ("b", "x")]).unwrap();
    let error = Fit::new(&log).settings(scorer("recency")).run().unwrap_err();
    assert!(error.to_string().contains("`time_col`"));
}

#[test]
fn a_model_without_a_ranker_orders_a_list_by_the_clicks_strictly_before_it() {
    let model = fit(&camps(320).0, scorer("als"));
    let first_after = |clicks: [(&str, i64); 2]| {
        let items = ["2-5", "6-5", clicks[0].0, clicks[1].0];
        let pages = prefrank::Log::new(prefrank::log::Columns {
            users: ["a stranger"; 4].into_iter().collect(),
            items: items.into_iter().collect(),
            lists: Some(["page", "page", "", ""].into_iter().collect()),
            times: Some(vec![10, 10, clicks[0].1, clicks[1].1]),
            ..Default::default()
        });
        model.rank(&pages.unwrap()).unwrap().lists[0].entries[0].id.to_owned()
    };
    assert_eq!(first_after([("2-1", 9), ("6-1", 10)]), "2-5");
    assert_eq!(first_after([("2-1", 10), ("6-1", 9)]), "6-5");
}

#[test]
fn a_model_without_a_ranker_takes_no_earlier_page_for_clicks() {
    let model = fit(&camps(320).0, scorer("als"));
    let pages = prefrank::Log::new(prefrank::log::Columns {
        users: ["a stranger"; 6].into_iter().collect(),
        items: ["6-1", "2-1", "2-2", "2-3", "2-5", "6-5"].into_iter().collect(),
        lists: Some(["", "first", "first", "first", "second", "second"].into_iter().collect()),
        times: Some(vec![8, 9, 9, 9, 10, 10]),
        ..Default::default()
    })
    .unwrap();
    let grades = Some(vec![1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let graded = prefrank::log::Columns { grades, ..pages.clone().into_columns() };
    let ranked = model.rank(&pages).unwrap();
    assert_eq!(ranked.lists[1].entries[0].id, "6-5");
    assert_eq!(ranked, model.rank(&prefrank::Log::new(graded).unwrap()).unwrap());
}
