//! LightGCN's smoothing (He et al. 2020): the mean of layers `0..=L` of `D^-½ A D^-½`.

use rayon::prelude::*;

use crate::data::feature::Term;
use crate::data::interactions::Interactions;
use crate::math::{Csr, Table, User, rows};
use crate::{Result, device};

pub(super) struct Propagation {
    /// Each user's and then each item's neighbours.
    edges: Csr<Term>,
    layers: usize,
    spare: Table,
}

impl Propagation {
    pub fn new(interactions: &Interactions, layers: usize, width: usize) -> Result<Self> {
        let (users, popularity) = (interactions.users(), interactions.popularity());
        let edges = (0..users as u32).flat_map(|user| {
            let liked = interactions.history(User(user)).liked;
            liked.iter().flat_map(move |&item| {
                let weight = (liked.len() as f32 * popularity.of(item) as f32).sqrt().recip();
                let row = users as u32 + item.0;
                [(user as usize, Term { row, weight }), (row as usize, Term { row: user, weight })]
            })
        });
        let nodes = users + interactions.items;
        Ok(Self { edges: Csr::group(nodes, edges), layers, spare: Table::zeros(nodes, width)? })
    }

    pub fn for_device(&self) -> device::Graph<'_> {
        device::Graph { edges: device::Rows::of(&self.edges), layers: self.layers }
    }

    /// Writes the smoothed `source` over `target`. The operator is symmetric, so this carries
    /// gradients back as well.
    pub fn smooth(&mut self, source: &Table, target: &mut Table) {
        let share = 1.0 / (self.layers + 1) as f32;
        // Horner's rule: x + A(x + A(x + …)).
        for layer in 0..self.layers {
            std::mem::swap(target, &mut self.spare);
            let (inner, scale) = if layer == 0 { (source, share) } else { (&self.spare, 1.0) };
            target.par_rows_mut().enumerate().with_min_len(64).for_each(|(node, row)| {
                row.fill(0.0);
                rows::add_scaled(row, share, source.row(node));
                let edges = self.edges.row(node);
                edges
                    .iter()
                    .take(4)
                    .for_each(|edge| rows::prefetch_row(inner.row(edge.row as usize)));
                for (at, edge) in edges.iter().enumerate() {
                    if let Some(later) = edges.get(at + 4) {
                        rows::prefetch_row(inner.row(later.row as usize));
                    }
                    rows::add_scaled(row, scale * edge.weight, inner.row(edge.row as usize));
                }
            });
        }
    }
}
