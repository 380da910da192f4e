//! `serve`, `explain` and `index`.

use std::io::Read;

use serde_json::{Value, json};

use crate::client::{Served, begin, call, finish};
use crate::harness::{Desk, Printed, QUICK, camps};

fn desk() -> Desk {
    let desk = Desk::with_log(&camps());
    let row = |at: usize| format!("{}{},c{},{at}\n", ["a", "b"][at % 2], at / 2, at % 5);
    desk.write("items.csv", format!("item,chain,price\n{}", (0..24).map(row).collect::<String>()));
    desk.run(&format!("fit log.csv --items items.csv -o m {QUICK}"));
    desk
}

#[track_caller]
fn assert_same(rows: &Value, [name, number]: [&str; 2], printed: &Printed, skip: usize) {
    let served = rows.as_array().unwrap().iter();
    let served = served.map(|it| (it[name].as_str().unwrap(), it[number].as_f64().unwrap() as f32));
    let numbers = printed.column(number).into_iter().map(|cell| cell.parse::<f32>().unwrap());
    let expected: Vec<_> = printed.column(name).into_iter().zip(numbers).skip(skip).collect();
    assert!(!expected.is_empty());
    assert_eq!(served.collect::<Vec<_>>(), expected);
}

#[test]
fn answers_equal_the_command_lines() {
    let desk = desk();
    desk.write("page.csv", "user,item,list\nu1,a1,p\nu1,b2,p\nu1,new,p\nu1,b7,p\n");
    let served = Served::start(&desk, "");
    let events =
        json!([{"item": "b1", "event": "click"}, {"item": "a2", "event": "impression"}, "b2"]);
    let cases = [
        ("recommend m --user u1", json!({"user": "u1"})),
        ("recommend m --user nobody -k 3", json!({"user": "nobody", "k": 3})),
        ("recommend m --history b1 --history b2", json!({"history": ["b1", "b2"]})),
        ("recommend m --history b1 --history b2", json!({"history": events})),
        (
            "recommend m --user u1 --where price<20 --diversity 0.4 --cap chain=1 --include-seen",
            json!({
                "user": "u1", "where": ["price<20"], "diversity": 0.4, "cap": ["chain=1"],
                "include_seen": true,
            }),
        ),
        ("similar m a1 --cap chain=1", json!({"item": "a1", "cap": ["chain=1"]})),
        (
            "rank m page.csv --cap chain=1",
            json!({"user": "u1", "items": ["a1", "b2", "new", "b7"], "cap": ["chain=1"]}),
        ),
    ];
    for (command, body) in cases {
        let answer = served.post(&format!("/{}", command.split(' ').next().unwrap()), body);
        assert_same(&answer["items"], ["item", "score"], &desk.run(command), 0);
    }
    let printed = desk.run("explain m --user u1 --item b2 --versus a1");
    assert_eq!(printed.column("kind")[..3], ["score", "margin", "probability"]);
    let answer = served.post("/explain", json!({"user": "u1", "item": "b2", "versus": "a1"}));
    assert_same(&answer["reasons"], ["name", "value"], &printed, 3);

    let disliked = json!({"history": ["b1", {"item": "b2", "event": "dislike"}], "k": 100});
    let answer = served.post("/recommend", disliked);
    assert!(answer["items"].as_array().unwrap().iter().all(|it| it["item"] != "b2"));
}

