//! Mini-batches on a device. They are drawn here, by the CPU learner's own samplers and random
//! streams, so the two fits differ only by rounding.

use rayon::prelude::*;

use super::{BatchLearner, batch_key, group_stream, smooths_after};
use crate::Result;
use crate::data::TrainSet;
use crate::device::{Batch, BatchJob, BatchTrainer, Device, NONE, Softmax};
use crate::math::{Item, Table};
use crate::score::Scorer;
use crate::settings::Sampler;
use crate::train::loss::LossFunction;
use crate::train::negative_batch::NegativeBatch;
use crate::train::recipe::{Embedding, Objective, Regularization};
use crate::train::sample::{ExampleId, ExampleScorer};
use crate::train::{Epoch, Learner, SeenItems};

/// The device learns from one run of batches while the next is drawn. A run has at most this
/// many...
const RUN_BATCHES: usize = 32;
/// ...and about this many numbers.
const RUN_NUMBERS: usize = 4 << 20;

pub(crate) struct DeviceBatchLearner<'a> {
    sampler: BatchSampler<'a>,
    trainer: Box<dyn BatchTrainer + 'a>,
    /// An epoch's number and examples, shuffled during the one before.
    ahead: Option<(u32, Vec<ExampleId>)>,
}

struct BatchSampler<'a> {
    /// It draws, and never learns.
    cpu: BatchLearner<'a>,
    /// The most candidates that a negative is the hardest of.
    draws: usize,
}

impl<'a> DeviceBatchLearner<'a> {
    pub fn new(
        device: &'a dyn Device,
        train_set: &'a TrainSet,
        embedding: Embedding,
        objective: &Objective,
        seed: u64,
    ) -> Result<Self> {
        let mut cpu = BatchLearner::new(train_set, embedding, objective, seed)?;
        let smoothing = cpu.smoothing.take();
        let BatchLearner { encoder, sampling, table, groups, batch, .. } = &cpu;
        let hardest = |kind: &Sampler| if let Sampler::Hardest(n) = kind { *n } else { 0 };
        let draws = objective.negatives.samplers().iter().map(hardest).max().unwrap_or(0);
        let items = (0..train_set.shape.items as u32).map(Item);
        let corrections: Option<Vec<f32>> = (objective.correct_draws && sampling.shared > 0)
            .then(|| items.map(|item| sampling.mix.log_excess(item)).collect());
        let Regularization { user, positive, negative } = embedding.lambdas;
        let trainer = device.batches(&BatchJob {
            start: smoothing.as_ref().map_or(table, |smoothing| &smoothing.learnt).values(),
            stride: table.stride(),
            factors: embedding.factors,
            seen: SeenItems::new(&train_set.interactions).rows(),
            lambdas: [user, positive, negative],
            cosine_scale: encoder.is_cosine().then(|| encoder.scale()),
            scales_items: !encoder.items_are_rows(),
            softmax: match objective.loss {
                LossFunction::Softmax { positive_in_sum, positive_weight } => {
                    Some(Softmax { positive_in_sum, positive_weight })
                }
                _ => None,
            },
            corrections: corrections.as_deref(),
            graph: smoothing.as_ref().map(|smoothing| smoothing.graph.for_device()),
            groups: groups.len(),
            share: batch.div_ceil(groups.len()),
            shared: sampling.shared,
            own: sampling.own,
            draws,
        })?;
        Ok(Self { sampler: BatchSampler { cpu, draws }, trainer, ahead: None })
    }
}

impl Learner for DeviceBatchLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let Self { sampler, trainer, ahead } = self;
        let ready = ahead.take().filter(|(number, _)| *number == epoch.number);
        let ids = ready.map_or_else(|| sampler.cpu.ids(epoch.number), |ready| ready.1);
        let next = Some(epoch.number + 1).filter(|&next| next < epoch.schedule.epochs);
        let loss;
        (loss, *ahead) = rayon::join(
            || sampler.run_epoch(&mut **trainer, &ids, epoch),
            || next.map(|next| (next, sampler.cpu.ids(next))),
        );
        Ok((loss? / ids.len().max(1) as f64) as f32)
    }

    fn snapshot(&self) -> Result<Scorer> {
        let BatchLearner { encoder, table, .. } = &self.sampler.cpu;
        let mut table = Table::zeros(table.len(), table.width())?;
        self.trainer.fetch(table.values_mut())?;
        Ok(Scorer::Factors(encoder.factors(&table, None)?))
    }
}

