//! Mini-batches on a device. They are drawn here, by the CPU learner's own samplers and random
//! streams, so the two fits differ only by rounding.

use rayon::prelude::*;

use super::{BatchLearner, batch_key, group_stream, smooths_after};
use crate::Result;
use crate::device::{Batch, BatchJob, BatchTrainer, Device, NONE, Seen, Softmax};
use crate::evidence::Evidence;
use crate::loss::Loss;
use crate::math::Table;
use crate::number::Item;
use crate::sample::{Ticket, View};
use crate::scorer::Scorer;
use crate::settings::{Embedding, Lambdas, Objective, Sampler};
use crate::train::contest::Contest;
use crate::train::{Epoch, Learner};

/// The device learns from one run of batches while the next is drawn. A run has at most this many...
const RUN_BATCHES: usize = 32;
/// ...and about this many numbers.
const RUN_NUMBERS: usize = 4 << 20;

pub(crate) struct DealtLearner<'a> {
    dealer: Dealer<'a>,
    trainer: Box<dyn BatchTrainer + 'a>,
    /// An epoch's number and tickets, shuffled during the one before.
    ahead: Option<(u32, Vec<Ticket>)>,
}

struct Dealer<'a> {
    /// It draws, and never learns.
    cpu: BatchLearner<'a>,
    /// The most candidates that a negative is the hardest of.
    draws: usize,
}

impl<'a> DealtLearner<'a> {
    pub fn new(
        device: &'a dyn Device,
        evidence: &'a Evidence,
        embedding: Embedding,
        objective: &Objective,
        seed: u64,
    ) -> Result<Self> {
        let mut cpu = BatchLearner::new(evidence, embedding, objective, seed)?;
        let smoothing = cpu.smoothing.take();
        let BatchLearner { encoder, rules, table, groups, batch, .. } = &cpu;
        let hardest = |sampler: &Sampler| if let Sampler::Hardest(n) = sampler { *n } else { 0 };
        let draws = objective.negatives.samplers().iter().map(hardest).max().unwrap_or(0);
        let items = (0..evidence.shape.items as u32).map(Item);
        let corrections: Option<Vec<f32>> = (objective.correct_draws && rules.shared > 0)
            .then(|| items.map(|item| rules.mix.log_excess(item)).collect());
        let Lambdas { user, positive, negative } = embedding.lambdas;
        let trainer = device.batches(&BatchJob {
            start: smoothing.as_ref().map_or(table, |smoothing| &smoothing.learnt).values(),
            stride: table.stride(),
            factors: embedding.factors,
            seen: Seen::new(&evidence.preferences).rows(),
            lambdas: [user, positive, negative],
            cosine_scale: encoder.is_cosine().then(|| encoder.scale()),
            scales_items: !encoder.items_are_rows(),
            softmax: match objective.loss {
                Loss::Softmax { positive_in_sum, positive_weight } => {
                    Some(Softmax { positive_in_sum, positive_weight })
                }
                _ => None,
            },
            corrections: corrections.as_deref(),
            graph: smoothing.as_ref().map(|smoothing| smoothing.graph.for_device()),
            groups: groups.len(),
            share: batch.div_ceil(groups.len()),
            shared: rules.shared,
            own: rules.own,
            draws,
        })?;
        Ok(Self { dealer: Dealer { cpu, draws }, trainer, ahead: None })
    }
}

impl Learner for DealtLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let Self { dealer, trainer, ahead } = self;
        let ready = ahead.take().filter(|(number, _)| *number == epoch.number);
        let tickets = ready.map_or_else(|| dealer.cpu.tickets(epoch.number), |ready| ready.1);
        let next = Some(epoch.number + 1).filter(|&next| next < epoch.schedule.epochs);
        let loss;
        (loss, *ahead) = rayon::join(
            || dealer.teach(&mut **trainer, &tickets, epoch),
            || next.map(|next| (next, dealer.cpu.tickets(next))),
        );
        Ok((loss? / tickets.len().max(1) as f64) as f32)
    }

    fn snapshot(&self) -> Result<Scorer> {
        let BatchLearner { encoder, table, .. } = &self.dealer.cpu;
        let mut table = Table::zeros(table.len(), table.width())?;
        self.trainer.fetch(table.values_mut())?;
        Ok(Scorer::Factors(encoder.factors(&table, None)?))
    }
}

impl Dealer<'_> {
    /// Returns the summed loss.
    fn teach(&self, trainer: &mut dyn BatchTrainer, all: &[Ticket], epoch: &Epoch) -> Result<f64> {
        let BatchLearner { batch: size, rules, .. } = &self.cpu;
        let numbers = size * (2 + rules.own * (1 + self.draws));
        let run = (RUN_NUMBERS / numbers).clamp(1, RUN_BATCHES);
        let count = all.len().div_ceil(*size);
        for (tickets, first) in all.chunks(run * size).zip((0..).step_by(run)) {
            epoch.observer.check()?;
            let deal = |contest: &mut _, (at, tickets)| {
                self.batch(tickets, epoch, (first + at, count), contest)
            };
            let batches = tickets.par_chunks(*size).enumerate().map_init(Contest::default, deal);
            trainer.learn(&batches.collect::<Vec<_>>())?;
        }
        trainer.take_loss()
    }

    /// The epoch's batch of this `number` out of `count`.
    fn batch(
        &self,
        tickets: &[Ticket],
        epoch: &Epoch,
        (number, count): (usize, usize),
        contest: &mut Contest,
    ) -> Batch {
        let BatchLearner { encoder, positives, rules, groups, seed, .. } = &self.cpu;
        let share = tickets.len().div_ceil(groups.len());
        let groups = tickets.len().div_ceil(share);
        let examples = groups * share;
        let mut slots = vec![NONE; examples * (2 + rules.own) + groups * rules.shared];
        let mut candidates = vec![NONE; examples * rules.own * self.draws];
        let (users, rest) = slots.split_at_mut(examples);
        let (shared, items) = rest.split_at_mut(groups * rules.shared);
        let name = |slots: &mut [u32], items: &[Item]| {
            slots.iter_mut().zip(items).for_each(|(slot, &item)| *slot = encoder.row(item))
        };

        let (key, mut asked) = (batch_key(*seed, epoch.number, number), Asked::default());
        for (group, tickets) in tickets.chunks(share).enumerate() {
            let stream = &mut group_stream(key, group);
            contest.begin_group(rules, stream);
            name(&mut shared[group * rules.shared..], &contest.shared);
            for (&ticket, at) in tickets.iter().zip(group * share..) {
                let example = positives.example(ticket);
                users[at] = example.user.0;
                items[at * (1 + rules.own)] = encoder.row(example.item);
                for own in 0..rules.own {
                    asked.0.clear();
                    let Some(item) = contest.draw(rules, &example, &mut asked, stream) else {
                        continue;
                    };
                    items[at * (1 + rules.own) + 1 + own] = encoder.row(item);
                    let among = if asked.0.contains(&item) { &asked.0[..] } else { &[item] };
                    name(&mut candidates[(at * rules.own + own) * self.draws..], among);
                }
            }
        }
        let rate = epoch.rate(number as f32 / count as f32);
        Batch { groups, share, slots, candidates, rate, smooths: smooths_after(number, count) }
    }
}

/// Notes the items that a sampler wants the scores of. Only the device knows those.
#[derive(Default)]
struct Asked(Vec<Item>);

impl View for Asked {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        items.clone_into(&mut self.0);
        scores.extend(items.iter().map(|_| 0.0));
    }

    fn query(&self) -> &[f32] {
        &[]
    }
}
