use std::cell::Cell;

use crate::math::Item;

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
        let Buffers { sums, touched, lines } = &mut self.0;
        let marked = lines.iter().zip(touched.chunks(LINE_ITEMS / 64)).filter(|line| *line.0);
        let count = marked.flat_map(|line| line.1).map(|word| word.count_ones() as usize).sum();
        let mut taken = Vec::with_capacity(count);
        let marked = lines.iter_mut().zip(touched.as_chunks_mut::<{ LINE_ITEMS / 64 }>().0);
        for (line, (mark, words)) in marked.enumerate().filter(|(_, (mark, _))| **mark) {
            *mark = false;
            for (word, first) in words.iter_mut().zip((line * LINE_ITEMS..).step_by(64)) {
                let mut bits = std::mem::take(word);
                taken.extend((0..bits.count_ones()).map(|_| {
                    let item = first + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    (Item(item as u32), std::mem::take(&mut sums[item]))
                }));
            }
        }
        taken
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
