//! What a log with slot probabilities tells, held against the truth.

use prefrank::log::{Columns, Log};
use prefrank::{Figure, Fit, Model, ModelView, Request, Rules, Silent, Variety};
use rand::RngExt;

use super::changed;
use super::pages::{noise, quickest, sigmoid, ten_of};
use crate::sites::START;
use crate::world::{random, scorer};

const ITEMS: usize = 40;

/// A page's items in order, each with its slot probability.
type Page = Vec<(usize, f32)>;

fn appeal(item: usize) -> f32 {
    0.35 + 0.3 * noise(item)
}

fn looked_at(place: usize) -> f32 {
    (1.0 + place as f32).powf(-0.7)
}

/// `chance` takes a page's number and an item.
fn log(pages: &[Page], seed: u64, chance: impl Fn(usize, usize) -> f32) -> Log {
    let rows = || {
        let numbered = pages.iter().enumerate();
        numbered.flat_map(|(number, page)| {
            page.iter().enumerate().map(move |(at, it)| (number, at, it.0, it.1))
        })
    };
    let mut random = random(seed);
    let grade = |(number, at, item, _)| {
        f32::from(random.random::<f32>() < chance(number, item) * looked_at(at))
    };
    Log::new(Columns {
        users: rows().map(|row| row.0.to_string()).collect(),
        lists: Some(rows().map(|row| row.0.to_string()).collect()),
        items: rows().map(|row| row.2.to_string()).collect(),
        times: Some(rows().map(|row| START + row.0 as i64 * 1_000_000).collect()),
        grades: Some(rows().map(grade).collect()),
        positions: Some(rows().map(|row| row.1 as f32 + 1.0).collect()),
        slot_probabilities: Some(rows().map(|row| row.3).collect()),
        ..Columns::default()
    })
    .unwrap()
}

/// A model that orders items by `worth`.
fn ordering(worth: impl Fn(usize) -> f32) -> Model {
    let likings = |item: usize| {
        (0..(1000.0 * worth(item)) as usize).map(move |user| (format!("u{user}"), item.to_string()))
    };
    Fit::new(&Log::from_pairs((0..ITEMS).flat_map(likings)).unwrap())
        .settings(scorer("popularity"))
        .run()
        .unwrap()
}

fn ranked(model: &Model, pages: usize, rules: Rules) -> Vec<Page> {
    let pages = Vec::from_iter(
        (0..pages).map(|page| ten_of(ITEMS, page).into_iter().map(|it| (it, 1.0)).collect()),
    );
    let pages = log(&pages, 0, |_, _| 0.0);
    let lists = ModelView::from(model).rank(&pages, &Variety::default(), &rules).unwrap().lists;
    lists
        .iter()
        .map(|list| {
            list.entries.iter().map(|it| (it.id.parse().unwrap(), it.slot_probability)).collect()
        })
        .collect()
}

fn exploring(seed: u64) -> Rules {
    Rules { explore: Some(0.3), seed: Some(seed), ..Rules::default() }
}

fn truth(pages: &[Page]) -> f64 {
    let clicks = pages
        .iter()
        .flat_map(|page| page.iter().enumerate().map(|(at, it)| appeal(it.0) * looked_at(at)));
    clicks.map(f64::from).sum::<f64>() / pages.len() as f64
}

fn estimate(model: &Model, test: &Log) -> Option<Figure> {
    let figures = model.evaluate(test, &Default::default()).unwrap();
    assert!(figures.iter().any(|it| it.model == "logged_order" && it.metric == "clicks_per_list"));
    figures.into_iter().find(|it| it.model == model.name() && it.metric == "clicks_per_list")
}

