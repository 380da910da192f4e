//! The gradient of one group of examples, which share their negatives where the loss allows it.

use faer::Accum;

use super::encoder::Encoder;
use super::queries::Queries;
use super::tape::{Gradient, Tape};
use crate::math::rows::{self, matrix, matrix_mut, product};
use crate::math::{Gru, LANES, Lane, Table};
use crate::number::Item;
use crate::random::Stream;
use crate::sample::{Example, View};
use crate::train::contest::{Contest, Rules};

/// What every group of a step reads.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub encoder: &'a Encoder<'a>,
    pub rules: &'a Rules,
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
    queries: Queries,
    contest: Contest,
    scores: Vec<Lane>,
    /// Slots of a query and an item, and the slope in their dot product.
    slopes: Vec<(usize, usize, f32)>,
}

impl Workspace {
    /// Writes the gradient of `examples` over `gradient`.
    pub fn learn(
        &mut self,
        step: Step,
        examples: Vec<Example>,
        stream: &mut Stream,
        gradient: &mut Gradient,
    ) {
        let Step { encoder, rules, table, .. } = step;
        let (stride, scale) = (table.stride(), encoder.scale());
        std::mem::swap(gradient, &mut self.tape.gradient);
        self.tape.clear(stride);
        let examples = self.queries.forward(step, examples, &mut self.tape, stream);
        let (queries, shared, first_shared) =
            (examples.len(), rules.shared, self.tape.len() * stride);
        self.contest.begin_group(rules, stream);
        for &item in &self.contest.shared {
            self.tape.plan(
                table,
                encoder.item_terms(item, Some(step.key)),
                encoder.embedding.lambdas.negative,
            );
        }
        self.fill_items(step);

        let row = rules.lanes() * LANES;
        self.scores.resize(queries * rules.lanes(), Lane::default());
        let (values, _) = self.tape.split();
        let scores = matrix_mut(bytemuck::cast_slice_mut(&mut self.scores), queries, shared, row);
        let negatives = matrix(&values[first_shared..], shared, stride, stride);
        product(
            scores,
            Accum::Replace,
            matrix(values, queries, stride, stride),
            negatives.transpose(),
            scale,
        );

        self.hold_contests(step, &examples, stream);

        let slopes = matrix(bytemuck::cast_slice(&self.scores), queries, shared, row);
        let (values, gradients) = self.tape.split();
        let (of_queries, of_negatives) = gradients.split_at_mut(first_shared);
        let negatives = matrix(&values[first_shared..], shared, stride, stride);
        product(
            matrix_mut(of_queries, queries, stride, stride),
            Accum::Add,
            slopes,
            negatives,
            scale,
        );
        let values = matrix(values, queries, stride, stride);
        product(
            matrix_mut(of_negatives, shared, stride, stride),
            Accum::Add,
            slopes.transpose(),
            values,
            scale,
        );

        self.tape.unnormalize();
        self.queries.backward(step, queries, &mut self.tape);
        self.tape.route(table.len(), step.shard_rows);
        std::mem::swap(gradient, &mut self.tape.gradient);
    }

    fn hold_contests(&mut self, step: Step, examples: &[Example], stream: &mut Stream) {
        let Step { encoder, rules, table, .. } = step;
        let lambdas = encoder.embedding.lambdas;
        let mut vector = vec![0.0; table.stride()];
        self.slopes.clear();
        for ((query, example), row) in
            examples.iter().enumerate().zip(self.scores.chunks_mut(rules.lanes()))
        {
            if let Some(later) = examples.get(query + 4) {
                rows::fetch(table.row(encoder.row(later.item) as usize));
                rows::fetch(&later.history.liked[..later.history.liked.len().min(4 * LANES)]);
            }
            let mut view = FromQuery { step, query: self.tape.value(query), vector: &mut vector };
            let loss = self.contest.hold(rules, example, &mut view, row, stream);
            self.tape.gradient.loss.add(loss);
            for (item, slope) in self.contest.slopes() {
                let lambda = if item == example.item { lambdas.positive } else { lambdas.negative };
                let slot = self.tape.plan(table, encoder.item_terms(item, Some(step.key)), lambda);
                self.slopes.push((query, slot, slope * encoder.scale()));
            }
        }
        self.fill_items(step);
        self.slopes
            .iter()
            .for_each(|&(query, item, slope)| self.tape.add_slope(query, item, slope));
    }

    fn fill_items(&mut self, Step { encoder, table, .. }: Step) {
        let normalize = |vector: &mut [f32]| {
            if encoder.items_are_rows() { 1.0 } else { rows::normalize(vector) }
        };
        self.tape.fill(table, |vector| encoder.is_cosine().then(|| normalize(vector)));
    }
}

struct FromQuery<'a> {
    step: Step<'a>,
    query: &'a [f32],
    /// Room for an item's vector.
    vector: &'a mut [f32],
}

impl View for FromQuery<'_> {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        let Step { encoder, table, key, .. } = self.step;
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
