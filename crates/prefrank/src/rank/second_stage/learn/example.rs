//! A past list, and the loss over its softmax.

use crate::math::metrics::{Hits, discount};
use crate::math::simd::vectorized;
use crate::rank::inputs::DenseInputs;
use crate::rank::network::{RankingExample, Scaling};
use crate::rank::second_stage::{INPUT_LIMIT, Segment};

/// Lists are judged, and weighed, this far down.
pub(super) const CUT: usize = 10;
/// No list counts as more than this many hits.
const MOST_HITS: f32 = 4.0;
/// A hit weighs by its chance to this power, so that those which nothing foresaw do not drown the
/// top of the list: generalized cross entropy (Zhang and Sabuncu 2018). From 0.25 to 0.35 gained
/// about 0.5% on the earlier periods of public logs.
const FOCUS: f32 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct CandidateLabel {
    pub is_hit: bool,
    pub is_seen: bool,
    /// Whether no source but the first stage brought it.
    pub needs_first_stage: bool,
    pub first_stage_score: f32,
}

/// A subject's candidates at a past moment. It is learnt twice over, as a list with seen items and
/// as one without, so that one network serves both.
pub(super) struct PastList {
    /// A hash of the user.
    pub user: u64,
    pub segment: Segment,
    /// Whether the first stage was fitted before the moment.
    pub is_after_cut: bool,
    pub labels: Vec<CandidateLabel>,
    /// How many items the user went on to like, and how many new ones.
    pub wanted: [usize; 2],
    /// The inputs in a byte each, a quarter of the memory.
    bytes: Vec<u8>,
    columns: Vec<ByteColumn>,
}

/// A value is `least + step * byte`.
#[derive(Clone, Copy)]
struct ByteColumn {
    start: u32,
    least: f32,
    step: f32,
}

impl PastList {
    pub fn new(
        (user, segment, is_after_cut): (u64, Segment, bool),
        labels: Vec<CandidateLabel>,
        wanted: [usize; 2],
        dense: &DenseInputs,
    ) -> Self {
        let mut bytes = vec![0; dense.values.len()];
        let columns =
            dense.values.chunks(dense.items).zip(bytes.chunks_mut(dense.items)).enumerate().map(
                |(at, (values, bytes))| {
                    let (least, most) =
                        values.iter().fold((f32::MAX, f32::MIN), |(least, most), &value| {
                            (least.min(value), most.max(value))
                        });
                    let step = (most - least) / 255.0;
                    if step > 0.0 {
                        bytes.iter_mut().zip(values).for_each(|(byte, value)| {
                            *byte = ((value - least) * step.recip() + 0.5) as u8
                        });
                    }
                    ByteColumn { start: (at * dense.items) as u32, least, step }
                },
            );
        Self { user, segment, is_after_cut, labels, wanted, columns: columns.collect(), bytes }
    }

    pub fn dense(&self) -> DenseInputs {
        let mut values = Vec::with_capacity(self.bytes.len());
        (0..self.columns.len()).for_each(|input| self.append_input(input, &mut values));
        DenseInputs { items: self.items(), values }
    }

    /// From now on, the inputs are those that `scaling` keeps, on its scale.
    pub fn scale(&mut self, scaling: &Scaling) {
        let scaled = |&(column, mean, factor): &(usize, f32, f32)| {
            let ByteColumn { start, least, step } = self.columns[column];
            ByteColumn { start, least: (least - mean) * factor, step: step * factor }
        };
        self.columns = scaling.kept().iter().map(scaled).collect();
    }

    /// NDCG of the list in the order of `scores`, with seen items and without; `None` where nothing
    /// was wanted.
    pub fn ndcg(&self, scores: &[f32]) -> [Option<f64>; 2] {
        let mut order: Vec<usize> =
            (0..scores.len()).filter(|&at| scores[at] > f32::NEG_INFINITY).collect();
        order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        [0, 1].map(|mode| {
            let list =
                order.iter().map(|&at| self.labels[at]).filter(|label| mode == 0 || !label.is_seen);
            (self.wanted[mode] > 0).then(|| {
                Hits::new(list.take(CUT).map(|label| label.is_hit), &[true], self.wanted[mode], CUT)
                    .ndcg()
            })
        })
    }

    /// Calls `each` with every candidate's place, its chance, the weight of a hit, and the sum of
    /// the hits' chances to the [`FOCUS`]: once among all candidates, and once among the unseen.
    fn softmax(&self, outputs: &[f32], mut each: impl FnMut(usize, f32, f32, f32)) {
        let best = outputs.iter().copied().fold(f32::MIN, f32::max);
        let odds: Vec<f32> =
            outputs.iter().map(|output| (output - best).max(-60.0).exp()).collect();
        for mode in 0..2 {
            let open = || (0..odds.len()).filter(|&at| mode == 0 || !self.labels[at].is_seen);
            let (total, hits) = open().fold((0.0, 0.0), |(total, hits), at| {
                (total + odds[at], hits + f32::from(u8::from(self.labels[at].is_hit)))
            });
            if hits > 0.0 {
                // What a hit is worth to NDCG.
                let ideal: f64 = (0..self.wanted[mode].min(CUT)).map(discount).sum();
                let weight = (ideal.recip() as f32).min(MOST_HITS / hits);
                let focused = open()
                    .filter(|&at| self.labels[at].is_hit)
                    .map(|at| (odds[at] / total).powf(FOCUS))
                    .sum();
                open().for_each(|at| each(at, odds[at] / total, weight, focused));
            }
        }
    }
}

impl RankingExample for PastList {
    fn items(&self) -> usize {
        self.labels.len()
    }

    fn append_input(&self, input: usize, batch: &mut Vec<f32>) {
        let ByteColumn { start, least, step } = self.columns[input];
        let (bytes, end) = (&self.bytes[start as usize..][..self.items()], batch.len());
        batch.resize(end + bytes.len(), least.clamp(-INPUT_LIMIT, INPUT_LIMIT));
        if step > 0.0 {
            vectorized!(_ => for (value, &byte) in batch[end..].iter_mut().zip(bytes) {
                *value = (least + step * f32::from(byte)).clamp(-INPUT_LIMIT, INPUT_LIMIT);
            });
        }
    }

    fn loss(&self, outputs: &[f32]) -> (f32, f32) {
        let mut loss = 0.0;
        self.softmax(outputs, |at, chance, weight, _| {
            if self.labels[at].is_hit {
                loss += weight * (1.0 - chance.powf(FOCUS)) / FOCUS;
            }
        });
        (loss, 1.0)
    }

    fn add_grads(&self, outputs: &[f32], _: usize, grads: &mut [f32]) {
        self.softmax(outputs, |at, chance, weight, focused| {
            let own = if self.labels[at].is_hit { chance.powf(FOCUS) } else { 0.0 };
            grads[at] += weight * (focused * chance - own);
        });
    }
}
