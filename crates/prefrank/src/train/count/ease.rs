//! EASE (Steck 2019): each item regressed on all the others, in closed form.

use std::cmp::Reverse;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Par};
use rayon::prelude::*;

use super::keep_strongest;
use crate::data::interactions::Interactions;
use crate::math::rows::matrix_mut;
use crate::math::{Csr, Item, Table, User};
use crate::score::Links;
use crate::{Error, Observer, Result};

/// The cost is cubic in the items, so only this many of the most liked are linked.
pub(crate) const MAX_ITEMS: usize = 4096;

pub(super) fn links(
    interactions: &Interactions,
    reg: f32,
    neighbours: usize,
    observer: &dyn Observer,
) -> Result<Links> {
    let popularity = interactions.popularity();
    let mut chosen: Vec<Item> =
        (0..interactions.items as u32).map(Item).filter(|&item| popularity.of(item) > 0).collect();
    chosen.sort_by_key(|&item| Reverse(popularity.of(item)));
    chosen.truncate(MAX_ITEMS);
    chosen.sort_unstable();
    let mut places = vec![None; interactions.items];
    chosen.iter().enumerate().for_each(|(at, item)| places[item.at()] = Some(at as u32));

    let histories =
        (0..interactions.users() as u32).map(|user| interactions.history(User(user)).weighted());
    let histories: Csr<(u32, f32)> = histories
        .map(|liked| liked.filter_map(|(item, weight)| Some((places[item.at()]?, weight))))
        .collect();
    let (size, by_item) = (chosen.len(), interactions.by_item());
    // A stride of a power of two would map a column's neighbours to one cache set.
    let mut gram = Table::zeros(size, size.next_multiple_of(32) + 16)?;
    gram.par_rows_mut().zip(&chosen).enumerate().for_each(|(at, (row, item))| {
        for &(user, weight) in by_item.row(item.at()) {
            histories
                .row(user.at())
                .iter()
                .for_each(|&(other, its)| row[other as usize] += weight * its);
        }
        row[at] += reg;
    });
    observer.check()?;
    invert(&mut gram)?;
    let (precision, diagonal) = (&gram, Vec::from_iter((0..size).map(|at| gram.row(at)[at])));
    observer.check()?;

    Ok(Links::new(Csr::build(
        interactions.items,
        || (),
        |(), source, out| {
            let Some(source) = places[source].map(|at| at as usize) else { return };
            let links = chosen.iter().zip(precision.row(source)).zip(&diagonal);
            let mut links = Vec::from_iter(links.map(|((&item, value), own)| (item, -value / own)));
            links.remove(source);
            keep_strongest(links, neighbours, out);
        },
    )))
}

/// Inverts a symmetric matrix in place, on one thread so that it repeats.
fn invert(table: &mut Table) -> Result<()> {
    use BlockStructure::{TriangularLower as Lower, TriangularUpper as Upper};
    const TILE: usize = 16;
    let (size, stride, mut spare) =
        (table.len(), table.stride(), Table::zeros(table.len(), table.width())?);
    let [mut matrix, mut root] = [table, &mut spare]
        .map(|it| matrix_mut(it.values_mut(), size, size, stride).transpose_mut());
    let scratch = factor::cholesky_in_place_scratch::<f32>(size, Par::Seq, Default::default());
    let memory = &mut MemBuffer::new(scratch);
    factor::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(memory),
        Default::default(),
    )
    .map_err(|_| Error::Singular)?;
    invert_lower_triangular(root.as_mut(), matrix.as_ref(), Par::Seq);
    let root = root.as_ref();
    triangular::matmul(
        matrix.as_mut(),
        Lower,
        Accum::Replace,
        root.transpose(),
        Upper,
        root,
        Lower,
        1.0,
        Par::Seq,
    );
    // A few columns at a time, so that each cache line is written once.
    for first in (0..size).step_by(TILE) {
        for row in first..size {
            for column in first..row.min(first + TILE) {
                matrix[(column, row)] = matrix[(row, column)];
            }
        }
    }
    Ok(())
}
