//! Numbers the distinct texts of a column as they stream by.
//!
//! All threads share one table a column, so memory does not grow with their number. They make
//! keys on their own, and hold the lock only to probe.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use xxhash_rust::xxh3::xxh3_128_with_seed;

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
        let table = Table { slots: vacant_slots(4 * GROUP), distinct: Distinct::default() };
        Self { seed: RandomState::new().hash_one(0), table: Mutex::new(table) }
    }
}

impl Interner {
    /// The number of each cell's text. The numbers depend on which thread came first.
    pub(crate) fn codes(&self, cells: &[&str]) -> Vec<u32> {
        let keys: Vec<Slot> = cells.iter().map(|cell| key(cell.as_bytes(), self.seed)).collect();
        let mut codes = vec![0; cells.len()];
        let table = &mut *self.table.lock().expect("a reading thread panicked");
        let groups = keys.chunks(GROUP).zip(cells.chunks(GROUP)).zip(codes.chunks_mut(GROUP));
        for ((keys, cells), codes) in groups {
            table.make_room(self.seed);
            let slots: &mut [Slot] = bytemuck::cast_slice_mut(&mut table.slots);
            let mask = slots.len() - 1;
            let fetched =
                keys.iter().fold(0, |all, key| all ^ slots[key.value as usize & mask].value);
            std::hint::black_box(fetched);
            for ((key, cell), code) in keys.iter().zip(cells).zip(codes) {
                let slot = find(slots, key);
                if slot.value == 0 {
                    let Distinct { text, ends } = &mut table.distinct;
                    text.push_str(cell);
                    ends.push(text.len());
                    *slot = Slot { value: ends.len() as u32, ..*key };
                }
                *code = slot.value - 1;
            }
        }
        codes
    }

    pub(crate) fn finish(self) -> Distinct {
        self.table.into_inner().expect("a reading thread panicked").distinct
    }
}

impl Table {
    /// Keeps half of the slots vacant, so that most probes end at their first.
    fn make_room(&mut self, seed: u64) {
        let old: &[Slot] = bytemuck::cast_slice(&self.slots);
        if 2 * (self.distinct.ends.len() + GROUP) > old.len() {
            let mut grown = vacant_slots(2 * old.len());
            let slots = bytemuck::cast_slice_mut(&mut grown);
            for slot in old.iter().filter(|slot| slot.value != 0) {
                *find(slots, &hashed(slot.low, slot.high, seed)) = *slot;
            }
            self.slots = grown;
        }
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

fn vacant_slots(count: usize) -> MmapMut {
    let slots = MmapMut::map_anon(count * size_of::<Slot>()).expect("out of memory");
    // Probes land anywhere, and huge pages spare each a page-table walk. It is only advice.
    #[cfg(target_os = "linux")]
    let _ = slots.advise(memmap2::Advice::HugePage);
    slots
}

#[inline]
fn key(text: &[u8], seed: u64) -> Slot {
    let word = |at: usize| u64::from(u32::from_le_bytes(*text[at..].first_chunk().unwrap()));
    // Overlapping loads build the text padded with zeros, without a loop or a read past its end.
    let (low, high) = match text.len() {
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
    };
    hashed(low, high, seed)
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
        let cells: Vec<&str> = texts.iter().chain(&texts).map(String::as_str).collect();
        let interner = Interner::default();
        let numbers = 0..texts.len() as u32;
        assert!(interner.codes(&cells).into_iter().eq(numbers.clone().chain(numbers)));
        assert_eq!(interner.finish().texts(), texts);
    }
}
