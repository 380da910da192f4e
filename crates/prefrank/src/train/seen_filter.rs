use crate::data::interactions::History;
use crate::math::Item;

/// Bits for each item of a history. One unseen item in this many must still be looked up.
const BITS_AN_ITEM: usize = 32;

/// Says quickly whether a long history holds an item.
pub(super) struct SeenFilter {
    /// A bit for each item's number, modulo a power of two.
    words: Vec<u64>,
    /// Whether no two items of the catalogue share a bit.
    is_exact: bool,
}

impl SeenFilter {
    pub fn new(history: &History, items: usize) -> Self {
        let bits = (BITS_AN_ITEM * history.len()).min(items).next_power_of_two().max(64);
        let mut words = vec![0; bits / 64];
        for item in history.liked.iter().chain(history.rejected) {
            words[item.at() % bits / 64] |= 1 << (item.0 % 64);
        }
        Self { words, is_exact: bits >= items }
    }

    /// `history` is the one that this was made from.
    #[inline]
    pub fn has_seen(&self, history: &History, item: Item) -> bool {
        let word = self.words[(item.at() / 64) & (self.words.len() - 1)];
        word >> (item.0 % 64) & 1 == 1 && (self.is_exact || history.has_seen(item))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_history_in_small_and_large_catalogues() {
        let (liked, rejected) = ([3, 64, 127].map(Item), [Item(70)]);
        let history = History { liked: &liked, rejected: &rejected, ..History::default() };
        for items in [128, 5000] {
            let seen_filter = SeenFilter::new(&history, items);
            let seen = (0..items as u32).filter(|&item| seen_filter.has_seen(&history, Item(item)));
            assert_eq!(seen.collect::<Vec<_>>(), [3, 64, 70, 127]);
        }
    }
}
