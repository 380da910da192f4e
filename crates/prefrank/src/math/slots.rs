use std::cell::RefCell;

/// Numbers keys in the order that they first come, in time that follows the keys used and not their
/// range.
#[derive(Debug)]
pub(crate) struct Slots {
    /// By key: its number plus one, or 0. It may be longer than the range.
    numbers: Vec<u32>,
    /// The first `len` are in use.
    keys: Vec<u32>,
    len: usize,
}

// Zeroing room for millions of keys would take longer than answering a request.
thread_local!(static SPARE: RefCell<Vec<Vec<u32>>> = RefCell::default());

impl Slots {
    /// For keys below `range`.
    pub fn new(range: usize) -> Self {
        let mut numbers = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        numbers.resize(range.max(numbers.len()), 0);
        Self { numbers, keys: Vec::new(), len: 0 }
    }

    /// A key's number; the next one, if it is new. A branch on that could not be predicted.
    #[inline(always)]
    pub fn of(&mut self, key: u32) -> usize {
        let (number, len) = (&mut self.numbers[key as usize], self.len);
        *Self::room(&mut self.keys, len) = key;
        self.len = len + usize::from(*number == 0);
        *number = std::hint::select_unpredictable(*number == 0, len as u32 + 1, *number);
        *number as usize - 1
    }

    /// The value of the number `at`, in `values` that grow to hold it.
    #[inline(always)]
    pub fn room<T: Clone + Default>(values: &mut Vec<T>, at: usize) -> &mut T {
        #[cold]
        fn grow<T: Clone + Default>(values: &mut Vec<T>, at: usize) {
            values.resize(at + at / 2 + 256, T::default());
        }
        if at >= values.len() {
            grow(values, at);
        }
        &mut values[at]
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> Option<usize> {
        (self.numbers[key as usize] as usize).checked_sub(1)
    }

    /// In the order of their numbers.
    pub fn keys(&self) -> &[u32] {
        &self.keys[..self.len]
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.keys[..self.len].iter().for_each(|&key| self.numbers[key as usize] = 0);
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.numbers)));
    }
}
