//! Numbers the distinct texts of a column as they stream by.
//!
//! All threads share one table a column, so memory does not grow with their number. They make
//! keys on their own, and hold the lock only to probe.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use prefrank::Result;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Column, integers, too_large};

/// How many slots are fetched together, so that their cache misses overlap.
const GROUP: usize = 64;

/// A text of up to 12 bytes is its own key. A longer one is known by 88 bits of a randomly seeded
/// hash, which spares two cache misses a row: the odds of any collision among 100 million long
/// ids are 1 in 60 billion. The key's last byte is then 0xFF, which UTF-8 never holds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    low: u64,
    high: u32,
    /// In the table, the text's number plus one, or 0 if vacant. In a key, its hash.
    value: u32,
}

pub(crate) struct Interner {
    seed: u64,
    table: Mutex<Table>,
}

struct Table {
    slots: MmapMut,
    distinct: Distinct,
}

/// The distinct texts of a column, as written, by number.
#[derive(Default)]
pub(crate) struct Distinct {
    text: String,
    ends: Vec<usize>,
}

impl Distinct {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    pub(crate) fn holds(&self, byte: u8) -> bool {
        memchr::memchr(byte, self.text.as_bytes()).is_some()
    }

    pub(crate) fn texts(&self) -> Vec<&str> {
        let mut start = 0;
        self.ends.iter().map(|&end| &self.text[std::mem::replace(&mut start, end)..end]).collect()
    }
}

impl Default for Interner {
    fn default() -> Self {
        let table = Table {
            slots: vacant_slots(4 * GROUP).expect("a page is to be had"),
            distinct: Distinct::default(),
        };
        Self { seed: RandomState::new().hash_one(0), table: Mutex::new(table) }
    }
}

impl Interner {
    /// A provisional code for each cell, for [`Self::finish`].
    pub(crate) fn codes(&self, cells: &[&str]) -> Result<Vec<u32>> {
        let mut keys: Vec<(Slot, usize)> = Vec::new();
        let mut codes = vec![0; cells.len()];
        for (row, (cell, code)) in cells.iter().zip(&mut codes).enumerate() {
            let (low, high) = key(cell.as_bytes(), self.seed);
            match integers::code(low, cell.len()) {
                Some(own) => *code = own,
                None => keys.push((hashed(low, high, self.seed), row)),
            }
        }
        let table = &mut *self.table.lock().expect("a reading thread panicked");
        for keys in keys.chunks(GROUP) {
            table.make_room(self.seed, keys.iter().map(|key| cells[key.1].len()).sum())?;
            let slots: &mut [Slot] = bytemuck::cast_slice_mut(&mut table.slots);
            let home = |key: &Slot| slots[key.value as usize & (slots.len() - 1)].value;
            std::hint::black_box(keys.iter().fold(0, |all, (key, _)| all ^ home(key)));
            for &(key, row) in keys {
                let slot = find(slots, &key);
                if slot.value == 0 {
                    table.distinct.push(cells[row]);
                    *slot = Slot { value: table.distinct.ends.len() as u32, ..key };
                }
                codes[row] = slot.value - 1;
            }
        }
        Ok(codes)
    }

    /// The column of all provisional `codes`. Its numbers depend on which thread came first.
    pub(crate) fn finish(self, mut codes: Vec<u32>) -> Column {
        let mut distinct = self.table.into_inner().expect("a reading thread panicked").distinct;
        for integer in integers::renumber(&mut codes, distinct.ends.len() as u32) {
            distinct.push(itoa::Buffer::new().format(integer));
        }
        Column { distinct, codes }
    }
}

impl Table {
    /// Keeps half of the slots vacant, so that most probes end at their first, and room for
    /// a group of texts of so many `bytes`.
    fn make_room(&mut self, seed: u64, bytes: usize) -> Result<()> {
        self.distinct.text.try_reserve(bytes).map_err(too_large)?;
        self.distinct.ends.try_reserve(GROUP).map_err(too_large)?;
        let old: &[Slot] = bytemuck::cast_slice(&self.slots);
        if 2 * (self.distinct.ends.len() + GROUP) > old.len() {
            let mut grown = vacant_slots(2 * old.len()).map_err(too_large)?;
            let slots = bytemuck::cast_slice_mut(&mut grown);
            for slot in old.iter().filter(|slot| slot.value != 0) {
                *find(slots, &hashed(slot.low, slot.high, seed)) = *slot;
            }
            self.slots = grown;
        }
        Ok(())
    }
}

/// The slot that holds `key`, or the vacant one where it belongs.
#[inline]
fn find<'a>(slots: &'a mut [Slot], key: &Slot) -> &'a mut Slot {
    let mask = slots.len() - 1;
    let mut at = key.value as usize & mask;
    while ((slots[at].low != key.low) | (slots[at].high != key.high)) && slots[at].value != 0 {
        at = (at + 1) & mask;
    }
    &mut slots[at]
}

fn vacant_slots(count: usize) -> std::io::Result<MmapMut> {
    let slots = MmapMut::map_anon(count * size_of::<Slot>())?;
    // Probes land anywhere, and huge pages spare each a page-table walk. It is only advice.
    #[cfg(target_os = "linux")]
    let _ = slots.advise(memmap2::Advice::HugePage);
    Ok(slots)
}

#[inline]
fn key(text: &[u8], seed: u64) -> (u64, u32) {
    let word = |at: usize| u64::from(u32::from_le_bytes(*text[at..].first_chunk().unwrap()));
    // Overlapping loads build the text padded with zeros, without a loop or a read past its end.
    match text.len() {
        0 => (0, 0),
        n @ 1..4 => {
            let byte = |at: usize| u64::from(text[at]) << (8 * at);
            (byte(0) | byte(n / 2) | byte(n - 1), 0)
        }
        n @ 4..9 => (word(0) | word(n - 4) << (8 * (n - 4)), 0),
        n @ 9..13 => (word(0) | word(4) << 32, (word(n - 4) >> (8 * (12 - n))) as u32),
        _ => {
            let hash = xxh3_128_with_seed(text, seed);
            (hash as u64, (hash >> 64) as u32 | 0xFF00_0000)
        }
    }
}

#[inline]
fn hashed(low: u64, high: u32, seed: u64) -> Slot {
    let product = u128::from(low ^ seed) * u128::from(u64::from(high) ^ 0x9E37_79B9_7F4A_7C15);
    let folded = product as u64 ^ (product >> 64) as u64;
    Slot { low, high, value: (folded.wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32) as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_any_byte_get_their_own_number() {
        let mut texts = vec![String::new()];
        for length in 1..40 {
            texts.push("a".repeat(length));
            texts.extend((0..length).map(|at| "a".repeat(at) + "b" + &"a".repeat(length - at - 1)));
        }
        texts
            .extend((0..9).flat_map(|n| [10_u64.pow(n) - 1, 10_u64.pow(n)]).map(|n| n.to_string()));
        texts.extend(["00", "07", "7", "-7", "7 ", "1/", "1:", "1é", "12345678"].map(String::from));
        let cells: Vec<&str> = texts.iter().chain(&texts).map(String::as_str).collect();
        let interner = Interner::default();
        let codes = interner.codes(&cells).unwrap();
        let Column { distinct, codes } = interner.finish(codes);
        let distinct = distinct.texts();
        assert_eq!(distinct.len(), texts.len());
        assert!(codes.iter().map(|&code| distinct[code as usize]).eq(cells));
    }
}
