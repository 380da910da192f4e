use std::ops::Range;

use rand_distr::weighted::WeightedAliasIndex;
use rayon::prelude::*;

use super::Layout;
use super::popular::{AliasTable, alias_tables};
use crate::data::interactions::Interactions;
use crate::math::{Csr, Item, rows};
use crate::train::recipe::Draws;

/// A user and an item, each counted from the start of its block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub user: u32,
    pub item: u32,
}

impl Edge {
    /// The word of a Bloom filter with `words` words, and three bits in it.
    #[inline(always)]
    fn bloom(self, words: usize) -> (usize, u32) {
        let key = u64::from(self.user) << 32 | u64::from(self.item);
        let wide = u128::from(key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        let hash = (wide >> 64) as u64 ^ wide as u64;
        let bits = 1 << (hash & 31) | 1 << (hash >> 5 & 31) | 1 << (hash >> 10 & 31);
        ((((hash >> 32) * words as u64) >> 32) as usize, bits)
    }
}

/// What one block of users did with one block of items.
pub(super) struct GridCell<'a> {
    pub positives: &'a [Edge],
    /// Draws positives by weight; absent where all count alike.
    pub by_weight: Option<&'a WeightedAliasIndex<f32>>,
    /// The positives to draw from this cell in an epoch.
    pub draws: f64,
    /// Draws negatives by popularity; absent where they are uniform.
    pub alias_table: Option<&'a AliasTable>,
    filter: &'a [u32],
    /// Acted on, yet no positives. They are in order, as those are.
    rejected: &'a [Edge],
}

impl GridCell<'_> {
    #[inline(always)]
    pub fn by_popularity(&self) -> Option<&WeightedAliasIndex<f32>> {
        self.alias_table?.by_weight.as_ref()
    }

    /// Whether the user acted on the item. The filter settles nearly all cases in one word.
    #[inline(always)]
    pub fn has_seen(&self, edge: Edge) -> bool {
        let (word, bits) = edge.bloom(self.filter.len());
        self.filter[word] & bits == bits && self.holds(edge)
    }

    #[cold]
    fn holds(&self, edge: Edge) -> bool {
        [self.positives, self.rejected].iter().any(|edges| edges.binary_search(&edge).is_ok())
    }

    /// Asks for what the draws will read. In order, that is several times quicker than as drawn.
    #[inline(always)]
    pub fn prefetch(&self) {
        rows::prefetch_row(self.positives);
        rows::prefetch_row(self.filter);
    }
}

/// The cells of one block of users.
struct Band {
    positives: Csr<Edge>,
    rejected: Csr<Edge>,
    filters: Csr<u32>,
    by_weight: Vec<Option<WeightedAliasIndex<f32>>>,
    masses: Vec<f64>,
}

/// The positives of a run of bands, sorted into cells by band and item block.
pub(crate) struct Grid {
    pub layout: Layout,
    pub(super) candidates: usize,
    alias_tables: Vec<AliasTable>,
    first_band: usize,
    bands: Vec<Band>,
}

impl Grid {
    /// `interactions` are those of the users of `bands` alone.
    pub fn new(interactions: &Interactions, layout: Layout, bands: Range<usize>) -> Self {
        let Layout { users, items, .. } = layout;
        let places: Vec<(u32, u32)> = (0..items.blocks)
            .flat_map(|block| (0..items.span(block).len()).map(move |at| (block as u32, at as u32)))
            .collect();
        let (first_band, first_user) = (bands.start, users.span(bands.start).start);
        let band = |band| {
            let Range { start, end } = users.span(band);
            Band::new(interactions, start - first_user..end - first_user, items.blocks, &places)
        };
        let bands = bands.into_par_iter().map(band).collect();
        Self { layout, candidates: 1, alias_tables: Vec::new(), first_band, bands }
    }

    /// Draws negatives otherwise than uniformly. `counts` gives each item's users in the whole log.
    pub fn drawing<'c>(self, draws: Draws, counts: impl FnOnce() -> &'c [u32]) -> Self {
        match draws {
            Draws::Popular(power) => {
                Self { alias_tables: alias_tables(self.layout.items, counts(), power), ..self }
            }
            _ => Self { candidates: draws.candidates(), ..self },
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let band = |band: &Band| {
            let positives = band.positives.values().len();
            let weighted = band.by_weight.iter().any(Option::is_some);
            positives * if weighted { 16 } else { 8 }
                + size_of_val(band.filters.values())
                + size_of_val(band.rejected.values())
        };
        self.bands.iter().map(band).sum()
    }

    pub(super) fn cell(&self, band: usize, block: usize) -> GridCell<'_> {
        let band = &self.bands[band - self.first_band];
        GridCell {
            positives: band.positives.row(block),
            by_weight: band.by_weight[block].as_ref(),
            // Weights have a mean of 1.
            draws: band.masses[block],
            alias_table: self.alias_tables.get(block),
            filter: band.filters.row(block),
            rejected: band.rejected.row(block),
        }
    }
}

impl Band {
    /// `places` holds each item's block and its place in it.
    fn new(
        interactions: &Interactions,
        users: Range<usize>,
        blocks: usize,
        places: &[(u32, u32)],
    ) -> Self {
        let cells = |of: &Csr<Item>| {
            let edges = users.clone().enumerate().flat_map(|(user, row)| {
                of.row(row).iter().map(move |item| {
                    let (block, item) = places[item.at()];
                    (block as usize, Edge { user: user as u32, item })
                })
            });
            Csr::group(blocks, edges)
        };
        let (positives, rejected) = (cells(&interactions.liked), cells(&interactions.rejected));

        let filter = |(liked, rejected): (&[Edge], &[Edge])| {
            let mut words = vec![0; (liked.len() + rejected.len()) * 3 / 4 + 1];
            for edge in liked.iter().chain(rejected) {
                let (word, bits) = edge.bloom(words.len());
                words[word] |= bits;
            }
            words
        };
        let filters = positives.rows().zip(rejected.rows()).map(filter).collect();

        let Some(weights) = &interactions.weights else {
            let masses = positives.rows().map(|cell| cell.len() as f64).collect();
            return Self { positives, rejected, filters, by_weight: vec![None; blocks], masses };
        };
        let liked = &interactions.liked;
        let span = liked.spans(users);
        let by_block = span.map(|at| (places[liked.values()[at].at()].0 as usize, weights[at]));
        let weights = Csr::group(blocks, by_block);
        let masses = weights.rows().map(|cell| cell.iter().map(|&w| f64::from(w)).sum()).collect();
        let by_weight = weights.rows().map(crate::math::random::by_weight).collect();
        Self { positives, rejected, filters, by_weight, masses }
    }
}
