use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StoreStatus {
    Ok,
    /// It can be read, but the last write failed, as on a full disk.
    RefusingWrites,
    Down,
}

/// The store's status, and when the server last had all that was in it.
pub struct Watchdog(Mutex<(StoreStatus, Instant)>);

impl Watchdog {
    /// A store that has hung fails no call for a while, but is as good as down.
    const HUNG: Duration = Duration::from_secs(5);

    pub fn new() -> Self {
        Self(Mutex::new((StoreStatus::Ok, Instant::now())))
    }

    /// The status and the lag.
    pub fn read(&self) -> (StoreStatus, Duration) {
        let (status, followed) = *self.lock();
        let lag = followed.elapsed();
        (if lag > Self::HUNG { StoreStatus::Down } else { status }, lag)
    }

    /// Notes how a write went, if there was one, and a reading. Returns the status if it has
    /// changed.
    pub fn note(&self, wrote: Option<bool>, followed: bool) -> Option<StoreStatus> {
        let (status, last) = &mut *self.lock();
        let new = match (followed, wrote) {
            (false, _) => StoreStatus::Down,
            (true, Some(false)) => StoreStatus::RefusingWrites,
            (true, None) if *status == StoreStatus::RefusingWrites => *status,
            (true, _) => StoreStatus::Ok,
        };
        if followed {
            *last = Instant::now();
        }
        (std::mem::replace(status, new) != new).then_some(new)
    }

    fn lock(&self) -> MutexGuard<'_, (StoreStatus, Instant)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
