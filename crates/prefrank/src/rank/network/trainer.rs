//! Trains one network of an ensemble, and stops it by the lists that it holds out.

use rand::seq::SliceRandom;

use super::adam::AveragedAdam;
use super::{Activations, Network};
use crate::math::random;
use crate::{Observer, Progress, Result};

/// A list that a network learns to order.
pub(in crate::rank) trait RankingExample {
    fn items(&self) -> usize;

    /// Appends one scaled input of every item.
    fn append_input(&self, input: usize, batch: &mut Vec<f32>);

    /// The summed loss under a network's `outputs` for these items, and the weight of that sum.
    fn loss(&self, outputs: &[f32]) -> (f32, f32);

    /// Adds the loss's gradient in each output to `grads`.
    fn add_grads(&self, outputs: &[f32], round: usize, grads: &mut [f32]);
}

/// A kind of network, and how long it trains.
pub(in crate::rank) struct NetworkRecipe {
    /// For progress reports, and for its random stream.
    pub stage: &'static str,
    pub stream: &'static str,
    pub widths: &'static [usize],
    /// About how many items a step takes.
    pub batch_items: usize,
    /// A round, after which the held-out loss is measured, takes at most about this many.
    pub round_items: usize,
    pub max_rounds: u32,
    /// Training ends after this many rounds without a better held-out loss.
    pub patience: u32,
}

/// What holds a network's weights back.
pub(in crate::rank) struct Constraints<'a> {
    pub decay: f32,
    /// For each input, 1 if the output must not fall with it, -1 if it must not rise, or else 0.
    pub directions: &'a [f32],
}

impl Constraints<'_> {
    /// Ten times the decay did no better on public logs.
    pub const USUAL: Self = Self { decay: 0.03, directions: &[] };
}

pub(in crate::rank) struct NetworkTrainer<'a, E> {
    pub recipe: &'a NetworkRecipe,
    pub number: usize,
    pub training: Vec<&'a E>,
    pub held_out: Vec<&'a E>,
}

impl<E: RankingExample> NetworkTrainer<'_, E> {
    pub fn train(self, inputs: usize, seed: u64, observer: &dyn Observer) -> Result<Network> {
        self.train_within(&Constraints::USUAL, inputs, seed, observer)
    }

    /// The best network on the held-out lists. If none beats the untrained one, it scores
    /// everything 0.
    pub fn train_within(
        self,
        constraints: &Constraints,
        inputs: usize,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Network> {
        let Self { recipe, number, mut training, mut held_out } = self;
        let random = &mut random::stream(seed, recipe.stream, &[number as u64]);
        let items: usize = training.iter().map(|example| example.items()).sum();
        let lists = |of: usize| (training.len() * of).div_ceil(items.max(1)).max(1);
        let (a_round, a_batch) = (lists(recipe.round_items), lists(recipe.batch_items));
        held_out.truncate(a_round);

        let mut network = Network::new(inputs, recipe.widths, random);
        let (mut adam, mut step) =
            (AveragedAdam::new(&mut network, constraints), Minibatch::default());
        let (mut least, mut best, mut best_round) =
            (step.loss(&network, &held_out), network.clone(), 0);
        for round in 1..=recipe.max_rounds {
            training.shuffle(random);
            for examples in training[..a_round.min(training.len())].chunks(a_batch) {
                observer.check()?;
                let gradient = step.gradient(&network, examples, round as usize);
                adam.step(&mut network.parameters, gradient);
            }
            let loss = step.loss(&adam.average, &held_out);
            if number == 0 {
                let (stage, epochs) = (recipe.stage.into(), recipe.max_rounds);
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
            } else if round >= best_round + recipe.patience {
                break;
            }
        }
        Ok(best)
    }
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
    fn fill(&mut self, network: &Network, examples: &[&impl RankingExample]) {
        self.batch.clear();
        for input in 0..network.inputs {
            examples.iter().for_each(|example| example.append_input(input, &mut self.batch));
        }
    }

    /// The mean loss.
    fn loss(&mut self, network: &Network, examples: &[&impl RankingExample]) -> f32 {
        let (mut sum, mut weights) = (0.0, f64::MIN_POSITIVE);
        for &example in examples {
            self.fill(network, &[example]);
            let (loss, weight) = example.loss(network.forward(&self.batch, &mut self.activations));
            (sum, weights) = (sum + f64::from(loss), weights + f64::from(weight));
        }
        (sum / weights) as f32
    }

    fn gradient(
        &mut self,
        network: &Network,
        examples: &[&impl RankingExample],
        round: usize,
    ) -> &[f32] {
        self.fill(network, examples);
        let Self { batch, activations, grads, gradient } = self;
        let outputs = network.forward(batch, activations);
        grads.clear();
        for example in examples {
            let start = grads.len();
            grads.resize(start + example.items(), 0.0);
            example.add_grads(&outputs[start..grads.len()], round, &mut grads[start..]);
        }
        gradient.resize(network.parameters.len(), 0.0);
        network.backward(batch, activations, grads, gradient);
        gradient
    }
}
