//! Factor scorers under any loss and sampler, on mini-batches of a fixed size.
//!
//! A batch's groups find their gradients in parallel from rows that stand still; the rows then step
//! in parallel, each summing its gradients in the groups' order.

mod device;
mod dropout;
mod encoder;
mod graph;
mod group;
mod queries;
mod recurrent;
mod resample;
mod tape;
#[cfg(test)]
mod tests;
mod update;

use std::sync::Mutex;

use rayon::prelude::*;

use super::negative_batch::NegativeSampling;
use super::{Epoch, Learner, MeanLoss};
use crate::Result;
use crate::data::TrainSet;
use crate::math::{Adam, Gru, Table, random, rows};
use crate::score::Scorer;
use crate::settings::Sampler;
use crate::train::recipe::{Embedding, Encoding, Objective};
use crate::train::sample::{ExampleId, Positives};
pub(crate) use device::DeviceBatchLearner;
use encoder::Encoder;
use graph::Propagation;
use group::{BatchContext, Workspace};
use tape::Gradient;
use update::{Adagrad, for_each_touched};

/// Examples that share negatives: enough for matrix products to run near their peak.
const GROUP: usize = 256;
const MAX_GROUPS: usize = 16;
/// A small log takes smaller batches, so that an epoch has about this many.
const MIN_BATCHES: usize = 64;
/// The recurrent unit's learning rate, relative to the rows'.
const DENSE_RATE: f32 = 0.002;
const SHARDS: usize = 64;
const MIN_SHARD_ROWS: usize = 256;
/// Smoothing touches every row, so a graph steps only about this often in an epoch.
const GRAPH_STEPS: usize = 8;

pub(crate) struct BatchLearner<'a> {
    encoder: Encoder<'a>,
    positives: Positives<'a>,
    sampling: NegativeSampling,
    /// What vectors are summed from.
    table: Table,
    squares: Vec<f32>,
    smoothing: Option<Smoothing>,
    recurrence: Option<(Gru, Adam)>,
    groups: Vec<Gradient>,
    /// One a thread.
    workspaces: Vec<Mutex<Workspace>>,
    batch: usize,
    shard_rows: usize,
    seed: u64,
}

/// For a graph scorer, `table` is the smoothed form of the rows that learn.
struct Smoothing {
    graph: Propagation,
    learnt: Table,
    /// In the smoothed rows, since the last step.
    gradients: Table,
    lambdas: Vec<f32>,
}

impl<'a> BatchLearner<'a> {
    pub fn new(
        train_set: &'a TrainSet,
        embedding: Embedding,
        objective: &Objective,
        seed: u64,
    ) -> Result<Self> {
        let encoder = Encoder::new(train_set, embedding);
        let mut table = encoder.initial_rows(seed)?;
        let (rows, width) = (table.len(), table.width());
        let mut smoothing = None;
        if let Encoding::Graph { layers } = embedding.encoding {
            let mut graph = Propagation::new(&train_set.interactions, layers, width)?;
            let learnt = std::mem::replace(&mut table, Table::zeros(rows, width)?);
            graph.smooth(&learnt, &mut table);
            smoothing = Some(Smoothing {
                graph,
                learnt,
                gradients: Table::zeros(rows, width)?,
                lambdas: vec![0.0; rows],
            });
        }
        let positives = train_set.shape.positives;
        let batch =
            (positives / MIN_BATCHES).clamp((positives / 16).clamp(16, GROUP), MAX_GROUPS * GROUP);
        let groups = if batch < GROUP { 1 } else { (batch / GROUP).max(2) };
        let positives =
            Positives::new(train_set, objective.activity, embedding.encoding.reads_history());
        let needs_sessions = objective.negatives.samplers().contains(&Sampler::Shown)
            || !train_set.dataset.log.context.is_empty();
        Ok(Self {
            positives: if needs_sessions { positives } else { positives.event_by_event() },
            sampling: NegativeSampling::new(objective, train_set)?,
            batch,
            shard_rows: rows.div_ceil(SHARDS).max(MIN_SHARD_ROWS),
            squares: vec![0.0; rows],
            recurrence: matches!(embedding.encoding, Encoding::Recurrent { .. }).then(|| {
                let size = embedding.padded();
                (Gru::new(size, &mut random::stream(seed, "gru", &[])), Adam::new(Gru::count(size)))
            }),
            groups: std::iter::repeat_with(Gradient::default).take(groups).collect(),
            workspaces: std::iter::repeat_with(Mutex::default)
                .take(rayon::current_num_threads())
                .collect(),
            encoder,
            table,
            smoothing,
            seed,
        })
    }

    fn ids(&self, epoch: u32) -> Vec<ExampleId> {
        let stream = &mut random::stream(self.seed, "positives", &[epoch.into()]);
        match self.recurrence {
            Some(_) => self.positives.in_runs(recurrent::RUN, stream),
            None => self.positives.shuffled(stream),
        }
    }

