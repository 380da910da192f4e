//! Choosing on validation.

use std::sync::Mutex;
use std::time::Duration;

use prefrank::settings::ModelKind;
use prefrank::{Error, Evaluate, Fit, Observer, Progress, Settings};
use rand::RngExt;
use serde_json::json;

use crate::world::*;

#[derive(Default)]
struct Witness {
    notices: Mutex<Vec<String>>,
    progress: Mutex<Vec<Progress>>,
}

impl Observer for Witness {
    fn notice(&self, text: &str) {
        self.notices.lock().unwrap().push(text.into());
    }

    fn progress(&self, progress: &Progress) {
        self.progress.lock().unwrap().push(progress.clone());
    }
}

fn members(settings: &Settings) -> Vec<&Settings> {
    if settings.blend.is_empty() { vec![settings] } else { settings.blend.iter().collect() }
}

#[test]
fn the_chosen_settings_make_the_same_model_from_every_event() {
    let (train, test) = camps(320);
    let model = fit(&train, settings(json!({"effort": "quick"})));
    assert!(recall(&model, &test) > 0.95);
    assert!(fit(&train, model.settings().clone()).to_bytes() == model.to_bytes());
    // The held-out events are in the saved histories too.
    assert!(
        (0..320).all(|user| model.recommend(&format!("u{user}"), 1000).entries.len()
            == CAMPS * CAMP_ITEMS - 6)
    );
}

#[test]
fn a_given_setting_narrows_the_search_and_stays() {
    let model = fit(&camps(320).0, settings(json!({"neighbours": 7})));
    assert!(members(model.settings()).iter().all(|member| member.neighbours == Some(7)));
    let model = fit(&camps(320).0, settings(json!({"confidence": 2.5})));
    let chosen = members(model.settings());
    assert!(
        chosen.len() == 1
            && (chosen[0].model, chosen[0].confidence) == (Some(ModelKind::Als), Some(2.5))
    );
}

#[test]
fn a_log_of_200_rows_takes_the_fixed_recipe_and_says_so() {
    let ((train, test), witness) = (camps(32), Witness::default());
    let model = Fit::new(&log(&train)).observer(&witness).run().unwrap();
    assert!(witness.notices.lock().unwrap().iter().any(|notice| notice.contains("fixed")));
    assert!(recall(&model, &test) > 0.6, "{}", recall(&model, &test));
}

#[test]
fn training_stops_once_validation_has_peaked() {
    let mut random = random(3);
    // Only popularity can be learnt here, and the rest is memorised noise.
    let noise =
        (0..6000).map(|at| event(at % 600, (random.random::<f32>().powi(3) * 300.0) as u32, at));
    let (log, witness) = (log(&noise.collect::<Vec<_>>()), Witness::default());
    let model = Fit::new(&log)
        .settings(settings(json!({"model": "mf", "reg": 0.002})))
        .observer(&witness)
        .run()
        .unwrap();
    let (epochs, progress) = (model.settings().epochs.unwrap(), witness.progress.lock().unwrap());
    let measured = progress
        .iter()
        .filter(|step| step.validation.is_some())
        .map(|step| step.epoch)
        .max()
        .unwrap();
    assert!(epochs < 100 && measured < 150, "{epochs} {measured}");
    assert_eq!(progress.last().map(|step| (step.epoch, step.validation)), Some((epochs, None)));
}

#[test]
fn tuning_gives_settings_that_fit() {
    let (train, test) = camps(320);
    let tuned = Fit::new(&log(&train)).tune(Duration::from_millis(300)).unwrap();
    assert!(recall(&fit(&train, tuned), &test) > 0.9);
}

#[test]
fn debiasing_moves_lists_toward_the_tail() {
    let mut random = random(4);
    let skewed: Vec<Event> = (0..4000)
        .map(|at| event(at % 400, (random.random::<f32>().powi(3) * 200.0) as u32, at))
        .collect();
    for name in ["mf", "rp3beta", "als"] {
        let novelty = |debias| {
            figure(
                &fit(&skewed, Settings { debias, ..scorer(name) }),
                &skewed,
                &Evaluate::default(),
                "novelty@20",
            )
        };
        assert!(novelty(Some(1.0)) > novelty(None) + 0.3, "{name}");
    }
}

#[test]
fn a_scorer_that_fails_is_left_out_and_the_rest_are_fitted() {
    // Two items with the same users leave EASE's matrix singular without a λ.
    let (mut train, test) = camps(320);
    let twins = train.iter().filter(|event| event.item == "0-0");
    train.extend(
        twins.map(|event| Event { item: "0-twin".into(), ..event.clone() }).collect::<Vec<_>>(),
    );
    let (log, alone) = (log(&train), settings(json!({"model": "ease", "reg": 0})));
    assert!(matches!(Fit::new(&log).settings(alone).run(), Err(Error::Singular)));
    let model = Fit::new(&log).settings(settings(json!({"reg": 0}))).run().unwrap();
    assert_eq!(model.name(), "als");
    assert!(recall(&model, &test) > 0.2);
}

#[test]
fn figures_on_validation_stay_with_the_fit_that_they_are_of() {
    let (events, _) = camps(320);
    let refit = |events: &[_], settings: &Settings| {
        Fit::new(&log(events)).settings(settings.clone()).run().unwrap()
    };
    let model = refit(&events, &Settings::default());
    let (chosen, validated) = (model.settings(), model.settings().validated.as_ref().unwrap());
    assert!(validated.model > 2.0 * validated.popularity, "{validated:?}");
    let row = ("validation_ndcg@50".into(), format!("{:.4}", validated.model));
    assert!(model.inspect(|_| String::new()).contains(&row));

    assert!(refit(&events, chosen).to_bytes() == model.to_bytes());
    assert_eq!(refit(&events[1..], chosen).settings().validated, None);
    let edited = Settings { popularity: Some(9.0), ..chosen.clone() };
    assert_eq!(refit(&events, &edited).settings().validated, None);
}

#[test]
fn a_negative_weight_of_popularity_does_not_flood_lists_with_unlinked_items() {
    // Long histories from a steep catalogue, with every third item from the user's own eighth.
    let liking = |user: u64, at: u64| {
        let noise = (user * 7919 + at * 104_729 + user * at * 31) * 2_654_435_761 % (1 << 32);
        let item = ((noise as f64 / 2f64.powi(32)).powi(4) * 2000.0) as u64;
        event(user, if at.is_multiple_of(3) { item / 8 * 8 + user % 8 } else { item }, 0)
    };
    let likings = |ats: std::ops::Range<u64>| {
        Vec::from_iter(ats.flat_map(|at| (0..400).map(move |user| liking(user, at))))
    };
    let [weighed, plain] = [None, Some(0.0)].map(|popularity| {
        let given = json!({
            "model": "knn", "loss": "bpr", "negatives": "uniform", "popularity": popularity,
        });
        figure(&fit(&likings(6..150), settings(given)), &likings(0..6), &at(50), "ndcg@50")
    });
    assert!(weighed > 0.9 * plain, "{weighed} {plain}");
}
