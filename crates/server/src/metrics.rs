use std::sync::atomic::AtomicU64;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::health::Health;
use crate::live::StoreStatus;
use crate::model_slot::ModelSlot;

type Label<T> = (&'static str, T);

pub struct Metrics {
    registry: Registry,
    requests: Family<[Label<String>; 2], Counter>,
    seconds: Family<[Label<&'static str>; 1], Histogram>,
    events: Counter,
    /// The model's age, whether the store is up, the lag, and the events held.
    gauges: [Gauge<f64, AtomicU64>; 4],
}

impl Metrics {
    pub fn new(slot: &ModelSlot) -> Self {
        let mut registry = Registry::with_prefix("prefrank");
        let requests = Family::<[Label<String>; 2], Counter>::default();
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(5e-5, 2.0, 16));
        let seconds = Family::<[Label<&str>; 1], Histogram>::new_with_constructor(buckets);
        registry.register("requests", "Requests, by path and status", requests.clone());
        registry.register("request_seconds", "Time to read and answer a request", seconds.clone());
        registry.register("model_swaps", "Model files that were taken up", slot.swaps.clone());
        registry.register("model_refusals", "Model files that were not", slot.refusals.clone());
        let (events, gauges) = (Counter::default(), <[Gauge<f64, AtomicU64>; 4]>::default());
        let [age, up, lag, held] = gauges.clone();
        registry.register("model_age_seconds", "Time since the model's file was written", age);
        if slot.writer.is_some() {
            registry.register("store_up", "Whether the event store takes writes", up);
            registry.register(
                "store_lag_seconds",
                "Time since the server had all of the store",
                lag,
            );
            registry.register("events_held", "Stored events that the model lacks", held);
            registry.register(
                "events_accepted",
                "Events and shown rows that were taken",
                events.clone(),
            );
        }
        Self { registry, requests, seconds, events, gauges }
    }

    pub fn count_events(&self, events: u64) {
        self.events.inc_by(events);
    }

    pub fn record(&self, path: &'static str, status: StatusCode, time: Duration) {
        let labels = [("path", path.into()), ("status", status.as_str().into())];
        self.requests.get_or_create(&labels).inc();
        self.seconds.get_or_create(&[("path", path)]).observe(time.as_secs_f64());
    }

    pub fn response(&self, health: &Health) -> Response {
        let [age, up, lag, held] = &self.gauges;
        age.set(health.model_age_seconds as f64);
        if let Some(live) = &health.live {
            up.set(f64::from(live.store == StoreStatus::Ok));
            lag.set(live.lag_seconds);
            held.set(live.events_held as f64);
        }
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to memory does not fail");
        let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        ([(header::CONTENT_TYPE, kind)], text).into_response()
    }
}
