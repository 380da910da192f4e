//! Models that were saved in a released format still open whole, and answer as they did.
//!
//! The files under `tests/formats` never change. A new format gets a folder beside the others, from
//! `cargo test -p prefrank --test it format -- --ignored`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use prefrank::log::{Attribute, Columns};
use prefrank::simulate::Site;
use prefrank::{Entry, Fit, Log, Model, Request, Silent, Update};
use serde_json::json;

use crate::world::*;

const CURRENT: &str = "2";
const SCORERS: &str =
    "mf lightgcn recency gru knn als ease cosine rp3beta transitions content popularity";
const OTHERS: [&str; 3] = ["blend", "described", "funnel"];
const SINCE_FORMAT_2: [&str; 3] = ["trending", "repeats", "second_stage"];

/// Lists by the question that they answer.
type Answers = BTreeMap<String, Vec<(String, f32)>>;

fn formats() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")
}

fn kinds(folder: &Path) -> impl Iterator<Item = &'static str> {
    SCORERS
        .split(' ')
        .chain(OTHERS)
        .chain(SINCE_FORMAT_2.into_iter().filter(|_| !folder.ends_with("1")))
}

fn answers(model: &Model) -> Answers {
    let user = model.active_users().next().unwrap();
    let items: Vec<String> = model.items().iter().take(3).map(String::from).collect();
    let listed = |entries: &[Entry]| entries.iter().map(|it| (it.id.into(), it.score)).collect();
    let ask = |request| model.ask(&Request { k: model.items().len(), ..request }).unwrap();
    let list = |request, user| listed(&ask(request).recommend(&[user])[0].entries);
    let history = || Request { history: items[..2].to_vec(), ..Request::default() };

    let mut answers = Answers::from([
        ("user".into(), list(Request::default(), user)),
        ("user with a history".into(), list(history(), user)),
        ("history".into(), list(history(), "")),
        ("stranger".into(), list(Request::default(), "")),
    ]);
    if let Ok(similar) = ask(Request::default()).similar(&items) {
        answers.insert("similar".into(), listed(similar.iter().flatten().next().unwrap()));
    }
    if let Some(column) = model.item_attributes().columns().first() {
        let conditions = vec![format!("{}={}", column.name, column.values.get(0).unwrap())];
        answers.insert("where".into(), list(Request { conditions, ..Request::default() }, user));
    }
    if model.settings().horizon.is_some() {
        answers.insert(
            "with seen".into(),
            list(Request { include_seen: true, ..Request::default() }, user),
        );
    }
    if model.is_calibrated() {
        let context = [("party".into(), "family".into())].into();
        answers.insert("context".into(), list(Request { context, ..Request::default() }, user));
        let page = page(user, &items);
        let ranked = &model.rank(&page).unwrap().lists[0].entries;
        answers.insert("rank".into(), ranked.iter().map(|it| (it.id.into(), it.score)).collect());
        let chances = ranked.iter().map(|it| (it.id.into(), it.probability.unwrap()));
        answers.insert("probability".into(), chances.collect());
    }
    answers
}

fn page(user: &str, items: &[String]) -> Log {
    let column = |name: &str, cells: [&str; 3]| {
        vec![Attribute { name: name.into(), values: cells.into_iter().collect() }]
    };
    Log::new(Columns {
        users: [user; 3].into_iter().collect(),
        items: items.iter().collect(),
        lists: Some(["page"; 3].into_iter().collect()),
        times: Some(vec![i64::MAX / 2; 3]),
        context: column("party", ["family"; 3]),
        features: column("price", ["80", "120", "200"]),
        ..Columns::default()
    })
    .unwrap()
}

/// Another kind of CPU rounds otherwise, so items that are all but tied may change places.
fn assert_alike(found: &[(String, f32)], expected: &[(String, f32)], what: &str) {
    let is_close = |a: f32, b: f32| (a - b).abs() <= 1e-3 * b.abs().max(1.0);
    assert_eq!(found.len(), expected.len(), "{what}");
    for ((id, score), (_, at_that_place)) in found.iter().zip(expected) {
        let own = expected.iter().find(|entry| entry.0 == *id).map_or(f32::NAN, |entry| entry.1);
        assert!(is_close(*score, own) && is_close(*score, *at_that_place), "{what}: {found:?}");
    }
}

