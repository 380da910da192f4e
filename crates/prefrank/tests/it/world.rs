//! Small logs whose right answers are known.

use prefrank::log::{Attribute, Columns};
use prefrank::{AttributeTable, Evaluate, Fit, List, Log, Model, Request, Settings};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

pub const CAMPS: usize = 8;
pub const CAMP_ITEMS: usize = 16;

#[derive(Clone, Debug)]
pub struct Event {
    pub user: String,
    pub item: String,
    pub time: i64,
    pub grade: f32,
    pub weight: f32,
}

pub fn event(user: impl ToString, item: impl ToString, time: i64) -> Event {
    Event { user: user.to_string(), item: item.to_string(), time, grade: 1.0, weight: 1.0 }
}

pub fn log(events: &[Event]) -> Log {
    Log::new(Columns {
        users: events.iter().map(|event| &event.user).collect(),
        items: events.iter().map(|event| &event.item).collect(),
        times: Some(events.iter().map(|event| event.time).collect()),
        grades: Some(events.iter().map(|event| event.grade).collect()),
        weights: Some(events.iter().map(|event| event.weight).collect()),
        ..Columns::default()
    })
    .unwrap()
}

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// The item `3-7` is the seventh of camp 3.
pub fn camp(item: &str) -> usize {
    item.split('-').next().unwrap().parse().unwrap()
}

/// User `u` belongs to camp `u % CAMPS`. Each has six training events and then one test event
/// there.
pub fn camps(users: usize) -> (Vec<Event>, Vec<Event>) {
    let mut random = random(1);
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for user in 0..users {
        let mut items: Vec<usize> = (0..CAMP_ITEMS).collect();
        items.shuffle(&mut random);
        for (step, item) in (0..7).zip(items) {
            let event = event(
                format!("u{user}"),
                format!("{}-{item}", user % CAMPS),
                step * 1000 + random.random_range(0..1000),
            );
            if step < 6 { train.push(event) } else { test.push(event) }
        }
    }
    (train, test)
}

/// A table of `items`, with one column that `cell` fills.
pub fn table(
    items: &[String],
    column: &str,
    cell: impl FnMut(&String) -> String,
) -> AttributeTable {
    let values = items.iter().map(cell).collect();
    AttributeTable::new(&items.iter().collect(), vec![Attribute { name: column.into(), values }])
        .unwrap()
}

pub fn catalogue() -> Vec<String> {
    (0..CAMPS * CAMP_ITEMS).map(|at| format!("{}-{}", at / CAMP_ITEMS, at % CAMP_ITEMS)).collect()
}

/// Tells each item's camp.
pub fn camp_table(items: &[String]) -> AttributeTable {
    table(items, "camp", |item| format!("c{}", camp(item)))
}

pub fn settings(value: Value) -> Settings {
    serde_json::from_value(value).unwrap()
}

/// Settings for one scorer, small enough for a test.
pub fn scorer(model: &str) -> Settings {
    let mut settings = settings(json!({"model": model, "validation": "none"}));
    if matches!(model, "mf" | "lightgcn" | "recency" | "gru" | "als") {
        settings.factors = Some(20);
    }
    settings
}

pub fn fit(events: &[Event], settings: Settings) -> Model {
    Fit::new(&log(events)).settings(settings).run().unwrap()
}

pub fn ids<'m>(list: &List<'m>) -> Vec<&'m str> {
    list.entries.iter().map(|entry| entry.id).collect()
}

/// The list for `user` after `history`.
pub fn after<'m>(model: &'m Model, user: &str, history: &[&str], k: usize) -> List<'m> {
    let request = Request {
        k,
        history: history.iter().map(|&item| item.into()).collect(),
        ..Request::default()
    };
    model.ask(&request).unwrap().recommend(&[user]).remove(0)
}

pub fn figure(model: &Model, test: &[Event], options: &Evaluate, metric: &str) -> f64 {
    let figures = model.evaluate(&log(test), options).unwrap();
    figures
        .iter()
        .find(|figure| figure.metric == metric)
        .unwrap_or_else(|| panic!("no {metric}"))
        .value
}

/// In [`camps`] a perfect model scores 1, and chance 0.08.
pub fn recall(model: &Model, test: &[Event]) -> f64 {
    figure(model, test, &at(10), "recall@10")
}

/// An evaluation of lists that are cut at `k`.
pub fn at(k: usize) -> Evaluate {
    Evaluate { request: Request { k, ..Request::default() }, ..Evaluate::default() }
}
