//! Learnt rankers: the [second stage](second_stage) orders candidates, and the [`Ranker`] shown lists.
//!
//! A shown item's score is a sparse linear score (its id, its features, their crosses with the request,
//! and in training a position term) plus the mean of a few small networks over dense [`inputs`].

mod calibration;
mod counts;
mod first_stage;
mod hashed;
mod inputs;
mod learn;
mod lists;
mod live_blend;
mod network;
mod pairs;
mod position;
mod recommender;
mod scale;
mod scoring;
pub(crate) mod second_stage;
mod update;

use serde::{Deserialize, Serialize};

use calibration::Calibration;
pub(crate) use first_stage::FirstStage;
use first_stage::Scores;
use hashed::HashedValues;
use inputs::{EncodedLog, Fitted, Inputs, ItemCounts, PastGrades, Schema};
pub(crate) use learn::RankerTrainer;
pub(crate) use lists::{ShownList, position, shows_lists};
use network::{Activations, Network, NetworkRecipe, Scaling};
pub use position::PositionCurve;
pub(crate) use position::{Exposure, filled};
pub(crate) use recommender::Recommender;
pub(crate) use scale::ScoreScale;
pub(crate) use scoring::{Scored, best_first, score_lists};

use crate::Result;
use crate::data::log::Log;
use crate::settings::PositionBias;
use crate::store::{Reader, Writer};

/// How many networks are averaged. Each holds out another share of the sessions.
const NETWORKS: usize = 5;
const NETWORK: NetworkRecipe = NetworkRecipe {
    stage: "the list ranker",
    stream: "ranker network",
    widths: &[64, 32, 1],
    batch_items: 400,
    round_items: 500_000,
    max_rounds: 30,
    patience: 2,
};
/// In standard deviations.
const INPUT_LIMIT: f32 = 6.0;

/// The scorer of shown lists.
#[derive(Clone, Debug)]
pub(crate) struct Ranker {
    header: RankerHeader,
    weights: HashedValues<f32>,
    tallies: HashedValues<ItemCounts>,
    past_grades: PastGrades,
    networks: Vec<Network>,
}

/// The small parts of a ranker.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RankerHeader {
    schema: Schema,
    bias: PositionBias,
    curve: PositionCurve,
    scaling: Scaling,
    calibration: Calibration,
}

impl Ranker {
    fn scores(
        &self,
        encoded: &EncodedLog,
        list: &ShownList,
        Inputs { mut dense, terms }: Inputs,
        first_stage: Option<Scores>,
        activations: &mut Activations,
    ) -> Vec<f32> {
        let linear =
            terms.score(list.items.len(), |cross| self.weights.get(cross.key).unwrap_or(0.0));
        let keys = list.items.iter().map(|item| encoded.item_keys[item.item as usize]);
        let tallies = keys.map(|key| self.tallies.get(key).unwrap_or_default()).collect();
        let fitted = Fitted { linear, tallies, first_stage };
        fitted.describe(&mut dense);
        let (dense, mut scores) = (self.header.scaling.apply(&dense, INPUT_LIMIT), fitted.base());
        for network in &self.networks {
            let outputs = scores.iter_mut().zip(network.forward(&dense.values, activations));
            outputs.for_each(|(score, output)| *score += output / NETWORKS as f32);
        }
        scores
    }

    pub fn curve(&self) -> &PositionCurve {
        &self.header.curve
    }

    pub fn bias(&self) -> PositionBias {
        self.header.bias
    }

    /// `log` as the retrieval scorers should learn from it, where that differs.
    pub fn debiased(&self, log: &Log) -> Result<Option<Log>> {
        self.header.curve.propensities_for(log, self.header.bias)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.value("ranker", &self.header);
        self.weights.write(out, "ranker.weights");
        self.tallies.write(out, "ranker.tallies");
        self.past_grades.write(out, "ranker.memory");
        for (at, network) in self.networks.iter().enumerate() {
            out.array(&format!("ranker.network{at}"), &network.parameters);
        }
    }

    /// `None` if the model has no ranker.
    pub fn read(file: &mut Reader) -> Result<Option<Self>> {
        let Some(header) = file.value::<Option<RankerHeader>>("ranker")? else { return Ok(None) };
        let inputs = header.scaling.width();
        let network =
            |at| Network::read(file, &format!("ranker.network{at}"), inputs, NETWORK.widths);
        Ok(Some(Self {
            networks: (0..NETWORKS).map(network).collect::<Result<_>>()?,
            weights: HashedValues::read(file, "ranker.weights")?,
            tallies: HashedValues::read(file, "ranker.tallies")?,
            past_grades: HashedValues::read(file, "ranker.memory")?,
            header,
        }))
    }
}
