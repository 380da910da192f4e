use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scan::scan;
use super::*;
use crate::data::interactions::Interactions;
use crate::math::simd::tests::on_every_level;
use crate::math::{Table, User, rows};
use crate::score::{Biases, Factors, Form, Links, Member, Scorer};

fn seeded(seed: u64) -> ProptestConfig {
    ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(seed), ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(1))]

    /// Small whole numbers make sums exact and ties common.
    #[test]
    fn every_instruction_set_finds_what_sorting_finds(
        items in 1..2500usize, width in 1..70usize, users in 1..15usize, k in 0..90usize, seed: u64,
    ) {
        let whole = |rows, name| {
            let mut table = Table::random(rows, width + 1, 3.0, seed, name).unwrap();
            table.values_mut().iter_mut().for_each(|value| *value = value.round());
            table
        };
        let (item_rows, user_rows) = (whole(items, "items"), whole(users, "users"));
        let allowed: Vec<bool> = (0..items).map(|item| item % 11 != 3).collect();
        let every = |step, from| (from..items).step_by(step).map(|item| Item(item as u32));
        let query = |user: usize| {
            let vector = user_rows.row(user)[..width].to_vec();
            let additions = vec![every(5, user).map(|item| (item, 7.0)).collect()];
            let mut query = Query { vector, additions };
            query.leave_out(every(7, user));
            query
        };
        let sorted = |user: usize| {
            let is_among = |step, item: usize| item >= user && (item - user).is_multiple_of(step);
            let score = |item: usize| {
                let row = item_rows.row(item);
                let dot: f32 = (0..width).map(|at| row[at + 1] * user_rows.row(user)[at]).sum();
                row[0] + dot + if is_among(5, item) { 7.0 } else { 0.0 }
            };
            let open = (0..items).filter(|&item| allowed[item] && !is_among(7, item));
            let mut all: Vec<_> = open.map(|item| (item as u32, score(item))).collect();
            all.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap());
            all.truncate(k);
            all
        };
        let found = on_every_level(|| {
            let vector = |item| item_rows.row(item)[..=width].iter().copied();
            let panels = Panels::new(items, width, vector);
            let mut jobs: Vec<_> = (0..users).map(|user| (query(user), TopK::new(k))).collect();
            scan(&panels, Some(&ItemMask::new(&allowed)), &mut jobs);
            let check = |(query, top): (Query, TopK)| {
                let alone = |item| scan::score(&panels, &query, Item(item));
                top.finish().inspect(|&(item, score)| assert_eq!(alone(item), score)).collect()
            };
            jobs.into_iter().map(check).collect::<Vec<Vec<_>>>()
        });
        for lists in found {
            prop_assert_eq!(lists, (0..users).map(sorted).collect::<Vec<_>>());
        }
    }
}

/// Users with three liked items each, vectors of very different lengths and many equal ones, and
/// perhaps links.
fn retriever(items: usize, width: usize, linked: bool, seed: u64) -> Retriever {
    const USERS: usize = 200;
    let pick = |from: usize, at: usize| Item(((from * 7919 + at * 104_729) % items) as u32);
    let liked = |user| {
        let mut liked = [0, 1, 2].map(|at| pick(user, at));
        liked.sort_unstable();
        liked
    };
    let rejected = (0..USERS).map(|_| []).collect();
    let liked = (0..USERS).map(liked).collect();
    let interactions = Interactions { items, liked, rejected, ..Interactions::default() };

    let topics = Table::random(40, width, 1.0, seed, "topics").unwrap();
    let mut vectors = Table::random(items, width, 0.3, seed, "items").unwrap();
    for item in 0..items {
        let keep = if item % 5 == 0 { 0.0 } else { 1.0 };
        rows::mix(vectors.row_mut(item), keep, 1.0, topics.row(item % 40));
        rows::scale(vectors.row_mut(item), [1.0, 0.7, 0.1, 1e-25, 0.0, 0.9, 0.8][item % 7]);
    }
    let users = Table::random(USERS, width, 2.0, seed, "users").unwrap();
    let mut factors = Factors::of_users(Form::Dot, users, vectors);
    factors.bias = (0..items).map(|item| (item % 4) as f32 * 0.3 - 0.5).collect();
    let links = (0..items).map(|item| (1..9).map(move |at| (pick(item, at), at as f32 - 2.0)));
    let member =
        |weight, scorer| Member { weight, new_weight: 0.9 * weight, scorer: Arc::new(scorer) };
    let mut members = vec![member(0.7, Scorer::Factors(factors))];
    members.extend(linked.then(|| member(3.0, Scorer::Links(Links::new(links.collect())))));
    Retriever::new(Blend { interactions: Arc::new(interactions), members, biases: Biases::of(0.1) })
}

fn subjects(retriever: &Retriever, count: u32) -> Vec<Subject<'_>> {
    (0..count).map(|user| retriever.blend.subject(Some(User(user)))).collect()
}

fn scanned(of: &Retriever, users: &[Subject], k: usize, scope: Scope) -> Vec<Vec<(Item, f32)>> {
    of.scan(users, scope, |_, _, _| TopK::new(k), |_, top| top.into_items())
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn bytes_and_bounds_give_the_bits_of_a_scan(
        items in 50..3000usize, width in 1..70usize, users in 1..20u32, k in 0..40usize,
        linked: bool, one_in in prop::sample::select(vec![1, 2, 200]), seed: u64,
    ) {
        let retriever = retriever(items, width, linked, seed);
        let mask = ItemMask::new(&(0..items).map(|item| item % one_in == 0).collect::<Vec<_>>());
        let users = subjects(&retriever, users);
        let scope = Scope { include_seen: false, mask: Some(&mask), only_seen: false };
        let both = on_every_level(|| {
            let quantized = quantized::QuantizedItems::by_upper_bound(&retriever.blend);
            let found = search::probe(&retriever.blend, &quantized, &users, k, scope, |probes| {
                quantized.search(probes)
            });
            (found, scanned(&retriever, &users, k, scope))
        });
        for (found, expected) in both {
            prop_assert_eq!(found, expected);
        }
    }
}

#[test]
fn the_index_finds_nearly_all_with_true_scores_and_fills_filtered_lists() {
    let mut retriever = retriever(20_000, 24, true, 1);
    retriever.index = Some(IvfIndex::build(&retriever.blend));
    let mut users = subjects(&retriever, 200);
    users.insert(3, Subject::default());
    let truth = scanned(&retriever, &users, 10, Scope::default());
    assert_eq!(retriever.top(&users, 10, Scope::default()), truth);
    let lists = retriever.search(&users, 10, Scope::default(), false);
    let found = lists
        .iter()
        .zip(&truth)
        .map(|(list, truth)| list.iter().filter(|entry| truth.contains(entry)).count());
    assert!(found.sum::<usize>() >= 1960);

    let mask = ItemMask::new(&(0..20_000).map(|item| item % 1500 == 0).collect::<Vec<_>>());
    let narrow = Scope { include_seen: true, mask: Some(&mask), only_seen: false };
    for list in retriever.search(&users, 10, narrow, false) {
        assert!(list.len() == 10 && list.iter().all(|entry| mask.allows(entry.0)));
    }
}
