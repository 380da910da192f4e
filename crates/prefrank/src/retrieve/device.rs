//! Top-k on a device.

use rayon::prelude::*;

use super::search::{Lists, in_two_ways};
use super::{Retriever, Scope};
use crate::Result;
use crate::device::{Device, DeviceCatalogue, Items, Queries, Rows};
use crate::math::{Csr, Item, Table, User, rows};
use crate::score::{Query, Subject};

/// Queries in one call: enough to fill a large card...
const BATCH: usize = 1 << 16;

/// ...but fewer where each carries thousands of link scores.
const LINKED_BATCH: usize = 1 << 12;

/// A retriever with factors, whose items are on a device.
pub(crate) struct DeviceIndex<'a> {
    retriever: &'a Retriever,
    scope: Scope<'a>,
    catalogue: Box<dyn DeviceCatalogue + 'a>,
}

impl<'a> DeviceIndex<'a> {
    pub fn new(device: &'a dyn Device, retriever: &'a Retriever, scope: Scope<'a>) -> Result<Self> {
        let mut vectors =
            Table::zeros(retriever.blend.interactions.items, retriever.blend.width())?;
        let fill = |(at, row): (usize, &mut [f32])| {
            row.iter_mut().zip(retriever.blend.vector(at)).for_each(|(to, value)| *to = value);
            let item = Item(at as u32);
            let allowed = scope.allows(item);
            if allowed { retriever.blend.bias(item) } else { f32::NEG_INFINITY }
        };
        let bias: Vec<f32> = vectors.par_rows_mut().enumerate().map(fill).collect();

        // Users are numbered by a hash, so the first are a random sample.
        let scratch = &mut retriever.blend.scratch();
        let sample = (0..retriever.blend.interactions.users().min(32) as u32).map(|user| {
            let query =
                retriever.blend.query(&retriever.blend.subject(Some(User(user))), true, scratch);
            let vector = query.padded().vector;
            rows::dot(&vector, &vector).sqrt()
        });
        let query_length = sample.fold(0.0, f32::max);
        let (stride, vectors) = (vectors.stride(), vectors.values());
        let catalogue = device.catalogue(&Items { vectors, stride, bias: &bias, query_length })?;
        Ok(Self { retriever, scope, catalogue })
    }

    /// How many queries to ask at a time.
    pub fn batch_size(&self) -> usize {
        if self.retriever.blend.is_linked() { LINKED_BATCH } else { BATCH }
    }

    /// As [`Retriever::top`]. Lists that go by popularity alone need no vectors, and no device.
    pub fn top(&self, subjects: &[Subject], k: usize) -> Result<Lists> {
        let (blend, scope) = (&self.retriever.blend, self.scope);
        let on_device = |subjects: &[Subject]| {
            let mut lists = Vec::with_capacity(subjects.len());
            for batch in subjects.chunks(self.batch_size()) {
                let query =
                    |scratch: &mut _, subject| blend.query(subject, scope.include_seen, scratch);
                let queries: Vec<Query> =
                    batch.par_iter().map_init(|| blend.scratch(), query).collect();
                lists.extend(self.top_of_queries(&queries, k)?);
            }
            Ok(lists)
        };
        let on_cpu = |subjects: &[Subject]| Ok(self.retriever.top(subjects, k, scope));
        in_two_ways(
            subjects,
            |subject| k > 0 && !scope.only_seen && blend.is_personal(subject),
            on_device,
            on_cpu,
        )
    }

    /// The `k` best allowed items for each of a batch of personal queries.
    pub fn top_of_queries(&self, queries: &[Query], k: usize) -> Result<Lists> {
        let mut vectors = Table::zeros(queries.len(), self.retriever.blend.width())?;
        let additions = |(row, Query { vector, additions }): (&mut [f32], &Query)| {
            row[..vector.len()].copy_from_slice(vector);
            let mut additions = additions.concat();
            // Stable, so that an item's additions are made in the CPU's order.
            additions.sort_by_key(|addition| addition.0);
            additions
        };
        let each: Vec<_> = vectors.par_rows_mut().zip(queries).map(additions).collect();
        let specials: Csr<Item> = each.iter().map(|it| it.iter().map(|it| it.0)).collect();
        let additions: &Vec<f32> = &each.iter().flatten().map(|it| it.1).collect();
        let (vectors, specials) = (vectors.values(), Rows::of(&specials));
        let named = |list: Vec<(u32, f32)>| {
            list.into_iter().map(|(item, score)| (Item(item), score)).collect()
        };
        Ok(self
            .catalogue
            .top(&Queries { vectors, specials, additions }, k)?
            .into_iter()
            .map(named)
            .collect())
    }
}
