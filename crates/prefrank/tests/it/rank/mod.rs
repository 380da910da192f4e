//! Ranking shown lists.

mod constraints;
mod inputs;
mod off_policy;
mod oracle;
mod pages;
mod promises;
mod recovery;
mod search;
mod time;
mod yardstick;

use prefrank::log::{Attribute, Columns};
use prefrank::settings::{ModelKind, Validation};
use prefrank::simulate::{Simulation, Site};
use prefrank::{Fit, Log, Model, Settings};

/// Five trips a guest to learn from, and a sixth to test on.
fn past_and_future(guests: u32, seed: u64) -> (Simulation, Simulation) {
    let site = Site { guests, seed, ..Site::default() }.simulate();
    (site.only(|event| event.trip < 5), site.only(|event| event.trip == 5))
}

/// One quick retrieval scorer, since choosing among them is not the point here.
fn quick() -> Settings {
    Settings {
        model: Some(ModelKind::Mf),
        validation: Some(Validation::None),
        epochs: Some(8),
        ..Settings::default()
    }
}

fn fit(site: &Simulation, log: &Log, settings: Settings) -> Model {
    Fit::new(log).items(site.items().unwrap()).settings(settings).run().unwrap()
}

fn changed(log: &Log, change: impl FnOnce(&mut Columns)) -> Log {
    let mut columns = log.clone().into_columns();
    change(&mut columns);
    Log::new(columns).unwrap()
}

/// The log as `--features position` reads it.
fn with_position_feature(log: &Log) -> Log {
    let spell =
        |position: &f32| if position.is_nan() { String::new() } else { position.to_string() };
    let values = log.positions.iter().flatten().map(spell).collect();
    changed(log, |columns| columns.features.push(Attribute { name: "position".into(), values }))
}

fn figure(model: &Model, test: &Log, of: &str, metric: &str) -> f64 {
    let figures = model.evaluate(test, &Default::default()).unwrap();
    let of = if of.is_empty() { model.name() } else { of.into() };
    figures.iter().find(|figure| figure.model == of && figure.metric == metric).unwrap().value
}
