use crate::harness::{Desk, QUICK, camps};

#[test]
fn a_timed_log_is_split_by_time_and_the_model_beats_popularity() {
    let desk = Desk::with_log(&camps());
    assert!(desk.run("split log.csv -o parts").notices.contains("split by time"));
    let [train, test] = ["train", "test"]
        .map(|side| String::from_utf8(desk.read(&format!("parts/{side}.csv"))).unwrap());
    let days = |text: &str| {
        text.lines().skip(1).map(|line| line[line.len() - 2..].to_owned()).collect::<Vec<_>>()
    };
    assert!(days(&train).iter().max() < days(&test).iter().min());
    assert_eq!(days(&train).len() + days(&test).len(), 540);

    desk.run(&format!("fit parts/train.csv -o m {QUICK}"));
    let figures = desk.run("evaluate m parts/test.csv -k 5");
    assert!(figures.results.starts_with("model,metric,value,low,high\nmf,auc,"));
    assert!(figures.results.contains("\npopularity,auc,0."));
    assert!(figures.metric("recall@5") > 0.9);
}

#[test]
fn repeats_and_strangers_count_against_the_score() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("test.csv", "user,item\nu0,a9\nu1,b0\nu2,new\nstranger,new\n");
    let figures = desk.run("evaluate m test.csv -k 4");
    assert_eq!(figures.metric("recall@4"), 0.25);
    assert_eq!(figures.metric("precision@4"), 0.0625);
    assert_eq!(figures.metric("repeat_share"), 0.25);
    assert_eq!([figures.metric("new_user_share"), figures.metric("new_item_share")], [0.25, 0.5]);
}

#[test]
fn equal_scores_give_an_auc_of_a_half() {
    let desk = Desk::with_log("user,item\n1,a\n2,b\n3,c\n4,d\n");
    desk.run("fit log.csv -o m --model popularity");
    desk.write("test.csv", "user,item\n1,b\n2,d\n");
    assert_eq!(desk.run("evaluate m test.csv").metric("auc"), 0.5);
}

#[test]
fn the_model_remembers_roles_and_grades() {
    let log = "who,what,did\nu,a,love\nu,b,meh\nv,b,love\nv,c,love\n";
    let desk =
        Desk::fitted(log, "--user-col who --item-col what --event-col did --grades love=2,meh=0");
    desk.write("test.csv", "DID;What;Who\nlove;c;u\nmeh;new;u\n");
    assert_eq!(desk.run("evaluate m test.csv").metric("recall@20"), 1.0);
}

#[test]
fn inspect_says_what_was_read() {
    let desk = Desk::with_log(&(camps() + "u0,a0,2026-04-01\n,a1,\n"));
    let facts = desk.run("inspect log.csv").results;
    for fact in [
        "user column,user",
        "rows,541",
        "users,60",
        "items,24",
        "skipped rows,1",
        "last time,2026-04-01",
    ] {
        assert!(facts.lines().any(|line| line == fact), "{fact}: {facts}");
    }
}

#[test]
fn a_filter_reaches_shown_lists_and_its_typo_is_named() {
    let desk = Desk::with_log("user,item\nu,a\nv,a\nu,b\nw,c\n");
    desk.write("items.csv", "item,city\na,Rome\nb,Paris\nc,Paris\n");
    desk.run("fit log.csv --items items.csv --model popularity -o m");
    desk.write("test.csv", "user,list,item,grade\nx,1,a,0\nx,1,b,1\ny,2,a,1\n");
    assert_eq!(desk.run("evaluate m test.csv").metric("list_mrr"), 0.75);
    assert_eq!(desk.run("evaluate m test.csv --where city=Paris").metric("list_mrr"), 1.0);
    desk.fails(
        1,
        "evaluate m test.csv --where city=Pariss",
        "passes --where; no item has city=Pariss",
    );
}

#[test]
fn a_nightly_job_fails_on_a_clearly_worse_model() {
    let desk = Desk::with_log(&camps());
    desk.run("split log.csv -o parts --by last");
    desk.run("fit parts/train.csv -o good --model rp3beta --validation none");
    desk.run("fit parts/train.csv -o bad --model popularity");
    let printed = desk.run("evaluate good parts/test.csv -k 3 --versus bad --no-worse");
    assert!(
        ["trending", "versus", "difference"]
            .iter()
            .all(|name| printed.column("model").contains(name))
    );
    let worse =
        desk.command("evaluate bad parts/test.csv -k 3 --versus good --no-worse").output().unwrap();
    assert!(
        worse.status.code() == Some(1)
            && String::from_utf8_lossy(&worse.stdout).contains("difference,ndcg@3,-")
    );
}
