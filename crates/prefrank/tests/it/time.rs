//! Counts, times and order: trends, repeats, undoing, and events that come twice.

use std::collections::BTreeSet;
use std::sync::Mutex;

use prefrank::log::Columns;
use prefrank::{Evaluate, Fit, Log, Model, Observer, Request, Settings, Silent, Update};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sites::{DAY, HOUR, START, plain};
use crate::world::*;

#[derive(Default)]
struct Notices(Mutex<String>);

impl Observer for Notices {
    fn notice(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
}

fn updated(model: &Model, log: &Log) -> prefrank::Result<Model> {
    model.update(&Update { log: Some(log), ..Update::default() }, &Silent)
}

fn with_seen<'m>(model: &'m Model, user: &str, k: usize) -> Vec<&'m str> {
    ids(&model
        .ask(&Request { k, include_seen: true, ..Request::default() })
        .unwrap()
        .recommend(&[user])[0])
}

/// A story a day for 40 days. The first ones had the most readers.
fn stories() -> Vec<Event> {
    let readers = |day: i64| {
        (0..if day < 5 { 30 } else { 8 }).map(move |at| {
            event((day * 7 + at) % 50, format!("s{day}"), START + day * DAY + at * HOUR / 2)
        })
    };
    (0..40).flat_map(readers).collect()
}

fn in_days(events: Vec<Event>) -> Vec<Event> {
    events
        .into_iter()
        .map(|event| Event { time: START + event.time * DAY / 1000, ..event })
        .collect()
}

#[test]
fn strangers_get_what_is_popular_now_or_at_the_time_asked() {
    for given in [Settings::default(), scorer("trending"), scorer("rp3beta"), scorer("repeats")] {
        let model = fit(&stories(), given);
        let days = |time| {
            let list = model
                .ask(&Request { k: 3, time, ..Request::default() })
                .unwrap()
                .recommend(&["nobody"])
                .remove(0);
            ids(&list).into_iter().map(|id| id[1..].parse().unwrap()).collect::<Vec<i64>>()
        };
        assert!(days(None).iter().all(|&day| day >= 36), "{:?}", days(None));
        assert!(days(Some(START + 25 * DAY - 1)).iter().all(|day| (21..25).contains(day)));
    }
    assert_eq!(fit(&stories(), scorer("popularity")).recommend("nobody", 1).entries[0].score, 30.0);
}

#[test]
fn staples_lead_a_list_with_seen_items_with_times_or_without() {
    let week = |user: i64, week: i64| {
        [user % 5, 5 + (user * 3 + week * 7) % 40]
            .map(|item| event(user, item, START + week * 7 * DAY))
    };
    let events: Vec<Event> =
        (0..20).flat_map(|user| (0..12).flat_map(move |at| week(user, at))).collect();
    let untimed = Log::new(Columns { times: None, ..plain(&events).into_columns() }).unwrap();
    for (log, given) in [plain(&events), untimed]
        .iter()
        .flat_map(|log| [(log, Settings::default()), (log, scorer("repeats"))])
    {
        let model = Fit::new(log).settings(given).run().unwrap();
        assert_eq!(with_seen(&model, "8", 1), ["3"]);
        assert!(!ids(&model.recommend("8", 50)).contains(&"3"));
    }
}

#[test]
fn the_latest_word_stands_in_a_fit_an_update_and_a_request() {
    let mut before = in_days(camps(200).0);
    before.extend((0..4).map(|at| event("x", format!("0-{at}"), START + at)));
    let turn =
        (0..4).map(|at| Event { grade: -1.0, ..event("x", format!("0-{at}"), START + 6 * DAY) });
    let today: Vec<Event> = turn.chain([event("x", "1-0", START + DAY)]).collect();
    for kind in ["mf", "rp3beta", "recency"] {
        let model = fit(&before, scorer(kind));
        let camp_of = |list: Vec<&str>| BTreeSet::from_iter(list.into_iter().map(camp));
        assert_eq!(camp_of(with_seen(&model, "x", 4)), [0].into());
        assert_eq!(
            camp_of(with_seen(&fit(&[&before[..], &today].concat(), scorer(kind)), "x", 4)),
            [1].into(),
            "{kind}"
        );
        assert_eq!(
            camp_of(with_seen(&updated(&model, &log(&today)).unwrap(), "x", 4)),
            [1].into(),
            "{kind}"
        );
        let asked = model.ask_after(&Request { k: 4, ..Request::default() }, &log(&today)).unwrap();
        assert_eq!(camp_of(ids(&asked.recommend(&["x"])[0])), [1].into(), "{kind}");
    }
}

