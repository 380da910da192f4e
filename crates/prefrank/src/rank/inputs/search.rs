//! How well the words of a query meet those of each item.

use super::sparse::CrossFamily;
use super::{ListState, NamedInputs, SparseFeatures, flag};

pub(super) fn describe(
    &ListState { encoded, list, .. }: &ListState,
    dense: &mut NamedInputs,
    terms: &mut SparseFeatures,
) {
    let (schema, items) = (encoded.schema, list.items.len());
    let fields: Vec<_> =
        encoded.item_columns.iter().enumerate().filter(|(_, column)| column.has_words()).collect();
    for at in schema.queries().filter(|_| !fields.is_empty()) {
        let (name, query) =
            (schema.request.name(at), encoded.request_columns[at].request_words(list));
        let share = |count: usize| count as f32 / query.len().max(1) as f32;
        // For each item, whether any of its fields has each word.
        let mut has = vec![vec![false; query.len()]; items];
        for &(field, column) in &fields {
            let counts = list.items.iter().zip(&mut has).map(|(item, has)| {
                let words = column.item_words(item);
                let found =
                    query.iter().zip(has).filter(|(word, _)| words.binary_search(word).is_ok());
                (found.map(|(_, has)| *has = true).count(), words.len())
            });
            let counts: Vec<(usize, usize)> = counts.collect();
            let title = schema.item.name(field);
            dense.each(format_args!("{name}_share_in_{title}"), |place| share(counts[place].0));
            dense.each(format_args!("{title}_share_in_{name}"), |place| {
                counts[place].0 as f32 / counts[place].1.max(1) as f32
            });
            terms.add_match(
                CrossFamily::of(at, field),
                counts.iter().map(|&(found, _)| share(found)),
            );
        }
        let found = |place: usize| has[place].iter().filter(|&&has| has).count();
        // The inverse document frequency, within the list.
        let rarity = |word: usize| {
            (items as f32 / has.iter().filter(|has| has[word]).count().max(1) as f32).ln()
        };
        let rarities: Vec<f32> = (0..query.len()).map(rarity).collect();
        dense.each(format_args!("{name}_share_matched"), |place| share(found(place)));
        dense.each(format_args!("{name}_words_missing"), |place| {
            super::damped((query.len() - found(place)) as f32)
        });
        dense.each(format_args!("{name}_all_matched"), |place| {
            flag(!query.is_empty() && found(place) == query.len())
        });
        dense.each(format_args!("{name}_rare_words_matched"), |place| {
            rarities.iter().zip(&has[place]).map(|(rarity, &has)| rarity * flag(has)).sum()
        });
        dense.all(format_args!("{name}_words"), super::damped(query.len() as f32));
    }
}
