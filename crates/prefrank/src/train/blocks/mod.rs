//! BPR-MF on blocks of rows that stay in cache.
//!
//! Users are cut into bands and items into blocks, and a task owns one band and a pair of blocks. A
//! run of bands is a zone. Each epoch shuffles the blocks anew into pairs, and the pairs into as
//! many groups as there are zones. In round `r`, zone `z` meets group `z ^ r`: its bands meet the
//! group's pairs in one order, and each hands every pair on to the next.
//!
//! That fixes the order in which any row is updated, however many threads work. It also lets the
//! zones be cut into 2, 4, 8 or more shards that meet whole runs of groups for whole runs of
//! rounds, which is how a cluster shares the work.

mod draw;
mod grid;
mod hardest;
mod layout;
mod popular;
mod step;
mod sweep;

use rayon::prelude::*;

use super::{Epoch, Learner};
use crate::Result;
use crate::data::interactions::Interactions;
use crate::math::Table;
use crate::score::{Factors, Form, Scorer};
use crate::train::recipe::{Draws, Regularization};
pub(crate) use grid::Grid;
pub(crate) use layout::{Cut, Layout};
pub(crate) use sweep::Sweep;

/// The names of the tables' random streams.
const USERS: &str = "users";
const ITEMS: &str = "items";

/// The rows of a band, or of a block of items.
pub(crate) struct BlockRows<'a> {
    pub number: usize,
    pub values: &'a mut [f32],
    /// Empty for a band.
    pub bias: &'a mut [f32],
}

pub(crate) struct BlockLearner {
    grid: Grid,
    factors: Factors,
    lambdas: Regularization,
    seed: u64,
}

impl BlockLearner {
    pub fn new(
        interactions: &Interactions,
        width: usize,
        draws: Draws,
        lambdas: Regularization,
        seed: u64,
    ) -> Result<Self> {
        let layout = Layout::new(
            [interactions.users(), interactions.items, interactions.len()],
            width,
            draws,
        );
        let factors = initial_factors(interactions, width, seed)?;
        let grid = Grid::new(interactions, layout, 0..layout.users.blocks)
            .drawing(draws, || &interactions.popularity().counts);
        Ok(Self { grid, factors, lambdas, seed })
    }

    pub fn factors_mut(&mut self) -> &mut Factors {
        &mut self.factors
    }
}

/// The rows that training starts from.
pub(super) fn initial_factors(
    interactions: &Interactions,
    width: usize,
    seed: u64,
) -> Result<Factors> {
    let table = |rows, name| Table::random(rows, width, spread(width), seed, name);
    let (users, items) = (table(interactions.users(), USERS)?, table(interactions.items, ITEMS)?);
    Ok(Factors::of_users(Form::Dot, users, items))
}

fn spread(width: usize) -> f32 {
    0.4 / (width as f32).sqrt()
}

impl Layout {
    /// Fills some bands and blocks as [`initial_factors`] does.
    pub fn start(&self, seed: u64, bands: Vec<BlockRows>, blocks: Vec<BlockRows>) {
        let shape = (self.width, spread(self.width));
        for (name, cut, all) in [(USERS, self.users, bands), (ITEMS, self.items, blocks)] {
            all.into_par_iter().for_each(|BlockRows { number, values, .. }| {
                Table::draw_rows(values, cut.span(number).start, shape, seed, name);
            });
        }
    }

    pub fn zeros(&self) -> Result<Factors> {
        let table = |cut: Cut| Table::zeros(cut.total, self.width);
        Ok(Factors::of_users(Form::Dot, table(self.users)?, table(self.items)?))
    }

    /// The bands and the item blocks, by number.
    pub fn rows_of<'f>(
        &self,
        factors: &'f mut Factors,
    ) -> (Vec<BlockRows<'f>>, Vec<BlockRows<'f>>) {
        let rows = |(number, (values, bias))| BlockRows { number, values, bias };
        let users = self.users.split(factors.queries.values_mut(), self.stride());
        let users = users.into_iter().map(|values| (values, Default::default()));
        let items = self.items.split(factors.items.values_mut(), self.stride());
        let items = items.into_iter().zip(self.items.split(&mut factors.bias, 1));
        (users.enumerate().map(rows).collect(), items.enumerate().map(rows).collect())
    }
}

impl Learner for BlockLearner {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let Self { ref grid, ref mut factors, lambdas, seed } = *self;
        let (bands, blocks) = grid.layout.rows_of(factors);
        let loss = Sweep { grid, epoch, lambdas, seed }.run(bands, blocks)?;
        Ok(loss.value())
    }

    fn state(&mut self) -> Vec<&mut [f32]> {
        self.factors.values_mut().into()
    }

    fn snapshot(&self) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors.copy()?))
    }

    fn finish(self: Box<Self>) -> Result<Scorer> {
        Ok(Scorer::Factors(self.factors))
    }
}
