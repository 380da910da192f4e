use std::fs::File;

use crate::harness::{Desk, QUICK, camps};

#[test]
fn row_order_spelling_and_threads_leave_the_bytes_alone() {
    let desk = Desk::fitted(&camps(), "--threads 1");
    let log = camps();
    let rows = log
        .lines()
        .rev()
        .take(540)
        .map(|row| row.rsplit(',').collect::<Vec<_>>().join(";") + "\r\n");
    desk.write(
        "saved.txt",
        format!("\u{feff}Stays\r\nDate;Hotel ID;CustomerID\r\n{}", rows.collect::<String>()),
    );
    desk.run(&format!("fit saved.txt -o saved {QUICK} --threads 3 --user-col customerid"));
    let mut piped = desk.command(&format!("fit - -o piped {QUICK}"));
    assert!(
        piped.stdin(File::open(desk.path("log.csv")).unwrap()).output().unwrap().status.success()
    );
    assert!(desk.read("saved") == desk.read("m") && desk.read("piped") == desk.read("m"));
}

#[test]
fn bad_input_leaves_the_old_model() {
    let desk = Desk::fitted(&camps(), "");
    let old = desk.read("m");
    for (log, flags, status, words) in [
        ("", "", 1, "is empty"),
        ("user,item\n", "", 1, "no events"),
        ("user,item,w\nu,a,1\nu,b,NaN\n", "--weight-col w", 1, "line 3"),
        ("user,item,event\nu,a,impression\n", "", 1, "positive"),
        (&camps(), "--learning-rate 1e6", 2, "learning"),
    ] {
        desk.write("bad.csv", log);
        desk.fails(status, &format!("fit bad.csv -o m {QUICK} {flags}"), words);
        assert!(desk.read("m") == old);
    }
}

#[test]
fn logs_without_a_pair_end_by_themselves() {
    for log in ["user,item\nu,a\n", "user,item\nu,a\nv,a\n", "user,item\nu,a\nu,b\n"] {
        let ended =
            Desk::with_log(log).command(&format!("fit log.csv -o m {QUICK}")).output().unwrap();
        let said = String::from_utf8(ended.stderr).unwrap();
        assert!(
            ended.status.success() || (ended.status.code() == Some(1) && said.contains("pair")),
            "{said}"
        );
    }
    let desk = Desk::fitted("user,item\nall,a\nall,b\nv,a\n", "");
    assert!(desk.run("recommend m --user all").column("item").is_empty());
}

#[test]
fn only_likings_are_positives() {
    let log =
        "user,item,grade,w\nu,a,1,1\nu,b,1,1\nzero,a,0,1\nminus,a,1,-2\nlight,a,1,0\nv,c,1,1\n";
    let desk = Desk::fitted(log, "--weight-col w");
    assert_eq!(desk.run("recommend m --all -k 1").sorted("user"), ["u", "v"]);
}

#[test]
fn higher_grades_and_weights_pull_harder() {
    // Everyone has both `x` and `y`, and differs in how much; `probe` has neither.
    for (column, flags, weak, strong) in
        [("event", "", "click", "book"), ("w", "--weight-col w", "1", "100")]
    {
        for (loser, winner) in [("x", "y"), ("y", "x")] {
            let rows = (0..40).map(|u| {
                format!(
                    "{u},{loser},{weak}\n{u},{winner},{weak}\n\
                     {u},{winner},{strong}\n{u},o{},{weak}\n",
                    u % 20
                )
            });
            let log = format!("user,item,{column}\nprobe,o0,{weak}\n{}", rows.collect::<String>());
            let desk = Desk::fitted(&log, flags);
            desk.write("both", "x\ny\n");
            let list = desk.run("recommend m --user probe --only both");
            assert_eq!(list.column("item"), [winner, loser], "{column}");
        }
    }
}

#[test]
fn a_settings_file_is_the_flags_and_flags_win() {
    let desk = Desk::fitted(&camps(), "--time-col none --learning-rate 0.1");
    let file = "model = 'mf'\nloss = 'bpr'\nvalidation = 'none'\nfactors = 99\nepochs = 40\n\
        learning-rate = 0.1\ntime_col = 'none'\ndelimiter = ','\n";
    desk.write("s.toml", file);
    desk.run("fit log.csv -o again --settings s.toml --factors 8");
    assert!(desk.read("again") == desk.read("m"));
    for (file, words) in
        [("factor = 8", "`factor`"), ("factors = 'many'", "`factors`"), ("\nfactors", "line 2")]
    {
        desk.write("s.toml", file);
        desk.fails(2, "fit log.csv -o m --settings s.toml", words);
    }
}

#[test]
fn chosen_settings_can_be_given_back() {
    let desk = Desk::with_log(&camps().replacen("user", "who", 1));
    let said = desk.run("fit log.csv -o m --user-col who --effort quick").notices;
    desk.write(
        "said.toml",
        said.lines().filter(|line| line.starts_with("  ")).collect::<Vec<_>>().join("\n"),
    );
    desk.run("fit log.csv -o again --user-col who --settings said.toml");
    assert_eq!(desk.run("recommend again --all").results, desk.run("recommend m --all").results);

    desk.run("tune log.csv -o tuned.toml --user-col who --budget 0.2s");
    desk.run("fit log.csv -o tuned --settings tuned.toml");
    assert_eq!(desk.run("recommend tuned --user u0 -k 3").sorted("item"), ["a10", "a11", "a9"]);
}

#[test]
fn every_setting_that_a_message_names_is_a_flag() {
    let commands = ["fit", "recommend", "evaluate", "compare", "serve", "update", "experiment"];
    let flags: Vec<String> = commands.into_iter().flat_map(prefrank_cli::options_of).collect();
    let (mut paths, mut named) =
        (vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..")], 0);
    let is_name = |part: &&str| part.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let calls = text.split("message!(").skip(1).filter_map(|rest| rest.split(");").next());
            let parts = calls
                .flat_map(|call| call.split(','))
                .filter_map(|part| part.trim().split(')').next());
            for name in
                parts.filter_map(|part| part.strip_prefix('[')?.strip_suffix(']')).filter(is_name)
            {
                assert!(flags.iter().any(|flag| flag == name), "{name} in {}", path.display());
                named += 1;
            }
        }
    }
    assert!(named > 100, "{named}");
}

#[test]
fn the_short_help_has_a_dozen_flags_and_the_long_one_all() {
    let desk = Desk::with_log("");
    let flags =
        |call| desk.run(call).results.lines().filter(|line| line.starts_with("      --")).count();
    assert!((8..=13).contains(&flags("fit -h")) && flags("fit --help") > 60);
}
