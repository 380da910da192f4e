//! A server with an event store, and the commands that read that store.

use serde_json::{Value, json};

use crate::client::{Served, call, eventually, items};
use crate::harness::{Desk, QUICK, camps};

const LIVE: &str = "--events sqlite:events.db";

fn shop() -> Desk {
    let desk = Desk::with_log(&camps());
    let rows = (0..24).map(|at| format!("{}{},5\n", ["a", "b"][at % 2], at / 2));
    desk.write("items.csv", format!("item,stock\n{}", rows.collect::<String>()));
    desk.run(&format!("fit log.csv --items items.csv -o m {QUICK}"));
    desk
}

fn send(served: &Served, user: &str, item: &str) {
    served.post("/events", json!({"events": [{"user": user, "item": item}]}));
}

fn own(served: &Served, user: &str) -> Vec<String> {
    let mut own =
        items(&served.post("/recommend", json!({"user": user, "only_seen": true, "k": 99})));
    own.sort();
    own
}

#[track_caller]
fn refused(served: &Served, target: &str, headers: &str, body: Value, status: u16, words: &str) {
    let answer = call(&served.address, target, headers, &body.to_string());
    assert!(answer.0 == status && answer.1.contains(words), "{answer:?}");
}

#[test]
fn the_next_list_has_what_was_stored() {
    let desk = shop();
    let served = Served::start(&desk, LIVE);
    let list = |body| items(&served.post("/recommend", body));
    let first = list(json!({"user": "u0"})).remove(0);
    served.post("/events", json!({"events": [{"user": "u0", "item": first, "event": "dislike"}]}));
    assert!(!list(json!({"user": "u0", "k": 99})).contains(&first));

    served.post(
        "/events",
        json!({"events": [{"session": "s", "item": "b1"}, {"session": "s", "item": "b2"}]}),
    );
    let answer = served.post("/recommend", json!({"session": "s", "k": 3}));
    assert!(items(&answer).iter().all(|item| item.starts_with('b')), "{answer}");
    assert_eq!(
        (&answer["items"][0]["source"], &answer["model"]),
        (&json!("history"), &served.get("/health")["model"])
    );

    let burst =
        Vec::from_iter((0..60).map(|user| json!({"user": format!("n{user}"), "item": "new"})));
    served.post("/events", json!({"events": burst}));
    assert_eq!(list(json!({}))[0], "new");

    let cells = json!([{"item": "a1", "Stock": 0}, {"item": "c", "stock": 0, "tags": ["x", "y"]}]);
    served.ok("PUT /items", json!({"items": cells}));
    assert_eq!(list(json!({"where": ["stock<1"]})), ["a1", "c"]);
    let shown = served.post("/items", json!({"ids": ["c"], "show": ["tags"]}));
    assert_eq!(shown["items"][0]["attributes"]["tags"], "x|y");

    desk.run("update m sqlite:events.db -o later");
    desk.write("few", "a1\na2\nc\n");
    let printed = desk.run("recommend later --user nobody --only few --show stock,tags");
    assert_eq!(
        [printed.sorted("stock"), printed.sorted("tags")],
        [["0", "0", "5"], ["", "", "x|y"]]
    );
}

#[test]
fn a_batch_is_taken_whole_or_refused_whole() {
    let desk = shop();
    let served = Served::start(&desk, &format!("{LIVE} --max-events 3"));
    let good = json!({"user": "n", "item": "a1", "id": "e1"});
    for (bad, words) in [
        (json!({"user": "n"}), "no `item`"),
        (json!({"item": "a1"}), "no `user`"),
        (json!({"user": "n", "item": "a1", "event": "ponder"}), "no grade"),
        (json!({"user": "n", "item": "a1", "time": "2999-01-01"}), "ahead"),
        (json!({"user": "n", "item": "a1", "time": "soon"}), "`time`"),
        (json!({"user": "n", "item": "a1", "colour": "red"}), "unknown"),
        (json!({"user": "n\0n", "item": "a1"}), "NUL"),
        (json!({"user": "n", "item": ["a1"]}), "string"),
        (json!({"user": "n", "item": "a".repeat(1001)}), "limit"),
    ] {
        for words in [words, "events[1]"] {
            refused(&served, "POST /events", "", json!({"events": [good, bad]}), 400, words);
        }
    }
    refused(
        &served,
        "POST /events",
        "",
        json!({"events": vec![&good; 10_001]}),
        400,
        "limit is 10000",
    );
    refused(
        &served,
        "PUT /items",
        "",
        json!({"items": [{"item": "c"}, {"stock": 1}]}),
        400,
        "items[1]",
    );
    assert!(own(&served, "n").is_empty());

    for _ in 0..2 {
        served.post("/events", json!({"events": [good, good]}));
    }
    assert_eq!(served.get("/health")["events_held"], 1);
    refused(
        &served,
        "POST /events",
        "",
        json!({"events": [good, good, good]}),
        503,
        "--max-events",
    );
    served.ok("DELETE /users/n", json!({}));
}

