//! Dense vectors, such as image or text embeddings, as a few terms (VBPR: He and McAuley 2016).

use faer::{Mat, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Term;
use crate::data::attribute::AttributeTable;
use crate::data::log::Attribute;
use crate::math::Csr;
use crate::{Error, Result};

/// The longest vector that a cell may hold.
const MAX_LENGTH: usize = 4096;
/// A vector is cut to this many principal components, since each is a row to learn.
const COMPONENTS: usize = 48;
/// The components are found from at most this many vectors.
const SAMPLE: usize = 20_000;

/// From a column's vectors to their principal components, scaled to a mean length of about 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Projection {
    pub column: String,
    mean: Vec<f32>,
    axes: Vec<Vec<f32>>,
}

impl Projection {
    /// `None` unless the column holds lists of numbers. Lists of whole numbers are tags.
    pub fn learn(table: &AttributeTable, column: &Attribute) -> Result<Option<Self>> {
        let cells = column.values.ids();
        let lists: Vec<Vec<f32>> =
            cells.iter().take(100).filter_map(parse).filter(|list| list.len() > 1).collect();
        if 2 * lists.len() <= cells.len().min(100)
            || lists.iter().flatten().all(|value| value.fract() == 0.0)
        {
            return Ok(None);
        }
        let mut lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
        lengths.sort_unstable();
        let length = lengths[lengths.len() / 2];
        if length > MAX_LENGTH {
            return Err(Error::input(format!(
                "the vectors in {:?} have {length} numbers; the limit is {MAX_LENGTH}",
                column.name
            )));
        }
        // Ids are in the order of their hashes, so the first are a random sample.
        let sample = (0..table.ids().len().min(SAMPLE))
            .into_par_iter()
            .filter_map(|row| vector(table, column, row, length).transpose());
        let sample: Vec<Vec<f32>> =
            sample.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let count = sample.len().max(1) as f32;
        let mean: Vec<f32> = (0..length)
            .map(|at| sample.iter().map(|vector| vector[at]).sum::<f32>() / count)
            .collect();
        let centred = Mat::from_fn(length, sample.len(), |at, row| sample[row][at] - mean[at]);
        let eigen = (&centred * centred.transpose()).self_adjoint_eigen(Side::Lower);
        let eigen = eigen.map_err(|_| {
            Error::input(format!(
                "the vectors in {:?} are too large to work with; scale them down",
                column.name
            ))
        })?;
        // Eigenvalues rise.
        let kept = length.saturating_sub(COMPONENTS)..length;
        let scale = (count / kept.clone().map(|at| eigen.S()[at]).sum::<f32>().max(1e-20)).sqrt();
        let axes =
            kept.map(|at| eigen.U().col(at).iter().map(|value| value * scale).collect()).collect();
        Ok(Some(Self { column: column.name.clone(), mean, axes }))
    }

    pub fn rows(&self) -> usize {
        self.axes.len()
    }
}

/// For each row of `table`, the components of its vectors as terms numbered from `first`.
pub(super) fn terms(
    projections: &[Projection],
    table: &AttributeTable,
    first: usize,
) -> Result<Csr<Term>> {
    let of_row = |row: usize| {
        let (mut terms, mut first) = (Vec::new(), first as u32);
        for Projection { column, mean, axes } in projections {
            if let Some(vector) = table
                .column(column)
                .map_or(Ok(None), |column| vector(table, column, row, mean.len()))?
            {
                let along = |axis: &Vec<f32>| {
                    vector
                        .iter()
                        .zip(mean)
                        .zip(axis)
                        .map(|((value, mean), axis)| (value - mean) * axis)
                        .sum()
                };
                terms.extend(
                    axes.iter().zip(first..).map(|(axis, row)| Term { row, weight: along(axis) }),
                );
            }
            first += axes.len() as u32;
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

fn vector(
    table: &AttributeTable,
    column: &Attribute,
    row: usize,
    length: usize,
) -> Result<Option<Vec<f32>>> {
    let Some(cell) = column.values.get(row) else { return Ok(None) };
    let (name, id) = (&column.name, table.ids().text(row as u32));
    match parse(cell) {
        Some(vector) if vector.len() == length => Ok(Some(vector)),
        Some(vector) => Err(Error::input(format!(
            "the vector of item {id:?} in {name:?} has {} numbers where the others have {length}; make them all one length",
            vector.len()
        ))),
        None => Err(Error::input(format!(
            "the vector of item {id:?} in {name:?} holds something that is not a finite number"
        ))),
    }
}

/// Numbers parted by `|`, or as Python prints a list or an array.
fn parse(cell: &str) -> Option<Vec<f32>> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f32| number.is_finite());
    match cell.strip_prefix('[').and_then(|cell| cell.strip_suffix(']')) {
        Some(list) => {
            list.split([',', ' ', '\n']).filter(|text| !text.is_empty()).map(number).collect()
        }
        None => cell.split('|').map(number).collect(),
    }
}