#[test]
fn the_interval_covers_the_truth_and_the_better_model_wins() {
    let (old, good) = (ordering(|item| 0.6 + 0.5 * noise(500 + item)), ordering(appeal));
    let wanted = truth(&ranked(&good, 2000, Rules::default()));
    let mut covered = 0;
    for seed in 0..40 {
        let test = log(&ranked(&old, 2000, exploring(seed)), seed, |_, item| appeal(item));
        let Figure { low, high, .. } = estimate(&good, &test).unwrap();
        assert!(high - low < 0.4 * wanted);
        covered += usize::from((low..high).contains(&wanted));
    }
    assert!(covered >= 35, "{covered}");

    let test = log(&ranked(&old, 8000, exploring(1)), 1, |_, item| appeal(item));
    let figures = good.evaluate_versus(&old, &test, &Default::default(), &Silent).unwrap();
    assert!(
        figures
            .iter()
            .any(|it| it.model == "difference" && it.metric == "clicks_per_list" && it.low > 0.0)
    );
}

#[test]
fn lists_of_the_catalogue_are_held_against_recommend() {
    let (old, good) = (ordering(|item| 0.6 + 0.5 * noise(500 + item)), ordering(appeal));
    let lists = |model: &Model, rules| -> Vec<Page> {
        let users = Vec::from_iter((0..20_000).map(|user| user.to_string()));
        let lists =
            model.ask(&Request { k: 3, rules, ..Request::default() }).unwrap().recommend(&users);
        lists
            .iter()
            .map(|list| {
                list.entries
                    .iter()
                    .map(|it| (it.id.parse().unwrap(), it.slot_probability))
                    .collect()
            })
            .collect()
    };
    let Figure { low, high, .. } =
        estimate(&good, &log(&lists(&old, exploring(1)), 1, |_, item| appeal(item))).unwrap();
    assert!(
        (low..high).contains(&truth(&lists(&good, Rules::default())))
            && low > truth(&lists(&old, Rules::default()))
    );
}

#[test]
fn a_log_that_cannot_support_a_number_gets_none() {
    let (old, good) = (ordering(|item| 0.6 + 0.5 * noise(500 + item)), ordering(appeal));
    let test = |pages, rules| log(&ranked(&old, pages, rules), 1, |_, item| appeal(item));
    assert!(estimate(&good, &test(5, exploring(1))).is_none());
    assert!(estimate(&good, &test(2000, Rules::default())).is_none());
    assert!(estimate(&old, &test(2000, Rules::default())).is_some());
    let halved = |columns: &mut Columns| {
        columns.slot_probabilities.iter_mut().flatten().for_each(|it| *it /= 2.0)
    };
    assert!(estimate(&good, &changed(&test(2000, exploring(1)), halved)).is_none());
}

/// The old ranker knows each visitor's taste, which the log does not hold.
#[test]
fn exploration_tells_the_effect_of_a_place_from_what_the_old_ranker_knew() {
    let chance = |page: usize, item: usize| {
        sigmoid(1.5 * noise(item) + 2.5 * noise(1000 + page * ITEMS + item) - 1.0)
    };
    let page = |number: usize| {
        let (mut items, random) = (ten_of(ITEMS, number), &mut random(1 << 40 | number as u64));
        items.sort_by(|&a, &b| chance(number, b).total_cmp(&chance(number, a)));
        let mut shown = items.clone();
        if random.random_bool(0.2) {
            rand::seq::SliceRandom::shuffle(&mut shown[..], random);
        }
        shown
            .into_iter()
            .zip(items)
            .map(|(item, own)| (item, if item == own { 0.82 } else { 0.02 }))
            .collect()
    };
    let explored = log(&Vec::from_iter((0..6000).map(page)), 1, chance);
    let error = |log: &Log| {
        let model = Fit::new(log).settings(quickest()).run().unwrap();
        let chances = model.position_curve().unwrap().chances.iter().enumerate();
        chances.map(|(at, chance)| (chance / looked_at(at)).ln().abs()).sum::<f32>() / 10.0
    };
    let (with, without) =
        (error(&explored), error(&changed(&explored, |columns| columns.slot_probabilities = None)));
    println!("the curve's mean log error: {with} with slot probabilities, {without} without");
    assert!(with < 0.15 && without > 0.4);
}
