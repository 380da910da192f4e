use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::model_slot::ModelSlot;

type Label<T> = (&'static str, T);

pub struct Metrics {
    registry: Registry,
    requests: Family<[Label<String>; 2], Counter>,
    seconds: Family<[Label<&'static str>; 1], Histogram>,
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
        Self { registry, requests, seconds }
    }

    pub fn record(&self, path: &'static str, status: StatusCode, time: Duration) {
        let labels = [("path", path.into()), ("status", status.as_str().into())];
        self.requests.get_or_create(&labels).inc();
        self.seconds.get_or_create(&[("path", path)]).observe(time.as_secs_f64());
    }

    pub fn response(&self) -> Response {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to memory does not fail");
        let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        ([(header::CONTENT_TYPE, kind)], text).into_response()
    }
}