#[test]
fn an_erasure_outlasts_restarts_updates_fits_and_rollbacks() {
    let desk = shop();
    let (old, mut served) = (desk.read("m"), Served::start(&desk, LIVE));
    for user in ["u2", "ann/smith"] {
        send(&served, user, "b1");
    }
    desk.run("update m sqlite:events.db -o m");
    served.says("new model");
    let holding = desk.read("m");
    for path in ["u2", "ann%2Fsmith"] {
        served.ok(&format!("DELETE /users/{path}"), json!({}));
    }
    let is_anew = |served: &Served, items: &[&str]| {
        own(served, "u2") == items && own(served, "ann/smith").is_empty()
    };
    assert!(is_anew(&served, &[]));
    let rank = |user| {
        items(&served.post("/rank", json!({"user": user, "items": ["a1", "b3", "a10", "b8"]})))
    };
    assert_eq!(rank("u2"), rank("nobody"));
    for file in ["events.db", "events.db-wal"] {
        assert!(!String::from_utf8_lossy(&desk.read(file)).contains("ann/smith"));
    }
    send(&served, "u2", "b5");
    served = Served::start(&desk, LIVE);
    assert!(is_anew(&served, &["b5"]));

    desk.run("update m sqlite:events.db -o updated");
    desk.run(&format!("fit log.csv sqlite:events.db -o fitted {QUICK}"));
    for model in ["updated", "fitted"] {
        assert_eq!(
            desk.run(&format!("recommend {model} --user u2 --only-seen")).column("item"),
            ["b5"]
        );
        assert!(!String::from_utf8_lossy(&desk.read(model)).contains("ann/smith"));
    }
    for model in [desk.read("updated"), holding, desk.read("fitted"), old] {
        desk.write("m", model);
        served.says("new model");
        assert!(is_anew(&served, &["b5"]));
    }
}

#[test]
fn after_an_erasure_a_server_agrees_with_one_that_never_saw_the_events() {
    let desk = shop();
    let served = Served::start(&desk, LIVE);
    [("gone", "rare"), ("stays", "b1"), ("gone", "a1")]
        .into_iter()
        .for_each(|(user, item)| send(&served, user, item));
    served.ok("DELETE /users/gone", json!({}));
    let all = |served: &Served| served.post("/recommend", json!({"k": 99}));
    let fresh = all(&Served::start(&desk, LIVE));
    assert_eq!(items(&fresh).len(), 24);
    eventually(|| all(&served) == fresh);
}

#[test]
fn after_a_swap_every_event_counts_once_and_late_ones_too() {
    let desk = Desk::with_log(&camps());
    desk.run("fit log.csv -o m --model popularity");
    let mut served = Served::start(&desk, LIVE);
    let at = |served: &Served, user: &str, time: &str| {
        served.post("/events", json!({"events": [{"user": user, "item": "new", "time": time}]}));
    };
    let check = |served: &Served, users: f64, held: u64| {
        assert_eq!(served.post("/recommend", json!({"only": ["new"]}))["items"][0]["score"], users);
        assert_eq!(served.get("/health")["events_held"], held);
    };
    at(&served, "early", "2026-03-10");
    at(&served, "recent", "2026-03-12");
    desk.run("fit log.csv sqlite:events.db --until 2026-03-11 --model popularity -o next");
    at(&served, "late", "2026-03-02");
    desk.write("m", desk.read("next"));
    served.says("new model");
    check(&served, 3.0, 2);
    assert_eq!(desk.run("inspect sqlite:events.db --since 2026-03-11").fact("rows"), "1");
    desk.run("evaluate next sqlite:events.db --since 2026-03-11");
    for _ in 0..2 {
        desk.run("update m sqlite:events.db -o m");
        served.says("new model");
        check(&served, 3.0, 0);
        assert_eq!(desk.run("inspect m").fact("events"), "543");
    }
    desk.fails(2, "update m sqlite:events.db --until 1d -o m", "takes all that the model lacks");
    desk.run("split sqlite:events.db -o parts --by time --test-share 0.3");
}

