//! The recurrent unit's states for a group of examples. A user's successive positives share one
//! reading of their history, and each takes the state from just before itself.

use std::cmp::Reverse;
use std::ops::Range;

use super::dropout::{apply_dropout, dropout_backward};
use super::group::BatchContext;
use super::tape::Tape;
use crate::data::feature::Term;
use crate::data::interactions::{Interaction, MAX_RECENT};
use crate::math::random::Stream;
use crate::math::{Gru, Pass, rows};
use crate::train::recipe::Embedding;

/// How many successive positives stay together when an epoch is shuffled.
pub(super) const RUN: usize = 8;

/// Working memory.
#[derive(Default)]
pub(super) struct GruBatch {
    /// Falling.
    lengths: Vec<usize>,
    /// The slot of each reading's first input.
    starts: Vec<usize>,
    /// Each example's row in the pass, unless it has no past.
    rows: Vec<Option<usize>>,
    pass: Pass,
}

impl GruBatch {
    /// `pasts` hold all that came before each example.
    pub fn forward(
        &mut self,
        (BatchContext { encoder, table, .. }, gru): (BatchContext, &Gru),
        pasts: &[&[Interaction]],
        tape: &mut Tape,
        stream: &mut Stream,
    ) {
        let (mut runs, embedding) = (runs(pasts), encoder.embedding);
        runs.sort_by_key(|run| Reverse(pasts[run.end - 1].len()));
        self.lengths.clear();
        self.starts.clear();
        for longest in runs.iter().map(|run| pasts[run.end - 1]) {
            let read = &longest[longest.len().saturating_sub(MAX_RECENT)..];
            self.lengths.push(read.len());
            self.starts.push(tape.len());
            for event in read {
                tape.plan(table, [Term { row: encoder.row(event.item), weight: 1.0 }], 0.0);
            }
        }
        tape.fill(table, |input| {
            input[embedding.factors..].fill(0.0);
            apply_dropout(input, embedding.encoding.dropout(), stream);
            None
        });
        let input = |sequence: usize, place| tape.value(self.starts[sequence] + place);
        gru.forward(&self.lengths, input, &mut self.pass);

        self.rows.clear();
        self.rows.resize(pasts.len(), None);
        for (sequence, run) in runs.into_iter().enumerate() {
            let longest = pasts[run.end - 1].len();
            run.for_each(|at| {
                self.rows[at] = Some(self.pass.row(sequence, longest - pasts[at].len()))
            });
        }
    }

    pub fn state(&self, example: usize, size: usize) -> Option<&[f32]> {
        Some(&self.pass.outputs[self.rows[example]? * size..][..size])
    }

    /// From the gradients in the examples' slots.
    pub fn backward(&mut self, gru: &Gru, embedding: Embedding, tape: &mut Tape) {
        let size = embedding.padded();
        self.pass.outputs.fill(0.0);
        for (slot, row) in self.rows.iter().enumerate().filter_map(|(at, row)| Some((at, (*row)?)))
        {
            let output = &mut self.pass.outputs[row * size..][..size];
            rows::add_scaled(output, 1.0, tape.gradient.slot(slot));
        }
        gru.backward(&mut self.pass, &mut tape.gradient.dense);
        let inputs = Pass::order(&self.lengths).zip(self.pass.input_gradients().chunks(size));
        for ((sequence, place), grads) in inputs {
            let slot = self.starts[sequence] + place;
            tape.slot(slot).1[..size].copy_from_slice(grads);
            dropout_backward(tape.slot(slot), embedding);
        }
    }
}

/// The stretches of examples whose pasts are one history at rising lengths. Within one they differ
/// so little that each example is read at least half of what it would be alone.
fn runs(pasts: &[&[Interaction]]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, past) in pasts.iter().enumerate().filter(|(_, past)| !past.is_empty()) {
        let goes_on = |run: &&mut Range<usize>| {
            let (first, last) = (pasts[run.start], pasts[at - 1]);
            run.end == at
                && std::ptr::eq(first.as_ptr(), past.as_ptr())
                && (last.len()..=first.len() + MAX_RECENT / 2).contains(&past.len())
        };
        match runs.last_mut().filter(goes_on) {
            Some(run) => run.end += 1,
            None => runs.push(at..at + 1),
        }
    }
    runs
}
