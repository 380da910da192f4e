//! The second stage: it beats the simple rules on what comes next, and every path gives its lists.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use prefrank::{
    Cause, Evaluate, Fit, List, Model, Request, Settings, Silent, Source, Update, Variety,
};
use serde_json::json;

use crate::sites::{DAY, HOUR, grocery, news, plain, sessions};
use crate::world::{Event, at, event, ids, settings};

fn fitted(events: &[Event], given: Settings) -> Model {
    let model = Fit::new(&plain(events)).settings(given).run().unwrap();
    assert_eq!(model.settings().second_stage, Some(true));
    model
}

fn quick(horizon: Option<&str>) -> Settings {
    settings(json!({"effort": "quick", "horizon": horizon}))
}

static GROCERY: LazyLock<Model> = LazyLock::new(|| fitted(&grocery().0, quick(Some("7d"))));

/// The model's NDCG@10 over the best baseline's.
fn lead(model: &Model, test: &[Event], include_seen: bool, next: bool) -> f64 {
    let options = Evaluate { request: Request { include_seen, ..at(10).request }, next };
    let figures = model.evaluate(&plain(test), &options).unwrap();
    let ndcg: Vec<f64> = figures
        .iter()
        .filter(|figure| figure.metric == "ndcg@10")
        .map(|figure| figure.value)
        .collect();
    assert_eq!(ndcg.len(), 3 + usize::from(include_seen));
    println!("{ndcg:?}");
    ndcg[0] / ndcg[1..].iter().copied().fold(0.0, f64::max)
}

fn list<'m>(model: &'m Model, user: &str, request: Request) -> List<'m> {
    model.ask(&request).unwrap().recommend(&[user]).remove(0)
}

fn with_seen(k: usize) -> Request {
    Request { k, include_seen: true, ..Request::default() }
}

#[test]
fn news_lists_beat_what_is_trending() {
    let (train, test) = news();
    assert!(lead(&fitted(&train, quick(Some("4h"))), &test, false, false) > 1.15);
}

#[test]
fn one_grocery_model_beats_the_rules_with_repeats_and_without() {
    let test = grocery().1;
    assert!(lead(&GROCERY, &test, true, false) > 1.15);
    assert!(lead(&GROCERY, &test, false, false) > 1.5);
}

#[test]
fn the_next_click_beats_the_rules_and_the_first_stage() {
    let (train, test) = sessions();
    let model = fitted(&train, quick(None));
    assert!(lead(&model, &test, true, true) > 1.5);

    let alone = Fit::new(&plain(&train))
        .settings(Settings { second_stage: Some(false), ..quick(None) })
        .run()
        .unwrap();
    let options = Evaluate { request: with_seen(10), next: true };
    let figures = alone.evaluate_versus(&model, &plain(&test), &options, &Silent).unwrap();
    assert!(
        prefrank::Figure::check_no_worse(&figures).unwrap_err().to_string().contains("ndcg@10")
    );
    let figures = model.evaluate_versus(&model, &plain(&test), &options, &Silent).unwrap();
    let differences: Vec<_> =
        figures.iter().filter(|figure| figure.model == "difference").collect();
    assert!(
        differences.len() > 5
            && differences.iter().all(|figure| (figure.low, figure.high) == (0.0, 0.0))
    );
}

#[test]
fn its_settings_make_the_same_bytes_on_any_number_of_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let mut events = grocery().0;
    events.reverse();
    let again = pool.install(|| fitted(&events, GROCERY.settings().clone()));
    assert!(again.to_bytes() == GROCERY.to_bytes());
    assert_eq!(
        list(&Model::from_bytes(&again.to_bytes()).unwrap(), "7", with_seen(30)),
        list(&GROCERY, "7", with_seen(30))
    );
}

#[test]
fn a_longer_list_begins_with_the_shorter_and_ends_with_the_catalogue() {
    let whole = list(&GROCERY, "7", with_seen(usize::MAX));
    assert_eq!(BTreeSet::from_iter(ids(&whole)).len(), GROCERY.items().len());
    assert!(whole.entries.is_sorted_by(|a, b| a.score >= b.score));
    for k in [1, 10, 60, 250] {
        assert_eq!(list(&GROCERY, "7", with_seen(k)).entries, whole.entries[..k]);
    }
}

