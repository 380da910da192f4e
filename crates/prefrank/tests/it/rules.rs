//! Boosts, pins and pages.

use prefrank::{Fit, Model, Request};
use serde_json::{Value, json};

use crate::world::{self, camp, camp_table, camps, catalogue, ids, log};

fn models() -> Vec<Model> {
    let settings = ["mf", "cosine", "popularity", "trending"].map(world::scorer);
    let staged = world::settings(json!({"model": "cosine", "second_stage": true}));
    let (events, items) = (log(&camps(200).0), camp_table(&catalogue()));
    let fit = |settings| Fit::new(&events).items(items.clone()).settings(settings).run().unwrap();
    settings.into_iter().chain([staged]).map(fit).collect()
}

fn request(mut base: Value, more: Value) -> Request {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    serde_json::from_value(base).unwrap()
}

fn listed<'m>(model: &'m Model, user: &str, options: Value) -> Vec<&'m str> {
    ids(&model.ask(&request(json!({}), options)).unwrap().recommend(&[user])[0])
}

#[test]
fn pages_never_overlap_or_skip() {
    for model in models() {
        let diversity = if matches!(&*model.name(), "popularity" | "trending") { 0.0 } else { 0.6 };
        for options in [
            json!({}),
            json!({"diversity": diversity}),
            json!({
                "diversity": diversity, "cap": ["camp=9"], "boost": ["camp=c3:4"],
                "pin": ["5-1:2", "6-0:30"],
            }),
        ] {
            let ask = |more| model.ask(&request(options.clone(), more)).unwrap();
            let lists = |more: Value| {
                let ask = ask(more);
                let similar =
                    ask.similar(&["2-2"]).map_or(Vec::new(), |mut lists| lists.remove(0).unwrap());
                [
                    ask.recommend(&["u1"]).remove(0).entries,
                    ask.recommend(&[""]).remove(0).entries,
                    similar,
                ]
            };
            let pages =
                Vec::from_iter((0..20).map(|page| lists(json!({"k": 7, "offset": 7 * page}))));
            for (at, whole) in lists(json!({"k": 140})).into_iter().enumerate() {
                let paged = Vec::from_iter(pages.iter().flat_map(|page| &page[at]).copied());
                assert_eq!(paged, whole, "{} {options}", model.name());
            }
        }
    }
}

/// `explain` says how much likelier one item is than another, and a boost must make up just that.
#[test]
fn a_boost_counts_the_same_for_every_source() {
    for model in models() {
        for user in ["u1", "nobody"] {
            let plain = listed(&model, user, json!({"k": 128}));
            let other = *plain.iter().find(|&&item| camp(item) != camp(plain[0])).unwrap();
            let explained =
                model.ask(&Request::default()).unwrap().explain(user, plain[0], Some(other));
            let chance = explained.unwrap().probability.unwrap();
            let boosted = |factor: f32| {
                listed(
                    &model,
                    user,
                    json!({"k": 128, "boost": [format!("camp=c{}:{factor}", camp(other))]}),
                )
            };
            let odds = chance / (1.0 - chance);
            assert_eq!(
                [boosted(0.9 * odds)[0], boosted(1.1 * odds)[0]],
                [plain[0], other],
                "{}",
                model.name()
            );
            assert_eq!(boosted(1.0), plain);
        }
    }
}

#[test]
fn a_pin_takes_its_place_unless_a_filter_rules_it_out() {
    for model in models() {
        let plain = listed(&model, "u1", json!({"k": 4}));
        let pinned =
            listed(&model, "u1", json!({"k": 4, "pin": [format!("{}:3", plain[0]), "7-9:1"]}));
        assert_eq!(pinned, ["7-9", plain[1], plain[0], plain[2]]);
        let filtered = json!({"where": ["camp=c2"], "pin": ["7-9:1", "unknown:2"]});
        assert_eq!(
            listed(&model, "u1", filtered),
            listed(&model, "u1", json!({"where": ["camp=c2"]}))
        );
        let capped = listed(&model, "u1", json!({"cap": ["camp=1"], "pin": ["1-9:8"]}));
        assert_eq!((capped.len(), capped.iter().position(|item| camp(item) == 1)), (8, Some(7)));
    }
}

#[test]
fn a_wrong_rule_is_refused() {
    let model = world::fit(&camps(20).0, world::scorer("popularity"));
    for (options, words) in [
        (json!({"boost": ["camp=c1"]}), "is no boost"),
        (json!({"boost": ["camp=c1:0"]}), "is no boost"),
        (json!({"boost": ["camp=c1:nan"]}), "is no boost"),
        (json!({"boost": ["camp=c1:2"]}), "no attribute"),
        (json!({"pin": ["1-1:0"]}), "is no pin"),
        (json!({"pin": ["1-1:1", "1-2:1"]}), "of another"),
    ] {
        let error = model.ask(&request(json!({}), options)).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
