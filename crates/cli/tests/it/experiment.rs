//! Two models behind one server, and the command that judges them.

use serde_json::{Value, json};

use crate::client::{Served, eventually, items};
use crate::harness::{Desk, Printed, QUICK, camps};

const FLAGS: &str = "--variant b --events sqlite:events.db";

fn value(printed: &Printed, variant: &str, metric: &str) -> f64 {
    let start = format!("{variant},{metric},");
    let line = printed.results.lines().find_map(|line| line.strip_prefix(&start));
    line.unwrap_or_else(|| panic!("no {start}")).split(',').next().unwrap().parse().unwrap()
}

#[test]
fn users_keep_their_variant_and_the_store_tells_which_did_better() {
    let desk = Desk::fitted(&camps().replace('\n', ",web\n").replacen("web", "device", 1), "");
    desk.run(&format!("fit log.csv -o b {QUICK} --context device"));
    let (served, replica) = (Served::start(&desk, FLAGS), Served::start(&desk, "--variant b"));
    let (health, mut users) = (served.get("/health"), [Vec::new(), Vec::new()]);
    for user in (0..60).map(|user| format!("u{user}")) {
        // Only b has that context.
        let asked = json!({
            "user": user, "k": 2, "context": {"device": "web"}, "explore": 0.2, "record": true,
        });
        let answer = served.post("/recommend", asked);
        let is_b = answer["variant"] == "b";
        assert_eq!(answer["model"], health[if is_b { "variant_model" } else { "model" }]);
        assert_eq!(
            replica.post("/rank", json!({"user": user, "items": []}))["variant"],
            answer["variant"]
        );
        assert!(answer["items"][0]["slot_probability"].as_f64().unwrap() < 1.0);
        let item = items(&answer).remove(0);
        let mut events = vec![json!({"list": answer["list"], "item": item, "event": "click"})];
        events.extend(
            is_b.then(|| json!({"user": user, "item": item, "event": "purchase", "weight": 40})),
        );
        served.post("/events", json!({"events": events}));
        users[usize::from(is_b)].push(user);
    }

    let printed = desk.run("experiment sqlite:events.db");
    assert_eq!(
        ["a", "b"].map(|it| value(&printed, it, "users")),
        users.each_ref().map(|it| it.len() as f64)
    );
    assert_eq!(
        ["a", "b", "difference"].map(|it| value(&printed, it, "clicks_per_user")),
        [1.0, 2.0, 1.0]
    );
    assert_eq!(["a", "b"].map(|it| value(&printed, it, "weight_per_user")), [0.0, 40.0]);
    assert!(printed.notices.contains("every day") && !printed.notices.contains("lopsided"));
    assert!(
        desk.run("experiment sqlite:events.db --variant-share 0.1").notices.contains("lopsided")
    );
    assert!(
        desk.run("evaluate m sqlite:events.db").results.contains("logged_order,clicks_per_list,1")
    );

    desk.run("fit log.csv -o b --model cosine");
    eventually(|| served.get("/health")["variant_model"] != health["variant_model"]);
    assert_eq!(served.get("/health")["model"], health["model"]);
    for user in users.map(|users| Value::from(&*users[0])) {
        served.post("/events", json!({"events": [{"user": user, "item": "new"}]}));
        let own = served.post("/recommend", json!({"user": user, "only_seen": true, "k": 99}));
        assert!(items(&own).contains(&"new".into()));
    }
}

#[test]
fn any_log_with_variants_is_judged_from_each_user_s_first() {
    let rows = "user,time,Variant,event,item,revenue\n\
        1,1,,purchase,x,900\n1,2,Treatment,impression,,\n1,3,,click,x,\n1,4,,purchase,x,30\n1,4,,purchase,x,30\n\
        2,2,treatment,impression,,\n3,2,control,click,y,\n3,5,treatment,click,z,\n4,2,control,impression,,\n5,1,,click,x,\n";
    let desk = Desk::with_log(rows);
    let printed = desk.run("experiment log.csv");
    let both = |metric| ["a", "b"].map(|variant| value(&printed, variant, metric));
    assert_eq!(
        ["users", "clicks_per_user", "top_grades_per_user", "weight_per_user"].map(both),
        [[2.0, 2.0], [1.0, 1.0], [0.0, 0.5], [0.0, 15.0]]
    );
    assert!(printed.results.contains("a,clicking_share,0.5,0.0,1.0\n"));
    assert!(
        printed.notices.contains("a is \"control\"")
            && printed.notices.contains("1 users have rows of both")
    );

    desk.write("log.csv", rows.replace(",30", ","));
    assert!(desk.run("experiment log.csv").notices.contains("top grade have no weight"));

    desk.write("log.csv", "user,arm,clicked\n1,0,1\n2,0,0\n3,1,1\n4,1,1\n");
    desk.fails(1, "experiment log.csv", "--variant-col");
    assert_eq!(
        value(&desk.run("experiment log.csv --variant-col arm"), "difference", "clicks_per_user"),
        0.5
    );
    desk.fails(1, "experiment log.csv --variant-col user", "two variants");
}
