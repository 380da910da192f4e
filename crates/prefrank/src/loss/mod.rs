//! Losses. They see scores and return slopes, and know no scorer.

pub(crate) mod bpr;