#[test]
fn an_item_that_every_buyer_returned_is_not_popular() {
    let mut events = in_days(camps(40).0);
    for (user, (days, weight)) in (0..40).flat_map(|user| [(user, (5, 2.0)), (user, (6, -2.0))]) {
        events.push(Event { weight, ..event(format!("u{user}"), "faulty", START + days * DAY) });
    }
    let by_weight = log(&events);
    let by_quantity = Log::new(Columns {
        quantities: by_weight.weights.clone(),
        weights: None,
        ..by_weight.clone().into_columns()
    })
    .unwrap();
    for log in [by_weight, by_quantity] {
        assert!(!ids(&Fit::new(&log).run().unwrap().recommend("nobody", 20)).contains(&"faulty"));
    }
}

#[test]
fn stray_times_decide_nothing_and_are_named() {
    let far = START + 27_000 * DAY;
    let notices = Notices::default();
    let strays = [event(3, "s1", far), event(4, "s2", far), event(5, "s0", 0)];
    let model =
        Fit::new(&log(&[&stories()[..], &strays].concat())).observer(&notices).run().unwrap();
    assert!(notices.0.lock().unwrap().contains("stray times"));
    let clean = fit(&stories(), Settings::default());
    assert_eq!(ids(&model.recommend("nobody", 3)), ids(&clean.recommend("nobody", 3)));

    let refusal = updated(&clean, &log(&strays[..2])).unwrap_err().to_string();
    assert!(refusal.contains("2099") && refusal.contains("fit a new model"), "{refusal}");
    let mixed =
        updated(&clean, &log(&[strays[0].clone(), event(9, "s39", START + 40 * DAY)])).unwrap();
    let last = mixed.inspect(|time| time.to_string()).into_iter().find(|row| row.0 == "last_event");
    assert_eq!(last.unwrap().1, (START + 40 * DAY).to_string());
}

#[test]
fn an_event_given_twice_counts_once() {
    let events = in_days(camps(100).0);
    let (before, today) = events.split_at(450);
    let with_ids = |events: &[Event]| {
        let event_ids = Some(events.iter().map(|event| event.time as u64).collect());
        Log::new(Columns { event_ids, times: None, ..log(events).into_columns() }).unwrap()
    };
    for log_of in [plain, log, with_ids] {
        let fitted =
            |events: &[Event]| Fit::new(&log_of(events)).settings(scorer("mf")).run().unwrap();
        assert!(fitted(&events).to_bytes() == fitted(&[&events[..], today].concat()).to_bytes());
        let once = updated(&fitted(before), &log_of(today)).unwrap();
        assert!(once.to_bytes() == updated(&once, &log_of(&events[300..])).unwrap().to_bytes());
    }
}

#[test]
fn items_are_together_within_a_session() {
    let visit = |user: i64| {
        [("tent", 0), ("pegs", HOUR / 10), ("novel", 5 * DAY)]
            .map(|(item, time)| event(user, item, START + user * HOUR + time))
    };
    let model = fit(
        &(0..20).flat_map(visit).chain([event("other", "lamp", START)]).collect::<Vec<_>>(),
        scorer("trending"),
    );
    let together = model.ask(&Request::default()).unwrap().together(&["tent", "unknown"]).unwrap();
    assert_eq!(together[0].iter().flatten().map(|entry| entry.id).collect::<Vec<_>>(), ["pegs"]);
    assert_eq!(together[1], None);
}

#[test]
fn an_evaluation_on_events_that_the_model_holds_is_warned_of() {
    let (train, test) = camps(100);
    let model = fit(&train, scorer("rp3beta"));
    let is_warned = |events: &[Event]| {
        let notices = Notices::default();
        model.evaluate_with(&log(events), &Evaluate::default(), &notices).unwrap();
        notices.0.into_inner().unwrap().contains("already in the model")
    };
    let repeats: Vec<Event> =
        train.iter().map(|event| Event { time: event.time + 9000, ..event.clone() }).collect();
    assert_eq!(
        [&test, &repeats, &[&test[..], &train[..9]].concat()].map(|events| is_warned(events)),
        [false, false, true]
    );
}

