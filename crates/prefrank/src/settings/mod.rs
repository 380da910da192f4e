//! How a model is fitted: one type for flags, settings files and the model file.

mod choices;
mod recipe;

pub use choices::{Loss, ModelKind, Negatives, Validation};
pub(crate) use recipe::{Lambdas, Recipe, Schedule};
use serde::{Deserialize, Serialize};

/// The seed of a fit or split that names none.
pub const DEFAULT_SEED: u64 = 1;

/// What the user chose. Whatever is left out gets a default, or is chosen on validation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct Settings {
    /// What scores an item for a user
    #[cfg_attr(feature = "clap", arg(long))]
    pub model: Option<ModelKind>,
    /// What training minimises
    #[cfg_attr(feature = "clap", arg(long))]
    pub loss: Option<Loss>,
    /// Where negatives come from
    #[cfg_attr(feature = "clap", arg(long))]
    pub negatives: Option<Negatives>,
    /// Which events are held out to choose settings on
    #[cfg_attr(feature = "clap", arg(long))]
    pub validation: Option<Validation>,
    /// The length of a user's or item's vector
    #[cfg_attr(feature = "clap", arg(long))]
    pub factors: Option<usize>,
    /// The most passes over the positives
    #[cfg_attr(feature = "clap", arg(long))]
    pub epochs: Option<u32>,
    /// The first step size; it falls to 0
    #[cfg_attr(feature = "clap", arg(long))]
    pub learning_rate: Option<f32>,
    /// One λ for all rows
    #[cfg_attr(feature = "clap", arg(long))]
    pub reg: Option<f32>,
    /// λ of the user's row
    #[cfg_attr(feature = "clap", arg(long))]
    pub reg_user: Option<f32>,
    /// λ of the preferred item's row
    #[cfg_attr(feature = "clap", arg(long))]
    pub reg_positive: Option<f32>,
    /// λ of the other item's row
    #[cfg_attr(feature = "clap", arg(long))]
    pub reg_negative: Option<f32>,
    /// How the advantage of a high position is kept out of `rank` [default: weights if the log has
    /// propensities, else term]
    #[cfg_attr(feature = "clap", arg(long))]
    pub position_bias: Option<crate::PositionBias>,
    /// Starts the random draws
    #[cfg_attr(feature = "clap", arg(long))]
    pub seed: Option<u64>,
}
