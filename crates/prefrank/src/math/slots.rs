use std::cell::RefCell;

/// Numbers keys in the order that they first come, in time that follows the keys used and not their
/// range.
#[derive(Debug)]
pub(crate) struct Slots {
    /// By key: its number plus one, or 0. It may be longer than the range.
    numbers: Vec<u32>,
    keys: Vec<u32>,
}

// Zeroing room for millions of keys would take longer than answering a request.
thread_local!(static SPARE: RefCell<Vec<Vec<u32>>> = RefCell::default());

impl Slots {
    /// For keys below `range`.
    pub fn new(range: usize) -> Self {
        let mut numbers = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        numbers.resize(range.max(numbers.len()), 0);
        Self { numbers, keys: Vec::new() }
    }

    /// A key's number; the next one, if it is new.
    #[inline(always)]
    pub fn of(&mut self, key: u32) -> usize {
        let number = &mut self.numbers[key as usize];
        if *number == 0 {
            self.keys.push(key);
            *number = self.keys.len() as u32;
        }
        *number as usize - 1
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> Option<usize> {
        (self.numbers[key as usize] as usize).checked_sub(1)
    }

    /// In the order of their numbers.
    pub fn keys(&self) -> &[u32] {
        &self.keys
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.keys.iter().for_each(|&key| self.numbers[key as usize] = 0);
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.numbers)));
    }
}
