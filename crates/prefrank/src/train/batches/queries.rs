//! Making a group's queries on the tape, and carrying their gradients back.

use super::dropout::{blank, unblank};
use super::group::Step;
use super::recurrent::Readings;
use super::tape::Tape;
use crate::feature::Term;
use crate::math::rows;
use crate::random::Stream;
use crate::sample::Example;

/// Working memory.
#[derive(Default)]
pub(super) struct Queries {
    /// The terms that the latest example's query sums.
    summed: Vec<Term>,
    readings: Readings,
}

impl Queries {
    /// Returns the examples that have a query; it is in the slot of the same number.
    pub fn forward<'e>(
        &mut self,
        step: Step,
        mut examples: Vec<Example<'e>>,
        tape: &mut Tape,
        stream: &mut Stream,
    ) -> Vec<Example<'e>> {
        let (Step { encoder, table, gru, .. }, Self { summed, readings }) = (step, self);
        let (embedding, dropout) = (encoder.embedding, encoder.embedding.encoding.dropout());
        let mut pasts = Vec::new();
        examples.retain(|example| {
            summed.clear();
            let past = encoder.query_terms(example, stream, summed);
            // The first event of a history has nothing to be predicted from.
            let has_query = summed.len() + past.len() > 0;
            if has_query {
                tape.plan(table, summed.iter().copied(), embedding.lambdas.user);
                pasts.extend(gru.map(|_| past));
            }
            has_query
        });
        tape.fill(table, |_| None);
        if let Some(gru) = gru {
            readings.forward((step, gru), &pasts, tape, stream);
        }
        for slot in 0..examples.len() {
            tape.finish(slot, |query| {
                if let Some(state) = gru.and_then(|_| readings.state(slot, embedding.padded())) {
                    rows::add_scaled(query, 1.0, state);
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
        examples
    }

    /// From the gradients of the first `count` slots as they were before scaling to length 1.
    pub fn backward(&mut self, Step { encoder, gru, .. }: Step, count: usize, tape: &mut Tape) {
        (0..count).for_each(|slot| unblank(tape.slot(slot), encoder.embedding));
        if let Some(gru) = gru {
            self.readings.backward(gru, encoder.embedding, tape);
        }
    }
}
