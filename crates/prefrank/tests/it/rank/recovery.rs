//! The simulator's true preferences come back out.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use prefrank::simulate::{Event, Simulation, examination};
use prefrank::{Model, PositionBias, Request, Settings};

use super::oracle::told_the_truth;
use super::{changed, figure, fit, past_and_future, quick};

static WORLD: LazyLock<(Simulation, Simulation, Model)> = LazyLock::new(|| {
    let (past, future) = past_and_future(800, 7);
    let model = fit(&past, &past.log().unwrap(), quick());
    (past, future, model)
});

/// Each guest's first page of the trip.
fn first_pages(future: &Simulation) -> Simulation {
    future.only(|event| event.search == 0 && event.grade == 0)
}

/// The model's score of each event of `pages`.
fn scores(model: &Model, pages: &Simulation) -> Vec<f32> {
    let log = pages.log().unwrap();
    let lists = model.rank(&log).unwrap().lists;
    let places =
        lists.iter().flat_map(|list| list.entries.iter().map(|at| ((list.list, at.id), at.score)));
    let scores: HashMap<_, _> = places.collect();
    pages
        .events
        .iter()
        .map(|event| scores[&(&*event.list_id(), &*pages.hotels[event.hotel].id)])
        .collect()
}

/// The score that `recommend` gives each event of `pages`, told the party or not.
fn recommended(model: &Model, pages: &Simulation, with_party: bool) -> Vec<f32> {
    let score = |event: &Event| {
        let party = with_party.then(|| ("party".into(), event.party.into()));
        let only = Some(vec![pages.hotels[event.hotel].id.clone()]);
        let request = Request {
            only,
            context: party.into_iter().collect(),
            include_seen: true,
            ..Request::default()
        };
        model.ask(&request).unwrap().recommend(&[event.guest_id()])[0].entries[0].score
    };
    pages.events.iter().map(score).collect()
}

/// The mean true appeal of the three best-scored hotels of a page.
fn top_appeal(pages: &Simulation, scores: impl IntoIterator<Item = f32>) -> f32 {
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    for (event, score) in pages.events.iter().zip(scores) {
        lists.entry(event.guest).or_default().push((score, event.appeal));
    }
    lists.values_mut().for_each(|list| list.sort_by(|a, b| b.0.total_cmp(&a.0)));
    let total: f32 = lists.values().flat_map(|list| &list[..3]).map(|(_, appeal)| appeal).sum();
    total / (3 * lists.len()) as f32
}

#[test]
fn the_top_three_get_nine_tenths_of_the_way_to_a_model_that_is_told_the_truth() {
    let (past, future, model) = &*WORLD;
    let pages = first_pages(future);
    let mut clicks = vec![0.0; past.hotels.len()];
    past.events
        .iter()
        .filter(|event| event.grade == 1)
        .for_each(|event| clicks[event.hotel] += 1.0);
    let by_clicks = top_appeal(&pages, pages.events.iter().map(|event| clicks[event.hotel]));
    let told = top_appeal(&pages, pages.events.iter().map(told_the_truth(past)));
    let ours = top_appeal(&pages, scores(model, &pages));
    println!(
        "true appeal of the top 3: click counts {by_clicks:.3}, told the truth {told:.3}, \
         rank {ours:.3}"
    );
    assert!(told > by_clicks + 1.0);
    assert!(ours >= by_clicks + 0.9 * (told - by_clicks));
}

#[test]
fn taste_party_and_price_each_move_the_order() {
    let (_, future, model) = &*WORLD;
    let pages = first_pages(future);
    let informed = top_appeal(&pages, scores(model, &pages));
    let blinds: [fn(&mut Event); 3] =
        [|event| event.guest += 10_000, |event| event.party = "solo", |event| event.price = 120];
    for blind in blinds {
        let mut blinded = pages.clone();
        blinded.events.iter_mut().for_each(blind);
        let appeal = top_appeal(&pages, scores(model, &blinded));
        assert!(appeal < informed - 0.1, "{appeal} against {informed}");
    }
}

#[test]
fn the_position_curve_is_the_true_one() {
    let curve = WORLD.2.position_curve().unwrap();
    assert_eq!((curve.first, curve.chances.len()), (1.0, 25));
    for (chance, position) in curve.chances.iter().zip(1..) {
        assert!((chance - examination(position)).abs() < 0.07, "{chance} at {position}");
    }
}

#[test]
fn held_out_lists_beat_the_baselines_and_are_calibrated() {
    let (_, future, model) = &*WORLD;
    let test = future.log().unwrap();
    // Raw clicks favour the order that they were made in; only the weighted figure is fair to both.
    let of = |name| figure(model, &test, name, "list_weighted_dcg@20");
    assert!(of("") > of("popularity").max(of("logged_order")) + 0.05);
    assert!(figure(model, &test, "", "calibration_error") < 0.01);
}

#[test]
fn each_way_of_removing_position_bias_beats_leaving_it_in() {
    let (past, future) = past_and_future(400, 3);
    let (log, pages) = (past.log().unwrap(), first_pages(&future));
    let appeals = |log, position_bias| {
        let model = fit(&past, log, Settings { position_bias, ..quick() });
        let scores = [scores(&model, &pages), recommended(&model, &pages, true)];
        (model.position_bias().unwrap(), scores.map(|scores| top_appeal(&pages, scores)))
    };
    let propensities = Some(past.events.iter().map(|event| examination(event.position)).collect());
    let given = changed(&log, |columns| columns.propensities = propensities);
    let (_, biased) = appeals(&given, Some(PositionBias::None));
    let ways =
        [appeals(&log, None), appeals(&log, Some(PositionBias::Weights)), appeals(&given, None)];
    println!("true appeal by rank and by recommend: left in {biased:.3?}, {ways:.3?}");
    assert_eq!(
        ways.map(|way| way.0),
        [PositionBias::Term, PositionBias::Weights, PositionBias::Term]
    );
    assert!(
        ways.iter()
            .all(|(_, [rank, recommend])| *rank > biased[0] + 0.2 && *recommend > biased[1] + 0.05)
    );
}

#[test]
fn the_party_improves_recommendations_too() {
    let (_, future, model) = &*WORLD;
    let pages = first_pages(future).only(|event| event.guest < 300);
    let [told, untold] =
        [true, false].map(|party| top_appeal(&pages, recommended(model, &pages, party)));
    assert!(told > untold + 0.05, "{told} against {untold}");
}