impl BatchSampler<'_> {
    /// Returns the summed loss.
    fn run_epoch(
        &self,
        trainer: &mut dyn BatchTrainer,
        all: &[ExampleId],
        epoch: &Epoch,
    ) -> Result<f64> {
        let BatchLearner { batch: size, sampling, .. } = &self.cpu;
        let numbers = size * (2 + sampling.own * (1 + self.draws));
        let run = (RUN_NUMBERS / numbers).clamp(1, RUN_BATCHES);
        let count = all.len().div_ceil(*size);
        for (ids, first) in all.chunks(run * size).zip((0..).step_by(run)) {
            epoch.observer.check()?;
            let draw = |negative_batch: &mut _, (at, ids)| {
                self.batch(ids, epoch, (first + at, count), negative_batch)
            };
            let batches = ids.par_chunks(*size).enumerate().map_init(NegativeBatch::default, draw);
            trainer.learn(&batches.collect::<Vec<_>>())?;
        }
        trainer.take_loss()
    }

    /// The epoch's batch of this `number` out of `count`.
    fn batch(
        &self,
        ids: &[ExampleId],
        epoch: &Epoch,
        (number, count): (usize, usize),
        negative_batch: &mut NegativeBatch,
    ) -> Batch {
        let BatchLearner { encoder, positives, sampling, groups, seed, .. } = &self.cpu;
        let share = ids.len().div_ceil(groups.len());
        let groups = ids.len().div_ceil(share);
        let examples = groups * share;
        let mut slots = vec![NONE; examples * (2 + sampling.own) + groups * sampling.shared];
        let mut candidates = vec![NONE; examples * sampling.own * self.draws];
        let (users, rest) = slots.split_at_mut(examples);
        let (shared, items) = rest.split_at_mut(groups * sampling.shared);
        let name = |slots: &mut [u32], items: &[Item]| {
            slots.iter_mut().zip(items).for_each(|(slot, &item)| *slot = encoder.row(item))
        };

        let (key, mut requests) =
            (batch_key(*seed, epoch.number, number), ScoreRequests::default());
        for (group, ids) in ids.chunks(share).enumerate() {
            let stream = &mut group_stream(key, group);
            negative_batch.begin_group(sampling, stream);
            name(&mut shared[group * sampling.shared..], &negative_batch.shared);
            for (&id, at) in ids.iter().zip(group * share..) {
                let example = positives.example(id);
                users[at] = example.user.0;
                items[at * (1 + sampling.own)] = encoder.row(example.item);
                for own in 0..sampling.own {
                    requests.0.clear();
                    let Some(item) = negative_batch.draw(sampling, &example, &mut requests, stream)
                    else {
                        continue;
                    };
                    items[at * (1 + sampling.own) + 1 + own] = encoder.row(item);
                    let among = if requests.0.contains(&item) { &requests.0[..] } else { &[item] };
                    name(&mut candidates[(at * sampling.own + own) * self.draws..], among);
                }
            }
        }
        let rate = epoch.rate(number as f32 / count as f32);
        Batch { groups, share, slots, candidates, rate, smooths: smooths_after(number, count) }
    }
}

/// Notes the items that a sampler wants the scores of. Only the device knows those.
#[derive(Default)]
struct ScoreRequests(Vec<Item>);

impl ExampleScorer for ScoreRequests {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        items.clone_into(&mut self.0);
        scores.extend(items.iter().map(|_| 0.0));
    }

    fn query(&self) -> &[f32] {
        &[]
    }
}
