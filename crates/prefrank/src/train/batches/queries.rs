//! Making a group's queries on the tape, and carrying their gradients back.

use std::cmp::Reverse;

use rand::Rng;

use super::group::Step;
use super::tape::Tape;
use crate::feature::Term;
use crate::math::{Jagged, Pass, rows};
use crate::random::Stream;
use crate::sample::Example;

/// Working memory.
#[derive(Default)]
pub(super) struct Queries {
    /// The terms that each example's query sums.
    summed: Jagged<Term>,
    /// The rows that each example's query runs the recurrent unit over, the oldest first.
    sequences: Jagged<Term>,
    lengths: Vec<usize>,
    /// The slot of each sequence's first input.
    starts: Vec<usize>,
    pass: Pass,
}

impl Queries {
    /// Returns the examples that have a query; it is in the slot of the same number.
    pub fn forward<'e>(
        &mut self,
        step: Step,
        examples: Vec<Example<'e>>,
        tape: &mut Tape,
        stream: &mut Stream,
    ) -> Vec<Example<'e>> {
        let Step { encoder, table, gru, .. } = step;
        let Self { summed, sequences, lengths, starts, pass } = self;
        let (embedding, dropout) = (encoder.embedding, encoder.embedding.encoding.dropout());
        summed.clear();
        sequences.clear();
        examples.iter().for_each(|example| encoder.query_terms(example, stream, summed, sequences));
        // The first event of a history has nothing to be predicted from.
        let mut order: Vec<usize> = (0..examples.len())
            .filter(|&at| summed.row(at).len() + sequences.row(at).len() > 0)
            .collect();
        order.sort_by_key(|&at| Reverse(sequences.row(at).len()));

        for &at in &order {
            tape.plan(table, summed.row(at).iter().copied(), embedding.lambdas.user);
        }
        tape.fill(table, |_| None);
        if let Some(gru) = gru {
            lengths.clear();
            starts.clear();
            for inputs in order.iter().map(|&at| sequences.row(at)) {
                lengths.push(inputs.len());
                starts.push(tape.len());
                inputs.iter().for_each(|&input| _ = tape.plan(table, [input], 0.0));
            }
            tape.fill(table, |input| {
                input[embedding.factors..].fill(0.0);
                blank(input, dropout, stream);
                None
            });
            gru.forward(lengths, |sequence, place| tape.value(starts[sequence] + place), pass);
        }
        for slot in 0..order.len() {
            tape.finish(slot, |query| {
                if gru.is_some() {
                    rows::add_scaled(
                        query,
                        1.0,
                        &pass.states[slot * embedding.padded()..][..embedding.padded()],
                    );
                }
                query[embedding.factors..].fill(0.0);
                blank(query, dropout, stream);
                if encoder.is_cosine() {
                    return Some(rows::normalize(query));
                }
                // This meets the items' bias column.
                query[embedding.factors] = 1.0;
                None
            });
        }
        order.into_iter().map(|at| examples[at]).collect()
    }

    /// From the gradients of the first `count` slots as they were before scaling to length 1.
    pub fn backward(&mut self, Step { encoder, gru, .. }: Step, count: usize, tape: &mut Tape) {
        let (factors, size) = (encoder.embedding.factors, encoder.embedding.padded());
        let dropout = encoder.embedding.encoding.dropout();
        let unblank = |(value, gradient): (&[f32], &mut [f32])| {
            gradient[factors..].fill(0.0);
            if dropout > 0.0 {
                let kept = (1.0 - dropout).recip();
                gradient
                    .iter_mut()
                    .zip(value)
                    .for_each(|(slope, &value)| *slope *= if value == 0.0 { 0.0 } else { kept });
            }
        };
        (0..count).for_each(|slot| unblank(tape.slot(slot)));
        let Some(gru) = gru else { return };
        for (slot, state) in self.pass.states.chunks_mut(size).enumerate() {
            state.copy_from_slice(&tape.gradient.slot(slot)[..size]);
        }
        gru.backward(&mut self.pass, &mut tape.gradient.dense);
        for ((sequence, place), slopes) in
            Pass::order(&self.lengths).zip(self.pass.input_gradients().chunks(size))
        {
            let slot = self.starts[sequence] + place;
            tape.slot(slot).1[..size].copy_from_slice(slopes);
            unblank(tape.slot(slot));
        }
    }
}

/// Dropout: zeroes a `share` of the values, and scales up the rest.
fn blank(values: &mut [f32], share: f32, stream: &mut Stream) {
    let (below, kept) = ((share * 256.0) as u8, (1.0 - share).recip());
    for values in values.as_chunks_mut::<8>().0.iter_mut().take_while(|_| share > 0.0) {
        for (value, draw) in values.iter_mut().zip(stream.next_u64().to_le_bytes()) {
            *value *= f32::from(draw >= below) * kept;
        }
    }
}
