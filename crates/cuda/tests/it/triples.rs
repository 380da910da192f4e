//! BPR-MF with uniform negatives, whose triples the card draws for itself.

use prefrank::device::{Device, Rows, TripleJob};
use prefrank::{Fit, Log};
use serde_json::json;

use crate::harness::{Fitted, camps, cards, kinds};

/// One positive and two items make one triple, so both devices must take the same steps.
#[test]
fn steps_are_the_cpus() {
    let log = Log::from_pairs([("u", "i0")]).unwrap();
    let fit = Fit::new(&log).items(kinds(2));
    for factors in [1, 20, 64, 100, 260] {
        // The CPU passes a triple over whose block holds no negative.
        let stepped = (1..).find_map(|seed| {
            let settings = json!({
                "model": "mf", "attributes": false, "factors": factors, "epochs": 3, "seed": seed,
                "learning_rate": 0.9, "reg_user": 0.1, "reg_positive": 0.3, "reg_negative": 0.6,
            });
            let cpu = Fitted::new(&fit, &settings, None);
            cpu.losses().iter().all(|&loss| loss > 0.0).then_some((settings, cpu))
        });
        let (settings, cpu) = stepped.unwrap();
        for card in cards() {
            Fitted::new(&fit, &settings, Some(&card)).assert_near(&cpu);
        }
    }
}

/// With rows of zeros and a tiny rate, an item's bias counts its draws.
#[test]
fn positives_follow_their_weights_and_negatives_are_unseen_and_even() {
    // All but the last user like items 0 and 1, and have seen 2. The last has seen all six.
    let users = 3000;
    let bounds = |each: u64, last: u64| -> Vec<u64> {
        (0..=users).map(|user| user * each).chain([users * each + last]).collect()
    };
    let liked = [[0, 1].repeat(users as usize), vec![2]].concat();
    let seen = [[0, 1, 2].repeat(users as usize), (0..6).collect()].concat();
    let weights = [[1.0, 3.0].repeat(users as usize), vec![1000.0]].concat();
    let [mut queries, mut items, mut bias] =
        [16 * (users as usize + 1), 96, 6].map(|n| vec![0.0; n]);
    for card in cards() {
        let job = TripleJob {
            liked: Rows { bounds: &bounds(2, 1), values: &liked },
            weights: Some(&weights),
            seen: Rows { bounds: &bounds(3, 6), values: &seen },
            start: [&queries, &items, &[0.0; 6]],
            stride: 16,
            lambdas: [0.0; 3],
        };
        let mut trainer = card.triples(&job).unwrap();
        assert!((trainer.epoch(2e-6, 7).unwrap() - 2f32.ln()).abs() < 0.01);
        trainer.fetch([&mut queries, &mut items, &mut bias]).unwrap();
        for (bias, weight) in bias.iter().zip([3.0, 9.0, 0.0, -4.0, -4.0, -4.0f32]) {
            let (draws, expected) = (bias * 1e6, 6001.0 * weight / 13.0);
            assert!((draws - expected).abs() <= 0.1 * expected.abs(), "{draws} {expected}");
        }
    }
}

#[test]
fn a_fit_learns_the_camps() {
    let log = camps(100, 40, 10, false);
    let settings = json!({"model": "mf", "factors": 8, "epochs": 40});
    for card in cards() {
        let Fitted { model, .. } = Fitted::new(&Fit::new(&log), &settings, Some(&card));
        let parity = |id: &str| id[1..].parse::<u32>().unwrap() % 2;
        let is_right = |user: &&str| parity(model.recommend(user, 1).entries[0].id) == parity(user);
        assert!(model.users().iter().filter(is_right).count() >= 95);
    }
}
