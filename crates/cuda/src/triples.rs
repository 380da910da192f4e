//! BPR-MF with uniform negatives: the host's side of `triples.cuh`.

use prefrank::Result;
use prefrank::device::{TripleJob, TripleTrainer};

use crate::alias;
use crate::driver::Cuda;
use crate::launch::{THREADS, launch, warps};
use crate::memory::{Array, Sets};

/// The triples that a block has under way at once.
const TEAMS: usize = THREADS / 16;
/// Steps under way do not see each other, so on one row they add up to a single long step, which
/// can overshoot. Their number on the busiest row, times the rate, is kept within this.
const MAX_STALE_RATE: f64 = 12.0;
/// Seen pairs to a word of the Bloom filter.
const PAIRS_A_WORD: usize = 4;
/// A launch gives each thread at most this many triples: a display's watchdog ends long kernels.
const MAX_ROUNDS: usize = 1024;

pub(crate) struct Trainer<'g> {
    gpu: &'g Cuda,
    pairs: Array<[u32; 2]>,
    aliases: Option<Array<[u32; 2]>>,
    seen: Sets,
    bloom: Array<u64>,
    /// The users' table, the items', and the biases.
    learnt: [Array<f32>; 3],
    totals: Array<f64>,
    stride: usize,
    lambdas: [f32; 3],
    /// The share of all triples that touch the busiest row.
    busiest: f64,
    resident_blocks: usize,
}

impl<'g> Trainer<'g> {
    pub fn new(gpu: &'g Cuda, job: &TripleJob) -> Result<Self> {
        let &TripleJob { liked, weights, seen, start: [users, items, bias], stride, lambdas } = job;
        let learnt = [gpu.upload(users)?, gpu.upload(items)?, gpu.upload(bias)?];
        let pairs = gpu.zeros(liked.values.len())?;
        let bloom = gpu.zeros(seen.values.len().div_ceil(PAIRS_A_WORD))?;
        let are_alike = liked.values.len() == seen.values.len();
        let (seen, users) = (gpu.upload_sets(seen)?, liked.spans().len());
        let own = (!are_alike).then(|| gpu.upload_sets(liked)).transpose()?;
        let liked = own.as_ref().unwrap_or(&seen);
        launch! { gpu, list_pairs[warps(users)](
            liked.bounds, liked.values, seen.bounds, seen.values, users, pairs, bloom, bloom.len(),
        ) }?;
        Ok(Self {
            aliases: weights.map(|weights| gpu.upload(&alias::table(weights))).transpose()?,
            totals: gpu.zeros(2)?,
            busiest: busiest(job),
            resident_blocks: gpu.resident_blocks("learn_triples")?,
            gpu,
            pairs,
            seen,
            bloom,
            learnt,
            stride,
            lambdas,
        })
    }
}

fn busiest(TripleJob { liked, weights, start: [.., bias], .. }: &TripleJob) -> f64 {
    let (mut of_items, mut most, mut total) = (vec![0.0; bias.len()], 0.0, 0.0);
    for span in liked.spans() {
        let mut of_user = 0.0;
        for at in span {
            let weight = weights.map_or(1.0, |weights| f64::from(weights[at]));
            of_items[liked.values[at] as usize] += weight;
            of_user += weight;
        }
        (most, total) = (f64::max(most, of_user), total + of_user);
    }
    // Every item is also drawn as a negative.
    of_items.into_iter().fold(most, f64::max) / total + 1.0 / bias.len() as f64
}

impl TripleTrainer for Trainer<'_> {
    fn epoch(&mut self, rate: f32, key: u64) -> Result<f32> {
        self.totals.clear()?;
        let Self { gpu, pairs, aliases, seen, bloom, learnt, totals, stride, .. } = &*self;
        let [users, items, bias] = learnt;
        let [user, positive, negative] = self.lambdas.map(|lambda| rate * lambda);
        // A large λ steepens the objective as much as a large rate does.
        let steepness = self.lambdas.into_iter().fold(0.25, f32::max) * 4.0;
        let under_way = MAX_STALE_RATE / (f64::from(rate * steepness) * self.busiest);
        let most = self.resident_blocks.min(pairs.len().div_ceil(THREADS));
        let blocks = (under_way as usize / TEAMS).min(most).max(1);
        let length = blocks * THREADS * MAX_ROUNDS;
        for first in (0..pairs.len()).step_by(length) {
            let (count, key) = (length.min(pairs.len() - first), key.wrapping_add(first as u64));
            launch! { gpu, learn_triples[blocks](
                pairs, aliases, pairs.len(), seen.bounds, seen.values, bloom, bloom.len(),
                users, items, bias, bias.len(), stride, count, key,
                rate, user, positive, negative, totals,
            ) }?;
        }
        let totals = totals.read()?;
        Ok((totals[0] / totals[1].max(1.0)) as f32)
    }

    fn fetch(&self, into: [&mut [f32]; 3]) -> Result<()> {
        self.learnt.iter().zip(into).try_for_each(|(array, values)| array.read_into(values))
    }
}
