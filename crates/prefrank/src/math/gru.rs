//! A gated recurrent unit (Cho et al. 2014) over many sequences at once, with its gradient.
//!
//! `r = σ(xW_r + hU_r + b_r)`, `z = σ(xW_z + hU_z + b_z)`, `c = tanh(xW_c + r∘hU_c + b_c)` and
//! `h' = h + z∘(c − h)`.

use faer::{Accum, MatRef};
use rand::RngExt;

use super::rows::{self, matrix, matrix_mut, product};
use crate::math::random::Stream;

#[derive(Clone, Debug)]
pub(crate) struct Gru {
    /// The length of inputs and states; whole cache lines.
    size: usize,
    /// `W`, `U` and `b`: rows that each hold the columns of `r`, `z` and `c`.
    pub parameters: Vec<f32>,
}

/// What a forward pass leaves for the backward one. Sequences end together, so with the longest
/// first, those under way at any step come first.
#[derive(Debug, Default)]
pub(crate) struct Pass {
    /// The sequences under way at each step.
    active: Vec<usize>,
    /// The first row of each step.
    starts: Vec<usize>,
    /// Step after step, a row for each sequence under way; then their gradients.
    inputs: Vec<f32>,
    earlier: Vec<f32>,
    /// `r`, `z` and `c`; then the gradients of `xW + b`.
    gates: Vec<f32>,
    /// `hU`; then its gradients.
    recurrent: Vec<f32>,
    /// Each sequence's state as it runs; then its gradient.
    states: Vec<f32>,
    /// The state after each input; for the backward pass, the loss's own gradient in it.
    pub outputs: Vec<f32>,
}

impl Pass {
    /// The sequence, and the place in it, of each row of the inputs.
    pub fn order(lengths: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let steps = (1..=lengths.first().copied().unwrap_or(0)).rev();
        steps.flat_map(|left| {
            lengths
                .iter()
                .enumerate()
                .map_while(move |(at, length)| Some((at, length.checked_sub(left)?)))
        })
    }

    /// The row of the input that is followed by `left` more in its sequence.
    pub fn row(&self, sequence: usize, left: usize) -> usize {
        self.starts[self.starts.len() - 1 - left] + sequence
    }

    /// After the backward pass, the inputs' gradients in [`Self::order`].
    pub fn input_gradients(&self) -> &[f32] {
        &self.inputs
    }
}

impl Gru {
    pub fn count(size: usize) -> usize {
        (2 * size + 1) * 3 * size
    }

    /// `None` unless there are as many parameters as the size takes.
    pub fn from_parameters(size: usize, parameters: Vec<f32>) -> Option<Self> {
        (parameters.len() == Self::count(size)).then_some(Self { size, parameters })
    }

    /// Starts near a decayed mean of the inputs, which is already a fair query.
    pub fn new(size: usize, stream: &mut Stream) -> Self {
        let spread = 0.3 / (size as f32).sqrt();
        let mut parameters: Vec<f32> =
            (0..Self::count(size)).map(|_| stream.random_range(-spread..spread)).collect();
        (0..size).for_each(|at| parameters[at * 3 * size + 2 * size + at] += 1.0);
        Self { size, parameters }
    }

