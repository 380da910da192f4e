//! Items' attributes from columns of the log itself.

use std::cmp::Reverse;

use prefrank::log::{Attribute, Labels};
use prefrank_store::ItemCell;
use rayon::prelude::*;

use crate::attribute_name;

/// Each item's commonest cell in each of `columns`, so that no stray row renames it.
pub(super) fn commonest(items: &Labels, columns: &[Attribute]) -> Vec<ItemCell> {
    let mut cells = Vec::new();
    for Attribute { name, values } in columns {
        let pairs = items.codes().iter().copied().zip(values.codes().iter().copied());
        let mut pairs = Vec::from_iter(pairs.filter(|pair| pair.1 != Labels::MISSING));
        pairs.par_sort_unstable();
        let runs = pairs
            .chunk_by(|a, b| a.0 == b.0)
            .filter_map(|own| own.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len())));
        cells.extend(runs.map(|run| ItemCell {
            item: items.ids().text(run[0].0).into(),
            column: attribute_name(name),
            value: values.ids().text(run[0].1).into(),
        }));
    }
    cells
}
