//! Variety and caps.

use std::collections::HashSet;

use prefrank::{Error, Evaluate, Fit, Model, Request, Variety};

use crate::world::*;

fn model(name: &str) -> Model {
    let log = log(&camps(320).0);
    Fit::new(&log).settings(scorer(name)).items(camp_table(&catalogue())).run().unwrap()
}

fn list(model: &Model, request: Request) -> Vec<&str> {
    ids(&model.ask(&request).unwrap().recommend(&["u0"])[0])
}

fn camps_in(list: &[&str]) -> usize {
    list.iter().map(|item| camp(item)).collect::<HashSet<_>>().len()
}

#[test]
fn diversity_keeps_the_best_item_and_reaches_other_camps() {
    for model in ["als", "rp3beta"].map(model) {
        let with = |diversity| {
            list(&model, Request { k: 6, variety: variety(diversity, &[]), ..Request::default() })
        };
        let (plain, varied) = (with(0.0), with(0.9));
        assert_eq!((camps_in(&plain), varied[0], varied.len()), (1, plain[0], 6));
        assert!(camps_in(&varied) >= 3, "{varied:?}");
    }
}

#[test]
fn a_cap_keeps_each_values_best_and_fills_the_list_while_it_can() {
    let model = model("als");
    let all = list(&model, Request { k: 1000, ..Request::default() });
    let is_among_best = |(at, item): &(usize, &&str)| {
        all[..*at].iter().filter(|earlier| camp(earlier) == camp(item)).count() < 2
    };
    let best: Vec<&str> = all.iter().enumerate().filter(is_among_best).map(|it| *it.1).collect();
    for k in [0, 5, 16, 40] {
        let capped =
            list(&model, Request { k, variety: variety(0.0, &["camp=2"]), ..Request::default() });
        assert_eq!(capped, best[..k.min(2 * CAMPS)]);
    }
    let both = Request { k: 8, variety: variety(0.5, &["camp=1"]), ..Request::default() };
    assert_eq!(camps_in(&list(&model, both)), CAMPS);
}

#[test]
fn ranking_moves_capped_items_to_the_end() {
    let model = model("als");
    let page = log(&["0-1", "0-2", "0-3", "5-1", "new"].map(|item| event("u0", item, 99_000)));
    let variety = Variety { cap: vec!["camp=1".into()], ..Variety::default() };
    let ranked = model.rank_with(&page, &variety).unwrap().lists.remove(0).entries;
    let firsts: Vec<&str> = ranked.iter().map(|entry| &entry.id[..1]).collect();
    assert_eq!(firsts, ["0", "5", "n", "0", "0"]);
}

#[test]
fn evaluation_shows_what_variety_costs() {
    let options =
        Evaluate { request: Request { variety: variety(0.9, &[]), ..at(10).request }, next: false };
    let (model, test) = (model("als"), camps(320).1);
    let figures = model.evaluate(&log(&test), &options).unwrap();
    let of = |model: &str, metric: &str| {
        figures.iter().find(|it| it.model == model && it.metric == metric).unwrap().value
    };
    assert_eq!(of("without_variety", "recall@10"), recall(&model, &test));
    assert!(of("als", "recall@10") < of("without_variety", "recall@10"));
    assert!(of("als", "diversity@10") > of("without_variety", "diversity@10"));
}

#[test]
fn variety_that_cannot_apply_is_refused() {
    let (model, popular) = (model("als"), model("popularity"));
    let refuses = |model: &Model, diversity, cap: &[&str]| {
        let cap = cap.iter().map(|&cap| cap.into()).collect();
        matches!(
            model.ask(&Request { variety: Variety { diversity, cap }, ..Request::default() }),
            Err(Error::Usage(_))
        )
    };
    assert!([-0.1, 1.1, f32::NAN].into_iter().all(|diversity| refuses(&model, diversity, &[])));
    assert!(["camp", "camp=0", "camp=x", "town=2"].iter().all(|cap| refuses(&model, 0.0, &[cap])));
    assert!(refuses(&popular, 0.3, &[]) && !refuses(&popular, 0.0, &["camp=2"]));
}

fn variety(diversity: f32, caps: &[&str]) -> Variety {
    Variety { diversity, cap: caps.iter().map(|&cap| cap.into()).collect() }
}
