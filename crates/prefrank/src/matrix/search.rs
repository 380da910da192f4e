//! The best rows of a plain array, which its owner may change between calls.

use std::ops::Range;

use rayon::prelude::*;

use super::{Pattern, Prepared};
use crate::math::simd::{Simd, SimdBase, SimdFloat, f32x16, sums, vectorized};
use crate::math::{Item, LANES, Lane};
use crate::retrieve::{Panels, Sink, TopK, batch_size, scan};
use crate::score::Query;

/// Finds that many of the best rows for each query of a batch.
type Shortlist<'a> = dyn Fn(&[&[f32]], usize) -> Vec<Vec<u32>> + Sync + 'a;

/// From this many queries on, turning the rows into panels pays.
const MANY_QUERIES: usize = 16;
/// Fewer multiplications take less time than waking a thread.
const LIGHT_WORK: usize = 1 << 20;
/// Other ways of scoring keep this many more candidates than are returned, in case rounding swapped
/// some.
const SPARE: usize = 4;
/// The scores of a chunk stay within the first-level cache.
const CHUNK_LANES: usize = 64;

/// Rows to rank by their product with a query. A query gets the same bits alone as in a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Search<'a> {
    /// The vectors, end to end.
    pub rows: &'a [f32],
    /// The length of a vector.
    pub width: usize,
    /// What each row's score is divided by, such as its length.
    pub norms: Option<&'a [f32]>,
    /// The only rows to rank, in rising order.
    pub among: Option<&'a [u32]>,
    /// Rows that no query may return.
    pub excluded: &'a [u32],
    /// Made from `rows`. It changes no answer.
    pub prepared: Option<&'a Prepared>,
}

