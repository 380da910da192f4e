//! Draws triples within a task's cells.

use rand::Rng;
use rand_distr::Distribution;

use super::grid::{Edge, GridCell};
use super::step::Triple;
use crate::math::random::{Stream, below};

/// After this many seen items in a row the positive is skipped: its user may have seen the block.
const MAX_REDRAWS: usize = 32;

/// Fills `triples` with positives of one cell, drawn with replacement, each against an unseen item
/// of the `others` cell, which has `items` items. Returns those that found a negative.
#[inline(always)]
pub(super) fn draw<'a>(
    triples: &'a mut [Triple],
    cell: &GridCell,
    (others, items): (&GridCell, usize),
    stream: &mut Stream,
) -> &'a mut [Triple] {
    // Two plain passes, so that the cache misses of each overlap.
    for triple in triples.iter_mut() {
        let bits = stream.next_u64();
        let at = match cell.by_weight {
            None => below(bits as u32, cell.positives.len()) as usize,
            Some(by_weight) => by_weight.sample(stream),
        };
        let Edge { user, item } = cell.positives[at];
        *triple = Triple { user, positive: item, negative: below((bits >> 32) as u32, items) };
    }
    if let Some(by_weight) = others.by_popularity() {
        triples.iter_mut().for_each(|triple| triple.negative = by_weight.sample(stream) as u32);
    }
    let mut kept = triples.len();
    for at in (0..triples.len()).rev() {
        let Triple { user, negative, .. } = triples[at];
        if others.has_seen(Edge { user, item: negative }) {
            match redraw(user, others, items, stream) {
                Some(item) => triples[at].negative = item,
                None => {
                    kept -= 1;
                    triples.swap(at, kept);
                }
            }
        }
    }
    &mut triples[..kept]
}

#[cold]
fn redraw(user: u32, others: &GridCell, items: usize, stream: &mut Stream) -> Option<u32> {
    let mut draws = (0..MAX_REDRAWS).map(|_| match others.by_popularity() {
        Some(by_weight) => by_weight.sample(stream) as u32,
        None => below(stream.next_u32(), items),
    });
    draws.find(|&item| !others.has_seen(Edge { user, item }))
}

#[cfg(test)]
mod tests {
    use super::super::{Grid, Layout};
    use super::*;
    use crate::data::interactions::Interactions;
    use crate::math::Item;
    use crate::train::recipe::Draws;

    #[test]
    fn positives_follow_their_weights_and_negatives_are_unseen_and_even() {
        let items =
            |rows: [&[u32]; 2]| rows.iter().map(|row| row.iter().map(|&i| Item(i))).collect();
        // The second block holds items 4 to 7; the second user has seen all of them.
        let interactions = Interactions {
            items: 8,
            liked: items([&[0, 1, 4], &[2, 4, 5, 6, 7]]),
            weights: Some(vec![1.0, 3.0, 1.0, 4.0, 1.0, 1.0, 1.0, 1.0]),
            rejected: items([&[6], &[]]),
            ..Interactions::default()
        };
        let grid = Grid::new(&interactions, Layout::new([2, 8, 8], 16, Draws::Uniform), 0..1);
        let [own, other] = [0, 1].map(|block| grid.cell(0, block));
        let mut triples = vec![Triple::default(); 40_000];
        let stream = &mut crate::math::random::stream(1, "test", &[]);
        let drawn = draw(&mut triples, &own, (&other, 4), stream);

        let mut counts = std::collections::BTreeMap::new();
        for triple in drawn {
            *counts.entry((triple.user, triple.positive, 4 + triple.negative)).or_insert(0.0) +=
                1.0;
        }
        let expected =
            [((0, 0, 5), 2500.0), ((0, 0, 7), 2500.0), ((0, 1, 5), 7500.0), ((0, 1, 7), 7500.0)];
        assert_eq!(counts.len(), expected.len());
        for (triple, count) in expected {
            assert!((counts[&triple] / count - 1.0f32).abs() < 0.06, "{counts:?}");
        }
    }
}
