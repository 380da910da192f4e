//! Top-k on a device.

use rayon::prelude::*;

use super::{Device, Rows};
use crate::Result;
use crate::math::{Jagged, Table, rows};
use crate::number::{Item, User};
use crate::retrieve::{Query, Retriever, Scope};
use crate::scorer::Subject;

/// The longest list that a device makes.
pub const MAX_K: usize = 1024;
/// Queries in one call: enough to fill a large card...
const BATCH: usize = 1 << 16;
/// ...but fewer where each carries thousands of link scores.
const LINKED_BATCH: usize = 1 << 12;

/// What is searched.
#[derive(Clone, Copy, Debug)]
pub struct Items<'a> {
    /// A row an item.
    pub vectors: &'a [f32],
    /// The length of a row.
    pub stride: usize,
    /// What each score starts from; minus infinity for an item that no list may hold.
    pub bias: &'a [f32],
    /// About how long queries are. It bears on speed alone.
    pub query_length: f32,
}

/// What is searched for.
#[derive(Clone, Copy, Debug)]
pub struct Queries<'a> {
    /// A row a query, as long as the items'.
    pub vectors: &'a [f32],
    /// For each query, the items that its scores have an addition for, rising. One may repeat.
    pub specials: Rows<'a, u32>,
    /// Beside them, the additions; minus infinity leaves an item out.
    pub additions: &'a [f32],
}

/// [`Items`] on their device.
pub trait Catalogue: Send + Sync {
    /// Each query's `k` best items with their scores, the best first; ties go to the lower number.
    /// There is at least one query, and `k` is from 1 to [`MAX_K`].
    fn top(&self, queries: &Queries, k: usize) -> Result<Vec<Vec<(u32, f32)>>>;
}

/// A retriever with factors, whose items are on a device.
pub(crate) struct Shelf<'a> {
    retriever: &'a Retriever,
    scope: Scope<'a>,
    catalogue: Box<dyn Catalogue + 'a>,
}

impl<'a> Shelf<'a> {
    pub fn new(device: &'a dyn Device, retriever: &'a Retriever, scope: Scope<'a>) -> Result<Self> {
        let mut vectors = Table::zeros(retriever.preferences.items, retriever.width())?;
        let fill = |(at, row): (usize, &mut [f32])| {
            row.iter_mut().zip(retriever.vector(at)).for_each(|(to, value)| *to = value);
            let item = Item(at as u32);
            let allowed = scope.barred.is_none_or(|barred| barred.allows(item));
            if allowed { retriever.bias(item) } else { f32::NEG_INFINITY }
        };
        let bias: Vec<f32> = vectors.par_rows_mut().enumerate().map(fill).collect();

        // Users are numbered by a hash, so the first are a random sample.
        let scratch = &mut retriever.scratch();
        let sample = (0..retriever.preferences.users().min(32) as u32).map(|user| {
            let query = retriever.query(&retriever.subject(Some(User(user))), true, scratch);
            let vector = query.padded().vector;
            rows::dot(&vector, &vector).sqrt()
        });
        let query_length = sample.fold(0.0, f32::max);
        let (stride, vectors) = (vectors.stride(), vectors.values());
        let catalogue = device.catalogue(&Items { vectors, stride, bias: &bias, query_length })?;
        Ok(Self { retriever, scope, catalogue })
    }

    /// As [`Retriever::top`]. Lists that go by popularity alone need no vectors, and no device.
    pub fn top(&self, subjects: &[Subject], k: usize) -> Result<Vec<Vec<(Item, f32)>>> {
        let retriever = self.retriever;
        let on_device = |subject: &Subject| k > 0 && retriever.is_personal(subject);
        let (personal, others): (Vec<Subject>, Vec<Subject>) =
            subjects.iter().partition(|subject| on_device(subject));
        let mut found = Vec::with_capacity(personal.len());
        for batch in personal.chunks(if retriever.is_linked() { LINKED_BATCH } else { BATCH }) {
            let lists = self.batch(batch, k)?.into_iter();
            let named = |(item, score)| (Item(item), score);
            found.extend(lists.map(|list| list.into_iter().map(named).collect()));
        }
        let mut lists = [retriever.top(&others, k, self.scope).into_iter(), found.into_iter()];
        Ok(subjects.iter().filter_map(|it| lists[usize::from(on_device(it))].next()).collect())
    }

    fn batch(&self, subjects: &[Subject], k: usize) -> Result<Vec<Vec<(u32, f32)>>> {
        let Self { retriever, scope, catalogue } = self;
        let mut vectors = Table::zeros(subjects.len(), retriever.width())?;
        let additions = |scratch: &mut _, (row, subject): (&mut [f32], &Subject)| {
            let Query { vector, additions } = retriever.query(subject, scope.include_seen, scratch);
            row[..vector.len()].copy_from_slice(&vector);
            let mut additions = additions.concat();
            // Stable, so that an item's additions are made in the CPU's order.
            additions.sort_by_key(|addition| addition.0);
            additions
        };
        let queries = vectors.par_rows_mut().zip(subjects);
        let each: Vec<_> = queries.map_init(|| retriever.scratch(), additions).collect();
        let specials: Jagged<Item> = each.iter().map(|it| it.iter().map(|it| it.0)).collect();
        let additions: &Vec<f32> = &each.iter().flatten().map(|it| it.1).collect();
        let (vectors, specials) = (vectors.values(), Rows::of(&specials));
        catalogue.top(&Queries { vectors, specials, additions }, k)
    }
}
