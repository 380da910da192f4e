//! Items and users that are known only by their attributes.

use prefrank::{AttributeTable, Fit, Model, Request, Settings, Silent, Source, Update};
use rand::RngExt;
use serde_json::json;

use crate::world::*;

fn new_items() -> Vec<String> {
    (0..CAMPS).map(|camp| format!("{camp}-new")).collect()
}

fn fit_with(items: AttributeTable, settings: Settings) -> prefrank::Result<Model> {
    Fit::new(&log(&camps(480).0)).items(items).settings(settings).run()
}

/// Each camp's new item leads the new items for its users, and has that camp for neighbours.
fn assert_placed(model: &Model) {
    let users: Vec<String> = (0..CAMPS).map(|user| format!("u{user}")).collect();
    let lists = model
        .ask(&Request { only: Some(new_items()), k: 1, ..Request::default() })
        .unwrap()
        .recommend(&users);
    assert_eq!(lists.iter().flat_map(ids).collect::<Vec<_>>(), new_items(), "{}", model.settings());
    let alike = model
        .ask(&Request { k: 3, ..Request::default() })
        .unwrap()
        .similar(&["3-new"])
        .unwrap()
        .remove(0)
        .unwrap();
    assert!(alike.iter().all(|entry| camp(entry.id) == 3), "{alike:?}");
}

fn vector(item: &str, length: usize) -> String {
    let mut random = random(item.bytes().fold(0, |hash, byte| hash * 131 + u64::from(byte)));
    let value =
        |at| (f32::from(at % CAMPS == camp(item)) + random.random_range(-0.3..0.3)).to_string();
    (0..length).map(value).collect::<Vec<_>>().join("|")
}

#[test]
fn categories_text_and_vectors_each_place_a_new_item() {
    let items = [catalogue(), new_items()].concat();
    let text =
        table(&items, "title", |item| format!("The Grand Word{}, number {item}", camp(item)));
    let vectors = table(&items, "image", |item| vector(item, 60));
    let softmax =
        || settings(json!({"model": "mf", "loss": "softmax", "factors": 16, "validation": "none"}));
    for (table, settings) in
        [(camp_table(&items), scorer("mf")), (text, scorer("content")), (vectors, softmax())]
    {
        assert_placed(&fit_with(table, settings).unwrap());
    }
}

#[test]
fn new_and_old_items_compete_in_one_list() {
    let model = fit_with(
        camp_table(&[catalogue(), new_items()].concat()),
        settings(json!({"effort": "quick"})),
    )
    .unwrap();
    assert_placed(&model);
    // Ten old items of the camp are left for each user, so the new one must precede the other
    // camps.
    assert!((0..CAMPS).all(|camp| {
        ids(&model.recommend(&format!("u{camp}"), 11)).contains(&&*format!("{camp}-new"))
    }));
    let test = [event("u2", "2-new", 0), event("u3", "5-new", 0)];
    assert_eq!(figure(&model, &test, &at(11), "new_item_recall@11"), 0.5);
}

#[test]
fn items_that_come_with_an_update_are_placed_too() {
    let of = |items: &[String]| table(items, "image", |item| vector(item, 24));
    let model = fit_with(of(&catalogue()), Settings { epochs: Some(15), ..scorer("mf") }).unwrap();
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    let takes = |cell: &str| model.check_cell("x", "image", cell).is_ok();
    assert_eq!(
        [&*vector("1-new", 24), "", &vector("1-new", 7), "red"].map(takes),
        [true, true, false, false]
    );
    assert_placed(
        &model.update(&Update { items: of(&new_items()), ..Update::default() }, &Silent).unwrap(),
    );
}

#[test]
fn attributes_that_are_noise_cost_next_to_nothing() {
    let mut random = random(5);
    let noise = table(&[catalogue(), new_items()].concat(), "tags", |_| {
        format!("t{}|t{}", random.random_range(0..9), random.random_range(0..9))
    });
    // Were the eight new items to crowd the lists, this would fall to 0.7.
    let recall = |model| figure(&model, &camps(480).1, &at(15), "recall@15");
    let [with, without] = [noise, AttributeTable::default()]
        .map(|items| recall(fit_with(items, settings(json!({"effort": "quick"}))).unwrap()));
    assert!(with > without - 0.02, "{with} {without}");
}

#[test]
fn a_vector_of_the_wrong_length_is_named() {
    let ragged =
        table(&catalogue(), "image", |item| vector(item, if item == "2-5" { 7 } else { 8 }));
    let error = fit_with(ragged, scorer("mf")).unwrap_err().to_string();
    assert!(
        error.contains("\"2-5\"") && error.contains("7 numbers") && error.contains("have 8"),
        "{error}"
    );
}

#[test]
fn a_user_without_events_is_served_by_attributes() {
    let users: Vec<String> = (0..330).map(|user| format!("u{user}")).collect();
    let homes =
        table(&users, "home", |user| format!("h{}", user[1..].parse::<usize>().unwrap() % CAMPS));
    let model = Fit::new(&log(&camps(320).0))
        .user_attributes(homes)
        .settings(settings(json!({"effort": "quick"})))
        .run()
        .unwrap();
    let list = model.recommend("u325", 5);
    assert!(
        list.source == Source::Attributes
            && ids(&list).iter().all(|item| camp(item) == 325 % CAMPS),
        "{list:?}"
    );
}
