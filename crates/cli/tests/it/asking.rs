use crate::harness::{Desk, QUICK, camps};

const HEADER: &str = "user,rank,item,score,source\n";

#[test]
fn lists_hold_the_best_unseen_items_and_no_padding() {
    let desk = Desk::fitted(&camps(), "");
    let best = desk.run("recommend m --user u0 -k 3");
    assert!(best.results.starts_with(HEADER));
    assert_eq!(best.sorted("item"), ["a10", "a11", "a9"]);
    assert_eq!(
        (best.column("rank"), best.column("source")),
        (vec!["1", "2", "3"], vec!["personal"; 3])
    );
    assert_eq!(desk.run("recommend m --user u0 -k 1000000000000").column("item").len(), 15);
    assert_eq!(desk.run("recommend m --user u0 -k 99 --include-seen").column("item").len(), 24);

    let all = desk.run("recommend m --all -k 3");
    assert_eq!(all.column("user").len(), 180);
    assert!(all.results.contains(&format!("\n{}", &best.results[HEADER.len()..])));
}

#[test]
fn filters_come_before_the_cut() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("few", "b3\nb1\nb3\nnowhere\na0\n");
    desk.write("none", "");
    let few = desk.run("recommend m --user u0 --only few");
    assert_eq!(few.sorted("item"), ["b1", "b3"]);
    assert!(few.notices.contains("\"nowhere\""));
    assert_eq!(desk.run("recommend m --user u0 --only none").results, HEADER);
    assert_eq!(desk.run("recommend m --user u0 --only few --exclude few").results, HEADER);
    assert_eq!(desk.run("recommend m --users none").results, HEADER);
}

#[test]
fn attributes_filter_and_are_shown() {
    let desk = Desk::with_log(&camps());
    desk.write(
        "items.csv",
        "Hotel ID;City;Price\na9;Paris;99,5\nb1;Paris;80\nb2;Paris;300\nb3;Rome;1\n",
    );
    desk.run(&format!("fit log.csv --items items.csv -o m {QUICK}"));
    let list = desk.run("recommend m --user u0 --where City=Paris --where price<=120 --show price");
    assert_eq!((list.column("item"), list.column("price")), (vec!["a9", "b1"], vec!["99.5", "80"]));
    assert_eq!(desk.run("recommend m --user u0 --where city=Oslo").results, HEADER);
    desk.fails(2, "recommend m --user u0 --show stars", "city, price");
    desk.fails(2, "recommend m --user u0 --context device=mobile", "\"device\"");
}

#[test]
fn ids_return_as_given_and_strangers_get_popular_items() {
    let long = "12345678901234567890";
    let desk = Desk::fitted(&format!("user,item\n0,007\n1,7\n1,007\n2,NA\n3,{long}\n3,=A1\n"), "");
    for stranger in ["-1", "4"] {
        let list = desk.run(&format!("recommend m --user {stranger}"));
        assert_eq!((list.column("item")[0], list.column("source")), ("007", vec!["popular"; 5]));
        assert_eq!(list.sorted("item"), ["'=A1", "007", long, "7", "NA"]);
        assert!(list.notices.contains("not in the model"));
    }
    assert_eq!(desk.run("recommend m --user 1.0 -k 1").column("source"), ["personal"]);
    assert!(desk.run("recommend m --user 4 --format json").results.contains("\"item\":\"=A1\""));
}

#[test]
fn similar_items_and_audiences_stay_in_their_camp() {
    let desk = Desk::fitted(&camps(), "");
    let similar = desk.run("similar m a0 nowhere -k 5");
    assert!(similar.results.starts_with("query,rank,item,score\n"));
    assert_eq!(similar.column("query"), ["a0"; 5]);
    assert!(similar.column("item").iter().all(|item| item.starts_with('a') && *item != "a0"));
    assert!(similar.notices.contains("\"nowhere\" is unknown"));

    let audience = desk.run("audience m b0 -k 5");
    assert!(audience.results.starts_with("item,rank,user,score\n"));
    let users: Vec<usize> =
        audience.column("user").iter().map(|user| user[1..].parse().unwrap()).collect();
    assert_eq!(
        users.iter().filter(|&user| user % 2 == 1 && (1..=3).contains(&(user / 2 % 12))).count(),
        5
    );
}

#[test]
fn an_audience_has_no_guests() {
    let log = "user,order_id,item\nu1,1,a\nu1,1,b\nu2,2,a\n,3,a\n";
    let desk = Desk::fitted(log, "");
    assert_eq!(desk.run("recommend m --user order:3").column("item"), ["b"]);
    assert_eq!(desk.run("audience m b").column("user"), ["u2"]);
}

#[test]
fn wrong_calls_exit_with_2_and_failures_with_1() {
    let desk = Desk::fitted(&camps(), "");
    desk.fails(2, "recommend m", "--user");
    desk.fails(2, "recommend m --all --threads 0", "--threads");
    desk.fails(2, "recommend m --all -o lists.xlsx", ".parquet");
    desk.fails(2, "similar m a0 --include-seen", "--include-seen");
    desk.fails(1, "recommend nowhere --all", "nowhere");
    desk.fails(1, "recommend m --users nowhere", "nowhere");
}

#[test]
fn a_model_is_inspected_and_asked_for_own_items_at_a_time() {
    let desk = Desk::with_log(&camps());
    desk.run("fit log.csv -o m --model repeats --horizon 1d --threads 1000");
    let facts = desk.run("inspect m").results;
    assert!(
        ["format,2", "events,540", "horizon,1d", "last_event,2026-03-09"]
            .iter()
            .all(|row| facts.contains(row)),
        "{facts}"
    );
    assert_eq!(desk.run("recommend m --user u0 --only-seen -k 2").column("item"), ["a8", "a7"]);
    assert_eq!(
        desk.run("recommend m --user u0 --only-seen --time 2026-03-02").column("item"),
        ["a1", "a0"]
    );
    assert!(
        desk.run("explain m --user u0 --item a0 --time 2026-03-13")
            .results
            .contains("once, last 12 days ago")
    );
    desk.fails(2, "recommend m --user u0 --time soon", "--time \"soon\" is not a time");
}
