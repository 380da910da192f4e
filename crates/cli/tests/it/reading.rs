//! What is read reaches the model, and the user.

use crate::harness::{Desk, QUICK, camps};

#[test]
fn fit_gives_the_warnings_that_inspect_gives() {
    let guest: String = (0..400).map(|row| format!("guest,a{},2026-03-01\n", row % 12)).collect();
    let desk = Desk::with_log(&(camps() + &guest));
    assert!(desk.run("inspect log.csv").results.contains("is it a placeholder?"));
    assert!(
        desk.run(&format!("fit log.csv -o m {QUICK}")).notices.contains("is it a placeholder?")
    );
}

#[test]
fn text_without_spaces_describes_a_new_item() {
    let title = |camp: usize, at: usize| {
        let words =
            [["红茶", "绿茶", "茶壶", "茶杯", "乌龙"], ["钢笔", "墨水", "橡皮", "纸张", "书包"]]
                [camp];
        [at, at + 1 + at / 5, at + 4].map(|at| words[at % 5]).concat()
    };
    let row = |at: usize| format!("{}{},{}\n", ["a", "b"][at % 2], at / 2, title(at % 2, at / 2));
    let desk = Desk::with_log(&camps());
    desk.write(
        "items.csv",
        format!("item,title\nnew,乌龙红茶绿茶茶杯\n{}", (0..24).map(row).collect::<String>()),
    );
    desk.run("fit log.csv --items items.csv -o m --model content --validation none");
    let similar = desk.run("similar m new -k 5");
    assert_eq!(similar.column("item").iter().filter(|item| item.starts_with('a')).count(), 5);
}
