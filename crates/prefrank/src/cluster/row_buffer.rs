//! Rows in the form that they travel in, which is also the form that they are trained in.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use rayon::prelude::*;

use crate::math::{LANES, Pages};
use crate::train::{BlockRows, Layout};
use crate::{Error, Result};

const WORD: usize = size_of::<u32>();

/// Some bands of users or blocks of items: their count and numbers, and then each one's rows and
/// biases. Every part starts a cache line.
#[derive(Debug)]
pub struct RowBuffer {
    /// Absent only once it is dropped.
    pages: Option<Pages>,
    spares: Weak<Spares>,
}

/// The memory of dropped buffers, which costs less to use again than new memory does to clear.
pub(super) type Spares = Mutex<Vec<Pages>>;

impl Drop for RowBuffer {
    fn drop(&mut self) {
        if let Some(spares) = self.spares.upgrade()
            && let Ok(mut spares) = spares.lock()
        {
            spares.extend(self.pages.take());
        }
    }
}

impl AsRef<[u8]> for RowBuffer {
    fn as_ref(&self) -> &[u8] {
        self.pages.as_ref().map_or(&[], Pages::bytes)
    }
}

/// What buffers hold.
#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    Users(&'a Layout),
    Items(&'a Layout),
}

impl Side<'_> {
    /// How many numbers a block has in its rows, and how many biases.
    fn lengths(self, number: usize) -> [usize; 2] {
        match self {
            Self::Users(layout) => [layout.users.span(number).len() * layout.stride(), 0],
            Self::Items(layout) => {
                [layout.stride(), 1].map(|each| each * layout.items.span(number).len())
            }
        }
    }

    /// A buffer for each list of numbers. It holds zeros, unless it is made of one of the `spares`.
    pub fn buffers(self, lists: &[Vec<usize>], spares: &Arc<Spares>) -> Result<Vec<RowBuffer>> {
        let buffer = |numbers: &Vec<usize>| {
            let lengths = numbers.iter().flat_map(|&number| self.lengths(number));
            let words: usize = lengths.chain([1 + numbers.len()]).map(padded).sum();
            let spare = spares.lock().ok().and_then(|mut spares| {
                spares.extract_if(.., |pages| pages.bytes().len() == words * WORD).next()
            });
            let mut pages = spare.map_or_else(|| Pages::new(words * WORD), Ok)?;
            let head = bytemuck::cast_slice_mut::<u8, u32>(pages.bytes_mut()).iter_mut();
            head.zip([&numbers.len()].into_iter().chain(numbers))
                .for_each(|(word, &number)| *word = number as u32);
            Ok(RowBuffer { pages: Some(pages), spares: Arc::downgrade(spares) })
        };
        lists.iter().map(buffer).collect()
    }

    /// The blocks of buffers that [`Self::buffers`] made.
    pub fn rows(self, buffers: &mut [RowBuffer]) -> Vec<BlockRows<'_>> {
        let mut all = Vec::new();
        for pages in buffers.iter_mut().flat_map(|buffer| &mut buffer.pages) {
            let numbers = numbers(pages.bytes()).expect("it was made here");
            let mut rest: &mut [f32] = bytemuck::cast_slice_mut(pages.bytes_mut());
            let mut take = |length: usize| {
                &mut rest.split_off_mut(..padded(length)).expect("it was made here")[..length]
            };
            take(1 + numbers.len());
            for number in numbers {
                let [values, bias] = self.lengths(number).map(&mut take);
                all.push(BlockRows { number, values, bias });
            }
        }
        all
    }

    /// The bytes of each block's rows and biases, by number. What has travelled may lie at any
    /// address.
    pub fn contents<'p>(self, buffers: &[&'p [u8]]) -> Result<BTreeMap<usize, [&'p [u8]; 2]>> {
        let mut all = BTreeMap::new();
        for &(mut rest) in buffers {
            let numbers = numbers(rest).ok_or_else(wrong_rows)?;
            let mut take = |length: usize| {
                let taken = rest.split_off(..padded(length) * WORD).ok_or_else(wrong_rows);
                taken.map(|taken| &taken[..length * WORD])
            };
            take(1 + numbers.len())?;
            for number in numbers {
                let [values, bias] = self.lengths(number);
                all.insert(number, [take(values)?, take(bias)?]);
            }
        }
        Ok(all)
    }

    /// Fills `rows` from `buffers`, which must hold just those.
    pub fn copy(self, buffers: &[&[u8]], rows: &mut [BlockRows]) -> Result<()> {
        let contents = self.contents(buffers)?;
        if contents.len() != rows.len() {
            return Err(wrong_rows());
        }
        rows.par_iter_mut().try_for_each(|BlockRows { number, values, bias }| {
            for (to, from) in
                [values, bias].into_iter().zip(contents.get(number).ok_or_else(wrong_rows)?)
            {
                bytemuck::cast_slice_mut(to).copy_from_slice(from);
            }
            Ok(())
        })
    }
}

pub(super) fn wrong_rows() -> Error {
    Error::input("a step was given rows that are not its own")
}

fn padded(words: usize) -> usize {
    words.next_multiple_of(LANES)
}

fn numbers(buffer: &[u8]) -> Option<Vec<usize>> {
    let mut words = buffer.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize);
    let count = words.next()?;
    (count <= words.len()).then(|| words.take(count).collect())
}
