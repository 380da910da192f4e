use crate::math::Adam;
use crate::rank::network::Network;

const RATE: f32 = 0.003;
const DECAY: f32 = 0.03;
/// The average looks back over at most about this many steps.
const WINDOW: f32 = 500.0;

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019), and a running average of its
/// iterates, which stands in for a falling rate when the number of steps is not known.
pub(super) struct AveragedAdam {
    adam: Adam,
    pub average: Network,
}

impl AveragedAdam {
    pub fn new(network: &Network) -> Self {
        Self { adam: Adam::new(network.parameters.len()), average: network.clone() }
    }

    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        parameters.iter_mut().for_each(|parameter| *parameter -= RATE * DECAY * *parameter);
        self.adam.step(parameters, gradient, RATE);
        let blend = (4.0 / (3 + self.adam.steps) as f32).max(1.0 / WINDOW);
        for (average, parameter) in self.average.parameters.iter_mut().zip(parameters) {
            *average += blend * (*parameter - *average);
        }
    }
}
