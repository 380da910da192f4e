//! A model under an overlay, held against the same model after an update.

use std::sync::Arc;

use prefrank::{Fit, List, Model, ModelView, Overlay, Request, Silent, Source, Update};
use rand::RngExt;
use serde_json::json;

use crate::world::{self, Event, event, ids, log};

const HOUR: i64 = 3_600_000_000;

/// A site whose items come one an hour and fade in a few, and whose users keep to odd or even ones.
fn site(hours: std::ops::Range<i64>) -> Vec<Event> {
    let mut random = world::random(hours.start as u64);
    let minutes = hours.start * 60..hours.end * 60;
    let read = |minute: i64| {
        let user = random.random_range(0..150i64);
        let age = (-4.0 * random.random::<f64>().ln()) as i64;
        let item = (minute / 60 + 20 - age.min(18)) / 2 * 2 + user % 2;
        event(format!("u{user}"), format!("i{item}"), minute * HOUR / 60)
    };
    minutes.map(read).collect()
}

fn fitted(settings: serde_json::Value) -> Arc<Model> {
    let items = Vec::from_iter((0..90).map(|item| format!("i{item}")));
    let table = world::table(&items, "stock", |_| "5".into());
    let settings = world::settings(settings);
    Fit::new(&log(&site(0..72))).items(table).settings(settings).run().unwrap().into()
}

fn models() -> Vec<Arc<Model>> {
    let named = |model| json!({"model": model, "validation": "none", "horizon": "4h"});
    let staged = json!({"model": "cosine", "horizon": "4h", "second_stage": true});
    ["trending", "repeats", "popularity", "cosine"]
        .map(named)
        .into_iter()
        .chain([staged])
        .map(fitted)
        .collect()
}

fn list<'m>(view: impl Into<ModelView<'m>>, user: &str, request: serde_json::Value) -> List<'m> {
    let request: Request = serde_json::from_value(request).unwrap();
    view.into().ask(&request, None).unwrap().recommend(&[user]).remove(0)
}

fn after(model: &Arc<Model>, events: &[Event], batch: usize) -> Overlay {
    let mut overlay = Overlay::new(model.clone());
    events.chunks(batch).for_each(|events| overlay.add(&log(events)));
    overlay
}

#[test]
fn an_empty_overlay_changes_no_list_and_batches_do_not_matter() {
    let later = site(72..80);
    for model in models() {
        let [empty, singly, at_once, uneven] = [(0, 1), (480, 1), (480, 480), (480, 37)]
            .map(|(count, batch)| after(&model, &later[..count], batch));
        for user in ["u1", "u2", "u77", "nobody"] {
            let of = |overlay| list(overlay, user, json!({"k": 200}));
            assert_eq!(of(&empty), list(&*model, user, json!({"k": 200})));
            assert!(of(&singly) == of(&at_once) && of(&singly) == of(&uneven), "{}", model.name());
        }
    }
}

#[test]
fn lists_are_nearly_those_after_an_update() {
    let later = site(72..80);
    // Links are counted afresh by an update, and not by an overlay.
    for model in models().into_iter().take(3) {
        let overlay = after(&model, &later, 50);
        let updated = model
            .update(&Update { log: Some(&log(&later)), ..Update::default() }, &Silent)
            .unwrap();
        let (mut shared, request) = (0, json!({"include_seen": true}));
        for user in (0..20).map(|user| format!("u{user}")) {
            let [live, whole] =
                [list(&overlay, &user, request.clone()), list(&updated, &user, request.clone())];
            shared += ids(&live).iter().filter(|id| ids(&whole).contains(id)).count();
        }
        assert!(shared >= 190, "{}: {shared} of 200", model.name());
    }
}

#[test]
fn a_users_own_items_are_settled_as_an_update_settles_them() {
    let (model, mut random) =
        (fitted(json!({"model": "repeats", "horizon": "4h"})), world::random(3));
    let mut action = |_| Event {
        grade: [1.0, 1.0, 3.0, -1.0][random.random_range(0..4)],
        // Late ones too, and of items that the model lacks.
        ..event(
            format!("u{}", random.random_range(148..152)),
            format!("i{}", random.random_range(80..96)),
            random.random_range(60..80) * HOUR + 1,
        )
    };
    let later: Vec<Event> = (0..150).map(&mut action).collect();
    let overlay = after(&model, &later, 7);
    let updated =
        model.update(&Update { log: Some(&log(&later)), ..Update::default() }, &Silent).unwrap();
    for user in (148..152).map(|user| format!("u{user}")) {
        for request in [json!({"k": 200, "only_seen": true}), json!({"k": 200})] {
            let mut both = [list(&overlay, &user, request.clone()), list(&updated, &user, request)]
                .map(|it| ids(&it));
            both.iter_mut().for_each(|ids| ids.sort_unstable());
            assert!(!both[0].is_empty() && both[0] == both[1], "{user}: {both:?}");
        }
    }
}