#[test]
fn every_saved_model_gives_the_lists_that_it_gave() {
    let folders = fs::read_dir(formats()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<PathBuf> = folders.collect();
    assert!(folders.contains(&formats().join(CURRENT)));
    for (folder, kind) in folders.iter().flat_map(|at| kinds(at).map(move |kind| (at, kind))) {
        let path = folder.join(kind);
        let expected = fs::read(path.with_extension("json")).unwrap();
        let expected: Answers = serde_json::from_slice(&expected).unwrap();
        let model = Model::open(path.with_extension("model")).unwrap();
        let saved_again = Model::from_bytes(&model.to_bytes()).unwrap();
        for found in [answers(&model), answers(&saved_again)] {
            assert!(found.keys().eq(expected.keys()), "{path:?}");
            for (question, list) in &found {
                assert_alike(list, &expected[question], &format!("{path:?}, {question}"));
            }
        }
        // An update reads the saved settings, which no list does.
        let today = Log::from_pairs([("a newcomer", model.items().text(0))]).unwrap();
        let updated = model.update(&Update { log: Some(&today), ..Update::default() }, &Silent);
        assert_eq!(updated.unwrap().users().len(), model.users().len() + 1, "{path:?}");
    }
}

fn tiny(kind: &str) -> Model {
    if kind == "second_stage" {
        let mut events = crate::sites::grocery().0;
        events.retain(|event| event.user.len() < 3 && event.item.ends_with(['0', '1', '2']));
        let given = settings(json!({
            "model": "rp3beta", "neighbours": 10, "second_stage": true, "validation": "time",
        }));
        let model = Fit::new(&crate::sites::plain(&events)).settings(given).run().unwrap();
        assert_eq!(model.settings().second_stage, Some(true));
        return model;
    }
    if kind == "funnel" {
        let site = Site { guests: 12, trips: 3, hotels_a_city: 4, page: 4, seed: 1 }.simulate();
        let settings = settings(json!({"model": "mf", "factors": 4, "validation": "none"}));
        let (log, items) = (site.log().unwrap(), site.items().unwrap());
        let items = items.learning_from(&["stars"]).unwrap();
        return Fit::new(&log).settings(settings).items(items).run().unwrap();
    }
    let mut events = camps(32).0;
    events.retain(|event| camp(&event.item) < 2);
    (events[0].weight, events[1].grade) = (3.0, -1.0);
    let (log, items) = (log(&events), &catalogue()[..2 * CAMP_ITEMS]);
    let (mut chosen, fit) = (scorer("mf"), Fit::new(&log));
    let fit = match kind {
        "blend" => {
            let blend = json!([
                {"model": "mf", "loss": "softmax", "factors": 4, "weight": 0.5},
                {"model": "content", "weight": 2.0, "new_weight": 3.0},
            ]);
            chosen = settings(json!({"blend": blend, "popularity": 0.3, "new_bias": -0.5}));
            fit.items(camp_table(items))
        }
        "described" => {
            let users: Vec<String> = log.users.ids().iter().map(String::from).collect();
            let vector = |item: &String| format!("{}.5|0.{}|-1.25", camp(item), item.len());
            let attributes = table(&users, "region", |user| format!("r{}", user.len()));
            fit.items(table(items, "image", vector)).user_attributes(attributes)
        }
        "content" => {
            chosen = scorer(kind);
            fit.items(camp_table(items))
        }
        _ => {
            chosen = scorer(kind);
            fit
        }
    };
    chosen.factors = chosen.factors.map(|_| 4);
    fit.settings(chosen).run().unwrap()
}

#[test]
#[ignore = "writes the files of a new format"]
fn write_the_current_format() {
    let folder = formats().join(CURRENT);
    fs::create_dir_all(formats()).unwrap();
    fs::create_dir(&folder).expect("a format's files are written once");
    for (kind, model) in kinds(&folder).map(|kind| (kind, tiny(kind))) {
        model.save(folder.join(kind).with_extension("model")).unwrap();
        let lists = serde_json::to_string(&answers(&model)).unwrap() + "\n";
        fs::write(folder.join(kind).with_extension("json"), lists).unwrap();
    }
}
