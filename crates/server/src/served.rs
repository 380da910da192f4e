use std::sync::Arc;
use std::time::{Duration, SystemTime};

use prefrank::{Model, ModelView};

use crate::live::LiveState;

/// A model, and the stored events that it lacks.
pub struct Served {
    pub model: Arc<Model>,
    pub checksum: String,
    /// When its file was written.
    pub written: Option<SystemTime>,
    pub live: Option<Arc<LiveState>>,
}

impl Served {
    /// Calls `work` with the model and the events as they are now.
    pub fn with_view<T>(&self, work: impl FnOnce(ModelView) -> T) -> T {
        match &self.live {
            Some(live) => work(ModelView::from(&*live.overlay())),
            None => work(ModelView::from(&*self.model)),
        }
    }

    pub fn age(&self) -> Duration {
        self.written.and_then(|written| written.elapsed().ok()).unwrap_or_default()
    }
}