#[test]
fn a_new_item_trends_by_many_users_and_not_by_one() {
    let burst = |users: i64| {
        Vec::from_iter((0..150).map(|at| event(format!("n{}", at % users), "new", 72 * HOUR + at)))
    };
    for model in models() {
        let [crowd, bot] = [150, 1].map(|users| after(&model, &burst(users), 10));
        assert_eq!(ids(&list(&crowd, "nobody", json!({})))[0], "new", "{}", model.name());
        assert_ne!(ids(&list(&bot, "nobody", json!({})))[0], "new", "{}", model.name());
        assert!(!ids(&list(&crowd, "n1", json!({"k": 200}))).contains(&"new"));
        assert_eq!(ids(&list(&crowd, "n1", json!({"only_seen": true}))), ["new"]);

        let ask = ModelView::from(&crowd).ask(&Request::default(), None).unwrap();
        for user in ["u1", "nobody"] {
            let entries = list(&crowd, user, json!({"k": 200})).entries;
            let listed = entries.iter().find(|entry| entry.id == "new").unwrap().score;
            let explained = ask.explain(user, "new", None).unwrap();
            let sum: f32 = explained.reasons.iter().map(|reason| reason.value).sum();
            assert!((explained.score - listed).abs() < 1e-3 && (sum - listed).abs() < 1e-3);
        }
    }
}

#[test]
fn an_erased_user_is_a_stranger_who_can_begin_again() {
    let own = [event("u1", "secret", 72 * HOUR), event("u1", "i3", 72 * HOUR + 1)];
    for model in models() {
        let mut overlay = after(&model, &own, 1);
        overlay.erase("u1");
        let erased = list(&overlay, "u1", json!({}));
        assert_eq!(
            (erased.source, &erased),
            (Source::Popular, &list(&overlay, "nobody", json!({})))
        );
        assert!(list(&overlay, "u1", json!({"only_seen": true})).entries.is_empty());
        assert!(
            list(&overlay, "u1", json!({"only_seen": true, "time": 70 * HOUR})).entries.is_empty()
        );
        overlay.add(&log(&[event("u1", "i5", 73 * HOUR)]));
        assert_eq!(ids(&list(&overlay, "u1", json!({"only_seen": true}))), ["i5"]);
    }
    let model = fitted(json!({"model": "popularity"}));
    let mut overlay = after(&model, &own, 1);
    overlay.erase("u1");
    let without = model
        .update(&Update { remove_users: vec!["u1".into()], ..Update::default() }, &Silent)
        .unwrap();
    assert_eq!(list(&overlay, "", json!({"k": 80})), list(&without, "", json!({"k": 80})));
}

#[test]
fn filters_caps_and_boosts_see_changed_cells() {
    for model in models() {
        let mut overlay = Overlay::new(model.clone());
        let first = ids(&list(&*model, "u1", json!({})))[0];
        for (item, column, value) in [
            (first, "stock", "0"),
            ("new", "stock", "9"),
            ("new", "tag", "a|b"),
            ("i0", "tag", "b"),
            ("i1", "stock", ""),
        ] {
            overlay.set_cell(item, column, value);
        }
        let passing = |condition| {
            let mut ids = ids(&list(
                &overlay,
                "u1",
                json!({"k": 200, "where": [condition], "include_seen": true}),
            ));
            ids.sort_unstable();
            ids
        };
        assert_eq!(
            [passing("stock=0"), passing("stock>5"), passing("tag=b")],
            [vec![first], vec!["new"], vec!["i0", "new"]]
        );
        assert!(passing("stock!=5").contains(&"i1") && !passing("stock>=0").contains(&"i1"));
        let capped = list(&overlay, "nobody", json!({"where": ["tag=b"], "cap": ["tag=1"]}));
        assert_eq!(capped.entries.len(), 1);
        assert_eq!(ids(&list(&overlay, "u1", json!({"boost": ["tag=a:1e9"]})))[0], "new");
    }
}
