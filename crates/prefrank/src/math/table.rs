use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use rand::RngExt;
use rayon::prelude::*;

use crate::math::random;
use crate::{Error, Result};

/// The numbers in a cache line.
pub(crate) const LANES: usize = 16;

const ROWS_PER_STREAM: usize = 1024;

/// One cache line of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lane(pub [f32; LANES]);

/// Zeroed, page-aligned memory. Rows are read at random, so it asks for huge pages.
#[derive(Debug)]
pub(crate) struct Pages(MmapMut);

impl Pages {
    pub fn new(bytes: usize) -> Result<Self> {
        let map = MmapMut::map_anon(bytes).map_err(|_| {
            Error::input(format!("a table of {} MB does not fit in memory", bytes / 1_000_000))
        })?;
        // Only a hint: kernels without huge pages refuse it.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Self(map))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// Vectors of one width, each padded with zeros to whole cache lines.
#[derive(Debug)]
pub(crate) struct Table {
    pages: Pages,
    width: usize,
}

impl Table {
    pub fn zeros(rows: usize, width: usize) -> Result<Self> {
        assert!(width > 0, "a table needs a column");
        Ok(Self { pages: Pages::new(rows * width.div_ceil(LANES) * size_of::<Lane>())?, width })
    }

    /// Numbers drawn evenly from `-spread..spread`.
    pub fn random(rows: usize, width: usize, spread: f32, seed: u64, name: &str) -> Result<Self> {
        let mut table = Self::zeros(rows, width)?;
        let chunk = ROWS_PER_STREAM * table.stride();
        table.values_mut().par_chunks_mut(chunk).enumerate().for_each(|(at, values)| {
            Self::draw_rows(values, at * ROWS_PER_STREAM, (width, spread), seed, name);
        });
        Ok(table)
    }

    /// Fills `values` with the rows of [`Self::random`] from the `first` on.
    pub fn draw_rows(
        values: &mut [f32],
        first: usize,
        (width, spread): (usize, f32),
        seed: u64,
        name: &str,
    ) {
        let mut numbers = (first / ROWS_PER_STREAM..).flat_map(|chunk| {
            let stream = random::stream(seed, name, &[chunk as u64]);
            stream.random_iter::<f32>().take(ROWS_PER_STREAM * width)
        });
        numbers.by_ref().take(first % ROWS_PER_STREAM * width).for_each(drop);
        for row in values.chunks_mut(width.next_multiple_of(LANES)) {
            for (value, number) in row[..width].iter_mut().zip(&mut numbers) {
                *value = (2.0 * number - 1.0) * spread;
            }
            row[width..].fill(0.0);
        }
    }

    /// `None` unless the pages hold whole padded rows of `width`.
    pub fn from_pages(pages: Pages, width: usize) -> Option<Self> {
        let row_bytes = width.div_ceil(LANES).checked_mul(size_of::<Lane>())?;
        (pages.bytes().len().checked_rem(row_bytes)? == 0).then_some(Self { pages, width })
    }

    /// A copy of the first `width` columns of some rows.
    pub fn narrowed(&self, rows: std::ops::Range<usize>, width: usize) -> Result<Self> {
        let mut copy = Self::zeros(rows.len(), width)?;
        copy.par_rows_mut()
            .zip(rows)
            .for_each(|(to, from)| to[..width].copy_from_slice(&self.row(from)[..width]));
        Ok(copy)
    }

    pub fn copy(&self) -> Result<Self> {
        self.narrowed(0..self.len(), self.width)
    }

    /// The median length of the rows that are not zero, among a sample of them.
    pub fn typical_length(&self) -> f32 {
        let sample = (0..self.len())
            .step_by(self.len() / 4096 + 1)
            .map(|row| super::rows::dot(self.row(row), self.row(row)));
        let mut squares: Vec<f32> = sample.filter(|&square| square > 0.0).collect();
        squares.sort_unstable_by(f32::total_cmp);
        squares.get(squares.len() / 2).map_or(1.0, |square| square.sqrt())
    }

    pub fn len(&self) -> usize {
        self.values().len() / self.stride()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The width with its padding.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(LANES)
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(self.pages.bytes())
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(self.pages.bytes_mut())
    }

    /// A row with its padding.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values()[row * self.stride()..][..self.stride()]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let stride = self.stride();
        &mut self.values_mut()[row * stride..][..stride]
    }

    pub fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [f32]> {
        let stride = self.stride();
        self.values_mut().par_chunks_mut(stride)
    }
}
