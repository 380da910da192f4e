//! Each sampler's draws, against its stated distribution.

use super::*;
use crate::data::Dataset;
use crate::data::attribute::AttributeTable;
use crate::data::log::{Attribute, Columns, Log};

const ITEMS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const DRAWS: usize = 30_000;

/// Scores the items 0 to 5 in the order of `ITEMS`.
struct Fixed(Vec<f32>, [f32; 2]);

impl ExampleScorer for Fixed {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        scores.extend(items.iter().map(|item| self.0[item.at()]));
    }

    fn query(&self) -> &[f32] {
        &self.1
    }
}

/// `me` booked `a` and passed over `b` and `c`. Then `b` to `f` have 1, 1, 4, 9 and 1 users.
fn log(weights: Option<Vec<f32>>) -> Log {
    let others = [("b", 1), ("c", 1), ("d", 4), ("e", 9), ("f", 1)].into_iter();
    let others = others
        .flat_map(|(item, users)| (0..users).map(move |user| (format!("u{user}"), item, 1.0)));
    let mine =
        [("a", 1.0), ("b", 0.0), ("c", 0.0)].map(|(item, grade)| ("me".to_owned(), item, grade));
    let rows: Vec<_> = mine.into_iter().chain(others).collect();
    let (users, items) =
        (rows.iter().map(|row| &row.0).collect(), rows.iter().map(|row| row.1).collect());
    let grades = Some(rows.iter().map(|row| row.2).collect());
    Log::new(Columns { users, items, grades, weights, ..Columns::default() }).unwrap()
}

/// Asserts how often each item is drawn against `me`'s booking; `expected` need not sum to 1.
fn assert_draws(negatives: &str, query: [f32; 2], expected: [f32; 6]) {
    let log = log(None);
    let city = Attribute {
        name: "city".into(),
        values: ["x", "y", "x", "y", "y", "x"].into_iter().collect(),
    };
    let table = AttributeTable::new(&ITEMS.into_iter().collect(), vec![city]).unwrap();
    let dataset = Dataset::new(&log, [table, AttributeTable::default()], None).unwrap();
    let train_set = dataset.train_set(|_| true).unwrap();
    let place = |item: usize| {
        ITEMS.iter().position(|&id| id == dataset.catalogue.text(item as u32)).unwrap()
    };
    let mut mix = NegativeSampler::new(&negatives.parse().unwrap(), &train_set).unwrap();
    // The first factor rises along `ITEMS`; the second falls, a third as steeply.
    let mut vectors = Table::zeros(6, 2).unwrap();
    (0..6).for_each(|item| {
        vectors.row_mut(item)[..2].copy_from_slice(&[place(item) as f32, place(item) as f32 / -3.0])
    });
    mix.refresh(|| Ok(vectors)).unwrap();

    let (positives, stream) =
        (Positives::new(&train_set, 0.0, false), &mut random::stream(1, "test", &[]));
    let me = log.users.ids().code("me").unwrap();
    let example =
        positives.example(positives.draw(stream).into_iter().find(|id| id.user.0 == me).unwrap());
    let (mut view, mut shares) =
        (Fixed((0..6).map(|item| place(item) as f32).collect(), query), [0.0; 6]);
    let candidates = &mut HardestPool::default();
    mix.begin_group(candidates, stream);
    for _ in 0..DRAWS {
        let drawn = mix.own(mix.all_sources(), &example, &mut view, (candidates, stream));
        drawn.inspect(|item| shares[place(item.at())] += 1.0);
    }
    let sums = [shares, expected].map(|values| values.iter().sum::<f32>());
    for (share, expected) in
        shares.iter().map(|share| share / sums[0]).zip(expected.map(|weight| weight / sums[1]))
    {
        assert!(
            (share - expected).abs() < 0.012 && (share == 0.0) == (expected == 0.0),
            "{negatives}: {shares:?}"
        );
    }
}

#[test]
fn draws_that_ignore_the_scorer() {
    assert_draws("uniform", [0.0; 2], [0.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    assert_draws("popular", [0.0; 2], [0.0, 1.0, 1.0, 2.0, 3.0, 1.0]);
    assert_draws("popular:1", [0.0; 2], [0.0, 1.0, 1.0, 4.0, 9.0, 1.0]);
    assert_draws("same:city", [0.0; 2], [0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    assert_draws("shown", [0.0; 2], [0.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    assert_draws("shown,uniform", [0.0; 2], [0.0, 0.35, 0.35, 0.1, 0.1, 0.1]);
}

#[test]
fn the_hardest_of_two_draws_follows_the_order_statistic() {
    // The larger of two draws from 0 to 5 is `n` in `2n + 1` of 36 cases; 0 is the user's own item.
    assert_draws("hardest:2", [0.0; 2], [0.0, 3.0, 5.0, 7.0, 9.0, 11.0]);
}

#[test]
fn adaptive_draws_are_geometric_from_the_end_that_the_query_favours() {
    let from = |top: usize| std::array::from_fn(|at| (-(at.abs_diff(top) as f32)).exp());
    let (high, low): ([f32; 6], [f32; 6]) = (from(5), from(0));
    let mixed = |share: f32| {
        std::array::from_fn(|at| f32::from(at > 0) * (share * high[at] + (1.0 - share) * low[at]))
    };
    assert_draws("adaptive", [1.0, 0.0], mixed(1.0));
    assert_draws("adaptive", [-1.0, 0.0], mixed(0.0));
    assert_draws("adaptive", [1.0, 1.0], mixed(0.75));
}

#[test]
fn positives_are_drawn_by_weight() {
    let mut weights = vec![1.0; 19];
    weights[0] = 16.0;
    let log = log(Some(weights));
    let dataset =
        Dataset::new(&log, [AttributeTable::default(), AttributeTable::default()], None).unwrap();
    let train_set = dataset.train_set(|_| true).unwrap();
    let ids = Positives::new(&train_set, 0.0, false).draw(&mut random::stream(1, "test", &[]));
    let mine = ids.iter().filter(|id| Some(id.user.0) == log.users.ids().code("me")).count();
    // Half of the weight, of 17 positives.
    assert!(ids.len() == 17 && (8..=9).contains(&mine), "{mine} of {}", ids.len());
}
