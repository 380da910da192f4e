//! Items' vectors as a few terms (VBPR: He and McAuley 2016).

use rayon::prelude::*;

use super::Term;
use crate::Result;
use crate::data::attribute::{AttributeTable, Projection};
use crate::math::Csr;

/// For each row of `table`, the components of its vectors as terms numbered from `first`.
pub(super) fn terms(
    projections: &[Projection],
    table: &AttributeTable,
    first: usize,
) -> Result<Csr<Term>> {
    let of_row = |row: usize| {
        let (mut terms, mut first) = (Vec::new(), first as u32);
        for projection in projections {
            if let Some(cell) =
                table.column(&projection.column).ok().and_then(|column| column.values.get(row))
            {
                let vector =
                    projection.read(cell, || format!("item {:?}", table.ids().text(row as u32)))?;
                terms.extend(
                    projection
                        .components(&vector)
                        .zip(first..)
                        .map(|(weight, row)| Term { row, weight }),
                );
            }
            first += projection.rows() as u32;
        }
        Ok(terms)
    };
    (0..table.ids().len())
        .into_par_iter()
        .map(of_row)
        .collect::<Vec<Result<_>>>()
        .into_iter()
        .collect()
}
