//! Most ids are small whole numbers. Such a cell can be its own code while a table streams by,
//! which takes no lock and no cache miss. A bitmap then numbers those that occurred.

use rayon::prelude::*;

use super::bits;

const LIMIT: u32 = 100_000_000;
/// The code of 0. Those below it are left to other texts, of which no log has as many.
const BASE: u32 = u32::MAX - LIMIT;
const CHUNK: usize = 1 << 16;

/// The code of a text, padded with zeros to `word`, if it is up to 8 digits without a leading 0.
#[inline]
pub(super) fn code(word: u64, length: usize) -> Option<u32> {
    if !(1..=8).contains(&length) || (word as u8 == b'0' && length > 1) {
        return None;
    }
    // With the last digit in the top byte, neighbours merge into pairs, fours and the whole.
    let digits = (word ^ 0x3030_3030_3030_3030) << (8 * (8 - length));
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(BASE + (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}

/// Gives the integers among `codes` consecutive codes from `first`, and returns them in that order.
pub(super) fn renumber(codes: &mut [u32], first: u32) -> Vec<u32> {
    let largest = codes.par_chunks(CHUNK).filter_map(|codes| codes.iter().copied().max()).max();
    let Some(largest) = largest.and_then(|code| code.checked_sub(BASE)) else { return Vec::new() };
    let mark = |codes: &[u32]| {
        let mut seen = vec![0_u64; largest as usize / 64 + 1];
        for value in codes.iter().filter_map(|code| code.checked_sub(BASE)) {
            seen[value as usize / 64] |= 1 << (value % 64);
        }
        seen
    };
    // At most four bitmaps, however many threads there are.
    let seen = codes.par_chunks(codes.len().div_ceil(4).max(CHUNK)).map(mark).reduce_with(
        |mut all, more| {
            all.iter_mut().zip(more).for_each(|(all, more)| *all |= more);
            all
        },
    );

    let mut integers = Vec::new();
    let number = |(word, base): (u64, u32)| {
        let before = first + integers.len() as u32;
        integers.extend(bits(word).map(|bit| base + bit));
        (word, before)
    };
    let words: Vec<(u64, u32)> =
        seen.into_iter().flatten().zip((0..).step_by(64)).map(number).collect();
    codes.par_chunks_mut(CHUNK).for_each(|codes| {
        for code in codes.iter_mut().filter(|code| **code >= BASE) {
            let value = *code - BASE;
            let (word, before) = words[value as usize / 64];
            *code = before + (word & ((1 << (value % 64)) - 1)).count_ones();
        }
    });
    integers
}
