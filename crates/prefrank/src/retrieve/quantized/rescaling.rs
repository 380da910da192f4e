//! Item vectors and queries, stretched so that every factor has the same size in both.
//!
//! That leaves each product as it was, and tightens every bound that comes from lengths.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::math::{Item, LANES, User, rows};
use crate::score::Blend;

const SAMPLE: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Rescaling {
    /// An item's factors are multiplied by these, and a query's divided.
    stretch: Vec<f32>,
    /// Of a stretched query.
    pub typical_length: f32,
}

impl Rescaling {
    pub fn of(blend: &Blend) -> Self {
        let spaced = |count: usize| (0..count).step_by(count / SAMPLE + 1);
        let query = |user: usize| {
            let subject = blend.subject(Some(User(user as u32)));
            let vectors = blend.factors().map(|(_, of)| (of.query(&subject), of.width()));
            vectors.flat_map(|(vector, width)| vector.into_iter().take(width)).collect()
        };
        let sizes = |vectors: Vec<Vec<f32>>| {
            let squares = move |at: usize| {
                vectors.iter().map(|vector| vector[at].powi(2)).sum::<f32>() / vectors.len() as f32
            };
            (0..blend.width()).map(squares).map(f32::sqrt).collect::<Vec<f32>>()
        };
        let items = spaced(blend.interactions.items).map(|at| blend.vector(at).collect());
        let items = sizes(items.collect());
        let queries = sizes(spaced(blend.interactions.users()).map(query).collect());
        let sound = |value: f32| if value.is_normal() { value.clamp(1e-4, 1e4) } else { 1.0 };
        let squares: Vec<f32> =
            queries.iter().zip(&items).map(|(query, item)| query * item).collect();
        // A factor that only a few new items have is missed by the sample. Left as it is, its part
        // of the query would loosen every bound.
        let known = squares.iter().filter(|square| square.is_normal());
        let usual = known.clone().sum::<f32>() / known.count() as f32;
        let size = |&square: &f32| if square.is_normal() { square } else { usual }.sqrt();
        let stretch =
            queries.iter().zip(&squares).map(|(query, square)| sound(query / size(square)));
        Self {
            stretch: stretch.collect(),
            typical_length: sound(squares.iter().sum::<f32>().sqrt()),
        }
    }

    pub fn width(&self) -> usize {
        self.stretch.len()
    }

    /// A vector of zeros, padded as a table's rows are.
    pub fn blank(&self) -> Vec<f32> {
        vec![0.0; self.width().next_multiple_of(LANES)]
    }

    pub fn query(&self, vector: &[f32]) -> Vec<f32> {
        let mut query = self.blank();
        for ((to, from), stretch) in query.iter_mut().zip(vector).zip(&self.stretch) {
            *to = from / stretch;
        }
        query
    }

    /// Writes an item's factors over the start of `vector`, and returns its bias.
    #[inline(always)]
    pub fn item(&self, blend: &Blend, item: Item, vector: &mut [f32]) -> f32 {
        blend.vector(item.at()).enumerate().for_each(|(at, value)| vector[at] = value);
        vector.iter_mut().zip(&self.stretch).for_each(|(value, stretch)| *value *= stretch);
        blend.bias(item)
    }

    /// The catalogue, from the items that could score highest for a typical query.
    pub fn by_upper_bound(&self, blend: &Blend) -> Vec<Item> {
        let upper_bound = |vector: &mut Vec<f32>, item| {
            let bias = self.item(blend, Item(item), vector);
            let upper_bound = bias + self.typical_length * rows::dot(vector, vector).sqrt();
            Reverse(crate::retrieve::top_k::key(item, upper_bound))
        };
        let items = (0..blend.interactions.items as u32).into_par_iter();
        let mut keys: Vec<_> = items.map_init(|| self.blank(), upper_bound).collect();
        keys.par_sort_unstable();
        keys.into_iter().map(|Reverse(key)| Item(!(key as u32))).collect()
    }
}
