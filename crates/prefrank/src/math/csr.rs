use std::ops::Range;

use rayon::prelude::*;

/// Compressed sparse rows (CSR): rows of differing length, end to end in one vector.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Csr<T> {
    /// Where each row starts, and where the last one ends.
    bounds: Vec<u64>,
    values: Vec<T>,
}

impl<T> Default for Csr<T> {
    fn default() -> Self {
        Self { bounds: vec![0], values: Vec::new() }
    }
}

impl<T> Csr<T> {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Where a row lies in [`Self::values`].
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.bounds[row] as usize..self.bounds[row + 1] as usize
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[self.span(row)]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|row| self.row(row))
    }

    pub fn rows_mut(&mut self) -> Vec<&mut [T]> {
        let mut rest = self.values.as_mut_slice();
        let lengths = self.bounds.array_windows().map(|[start, end]| (end - start) as usize);
        lengths.filter_map(|length| rest.split_off_mut(..length)).collect()
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    pub fn bounds(&self) -> &[u64] {
        &self.bounds
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.values.extend(row);
        self.bounds.push(self.values.len() as u64);
    }

    /// Where a run of rows lies in [`Self::values`].
    pub fn spans(&self, rows: Range<usize>) -> Range<usize> {
        self.bounds[rows.start] as usize..self.bounds[rows.end] as usize
    }

    /// Adds a run of `other`'s rows.
    pub fn append(&mut self, other: &Self, rows: Range<usize>)
    where
        T: Copy,
    {
        let (from, to) = (other.bounds[rows.start], self.values.len() as u64);
        self.bounds
            .extend(other.bounds[rows.start + 1..=rows.end].iter().map(|end| to + end - from));
        self.values.extend_from_slice(&other.values[other.spans(rows)]);
    }

    pub fn clear(&mut self) {
        self.bounds.truncate(1);
        self.values.clear();
    }

    /// `None` unless `bounds` rise from 0 to the number of values.
    pub fn from_parts(bounds: Vec<u64>, values: Vec<T>) -> Option<Self> {
        let ends = (bounds.first(), bounds.last()) == (Some(&0), Some(&(values.len() as u64)));
        (ends && bounds.is_sorted()).then_some(Self { bounds, values })
    }

    /// Rows made one after another, joined.
    pub fn concat(pieces: Vec<Self>) -> Self {
        let mut all = Self::default();
        all.values.reserve_exact(pieces.iter().map(|piece| piece.values.len()).sum());
        for piece in pieces {
            let start = all.values.len() as u64;
            all.bounds.extend(piece.bounds[1..].iter().map(|end| start + end));
            all.values.extend(piece.values);
        }
        all
    }
}

impl<T: Send> Csr<T> {
    /// Makes the rows in parallel: `fill` appends one row's values, with `scratch` to work in.
    pub fn build<W>(
        rows: usize,
        scratch: impl Fn() -> W + Sync + Send,
        fill: impl Fn(&mut W, usize, &mut Vec<T>) + Sync + Send,
    ) -> Self {
        let pieces = (0..rows).into_par_iter().chunks(256).map_init(scratch, |scratch, rows| {
            let mut piece = Self::default();
            for row in rows {
                fill(scratch, row, &mut piece.values);
                piece.push([]);
            }
            piece.values.shrink_to_fit();
            piece
        });
        Self::concat(pieces.collect())
    }
}

impl<T: Copy + Ord + Send> Csr<T> {
    /// Sorts each row, and drops its repeats in place. If there were any, it also gives how often
    /// each value that is left came.
    pub fn into_sets(mut self) -> (Self, Option<Vec<u32>>) {
        let sort = |row: &mut [T]| {
            row.sort_unstable();
            row.array_windows().filter(|[a, b]| a == b).count()
        };
        let repeats: usize = self.rows_mut().into_par_iter().map(sort).sum();
        if repeats == 0 {
            return (self, None);
        }
        let mut counts = vec![0; self.values.len() - repeats];
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.bounds[1..] {
            let first = kept;
            for at in start..*end as usize {
                if kept == first || self.values[kept - 1] != self.values[at] {
                    self.values[kept] = self.values[at];
                    kept += 1;
                }
                counts[kept - 1] += 1;
            }
            start = std::mem::replace(end, kept as u64) as usize;
        }
        self.values.truncate(kept);
        self.values.shrink_to_fit();
        (self, Some(counts))
    }
}

impl<T: Copy + Default> Csr<T> {
    /// Sorts `(row, value)` pairs into rows by counting, keeping their order within a row.
    pub fn group(rows: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut bounds = vec![0u64; rows + 1];
        pairs.clone().for_each(|(row, _)| bounds[row + 1] += 1);
        let mut total = 0;
        for bound in &mut bounds {
            total += std::mem::replace(bound, total);
        }
        // Each row's cursor starts at the row's beginning and stops at its end.
        let mut values = vec![T::default(); total as usize];
        pairs.for_each(|(row, value)| {
            values[bounds[row + 1] as usize] = value;
            bounds[row + 1] += 1;
        });
        Self { bounds, values }
    }
}

impl<T, R: IntoIterator<Item = T>> FromIterator<R> for Csr<T> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let mut all = Self::default();
        rows.into_iter().for_each(|row| all.push(row));
        all
    }
}