#[test]
fn a_ranker_reads_the_live_session_as_it_reads_a_file() {
    let row = |at: usize| {
        let (page, place) = (at / 4, at % 4);
        let event = if (page + place) % 4 == 0 { "click" } else { "impression" };
        format!(
            "u{},h{},{event},p{page},{},{}\n",
            page % 20,
            at * 7 % 11,
            1_700_000_000 + page * 60,
            50 + at % 9
        )
    };
    let header = "user,item,event,list,time,price\n";
    let desk = Desk::fitted(
        &format!("{header}{}", (0..800).map(row).collect::<String>()),
        "--features price",
    );
    let rows = "u1,h2,click,,1800000000,\nu1,h1,,p,1800000009,52\nu1,h2,,p,1800000009,57\n";
    desk.write("page.csv", header.replace('\n', ",session\n") + &rows.replace('\n', ",s\n"));
    let body = json!({
        "user": "u1", "time": 1_800_000_009,
        "history": [{"item": "h2", "event": "click", "time": 1_800_000_000}],
        "items": [{"item": "h1", "price": 52}, {"item": "h2", "price": 57}],
    });
    let served = Served::start(&desk, "");
    let answer = served.post("/rank", body);
    assert_same(&answer["items"], ["item", "probability"], &desk.run("rank m page.csv"), 0);

    let (status, why) = call(&served.address, "POST /rank", "", r#"{"items": ["h1", "h2"]}"#);
    assert!(status == 400 && why.contains("price") && why.contains("with each item"), "{why}");
    assert_eq!(
        served.post("/rank", json!({"items": [{"item": "h1", "price": null}]}))["items"][0]["item"],
        "h1"
    );
}

#[test]
fn wrong_requests_are_refused_by_name() {
    let desk = desk();
    let served = Served::start(&desk, "");
    let long = json!({"history": vec!["a1"; 1001]}).to_string();
    let large = " ".repeat((1 << 20) + 1);
    let cases = [
        ("POST /recommend", r#"{"usr": "u1"}"#, 400, "usr"),
        ("POST /recommend", r#"{"user": "u1""#, 400, "not JSON"),
        ("POST /recommend", "[]", 400, "object"),
        ("POST /recommend", r#"{"k": -1}"#, 400, "k: "),
        ("POST /recommend", r#"{"k": 1001}"#, 400, "limit is 1000"),
        ("POST /recommend", &long, 400, "limit is 1000"),
        ("POST /recommend", &large, 413, "limit"),
        ("POST /recommend", r#"{"where": ["cost<3"]}"#, 400, "cost"),
        ("POST /recommend", r#"{"only": "items.csv"}"#, 400, "only: "),
        ("POST /recommend", r#"{"user": 123456789012345678901}"#, 400, "as a string"),
        ("POST /rank", r#"{"items": [{"item": "a1", "cost": 3}]}"#, 400, "cost"),
        ("POST /similar", "{}", 400, "item"),
        ("GET /recommend", "", 405, "method"),
        ("GET /nothing", "", 404, "path"),
    ];
    for (target, body, status, words) in cases {
        let answer = call(&served.address, target, "", body);
        assert!(answer.0 == status && answer.1.contains(words), "{target} {words}: {answer:?}");
    }
    let metrics = call(&served.address, "GET /metrics", "", "").1;
    assert!(metrics.contains(r#"prefrank_requests_total{path="/recommend",status="413"} 1"#));
    desk.fails(1, "index m", "200000 items");
}

#[test]
fn the_description_lists_the_fields_that_each_call_takes() {
    let served = Served::start(&desk(), "");
    let document = call(&served.address, "GET /openapi.json", "", "").1;
    let document: Value = serde_json::from_str(&document).unwrap();
    for path in ["/recommend", "/rank", "/similar", "/explain", "/items"] {
        let refusal = call(&served.address, &format!("POST {path}"), "", r#"{"?": 1}"#).1;
        let mut taken: Vec<&str> = refusal.split('`').skip(3).step_by(2).collect();
        taken.sort_unstable();
        let body = &document["paths"][path]["post"]["requestBody"]["content"]["application/json"];
        let described = body["schema"]["properties"].as_object().unwrap().keys();
        assert_eq!(described.collect::<Vec<_>>(), taken);
    }
}

#[test]
fn only_local_programs_or_a_tokens_holders_are_answered() {
    let desk = desk();
    desk.fails(2, "serve m --host 0.0.0.0", "needs a token");
    let status =
        |served: &Served, target, header: &str| call(&served.address, target, header, "{}").0;
    let open = Served::start(&desk, "");
    assert_eq!(status(&open, "POST /recommend", "Host: localhost:80\r\n"), 200);
    assert_eq!(status(&open, "POST /recommend", "Host: site.example\r\n"), 403);

    desk.write("token", "sesame\r\n");
    let locked = Served::start(&desk, "--token-file token");
    for target in ["POST /recommend", "GET /model", "GET /metrics"] {
        let statuses = ["", "Authorization: Bearer sesam\r\n", "Authorization: Bearer sesame\r\n"];
        assert_eq!(statuses.map(|header| status(&locked, target, header)), [401, 401, 200]);
    }
    assert_eq!(status(&locked, "GET /health", ""), 200);
}

/// The server asks for a body only once it has taken the request in hand.
fn in_hand(served: &Served) -> std::net::TcpStream {
    let mut stream = begin(&served.address, "POST /recommend", "Expect: 100-continue\r\n", 2);
    let mut go_on = [0; 25];
    stream.read_exact(&mut go_on).unwrap();
    assert!(go_on.starts_with(b"HTTP/1.1 100"));
    stream
}

#[test]
fn past_the_limit_on_open_requests_the_server_is_busy() {
    let served = Served::start(&desk(), "");
    let mut open: Vec<_> = (0..512).map(|_| in_hand(&served)).collect();
    assert_eq!(call(&served.address, "POST /recommend", "", "").0, 503);
    assert_eq!(finish(open.remove(0), "{}").0, 200);
    served.post("/recommend", json!({}));
}

#[cfg(unix)]
#[test]
fn sigterm_lets_the_requests_in_hand_finish() {
    let mut served = Served::start(&desk(), "");
    let stream = in_hand(&served);
    // SAFETY: `kill` takes no pointer, and the process is this test's child.
    unsafe { libc::kill(served.process.id() as i32, libc::SIGTERM) };
    served.says("stopping");
    assert_eq!(finish(stream, "{}").0, 200);
    assert!(served.process.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn swaps_drop_no_request_and_a_bad_file_changes_nothing() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let desk = desk();
    desk.run(&format!("fit log.csv -o other {QUICK} --seed 5"));
    let (models, mut served) = ([desk.read("other"), desk.read("m")], Served::start(&desk, ""));
    let replace = |bytes: &[u8]| {
        desk.write("next", bytes);
        std::fs::rename(desk.path("next"), desk.path("m")).unwrap();
    };
    let (address, done) = (served.address.clone(), AtomicBool::new(false));
    let list = || call(&address, "POST /recommend", "", r#"{"user": "u1"}"#);
    let first = list();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let going = (0..5000).take_while(|_| !done.load(Ordering::Relaxed));
            going.for_each(|_| assert_eq!(list().0, 200));
        });
        for swap in 0..10 {
            replace(&models[swap % 2]);
            served.says("a new model");
            assert_eq!(list() == first, swap % 2 == 1);
        }
        done.store(true, Ordering::Relaxed);
    });
    // A slow `cp` over the file: its first half is refused, and the whole is taken.
    let (start, rest) = models[0].split_at(models[0].len() / 2);
    desk.write("m", start);
    served.says("damaged");
    assert_eq!(list(), first);
    let mut file = std::fs::File::options().append(true).open(desk.path("m")).unwrap();
    std::io::Write::write_all(&mut file, rest).unwrap();
    served.says("a new model");
    assert_ne!(list(), first);
}
