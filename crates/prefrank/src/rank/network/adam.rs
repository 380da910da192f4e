use super::{Constraints, Network, monotone};
use crate::math::Adam;

const RATE: f32 = 0.003;

/// The average looks back over at most about this many steps.
const WINDOW: f32 = 500.0;

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019), and a running average of its
/// iterates, which stands in for a falling rate when the number of steps is not known.
pub(super) struct AveragedAdam {
    adam: Adam,
    decay: f32,
    /// Beside the parameters, or empty.
    bounds: Vec<(f32, f32)>,
    pub average: Network,
}

impl AveragedAdam {
    /// Brings `network` within the constraints.
    pub fn new(network: &mut Network, &Constraints { decay, directions }: &Constraints) -> Self {
        let is_bound = directions.iter().any(|&direction| direction != 0.0);
        let bounds =
            if is_bound { monotone::bounds(directions, network.widths) } else { Vec::new() };
        clamp(&mut network.parameters, &bounds);
        Self { decay, bounds, adam: Adam::new(network.parameters.len()), average: network.clone() }
    }

    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        parameters.iter_mut().for_each(|parameter| *parameter -= RATE * self.decay * *parameter);
        self.adam.step(parameters, gradient, RATE);
        clamp(parameters, &self.bounds);
        let blend = (4.0 / (3 + self.adam.steps) as f32).max(1.0 / WINDOW);
        for (average, parameter) in self.average.parameters.iter_mut().zip(parameters) {
            *average += blend * (*parameter - *average);
        }
    }
}

fn clamp(parameters: &mut [f32], bounds: &[(f32, f32)]) {
    parameters
        .iter_mut()
        .zip(bounds)
        .for_each(|(parameter, &(least, most))| *parameter = parameter.clamp(least, most));
}