#[test]
fn a_horizon_or_a_time_needs_times() {
    let untimed = Log::from_pairs([("u", "a"), ("v", "b")]).unwrap();
    let refusal =
        Fit::new(&untimed).settings(settings(json!({"horizon": "4h"}))).run().unwrap_err();
    assert!(refusal.to_string().contains("needs times"));
    assert!(
        Fit::new(&untimed)
            .run()
            .unwrap()
            .ask(&Request { time: Some(START), ..Request::default() })
            .is_err()
    );
}

#[test]
fn no_one_weight_decides_the_model() {
    let (mut train, test) = camps(400);
    train[0].weight = 1.7e9;
    train[1].weight = 2.0;
    assert!(recall(&fit(&train, scorer("mf")), &test) > 0.9);
}

#[test]
fn no_one_account_decides_the_lists_of_others() {
    let mut events = in_days(camps(400).0);
    let spree = (0..2000).map(|at| Event {
        weight: 5000.0,
        ..event("whale", format!("{}-0", at % CAMPS as i64), START + 5 * DAY + at * HOUR / 100)
    });
    events.extend(spree);
    for kind in ["rp3beta", "mf", "trending"] {
        let model = fit(&events, scorer(kind));
        let firsts = (0..400)
            .filter(|user| model.recommend(&format!("u{user}"), 1).entries[0].id.ends_with("-0"));
        assert!(firsts.count() < 100, "{kind}");
    }
}

#[test]
fn als_can_be_interrupted_within_an_epoch() {
    struct Impatient(AtomicUsize);
    impl Observer for Impatient {
        fn interrupted(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) >= 50
        }
    }
    let one_epoch = Settings { epochs: Some(1), ..scorer("als") };
    let stopped =
        Fit::new(&log(&camps(400).0)).settings(one_epoch).observer(&Impatient(0.into())).run();
    assert!(matches!(stopped, Err(prefrank::Error::Interrupted)));
}

#[test]
fn a_request_is_settled_against_the_held_events_as_an_update_is() {
    let mut before = in_days(camps(200).0);
    before.extend(
        (0..4).map(|at| Event { weight: 3.0, ..event("x", format!("0-{at}"), START + at) }),
    );
    before.push(Event { grade: -1.0, ..event("x", "1-0", START + 5 * DAY) });
    let model = fit(&before, scorer("rp3beta"));
    let own = Request { only_seen: true, ..Request::default() };
    let returned =
        |item: &str, units: f32| Event { weight: -units, ..event("x", item, START + 6 * DAY) };
    // The liking of 1-0 arrives late, and is older than its dislike.
    let today = log(&[
        returned("0-0", 1.0),
        returned("0-1", 3.0),
        event("x", "1-0", START + DAY),
        event("x", "2-0", START + 6 * DAY),
    ]);
    let after = updated(&model, &today).unwrap();
    for ask in [model.ask_after(&own, &today), after.ask(&own)] {
        let liked = BTreeSet::from_iter(ids(&ask.unwrap().recommend(&["x"])[0]));
        assert_eq!(liked, ["0-0", "0-2", "0-3", "2-0"].into());
    }
}

#[test]
fn links_after_an_update_are_those_of_a_fit() {
    let before = in_days(camps(200).0);
    let today: Vec<Event> = (0..30)
        .flat_map(|user| {
            ["0-1", "new"].map(|item| {
                event(format!("n{user}"), item, START + 7 * DAY + i64::from(item == "new"))
            })
        })
        .collect();
    for kind in ["rp3beta", "transitions", "cosine", "ease"] {
        let [after, afresh] = [
            updated(&fit(&before, scorer(kind)), &log(&today)).unwrap(),
            fit(&[&before[..], &today].concat(), scorer(kind)),
        ];
        for user in ["u0", "u1", "u8", "u16", "n0"] {
            let [after, afresh] = [&after, &afresh].map(|model| model.recommend(user, 8).entries);
            assert!(
                after.iter().zip(&afresh).all(|(a, b)| (a.score - b.score).abs() < 1e-3),
                "{kind} {user}: {after:?} {afresh:?}"
            );
        }
    }
}