#[test]
fn filters_slates_audiences_and_explanations_agree_with_the_list() {
    // So weak a first stage that the second makes the lists of new items too.
    let weak = json!({
        "blend": [{"model": "cosine", "neighbours": 1}], "second_stage": true,
        "validation": "time", "horizon": "7d",
    });
    let model = fitted(&grocery().0, settings(weak));
    let plain = list(&model, "7", with_seen(50));
    let own: BTreeSet<String> =
        grocery().0.into_iter().filter(|event| event.user == "7").map(|event| event.item).collect();
    let part = |seen: bool| {
        plain
            .entries
            .iter()
            .copied()
            .filter(|entry| own.contains(entry.id) == seen)
            .take(3)
            .collect::<Vec<_>>()
    };
    let is_alike = |a: f32, b: f32| (a - b).abs() < 1e-3;
    let assert_alike = |found: List, expected: &[prefrank::Entry]| {
        assert!(
            found
                .entries
                .iter()
                .zip(expected)
                .all(|(a, b)| a.id == b.id && is_alike(a.score, b.score))
                && expected.len() == 3,
            "{found:?} {expected:?}"
        );
    };
    assert_alike(list(&model, "7", Request::default()), &part(false));
    assert_alike(list(&model, "7", Request { only_seen: true, ..Request::default() }), &part(true));
    let only_seen = list(&model, "7", Request { only_seen: true, ..with_seen(999) });
    assert_eq!(BTreeSet::from_iter(ids(&only_seen).into_iter().map(String::from)), own);
    let first = plain.entries[0];
    assert_alike(
        list(&model, "7", Request { exclude: vec![first.id.into()], ..with_seen(3) }),
        &plain.entries[1..4],
    );
    let variety = Variety { diversity: 0.3, ..Variety::default() };
    assert_eq!(list(&model, "7", Request { variety, ..with_seen(5) }).entries[0].id, first.id);

    let ask = model.ask(&with_seen(300)).unwrap();
    let audience = ask.audience(&[first.id]).unwrap().remove(0).unwrap();
    assert!(audience.iter().any(|user| user.id == "7" && is_alike(user.score, first.score)));
    for entry in [first, part(false)[0]] {
        let why = ask.explain("7", entry.id, None).unwrap();
        assert!(
            is_alike(why.score, entry.score)
                && is_alike(why.reasons.iter().map(|reason| reason.value).sum(), entry.score)
        );
        assert_eq!(why.reasons[0].kind == Cause::Repeat, entry == first, "{why:?}");
    }
    let times = grocery()
        .0
        .iter()
        .filter(|event| event.user == "7" && event.item == first.id)
        .map(|event| event.time)
        .collect::<BTreeSet<_>>();
    let ago =
        (grocery().0.iter().map(|event| event.time).max().unwrap() - times.last().unwrap()) / DAY;
    assert_eq!(
        ask.explain("7", first.id, None).unwrap().reasons[0].name,
        format!("{} times, last {ago} days ago", times.len())
    );
}

#[test]
fn an_update_moves_trends_and_repeats_at_once() {
    let end = grocery().0.iter().map(|event| event.time).max().unwrap();
    let rush = (0..200).map(|user| event(user, "launch", end + DAY + user * HOUR / 20));
    let habit = (1..8).map(|day| event("newcomer", "399", end - day * 7 * DAY));
    let today = plain(&rush.chain(habit).collect::<Vec<_>>());
    let model =
        GROCERY.update(&Update { log: Some(&today), ..Update::default() }, &Silent).unwrap();
    let stranger = model.recommend("nobody", 3);
    assert!(stranger.source == Source::Popular && ids(&stranger).contains(&"launch"));
    assert_eq!(ids(&list(&model, "newcomer", with_seen(1))), ["399"]);
    // Before the rush, it is as it was.
    let earlier = list(&model, "nobody", Request { time: Some(end), ..Request::default() });
    assert!(!ids(&earlier).contains(&"launch"));
}

#[test]
fn a_few_recorded_lists_do_not_cost_a_shop_its_second_stage() {
    let mut columns = plain(&grocery().0).into_columns();
    let rows = columns.users.codes().len();
    columns.positions =
        Some((0..rows).map(|row| if row % 50 == 0 { 1.0 } else { f32::NAN }).collect());
    let model =
        Fit::new(&prefrank::Log::new(columns).unwrap()).settings(quick(Some("7d"))).run().unwrap();
    assert_eq!(model.settings().second_stage, Some(true));
}
