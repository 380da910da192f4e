//! What vectors say of an item: its components, and how near it is to the request and to what the
//! session liked.

use super::encoded::Embedded;
use super::sparse::CrossFamily;
use super::{ListState, NamedInputs, SparseFeatures, mean};

/// The weightiest components that the networks read. The linear scorer reads them all.
const NETWORK_COMPONENTS: usize = 16;

pub(super) fn describe(state: &ListState, dense: &mut NamedInputs, terms: &mut SparseFeatures) {
    let &ListState { encoded, list, .. } = state;
    let cosine = |a: Option<&Embedded>, b: Option<&Embedded>| {
        a.zip(b)
            .map_or(0.0, |(a, b)| a.direction.iter().zip(&b.direction).map(|(a, b)| a * b).sum())
    };
    for column in &encoded.item_vectors {
        let name = &column.projection.column;
        let vectors: Vec<_> =
            list.items.iter().map(|item| column.at(item.item, item.first_row)).collect();
        for at in 0..column.projection.rows().min(NETWORK_COMPONENTS) {
            dense.each(format_args!("{name}_component_{}", at + 1), |place| {
                vectors[place].map_or(0.0, |vector| vector.components[at])
            });
        }
        let liked: Vec<_> = state.liked().filter_map(|(item, row)| column.at(item, row)).collect();
        dense.each(format_args!("{name}_cosine_with_last_liked"), |place| {
            cosine(vectors[place], liked.first().copied())
        });
        dense.each(format_args!("{name}_cosine_with_liked"), |place| {
            mean(liked.iter().map(|&other| cosine(vectors[place], Some(other))))
        });
        // Vectors of one length may be from one encoder.
        for request in encoded
            .request_vectors
            .iter()
            .filter(|request| request.projection.length() == column.projection.length())
        {
            // Among n numbers, unrelated vectors have cosines of about one over its root.
            let scale = (column.projection.length() as f32).sqrt().min(4.0);
            let cosines: Vec<f32> = vectors
                .iter()
                .map(|&vector| scale * cosine(vector, request.of_request(list)))
                .collect();
            dense.each(format_args!("{name}_cosine_with_{}", request.projection.column), |place| {
                cosines[place]
            });
            terms.add_match(CrossFamily::of(request.number, column.number), cosines.into_iter());
        }
    }
}