#[test]
fn a_click_joins_the_list_that_it_names() {
    let desk = shop();
    let served = Served::start(&desk, LIVE);
    let answer = served.post(
        "/recommend",
        json!({"user": "u0", "session": "s", "k": 3, "offset": 2, "record": true}),
    );
    let (shown, list) = (items(&answer), answer["list"].as_str().unwrap());
    assert_eq!(items(&served.post("/recommend", json!({"user": "u0", "k": 5})))[2..], shown);
    served.post(
        "/events",
        json!({"events": [{"user": "u0", "item": shown[1], "event": "click", "list": list}]}),
    );
    let printed = desk.run(&format!("inspect sqlite:events.db --session {list}"));
    assert_eq!([printed.fact("lists"), printed.fact("session 1, grade 1")], ["1", &shown[1]]);
    assert_eq!(printed.fact("session 1, grade 0").split(' ').count(), 2);

    let mut query = desk.command("inspect sqlite:events.db --query");
    let query =
        query.arg("SELECT user_id, item_id FROM prefrank_events WHERE position BETWEEN 3 AND 5");
    assert!(String::from_utf8(query.output().unwrap().stdout).unwrap().contains("\nrows,3\n"));
    desk.fails(1, "inspect sqlite:events.db --table nothing", "no such table");
    desk.fails(2, "inspect log.csv --table nothing", "applies to a database");
    desk.fails(2, &format!("fit sqlite:events.db -o events.db {QUICK}"), "would be lost");
}

#[test]
fn rank_reads_the_stored_session_and_takes_rules() {
    let desk = shop();
    let served = Served::start(&desk, LIVE);
    let rank = |more: Value| {
        let mut body = json!({"user": "n", "items": ["a1", "a2", "b7", "other"]});
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        items(&served.post("/rank", body))
    };
    ["b5", "b6"].into_iter().for_each(|item| send(&served, "n", item));
    let plain = rank(json!({}));
    assert_eq!([&plain[0], &plain[3]], ["b7", "other"]);
    served.ok("PUT /items", json!({"items": [{"item": "a2", "stock": 99}]}));
    assert_eq!(
        rank(json!({"boost": ["stock>50:1e9"], "pin": ["other:2"]})),
        ["a2", "other", "b7", "a1"]
    );
    assert_eq!(rank(json!({"offset": 2, "record": true})), plain[2..]);
    assert_eq!(served.get("/health")["events_held"], 4);
}

#[test]
fn only_those_who_may_can_write() {
    let desk = shop();
    let body = json!({"events": [{"user": "n", "item": "a1"}]});
    let writes = [
        ("POST /events", body),
        ("PUT /items", json!({"items": []})),
        ("DELETE /users/n", json!({})),
    ];
    let record = ("POST /recommend", json!({"record": true}));
    let all = |served: &Served, headers: &str, status, words| {
        writes.iter().for_each(|(target, body)| {
            refused(served, target, headers, body.clone(), status, words)
        });
    };
    let stateless = Served::start(&desk, "");
    all(&stateless, "", 403, "--events");
    refused(&stateless, record.0, "", record.1.clone(), 403, "--events");
    assert!(!desk.path("events.db").exists());

    let local = Served::start(&desk, LIVE);
    for page in
        ["Origin: https://shop.example\r\n", "Origin: null\r\n", "Sec-Fetch-Site: cross-site\r\n"]
    {
        all(&local, page, 403, "another origin");
        refused(&local, record.0, page, record.1.clone(), 403, "another origin");
    }
    all(&local, &format!("Host: {0}\r\nOrigin: http://{0}\r\n", local.address), 200, "accepted");

    desk.write("read", "r");
    desk.write("write", "w");
    let [reader, writer] = ["r", "w"].map(|token| format!("Authorization: Bearer {token}\r\n"));
    all(
        &Served::start(&desk, &format!("{LIVE} --token-file read")),
        &reader,
        403,
        "--write-token-file",
    );
    let guarded =
        Served::start(&desk, &format!("{LIVE} --token-file read --write-token-file write"));
    all(&guarded, "", 401, "token");
    all(&guarded, &reader, 403, "write token");
    all(&guarded, &writer, 200, "accepted");
    refused(&guarded, record.0, &reader, record.1, 200, "\"list\"");
    desk.fails(
        2,
        &format!("serve m {LIVE} --token-file read --write-token-file read"),
        "must differ",
    );
}

#[test]
fn only_retain_deletes_old_events() {
    let desk = shop();
    let served = Served::start(&desk, LIVE);
    let old = json!({"user": "n", "item": "a1", "time": "2020-01-01"});
    served.post("/events", json!({"events": [old, {"user": "n", "item": "a2"}]}));
    drop(served);
    send(&Served::start(&desk, LIVE), "n", "a3");
    let rows = || desk.run("inspect sqlite:events.db").fact("rows").to_owned();
    assert_eq!(rows(), "3");
    let _served = Served::start(&desk, &format!("{LIVE} --retain 90d"));
    eventually(|| rows() == "2");
}

#[test]
fn a_misplaced_password_is_not_repeated() {
    let desk = shop();
    let address = "postgres://ann:s3cret@127.0.0.1:1/shop";
    for call in ["serve {}", "serve m {}", "fit log.csv -o {}", "fit log.csv --items {} -o m"] {
        let output = desk.command(&call.replace("{}", address)).output().unwrap();
        assert!(
            !output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("s3cret"),
            "{call}"
        );
    }
}
