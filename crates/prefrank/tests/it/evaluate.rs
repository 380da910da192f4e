//! Figures and splits, against values worked out by hand.

use prefrank::settings::Validation;
use prefrank::{Evaluate, Request, Split};
use serde_json::json;

use crate::world::*;

#[test]
fn every_figure_has_its_worked_value() {
    // By popularity: a, b, c, d, e, f. The user `5` has seen `a` alone.
    let items = ["a", "b", "c", "d", "e", "f"].into_iter().enumerate();
    let train: Vec<Event> =
        items.flat_map(|(at, item)| (0..6 - at).map(move |user| event(user, item, 0))).collect();
    let model = fit(&train, settings(json!({"model": "popularity"})));
    // `5` gets b, c, d: a hit at rank 2, and `e` is next. The stranger gets a, b, c: a hit at rank
    // 1.
    let test = [("5", "c"), ("5", "e"), ("5", "a"), ("stranger", "a"), ("stranger", "unknown")]
        .map(|(user, item)| event(user, item, 1));
    let third = 1.0 / 3f64.log2();
    let expected = [
        ("recall@3", (1.0 / 3.0 + 1.0 / 2.0) / 2.0),
        ("precision@3", 1.0 / 3.0),
        ("hit_rate@3", 1.0),
        ("ndcg@3", (third / (1.5 + third) + 1.0 / (1.0 + third)) / 2.0),
        ("map@3", (0.5 / 3.0 + 1.0 / 2.0) / 2.0),
        ("mrr", 0.75),
        // `c` beats d and f of b, d and f; `e` beats f; the seen and the unknown item beat nothing.
        ("auc", (3.0 / 9.0 + 5.0 / 10.0) / 2.0),
        ("coverage@3", 4.0 / 6.0),
        ("known_user_recall@3", 1.0 / 3.0),
        ("new_user_recall@3", 0.5),
        ("repeat_share", 0.2),
        ("new_item_share", 0.2),
    ];
    let options = at(3);
    for (metric, value) in expected {
        assert!((figure(&model, &test, &options, metric) - value).abs() < 1e-9, "{metric}");
    }
    assert_eq!(
        figure(
            &model,
            &test,
            &Evaluate { request: Request { include_seen: true, ..options.request }, next: false },
            "recall@3"
        ),
        (2.0 / 3.0 + 0.5) / 2.0
    );
}

#[test]
fn figures_are_those_of_the_lists_that_recommend_gives() {
    let (train, test) = camps(80);
    let model = fit(&train, scorer("auto"));
    let rank = |event: &Event| {
        ids(&model.recommend(&event.user, 1000))
            .iter()
            .position(|&item| item == event.item)
            .unwrap() as f64
    };
    let mean = |of: &dyn Fn(f64) -> f64| {
        test.iter().map(|event| of(rank(event))).sum::<f64>() / test.len() as f64
    };
    let found = |metric| figure(&model, &test, &at(4), metric);
    assert!((found("mrr") - mean(&|ahead| 1.0 / (ahead + 1.0))).abs() < 1e-9);
    assert!((found("recall@4") - mean(&|ahead| f64::from(ahead < 4.0))).abs() < 1e-9);
    assert!(
        (found("auc") - mean(&|ahead| 1.0 - ahead / (model.items().len() - 7) as f64)).abs() < 1e-9
    );
}

#[test]
fn splits_keep_the_future_out_and_ties_together() {
    let events =
        [("a", "x", 1), ("a", "y", 2), ("a", "z", 2), ("b", "x", 3), ("c", "x", 4), ("c", "y", 5)];
    let log = log(&events.map(|(user, item, time)| event(user, item, time)));
    let held = |by, share| Split { by, share, seed: 1 }.held_out(&log).unwrap();
    assert_eq!(held(Some(Validation::Time), 0.67).1, [false, false, false, true, true, true]);
    assert_eq!(held(Some(Validation::Last), 0.2).1, [false, true, true, false, false, true]);
    assert_eq!(held(None, 0.2).0, Validation::Time);
    // No user is on both sides of this cut.
    assert_eq!(held(None, 0.5).0, Validation::Last);
}
