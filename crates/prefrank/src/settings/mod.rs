//! What a user can choose, for a fit or for a list. Each type is at once a set of flags, of keys
//! and of Python options. Nothing here acts on them.
//!
//! These types gain fields, so build them with `..Default::default()`.

mod choices;
pub(crate) mod duration;
mod limits;
pub(crate) mod monotone;
mod negatives;
mod request;

pub use choices::{Effort, Loss, ModelKind, Optimizer, PositionBias, Validation};
pub use negatives::{Negatives, Sampler};
#[doc(hidden)]
pub use request::Verb;
pub use request::{Request, Rules, Variety};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The seed of a fit or split that names none.
pub const DEFAULT_SEED: u64 = 1;

/// What the user chose. Whatever is left out gets a default, or is chosen on validation; a setting
/// that cannot apply is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct Settings {
    /// What scores an item for a user [default: auto]
    #[cfg_attr(feature = "clap", arg(long))]
    pub model: Option<ModelKind>,
    /// How hard the search for settings tries [default: normal]
    #[cfg_attr(feature = "clap", arg(long))]
    pub effort: Option<Effort>,
    /// Which events are held out to choose settings on; with none, exactly --epochs epochs run
    #[cfg_attr(feature = "clap", arg(long))]
    pub validation: Option<Validation>,
    /// How long lists are used before the next fit or update: seconds, or as in 4h or 7d [default:
    /// chosen from the log]
    #[serde(deserialize_with = "duration::seconds_or_duration")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DURATION"))]
    #[cfg_attr(feature = "clap", arg(value_parser = duration::seconds))]
    pub horizon: Option<u64>,
    /// Whether a learnt second stage orders the lists, where it helps [default: true for auto]
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL", hide_short_help = true))]
    pub second_stage: Option<bool>,
    /// Users and items are the same ids, as where people follow people; nobody is then offered
    /// themselves
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL", num_args = 0..=1))]
    #[cfg_attr(feature = "clap", arg(require_equals = true, default_missing_value = "true"))]
    pub users_are_items: Option<bool>,
    /// How much of popularity to take out of the scores, from 0 (none) to about 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub debias: Option<f32>,
    /// How the advantage of a high position is kept out of what is learnt [default: term, or
    /// weights where only propensities tell it]
    #[cfg_attr(feature = "clap", arg(long))]
    pub position_bias: Option<PositionBias>,
    /// All else equal, a higher number in this column never lowers (up) or raises (down) the score
    /// of `rank`
    #[serde(deserialize_with = "monotone::deserialize")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN=up|down", value_delimiter = ','))]
    pub monotone: Vec<String>,
    /// The weight decay of the list ranker's networks [default: 0.03]
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub ranker_reg: Option<f32>,
    /// Starts the random draws [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub seed: Option<u64>,
    /// What training minimises
    #[cfg_attr(feature = "clap", arg(long))]
    pub loss: Option<Loss>,
    /// Where negatives come from: uniform, popular, same:COLUMN, shown, hardest:N or adaptive; a
    /// comma mixes them
    #[cfg_attr(feature = "clap", arg(long))]
    pub negatives: Option<Negatives>,
    /// Negatives a positive
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub samples: Option<usize>,
    /// The length of a user's or item's vector
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub factors: Option<usize>,
    /// Passes over the positives; with validation, the most
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<u32>,
    /// The first step size; it falls to 0
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub learning_rate: Option<f32>,
    /// One λ for all rows
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub reg: Option<f32>,
    /// λ of the user's row
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub reg_user: Option<f32>,
    /// λ of the preferred item's row
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub reg_positive: Option<f32>,
    /// λ of the other item's row
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub reg_negative: Option<f32>,
    /// How factors follow their gradients [default: sgd for mf with bpr and uniform negatives,
    /// else adagrad]
    #[cfg_attr(feature = "clap", arg(long, hide_short_help = true))]
    pub optimizer: Option<Optimizer>,
    /// Whether factors learn from attributes and context, where there are any
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL", hide_short_help = true))]
    pub attributes: Option<bool>,
    /// A positive counts by its user's number of items to the minus this
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub activity: Option<f32>,
    /// softmax: cosines are divided by this
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub temperature: Option<f32>,
    /// softmax: whether the positive is in the sum
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL", hide_short_help = true))]
    pub positive_in_sum: Option<bool>,
    /// softmax: the weight of the positive's own term
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub positive_weight: Option<f32>,
    /// softmax: whether to subtract the log chance of drawing each negative, where those differ
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL", hide_short_help = true))]
    pub correct_draws: Option<bool>,
    /// softmax: each positive steps against about this many of its negatives, drawn by their
    /// weights in the loss [default: all]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", hide_short_help = true))]
    pub resamples: Option<usize>,
    /// bpr-max: λ of the negatives' scores
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub reg_scores: Option<f32>,
    /// lightgcn: steps over the graph
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", hide_short_help = true))]
    pub layers: Option<usize>,
    /// What each step back in a history keeps of its weight
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub decay: Option<f32>,
    /// The share of a history's factors that training blanks
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub dropout: Option<f32>,
    /// Links kept an item
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", hide_short_help = true))]
    pub neighbours: Option<usize>,
    /// A link is divided by its target's popularity to this power
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub damping: Option<f32>,
    /// cosine: added to the denominator, so that rare items' links are weak
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub shrink: Option<f32>,
    /// als: the extra weight of a positive
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", hide_short_help = true))]
    pub confidence: Option<f32>,
    /// This scorer's weight in the score.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub weight: Option<f32>,
    /// Its weight for items without events; by default `weight`.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub new_weight: Option<f32>,
    /// Its epochs on the training part, where a second stage learnt from fewer than `epochs`.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub trial_epochs: Option<u32>,
    /// What is added to the score of a described item without events.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub new_bias: Option<f32>,
    /// The weight of an item's log popularity in the score.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub popularity: Option<f32>,
    /// The scorers to sum, in place of `model`; this is how `auto` reports a blend.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub blend: Vec<Settings>,
    /// How these settings did when validation chose them. It changes no list.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validated: Option<Validated>,
}

