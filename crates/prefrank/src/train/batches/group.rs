//! The gradient of one group of examples, which share their negatives where the loss allows it.

use faer::Accum;
use rand::Rng;

use super::encoder::Encoder;
use super::tape::{Push, Tape};
use crate::index::Item;
use crate::math::rows::{self, matrix, matrix_mut, product};
use crate::math::{Jagged, LANES, Lane, Table};
use crate::random::Stream;
use crate::sample::{Example, View};
use crate::settings::{Embedding, Encoding};
use crate::train::MeanLoss;
use crate::train::contest::{Contest, Rules};

/// What every group of a step reads.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub encoder: &'a Encoder<'a>,
    pub rules: &'a Rules,
    pub table: &'a Table,
    /// Decides which items go without their id.
    pub key: u64,
    /// Gradients are sorted into runs of this many rows.
    pub shard_rows: usize,
}

/// A group's working memory, and its result.
#[derive(Default)]
pub(super) struct Group {
    /// The queries, then the shared negatives, then the other items.
    pub tape: Tape,
    /// By shard.
    pub pushes: Jagged<Push>,
    pub loss: MeanLoss,
    contest: Contest,
    scores: Vec<Lane>,
    /// Slots of a query and an item, and the slope in their dot product.
    slopes: Vec<(usize, usize, f32)>,
}

impl Group {
    pub fn learn<'e>(
        &mut self,
        step: Step,
        examples: impl Iterator<Item = Example<'e>>,
        stream: &mut Stream,
    ) {
        let Step { encoder, rules, table, .. } = step;
        let (stride, lambdas) = (table.stride(), encoder.embedding.lambdas);
        self.tape.clear(stride);
        self.loss = MeanLoss::default();
        let mut terms = Vec::new();
        let mut examples: Vec<Example> = examples.collect();
        examples.retain(|example| {
            terms.clear();
            encoder.query_terms(example, stream, &mut terms);
            rows::fetch(table.row(encoder.row(example.item) as usize));
            // The first event of a history has nothing to be predicted from.
            (!terms.is_empty())
                .then(|| self.tape.plan(table, terms.iter().copied(), lambdas.user))
                .is_some()
        });
        let (queries, shared) = (examples.len(), rules.shared);
        self.tape.fill(table, |_, query| finish_query(encoder.embedding, query, stream));
        self.contest.begin_group(rules, stream);
        for &item in &self.contest.shared {
            self.tape.plan(table, encoder.item_terms(item, Some(step.key)), lambdas.negative);
        }
        self.fill_items(step);

        let row = rules.lanes() * LANES;
        self.scores.resize(queries * rules.lanes(), Lane::default());
        if shared > 0 && queries > 0 {
            let (values, _) = self.tape.split();
            let scores =
                matrix_mut(bytemuck::cast_slice_mut(&mut self.scores), queries, shared, row);
            let negatives = matrix(&values[queries * stride..], shared, stride, stride);
            product(
                scores,
                Accum::Replace,
                matrix(values, queries, stride, stride),
                negatives.transpose(),
                encoder.scale(),
            );
        }
        self.hold_contests(step, &examples, stream);
        if shared > 0 && queries > 0 {
            let slopes = matrix(bytemuck::cast_slice(&self.scores), queries, shared, row);
            let (values, gradients) = self.tape.split();
            let (of_queries, of_negatives) = gradients.split_at_mut(queries * stride);
            let negatives = matrix(&values[queries * stride..], shared, stride, stride);
            product(
                matrix_mut(of_queries, queries, stride, stride),
                Accum::Add,
                slopes,
                negatives,
                encoder.scale(),
            );
            let queries = matrix(values, queries, stride, stride);
            product(
                matrix_mut(of_negatives, shared, stride, stride),
                Accum::Add,
                slopes.transpose(),
                queries,
                encoder.scale(),
            );
        }
        self.carry_back(step, queries);
    }

    fn hold_contests(&mut self, step: Step, examples: &[Example], stream: &mut Stream) {
        let Step { encoder, rules, table, .. } = step;
        let lambdas = encoder.embedding.lambdas;
        let mut vector = vec![0.0; table.stride()];
        self.slopes.clear();
        for ((query, example), row) in
            examples.iter().enumerate().zip(self.scores.chunks_mut(rules.lanes()))
        {
            let mut view = FromQuery { step, query: self.tape.value(query), vector: &mut vector };
            self.loss.add(self.contest.hold(rules, example, &mut view, row, stream));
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
        let scaled = encoder.is_cosine() && !encoder.items_are_rows();
        self.tape.fill(table, |_, vector| if scaled { rows::normalize(vector) } else { 1.0 });
    }

    fn carry_back(&mut self, Step { encoder, table, shard_rows, .. }: Step, queries: usize) {
        let Embedding { factors, encoding, .. } = encoder.embedding;
        if encoder.is_cosine() {
            self.tape.unnormalize();
        }
        let (values, gradients) = self.tape.split();
        for (value, gradient) in
            values.chunks(table.stride()).zip(gradients.chunks_mut(table.stride())).take(queries)
        {
            gradient[factors..].fill(0.0);
            if let Encoding::Recency { dropout, .. } = encoding {
                let kept = (1.0 - dropout).recip();
                gradient
                    .iter_mut()
                    .zip(value)
                    .for_each(|(slope, &value)| *slope *= if value == 0.0 { 0.0 } else { kept });
            }
        }
        let pushes = self.tape.pushes().map(|push| (push.row as usize / shard_rows, push));
        self.pushes = Jagged::group(table.len().div_ceil(shard_rows), pushes);
    }
}

/// Applies dropout, then scales a cosine's query to length 1 or sets a dot product's bias column.
fn finish_query(embedding: Embedding, query: &mut [f32], stream: &mut Stream) -> f32 {
    if let Encoding::Recency { dropout, .. } = embedding.encoding {
        let (blank_below, kept) = ((dropout * 256.0) as u8, (1.0 - dropout).recip());
        for values in query.chunks_mut(8) {
            for (value, draw) in values.iter_mut().zip(stream.next_u64().to_le_bytes()) {
                *value *= if draw < blank_below { 0.0 } else { kept };
            }
        }
    }
    if embedding.temperature.is_some() {
        return rows::normalize(query);
    }
    query[embedding.factors] = 1.0;
    1.0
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
        let row = |item| table.row(encoder.row(item) as usize);
        items.iter().for_each(|&item| rows::fetch(row(item)));
        scores.extend(items.iter().map(|&item| {
            if !encoder.items_are_rows() {
                encoder.item_vector(table, item, Some(key), self.vector);
            }
            encoder.scale()
                * rows::dot(
                    self.query,
                    if encoder.items_are_rows() { row(item) } else { self.vector },
                )
        }));
    }

    fn query(&self) -> &[f32] {
        self.query
    }
}
