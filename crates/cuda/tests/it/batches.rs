//! The library draws a device's batches as it does its own, so whole fits must agree.

use prefrank::Fit;
use serde_json::{Value, json};

use crate::harness::{Fitted, camps, card, kinds};

/// Two epochs of each of `variants` over `base`.
fn agree(fit: &Fit, base: Value, variants: &[Value]) {
    let card = card();
    for variant in variants {
        let mut settings = json!({"epochs": 2, "factors": 20});
        for given in [&base, variant] {
            settings.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
        }
        Fitted::new(fit, &settings, Some(&card)).assert_near(&Fitted::new(fit, &settings, None));
    }
}

#[test]
fn softmax_fits_as_on_the_cpu() {
    let variants = [
        json!({"factors": 3, "epochs": 1}),
        json!({"factors": 150, "samples": 70}),
        json!({"positive_in_sum": false, "positive_weight": 0.85, "activity": 0.2}),
        json!({"negatives": "popular,uniform", "correct_draws": true}),
        json!({"negatives": "uniform,hardest:5"}),
        json!({"negatives": "hardest:40", "samples": 3}),
    ];
    agree(
        &Fit::new(&camps(60, 80, 9, false)),
        json!({"model": "mf", "loss": "softmax"}),
        &variants,
    );
}

#[test]
fn bpr_fits_as_on_the_cpu_under_every_sampler() {
    let variants = [
        json!({"negatives": "uniform", "samples": 3, "factors": 16}),
        json!({"negatives": "popular", "reg_user": 0.01, "reg_positive": 0.1, "reg_negative": 0.3}),
        json!({"negatives": "hardest:8", "factors": 67}),
        json!({"negatives": "shown,same:kind,hardest:3"}),
        json!({"negatives": "uniform,shown", "loss": "softmax"}),
    ];
    let base = json!({"model": "mf", "loss": "bpr", "attributes": false});
    agree(&Fit::new(&camps(60, 80, 9, true)).items(kinds(90)), base, &variants);
}

/// The item that everyone has is a hub of several pieces.
#[test]
fn lightgcn_fits_as_on_the_cpu() {
    let variants = [
        json!({"layers": 2}),
        json!({"layers": 1, "loss": "softmax", "negatives": "hardest:4", "samples": 2}),
        json!({"layers": 3, "loss": "bpr", "factors": 130}),
    ];
    agree(&Fit::new(&camps(140, 40, 4, false)), json!({"model": "lightgcn"}), &variants);
}

/// Groups of 128 in two tiles, and a last batch whose last group is short.
#[test]
fn batches_of_several_groups_and_validation_go_as_on_the_cpu() {
    let settings = json!({
        "model": "mf", "loss": "softmax", "epochs": 1, "temperature": 0.2, "validation": "random",
    });
    agree(&Fit::new(&camps(333, 300, 20, false)), settings, &[json!({"samples": 70})]);
}

#[test]
fn a_user_who_has_seen_every_negative_learns_nothing_from_them() {
    let log = prefrank::Log::from_pairs([("u", "a"), ("u", "b"), ("v", "a")]).unwrap();
    let variants = [json!({"loss": "softmax"}), json!({"negatives": "hardest:4"})];
    agree(&Fit::new(&log), json!({"model": "mf"}), &variants);
}
