//! Some zones against as many groups, on any number of threads.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use rand::RngExt;

use super::grid::GridCell;
use super::step::{Block, Rates, SgdStep, Triple};
use super::{BlockRows, Grid, draw, hardest, popular};
use crate::Result;
use crate::math::simd::{Simd, vectorized};
use crate::math::{LANES, random};
use crate::train::loss::bpr;
use crate::train::recipe::Regularization;
use crate::train::{Epoch, MeanLoss};

/// Triples drawn ahead of learning from them.
const RUN: usize = 512;

type Pair<'a> = [BlockRows<'a>; 2];

/// What all tasks of an epoch share.
pub(crate) struct Sweep<'a> {
    pub grid: &'a Grid,
    pub epoch: &'a Epoch<'a>,
    pub lambdas: Regularization,
    pub seed: u64,
}

/// A place on the way that some rows take.
struct Link<T> {
    arriving: Receiver<T>,
    leaving: Sender<T>,
}

/// A band's meeting with a group.
struct PipelineStage<'a> {
    band: Link<(BlockRows<'a>, &'a mut MeanLoss)>,
    pairs: Link<Pair<'a>>,
}

/// The start of a way, with `values` waiting there.
fn channel_of<T>(values: impl IntoIterator<Item = T>) -> Receiver<T> {
    let (sender, end) = channel();
    values.into_iter().for_each(|value| drop(sender.send(value)));
    end
}

/// Adds a stop to the `end` of a way.
fn extend<T>(end: &mut Receiver<T>) -> Link<T> {
    let (leaving, next) = channel();
    Link { arriving: std::mem::replace(end, next), leaving }
}

impl Sweep<'_> {
    /// Runs the rounds in which a shard's `bands`, in order, meet a run of as many groups, whose
    /// `blocks` may be in any order. With all bands and blocks, that is the epoch.
    pub fn run(&self, bands: Vec<BlockRows>, mut blocks: Vec<BlockRows>) -> Result<MeanLoss> {
        let layout = &self.grid.layout;
        let zone_bands = layout.users.blocks / layout.rounds;
        let group_pairs = layout.items.blocks / layout.rounds / 2;
        let zones = bands.len() / zone_bands;
        let mut losses = vec![MeanLoss::default(); bands.len()];

        let mut places = vec![0; layout.items.blocks];
        let shuffled = layout.shuffled_blocks(self.seed, self.epoch.number);
        shuffled.into_iter().enumerate().for_each(|(place, block)| places[block] = place);
        blocks.sort_unstable_by_key(|block| places[block.number]);
        let mut blocks = blocks.into_iter();
        let mut pairs = std::iter::from_fn(|| Some([blocks.next()?, blocks.next()?]));
        let mut groups: Vec<_> =
            (0..zones).map(|_| channel_of(pairs.by_ref().take(group_pairs))).collect();
        let mut bands: Vec<_> =
            bands.into_iter().zip(&mut losses).map(|one| channel_of([one])).collect();

        let count = bands.len();
        let stages = (0..zones * count).map(move |at| {
            let (round, band) = (at / count, at % count);
            let group = (band / zone_bands) ^ round;
            PipelineStage { band: extend(&mut bands[band]), pairs: extend(&mut groups[group]) }
        });
        // Stages start in order, so the one that a thread waits for is always running.
        let stages = Mutex::new(stages);
        let next = || stages.lock().ok()?.next();
        rayon::scope(|scope| {
            for _ in 0..rayon::current_num_threads().min(count) {
                scope.spawn(|_| std::iter::from_fn(next).for_each(|stage| self.serve(stage)));
            }
        });
        drop(stages);
        self.epoch.observer.check()?;
        Ok(losses.into_iter().sum())
    }

    fn serve(&self, PipelineStage { band, pairs }: PipelineStage) {
        let Ok((mut users, loss)) = band.arriving.recv() else { return };
        for mut pair in pairs.arriving.iter().take_while(|_| !self.epoch.observer.interrupted()) {
            vectorized!(simd => self.task(simd, &mut users, &mut pair, loss));
            pairs.leaving.send(pair).ok();
        }
        band.leaving.send((users, loss)).ok();
    }

    #[inline(always)]
    fn task<S: Simd>(&self, simd: S, band: &mut BlockRows, pair: &mut Pair, loss: &mut MeanLoss) {
        let Self { grid, epoch, lambdas, seed } = *self;
        let (lanes, all_blocks) = (grid.layout.stride() / LANES, grid.layout.items.blocks);
        let rate = epoch.rate(0.5);
        let rates = Rates {
            rate,
            keep_user: 1.0 - rate * lambdas.user,
            keep_positive: 1.0 - rate * lambdas.positive,
            keep_negative: 1.0 - rate * lambdas.negative,
        };
        let place = [epoch.number.into(), band.number as u64, pair[0].number as u64];
        let mut stream = random::stream(seed, "task", &place);
        let cells = pair.each_ref().map(|block| grid.cell(band.number, block.number));
        cells.iter().for_each(GridCell::prefetch);
        let users = Block::new(band.values, &mut []);
        let blocks = pair.each_mut().map(|block| Block::new(block.values, block.bias));
        let shares = [0, 1].map(|own| {
            popular::shares(cells[own].alias_table, cells[1 - own].alias_table, all_blocks)
        });
        let mut left = [0, 1].map(|own| {
            let draws = cells[own].draws * shares[own].map_or(1.0, |[own, other]| own + other);
            (draws + stream.random::<f64>()) as usize
        });
        // With one pair of blocks, short runs keep both kinds of negative in every epoch.
        let run = if all_blocks == 2 { LANES } else { RUN };
        let mut triples = [Triple::default(); RUN];

        while left != [0, 0] {
            for own in 0..2 {
                let count = left[own].min(run);
                left[own] -= count;
                // The positive's own block gets its fair share of the negatives.
                let stays = match shares[own] {
                    None => stream.random_range(0..all_blocks as u32) == 0,
                    Some([own, other]) => stream.random::<f64>() * (own + other) < own,
                };
                let other = if stays { own } else { 1 - own };
                let others = (&cells[other], blocks[other].bias.len());
                let drawn = draw::draw(&mut triples[..count], &cells[own], others, &mut stream);
                let step = SgdStep {
                    users,
                    positives: blocks[own],
                    negatives: blocks[other],
                    lanes,
                    rates,
                };
                if grid.candidates > 1 {
                    let more = grid.candidates - 1;
                    hardest::harden(simd, drawn, (step, &cells[other]), more, &mut stream);
                }
                let (margins, count) = step.learn(simd, drawn);
                margins[..count].iter().for_each(|&margin| loss.add(bpr::loss(margin)));
            }
        }
    }
}
