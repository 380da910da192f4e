//! The items most like an item.

use rayon::prelude::*;

use super::{ItemMask, Panels, Retriever, TopK, scan};
use crate::math::{Item, made_once};

impl Retriever {
    /// The `k` items most like each of `items`: the weighted mean, over the members, of the cosine
    /// of two vectors or the strength of a link relative to the item's strongest.
    pub fn similar(
        &self,
        items: &[Item],
        k: usize,
        mask: Option<&ItemMask>,
    ) -> Vec<Vec<(Item, f32)>> {
        let panels = made_once(&self.directions, || {
            let direction = |item| {
                // The vector of an item that nobody liked says nothing.
                let bias =
                    if self.blend.describes(Item(item as u32)) { 0.0 } else { f32::NEG_INFINITY };
                std::iter::once(bias).chain(self.blend.direction(item, |_| 1.0))
            };
            Panels::new(self.blend.interactions.items, self.blend.width(), direction)
        });
        let batches = items.par_chunks(scan::BATCH).flat_map_iter(|items| {
            let scratch = &mut self.blend.scratch();
            let job = |&item: &Item| (self.blend.similarity(item, scratch), TopK::new(k));
            let mut jobs: Vec<_> = items.iter().map(job).collect();
            scan::scan(panels, mask, &mut jobs);
            // Without vectors, an item with no link is not known to be alike at all.
            let alike = |&(_, score): &(Item, f32)| self.blend.width() > 0 || score > 0.0;
            jobs.into_iter().map(move |job| job.1.into_items().into_iter().filter(alike).collect())
        });
        batches.collect()
    }
}
