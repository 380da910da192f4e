//! Trains one network of the ensemble, and stops it by the lists that it holds out.

use rand::seq::SliceRandom;

use super::adam::Averaging;
use super::lesson::Lesson;
use crate::rank::network::{Activations, Network};
use crate::{Observer, Progress, Result, random};

/// About how many items a step takes.
const BATCH_ITEMS: usize = 400;
/// A round, after which the held-out loss is measured, takes at most about this many.
const ROUND_ITEMS: usize = 500_000;
const MAX_ROUNDS: u32 = 30;
/// Training ends after this many rounds without a better held-out loss.
const PATIENCE: u32 = 2;

pub(super) struct Member<'a> {
    pub number: usize,
    pub taught: Vec<&'a Lesson<'a>>,
    pub held_out: Vec<&'a Lesson<'a>>,
}

impl Member<'_> {
    /// The best network on the held-out lists. If none beats the linear score, it adds nothing.
    pub fn train(self, inputs: usize, seed: u64, observer: &dyn Observer) -> Result<Network> {
        let Self { number, mut taught, mut held_out } = self;
        let random = &mut random::stream(seed, "ranker network", &[number as u64]);
        let items: usize = taught.iter().map(|lesson| lesson.dense.items).sum();
        let lists = |of: usize| (taught.len() * of).div_ceil(items.max(1)).max(1);
        let (a_round, a_batch) = (lists(ROUND_ITEMS), lists(BATCH_ITEMS));
        held_out.truncate(a_round);

        let mut network = Network::new(inputs, random);
        let (mut adam, mut step) = (Averaging::new(&network), Step::default());
        let (mut least, mut best, mut best_round) = (loss(&held_out, &network), network.clone(), 0);
        for round in 1..=MAX_ROUNDS {
            taught.shuffle(random);
            for lessons in taught[..a_round.min(taught.len())].chunks(a_batch) {
                observer.check()?;
                let gradient = step.gradient(&network, lessons, round as usize);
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
fn loss(lessons: &[&Lesson], network: &Network) -> f32 {
    let (mut loss, mut weight) = (0.0, f64::MIN_POSITIVE);
    let activations = &mut Activations::default();
    for lesson in lessons {
        let scores = lesson.scores(network.forward(&lesson.dense.values, activations));
        loss += f64::from(lesson.pairs.loss(&scores));
        weight += f64::from(lesson.pairs.weight());
    }
    (loss / weight) as f32
}

/// Room for one batch.
#[derive(Default)]
struct Step {
    batch: Vec<f32>,
    activations: Activations,
    slopes: Vec<f32>,
    gradient: Vec<f32>,
}

impl Step {
    fn gradient(&mut self, network: &Network, lessons: &[&Lesson], round: usize) -> &[f32] {
        let Self { batch, activations, slopes, gradient } = self;
        batch.clear();
        for input in 0..network.inputs {
            for Lesson { dense, .. } in lessons {
                batch.extend_from_slice(&dense.values[input * dense.items..][..dense.items]);
            }
        }
        let outputs = network.forward(batch, activations);
        slopes.clear();
        for lesson in lessons {
            let start = slopes.len();
            slopes.resize(start + lesson.dense.items, 0.0);
            lesson.pairs.add_slopes(&lesson.scores(&outputs[start..]), round, &mut slopes[start..]);
        }
        gradient.resize(network.parameters.len(), 0.0);
        network.backward(batch, activations, slopes, gradient);
        gradient
    }
}
