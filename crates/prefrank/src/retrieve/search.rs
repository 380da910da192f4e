//! The best items for subjects, by whichever way is quickest.

use std::convert::Infallible;

use rayon::prelude::*;

use super::quantized::{self, Probe, QuantizedItems};
use super::{ItemMask, Retriever, Scope, TopK, scan};
use crate::math::{Item, made_once};
use crate::score::{Blend, Query, SparseSum, Subject};

/// With fewer items than this for each place of a list, rescoring costs more than bytes save.
const ITEMS_A_PLACE: usize = 300;

/// Link scores take kilobytes a query, and this many queries stay within the second-level cache.
const LINKED_BATCH: usize = 32;
/// But each batch reads all items, so it has a query for this many of their bytes at least.
const BYTES_A_QUERY: usize = 160 << 10;

pub(crate) type Lists = Vec<Vec<(Item, f32)>>;

impl Retriever {
    /// Each subject's `k` best items.
    pub fn top(&self, subjects: &[Subject], k: usize, scope: Scope) -> Lists {
        self.search(subjects, k, scope, true)
    }

    /// Like [`Self::top`], but through the index if there is one, unless `exact`.
    pub fn search(&self, subjects: &[Subject], k: usize, scope: Scope, exact: bool) -> Lists {
        if scope.only_seen {
            let own = |scratch: &mut SparseSum, subject: &Subject| {
                self.top_of_own(subject, k, scope.mask, scratch)
            };
            return subjects.par_iter().map_init(|| self.blend.scratch(), own).collect();
        }
        let by_probes = |subjects: &[Subject]| {
            let search = |probes: &mut [Probe]| self.search_cells(probes, exact);
            Ok::<_, Infallible>(probe(&self.blend, self.quantized(), subjects, k, scope, search))
        };
        let by_scan = |subjects: &[Subject]| {
            Ok(self.scan(subjects, scope, |_, _, _| TopK::new(k), |_, top| top.into_items()))
        };
        let probing_pays = self.probing_pays(k, exact);
        let is_probed = |subject: &Subject| probing_pays && self.blend.is_personal(subject);
        let Ok(lists) = in_two_ways(subjects, is_probed, by_probes, by_scan);
        lists
    }

    fn top_of_own(
        &self,
        subject: &Subject,
        k: usize,
        mask: Option<&ItemMask>,
        scratch: &mut SparseSum,
    ) -> Vec<(Item, f32)> {
        let mut items = subject.with_history(|history| history.liked.to_vec());
        items.retain(|&item| mask.is_none_or(|mask| mask.allows(item)));
        let mut top = TopK::new(k);
        for (item, score) in items.iter().zip(self.scores(subject, &items, scratch)) {
            top.offer(item.0, score);
        }
        top.into_items()
    }

    /// The scores of a few items, seen or not, bit for bit as a search gives them.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        let blend = &self.blend;
        if !blend.is_personal(subject) {
            return items.iter().map(|&item| blend.impersonal(item)).collect();
        }
        scan::rescore(blend, &blend.query(subject, true, scratch), items, |item| blend.bias(item))
    }

    fn is_short(&self, k: usize) -> bool {
        k.max(10) <= self.blend.interactions.items / ITEMS_A_PLACE && self.blend.width() > 0
    }

    /// Whether an exact search for `k` items is quicker by bytes than by a scan.
    pub fn quantizing_pays(&self, k: usize) -> bool {
        self.is_short(k) && quantized::are_fast()
    }

    /// The same for a search that may take the index, which pays on any CPU.
    fn probing_pays(&self, k: usize, exact: bool) -> bool {
        if self.index.is_some() && !exact { self.is_short(k) } else { self.quantizing_pays(k) }
    }

    /// Leads `probes` through the cells that the index picks or, if `exact` or without one, through
    /// all that could matter.
    fn search_cells(&self, probes: &mut [Probe], exact: bool) {
        match &self.index {
            Some(index) if !exact => index.search(probes),
            _ => self.quantized().search(probes),
        }
    }

    /// The `k` best allowed items for each of a few personal queries, on this thread.
    pub fn top_of_queries(
        &self,
        queries: impl Iterator<Item = Query>,
        k: usize,
        mask: Option<&ItemMask>,
        exact: bool,
    ) -> Lists {
        if self.probing_pays(k, exact) {
            let search = |probes: &mut [Probe]| self.search_cells(probes, exact);
            return self.quantized().top(&self.blend, queries, (k, mask), search);
        }
        let mut jobs: Vec<_> = queries.map(|query| (query, TopK::new(k))).collect();
        scan::scan(self.personal_panels(), mask, &mut jobs);
        jobs.into_iter().map(|(_, top)| top.into_items()).collect()
    }

    fn quantized(&self) -> &QuantizedItems {
        match &self.index {
            Some(index) => &index.quantized,
            None => made_once(&self.quantized, || QuantizedItems::by_upper_bound(&self.blend)),
        }
    }
}

/// Each subject's list: by `special` for those that it suits, and otherwise by `usual`.
pub(crate) fn in_two_ways<E>(
    subjects: &[Subject],
    suits: impl Fn(&Subject) -> bool,
    special: impl FnOnce(&[Subject]) -> Result<Lists, E>,
    usual: impl FnOnce(&[Subject]) -> Result<Lists, E>,
) -> Result<Lists, E> {
    let (suited, others): (Vec<Subject>, Vec<Subject>) =
        subjects.iter().partition(|subject| suits(subject));
    if suited.is_empty() {
        return usual(&others);
    }
    let mut lists = [usual(&others)?.into_iter(), special(&suited)?.into_iter()];
    Ok(subjects.iter().filter_map(|subject| lists[usize::from(suits(subject))].next()).collect())
}

/// The lists of personal subjects, once `search` has led their probes through `quantized`.
pub(super) fn probe(
    blend: &Blend,
    quantized: &QuantizedItems,
    subjects: &[Subject],
    k: usize,
    scope: Scope,
    search: impl Fn(&mut [Probe]) + Sync,
) -> Lists {
    let lists = |scratch: &mut SparseSum, subjects: &[Subject]| {
        let query = |subject| blend.query(subject, scope.include_seen, scratch);
        quantized.top(blend, subjects.iter().map(query), (k, scope.mask), &search)
    };
    let linked = LINKED_BATCH.max(blend.items() * blend.width() / BYTES_A_QUERY);
    let most = if blend.is_linked() { linked } else { usize::MAX };
    let batches = subjects.par_chunks(scan::batch_size(subjects.len()).min(most));
    batches.with_max_len(8).map_init(|| blend.scratch(), lists).flatten_iter().collect()
}
