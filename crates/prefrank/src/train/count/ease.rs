//! EASE (Steck 2019): each item regressed on all the others, in closed form.

use std::cmp::Reverse;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::{Mat, Par};
use rayon::prelude::*;

use super::keep_strongest;
use crate::data::interactions::Interactions;
use crate::math::rows::matrix_mut;
use crate::math::{Csr, Item, User};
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
    let stride = size.next_multiple_of(32) + 16;
    let mut gram = vec![0.0; size * stride];
    gram.par_chunks_mut(stride).zip(&chosen).enumerate().for_each(|(at, (row, item))| {
        for &(user, weight) in by_item.row(item.at()) {
            histories
                .row(user.at())
                .iter()
                .for_each(|&(other, its)| row[other as usize] += weight * its);
        }
        row[at] += reg;
    });
    observer.check()?;
    let precision = invert(&mut gram, size, stride).ok_or(Error::Singular)?;
    observer.check()?;

    Ok(Links::new(Csr::build(
        interactions.items,
        || (),
        |(), source, out| {
            let Some(source) = places[source].map(|at| at as usize) else { return };
            let strength =
                |at: usize| -precision[(at.max(source), at.min(source))] / precision[(at, at)];
            let others = (0..size).filter(|&at| at != source);
            keep_strongest(others.map(|at| (chosen[at], strength(at))).collect(), neighbours, out);
        },
    )))
}

/// The lower triangle of the inverse of a symmetric matrix, on one thread so that it repeats.
fn invert(values: &mut [f32], size: usize, stride: usize) -> Option<Mat<f32>> {
    let mut matrix = matrix_mut(values, size, size, stride).transpose_mut();
    let scratch = factor::cholesky_in_place_scratch::<f32>(size, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch.or(inverse::inverse_scratch::<f32>(size, Par::Seq)));
    let stack = MemStack::new(&mut memory);
    factor::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    let mut inverted = Mat::zeros(size, size);
    inverse::inverse(inverted.as_mut(), matrix.as_ref(), Par::Seq, stack);
    Some(inverted)
}
