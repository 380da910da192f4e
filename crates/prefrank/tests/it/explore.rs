//! Exploration: true slot probabilities, under every rule.

use std::collections::HashMap;

use prefrank::log::Columns;
use prefrank::{Fit, Log, Model, ModelView, Request};
use serde_json::{Value, json};

use crate::world::{camp, camp_table, camps, catalogue, ids, log, scorer};

const DRAWS: usize = 4000;

/// Camp 0 has the new items `0-16` and `0-17`.
fn model(name: &str) -> Model {
    let items = [catalogue(), vec!["0-16".into(), "0-17".into()]].concat();
    Fit::new(&log(&camps(400).0)).items(camp_table(&items)).settings(scorer(name)).run().unwrap()
}

fn request(options: Value) -> Request {
    serde_json::from_value(options).unwrap()
}

/// Holds each item's slot probability against its frequency, by a chi-squared statistic.
fn check_frequencies(lists: &[Vec<(&str, f32)>]) {
    let mut cells = HashMap::new();
    for (place, &(item, chance)) in lists.iter().flat_map(|list| list.iter().enumerate()) {
        let cell = cells.entry((place, item)).or_insert((0.0, chance));
        assert_eq!(cell.1, chance);
        cell.0 += 1.0;
    }
    let draws = lists.len() as f32;
    assert!(cells.values().all(|&(count, chance)| chance < 1.0 || count == draws));
    let common = cells.values().filter(|cell| cell.1 * draws > 5.0 && cell.1 < 1.0);
    let terms = common.map(|(count, chance)| {
        (count - chance * draws).powi(2) / (draws * chance * (1.0 - chance))
    });
    let (cells, sum) = (terms.clone().count() as f32, terms.sum::<f32>());
    assert!(cells > 20.0 && sum < cells + 4.0 * (2.0 * cells).sqrt(), "{sum} over {cells}");
}

#[test]
fn recommendations_have_true_chances_and_obey_every_rule() {
    let model = model("popularity");
    let users = Vec::from_iter((0..DRAWS).map(|user| format!("stranger {user}")));
    let options = json!({
        "k": 5, "explore": 0.5, "seed": 1, "where": ["camp!=c3"], "exclude": ["0-1"],
        "cap": ["camp=1"], "pin": ["5-2:2"], "boost": ["camp=c7:1e-9"],
    });
    let lists = model.ask(&request(options)).unwrap().recommend(&users);
    for list in lists.iter().map(ids) {
        let camps: u32 = list.iter().fold(0, |camps, item| camps | 1 << camp(item));
        assert!(list[1] == "5-2" && !list.contains(&"0-1"), "{list:?}");
        assert!(camps.count_ones() == 5 && camps & (1 << 3 | 1 << 7) == 0, "{list:?}");
    }
    let chances = |list: &prefrank::List<'_>| {
        Vec::from_iter(list.entries.iter().map(|it| it.slot_probability))
    };
    check_frequencies(&Vec::from_iter(
        lists.iter().map(|list| ids(list).into_iter().zip(chances(list)).collect()),
    ));
    // Though the cap keeps it out of the plain list.
    assert!(lists.iter().any(|list| ids(list).contains(&"0-16")));
}

#[test]
fn pages_have_true_chances_and_keep_their_items() {
    let (model, page) =
        (model("popularity"), ["0-1", "0-2", "0-3", "1-1", "1-2", "2-1", "3-1", "unknown"]);
    let rows = || (0..DRAWS).flat_map(|list| page.map(|item| (list.to_string(), item)));
    let pages = Columns {
        users: rows().map(|_| "nobody").collect(),
        items: rows().map(|row| row.1).collect(),
        lists: Some(rows().map(|row| row.0).collect()),
        ..Columns::default()
    };
    let pages = Log::new(pages).unwrap();
    let Request { variety, rules, .. } =
        request(json!({"explore": 0.3, "seed": 2, "cap": ["camp=1"], "pin": ["3-1:1"]}));
    let ranked = ModelView::from(&model).rank(&pages, &variety, &rules).unwrap().lists;
    let lists =
        Vec::from_iter(ranked.iter().map(|list| {
            Vec::from_iter(list.entries.iter().map(|it| (it.id, it.slot_probability)))
        }));
    for list in &lists {
        assert!(list.len() == 8 && page.iter().all(|item| list.iter().any(|it| it.0 == *item)));
        assert!(
            list[0].0 == "3-1" && list[..5].iter().filter(|it| it.0.starts_with('0')).count() == 1
        );
    }
    check_frequencies(&lists);
}

#[test]
fn it_favours_what_is_plausible_and_little_shown() {
    let model = model("cosine");
    let mut counts = HashMap::<&str, usize>::new();
    for seed in 0..2000 {
        let list = model
            .ask(&request(json!({"k": 1, "explore": 1, "seed": seed})))
            .unwrap()
            .recommend(&["u0"]);
        *counts.entry(list[0].entries[0].id).or_default() += 1;
    }
    let mean = |is_taken: &dyn Fn(&str) -> bool| {
        let taken = counts.iter().filter(|it| is_taken(it.0)).map(|it| *it.1 as f32);
        taken.clone().sum::<f32>() / taken.count() as f32
    };
    let elsewhere = mean(&|item| camp(item) != 0);
    assert!(
        mean(&|item| item == "0-16") > 2.5 * elsewhere
            && mean(&|item| camp(item) == 0) > 5.0 * elsewhere
    );
}

#[test]
fn a_seed_repeats_a_list_and_its_pages_and_without_one_each_is_new() {
    let model = model("cosine");
    let list = |options: Value| ids(&model.ask(&request(options)).unwrap().recommend(&["u1"])[0]);
    let page = |offset: usize| list(json!({"explore": 0.5, "seed": 3, "k": 10, "offset": offset}));
    let whole = json!({"explore": 0.5, "seed": 3, "k": 100});
    assert_eq!(Vec::from_iter((0..10).flat_map(|at| page(10 * at))), list(whole.clone()));
    assert_eq!(
        ids(&model.ask(&request(whole.clone())).unwrap().recommend(&["u2", "u1"])[1]),
        list(whole)
    );
    assert_ne!(list(json!({"explore": 1, "k": 50})), list(json!({"explore": 1, "k": 50})));
    assert_eq!(list(json!({"explore": 0})), list(json!({})));
    assert_eq!(list(json!({"explore": 1, "only": []})), [""; 0]);
    assert!(model.ask(&request(json!({"explore": 1.5}))).is_err());
}
