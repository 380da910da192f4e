//! Bounds on the weights under which a network's output follows some inputs in one direction.
//!
//! A quarter of the hidden units rise with those inputs, a quarter fall, and the rest do not read
//! them. A ReLU keeps a direction, so it is enough to fix each weight's sign.

use super::layers;

/// The least and the greatest value of each parameter. `directions` is 1 or -1 for such an input,
/// and 0 for any other.
pub(super) fn bounds(directions: &[f32], widths: &[usize]) -> Vec<(f32, f32)> {
    const FREE: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);
    let between = |from: f32, to: f32| match from * to {
        _ if from == 0.0 => FREE,
        0.0 => (0.0, 0.0),
        sign if sign > 0.0 => (0.0, f32::INFINITY),
        _ => (f32::NEG_INFINITY, 0.0),
    };
    let mut bounds: Vec<_> = directions.iter().map(|&from| between(from, 1.0)).collect();
    let mut below = directions.to_vec();
    for layer in layers(directions.len(), widths) {
        let units: Vec<f32> =
            [1.0, -1.0, 0.0, 0.0].into_iter().cycle().take(layer.outputs).collect();
        bounds
            .extend(units.iter().flat_map(|&to| below.iter().map(move |&from| between(from, to))));
        bounds.extend(std::iter::repeat_n(FREE, layer.outputs));
        below = units;
    }
    bounds
}
