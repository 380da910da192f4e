//! What `/health` says, and `/metrics` too.

use serde::Serialize;

use crate::live::StoreStatus;
use crate::model_slot::ModelSlot;

#[derive(Serialize)]
pub struct Health {
    /// Always `ok`: lists are served whatever the store does.
    status: &'static str,
    model: String,
    pub model_age_seconds: u64,
    #[serde(flatten)]
    pub live: Option<LiveHealth>,
}

#[derive(Serialize)]
pub struct LiveHealth {
    pub store: StoreStatus,
    pub lag_seconds: f64,
    pub events_held: u64,
}

impl Health {
    pub fn of(slot: &ModelSlot) -> Self {
        let served = slot.served();
        let live = slot.writer.as_ref().zip(served.live.as_ref()).map(|(writer, live)| {
            let (store, lag) = writer.status();
            LiveHealth {
                store,
                lag_seconds: lag.as_millis() as f64 / 1e3,
                events_held: live.events(),
            }
        });
        Self {
            status: "ok",
            model: served.checksum.clone(),
            model_age_seconds: served.age().as_secs(),
            live,
        }
    }
}
