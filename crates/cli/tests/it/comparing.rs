use crate::harness::{Desk, camps};

#[test]
fn a_row_has_the_figures_of_split_fit_and_evaluate() {
    let desk = Desk::with_log(&camps());
    let split = "--by random --test-share 0.3 --seed 7";
    let table = desk.run(&format!("compare log.csv --model cosine,popularity,cosine -k 3 {split}"));
    assert_eq!(table.column("model"), ["cosine", "popularity"]);

    desk.run(&format!("split log.csv -o parts {split}"));
    for (row, model) in table.column("model").into_iter().enumerate() {
        desk.run(&format!("fit parts/train.csv -o m --model {model} --seed 7"));
        let alone = desk.run("evaluate m parts/test.csv -k 3");
        let cell = |name: &str| table.column(name)[row].parse::<f64>().unwrap();
        for metric in ["recall@3", "ndcg@3", "auc", "coverage@3"] {
            assert_eq!(cell(metric), alone.metric(metric), "{model} {metric}");
        }
        assert!(cell("recall_low") < cell("recall@3") && cell("recall@3") < cell("recall_high"));
    }
}

#[test]
fn a_setting_goes_to_the_models_that_take_it() {
    let desk = Desk::with_log(&camps());
    let flags = "--temperature 0.2 --loss softmax --factors 4 --epochs 2 --validation random";
    let said =
        desk.run(&format!("compare log.csv --model mf,als,popularity {flags} --report r.html"));
    for notice in [
        "--temperature does not apply to als, popularity\n",
        "--factors does not apply to popularity\n",
        "--validation does not apply to popularity\n",
    ] {
        assert!(said.notices.contains(notice), "{}", said.notices);
    }
    let page = String::from_utf8(desk.read("r.html")).unwrap();
    assert_eq!(["factors=4", "temperature=0.2"].map(|set| page.matches(set).count()), [2, 1]);
}

#[test]
fn what_cannot_work_is_refused() {
    let desk = Desk::with_log(&camps());
    desk.fails(2, "compare log.csv --model cosine,rp3beta --factors 8", "applies to none");
    desk.fails(2, "compare log.csv --by last --test-share 0.1", "cannot apply");
    desk.fails(2, "compare log.csv --report other.csv", ".html");
    desk.fails(2, "compare log.csv -o log.csv", "is an input");
    desk.fails(1, "compare log.csv --model cosine,recency --time-col none", "learns from order");
    desk.write("one.csv", "user,item\nann,a\n");
    desk.fails(1, "compare one.csv", "too small");
}

#[test]
fn the_report_stands_alone_and_keeps_text_as_text() {
    let desk = Desk::with_log(&camps().replace("\nu", "\n<b>u"));
    let row = |item| format!("a{item},<script>a,left\nb{item},<script>b,right\n");
    desk.write("items.csv", format!("item,title,side\n{}", (0..12).map(row).collect::<String>()));
    let page = |flags: &str| {
        let models = "--model mf,cosine --factors 4 --epochs 3";
        desk.run(&format!("compare log.csv {models} --items items.csv --report r.html {flags}"));
        String::from_utf8(desk.read("r.html")).unwrap()
    };
    let titled = page("");
    for part in [
        "&lt;script&gt;",
        "&lt;b&gt;u",
        "against time",
        "mf: training loss",
        "For recommendations",
        "(best)",
        "\"hit\"",
    ] {
        assert!(titled.contains(part), "{part}");
    }
    for part in ["<script", "<b>", "src=", "href=", "url(", "NaN"] {
        assert!(!titled.contains(part), "{part}");
    }
    assert!(!page("--show Side").contains("&lt;script"));
}

#[test]
fn a_filter_shapes_the_reports_example_lists() {
    let desk = Desk::with_log(&camps());
    let row = |at: usize| {
        format!(
            "{}{},{},{}\n",
            ["a", "b"][at / 12],
            at % 12,
            ["open", "shut"][at % 2],
            ["Open", "Shut"][at % 2]
        )
    };
    desk.write("items.csv", format!("item,state,title\n{}", (0..24).map(row).collect::<String>()));
    let shut = |flags: &str| {
        desk.run(&format!(
            "compare log.csv --items items.csv --model cosine --report r.html {flags}"
        ));
        let page = String::from_utf8(desk.read("r.html")).unwrap();
        (page.matches("Open").count(), page.matches("Shut").count())
    };
    // Three histories of seven items have at most four of a state each, and are not filtered.
    assert!(shut("").1 > 12);
    let (open, shut) = shut("--where state=open");
    assert!(open > 12 && shut <= 12, "{open} {shut}");
}

#[test]
fn a_typo_in_a_blends_member_is_named() {
    let desk = Desk::with_log(&camps());
    desk.write("s.toml", "blend = [{ model = 'cosine' }, { model = 'mf', factrs = 8 }]");
    desk.fails(2, "fit log.csv -o m --settings s.toml", "`blend[1].factrs`: unknown field");
}
