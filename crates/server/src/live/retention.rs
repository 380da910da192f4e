//! Deleting old events, a page at a time, so that writes go on between.

use std::time::{Duration, Instant};

use prefrank::Result;
use prefrank_io::stored;
use prefrank_store::Store;

/// An event outstays its time by a tenth at most, and by an hour at most.
const PASSES: u32 = 10;
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

pub struct Retention {
    age: Duration,
    next_pass: Instant,
    /// The place that this pass has reached.
    place: u64,
}

impl Retention {
    pub fn new(age: Duration) -> Self {
        Self { age, next_pass: Instant::now(), place: 0 }
    }

    /// Does the next page, if one is due.
    pub fn step(&mut self, store: &mut Store) -> Result<()> {
        if Instant::now() >= self.next_pass {
            let next = store.expire(stored::now() - self.age.as_micros() as i64, self.place)?;
            self.place = next.unwrap_or(0);
            if next.is_none() {
                self.next_pass = Instant::now() + LONGEST_PAUSE.min(self.age / PASSES);
            }
        }
        Ok(())
    }
}
