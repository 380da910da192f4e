//! The running A/B test, judged from the store for the console.

use std::sync::Mutex;

use prefrank::{Error, Experiment, Observer, Result};
use prefrank_io::LogReader;
use prefrank_store::{Address, Store};
use serde_json::{Value, json};

pub struct Trial {
    store: Address,
    experiment: Experiment,
    /// The most stored changes that are read into memory for it.
    limit: u64,
}

#[derive(Default)]
struct Notices(Mutex<Vec<String>>);

impl Observer for Notices {
    fn notice(&self, text: &str) {
        self.0.lock().into_iter().for_each(|mut notices| notices.push(text.into()));
    }
}

impl Trial {
    pub fn new(store: Address, variant_share: f64, limit: u64) -> Self {
        Self { store, experiment: Experiment { variant_share, ..Experiment::default() }, limit }
    }

    /// The rows and notices of `prefrank experiment`.
    pub fn judge(&self) -> Result<Value> {
        if Store::open(&self.store)?.last_place()? > self.limit {
            return Err(Error::input(
                "the store is larger than --max-events, so judge it with `prefrank experiment`",
            ));
        }
        let log =
            LogReader::new().for_experiment(&self.experiment)?.read_event_store(&self.store)?.log;
        let notices = Notices::default();
        let figures = self.experiment.measure(&log, &notices)?.into_iter().map(|it| {
            json!({
                "variant": it.model,
                "metric": it.metric,
                "value": it.value,
                "low": it.low,
                "high": it.high,
            })
        });
        Ok(json!({"figures": Vec::from_iter(figures), "notices": notices.0}))
    }
}
