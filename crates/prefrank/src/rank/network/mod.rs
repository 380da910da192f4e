//! A small multilayer perceptron with a linear shortcut, and its gradient by hand.

mod adam;
mod monotone;
mod scaling;
mod trainer;

pub(super) use scaling::Scaling;
pub(super) use trainer::{Constraints, NetworkRecipe, NetworkTrainer, RankingExample};

use faer::{Accum, MatMut, MatRef};
use rand::RngExt;

use crate::Result;
use crate::math::random::Stream;
use crate::math::rows;
use crate::math::simd::vectorized;
use crate::store::Reader;

/// Parameters lie in one array: the shortcut, then each layer's matrix and biases.
#[derive(Clone, Debug)]
pub(super) struct Network {
    pub inputs: usize,
    /// The units of each layer; the last has one.
    pub widths: &'static [usize],
    pub parameters: Vec<f32>,
}

/// Each layer's output for a batch, one unit after another.
#[derive(Default)]
pub(super) struct Activations(Vec<Vec<f32>>);

#[derive(Clone, Copy)]
struct Layer {
    start: usize,
    inputs: usize,
    outputs: usize,
}

impl Layer {
    fn matrix(self) -> std::ops::Range<usize> {
        self.start..self.start + self.inputs * self.outputs
    }

    fn biases(self) -> std::ops::Range<usize> {
        self.matrix().end..self.matrix().end + self.outputs
    }
}

fn layers(mut inputs: usize, widths: &[usize]) -> impl Iterator<Item = Layer> {
    let mut start = inputs;
    widths.iter().map(move |&outputs| {
        let layer = Layer { start, inputs, outputs };
        (start, inputs) = (layer.biases().end, outputs);
        layer
    })
}

impl Network {
    /// A network that scores everything 0 until it is trained.
    pub fn new(inputs: usize, widths: &'static [usize], random: &mut Stream) -> Self {
        let mut parameters = vec![0.0; Self::size(inputs, widths)];
        for layer in layers(inputs, widths).take(widths.len() - 1) {
            let bound = (layer.inputs as f32).sqrt().recip();
            parameters[layer.matrix()].fill_with(|| random.random_range(-bound..bound));
        }
        Self { inputs, widths, parameters }
    }

    /// The network whose parameters a file has under `name`.
    pub fn read(
        file: &mut Reader,
        name: &str,
        inputs: usize,
        widths: &'static [usize],
    ) -> Result<Self> {
        Ok(Self { inputs, widths, parameters: file.array_of(name, Self::size(inputs, widths))? })
    }

    /// The number of parameters.
    fn size(inputs: usize, widths: &[usize]) -> usize {
        layers(inputs, widths).last().map_or(inputs, |layer| layer.biases().end)
    }

    /// The score of each row of `batch`, which holds one input after another.
    pub fn forward<'a>(&self, batch: &'a [f32], activations: &'a mut Activations) -> &'a [f32] {
        let rows = batch.len() / self.inputs;
        let mut below = batch;
        activations.0.resize_with(self.widths.len(), Vec::new);
        for (layer, output) in layers(self.inputs, self.widths).zip(&mut activations.0) {
            output.resize(rows * layer.outputs, 0.0);
            let weights = matrix(&self.parameters[layer.matrix()], layer.inputs);
            product(output, Accum::Replace, matrix(below, rows), weights);
            let (biases, least) =
                (&self.parameters[layer.biases()], if layer.outputs > 1 { 0.0 } else { f32::MIN });
            vectorized!(_ => for (units, bias) in output.chunks_mut(rows).zip(biases) {
                units.iter_mut().for_each(|unit| *unit = (*unit + bias).max(least));
            });
            if layer.outputs == 1 {
                add_product(
                    output,
                    matrix(batch, rows),
                    matrix(&self.parameters[..self.inputs], self.inputs),
                );
            }
            below = output;
        }
        below
    }

    /// The mean score of each row of `batch` under `networks`.
    pub fn mean(
        networks: &[Self],
        batch: &[f32],
        rows: usize,
        activations: &mut Activations,
    ) -> Vec<f32> {
        let mut scores = vec![0.0; rows];
        for network in networks {
            let outputs = scores.iter_mut().zip(network.forward(batch, activations));
            outputs.for_each(|(score, output)| *score += output / networks.len() as f32);
        }
        scores
    }

    /// Writes the gradient of a loss whose gradient in each score of the latest [`Self::forward`]
    /// is `grads`.
    pub fn backward(
        &self,
        batch: &[f32],
        activations: &Activations,
        grads: &[f32],
        gradient: &mut [f32],
    ) {
        let rows = grads.len();
        gradient.fill(0.0);
        add_product(
            &mut gradient[..self.inputs],
            matrix(batch, rows).transpose(),
            matrix(grads, rows),
        );
        let mut above = grads.to_vec();
        for (depth, layer) in
            Vec::from_iter(layers(self.inputs, self.widths)).into_iter().enumerate().rev()
        {
            let below = depth.checked_sub(1).map_or(batch, |below| &activations.0[below]);
            add_product(
                &mut gradient[layer.matrix()],
                matrix(below, rows).transpose(),
                matrix(&above, rows),
            );
            add_product(
                &mut gradient[layer.biases()],
                matrix(&above, rows).transpose(),
                matrix(&vec![1.0; rows], rows),
            );
            if depth > 0 {
                let mut passed = vec![0.0; below.len()];
                let weights = matrix(&self.parameters[layer.matrix()], layer.inputs);
                product(&mut passed, Accum::Replace, matrix(&above, rows), weights.transpose());
                vectorized!(_ => for (grad, &unit) in passed.iter_mut().zip(below) {
                    *grad = if unit > 0.0 { *grad } else { 0.0 };
                });
                above = passed;
            }
        }
    }
}

fn matrix(values: &[f32], rows: usize) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows)
}

fn add_product(sum: &mut [f32], left: MatRef<f32>, right: MatRef<f32>) {
    product(sum, Accum::Add, left, right);
}

fn product(target: &mut [f32], how: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    let target = MatMut::from_column_major_slice_mut(target, left.nrows(), right.ncols());
    rows::product(target, how, left, right, 1.0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let random = &mut crate::math::random::stream(1, "test", &[]);
        let mut network = Network::new(5, &[64, 32, 1], random);
        network.parameters.fill_with(|| random.random_range(-0.4..0.4));
        let batch: Vec<f32> = (0..5 * 3).map(|_| random.random_range(-1.0..1.0)).collect();
        let grads = [0.5, -1.0, 2.0];
        let loss = |network: &Network| -> f32 {
            let activations = &mut Activations::default();
            network
                .forward(&batch, activations)
                .iter()
                .zip(grads)
                .map(|(score, grad)| score * grad)
                .sum()
        };
        let (mut activations, mut gradient) = (Activations::default(), network.parameters.clone());
        network.forward(&batch, &mut activations);
        network.backward(&batch, &activations, &grads, &mut gradient);
        let agrees = |&(at, grad): &(usize, &f32)| {
            let nudged = |by: f32| {
                let mut network = network.clone();
                network.parameters[at] += by;
                loss(&network)
            };
            // One side is enough: the other may lie across a kink.
            let sides = [1e-3, -1e-3].map(|by| (nudged(by) - nudged(0.0)) / by);
            sides.iter().any(|side| (side - grad).abs() < 5e-3)
        };
        assert_eq!(gradient.iter().enumerate().filter(agrees).count(), gradient.len());
        assert!(gradient.iter().filter(|grad| grad.abs() > 0.05).count() > 500);
    }
}
