//! The second stage: a few hundred candidates from every source, ordered by small networks that
//! learnt from what followed past moments.

mod attribution;
mod candidates;
mod cold;
mod inputs;
mod learn;
mod neighbours;
mod own;
mod profile;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use attribution::Contributions;
pub(super) use candidates::FIRST_STAGE_CANDIDATES;
pub(crate) use learn::{Periods, SecondStageTrainer};
pub(super) use profile::{FirstStageQuery, Profile};

use super::inputs::DenseInputs;
use super::network::{Activations, Network, NetworkRecipe, Scaling};
use crate::Result;
use crate::data::interactions::{SECOND, Trends};
use crate::score::Subject;
use crate::store::{Reader, Writer};

/// How many networks are averaged. Each holds out another share of the users.
const NETWORKS: usize = 4;
/// A second hidden layer, or more rounds, gained under 0.3% on the earlier periods of two logs of
/// sessions.
const NETWORK: NetworkRecipe = NetworkRecipe {
    stage: "the second stage",
    stream: "second stage network",
    widths: &[32, 1],
    batch_items: 1200,
    round_items: 1_000_000,
    max_rounds: 8,
    patience: 1,
};
/// In standard deviations. A user's own items are few among the candidates, so their inputs lie far
/// out.
const INPUT_LIMIT: f32 = 12.0;

/// After a longer pause, a user's next event says little of their last. Five minutes did better
/// than thirty, or a horizon, in a replay of the earlier period of a log of news.
const LIVE_PAUSE: f32 = 300.0 * SECOND as f32;

/// What a list is to foresee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    /// All that the user will like within a horizon.
    Period,
    /// The event after their last.
    Next,
}

/// Whom a list is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Segment {
    Strangers,
    Returning,
    /// Those who are in a session.
    Live,
}

impl Segment {
    pub fn name(self) -> &'static str {
        match self {
            Self::Strangers => "strangers",
            Self::Returning => "returning users",
            Self::Live => "live sessions",
        }
    }
}

/// How a segment's lists are made, and how they did on users that the networks had not learnt from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub segment: Segment,
    pub task: Task,
    /// Whether it makes the lists without seen items, and those with them.
    pub serves: [bool; 2],
    pub reads_first_stage: bool,
    /// NDCG@10 with the second stage, and without.
    pub figures: [f32; 2],
    /// The same for the order of the trends.
    #[serde(default)]
    pub baseline: Option<f32>,
}

#[derive(Clone, Debug)]
pub(crate) struct SecondStage {
    /// A segment without one gets the first stage's lists.
    pub routes: Vec<Route>,
    pub ensembles: Vec<Ensemble>,
    /// How many times log popularity is taken out of the scores.
    pub debias: f32,
}

/// The networks of one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ensemble {
    pub task: Task,
    /// The inputs that the held-out loss rises most without, and by what share.
    pub weightiest: Vec<(String, f32)>,
    scaling: Scaling,
    #[serde(skip)]
    networks: Vec<Network>,
}

impl Ensemble {
    fn scores(&self, dense: &DenseInputs) -> Vec<f32> {
        let dense = self.scaling.apply(dense, INPUT_LIMIT);
        Network::mean(&self.networks, &dense.values, dense.items, &mut Activations::default())
    }
}

impl SecondStage {
    /// The route of a subject's list, unless the first stage makes it.
    pub fn route(
        &self,
        subject: &Subject,
        include_seen: bool,
        (trends, are_live): (&Trends, bool),
    ) -> Option<&Route> {
        let of = |segment| {
            self.routes
                .iter()
                .find(|route| route.segment == segment && route.serves[usize::from(include_seen)])
        };
        if !subject.is_active() {
            return of(Segment::Strangers);
        }
        let now = subject.time.unwrap_or(trends.present);
        // A saved model may be asked long after its last event, so that is no session unless the
        // moment is known.
        let held = subject
            .history
            .events
            .and_then(<[_]>::last)
            .filter(|_| are_live || subject.time.is_some());
        let is_live = held
            .into_iter()
            .chain(subject.added.last())
            .chain(subject.added_new.last())
            .any(|last| now.saturating_sub(last.time) as f32 <= trends.horizon.min(LIVE_PAUSE));
        of(Segment::Live).filter(|_| is_live).or_else(|| of(Segment::Returning))
    }

    fn ensemble(&self, task: Task) -> Option<&Ensemble> {
        self.ensembles.iter().find(|ensemble| ensemble.task == task)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.value("second_stage", &(inputs::NAMES, &self.routes, &self.ensembles, self.debias));
        for (at, ensemble) in self.ensembles.iter().enumerate() {
            for (number, network) in ensemble.networks.iter().enumerate() {
                out.array(&format!("second_stage.{at}.network{number}"), &network.parameters);
            }
        }
    }

    /// `None` if the model has no second stage.
    pub fn read(file: &mut Reader) -> Result<Option<Self>> {
        let header: Option<(Vec<String>, _, Vec<Ensemble>, _)> = file.value("second_stage")?;
        let Some((names, routes, mut ensembles, debias)) = header else { return Ok(None) };
        for (at, Ensemble { scaling, networks, .. }) in ensembles.iter_mut().enumerate() {
            let name = |number| format!("second_stage.{at}.network{number}");
            let network =
                |number| Network::read(file, &name(number), scaling.width(), NETWORK.widths);
            *networks = (0..NETWORKS).map(network).collect::<Result<_>>()?;
        }
        let stage = Self { routes, ensembles, debias };
        // Later inputs are added at the end, so that a saved network still finds its own.
        let is_whole = inputs::NAMES.get(..names.len()).is_some_and(|known| names == known)
            && stage.routes.iter().all(|route| stage.ensemble(route.task).is_some());
        Reader::ensure(is_whole, "second_stage").map(|()| Some(stage))
    }
}
