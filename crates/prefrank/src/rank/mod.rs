//! Ordering shown lists.
//!
//! An item's score is a sparse linear score (its id, its features, their crosses with the request,
//! and in training a position term) plus the mean of a few small networks over dense [`inputs`].

mod answer;
mod calibration;
mod counts;
mod evaluate;
mod inputs;
mod keyed;
mod learn;
mod lists;
mod metrics;
mod network;
mod pairs;
mod position;
mod retrieval;
mod scaling;
mod update;

use serde::{Deserialize, Serialize};

pub use answer::{Ranked, Ranking, Rankings};
use calibration::Calibration;
pub(crate) use inputs::Tables;
use inputs::{Fitted, Inputs, Memory, Schema, Sheet, Tally};
use keyed::Keyed;
pub(crate) use learn::Course;
use lists::List;
pub(crate) use lists::shows_lists;
use network::{Activations, Network};
pub use position::{PositionBias, PositionCurve};
use retrieval::Scores;
use scaling::Scaling;

use crate::store::{Reader, Writer};
use crate::{Log, Result};

/// How many networks are averaged. Each holds out another share of the sessions.
const NETWORKS: usize = 5;

/// The scorer of shown lists.
#[derive(Clone, Debug)]
pub(crate) struct Ranker {
    outline: Outline,
    weights: Keyed<f32>,
    tallies: Keyed<Tally>,
    memory: Memory,
    networks: Vec<Network>,
}

/// The small parts of a ranker.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Outline {
    schema: Schema,
    bias: PositionBias,
    curve: PositionCurve,
    scaling: Scaling,
    calibration: Calibration,
}

impl Ranker {
    fn scores(
        &self,
        sheet: &Sheet,
        list: &List,
        Inputs { mut dense, terms }: Inputs,
        retrieval: Option<Scores>,
        activations: &mut Activations,
    ) -> Vec<f32> {
        let linear =
            terms.score(list.items.len(), |cross| self.weights.get(cross.key).unwrap_or(0.0));
        let keys = list.items.iter().map(|item| sheet.item_keys[item.item as usize]);
        let tallies = keys.map(|key| self.tallies.get(key).unwrap_or_default()).collect();
        let fitted = Fitted { linear, tallies, retrieval };
        fitted.describe(&mut dense);
        let (dense, mut scores) = (self.outline.scaling.apply(&dense), fitted.base());
        for network in &self.networks {
            let outputs = scores.iter_mut().zip(network.forward(&dense.values, activations));
            outputs.for_each(|(score, output)| *score += output / NETWORKS as f32);
        }
        scores
    }

    pub fn bias(&self) -> PositionBias {
        self.outline.bias
    }

    /// `log` as the retrieval scorers should learn from it, where that differs.
    pub fn debiased(&self, log: &Log) -> Result<Option<Log>> {
        self.outline.curve.propensities_for(log, self.outline.bias)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.value("ranker", &self.outline);
        self.weights.write(out, "ranker.weights");
        self.tallies.write(out, "ranker.tallies");
        self.memory.write(out, "ranker.memory");
        for (at, network) in self.networks.iter().enumerate() {
            out.array(&format!("ranker.network{at}"), &network.parameters);
        }
    }

    /// `None` if the model has no ranker.
    pub fn read(file: &mut Reader) -> Result<Option<Self>> {
        let Some(outline) = file.value::<Option<Outline>>("ranker")? else { return Ok(None) };
        let inputs = outline.scaling.width();
        let network = |at| {
            let parameters =
                file.array_of(&format!("ranker.network{at}"), Network::size(inputs))?;
            Ok(Network { inputs, parameters })
        };
        Ok(Some(Self {
            networks: (0..NETWORKS).map(network).collect::<Result<_>>()?,
            weights: Keyed::read(file, "ranker.weights")?,
            tallies: Keyed::read(file, "ranker.tallies")?,
            memory: Keyed::read(file, "ranker.memory")?,
            outline,
        }))
    }
}
