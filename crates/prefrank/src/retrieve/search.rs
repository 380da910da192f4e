//! The best items for subjects, by whichever way is quickest.

use rayon::prelude::*;

use super::sketch::{self, Probe, Sketch};
use super::{Query, Retriever, Scope, Top, scan};
use crate::math::made_once;
use crate::number::Item;
use crate::scorer::{SparseSum, Subject};

/// With fewer items than this for each place of a list, rescoring costs more than bytes save.
const ITEMS_A_PLACE: usize = 300;

/// Link scores take kilobytes a query, and this many queries stay within the second-level cache.
const LINKED_BATCH: usize = 32;
/// But each batch reads all items, so it has a query for this many of their bytes at least.
const BYTES_A_QUERY: usize = 160 << 10;

type Lists = Vec<Vec<(Item, f32)>>;

impl Retriever {
    /// Each subject's `k` best items.
    pub fn top(&self, subjects: &[Subject], k: usize, scope: Scope) -> Lists {
        self.search(subjects, k, scope, true)
    }

    /// Like [`Self::top`], but through the index if there is one, unless `exact`.
    pub fn search(&self, subjects: &[Subject], k: usize, scope: Scope, exact: bool) -> Lists {
        let index = self.index.as_ref().filter(|_| !exact);
        let by_bytes = if index.is_some() { self.is_short(k) } else { self.bytes_pay(k) };
        let (sketched, scanned): (Vec<Subject>, Vec<Subject>) =
            subjects.iter().partition(|subject| by_bytes && self.is_personal(subject));
        let scanned = self.scan(&scanned, scope, |_, _, _| Top::new(k), |_, top| top.into_items());
        if sketched.is_empty() {
            return scanned;
        }
        let sketched = match index {
            Some(index) => self.probe(&index.sketch, &sketched, k, scope, |probes| {
                probes.iter_mut().for_each(|probe| index.search(probe));
            }),
            None => {
                let sketch = self.sketch();
                self.probe(sketch, &sketched, k, scope, |probes| sketch.search(probes))
            }
        };
        let mut lists = [scanned.into_iter(), sketched.into_iter()];
        subjects.iter().filter_map(|it| lists[usize::from(self.is_personal(it))].next()).collect()
    }

    fn is_short(&self, k: usize) -> bool {
        k.max(10) <= self.preferences.items / ITEMS_A_PLACE && self.width() > 0
    }

    /// Whether an exact search for `k` items is quicker by bytes than by a scan.
    pub fn bytes_pay(&self, k: usize) -> bool {
        self.is_short(k) && sketch::are_fast()
    }

    /// The `k` best items for each of a batch of queries, exactly.
    pub fn top_by_bytes(&self, queries: impl Iterator<Item = Query>, k: usize) -> Lists {
        let sketch = self.sketch();
        let mut probes: Vec<_> = queries.map(|query| Probe::new(sketch, query, k, None)).collect();
        sketch.search(&mut probes);
        probes.into_iter().map(|probe| probe.finish(self, k)).collect()
    }

    fn sketch(&self) -> &Sketch {
        match &self.index {
            Some(index) => &index.sketch,
            None => made_once(&self.sketch, || Sketch::by_reach(self)),
        }
    }

    /// The lists of personal subjects, once `search` has led their probes through `sketch`.
    pub(super) fn probe(
        &self,
        sketch: &Sketch,
        subjects: &[Subject],
        k: usize,
        scope: Scope,
        search: impl Fn(&mut [Probe]) + Sync,
    ) -> Lists {
        let lists = |scratch: &mut SparseSum, subjects: &[Subject]| {
            let query = |subject| self.query(subject, scope.include_seen, scratch);
            let probe = |query| Probe::new(sketch, query, k, scope.barred);
            let mut probes: Vec<Probe> = subjects.iter().map(query).map(probe).collect();
            search(&mut probes);
            probes.into_iter().map(|probe| probe.finish(self, k)).collect::<Lists>()
        };
        let linked = LINKED_BATCH.max(self.preferences.items * self.width() / BYTES_A_QUERY);
        let most = if self.is_linked() { linked } else { usize::MAX };
        let batches = subjects.par_chunks(scan::batch_size(subjects.len()).min(most));
        batches.map_init(|| self.scratch(), lists).flatten_iter().collect()
    }
}
