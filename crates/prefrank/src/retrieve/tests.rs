use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scan::scan;
use super::*;
use crate::math::Table;
use crate::math::simd::tests::on_every_level;

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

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
            let mut query = Query { vector, additions: vec![every(5, user).map(|i| (i, 7.0)).collect()] };
            query.leave_out(every(7, user));
            query
        };
        let sorted = |user: usize| {
            let score = |item: usize| {
                let row = item_rows.row(item);
                let dot: f32 = (0..width).map(|at| row[at + 1] * user_rows.row(user)[at]).sum();
                row[0] + dot + if item >= user && (item - user).is_multiple_of(5) { 7.0 } else { 0.0 }
            };
            let open = |&item: &usize| allowed[item] && (item < user || !(item - user).is_multiple_of(7));
            let mut all: Vec<_> = (0..items).filter(open).map(|item| (item as u32, score(item))).collect();
            all.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap());
            all.truncate(k);
            all
        };
        let found = on_every_level(|| {
            let panels = Panels::new(items, width, |item| item_rows.row(item)[..=width].iter().copied());
            let mut jobs: Vec<_> = (0..users).map(|user| (query(user), Top::new(k))).collect();
            scan(&panels, Some(&Barred::new(&allowed)), &mut jobs);
            let check = |(query, top): (Query, Top)| {
                top.finish().inspect(|&(item, score)| assert_eq!(query.score(&panels, Item(item)), score)).collect()
            };
            jobs.into_iter().map(check).collect::<Vec<Vec<_>>>()
        });
        for lists in found {
            prop_assert_eq!(lists, (0..users).map(sorted).collect::<Vec<_>>());
        }
    }
}