    /// Leaves the gradient of `ids` in the groups, and returns how many it used.
    fn gradient(&mut self, ids: &[ExampleId], key: u64) -> usize {
        let Self { encoder, positives, sampling, table, groups, workspaces, recurrence, .. } = self;
        let gru = recurrence.as_ref().map(|(gru, _)| gru);
        let step = BatchContext { encoder, sampling, table, gru, key, shard_rows: self.shard_rows };
        let shares = ids.par_chunks(ids.len().div_ceil(groups.len()));
        let used = shares.len();
        groups.par_iter_mut().zip(shares).enumerate().with_max_len(1).for_each(
            |(number, (group, ids))| {
                let examples = ids.iter().map(|&id| positives.example(id)).collect();
                let workspace =
                    &workspaces[rayon::current_thread_index().unwrap_or(0) % workspaces.len()];
                let mut workspace = workspace.lock().expect("a panic has ended the fit");
                workspace.learn(step, examples, &mut group_stream(key, number), group);
            },
        );
        used
    }
}

fn batch_key(seed: u64, epoch: u32, batch: usize) -> u64 {
    random::word(seed, "batch", &[epoch.into(), batch as u64])
}

fn group_stream(key: u64, group: usize) -> random::Stream {
    random::stream(key, "group", &[group as u64])
}

fn smooths_after(batch: usize, batches: usize) -> bool {
    (batch + 1).is_multiple_of(batches.div_ceil(GRAPH_STEPS)) || batch + 1 == batches
}

impl Learner for BatchLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        self.sampling.mix.refresh(|| self.encoder.item_vectors(&self.table))?;
        let ids = self.ids(epoch.number);
        let (size, shard_rows) = (self.batch, self.shard_rows);
        let batches = ids.len().div_ceil(size);
        let mut losses = Vec::with_capacity(batches);

        for (batch, ids) in ids.chunks(size).enumerate() {
            epoch.observer.check()?;
            let used = self.gradient(ids, batch_key(self.seed, epoch.number, batch));
            let groups = &self.groups[..used];
            losses.push(groups.iter().map(|group| group.loss).sum());
            let rate = epoch.rate(batch as f32 / batches as f32);
            let adagrad = Adagrad { rate, bounded: self.encoder.is_cosine() };
            if let Some((gru, adam)) = &mut self.recurrence {
                let mut gradient = groups[0].dense.clone();
                groups[1..]
                    .iter()
                    .for_each(|group| rows::add_scaled(&mut gradient, 1.0, &group.dense));
                adam.step(&mut gru.parameters, &gradient, rate * DENSE_RATE);
            }
            let Some(smoothing) = &mut self.smoothing else {
                let step = |row: &mut _, squares: &mut _, gradient: &mut _, lambda| {
                    adagrad.step(row, squares, gradient, lambda)
                };
                for_each_touched(groups, (&mut self.table, &mut self.squares), shard_rows, step);
                continue;
            };
            let pending = (&mut smoothing.gradients, &mut smoothing.lambdas[..]);
            for_each_touched(groups, pending, shard_rows, |sum, lambdas, gradient, lambda| {
                rows::add_scaled(sum, 1.0, gradient);
                *lambdas += lambda;
            });
            if smooths_after(batch, batches) {
                smoothing.step(
                    Adagrad { bounded: false, ..adagrad },
                    &mut self.table,
                    &mut self.squares,
                );
            }
        }
        Ok(losses.into_iter().sum::<MeanLoss>().value())
    }

    fn state(&mut self) -> Vec<&mut [f32]> {
        let mut state = vec![self.table.values_mut(), &mut self.squares];
        state.extend(self.smoothing.as_mut().map(|smoothing| smoothing.learnt.values_mut()));
        if let Some((gru, adam)) = &mut self.recurrence {
            state.push(&mut gru.parameters);
            state.extend(adam.state());
        }
        state
    }

    fn snapshot(&self) -> Result<Scorer> {
        Ok(Scorer::Factors(
            self.encoder.factors(&self.table, self.recurrence.as_ref().map(|(gru, _)| gru))?,
        ))
    }
}

impl Smoothing {
    fn step(&mut self, adagrad: Adagrad, smoothed: &mut Table, squares: &mut [f32]) {
        // `smoothed` is about to be replaced, so it can hold the learnt rows' gradients meanwhile.
        self.graph.smooth(&self.gradients, smoothed);
        let rows = self
            .learnt
            .par_rows_mut()
            .zip(squares)
            .zip(smoothed.par_rows_mut())
            .zip(&mut self.lambdas);
        rows.for_each(|(((row, squares), gradient), lambda)| {
            adagrad.step(row, squares, gradient, std::mem::take(lambda))
        });
        self.gradients.par_rows_mut().for_each(|row| row.fill(0.0));
        self.graph.smooth(&self.learnt, smoothed);
    }
}
