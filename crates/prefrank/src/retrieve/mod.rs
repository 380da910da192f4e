//! Finding the best items of the catalogue under a blend: by a scan, by quantized search, through
//! an IVF index or on a device.

mod audience;
mod device;
mod ivf;
mod mask;
mod panels;
mod quantized;
mod scan;
mod search;
mod similar;
#[cfg(test)]
mod tests;
mod together;
mod top_k;

pub(crate) use audience::audience;
pub(crate) use device::DeviceIndex;
pub use ivf::IndexReport;
pub(crate) use ivf::IvfIndex;
pub(crate) use mask::ItemMask;
pub(crate) use panels::Panels;
pub(crate) use scan::{Sink, batch_size, rescore, scan, score};
pub(crate) use search::{Lists, in_two_ways};
pub(crate) use together::together;
pub(crate) use top_k::TopK;

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::math::{Item, made_once};
use crate::score::{Blend, Query, Subject};

/// Searches the catalogue. It keeps the blend's item vectors in the layout that each kind of search
/// reads, made on first use.
#[derive(Debug)]
pub(crate) struct Retriever {
    pub blend: Blend,
    pub index: Option<IvfIndex>,
    personal: OnceLock<Panels>,
    popular: OnceLock<Panels>,
    directions: OnceLock<Panels>,
    quantized: OnceLock<quantized::QuantizedItems>,
}

/// Which items may be returned.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scope<'a> {
    pub include_seen: bool,
    /// Whether the subject's liked items are the only ones. `include_seen` is then set too.
    pub only_seen: bool,
    pub mask: Option<&'a ItemMask>,
}

impl Scope<'_> {
    /// Whether the mask, if there is one, lets `item` through.
    #[inline]
    pub fn allows(&self, item: Item) -> bool {
        self.mask.is_none_or(|mask| mask.allows(item))
    }
}

impl Retriever {
    pub fn new(blend: Blend) -> Self {
        let (personal, popular, directions, quantized) = Default::default();
        Self { blend, index: None, personal, popular, directions, quantized }
    }

    /// Feeds every subject's scores to the sink that `sink` makes for it from its place, its query,
    /// which it may add to, and the panels that the query scores on.
    pub fn scan<K: Sink, T: Send>(
        &self,
        subjects: &[Subject],
        scope: Scope,
        sink: impl Fn(usize, &mut Query, &Panels) -> K + Sync,
        finish: impl Fn(usize, K) -> T + Sync,
    ) -> Vec<T> {
        let mut results: Vec<(usize, T)> = Vec::with_capacity(subjects.len());
        for personal in [true, false] {
            let places =
                (0..subjects.len()).filter(|&at| self.blend.is_personal(&subjects[at]) == personal);
            let places: Vec<usize> = places.collect();
            let Some(&first) = places.first() else { continue };
            let panels = self.panels(&subjects[first]);
            let batches =
                places.par_chunks(scan::batch_size(places.len())).with_max_len(1).map_init(
                    || self.blend.scratch(),
                    |scratch, places| {
                        let job = |&at: &usize| {
                            let mut query =
                                self.blend.query(&subjects[at], scope.include_seen, scratch);
                            let sink = sink(at, &mut query, panels);
                            (query, sink)
                        };
                        let mut jobs: Vec<_> = places.iter().map(job).collect();
                        scan::scan(panels, scope.mask, &mut jobs);
                        places
                            .iter()
                            .zip(jobs)
                            .map(|(&at, job)| (at, finish(at, job.1)))
                            .collect::<Vec<_>>()
                    },
                );
            results.par_extend(batches.flatten_iter());
        }
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    pub fn panels(&self, subject: &Subject) -> &Panels {
        let items = self.blend.items();
        if !self.blend.is_personal(subject) {
            let popular = || {
                Panels::new(items, 0, |item| {
                    std::iter::once(self.blend.impersonal(Item(item as u32)))
                })
            };
            return made_once(&self.popular, popular);
        }
        self.personal_panels()
    }

    fn personal_panels(&self) -> &Panels {
        made_once(&self.personal, || {
            let vector = |item| {
                std::iter::once(self.blend.bias(Item(item as u32))).chain(self.blend.vector(item))
            };
            Panels::new(self.blend.items(), self.blend.width(), vector)
        })
    }
}