impl Search<'_> {
    /// Whether [`Self::top`] answers on the calling thread, with no thread pool.
    pub fn is_light(&self, queries: &[f32], k: usize) -> bool {
        queries.len() == self.width
            && (self.len() * self.width < LIGHT_WORK || self.shortcut(&[queries], k).is_some())
    }

    /// Each query's `k` best rows with their scores, less those in its row of `seen`. Panics if the
    /// arrays' lengths disagree.
    pub fn top(&self, queries: &[f32], seen: Option<Pattern>, k: usize) -> Vec<Vec<(u32, f32)>> {
        let queries: Vec<&[f32]> = queries.chunks(self.width).collect();
        assert!(queries.last().is_none_or(|last| last.len() == self.width), "a query is cut short");
        let seen = |at: usize| seen.map_or(&[][..], |seen| seen.row(at));
        let finish =
            |top: TopK| top.finish().map(|(at, score)| (self.number(at as usize), score)).collect();
        let out = |at: usize| self.places(seen(at).iter().chain(self.excluded));
        let in_batches = |candidates: &Shortlist| {
            let lists = |(queries, first): (&[&[f32]], usize)| -> Vec<_> {
                let found = queries.iter().zip(candidates(queries, first));
                found.map(|(query, places)| finish(self.rescored(query, places, k))).collect()
            };
            if queries.len() == 1 {
                return lists((&queries, 0));
            }
            let size = batch_size(queries.len());
            let batches = queries.par_chunks(size).enumerate();
            batches.flat_map_iter(|(number, queries)| lists((queries, number * size))).collect()
        };

        if let Some(prepared) = self.shortcut(&queries, k) {
            in_batches(&|queries, first| {
                prepared.top(queries.iter().copied().zip((first..).map(out)), k + SPARE)
            })
        } else if queries.len() == 1 && self.is_light(queries[0], k) {
            vec![finish(self.best_in(0..self.len(), queries[0], &out(0), k))]
        } else if queries.len() < MANY_QUERIES {
            let alone = |at| finish(self.best(queries[at], &out(at), k));
            (0..queries.len()).map(alone).collect()
        } else {
            let panels = self.panels();
            in_batches(&|queries, first| {
                let job = |(vector, at): (&&[f32], usize)| {
                    let mut query = Query { vector: vector.to_vec(), ..Query::default() };
                    query.leave_out(self.places(seen(at)).into_iter().map(Item));
                    (query, TopK::new(k + SPARE))
                };
                let mut jobs: Vec<_> = queries.iter().zip(first..).map(job).collect();
                scan(&panels, None, &mut jobs);
                jobs.into_iter().map(|job| job.1.finish().map(|found| found.0).collect()).collect()
            })
        }
    }

    fn shortcut(&self, queries: &[&[f32]], k: usize) -> Option<&Prepared> {
        let prepared = self.prepared.filter(|_| self.norms.is_none() && self.among.is_none())?;
        queries.iter().all(|query| prepared.serves(query, k)).then_some(prepared)
    }

    /// The number of rows to rank. A place counts among these.
    fn len(&self) -> usize {
        self.among.map_or(self.rows.len() / self.width, <[u32]>::len)
    }

    #[inline(always)]
    fn number(&self, place: usize) -> u32 {
        self.among.map_or(place as u32, |among| among[place])
    }

    /// The row at a place, and what its score is divided by.
    #[inline(always)]
    fn row(&self, place: usize) -> (&[f32], f32) {
        let number = self.number(place) as usize;
        let norm = self.norms.map_or(1.0, |norms| norms[number]);
        (&self.rows[number * self.width..][..self.width], norm)
    }

    /// The places of those of `numbers` that have one, in order.
    fn places<'n>(&self, numbers: impl IntoIterator<Item = &'n u32>) -> Vec<u32> {
        let place = |number: &u32| match self.among {
            Some(among) => among.binary_search(number).ok().map(|place| place as u32),
            None => Some(*number).filter(|&place| (place as usize) < self.len()),
        };
        let mut places: Vec<u32> = numbers.into_iter().filter_map(place).collect();
        places.sort_unstable();
        places
    }

    fn panels(&self) -> Panels {
        let excluded = self.places(self.excluded);
        Panels::new(self.len(), self.width, |place| {
            let is_excluded = excluded.binary_search(&(place as u32)).is_ok();
            let (row, norm) = self.row(place);
            let bias = if is_excluded { f32::NEG_INFINITY } else { 0.0 };
            std::iter::once(bias).chain(row.iter().map(move |value| value / norm))
        })
    }

    /// One query's best places, with each thread reading a part of the rows.
    fn best(&self, query: &[f32], out: &[u32], k: usize) -> TopK {
        let parts = rayon::current_num_threads();
        let span = |part: usize| part * self.len() / parts..(part + 1) * self.len() / parts;
        let tops = (0..parts).into_par_iter().map(|part| self.best_in(span(part), query, out, k));
        let merged = tops.reduce_with(|mut top, later| {
            top.merge(later);
            top
        });
        merged.expect("there is a thread")
    }

    fn best_in(&self, places: Range<usize>, query: &[f32], out: &[u32], k: usize) -> TopK {
        let mut top = TopK::new(k);
        vectorized!(simd => self.offer(simd, places, query, out, &mut top));
        top
    }

    #[inline(always)]
    fn offer<S: Simd>(
        &self,
        simd: S,
        places: Range<usize>,
        query: &[f32],
        out: &[u32],
        top: &mut TopK,
    ) {
        let mut scores = [Lane::default(); CHUNK_LANES];
        for first in places.clone().step_by(CHUNK_LANES * LANES) {
            let end = places.end.min(first + CHUNK_LANES * LANES);
            for (lane, start) in scores.iter_mut().zip((first..end).step_by(LANES)) {
                let places = std::array::from_fn(|at| (start + at).min(end - 1));
                *lane = self.scores(simd, query, places);
            }
            let flat: &mut [f32] = bytemuck::cast_slice_mut(&mut scores);
            flat[end - first..].fill(f32::NEG_INFINITY);
            let due = out[out.partition_point(|&place| (place as usize) < first)..].iter();
            for &place in due.take_while(|&&place| (place as usize) < end) {
                flat[place as usize - first] = f32::NEG_INFINITY;
            }
            top.take(simd, first, &scores);
        }
    }

    /// The `k` best of some places, scored as a plain search of the rows scores them.
    fn rescored(&self, query: &[f32], mut places: Vec<u32>, k: usize) -> TopK {
        places.sort_unstable();
        let mut top = TopK::new(k);
        for places in places.chunks(LANES) {
            let padded = std::array::from_fn(|at| places[at.min(places.len() - 1)] as usize);
            let Lane(scores) = vectorized!(simd => self.scores(simd, query, padded));
            places.iter().zip(scores).for_each(|(&place, score)| top.offer(place, score));
        }
        top
    }

    #[inline(always)]
    fn scores<S: Simd>(&self, simd: S, query: &[f32], places: [usize; LANES]) -> Lane {
        let mut products = [f32x16::splat(simd, 0.0); LANES];
        let (mut tails, mut norms) = ([0.0; LANES], [1.0; LANES]);
        let (query, query_tail) = query.as_chunks::<LANES>();
        for at in 0..LANES {
            let (row, norm) = self.row(places[at]);
            let (row, tail) = row.as_chunks::<LANES>();
            let mut sum = f32x16::splat(simd, 0.0);
            for (row, query) in row.iter().zip(query) {
                sum = f32x16::load_array(simd, *row).mul_add(f32x16::load_array(simd, *query), sum);
            }
            products[at] = sum;
            tails[at] = tail.iter().zip(query_tail).fold(0.0, |sum, (a, b)| sum + a * b);
            norms[at] = norm;
        }
        let dots = sums(products) + f32x16::load_array(simd, tails);
        Lane((dots / f32x16::load_array(simd, norms)).to_array())
    }
}
