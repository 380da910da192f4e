//! A/B tests whose truth is known.

use prefrank::log::{Attribute, Columns};
use prefrank::{Experiment, Figure, Log, Silent};
use rand::RngExt;

use crate::world::random;

/// `revenue` takes a user's number and a uniform draw. A `share` of them get b, which multiplies
/// it.
fn log(seed: u64, (share, factor): (f64, f32), revenue: fn(usize, f32) -> f32) -> Log {
    let (mut random, users) = (random(seed), 0..400);
    let rows = Vec::from_iter(
        users.clone().map(|user| (random.random_bool(share), revenue(user, random.random()))),
    );
    Log::new(Columns {
        users: users.map(|user| user.to_string()).collect(),
        items: rows.iter().map(|_| "item").collect(),
        weights: Some(rows.iter().map(|row| row.1 * if row.0 { factor } else { 1.0 }).collect()),
        context: vec![Attribute {
            name: "variant".into(),
            values: rows.iter().map(|row| if row.0 { "b" } else { "a" }).collect(),
        }],
        ..Columns::default()
    })
    .unwrap()
}

/// Of 400 tests, how many find a difference.
fn alarms(looks: u16, split: (f64, f32), revenue: fn(usize, f32) -> f32) -> usize {
    let experiment = Experiment { looks, variant_share: split.0, ..Experiment::default() };
    let is_alarm = |it: &Figure| {
        it.model == "difference"
            && it.metric == "weight_per_user"
            && (it.low > 0.0 || it.high < 0.0)
    };
    (0..400)
        .filter(|&seed| {
            experiment.measure(&log(seed, split, revenue), &Silent).unwrap().iter().any(is_alarm)
        })
        .count()
}

#[test]
fn false_alarms_are_as_rare_as_promised_and_a_true_lift_is_found() {
    let usual = |_, draw: f32| -(1.0 - draw).ln();
    let heavy = |user, draw: f32| if user < 4 { 1000.0 } else { draw };
    let rare = |_, draw: f32| f32::from(draw < 0.03);
    assert!((10..=30).contains(&alarms(1, (0.5, 1.0), usual)));
    assert!(alarms(30, (0.5, 1.0), usual) <= 4);
    assert!(alarms(1, (0.5, 1.0), heavy) <= 28);
    assert!(alarms(1, (0.1, 1.0), rare) <= 28);
    assert!(alarms(30, (0.5, 1.8), usual) >= 380);
}
