//! Events' own ids. Nearly every cell is distinct, so it is hashed as it streams by.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::cell::id::is_no_id;
use crate::clean_id;

/// 0 for an empty cell, and for no other.
pub(super) fn hash(cell: &str) -> u64 {
    let id = clean_id(cell);
    if is_no_id(&id) { 0 } else { xxh3_64(id.as_bytes()).max(1) }
}

/// Empties each id that rows of different `event`s share, since it is a placeholder or names
/// something else, such as a concert. Returns the number of those rows.
pub(super) fn clear_shared<T: PartialEq>(ids: &mut [u64], event: impl Fn(usize) -> T) -> usize {
    let mut rows: Vec<u32> = (0..ids.len() as u32).filter(|&row| ids[row as usize] != 0).collect();
    rows.par_sort_unstable_by_key(|&row| ids[row as usize]);
    let groups = rows.chunk_by(|&one, &other| ids[one as usize] == ids[other as usize]);
    let differ =
        |rows: &&[u32]| rows[1..].iter().any(|&row| event(row as usize) != event(rows[0] as usize));
    let shared: Vec<u32> = groups.filter(differ).flatten().copied().collect();
    shared.iter().for_each(|&row| ids[row as usize] = 0);
    shared.len()
}
