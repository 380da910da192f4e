//! Summing a batch's gradients row by row, in an order that no thread can change, and stepping.

use rayon::prelude::*;

use super::tape::Gradient;
use crate::math::{LANES, Lane, Table, rows};

/// Adagrad with one accumulator a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Adagrad {
    pub rate: f32,
    /// Whether rows are kept within length 1. Cosines ignore length, so a longer row would only
    /// slow its own learning and drown the others in its sum.
    pub bounded: bool,
}

impl Adagrad {
    /// `lambda` is the sum over the times that the row was touched.
    pub fn step(self, row: &mut [f32], squares: &mut f32, gradient: &mut [f32], lambda: f32) {
        if lambda > 0.0 {
            rows::add_scaled(gradient, lambda, row);
        }
        *squares += rows::dot(gradient, gradient);
        rows::add_scaled(row, -self.rate / (*squares + 1e-6).sqrt(), gradient);
        if self.bounded {
            let squared_length = rows::dot(row, row);
            if squared_length > 1.0 {
                rows::scale(row, squared_length.sqrt().recip());
            }
        }
    }
}

/// Calls `apply` once for each row that `groups` touched, with the row, its state, its summed
/// gradient and its summed λ.
pub(super) fn for_each_touched(
    groups: &[Gradient],
    (table, states): (&mut Table, &mut [f32]),
    shard_rows: usize,
    apply: impl Fn(&mut [f32], &mut f32, &mut [f32], f32) + Sync,
) {
    let stride = table.stride();
    let shards = table
        .values_mut()
        .par_chunks_mut(shard_rows * stride)
        .zip(states.par_chunks_mut(shard_rows));
    assert!(groups.iter().all(|it| it.scatters.values().len() <= 1 << 26), "a group is too large");
    let scratch = || (Vec::new(), vec![Lane::default(); stride / LANES]);
    shards.enumerate().for_each_init(scratch, |(order, gradient), (shard, (values, states))| {
        let gradient: &mut [f32] = bytemuck::cast_slice_mut(gradient);
        // Each scatter as `row, group, place`, packed so that sorting is quick.
        order.clear();
        for (number, group) in groups.iter().enumerate() {
            let places = group.scatters.span(shard).zip(group.scatters.row(shard));
            order
                .extend(places.map(|(at, scatter)| {
                    u64::from(scatter.row) << 32 | (number << 26 | at) as u64
                }));
        }
        order.sort_unstable();
        let unpack = |key: u64| {
            let group = &groups[key as u32 as usize >> 26];
            (group, group.scatters.values()[key as usize & ((1 << 26) - 1)])
        };
        let place = |key: u64| (key >> 32) as usize - shard * shard_rows;
        let mut ahead = order.iter().skip(4);
        for scatters in order.chunk_by(|a, b| a >> 32 == b >> 32) {
            let mut lambda = 0.0;
            for &key in scatters {
                if let Some(&later) = ahead.next() {
                    let (group, scatter) = unpack(later);
                    rows::prefetch_row(group.slot(scatter.slot as usize));
                    rows::prefetch_row(&values[place(later) * stride..][..stride]);
                }
                let (group, scatter) = unpack(key);
                let add = if key == scatters[0] { rows::set_scaled } else { rows::add_scaled };
                add(gradient, scatter.weight, group.slot(scatter.slot as usize));
                lambda += scatter.weight * scatter.weight * group.lambdas[scatter.slot as usize];
            }
            let at = place(scatters[0]);
            apply(&mut values[at * stride..][..stride], &mut states[at], gradient, lambda);
        }
    });
}
