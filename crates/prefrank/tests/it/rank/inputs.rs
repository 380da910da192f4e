//! Logs of other shapes than the simulator's.

use prefrank::log::{Attribute, Columns};
use prefrank::{Error, Fit, Log};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{figure, quick, with_position_feature};

/// Session, second, list, item, grade, position and price. A list or price of 0 is empty.
type Row = (u32, i64, u32, u32, f32, f32, u32);

fn log(rows: &[Row]) -> Log {
    let spell = |number: u32| if number == 0 { String::new() } else { number.to_string() };
    let sessions = || rows.iter().map(|row| row.0.to_string()).collect();
    let price =
        Attribute { name: "price".into(), values: rows.iter().map(|row| spell(row.6)).collect() };
    let columns = Columns {
        users: sessions(),
        sessions: Some(sessions()),
        times: Some(rows.iter().map(|row| row.1 * 1_000_000).collect()),
        lists: Some(rows.iter().map(|row| spell(row.2)).collect()),
        items: rows.iter().map(|row| row.3.to_string()).collect(),
        grades: Some(rows.iter().map(|row| row.4).collect()),
        positions: Some(rows.iter().map(|row| row.5).collect()),
        features: vec![price],
        ..Columns::default()
    };
    Log::new(columns).unwrap()
}

/// Someone opens an item, is shown a page of ten, and clicks `below` places under that item.
fn pages(lists: std::ops::Range<u32>, a_session: u32, below: u32) -> Log {
    let page = |list: u32| {
        let (session, time, opened) = (list / a_session, i64::from(list) * 10, list.pow(2) / 7 % 9);
        let row =
            move |at: u32, grade| (session, time + 1, list, list * 10 + at, grade, at as f32, 0);
        let open = (session, time, 0, list * 10 + opened, 1.0, f32::NAN, 0);
        (0..10).map(move |at| row(at, 0.0)).chain([open, row(opened + below, 2.0)])
    };
    log(&lists.flat_map(page).collect::<Vec<_>>())
}

#[test]
fn the_item_just_opened_comes_first_though_no_item_repeats() {
    let model = Fit::new(&pages(1..600, 3, 0)).settings(quick()).run().unwrap();
    assert!(figure(&model, &pages(600..700, 3, 0), "", "list_mrr") > 0.99);
}

#[test]
fn going_down_the_page_is_learnt_where_position_is_an_input() {
    let model =
        Fit::new(&with_position_feature(&pages(1..600, 3, 1))).settings(quick()).run().unwrap();
    let test = with_position_feature(&pages(600..700, 3, 1));
    assert!(figure(&model, &test, "", "last_list_mrr") > 0.99);
}

#[test]
fn a_session_of_100_000_events_is_ranked_to_its_end() {
    let model = Fit::new(&pages(1..600, 3, 0)).settings(quick()).run().unwrap();
    let session = pages(1000..9400, u32::MAX, 0);
    assert!(session.len() > 100_000);
    assert!(figure(&model, &session, "", "list_mrr") > 0.9);
}

#[test]
fn clicks_that_name_no_list_count_for_the_page_that_showed_them() {
    let page = |list: u32| {
        let shown = (1..=5)
            .map(move |at| (list, 0, list, list * 10 + at, 0.0, f32::NAN, 10 * at + list % 7));
        shown.chain([(list, 5, 0, list * 10 + 1, 1.0, f32::NAN, 0)])
    };
    let [train, test] =
        [1..200, 200..220].map(|lists| log(&lists.flat_map(page).collect::<Vec<_>>()));
    assert_eq!(
        figure(&Fit::new(&train).settings(quick()).run().unwrap(), &test, "", "list_mrr"),
        1.0
    );
}

#[test]
fn lists_are_learnt_even_where_recommend_is_left_with_popularity() {
    // Everyone ends up clicking both items, always the one that is cheaper at the time.
    let page = |list: u32| {
        let row = |item: u32, grade, price| {
            (list / 2, list.into(), list, item % 2, grade, f32::NAN, price)
        };
        [row(list, 1.0, 10), row(list + 1, 0.0, 20)]
    };
    let log = log(&(2..200).flat_map(page).collect::<Vec<_>>());
    let model = Fit::new(&log).run().unwrap();
    assert_eq!(model.name(), "popularity");
    assert_eq!(figure(&model, &log, "", "list_mrr"), 1.0);
    let again = Fit::new(&log).settings(model.settings().clone()).run().unwrap();
    assert!(again.to_bytes() == model.to_bytes());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_small_log_is_ranked_whole(
        rows in prop::collection::vec(
            (0..3u32, 0..4i64, 0..4u32, 0..6u32, -1..3i8, -1..5i8, 0..4u32),
            1..40,
        ),
        positional: bool,
    ) {
        let place = |position: i8| if position < 0 { f32::NAN } else { position.into() };
        let rows: Vec<Row> =
            rows.iter().map(|r| (r.0, r.1, r.2, r.3, r.4.into(), place(r.5), r.6)).collect();
        let log = if positional { with_position_feature(&log(&rows)) } else { log(&rows) };
        let model = match Fit::new(&log).settings(quick()).run() {
            Err(Error::Input(_)) if rows.iter().all(|row| row.4 <= 0.0) => return Ok(()),
            model => model.unwrap(),
        };
        let listed = rows.iter().filter(|row| row.2 > 0).map(|row| (row.0, row.2, row.3));
        let lists = model.rank(&log).unwrap().lists;
        let entries: Vec<_> = lists.iter().flat_map(|list| &list.entries).collect();
        prop_assert_eq!(entries.len(), listed.collect::<std::collections::HashSet<_>>().len());
        prop_assert!(entries.iter().all(|entry| entry.score.is_finite()));
        let mut chances = entries.iter().flat_map(|entry| entry.probability);
        prop_assert!(chances.all(|chance| (0.0..=1.0).contains(&chance)));
        for list in &lists {
            prop_assert!(list.entries.is_sorted_by(|a, b| a.probability >= b.probability));
        }
        let figures = model.evaluate(&log, &Default::default()).unwrap();
        prop_assert!(figures.iter().all(|figure| figure.value.is_finite()));
    }
}
