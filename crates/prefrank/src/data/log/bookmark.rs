use serde::{Deserialize, Serialize};

/// Which events of an event store a log has, and so a model of it. They are told by their place in
/// the store, since an event may arrive long after its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// The store's id.
    pub store: u64,
    /// All that was stored up to this place...
    pub place: u64,
    /// ...but for the events from this time on, in microseconds since 1970.
    pub until: Option<i64>,
}
