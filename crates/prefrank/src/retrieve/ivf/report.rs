use std::fmt;

use serde::{Deserialize, Serialize};

use super::PLACES;

const LEAST_RECALL: f64 = 0.98;

/// How well an index did against exact search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IndexReport {
    /// The share of the exact top 10 that it found.
    pub recall: f64,
    /// How many users that was measured on. They played no part in tuning it.
    pub users: usize,
}

impl IndexReport {
    /// Whether the recall is high enough for the index to be used.
    pub fn is_used(&self) -> bool {
        self.recall >= LEAST_RECALL
    }
}

impl fmt::Display for IndexReport {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        let Self { recall, users } = self;
        write!(text, "the index finds {recall:.4} of the exact top {PLACES}, over {users} users")?;
        if !self.is_used() {
            write!(text, "; that is below {LEAST_RECALL}, so search stays exact")?;
        }
        Ok(())
    }
}
