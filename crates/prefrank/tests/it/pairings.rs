//! Each pairing of scorer, loss and sampler learns, or is refused with a reason.

use prefrank::{Error, Fit, Settings};
use serde_json::json;

use crate::world::*;

const LOSSES: [&str; 4] = ["bpr", "warp", "softmax", "bpr-max"];
const NEGATIVES: [&str; 4] = ["popular", "same:shelf", "hardest:4,adaptive", "uniform,shown"];

/// Each loss meets each kind of sampler under some scorer.
fn every_loss_learns(model: &str, shift: usize) {
    let (mut train, test) = camps(240);
    let shown =
        train.iter().step_by(6).map(|liked| format!("{}-0", (camp(&liked.item) + 1) % CAMPS));
    let shown: Vec<Event> = shown
        .enumerate()
        .map(|(user, item)| Event { grade: 0.0, ..event(format!("u{user}"), item, 0) })
        .collect();
    train.extend(shown);
    let (log, items) =
        (log(&train), table(&catalogue(), "shelf", |item| (item.len() % 2).to_string()));
    for (at, loss) in LOSSES.into_iter().enumerate() {
        let negatives = NEGATIVES[(at + shift) % NEGATIVES.len()];
        let negatives =
            if model == "knn" { negatives.trim_end_matches(",adaptive") } else { negatives };
        let chosen = settings(json!({"loss": loss, "negatives": negatives}));
        let settings = Settings {
            loss: chosen.loss,
            negatives: chosen.negatives,
            epochs: Some(12),
            ..scorer(model)
        };
        let fitted = Fit::new(&log)
            .settings(settings)
            .items(items.clone().learning_from(&[] as &[&str]).unwrap())
            .run()
            .unwrap();
        assert!(recall(&fitted, &test) > 0.8, "{loss} {negatives}: {}", recall(&fitted, &test));
    }
}

#[test]
fn mf() {
    (0..NEGATIVES.len()).for_each(|shift| every_loss_learns("mf", shift));
}

#[test]
fn the_other_scorers() {
    for (shift, model) in ["knn", "lightgcn", "recency", "gru"].into_iter().enumerate() {
        every_loss_learns(model, shift);
    }
}

#[test]
fn what_cannot_apply_is_refused_by_name() {
    let log = log(&camps(40).0);
    let cases = [
        (json!({"model": "rp3beta", "factors": 8}), "--factors"),
        (json!({"model": "als", "loss": "bpr"}), "--loss"),
        (json!({"model": "mf", "temperature": 0.1}), "--temperature"),
        (json!({"model": "mf", "loss": "softmax", "reg": 0.1}), "--reg"),
        (json!({"model": "mf", "effort": "best", "validation": "none"}), "--effort"),
        (json!({"model": "mf", "negatives": "shown"}), "two different grades"),
        (json!({"model": "mf", "negatives": "same:city"}), "--items"),
        (json!({"model": "knn", "negatives": "adaptive"}), "factors"),
        (json!({"model": "content"}), "--items"),
        (json!({"model": "popularity", "debias": 1}), "--debias"),
        (json!({"layers": 2, "shrink": 1}), "no model takes"),
        (json!({"blend": [{"model": "als", "seed": 3}]}), "seed"),
        (json!({"factors": 0}), "--factors"),
        (json!({"learning_rate": 1e6}), "--learning-rate"),
    ];
    for (given, cause) in cases {
        let error = Fit::new(&log).settings(settings(given.clone())).run().unwrap_err().to_string();
        assert!(error.contains(cause), "{given}: {error}");
    }
}

#[test]
fn training_that_diverges_gives_no_model() {
    let reckless = Settings { learning_rate: Some(50.0), reg: Some(0.0), ..scorer("mf") };
    let fitted = Fit::new(&log(&camps(40).0)).settings(reckless).run();
    assert!(matches!(fitted, Err(Error::Diverged { .. })));
}

#[test]
fn many_blocks_give_the_same_bytes_on_any_number_of_threads() {
    let events = (0..6000).flat_map(|user| {
        (0..10).map(move |step| event(user, user % 20 * 50 + (user / 20 + step * step) % 50, 0))
    });
    let events: Vec<Event> = events.collect();
    let bytes = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&events, Settings { epochs: Some(20), ..scorer("mf") }).to_bytes())
    });
    assert!(bytes[0] == bytes[1] && bytes[0] == bytes[2]);
    let model = prefrank::Model::from_bytes(&bytes[0]).unwrap();
    assert!(
        ids(&model.recommend("3", 10)).iter().all(|item| item.parse::<usize>().unwrap() / 50 == 3)
    );
}
