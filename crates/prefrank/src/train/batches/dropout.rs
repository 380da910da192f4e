use rand::Rng;

use crate::math::random::Stream;
use crate::train::recipe::Embedding;

/// Zeroes a `share` of the values, and scales up the rest.
pub(super) fn apply_dropout(values: &mut [f32], share: f32, stream: &mut Stream) {
    let (below, kept) = ((share * 256.0) as u8, (1.0 - share).recip());
    for values in values.as_chunks_mut::<8>().0.iter_mut().take_while(|_| share > 0.0) {
        for (value, draw) in values.iter_mut().zip(stream.next_u64().to_le_bytes()) {
            *value *= f32::from(draw >= below) * kept;
        }
    }
}

/// Carries the gradient of a value back through [`apply_dropout`], and clears it past the factors.
pub(super) fn dropout_backward((value, gradient): (&[f32], &mut [f32]), embedding: Embedding) {
    gradient[embedding.factors..].fill(0.0);
    let share = embedding.encoding.dropout();
    if share > 0.0 {
        let kept = (1.0 - share).recip();
        let grads = gradient.iter_mut().zip(value);
        grads.for_each(|(grad, &value)| *grad *= if value == 0.0 { 0.0 } else { kept });
    }
}
