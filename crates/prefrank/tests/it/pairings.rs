//! Each pairing of scorer, loss and sampler learns, or is refused with a reason.

use prefrank::{Error, Fit, Settings};
use serde_json::json;

use crate::world::*;

const LOSSES: [&str; 4] = ["bpr", "warp", "softmax", "bpr-max"];
const SAMPLERS: [&str; 6] = ["uniform", "popular", "same:shelf", "shown", "hardest:4", "adaptive"];

/// Each loss with each sampler, and the recall that it reaches or the reason for its refusal.
fn pairings(model: &str) -> Vec<(String, Result<f64, String>)> {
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
    let items = items.learning_from(&[] as &[&str]).unwrap();
    let outcome = |(loss, sampler): (&str, &str)| {
        // What was shown is too few negatives to order a whole catalogue by.
        let negatives = if sampler == "shown" { "uniform,shown" } else { sampler };
        // Plain SGD takes smaller steps than the rest, and so its default number of epochs.
        let epochs = ((model, loss, sampler) != ("mf", "bpr", "uniform")).then_some(12);
        let Settings { loss, negatives, .. } =
            settings(json!({"loss": loss, "negatives": negatives}));
        let settings = Settings { loss, negatives, epochs, ..scorer(model) };
        let name = settings.to_string();
        let fitted = Fit::new(&log).settings(settings).items(items.clone()).run();
        (name, fitted.map(|model| recall(&model, &test)).map_err(|error| error.to_string()))
    };
    LOSSES
        .into_iter()
        .flat_map(|loss| SAMPLERS.map(|sampler| (loss, sampler)))
        .map(outcome)
        .collect()
}

#[test]
fn a_scorer_that_learns_by_gradient_learns_under_every_pairing() {
    for model in ["mf", "knn", "lightgcn", "recency", "gru"] {
        for (name, outcome) in pairings(model) {
            match outcome {
                Err(reason) if model == "knn" && name.contains("adaptive") => {
                    assert!(reason.contains("factors"), "{name}: {reason}");
                }
                _ => assert!(
                    outcome.as_ref().is_ok_and(|&recall| recall > 0.8),
                    "{name}: {outcome:?}"
                ),
            }
        }
    }
}

#[test]
fn plain_steps_learn_from_each_sampler_that_works_within_blocks() {
    let (train, test) = camps(240);
    for negatives in SAMPLERS {
        let given = json!({
            "model": "mf", "validation": "none", "factors": 20, "optimizer": "sgd",
            "negatives": negatives,
        });
        let fitted = Fit::new(&log(&train)).settings(settings(given)).run();
        match fitted.map(|model| recall(&model, &test)) {
            Ok(recall) => assert!(recall > 0.8, "{negatives}: {recall}"),
            Err(_) => assert!(["same:shelf", "shown", "adaptive"].contains(&negatives)),
        }
    }
}

#[test]
fn the_others_refuse_every_pairing() {
    for model in ["transitions", "content", "cosine", "rp3beta", "als", "ease", "popularity"] {
        for (name, outcome) in pairings(model) {
            let reason = outcome.expect_err(&name);
            assert!(reason.contains("`model` ") && reason.contains(model), "{name}: {reason}");
        }
    }
}

#[test]
fn what_cannot_apply_is_refused_by_name() {
    let log = log(&camps(40).0);
    let cases = [
        (json!({"model": "rp3beta", "factors": 8}), "`factors`"),
        (json!({"model": "als", "loss": "bpr"}), "`loss`"),
        (json!({"model": "mf", "temperature": 0.1}), "`temperature`"),
        (json!({"model": "mf", "loss": "softmax", "reg": 0.1}), "`reg`"),
        (json!({"model": "mf", "effort": "best", "validation": "none"}), "`effort`"),
        (json!({"model": "mf", "negatives": "shown"}), "two different grades"),
        (json!({"model": "mf", "negatives": "same:city"}), "`items`"),
        (json!({"model": "knn", "negatives": "adaptive"}), "factors"),
        (json!({"model": "content"}), "`items`"),
        (json!({"model": "popularity", "debias": 1}), "`debias`"),
        (json!({"layers": 2, "shrink": 1}), "no model takes"),
        (json!({"blend": [{"model": "als", "seed": 3}]}), "seed"),
        (json!({"model": "mf", "optimizer": "sgd", "loss": "warp"}), "`optimizer`"),
        (json!({"factors": 0}), "`factors`"),
        (json!({"negatives": (["uniform"; 33].join(","))}), "the limit is 32"),
        (json!({"blend": vec![json!({"model": "mf"}); 33]}), "the limit is 32"),
        (json!({"learning_rate": 1e6}), "`learning_rate`"),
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
