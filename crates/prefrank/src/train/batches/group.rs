//! The gradient of one group of examples, which share their negatives where the loss allows it.

use faer::Accum;

use super::encoder::Encoder;
use super::queries::QueryBuilder;
use super::resample::Resampler;
use super::tape::{Gradient, Tape};
use crate::math::random::Stream;
use crate::math::rows::{self, matrix, matrix_mut, product};
use crate::math::{Gru, Item, LANES, Lane, Table};
use crate::train::negative_batch::{NegativeBatch, NegativeSampling};
use crate::train::sample::{ExampleScorer, TrainingExample};

/// What every group of a step reads.
#[derive(Clone, Copy)]
pub(super) struct BatchContext<'a> {
    pub encoder: &'a Encoder<'a>,
    pub sampling: &'a NegativeSampling,
    pub table: &'a Table,
    pub gru: Option<&'a Gru>,
    /// Decides which items go without their id.
    pub key: u64,
    /// Gradients are sorted into runs of this many rows.
    pub shard_rows: usize,
}

/// One thread's working memory, which stays in its cache from group to group.
#[derive(Default)]
pub(super) struct Workspace {
    tape: Tape,
    queries: QueryBuilder,
    negative_batch: NegativeBatch,
    scores: Vec<Lane>,
    resampler: Resampler,
    /// Slots of a query and an item, and the gradient in their dot product.
    grads: Vec<(usize, usize, f32)>,
}

impl Workspace {
    /// Writes the gradient of `examples` over `gradient`.
    pub fn learn(
        &mut self,
        step: BatchContext,
        examples: Vec<TrainingExample>,
        stream: &mut Stream,
        gradient: &mut Gradient,
    ) {
        let BatchContext { encoder, sampling, table, .. } = step;
        let (stride, scale) = (table.stride(), encoder.scale());
        std::mem::swap(gradient, &mut self.tape.gradient);
        self.tape.clear(stride);
        let examples = self.queries.forward(step, examples, &mut self.tape, stream);
        let (queries, shared, first_shared) = (examples.len(), sampling.shared, self.tape.len());
        self.negative_batch.begin_group(sampling, stream);
        for &item in &self.negative_batch.shared {
            self.tape.plan(
                table,
                encoder.item_terms(item, Some(step.key)),
                encoder.embedding.lambdas.negative,
            );
        }
        self.fill_items(step);

        let row = sampling.lanes() * LANES;
        self.scores.resize(queries * sampling.lanes(), Lane::default());
        let (values, _) = self.tape.split();
        let scores = matrix_mut(bytemuck::cast_slice_mut(&mut self.scores), queries, shared, row);
        let negatives = matrix(&values[first_shared * stride..], shared, stride, stride);
        product(
            scores,
            Accum::Replace,
            matrix(values, queries, stride, stride),
            negatives.transpose(),
            scale,
        );

        self.apply_loss(step, &examples, first_shared, stream);
        if sampling.resamples.is_none() {
            self.add_shared_grads(step, queries, first_shared);
        }
        self.tape.unnormalize();
        self.queries.backward(step, queries, &mut self.tape);
        self.tape.route(table.len(), step.shard_rows);
        std::mem::swap(gradient, &mut self.tape.gradient);
    }

    /// Carries the gradient in every shared negative's score to it and to the first so many slots,
    /// which are the `queries`.
    fn add_shared_grads(
        &mut self,
        BatchContext { encoder, sampling, table, .. }: BatchContext,
        queries: usize,
        first_shared: usize,
    ) {
        let (stride, scale, shared, row) =
            (table.stride(), encoder.scale(), sampling.shared, sampling.lanes() * LANES);
        let first_shared = first_shared * stride;
        let grads = matrix(bytemuck::cast_slice(&self.scores), queries, shared, row);
        let (values, gradients) = self.tape.split();
        let (of_queries, of_negatives) = gradients.split_at_mut(first_shared);
        let negatives = matrix(&values[first_shared..], shared, stride, stride);
        product(
            matrix_mut(of_queries, queries, stride, stride),
            Accum::Add,
            grads,
            negatives,
            scale,
        );
        let values = matrix(values, queries, stride, stride);
        product(
            matrix_mut(of_negatives, shared, stride, stride),
            Accum::Add,
            grads.transpose(),
            values,
            scale,
        );
    }

    fn apply_loss(
        &mut self,
        step: BatchContext,
        examples: &[TrainingExample],
        first_shared: usize,
        stream: &mut Stream,
    ) {
        let BatchContext { encoder, sampling, table, .. } = step;
        let lambdas = encoder.embedding.lambdas;
        let mut vector = vec![0.0; table.stride()];
        self.grads.clear();
        let mut drawn = Vec::new();
        if let Some(count) = sampling.resamples {
            self.resampler.begin_group(count, examples.len(), sampling.lanes(), stream);
        }
        for ((query, example), row) in
            examples.iter().enumerate().zip(self.scores.chunks_mut(sampling.lanes()))
        {
            if let Some(later) = examples.get(query + 4) {
                rows::prefetch_row(table.row(encoder.row(later.item) as usize));
                rows::prefetch_row(
                    &later.history.liked[..later.history.liked.len().min(4 * LANES)],
                );
            }
            let mut view = FromQuery { step, query: self.tape.value(query), vector: &mut vector };
            let loss =
                self.negative_batch.loss_and_grads(sampling, example, &mut view, row, stream);
            self.tape.gradient.loss.add(loss);
            if sampling.resamples.is_some() {
                self.resampler.draw(query, row, sampling.shared, &mut drawn);
                self.grads.extend(
                    drawn.iter().map(|&(place, grad)| {
                        (query, first_shared + place, grad * encoder.scale())
                    }),
                );
            }
            for (item, grad) in self.negative_batch.grads() {
                let lambda = if item == example.item { lambdas.positive } else { lambdas.negative };
                let slot = self.tape.plan(table, encoder.item_terms(item, Some(step.key)), lambda);
                self.grads.push((query, slot, grad * encoder.scale()));
            }
        }
        self.fill_items(step);
        self.tape.add_grads(&self.grads);
    }

    fn fill_items(&mut self, BatchContext { encoder, table, .. }: BatchContext) {
        let normalize = |vector: &mut [f32]| {
            if encoder.items_are_rows() { 1.0 } else { rows::normalize(vector) }
        };
        self.tape.fill(table, |vector| encoder.is_cosine().then(|| normalize(vector)));
    }
}

struct FromQuery<'a> {
    step: BatchContext<'a>,
    query: &'a [f32],
    /// Room for an item's vector.
    vector: &'a mut [f32],
}

impl ExampleScorer for FromQuery<'_> {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        let BatchContext { encoder, table, key, .. } = self.step;
        let (row, scale) = (|item| table.row(encoder.row(item) as usize), encoder.scale());
        if encoder.items_are_rows() {
            return rows::dots(self.query, items.iter().map(|&item| row(item)), scale, scores);
        }
        scores.extend(items.iter().map(|&item| {
            encoder.item_vector(table, item, Some(key), self.vector);
            scale * rows::dot(self.query, self.vector)
        }));
    }

    fn query(&self) -> &[f32] {
        self.query
    }
}
