//! Seeded random HTTP bodies: each is answered or refused, and none is the server's fault.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::client::{Served, call};
use crate::harness::Desk;

/// The places in `value` that another value could take.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), it));
    let elements = value.as_array().into_iter().flatten().enumerate();
    for (step, inner) in fields.chain(elements.map(|(n, it)| (n.to_string(), it))) {
        pointers(inner, format!("{at}/{step}"), found);
    }
    found.push(at);
}

#[test]
fn a_body_with_odd_values_is_answered_or_refused() {
    let row = |at: usize| {
        let event = if at.is_multiple_of(3) { "click" } else { "impression" };
        format!(
            "u{},h{},{event},p{},{},{},d{}\n",
            at / 20,
            at * 7 % 11,
            at / 4,
            at / 4,
            at % 9,
            at / 4 % 2
        )
    };
    let desk = Desk::with_log(&format!(
        "user,item,event,list,time,price,device\n{}",
        (0..200).map(row).collect::<String>()
    ));
    desk.write("items.csv", "item,chain\nh1,a\nh2,a\nh3,b\n");
    desk.run(
        "fit log.csv --items items.csv --features price --context device --model recency -o m",
    );
    let served = Served::start(&desk, "");

    let event = json!({
        "item": "h2", "event": "click", "time": 5, "list": "l", "position": 1, "session": "s",
    });
    let (history, context) = (json!([event, "h3"]), json!({"device": "d1"}));
    let calls = vec![
        (
            "recommend",
            json!({
                "user": "u1", "history": history, "context": context, "k": 3,
                "where": ["chain=a"], "only": ["h1"], "diversity": 0.5, "cap": ["chain=1"],
                "show": ["chain"],
            }),
        ),
        (
            "rank",
            json!({
                "user": "u1", "history": history, "context": context, "time": 9,
                "items": [{"item": "h1", "price": 3, "position": 2}, "h4"], "diversity": 0.5,
            }),
        ),
        ("similar", json!({"item": "h1", "k": 3, "exclude": ["h2"], "cap": ["chain=1"]})),
        ("explain", json!({"item": "h1", "versus": "h2", "history": history, "context": context})),
        ("items", json!({"ids": ["h1"], "search": "h", "show": ["chain"]})),
    ];
    let odd = json!([
        null, true, "", " ", "\u{0}", "é", "h1", "NaN", "1e38", "=", "dislike", "9999-12-30",
        0, -1, 0.5, 1000, 1e15, 1e300, i64::MAX, i64::MIN, [], {}, [[]], {"item": null},
    ]);
    let changes =
        prop::collection::vec((any::<Index>(), select(odd.as_array().unwrap().clone())), 1..4);
    let answered = std::cell::Cell::new(0);
    let send = |((path, mut body), changes): ((&str, Value), Vec<(Index, Value)>)| {
        for (index, value) in changes {
            let mut places = Vec::new();
            pointers(&body, String::new(), &mut places);
            *body.pointer_mut(index.get::<String>(&places)).unwrap() = value;
        }
        let (status, answer) =
            call(&served.address, &format!("POST /{path}"), "", &body.to_string());
        let fields: Value = serde_json::from_str(&answer).unwrap();
        prop_assert_eq!(status, if fields["error"].is_string() { 400 } else { 200 }, "{}", answer);
        prop_assert!(!answer.contains(r#""score":null"#), "{answer}");
        answered.set(answered.get() + usize::from(status == 200));
        Ok(())
    };
    let config = Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(config).run(&(select(calls), changes), send).unwrap();
    assert!(answered.get() > 300);
}
