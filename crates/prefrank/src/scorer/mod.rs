//! What a fitted model scores with. There are two kinds, however they were learnt.

mod factors;
mod links;

pub(crate) use factors::Factors;
pub(crate) use links::{Links, SparseSum};

use crate::Result;
use crate::index::User;
use crate::preference::History;
use crate::store::{Reader, Writer};

#[derive(Debug)]
pub(crate) enum Scorer {
    Factors(Factors),
    Links(Links),
}

/// Whom a list is for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subject<'a> {
    /// Absent for someone the model has no row for.
    pub user: Option<User>,
    pub history: History<'a>,
}

impl Scorer {
    pub fn factors(&self) -> Option<&Factors> {
        if let Self::Factors(factors) = self { Some(factors) } else { None }
    }

    pub fn links(&self) -> Option<&Links> {
        if let Self::Links(links) = self { Some(links) } else { None }
    }

    /// About how far a well-matched item scores above an unrelated one.
    pub fn span(&self) -> f32 {
        match self {
            Self::Factors(_) => 8.0,
            Self::Links(_) => 1.0,
        }
    }

    /// Whether training kept every number within reason.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Factors(factors) => factors.values().into_iter().all(is_moderate),
            Self::Links(links) => is_moderate(&links.strengths),
        }
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        match self {
            Self::Factors(factors) => factors.write(out, name),
            Self::Links(links) => links.write(out, name),
        }
    }

    pub fn read(file: &mut Reader, name: &str, users: usize, items: usize) -> Result<Self> {
        Ok(if file.has(&format!("{name}.links")) {
            Self::Links(Links::read(file, name, items)?)
        } else {
            Self::Factors(Factors::read(file, name, users, items)?)
        })
    }
}

/// False for NaN too. Sound training stays orders of magnitude below this bound.
fn is_moderate(values: &[f32]) -> bool {
    values.chunks(1024).all(|chunk| chunk.iter().fold(true, |all, value| all & (value.abs() < 1e4)))
}
