//! Links between items whose attributes are alike, by the cosine of their TF-IDF vectors. Summed
//! over a history, they are the score of its content profile.

use super::keep_strongest;
use crate::data::feature::Term;
use crate::data::interactions::Interactions;
use crate::math::{Csr, Item, random};
use crate::score::{Links, SparseSum};
use crate::{Observer, Result};

/// Of a common token's items only a sample is counted, which keeps the work linear...
const MAX_HOLDERS: usize = 2000;
/// ...and past this many items the sample shrinks, down to a quarter.
const LARGE_CATALOGUE: usize = 100_000;

/// `tokens` holds each item's categories, tags and words.
pub(super) fn links(
    interactions: &Interactions,
    tokens: &Csr<Term>,
    neighbours: usize,
    observer: &dyn Observer,
) -> Result<Links> {
    let (items, vocabulary) =
        (tokens.len(), tokens.values().iter().map(|term| term.row as usize + 1).max().unwrap_or(0));
    let mut holders = vec![0.0f32; vocabulary];
    tokens.values().iter().for_each(|term| holders[term.row as usize] += 1.0);
    let weigh = |terms: &[Term]| {
        let weight =
            |term: &Term| term.weight * ((items + 1) as f32 / holders[term.row as usize]).ln();
        let length = terms.iter().map(|term| weight(term).powi(2)).sum::<f32>().sqrt().max(1e-12);
        terms.iter().map(|term| Term { weight: weight(term) / length, ..*term }).collect::<Vec<_>>()
    };
    let vectors: Csr<Term> = tokens.rows().map(weigh).collect();
    let held = vectors.rows().zip(0..).flat_map(|(terms, item)| {
        terms.iter().map(move |term| (term.row as usize, (Item(item), term.weight)))
    });
    let holders = Csr::group(vocabulary, held);

    let sample = (MAX_HOLDERS * LARGE_CATALOGUE / items).clamp(MAX_HOLDERS / 4, MAX_HOLDERS);
    let popularity = interactions.popularity();
    let links = Csr::build(
        items,
        || SparseSum::new(items),
        |sum, source, out| {
            for term in vectors.row(source).iter().take_while(|_| !observer.interrupted()) {
                let holders = holders.row(term.row as usize);
                // One start for all of an item's tokens, so that their samples overlap.
                let start = random::below(
                    random::word(0, "content", &[source as u64]) as u32,
                    holders.len(),
                );
                let (before, after) = holders.split_at(start as usize);
                sum.add_all(after.iter().chain(before).take(sample).copied(), term.weight);
            }
            // New items get places of their own, or the many old ones would crowd them out.
            let others = sum.take().into_iter().filter(|link| link.0.at() != source);
            let (new, old) = others.partition(|link| popularity.of(link.0) == 0);
            for links in [old, new] {
                keep_strongest(links, neighbours, out);
            }
        },
    );
    observer.check()?;
    Ok(Links::new(links))
}