/// NDCG@50 on the events that a fit held out. Settings carry it so that they make the same model
/// file again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Validated {
    /// A hash of the other settings and the log's size. Any other fit drops the figures.
    pub fit: String,
    /// That of the model.
    pub model: f32,
    /// That of the most liked items.
    pub popularity: f32,
    /// That of the trending ones, if the log has times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trending: Option<f32>,
}

impl Settings {
    /// The settings that are given, by name.
    pub(crate) fn given(&self) -> Map<String, Value> {
        // Through text, so that 0.1 stays 0.1 and does not widen.
        let text = serde_json::to_string(self).expect("settings have text keys");
        let mut fields: Map<String, Value> =
            serde_json::from_str(&text).expect("settings are a map");
        fields.retain(|_, value| !value.is_null() && *value != Value::Array(Vec::new()));
        fields
    }

    /// These settings with one changed. Panics if the name or type is wrong.
    pub(crate) fn with(&self, name: &str, value: Value) -> Self {
        let mut fields = self.given();
        fields.insert(name.to_owned(), value);
        serde_json::from_value(fields.into()).expect("the setting exists")
    }

    /// Parts these into what concerns the whole fit, and what concerns one scorer.
    pub(crate) fn split(&self) -> (Self, Self) {
        let mut scorer = self.clone();
        let whole = Self {
            effort: scorer.effort.take(),
            validation: scorer.validation.take(),
            horizon: scorer.horizon.take(),
            second_stage: scorer.second_stage.take(),
            users_are_items: scorer.users_are_items.take(),
            debias: scorer.debias.take(),
            position_bias: scorer.position_bias.take(),
            monotone: std::mem::take(&mut scorer.monotone),
            ranker_reg: scorer.ranker_reg.take(),
            seed: scorer.seed.take(),
            popularity: scorer.popularity.take(),
            new_bias: scorer.new_bias.take(),
            blend: std::mem::take(&mut scorer.blend),
            validated: scorer.validated.take(),
            ..Self::default()
        };
        (whole, scorer)
    }
}

/// The given settings as `name=value`, the model first.
impl std::fmt::Display for Settings {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", self.model.unwrap_or(ModelKind::Auto))?;
        let is_shown = |name: &str| !matches!(name, "model" | "blend" | "validated");
        for (name, value) in self.given().into_iter().filter(|(name, _)| is_shown(name)) {
            write!(
                out,
                " {name}={}",
                value.as_str().map_or_else(|| value.to_string(), String::from)
            )?;
        }
        Ok(())
    }
}
