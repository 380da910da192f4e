//! Trains one network of the ensemble, and stops it by the lists that it holds out.

use rand::seq::SliceRandom;

use super::adam::AveragedAdam;
use super::training_list::TrainingList;
use crate::math::random;
use crate::rank::network::{Activations, Network};
use crate::{Observer, Progress, Result};

/// About how many items a step takes.
const BATCH_ITEMS: usize = 400;
/// A round, after which the held-out loss is measured, takes at most about this many.
const ROUND_ITEMS: usize = 500_000;
const MAX_ROUNDS: u32 = 30;
/// Training ends after this many rounds without a better held-out loss.
const PATIENCE: u32 = 2;

pub(super) struct NetworkTrainer<'a> {
    pub number: usize,
    pub training: Vec<&'a TrainingList<'a>>,
    pub held_out: Vec<&'a TrainingList<'a>>,
}

impl NetworkTrainer<'_> {
    /// The best network on the held-out lists. If none beats the linear score, it adds nothing.
    pub fn train(self, inputs: usize, seed: u64, observer: &dyn Observer) -> Result<Network> {
        let Self { number, mut training, mut held_out } = self;
        let random = &mut random::stream(seed, "ranker network", &[number as u64]);
        let items: usize = training.iter().map(|training_list| training_list.dense.items).sum();
        let lists = |of: usize| (training.len() * of).div_ceil(items.max(1)).max(1);
        let (a_round, a_batch) = (lists(ROUND_ITEMS), lists(BATCH_ITEMS));
        held_out.truncate(a_round);

        let mut network = Network::new(inputs, random);
        let (mut adam, mut step) = (AveragedAdam::new(&network), Minibatch::default());
        let (mut least, mut best, mut best_round) = (loss(&held_out, &network), network.clone(), 0);
        for round in 1..=MAX_ROUNDS {
            training.shuffle(random);
            for training_lists in training[..a_round.min(training.len())].chunks(a_batch) {
                observer.check()?;
                let gradient = step.gradient(&network, training_lists, round as usize);
                adam.step(&mut network.parameters, gradient);
            }
            let loss = loss(&held_out, &adam.average);
            if number == 0 {
                let (stage, epochs) = ("the list ranker".into(), MAX_ROUNDS);
                observer.progress(&Progress {
                    stage,
                    epoch: round,
                    epochs,
                    loss: Some(loss),
                    validation: None,
                });
            }
            if loss < least {
                (least, best, best_round) = (loss, adam.average.clone(), round);
            } else if round >= best_round + PATIENCE {
                break;
            }
        }
        Ok(best)
    }
}

/// The mean loss of a pair.
fn loss(training_lists: &[&TrainingList], network: &Network) -> f32 {
    let (mut loss, mut weight) = (0.0, f64::MIN_POSITIVE);
    let activations = &mut Activations::default();
    for training_list in training_lists {
        let scores =
            training_list.scores(network.forward(&training_list.dense.values, activations));
        loss += f64::from(training_list.pairs.loss(&scores));
        weight += f64::from(training_list.pairs.weight());
    }
    (loss / weight) as f32
}

/// Room for one batch.
#[derive(Default)]
struct Minibatch {
    batch: Vec<f32>,
    activations: Activations,
    grads: Vec<f32>,
    gradient: Vec<f32>,
}

impl Minibatch {
    fn gradient(
        &mut self,
        network: &Network,
        training_lists: &[&TrainingList],
        round: usize,
    ) -> &[f32] {
        let Self { batch, activations, grads, gradient } = self;
        batch.clear();
        for input in 0..network.inputs {
            for TrainingList { dense, .. } in training_lists {
                batch.extend_from_slice(&dense.values[input * dense.items..][..dense.items]);
            }
        }
        let outputs = network.forward(batch, activations);
        grads.clear();
        for training_list in training_lists {
            let start = grads.len();
            grads.resize(start + training_list.dense.items, 0.0);
            training_list.pairs.add_grads(
                &training_list.scores(&outputs[start..]),
                round,
                &mut grads[start..],
            );
        }
        gradient.resize(network.parameters.len(), 0.0);
        network.backward(batch, activations, grads, gradient);
        gradient
    }
}
