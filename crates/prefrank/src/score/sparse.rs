use std::cell::Cell;

use crate::math::Item;
use crate::math::simd::vectorized;

/// The items whose bits fill a cache line.
const LINE_ITEMS: usize = 512;

/// Sums values by item, in time that follows the items touched and not the catalogue.
#[derive(Debug)]
pub(crate) struct SparseSum(Buffers);

/// All zeros between sums. It may be larger than the catalogue.
#[derive(Debug, Default)]
struct Buffers {
    sums: Vec<f32>,
    /// One bit an item.
    touched: Vec<u64>,
    /// Whether each line of `touched` has a bit set.
    lines: Vec<bool>,
}

// Zeroing room for a large catalogue would take longer than answering a request.
thread_local!(static SPARE: Cell<Buffers> = Cell::default());

impl SparseSum {
    pub fn new(items: usize) -> Self {
        let (spare, lines) = (SPARE.take(), items.div_ceil(LINE_ITEMS));
        Self(if spare.lines.len() >= lines {
            spare
        } else {
            let items = lines * LINE_ITEMS;
            Buffers {
                sums: vec![0.0; items],
                touched: vec![0; items / 64],
                lines: vec![false; lines],
            }
        })
    }

    #[inline]
    pub fn add_all(&mut self, values: impl Iterator<Item = (Item, f32)>, scale: f32) {
        let Buffers { sums, touched, lines } = &mut self.0;
        let (sums, touched, lines) = (&mut sums[..], &mut touched[..], &mut lines[..]);
        for (item, value) in values {
            sums[item.at()] += scale * value;
            touched[item.at() / 64] |= 1 << (item.0 % 64);
            lines[item.at() / LINE_ITEMS] = true;
        }
    }

    /// The sums in the order of the items' numbers; leaves everything at zero.
    pub fn take(&mut self) -> Vec<(Item, f32)> {
        // So many of a word's bits are written out whether it has them or not, which saves most of
        // the branches that could not be foreseen.
        const RUN: usize = 8;
        let Buffers { sums, touched, lines } = &mut self.0;
        vectorized!(_ => {
            let mut count = 0;
            let marked = lines.iter().zip(touched.chunks(LINE_ITEMS / 64));
            for (_, words) in marked.filter(|line| *line.0) {
                words.iter().for_each(|word| count += word.count_ones() as usize);
            }
            let (mut items, mut end) = (vec![0; count + RUN], 0);
            let marked = lines.iter_mut().zip(touched.as_chunks_mut::<{ LINE_ITEMS / 64 }>().0);
            for (line, (mark, words)) in marked.enumerate().filter(|(_, (mark, _))| **mark) {
                *mark = false;
                let firsts = ((line * LINE_ITEMS) as u32..).step_by(64);
                for (word, first) in words.iter_mut().zip(firsts) {
                    let (mut bits, mut at) = (std::mem::take(word), end);
                    end += bits.count_ones() as usize;
                    loop {
                        for item in &mut items[at..at + RUN] {
                            *item = first + bits.trailing_zeros();
                            bits &= bits.wrapping_sub(1);
                        }
                        at += RUN;
                        if bits == 0 {
                            break;
                        }
                    }
                }
            }
            items[..count]
                .iter()
                .map(|&item| (Item(item), std::mem::take(&mut sums[item as usize])))
                .collect()
        })
    }
}

impl Drop for SparseSum {
    fn drop(&mut self) {
        if !self.0.lines.contains(&true) {
            SPARE.set(std::mem::take(&mut self.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_that_was_left_unfinished_leaks_into_no_other() {
        let values = [(Item(700), 1.0), (Item(3), 2.0), (Item(700), 0.5)];
        SparseSum::new(1000).add_all(values.into_iter(), 1.0);
        for items in [1000, 5000, 701] {
            let mut sum = SparseSum::new(items);
            sum.add_all(values.into_iter(), 2.0);
            assert_eq!(sum.take(), [(Item(3), 4.0), (Item(700), 3.0)]);
        }
    }
}
