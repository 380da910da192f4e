use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const DEFAULT_POWER: f32 = 0.5;
const MAX_POWER: f32 = 2.0;
const MAX_DRAWS: usize = 1024;

/// One way to draw a negative.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sampler {
    /// Every unseen item alike.
    Uniform,
    /// In proportion to an item's number of users to this power.
    Popular(f32),
    /// From the items that share the positive's value in this column of the item table.
    Same(String),
    /// From the items of a lower grade in the positive's session.
    Shown,
    /// The best-scored of this many uniform draws (Zhang et al. 2013).
    Hardest(usize),
    /// From the top of one factor's order (Rendle and Freudenthaler 2014).
    Adaptive,
}

/// A mix of samplers, each as likely as the others. It is spelt `uniform,hardest:8`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Negatives(Vec<Sampler>);

impl Negatives {
    /// The members of the mix; there is at least one.
    pub(crate) fn samplers(&self) -> &[Sampler] {
        &self.0
    }

    pub(crate) fn and(mut self, sampler: Sampler) -> Self {
        self.0.push(sampler);
        self
    }
}

impl From<Sampler> for Negatives {
    fn from(sampler: Sampler) -> Self {
        Self(vec![sampler])
    }
}

impl FromStr for Sampler {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, argument) =
            text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b.trim())));
        let sampler = match (name.trim(), argument) {
            ("uniform", None) => Some(Self::Uniform),
            ("shown", None) => Some(Self::Shown),
            ("adaptive", None) => Some(Self::Adaptive),
            ("popular", None) => Some(Self::Popular(DEFAULT_POWER)),
            ("popular", Some(power)) => power
                .parse()
                .ok()
                .filter(|power| (0.0..=MAX_POWER).contains(power))
                .map(Self::Popular),
            ("hardest", Some(draws)) => draws
                .parse()
                .ok()
                .filter(|draws| (1..=MAX_DRAWS).contains(draws))
                .map(Self::Hardest),
            ("same", Some(column)) if !column.is_empty() => Some(Self::Same(column.to_owned())),
            _ => None,
        };
        sampler.ok_or_else(|| {
            format!(
                "{text:?} is no sampler; choose from uniform, popular, popular:POWER (0 to \
                 {MAX_POWER}), same:COLUMN, shown, hardest:N (1 to {MAX_DRAWS}) and adaptive"
            )
        })
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Uniform => write!(out, "uniform"),
            Self::Popular(power) => write!(out, "popular:{power}"),
            Self::Same(column) => write!(out, "same:{column}"),
            Self::Shown => write!(out, "shown"),
            Self::Hardest(draws) => write!(out, "hardest:{draws}"),
            Self::Adaptive => write!(out, "adaptive"),
        }
    }
}

impl FromStr for Negatives {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl TryFrom<String> for Negatives {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Negatives> for String {
    fn from(negatives: Negatives) -> Self {
        negatives.0.iter().map(Sampler::to_string).collect::<Vec<_>>().join(",")
    }
}

impl Sampler {
    /// Whether a draw is the same for every positive, so that many can share it.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Uniform | Self::Popular(_))
    }
}
