//! A past list, and the loss over its softmax.

use std::sync::LazyLock;

use crate::math::LANES;
use crate::math::metrics::{Hits, discount};
use crate::math::simd::*;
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

/// The best DCG of so many hits.
static IDEAL: LazyLock<[f32; CUT + 1]> =
    LazyLock::new(|| std::array::from_fn(|hits| (0..hits).map(discount).sum::<f64>() as f32));

#[derive(Clone, Copy)]
pub(super) struct CandidateLabel {
    pub is_hit: bool,
    pub is_seen: bool,
    /// Whether no source but the first stage brought it.
    pub needs_first_stage: bool,
    pub first_stage_score: f32,
    pub trend_score: f32,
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
    /// The places of the hits.
    hits: Vec<u16>,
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
        let mut bytes = vec![0; dense.values.len() + LANES];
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
        let hits = (0..).zip(&labels).filter(|it| it.1.is_hit).map(|it| it.0).collect();
        Self {
            user,
            segment,
            is_after_cut,
            labels,
            hits,
            wanted,
            columns: columns.collect(),
            bytes,
        }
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

    /// The loss, whose gradient it adds to any `grads`. It sums two softmaxes: over all candidates,
    /// and over the unseen.
    fn softmax(&self, outputs: &[f32], grads: &mut [f32]) -> f32 {
        vectorized!(simd => {
            let best = outputs
                .iter()
                .fold(f32::MIN, |best, &output| if output > best { output } else { best });
            let mut odds = outputs.to_vec();
            odds.resize(outputs.len().next_multiple_of(LANES), f32::MIN);
            for lane in odds.as_chunks_mut::<LANES>().0 {
                let margins =
                    (f32x16::load_array_ref(simd, lane) - best).max(f32x16::splat(simd, -60.0));
                exp(simd, margins).store_array(lane);
            }
            odds[outputs.len()..].fill(0.0);
            let mut loss = 0.0;
            for (mode, wanted) in self.wanted.into_iter().enumerate() {
                for (odds, label) in odds.iter_mut().zip(&self.labels) {
                    *odds = if mode == 1 && label.is_seen { 0.0 } else { *odds };
                }
                let hits = self.hits.iter().map(|&at| usize::from(at)).filter(|&at| odds[at] > 0.0);
                let (lanes, zero) = (odds.as_chunks::<LANES>().0.iter(), f32x16::splat(simd, 0.0));
                let total = lanes
                    .fold(zero, |sum, lane| sum + f32x16::load_array_ref(simd, lane))
                    .reduce_sum();
                // What a hit is worth to NDCG.
                let weight =
                    IDEAL[wanted.min(CUT)].recip().min(MOST_HITS / hits.clone().count() as f32);
                let mut focused = 0.0;
                for at in hits {
                    let own = (odds[at] / total).powf(FOCUS);
                    loss += weight * (1.0 - own) / FOCUS;
                    focused += weight * own / total;
                    grads.get_mut(at).into_iter().for_each(|grad| *grad -= weight * own);
                }
                grads.iter_mut().zip(&odds).for_each(|(grad, odds)| *grad += focused * odds);
            }
            loss
        })
    }
}

impl RankingExample for PastList {
    fn items(&self) -> usize {
        self.labels.len()
    }

    fn append_input(&self, input: usize, batch: &mut Vec<f32>) {
        let ByteColumn { start, least, step } = self.columns[input];
        let end = batch.len() + self.items();
        // Whole lanes, with the next column's first bytes, which are then cut off.
        let bytes = &self.bytes[start as usize..][..self.items().next_multiple_of(LANES)];
        batch.reserve(bytes.len());
        vectorized!(_ => for bytes in bytes.as_chunks::<LANES>().0 {
            let mut lane = [0.0; LANES];
            for (value, &byte) in lane.iter_mut().zip(bytes) {
                *value = (least + step * f32::from(byte)).clamp(-INPUT_LIMIT, INPUT_LIMIT);
            }
            batch.extend_from_slice(&lane);
        });
        batch.truncate(end);
    }

    fn loss(&self, outputs: &[f32]) -> (f32, f32) {
        (self.softmax(outputs, &mut []), 1.0)
    }

    fn add_grads(&self, outputs: &[f32], _: usize, grads: &mut [f32]) {
        self.softmax(outputs, grads);
    }
}
