//! A fit that is stopped and run again.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use prefrank::{Error, Fit, Log, Observer, Progress, Result, Settings};
use serde_json::json;

use crate::world::*;

/// Ends the fit once `stops` holds for an epoch.
struct Watch<'a> {
    stops: &'a (dyn Fn(&Progress) -> bool + Sync),
    epochs: Mutex<Vec<Progress>>,
    notices: Mutex<String>,
}

impl Observer for Watch<'_> {
    fn progress(&self, progress: &Progress) {
        self.epochs.lock().unwrap().push(progress.clone());
    }

    fn notice(&self, text: &str) {
        self.notices.lock().unwrap().push_str(text);
    }

    fn interrupted(&self) -> bool {
        self.epochs.lock().unwrap().last().is_some_and(self.stops)
    }
}

struct Outcome {
    bytes: Result<Vec<u8>>,
    epochs: Vec<Progress>,
    notices: String,
}

fn run(fit: &Fit, folder: &Path, stops: &(dyn Fn(&Progress) -> bool + Sync)) -> Outcome {
    let watch = Watch { stops, epochs: Mutex::default(), notices: Mutex::default() };
    let model = fit.clone().observer(&watch).run_with_checkpoints(folder);
    Outcome {
        bytes: model.map(|model| model.to_bytes()),
        epochs: watch.epochs.into_inner().unwrap(),
        notices: watch.notices.into_inner().unwrap(),
    }
}

/// A folder in which `fit` was stopped.
fn stopped(fit: &Fit, stops: &(dyn Fn(&Progress) -> bool + Sync)) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(run(fit, folder.path(), stops).bytes, Err(Error::Interrupted)));
    folder
}

/// Runs `fit` to its end, and checks that the model is that of a fit without checkpoints.
fn finished(fit: &Fit, folder: &Path) -> Outcome {
    let outcome = run(fit, folder, &|_| false);
    assert!(*outcome.bytes.as_ref().unwrap() == fit.clone().run().unwrap().to_bytes());
    outcome
}

fn files(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn briefly<'a>(log: &'a Log, model: &str) -> Fit<'a> {
    Fit::new(log).settings(Settings { epochs: Some(4), ..scorer(model) })
}

#[test]
fn every_learner_resumes_to_the_same_bytes() {
    let log = log(&camps(200).0);
    let adaptive =
        json!({"model": "mf", "negatives": "adaptive", "validation": "none", "epochs": 4});
    let described = briefly(&log, "mf").items(camp_table(&catalogue()));
    let fits = ["mf", "lightgcn", "recency", "gru", "knn", "als"].map(|model| briefly(&log, model));
    for fit in fits.into_iter().chain([described, Fit::new(&log).settings(settings(adaptive))]) {
        let folder = stopped(&fit, &|progress| progress.epoch == 2);
        let Outcome { epochs, notices, .. } = finished(&fit, folder.path());
        assert!(epochs[0].epoch > 1 && notices.contains("resumes after epoch"), "{epochs:?}");
        assert_eq!(files(folder.path()), [] as [PathBuf; 0]);
    }
}

#[test]
fn early_stopping_resumes_and_a_finished_search_is_not_repeated() {
    let log = log(&camps(600).0);
    let given = json!({"model": "mf", "reg": 0.01, "factors": 16, "epochs": 30});
    let fit = Fit::new(&log).settings(settings(given));
    let folder = stopped(&fit, &|progress| progress.epoch == 4);
    let first = &finished(&fit, folder.path()).epochs[0];
    assert!(first.stage.ends_with("for validation") && first.epoch > 1, "{first:?}");

    let folder = stopped(&fit, &|progress| progress.stage.ends_with("on all events"));
    let epochs = finished(&fit, folder.path()).epochs;
    assert!(epochs.iter().all(|progress| progress.stage.ends_with("on all events")));
}

#[test]
fn auto_resumes_to_the_same_bytes() {
    let log = log(&camps(600).0);
    let fit = Fit::new(&log).settings(settings(json!({"effort": "quick", "factors": 16})));
    for stage in ["for validation", "on all events"] {
        let folder = stopped(&fit, &|progress| progress.stage.ends_with(stage));
        finished(&fit, folder.path());
    }
}

#[test]
fn a_checkpoint_of_other_data_or_settings_is_left_alone() {
    let mut events = camps(200).0;
    let first = log(&events);
    let fit = briefly(&first, "mf");
    let folder = stopped(&fit, &|progress| progress.epoch == 2);
    events[7].weight = 2.0;
    let reweighed = log(&events);
    let seeded = Settings { epochs: Some(4), seed: Some(2), ..scorer("mf") };
    let others = [
        briefly(&reweighed, "mf"),
        fit.clone().settings(seeded),
        fit.clone().items(camp_table(&catalogue())),
    ];
    for other in others {
        let Outcome { epochs, notices, .. } = finished(&other, folder.path());
        assert!(epochs[0].epoch == 1 && notices.contains("other data or settings"), "{notices}");
    }
    assert!(finished(&fit, folder.path()).epochs[0].epoch > 1);
}

#[test]
fn a_damaged_checkpoint_is_not_resumed_from() {
    let log = log(&camps(200).0);
    let fit = briefly(&log, "mf");
    let folder = stopped(&fit, &|progress| progress.epoch == 2);
    for file in files(&files(folder.path())[0]) {
        let mut bytes = std::fs::read(&file).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(file, bytes).unwrap();
    }
    let Outcome { epochs, notices, .. } = finished(&fit, folder.path());
    assert!(epochs[0].epoch == 1 && notices.contains("is damaged"), "{notices}");
}
