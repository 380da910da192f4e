use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::math::{Ids, hash};

/// A column of texts, kept as a number a row and each distinct text once.
///
/// Texts are numbered by their hash. That shuffles them, and makes the numbers independent of the
/// order of the rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    ids: Arc<Ids>,
    codes: Vec<u32>,
}

impl Labels {
    /// The code of an empty cell.
    pub const MISSING: u32 = u32::MAX;

    /// Takes `codes` that index `texts`, or are [`Self::MISSING`]. Equal texts become one id, and
    /// an empty text is missing. Every text must be used by some row.
    pub fn from_codes(texts: &[impl AsRef<str> + Sync], mut codes: Vec<u32>) -> Self {
        let text = |at: u32| texts[at as usize].as_ref();
        let mut order: Vec<(u64, u32)> =
            (0..texts.len() as u32).into_par_iter().map(|at| (hash(text(at)), at)).collect();
        order.retain(|&(_, at)| !text(at).is_empty());
        order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| text(a.1).cmp(text(b.1))));

        let mut renumbered = vec![Self::MISSING; texts.len()];
        let runs = order.chunk_by(|a, b| a.0 == b.0 && text(a.1) == text(b.1));
        let ids = Ids::from_distinct(runs.zip(0..).map(|(run, code)| {
            run.iter().for_each(|&(_, at)| renumbered[at as usize] = code);
            text(run[0].1)
        }));
        renumber(&mut codes, &renumbered);
        Self { ids: Arc::new(ids), codes }
    }

    /// `None` unless every code is one of `ids`, or missing.
    pub(crate) fn from_parts(ids: Ids, codes: Vec<u32>) -> Option<Self> {
        let fits = codes.iter().all(|&code| code == Self::MISSING || (code as usize) < ids.len());
        fits.then(|| Self { ids: Arc::new(ids), codes })
    }

    /// Takes `codes` as they are, unchecked.
    pub(crate) fn numbered(ids: Arc<Ids>, codes: Vec<u32>) -> Self {
        Self { ids, codes }
    }

    /// The distinct texts.
    pub fn ids(&self) -> &Arc<Ids> {
        &self.ids
    }

    /// Each row's number in [`Self::ids`], or [`Self::MISSING`].
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The text of a row, unless its cell is empty.
    pub fn get(&self, row: usize) -> Option<&str> {
        let code = self.codes[row];
        (code != Self::MISSING).then(|| self.ids.text(code))
    }

    /// The given rows, without the ids that none of them holds.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        let mut codes = super::pick(&self.codes, rows);
        let mut renumbered = vec![Self::MISSING; self.ids.len()];
        for &code in codes.iter().filter(|&&code| code != Self::MISSING) {
            renumbered[code as usize] = code;
        }
        let used = renumbered.iter_mut().filter(|code| **code != Self::MISSING);
        let ids = Ids::from_distinct(
            used.zip(0..).map(|(code, new)| self.ids.text(std::mem::replace(code, new))),
        );
        renumber(&mut codes, &renumbered);
        Self { ids: Arc::new(ids), codes }
    }
}

fn renumber(codes: &mut [u32], renumbered: &[u32]) {
    codes.par_chunks_mut(1 << 16).for_each(|chunk| {
        for code in chunk {
            *code = renumbered.get(*code as usize).copied().unwrap_or(Labels::MISSING);
        }
    });
}

/// One row a text; an empty text is a missing cell.
impl<T: AsRef<str>> FromIterator<T> for Labels {
    fn from_iter<I: IntoIterator<Item = T>>(cells: I) -> Self {
        let mut known = HashMap::<String, u32>::default();
        let mut texts = Vec::new();
        let mut code_of = |text: &str| {
            known.get(text).copied().unwrap_or_else(|| {
                let code = texts.len() as u32;
                known.insert(text.to_owned(), code);
                texts.push(text.to_owned());
                code
            })
        };
        let codes = cells.into_iter().map(|cell| code_of(cell.as_ref())).collect();
        Self::from_codes(&texts, codes)
    }
}
