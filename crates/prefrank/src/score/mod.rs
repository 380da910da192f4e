//! What a fitted model scores with: a blend of scorers, each of which is factors or links, however
//! it was learnt, or is read straight off the events.

mod blend;
mod factors;
mod file;
mod fold_in;
mod links;
mod member;
mod query;
mod repeats;
mod similarity;
mod sparse;
mod subject;

use std::sync::Arc;

pub(crate) use blend::Blend;
pub(crate) use factors::{AttributeRows, Factors, Form, QueryEncoder};
pub(crate) use fold_in::FoldIn;
pub(crate) use links::Links;
pub(crate) use member::{Biases, Member};
pub(crate) use query::Query;
pub(crate) use repeats::Repeats;
pub(crate) use sparse::SparseSum;
pub(crate) use subject::Subject;

use crate::Result;
use crate::data::interactions::{Interactions, Trends};
use crate::math::{Item, rows};
use crate::store::{Reader, Writer};

/// The [span](Scorer::span) of scores that are log odds.
pub(crate) const LOG_ODDS_SPAN: f32 = 8.0;

#[derive(Debug)]
pub(crate) enum Scorer {
    Factors(Factors),
    Links(Links),
    Trending(Arc<Trends>),
    Repeats(Repeats),
}

/// How many rows a saved scorer's tables must have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    pub users: usize,
    pub items: usize,
    pub item_rows: usize,
    pub subject_rows: usize,
}

impl Scorer {
    pub fn factors(&self) -> Option<&Factors> {
        if let Self::Factors(factors) = self { Some(factors) } else { None }
    }

    pub fn links(&self) -> Option<&Links> {
        if let Self::Links(links) = self { Some(links) } else { None }
    }

    pub fn relates_items(&self) -> bool {
        matches!(self, Self::Factors(_) | Self::Links(_))
    }

    /// About how far a well-matched item scores above an unrelated one.
    pub fn span(&self) -> f32 {
        match self {
            Self::Factors(Factors { form: Form::Dot, .. }) => LOG_ODDS_SPAN,
            Self::Factors(Factors { form: Form::Cosine { scale }, .. }) => *scale,
            _ => 1.0,
        }
    }

    /// Whether differences of its scores are log odds. The others' scores estimate a rate.
    pub fn gives_log_odds(&self) -> bool {
        self.factors().is_some_and(|factors| !matches!(factors.form, Form::LeastSquares { .. }))
    }

    /// The scores of a few items.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        match self {
            Self::Factors(factors) => {
                items.iter().for_each(|item| rows::prefetch_row(factors.items.row(item.at())));
                let query = factors.query(subject);
                let score = |item: &Item| {
                    factors.bias[item.at()] + rows::dot(&query, factors.items.row(item.at()))
                };
                items.iter().map(score).collect()
            }
            Self::Trending(trends) => items.iter().map(|&item| trends.score(item)).collect(),
            Self::Links(_) | Self::Repeats(_) => {
                let linked = self.sparse_scores(subject, scratch);
                let score = |item| {
                    linked.binary_search_by_key(item, |link| link.0).map_or(0.0, |at| linked[at].1)
                };
                items.iter().map(score).collect()
            }
        }
    }

    /// The items that links or repeats give any score, in the order of their numbers.
    pub fn sparse_scores(&self, subject: &Subject, scratch: &mut SparseSum) -> Vec<(Item, f32)> {
        match self {
            Self::Links(links) => subject.with_history(|history| links.scores(&history, scratch)),
            Self::Repeats(repeats) => {
                subject.with_history(|history| repeats.scores(&history, scratch))
            }
            Self::Factors(_) | Self::Trending(_) => Vec::new(),
        }
    }

    /// `trending` on these interactions, which must have a horizon.
    pub fn trending(interactions: &Interactions) -> Result<Self> {
        interactions.trends().cloned().map(Self::Trending).ok_or_else(|| Reader::unfit("horizon"))
    }

    /// The same kind of scorer on other interactions, if it is one that is read off them.
    pub fn recounted(&self, interactions: &Interactions) -> Result<Option<Self>> {
        Ok(match self {
            Self::Trending(_) => Some(Self::trending(interactions)?),
            Self::Repeats(_) => Some(Self::Repeats(Repeats::new(interactions))),
            Self::Factors(_) | Self::Links(_) => None,
        })
    }

    /// Whether training kept every number within reason.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Factors(factors) => factors.values().into_iter().all(is_moderate),
            Self::Links(links) => is_moderate(&links.strengths),
            Self::Trending(_) | Self::Repeats(_) => true,
        }
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        match self {
            Self::Factors(factors) => factors.write(out, name),
            Self::Links(links) => links.write(out, name),
            Self::Trending(_) => out.value(&format!("{name}.trending"), &true),
            Self::Repeats(_) => out.value(&format!("{name}.repeats"), &true),
        }
    }

    pub fn read(
        file: &mut Reader,
        name: &str,
        sizes: Sizes,
        interactions: &Interactions,
    ) -> Result<Self> {
        Ok(if file.has(&format!("{name}.trending")) {
            Self::trending(interactions)?
        } else if file.has(&format!("{name}.repeats")) {
            Self::Repeats(Repeats::new(interactions))
        } else if file.has(&format!("{name}.links")) {
            Self::Links(Links::read(file, name, sizes.items)?)
        } else {
            Self::Factors(Factors::read(file, name, sizes)?)
        })
    }
}

/// False for NaN too. Sound training stays orders of magnitude below this bound.
fn is_moderate(values: &[f32]) -> bool {
    values.chunks(1024).all(|chunk| chunk.iter().fold(true, |all, value| all & (value.abs() < 1e4)))
}
