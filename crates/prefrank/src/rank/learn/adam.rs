use crate::rank::network::Network;

const RATE: f32 = 0.003;
const DECAY: f32 = 0.03;
/// The average looks back over at most about this many steps.
const WINDOW: f32 = 500.0;

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019), and a running average of its
/// iterates, which stands in for a falling rate when the number of steps is not known.
pub(super) struct Adam {
    moments: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
    pub average: Network,
}

impl Adam {
    pub fn new(network: &Network) -> Self {
        let zeros = vec![0.0; network.parameters.len()];
        Self { moments: zeros.clone(), squares: zeros, steps: 0, average: network.clone() }
    }

    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        self.steps += 1;
        let rate = RATE * (1.0 - 0.99f32.powi(self.steps)).sqrt() / (1.0 - 0.9f32.powi(self.steps));
        let blend = (4.0 / (3 + self.steps) as f32).max(1.0 / WINDOW);
        let state =
            self.moments.iter_mut().zip(&mut self.squares).zip(&mut self.average.parameters);
        for ((parameter, slope), ((moment, square), average)) in
            parameters.iter_mut().zip(gradient).zip(state)
        {
            // The tiny terms keep an idle unit's state from sinking into slow subnormal numbers.
            *moment += 0.1 * (slope - *moment) + 1e-15;
            *square += 0.01 * (slope * slope - *square) + 1e-12;
            *parameter -= rate * *moment / square.sqrt() + RATE * DECAY * *parameter;
            *average += blend * (*parameter - *average);
        }
    }
}
