//! Settings with nothing left open, in the shape that each trainer takes.

mod factors;
mod objective;
mod resolve;

pub(crate) use resolve::Resolved;

use crate::settings::{Negatives, Sampler};
use crate::train::loss::LossFunction;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Recipe {
    /// BPR-MF by plain gradient steps, which runs on blocks.
    Blocks {
        factors: usize,
        draws: Draws,
        lambdas: Regularization,
        schedule: Schedule,
    },
    /// Any other factors learnt by a loss, on mini-batches.
    Batches {
        embedding: Embedding,
        objective: Objective,
        schedule: Schedule,
    },
    Knn {
        neighbours: usize,
        damping: f32,
        reg: f32,
        objective: Objective,
        schedule: Schedule,
    },
    Als {
        factors: usize,
        reg: f32,
        confidence: f32,
        epochs: u32,
    },
    Counts {
        neighbours: usize,
        counting: Counting,
    },
    Trending,
    Repeats,
}

/// The samplers that can draw within any block of items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Draws {
    Uniform,
    Popular(f32),
    Hardest(usize),
}

impl Draws {
    pub fn of(negatives: &Negatives) -> Option<Self> {
        match *negatives.samplers() {
            [Sampler::Uniform] => Some(Self::Uniform),
            [Sampler::Popular(power)] => Some(Self::Popular(power)),
            [Sampler::Hardest(draws)] => Some(Self::Hardest(draws)),
            _ => None,
        }
    }

    /// The items that are drawn for one negative.
    pub fn candidates(self) -> usize {
        if let Self::Hardest(draws) = self { draws } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Counting {
    Cosine { shrink: f32 },
    Walk { damping: f32 },
    Transitions { damping: f32, decay: f32 },
    Content,
    Ease { reg: f32 },
}

/// How vectors are made from rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Embedding {
    pub factors: usize,
    pub encoding: Encoding,
    pub attributes: bool,
    /// With one, scores are cosines over it; without, dot products plus a bias.
    pub temperature: Option<f32>,
    pub lambdas: Regularization,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    /// A row a user.
    Identity,
    Graph {
        layers: usize,
    },
    /// The latest items' rows in place of the user's.
    Recency {
        decay: f32,
        dropout: f32,
    },
    /// A recurrent unit's state after the latest items' rows.
    Recurrent {
        dropout: f32,
    },
}

impl Embedding {
    /// The factors, rounded up to whole cache lines.
    pub fn padded(self) -> usize {
        self.factors.next_multiple_of(crate::math::LANES)
    }
}

impl Encoding {
    /// Whether queries come from histories alone, so that users have no rows.
    pub fn reads_history(self) -> bool {
        matches!(self, Self::Recency { .. } | Self::Recurrent { .. })
    }

    pub fn dropout(self) -> f32 {
        match self {
            Self::Recency { dropout, .. } | Self::Recurrent { dropout } => dropout,
            Self::Identity | Self::Graph { .. } => 0.0,
        }
    }
}

/// Which pairs are drawn, and what is asked of their scores.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Objective {
    pub loss: LossFunction,
    pub negatives: Negatives,
    pub samples: usize,
    /// How many of the shared negatives get a gradient from each positive, unless all do.
    pub resamples: Option<usize>,
    /// The logQ correction: whether a score loses the log chance of drawing its item.
    pub correct_draws: bool,
    pub activity: f32,
}

/// The λ of L2 regularization, for each role that a row has in a triple.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Regularization {
    pub user: f32,
    pub positive: f32,
    pub negative: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub epochs: u32,
    pub learning_rate: f32,
}

impl Recipe {
    pub fn learns_by_gradient(&self) -> bool {
        !matches!(self, Self::Als { .. } | Self::Counts { .. } | Self::Trending | Self::Repeats)
    }

    /// Whether it can tell apart items that have attributes and no events.
    pub fn scores_new_items(&self) -> bool {
        matches!(
            self,
            Self::Counts { counting: Counting::Content, .. }
                | Self::Batches { embedding: Embedding { attributes: true, .. }, .. }
        )
    }

    /// The weight of log popularity beside this scorer alone.
    pub fn popularity(&self) -> f32 {
        match self {
            // Unit vectors have no length to carry popularity in.
            Self::Batches {
                embedding: Embedding { temperature: Some(_), encoding, .. }, ..
            } => {
                if matches!(encoding, Encoding::Graph { .. }) {
                    0.6
                } else {
                    0.3
                }
            }
            Self::Blocks { .. } | Self::Batches { .. } | Self::Trending => 0.0,
            // Just enough to order the items that nothing links to.
            Self::Knn { .. } | Self::Als { .. } | Self::Counts { .. } | Self::Repeats => 1e-6,
        }
    }
}
