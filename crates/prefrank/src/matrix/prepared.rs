//! A copy of some rows in the form that is quickest to search.

use std::sync::Arc;

use super::table;
use crate::Result;
use crate::data::interactions::Interactions;
use crate::math::Item;
use crate::retrieve::Retriever;
use crate::score::{Blend, Factors, Form, Query, Scorer};

/// Speeds up a [`Search`](super::Search) of rows that end in a bias, for queries that end in 1. It
/// is good for as long as the rows stay as they were.
#[derive(Debug)]
pub struct Prepared(Retriever);

impl Prepared {
    /// `None` where it would be of no use.
    pub fn new(rows: &[f32], width: usize) -> Result<Option<Self>> {
        if width < 2 {
            return Ok(None);
        }
        let (users, items) = (table(&rows[..0], width, width - 1)?, table(rows, width, width - 1)?);
        let bias = rows.chunks(width).map(|row| row[width - 1]).collect();
        let scorer =
            Scorer::Factors(Factors { bias, ..Factors::of_users(Form::Dot, users, items) });
        let sound = scorer.is_sound();
        let interactions = Interactions { items: rows.len() / width, ..Interactions::default() };
        let prepared =
            Self(Retriever::new(Blend::of_one(Arc::new(interactions), Arc::new(scorer), 0.0)));
        Ok((sound && prepared.0.quantizing_pays(1)).then(|| {
            // Whatever a first search builds is built now, while there is a thread pool.
            prepared.top(std::iter::once((&vec![1.0; width][..], Vec::new())), 1);
            prepared
        }))
    }

    pub(super) fn serves(&self, query: &[f32], k: usize) -> bool {
        let moderate = query.iter().all(|value| value.abs() < 1e4);
        moderate && query.last() == Some(&1.0) && self.0.quantizing_pays(k)
    }

    /// The numbers of each query's `k` best rows, less the sorted ones beside it.
    pub(super) fn top<'q>(
        &self,
        queries: impl Iterator<Item = (&'q [f32], Vec<u32>)>,
        k: usize,
    ) -> Vec<Vec<u32>> {
        let query = |(vector, out): (&[f32], Vec<u32>)| {
            let mut query =
                Query { vector: vector[..vector.len() - 1].to_vec(), ..Query::default() };
            query.leave_out(out.into_iter().map(Item));
            query
        };
        let lists = self.0.top_of_queries(queries.map(query), k, None, true).into_iter();
        lists.map(|list| list.into_iter().map(|(item, _)| item.0).collect()).collect()
    }
}
