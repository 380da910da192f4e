use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use prefrank::log::Roles;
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

/// The model and any variant, as one request finds them.
pub struct Models(pub Vec<Arc<Served>>);

impl Models {
    /// Those that events are read by: the first model's, with the columns of both.
    pub fn roles(&self) -> Cow<'_, Roles> {
        let first = Cow::Borrowed(self.0[0].model.roles());
        self.0[1..].iter().fold(first, |roles, other| {
            Cow::Owned(roles.into_owned().with_columns_of(other.model.roles()))
        })
    }

    /// The stored events that the older one lacks.
    pub fn events(&self) -> u64 {
        self.0.iter().filter_map(|served| Some(served.live.as_ref()?.events())).max().unwrap_or(0)
    }
}
