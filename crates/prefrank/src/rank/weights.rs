//! The sparse linear scorer's weights, with what an update needs to go on from them.

use super::hashed::HashedValues;
use super::inputs::CrossFamily;
use crate::Result;
use crate::store::{Reader, Writer};

#[derive(Clone, Debug)]
pub(super) struct LinearWeights {
    weights: HashedValues<f32>,
    /// How sure the lists so far have made each, by the Laplace approximation. A model of format 1
    /// has none.
    precisions: HashedValues<f32>,
    /// The precision of each family's prior.
    strengths: Vec<(CrossFamily, f32)>,
}

impl LinearWeights {
    /// Takes each key with its weight and precision.
    pub fn new(
        entries: impl Iterator<Item = (u64, f32, f32)> + Clone,
        strengths: Vec<(CrossFamily, f32)>,
    ) -> Self {
        let weights = entries.clone().map(|(key, weight, _)| (key, weight)).collect();
        Self {
            weights,
            precisions: entries.map(|(key, _, precision)| (key, precision)).collect(),
            strengths,
        }
    }

    pub fn weight(&self, key: u64) -> f32 {
        self.weights.get(key).unwrap_or(0.0)
    }

    pub fn precision(&self, key: u64) -> f32 {
        self.precisions.get(key).unwrap_or(0.0)
    }

    pub fn strength(&self, family: CrossFamily) -> Option<f32> {
        self.strengths.iter().find(|prior| prior.0 == family).map(|prior| prior.1)
    }

    /// Takes `newer` weights in place of its own.
    pub fn merge(&mut self, newer: Self) {
        self.weights.merge(newer.weights, |_, new| new);
        self.precisions.merge(newer.precisions, |_, new| new);
    }

    pub fn retain(&mut self, keep: impl Fn(u64) -> bool) {
        [&mut self.weights, &mut self.precisions]
            .into_iter()
            .for_each(|values| values.retain(|key, _| keep(key)));
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        self.weights.write(out, "ranker.weights");
        self.precisions.write(out, "ranker.precisions");
        out.value("ranker.priors", &self.strengths);
    }

    pub fn read(file: &mut Reader) -> Result<Self> {
        let weights = HashedValues::read(file, "ranker.weights")?;
        if file.format == 1 {
            return Ok(Self {
                weights,
                precisions: HashedValues::default(),
                strengths: Vec::new(),
            });
        }
        Ok(Self {
            weights,
            precisions: HashedValues::read(file, "ranker.precisions")?,
            strengths: file.value("ranker.priors")?,
        })
    }
}
