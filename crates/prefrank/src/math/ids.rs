use std::sync::OnceLock;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

/// The hash that orders ids. It is part of what makes models repeat, so it never changes.
pub(crate) fn hash(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

/// Distinct texts, numbered from 0.
#[derive(Clone, Debug, Default)]
pub struct Ids {
    text: String,
    ends: Vec<u64>,
    lookup: OnceLock<HashTable<u32>>,
}

impl Ids {
    /// The number of ids.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no id.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The id numbered `code`. Panics if there is none.
    pub fn text(&self, code: u32) -> &str {
        let start = code.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[code as usize] as usize]
    }

    /// The number of `id`, if it is here.
    pub fn code(&self, id: &str) -> Option<u32> {
        let lookup = self.lookup.get_or_init(|| {
            let mut table = HashTable::with_capacity(self.len());
            for (code, id) in (0..).zip(self.iter()) {
                table.insert_unique(hash(id), code, |&code| hash(self.text(code)));
            }
            table
        });
        lookup.find(hash(id), |&code| self.text(code) == id).copied()
    }

    /// Every id, in the order of their numbers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|code| self.text(code))
    }

    /// For each id here, its number in `other`.
    pub(crate) fn codes_in(&self, other: &Ids) -> Vec<Option<u32>> {
        self.iter().map(|id| other.code(id)).collect()
    }

    /// Numbers `ids` in the order given. The caller vouches that they are distinct.
    pub(crate) fn from_distinct<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        ids.into_iter().for_each(|id| all.push(id));
        all
    }

    /// Gives a new id the next number.
    pub(crate) fn push(&mut self, id: &str) {
        self.text.push_str(id);
        self.ends.push(self.text.len() as u64);
        self.lookup.take();
    }

    /// The bytes of the texts and their ends.
    pub(crate) fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }

    pub(crate) fn parts(&self) -> (&str, &[u64]) {
        (&self.text, &self.ends)
    }

    /// The inverse of [`Self::parts`]; `None` unless `ends` cut `text` between characters.
    pub(crate) fn from_parts(text: String, ends: Vec<u64>) -> Option<Self> {
        let whole = ends.is_sorted() && ends.iter().all(|&end| text.is_char_boundary(end as usize));
        whole.then(|| Self { text, ends, lookup: OnceLock::new() })
    }
}

impl PartialEq for Ids {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}
