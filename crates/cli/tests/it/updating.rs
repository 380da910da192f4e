use crate::harness::{Desk, camps};

#[test]
fn a_history_serves_strangers_and_adds_to_a_past() {
    let desk = Desk::fitted(&camps(), "");
    let session = desk.run("recommend m --history b1 --history gone --history b2 -k 4");
    assert!(
        session
            .column("item")
            .iter()
            .all(|item| item.starts_with('b') && !["b1", "b2"].contains(item))
    );
    assert_eq!(session.column("source"), ["history"; 4]);
    assert!(session.notices.contains("\"gone\""));
    // Of its camp, u0 has yet to see a9, a10 and a11.
    let known = desk.run("recommend m --user u0 --history a9 -k 2");
    assert_eq!(
        (known.sorted("item"), known.column("source")),
        (vec!["a10", "a11"], vec!["personal"; 2])
    );
}

#[test]
fn an_update_adds_and_removes_in_place() {
    let desk = Desk::fitted(&camps(), "");
    let before = desk.run("recommend m --user u1 -k 3");
    desk.write(
        "new.csv",
        "user,item,time\nnew,a1,2026-04-01\nnew,a2,2026-04-02\nu0,a9,2026-04-02\n",
    );
    desk.write("users.txt", "u2\nnobody\n");
    desk.write("items.txt", "a10\n");
    let update =
        desk.run("update m new.csv --remove-users users.txt --remove-items items.txt -o m");
    assert!(update.notices.contains("\"nobody\""));
    assert_eq!(desk.run("recommend m --user u1 -k 3").results, before.results);
    assert_eq!(desk.run("recommend m --user u0 -k 1").column("item"), ["a11"]);
    let lists = desk.run("recommend m --user new --user u2 -k 1");
    assert!(
        lists.column("source") == ["personal", "popular"]
            && lists.column("item")[0].starts_with('a')
    );
}

#[test]
fn a_failed_update_leaves_the_model() {
    let desk = Desk::fitted(&camps(), "");
    let model = desk.read("m");
    desk.write("bad.csv", "user,item,time\nnew,a1,2026-04-01\nnew,a2,soon\n");
    desk.write("all.txt", (0..60).map(|user| format!("u{user}\n")).collect::<String>());
    desk.fails(1, "update m bad.csv -o m", "soon");
    desk.fails(1, "update m --remove-users all.txt -o m", "without a positive");
    desk.fails(2, "update m -o m", "nothing to change");
    assert_eq!(desk.read("m"), model);
}

#[test]
fn items_are_described_by_the_log_s_own_columns_in_a_fit_and_an_update() {
    let desk =
        Desk::with_log("user,item,Item Name\nu,a,Lamp\nv,a,Lamp\nw,a,damaged\nv,b,\nw,b,Mug\n");
    desk.write("new.csv", "user,item,Item Name\nu,c,Vase\nu,b,\n");
    desk.run("fit log.csv --item-columns item_name --model popularity -o m");
    desk.run("update m new.csv -o m");
    assert_eq!(
        desk.run("recommend m --user x --show item_name").sorted("item_name"),
        ["Lamp", "Mug", "Vase"]
    );
    desk.write("bare.csv", "user,item\nx,a\n");
    assert!(!desk.run("evaluate m bare.csv").notices.contains("item_name"));
}