    /// Runs sequences of `lengths`, which fall, from the state 0. `input` gives a sequence's vector
    /// at a place.
    pub fn forward<'a>(
        &self,
        lengths: &[usize],
        input: impl Fn(usize, usize) -> &'a [f32],
        pass: &mut Pass,
    ) {
        let (size, wide) = (self.size, 3 * self.size);
        let Pass { active, starts, inputs, earlier, gates, recurrent, states, outputs } = pass;
        let steps = (1..=lengths.first().copied().unwrap_or(0)).rev();
        *active = steps.map(|left| lengths.partition_point(|&length| length >= left)).collect();
        inputs.clear();
        Pass::order(lengths)
            .for_each(|(sequence, place)| inputs.extend(&input(sequence, place)[..size]));
        let total = inputs.len() / size;
        gates.resize(total * wide, 0.0);
        recurrent.resize(total * wide, 0.0);
        starts.clear();
        earlier.clear();
        outputs.clear();
        states.clear();
        states.resize(lengths.len() * size, 0.0);
        product(
            matrix_mut(gates, total, wide, wide),
            Accum::Replace,
            matrix(inputs, total, size, size),
            self.weights(0),
            1.0,
        );

        for &count in active.iter() {
            starts.push(earlier.len() / size);
            let start = earlier.len() / size * wide;
            earlier.extend(&states[..count * size]);
            let recurrent = &mut recurrent[start..][..count * wide];
            product(
                matrix_mut(recurrent, count, wide, wide),
                Accum::Replace,
                matrix(states, count, size, size),
                self.weights(1),
                1.0,
            );
            for ((gates, recurrent), state) in gates[start..]
                .chunks_mut(wide)
                .zip(recurrent.chunks(wide))
                .zip(states.chunks_mut(size))
            {
                rows::add_scaled(gates, 1.0, &self.parameters[2 * size * wide..]);
                let (switches, candidate) = gates.split_at_mut(2 * size);
                rows::add_scaled(switches, 1.0, recurrent);
                rows::sigmoid(switches);
                let (reset, update) = switches.split_at(size);
                // tanh x = 2σ(2x) − 1
                for ((candidate, reset), recurrent) in
                    candidate.iter_mut().zip(reset).zip(&recurrent[2 * size..])
                {
                    *candidate = 2.0 * (*candidate + reset * recurrent);
                }
                rows::sigmoid(candidate);
                for ((state, candidate), update) in state.iter_mut().zip(candidate).zip(update) {
                    *candidate = 2.0 * *candidate - 1.0;
                    *state += update * (*candidate - *state);
                }
            }
            outputs.extend(&states[..count * size]);
        }
    }

    /// From the gradients in `pass.outputs`, finds those of the inputs and of the parameters.
    pub fn backward(&self, pass: &mut Pass, gradient: &mut Vec<f32>) {
        let (size, wide) = (self.size, 3 * self.size);
        let Pass { active, starts, inputs, earlier, gates, recurrent, states, outputs } = pass;
        let total = inputs.len() / size;
        states.fill(0.0);
        for (&count, &start) in active.iter().zip(starts.iter()).rev() {
            rows::add_scaled(states, 1.0, &outputs[start * size..][..count * size]);
            let recurrent = &mut recurrent[start * wide..][..count * wide];
            let rows = gates[start * wide..].chunks_mut(wide).zip(recurrent.chunks_mut(wide));
            for ((gates, recurrent), (grads, earlier)) in
                rows.zip(states.chunks_mut(size).zip(earlier[start * size..].chunks(size)))
            {
                let (reset, rest) = gates.split_at_mut(size);
                let (update, candidate) = rest.split_at_mut(size);
                let (switches, through) = recurrent.split_at_mut(2 * size);
                let (candidate, through) = (&mut candidate[..size], &mut through[..size]);
                for at in 0..size {
                    let (r, z, c, grad) = (reset[at], update[at], candidate[at], grads[at]);
                    candidate[at] = grad * z * (1.0 - c * c);
                    update[at] = grad * (c - earlier[at]) * z * (1.0 - z);
                    reset[at] = candidate[at] * through[at] * r * (1.0 - r);
                    through[at] = candidate[at] * r;
                    grads[at] = grad * (1.0 - z);
                }
                switches.copy_from_slice(&gates[..2 * size]);
            }
            product(
                matrix_mut(states, count, size, size),
                Accum::Add,
                matrix(recurrent, count, wide, wide),
                self.weights(1).transpose(),
                1.0,
            );
        }

        gradient.clear();
        gradient.resize(self.parameters.len(), 0.0);
        let (of_weights, of_bias) = gradient.split_at_mut(2 * size * wide);
        for (target, (values, grads)) in
            of_weights.chunks_mut(size * wide).zip([(&*inputs, &*gates), (earlier, recurrent)])
        {
            let (values, grads) =
                (matrix(values, total, size, size), matrix(grads, total, wide, wide));
            product(
                matrix_mut(target, size, wide, wide),
                Accum::Add,
                values.transpose(),
                grads,
                1.0,
            );
        }
        gates.chunks(wide).for_each(|grads| rows::add_scaled(of_bias, 1.0, grads));
        product(
            matrix_mut(inputs, total, size, size),
            Accum::Replace,
            matrix(gates, total, wide, wide),
            self.weights(0).transpose(),
            1.0,
        );
    }

    /// `W` for 0 and `U` for 1.
    fn weights(&self, which: usize) -> MatRef<'_, f32> {
        let wide = 3 * self.size;
        matrix(&self.parameters[which * self.size * wide..], self.size, wide, wide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_agree_with_finite_differences() {
        let stream = &mut crate::math::random::stream(1, "test", &[]);
        let (lengths, mut gru) = ([3, 2, 2, 1], Gru::new(16, stream));
        gru.parameters
            .iter_mut()
            .for_each(|parameter| *parameter += stream.random_range(-0.3..0.3));
        let mut noise =
            |count| (0..count).map(|_| stream.random_range(-1.0..1.0)).collect::<Vec<f32>>();
        let (inputs, grads) = (noise(4 * 3 * 16), noise(8 * 16));
        let run = |gru: &Gru, inputs: &[f32]| {
            let mut pass = Pass::default();
            gru.forward(
                &lengths,
                |sequence, place| &inputs[(sequence * 3 + place) * 16..],
                &mut pass,
            );
            pass
        };
        let loss = |gru: &Gru, inputs: &[f32]| rows::dot(&run(gru, inputs).outputs, &grads);
        let (mut pass, mut gradient) = (run(&gru, &inputs), Vec::new());
        pass.outputs.copy_from_slice(&grads);
        gru.backward(&mut pass, &mut gradient);

        let check = |found: f32, nudged: &dyn Fn(f32) -> f32| {
            let expected = (nudged(0.02) - nudged(-0.02)) / 0.04;
            assert!((found - expected).abs() < 3e-3, "{found} {expected}");
        };
        for at in (0..gradient.len()).step_by(7) {
            check(gradient[at], &|by| {
                let mut gru = gru.clone();
                gru.parameters[at] += by;
                loss(&gru, &inputs)
            });
        }
        for ((sequence, place), found) in
            Pass::order(&lengths).zip(pass.input_gradients().chunks(16))
        {
            check(found[5], &|by| {
                let mut inputs = inputs.clone();
                inputs[(sequence * 3 + place) * 16 + 5] += by;
                loss(&gru, &inputs)
            });
        }
    }
}
