//! Learnt rankers: the [second stage](second_stage) orders candidates, and the [`Ranker`] shown
//! lists.
//!
//! A shown item's score is a sparse linear score (its id, its features, their crosses with the
//! request, and in training a position term) plus the mean of a few small networks over dense
//! [`inputs`].

mod attribution;
mod calibration;
mod counts;
mod explain;
mod first_stage;
mod gains;
mod hashed;
mod inputs;
mod learn;
mod lists;
mod live_blend;
mod memory;
mod network;
mod pairs;
mod position;
mod recommender;
mod scale;
mod scoring;
pub(crate) mod second_stage;
mod weights;

use serde::{Deserialize, Serialize};

use calibration::Calibration;
pub(crate) use explain::{ExplainedScore, PartOf};
pub(crate) use first_stage::FirstStage;
use first_stage::Scores;
use gains::Gains;
use hashed::HashedValues;
use inputs::{DenseInputs, EncodedLog, Fitted, Inputs, ItemCounts, Schema};
pub(crate) use learn::RankerTrainer;
pub(crate) use lists::{ShownList, is_unlisted, position};
pub(crate) use memory::LiveTraffic;
use memory::Memory;
use network::{Activations, Network, NetworkRecipe, Scaling};
pub use position::PositionCurve;
pub(crate) use position::{Exposure, PositionClicks, filled, is_mostly_exposed};
pub(crate) use recommender::Recommender;
pub(crate) use scale::ScoreScale;
pub(crate) use scoring::{Scored, best_first, score_lists};
use weights::LinearWeights;

use crate::Result;
use crate::data::interactions::HALF_LIVES;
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
    weights: LinearWeights,
    /// Empty where the memory has timelines.
    tallies: HashedValues<ItemCounts>,
    memory: Memory,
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
    /// Each input's share in ordering lists, the greatest first.
    #[serde(default)]
    importance: Vec<(String, f32)>,
    /// Absent from a model of format 1, whose weights an update leaves as they are.
    learning: Option<Learning>,
}

/// What an update goes on learning with.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Learning {
    gains: Gains,
    seed: u64,
    /// Whether the position term is that of the curve, and has no weights.
    #[serde(default)]
    is_curve_fixed: bool,
}

/// The scores of a list's items, in their two parts.
struct ListScores {
    linear: Vec<f32>,
    networks: Vec<f32>,
    /// As the networks read them.
    dense: DenseInputs,
}

impl ListScores {
    fn totals(&self) -> Vec<f32> {
        self.linear.iter().zip(&self.networks).map(|(linear, networks)| linear + networks).collect()
    }
}

impl Ranker {
    fn encode<'a>(&'a self, log: &'a Log, first_stage: &FirstStage) -> Result<EncodedLog<'a>> {
        EncodedLog::new(log, &self.header.schema, first_stage.features(), &self.memory)
    }

    /// It adds the fitted inputs to `inputs`.
    fn score(
        &self,
        encoded: &EncodedLog,
        list: &ShownList,
        inputs: &mut Inputs,
        first_stage: Option<Scores>,
        activations: &mut Activations,
    ) -> ListScores {
        let linear = inputs.terms.score(list.items.len(), |cross| self.weights.weight(cross.key));
        let keys = list.items.iter().map(|item| encoded.item_keys[item.item as usize]);
        let tallies = keys.map(|key| self.tallies.get(key).unwrap_or_default()).collect();
        let fitted = Fitted {
            linear,
            tallies,
            first_stage: first_stage.filter(|_| encoded.schema.reads_first_stage()),
        };
        fitted.describe(&mut inputs.dense);
        let dense = self.header.scaling.apply(&inputs.dense.dense, INPUT_LIMIT);
        ListScores {
            linear: fitted.base(),
            networks: Network::mean(&self.networks, &dense.values, dense.items, activations),
            dense,
        }
    }

    /// How often the item of this hash has been shown, at the longest half-life.
    pub fn showings(&self, item: u64, live: Option<&LiveTraffic>) -> f32 {
        let Some(traffic) = self.header.schema.traffic else {
            return self.tallies.get(item).unwrap_or_default().0[0] as f32;
        };
        let none = LiveTraffic::default();
        live.unwrap_or(&none)
            .counts(item, &self.memory.items, traffic.pace)
            .shown(HALF_LIVES.len() - 1)
    }

    /// Whether it reads the places that items were shown at.
    pub fn reads_positions(&self) -> bool {
        self.header.schema.reads_positions()
    }

    pub fn curve(&self) -> &PositionCurve {
        &self.header.curve
    }

    pub fn importance(&self) -> &[(String, f32)] {
        &self.header.importance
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
        self.weights.write(out);
        self.tallies.write(out, "ranker.tallies");
        self.memory.write(out);
        for (at, network) in self.networks.iter().enumerate() {
            out.array(&format!("ranker.network{at}"), &network.parameters);
        }
    }

    /// `None` if the model has no ranker.
    pub fn read(file: &mut Reader) -> Result<Option<Self>> {
        let Some(header) = file.value::<Option<RankerHeader>>("ranker")? else { return Ok(None) };
        Reader::ensure(header.schema.is_whole(), "ranker")?;
        let inputs = header.scaling.width();
        let network =
            |at| Network::read(file, &format!("ranker.network{at}"), inputs, NETWORK.widths);
        Ok(Some(Self {
            networks: (0..NETWORKS).map(network).collect::<Result<_>>()?,
            weights: LinearWeights::read(file)?,
            tallies: HashedValues::read(file, "ranker.tallies")?,
            memory: Memory::read(file)?,
            header,
        }))
    }
}
