//! BPR-MF with uniform negatives, on blocks of rows that stay in cache.
//!
//! A task owns one block of users and two blocks of items. Each block of users meets the pairs of
//! item blocks in one order, and hands each pair on to the next block of users. The order in which
//! any row is updated is therefore fixed, however many threads work along the pipeline.

mod draw;
mod grid;
mod step;

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Epoch, Learner, MeanLoss};
use crate::loss::bpr;
use crate::math::simd::{Simd, vectorized};
use crate::math::{LANES, Table};
use crate::preference::Preferences;
use crate::scorer::{Factors, Form, Scorer};
use crate::settings::Lambdas;
use crate::{Result, random};
use grid::Grid;
use step::{Block, Rates, Step, Triple};

/// Triples drawn ahead of learning from them.
const RUN: usize = 512;

pub(crate) struct BlockLearner<'a> {
    grid: Grid<'a>,
    factors: Factors,
    lambdas: Lambdas,
    seed: u64,
}

/// A block of items on its way along the pipeline.
struct ItemBlock<'a> {
    number: usize,
    rows: &'a mut [f32],
    bias: &'a mut [f32],
}

type Pair<'a> = [ItemBlock<'a>; 2];

/// A block of users, with the two ends of its place in the pipeline.
struct Station<'a> {
    number: usize,
    rows: &'a mut [f32],
    loss: &'a mut MeanLoss,
    arriving: Receiver<Pair<'a>>,
    leaving: Sender<Pair<'a>>,
}

/// What all tasks of an epoch share.
struct Sweep<'a> {
    grid: &'a Grid<'a>,
    epoch: &'a Epoch<'a>,
    lanes: usize,
    rates: Rates,
    seed: u64,
}

impl<'a> BlockLearner<'a> {
    pub fn new(
        preferences: &'a Preferences,
        width: usize,
        lambdas: Lambdas,
        seed: u64,
    ) -> Result<Self> {
        let spread = 0.4 / (width as f32).sqrt();
        let users = Table::random(preferences.users(), width, spread, seed, "users")?;
        let items = Table::random(preferences.items, width, spread, seed, "items")?;
        let grid = Grid::new(preferences, items.stride() * size_of::<f32>());
        let factors = Factors::of_users(Form::Dot, users, items);
        Ok(Self { grid, factors, lambdas, seed })
    }

    pub fn factors_mut(&mut self) -> &mut Factors {
        &mut self.factors
    }
}

impl Learner for BlockLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let Self { grid, factors, lambdas, seed } = self;
        let (stride, rate) = (factors.items.stride(), epoch.rate(0.5));
        let rates = Rates {
            rate,
            keep_user: 1.0 - rate * lambdas.user,
            keep_positive: 1.0 - rate * lambdas.positive,
            keep_negative: 1.0 - rate * lambdas.negative,
        };
        let sweep = Sweep { grid, epoch, lanes: stride / LANES, rates, seed: *seed };
        let mut losses = vec![MeanLoss::default(); grid.users.blocks];

        let rows = grid.items.split(factors.items.values_mut(), stride);
        let blocks = rows.into_iter().zip(grid.items.split(&mut factors.bias, 1)).enumerate();
        let mut blocks: Vec<_> =
            blocks.map(|(number, (rows, bias))| ItemBlock { number, rows, bias }).collect();
        blocks.shuffle(&mut random::stream(*seed, "pairs", &[epoch.number.into()]));
        let (entrance, mut arriving) = channel();
        while let (Some(first), Some(second)) = (blocks.pop(), blocks.pop()) {
            entrance.send([first, second]).ok();
        }
        drop(entrance);

        let users =
            grid.users.split(factors.queries.values_mut(), stride).into_iter().zip(&mut losses);
        let stations = users.enumerate().map(move |(number, (rows, loss))| {
            let (leaving, next) = channel();
            Station {
                number,
                rows,
                loss,
                arriving: std::mem::replace(&mut arriving, next),
                leaving,
            }
        });
        // Stations start in order, so the one that a thread waits for is always running.
        let stations = Mutex::new(stations);
        let next = || stations.lock().ok()?.next();
        rayon::scope(|scope| {
            for _ in 0..rayon::current_num_threads().min(grid.users.blocks) {
                scope.spawn(|_| std::iter::from_fn(next).for_each(|station| sweep.serve(station)));
            }
        });
        drop(stations);
        epoch.observer.check()?;
        Ok(losses.into_iter().sum::<MeanLoss>().value())
    }

    fn snapshot(&self) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors.copy()?))
    }

    fn finish(self: Box<Self>) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors))
    }
}

impl Sweep<'_> {
    fn serve(&self, Station { number, rows, loss, arriving, leaving }: Station) {
        for mut pair in arriving.iter().take_while(|_| !self.epoch.observer.interrupted()) {
            vectorized!(simd => self.task(simd, (number, rows), &mut pair, loss));
            leaving.send(pair).ok();
        }
    }

    #[inline(always)]
    fn task<S: Simd>(
        &self,
        simd: S,
        (band, rows): (usize, &mut [f32]),
        pair: &mut Pair,
        loss: &mut MeanLoss,
    ) {
        let Self { grid, lanes, rates, .. } = *self;
        let place = [self.epoch.number.into(), band as u64, pair[0].number as u64];
        let mut stream = random::stream(self.seed, "task", &place);
        let users = Block::new(rows, &mut []);
        let cells = pair.each_ref().map(|block| grid.cell(band, block.number));
        let blocks = pair.each_mut().map(|block| Block::new(block.rows, block.bias));
        let mut left = cells.each_ref().map(|cell| (cell.draws + stream.random::<f64>()) as usize);
        // With one pair of blocks, short runs keep both kinds of negative in every epoch.
        let run = if grid.items.blocks == 2 { LANES } else { RUN };
        let mut triples = [Triple::default(); RUN];

        while left != [0, 0] {
            for own in 0..2 {
                let count = left[own].min(run);
                left[own] -= count;
                // The positive's own block gets its fair share of the negatives.
                let other = if stream.random_range(0..grid.items.blocks as u32) == 0 {
                    own
                } else {
                    1 - own
                };
                let others = (&cells[other], blocks[other].bias.len());
                let drawn = draw::draw(&mut triples[..count], &cells[own], others, &mut stream);
                let step =
                    Step { users, positives: blocks[own], negatives: blocks[other], lanes, rates };
                let (margins, count) = step.learn(simd, drawn);
                margins[..count].iter().for_each(|&margin| loss.add(bpr::loss(margin)));
            }
        }
    }
}
