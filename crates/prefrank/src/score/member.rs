//! The terms of a score.

use std::sync::Arc;

use crate::score::Scorer;

/// A scorer and its weight in the sum.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub weight: f32,
    /// The weight for an item that nobody has liked yet.
    pub new_weight: f32,
    pub scorer: Arc<Scorer>,
}

impl Member {
    pub fn new(settings: &crate::Settings, scorer: Arc<Scorer>) -> Self {
        let weight = settings.weight.unwrap_or(1.0);
        Self { weight, new_weight: settings.new_weight.unwrap_or(weight), scorer }
    }

    /// The weight for an item with this many users.
    #[inline]
    pub fn weight_at(&self, users: u32) -> f32 {
        if users == 0 { self.new_weight } else { self.weight }
    }
}

/// What is added to an item's score for everyone.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Biases {
    /// Times the item's log popularity.
    pub popularity: f32,
    /// For an item that is known only by its attributes.
    pub new: f32,
}

impl Biases {
    pub fn of(popularity: f32) -> Self {
        Self { popularity, new: 0.0 }
    }
}
