//! What `/health` says, and `/metrics` too.

use serde::Serialize;

use crate::live::StoreStatus;
use crate::model_slot::ModelSlot;

#[derive(Serialize)]
pub struct Health {
    /// Always `ok`: lists are served whatever the store does.
    status: &'static str,
    model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant_model: Option<String>,
    /// Of the older one.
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
        let models = slot.all();
        let live = slot.writer.as_ref().map(|writer| {
            let (store, lag) = writer.status();
            LiveHealth {
                store,
                lag_seconds: lag.as_millis() as f64 / 1e3,
                events_held: models.events(),
            }
        });
        Self {
            status: "ok",
            model: models.0[0].checksum.clone(),
            variant_model: models.0.get(1).map(|served| served.checksum.clone()),
            model_age_seconds: models
                .0
                .iter()
                .map(|served| served.age().as_secs())
                .max()
                .unwrap_or(0),
            live,
        }
    }
}
