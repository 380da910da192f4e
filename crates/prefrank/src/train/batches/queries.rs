//! Making a group's queries on the tape, and carrying their gradients back.

use super::dropout::{apply_dropout, dropout_backward};
use super::group::BatchContext;
use super::recurrent::GruBatch;
use super::tape::Tape;
use crate::data::feature::Term;
use crate::math::random::Stream;
use crate::math::rows;
use crate::train::sample::TrainingExample;

/// Working memory.
#[derive(Default)]
pub(super) struct QueryBuilder {
    /// The terms that the latest example's query sums.
    summed: Vec<Term>,
    gru_batch: GruBatch,
}

impl QueryBuilder {
    /// Returns the examples that have a query; it is in the slot of the same number.
    pub fn forward<'e>(
        &mut self,
        step: BatchContext,
        mut examples: Vec<TrainingExample<'e>>,
        tape: &mut Tape,
        stream: &mut Stream,
    ) -> Vec<TrainingExample<'e>> {
        let (BatchContext { encoder, table, gru, .. }, Self { summed, gru_batch }) = (step, self);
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
            gru_batch.forward((step, gru), &pasts, tape, stream);
        }
        for slot in 0..examples.len() {
            tape.finish(slot, |query| {
                if let Some(state) = gru.and_then(|_| gru_batch.state(slot, embedding.padded())) {
                    rows::add_scaled(query, 1.0, state);
                }
                query[embedding.factors..].fill(0.0);
                apply_dropout(query, dropout, stream);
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
    pub fn backward(
        &mut self,
        BatchContext { encoder, gru, .. }: BatchContext,
        count: usize,
        tape: &mut Tape,
    ) {
        (0..count).for_each(|slot| dropout_backward(tape.slot(slot), encoder.embedding));
        if let Some(gru) = gru {
            self.gru_batch.backward(gru, encoder.embedding, tape);
        }
    }
}
