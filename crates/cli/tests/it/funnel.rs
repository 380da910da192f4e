//! `rank`, `demo`, and the funnel in `inspect`.

use crate::harness::Desk;

const ROLES: &str =
    "--grade-cols click_bool=1,booking_bool=3 --context device --features price,score";

/// Searches with no user, outcomes as flags and many empty cells. The cheapest hotel is clicked.
fn searches(numbers: std::ops::Range<u32>) -> String {
    let row = |(search, place): (u32, u32)| {
        let dearness = (place + search) % 5;
        let (price, device) = (50 + 20 * dearness + search % 7, ["phone", ""][search as usize % 2]);
        let score = if (search + place) % 3 == 0 { "4.5" } else { "" };
        let [click, book] = [dearness == 0, dearness == 0 && search % 4 == 0].map(u8::from);
        format!("{search},{search}-{dearness},{place},{device},{price},{score},{click},{book}\n")
    };
    let rows = numbers.flat_map(|search| (1..=5).map(move |place| (search, place)));
    let header = "list,item,position,device,price,score,click_bool,booking_bool";
    format!("{header}\n{}", rows.map(row).collect::<String>())
}

#[test]
fn searches_without_users_are_fitted_ranked_and_measured() {
    let desk = Desk::fitted(&searches(0..150), ROLES);
    desk.write(
        "page.csv",
        "list,item,device,price,score\n9,dear,tv,130,\n9,cheap,tv,55,\n9,fair,tv,90,4.5\n",
    );
    let ranked = desk.run("rank m page.csv");
    assert!(ranked.results.starts_with("list,rank,item,score,probability\n9,1,cheap,"));
    assert_eq!(ranked.column("rank"), ["1", "2", "3"]);
    assert!(ranked.notices.contains("device: the model never saw \"tv\""), "{}", ranked.notices);

    desk.write("test.csv", searches(150..170));
    assert_eq!(desk.run("evaluate m test.csv").metric("list_mrr"), 1.0);
    desk.write("bare.csv", "list,item,price,score\n9,dear,130,\n");
    desk.fails(1, "rank m bare.csv", "device");
}

#[test]
fn inspect_counts_the_funnel_and_orders_a_session() {
    let log = "user,time,city,item,event\n\
        ann,2026-03-01,Paris,a,impression\nann,2026-03-01,Paris,b,click\nann,2026-03-01,Rome,r,click\n\
        ann,2026-03-03,Paris,c,book\nann,2026-03-03,Paris,d,dislike\n";
    let desk = Desk::with_log(log);
    let facts = desk.run("inspect log.csv --session-gap 3d --intent city --session ann").results;
    for fact in ["funnel sessions,2", "funnel grade 1 or more,3 items in 2 sessions"] {
        assert!(facts.contains(fact), "{facts}");
    }
    let orders = facts.lines().filter_map(|line| line.split_once(", grade ")).map(|cells| cells.1);
    let orders = orders.collect::<Vec<_>>().join(" ").replace('"', "");
    assert!(orders.contains("3,c 1,b 0,a -1,d"), "{facts}");
    desk.fails(1, "inspect log.csv --session bob", "no session, list or user");
    desk.write("odd.csv", "user,item,event\nann,a,hover\n");
    desk.fails(1, "inspect odd.csv", "hover");
}

#[test]
fn the_demo_runs_and_replaces_no_file_but_its_own() {
    let desk = Desk::with_log("");
    let story = desk.run("demo site");
    assert!(story.results.contains("with a family") && story.notices.contains("position term"));
    assert!(desk.run("rank site/hotels.prefrank site/test.csv").results.lines().count() > 10_000);

    desk.write("train.csv", "mine");
    desk.fails(1, "demo .", "train.csv");
    assert_eq!(desk.read("train.csv"), b"mine");
}
