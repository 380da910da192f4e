//! No event that was acknowledged is lost or doubled, whatever happens to a server or its store.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::client::{Served, call, eventually, items, try_call};
use crate::harness::{Desk, camps};
use crate::postgres::Postgres;

/// An item's score is then its number of users.
fn counting() -> Desk {
    let desk = Desk::with_log(&camps());
    desk.run("fit log.csv -o m --model popularity");
    desk
}

/// Clients that send each batch until it is acknowledged, to wherever `address` says the server is.
#[derive(Default)]
struct Senders {
    address: Mutex<String>,
    acknowledged: AtomicUsize,
    is_over: AtomicBool,
}

impl Senders {
    const BATCH: usize = 3;

    /// Sends while `trouble` runs, and returns the number of events. Each is of a user of its own.
    fn during(&self, trouble: impl FnOnce() -> Served) -> (Served, usize) {
        let send = |client: usize| {
            for batch in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
                let event = |at| {
                    let id = format!("{client}-{batch}-{at}");
                    json!({"user": id, "item": "new", "id": id})
                };
                let body =
                    json!({"events": Vec::from_iter((0..Self::BATCH).map(event))}).to_string();
                eventually(|| {
                    let address = self.address.lock().unwrap().clone();
                    try_call(&address, "POST /events", &body)
                        .is_ok_and(|answer| answer.starts_with("HTTP/1.1 200"))
                });
                self.acknowledged.fetch_add(Self::BATCH, SeqCst);
            }
        };
        let served = std::thread::scope(|scope| {
            (0..4).for_each(|client| drop(scope.spawn(move || send(client))));
            let served = std::panic::catch_unwind(std::panic::AssertUnwindSafe(trouble));
            self.is_over.store(true, SeqCst);
            served.unwrap()
        });
        (served, self.acknowledged.load(SeqCst))
    }

    /// Turns them to `served`, and waits until it has acknowledged some.
    fn turn_to(&self, served: &Served) {
        *self.address.lock().unwrap() = served.address.clone();
        let before = self.acknowledged.load(SeqCst);
        eventually(|| self.acknowledged.load(SeqCst) > before + 5 * Self::BATCH);
    }
}

fn users_of_new(served: &Served) -> usize {
    served.post("/recommend", json!({"only": ["new"]}))["items"][0]["score"].as_f64().unwrap_or(0.0)
        as usize
}

/// In the store, in the server, and in the model after an update.
fn assert_each_once(desk: &Desk, store: &str, served: &Served, events: usize) {
    let stored = desk.run(&format!("inspect {store}"));
    assert_eq!([stored.fact("rows"), stored.fact("users")], [&events.to_string(); 2]);
    // Another replica may have taken the last batch.
    eventually(|| users_of_new(served) >= events);
    assert_eq!(users_of_new(served), events);
    desk.run(&format!("update m {store} -o last"));
    assert_eq!(desk.run("inspect last").fact("events"), (540 + events).to_string());
}

#[test]
fn a_hundred_kills_and_some_swaps_lose_and_double_nothing() {
    let (desk, senders, store) = (counting(), Senders::default(), "sqlite:events.db");
    let (served, events) = senders.during(|| {
        let start = || Served::start(&desk, &format!("--events {store}"));
        let mut served = start();
        for kill in 0..100 {
            senders.turn_to(&served);
            if kill % 20 == 10 {
                desk.run(&format!("update m {store} -o m"));
                served.says("new model");
                senders.turn_to(&served);
            }
            // No request may go to a port that another test has been given since.
            senders.address.lock().unwrap().clear();
            drop(served);
            served = start();
        }
        senders.turn_to(&served);
        served
    });
    assert_each_once(&desk, store, &served, events);
}

#[test]
fn two_replicas_agree_across_a_crash_of_postgresql() {
    let (desk, senders, postgres) = (counting(), Senders::default(), Postgres::start());
    let mut command = desk.command(&format!(
        "serve m --port 0 --events {}",
        postgres.address().replace(":s3cret", "")
    ));
    command.env("PGPASSWORD", "s3cret");
    let mut other = Served::by(command);
    let (served, events) = senders.during(|| {
        let served = Served::start(&desk, &format!("--events {}", postgres.address()));
        senders.turn_to(&served);
        senders.turn_to(&other);
        postgres.run("stop");
        assert!(!other.says("writes are refused").contains("s3cret"));
        assert_eq!(other.get("/health")["store"], "down");
        assert!(call(&other.address, "GET /metrics", "", "").1.contains("prefrank_store_up 0"));
        assert_eq!(call(&other.address, "DELETE /users/u1", "", "").0, 503);
        let answer = other.post("/recommend", json!({"record": true}));
        assert!(items(&answer).len() == 10 && answer.get("list").is_none(), "{answer}");
        postgres.run("start");
        senders.turn_to(&other);
        desk.run(&format!("update m {} -o m", postgres.address()));
        other.says("new model");
        senders.turn_to(&served);
        served
    });
    assert_each_once(&desk, &postgres.address(), &served, events);
    assert!(!String::from_utf8_lossy(&desk.read("last")).contains("s3cret"));

    served.ok("DELETE /users/u1", json!({}));
    served.ok("PUT /items", json!({"items": [{"item": "b1", "stock": 0}]}));
    let ask = json!({"user": "u1", "k": 99, "where": ["stock!=0"]}).to_string();
    let answers = || {
        HashSet::from([&served, &other].map(|it| call(&it.address, "POST /recommend", "", &ask)))
    };
    eventually(|| answers().len() == 1);
    assert_eq!(other.get("/health")["store"], "ok");
}

/// A limit on the size of files fails a write as a full disk does.
#[test]
fn a_full_store_refuses_writes_and_keeps_serving() {
    let desk = counting();
    let served = Served::by(
        desk.command_after("trap '' XFSZ; ulimit -f 400;", "serve m --port 0 --events sqlite:e.db"),
    );
    let send = |number: usize| {
        let body = json!({"events": [{"user": format!("n{number}"), "item": "new"}]});
        call(&served.address, "POST /events", "", &body.to_string()).0
    };
    let (stored, status) =
        (0..10_000).map(|number| (number, send(number))).find(|it| it.1 != 200).unwrap();
    assert_eq!((status, users_of_new(&served)), (503, stored));
    assert_ne!(served.get("/health")["store"], "ok");
    drop(served);
    assert_eq!(users_of_new(&Served::start(&desk, "--events sqlite:e.db")), stored);
}
