//! Cells that hold dense vectors, such as image or text embeddings.

use faer::{Mat, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kind;
use crate::data::log::{Attribute, Labels};
use crate::{Error, Result};

/// The longest vector that a cell may hold.
const MAX_LENGTH: usize = 4096;
/// A vector is cut to this many principal components, since each is a row to learn.
const COMPONENTS: usize = 48;
/// The components are found from at most this many vectors.
const SAMPLE: usize = 20_000;

/// From a column's vectors to their principal components, scaled to a mean length of about 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Projection {
    pub column: String,
    mean: Vec<f32>,
    /// The weightiest last.
    axes: Vec<Vec<f32>>,
}

impl Projection {
    /// `None` unless the column holds vectors. Cells that are faulty are left for [`Self::read`] to
    /// refuse.
    pub fn learn(Attribute { name, values }: &Attribute) -> Result<Option<Self>> {
        let Some(length) = usual_length(values) else { return Ok(None) };
        if length > MAX_LENGTH {
            return Err(Error::input(format!(
                "the vectors in {name:?} have {length} numbers; the limit is {MAX_LENGTH}"
            )));
        }
        // Texts are in the order of their hashes, so the first are a random sample.
        let codes = (0..values.ids().len().min(SAMPLE) as u32).into_par_iter();
        let sample: Vec<Vec<f32>> = codes
            .filter_map(|code| parse(values.ids().text(code)))
            .filter(|vector| vector.len() == length)
            .collect();
        let count = sample.len().max(1) as f32;
        let mean: Vec<f32> = (0..length)
            .map(|at| sample.iter().map(|vector| vector[at]).sum::<f32>() / count)
            .collect();
        let centred = Mat::from_fn(length, sample.len(), |at, row| sample[row][at] - mean[at]);
        let eigen = (&centred * centred.transpose()).self_adjoint_eigen(Side::Lower);
        let eigen = eigen.map_err(|_| {
            Error::input(format!(
                "the vectors in {name:?} are too large to work with; scale them down"
            ))
        })?;
        // Eigenvalues rise.
        let kept = length.saturating_sub(COMPONENTS)..length;
        let scale = (count / kept.clone().map(|at| eigen.S()[at]).sum::<f32>().max(1e-20)).sqrt();
        let axes =
            kept.map(|at| eigen.U().col(at).iter().map(|value| value * scale).collect()).collect();
        Ok(Some(Self { column: name.clone(), mean, axes }))
    }

    /// The number of components.
    pub fn rows(&self) -> usize {
        self.axes.len()
    }

    /// The length of a vector.
    pub fn length(&self) -> usize {
        self.mean.len()
    }

    /// The vector in a cell. `owner` names its row in an error.
    pub fn read(&self, cell: &str, owner: impl FnOnce() -> String) -> Result<Vec<f32>> {
        let problem = match parse(cell) {
            Some(vector) if vector.len() == self.length() => return Ok(vector),
            Some(vector) => format!(
                "has {} numbers where the others have {}; make them all one length",
                vector.len(),
                self.length()
            ),
            None => "holds something that is not a finite number".into(),
        };
        Err(Error::input(format!("the vector of {} in {:?} {problem}", owner(), self.column)))
    }

    /// The weightiest last.
    pub fn components(&self, vector: &[f32]) -> impl DoubleEndedIterator<Item = f32> {
        let along = move |axis: &Vec<f32>| {
            vector
                .iter()
                .zip(&self.mean)
                .zip(axis)
                .map(|((value, mean), axis)| (value - mean) * axis)
                .sum()
        };
        self.axes.iter().map(along)
    }
}

/// `None` unless the cells are lists of numbers. Lists of whole numbers are tags.
pub(super) fn usual_length(cells: &Labels) -> Option<usize> {
    let lists: Vec<Vec<f32>> =
        cells.ids().iter().take(100).filter_map(parse).filter(|list| list.len() > 1).collect();
    if 2 * lists.len() <= cells.ids().len().min(100)
        || lists.iter().flatten().all(|value| value.fract() == 0.0)
    {
        return None;
    }
    let mut lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
    lengths.sort_unstable();
    Some(lengths[lengths.len() / 2])
}

/// Numbers parted by `|`, or as Python prints a list or an array.
fn parse(cell: &str) -> Option<Vec<f32>> {
    let number = |text: &str| kind::number(text.trim());
    match cell.strip_circumfix('[', ']') {
        Some(list) => {
            list.split([',', ' ', '\n']).filter(|text| !text.is_empty()).map(number).collect()
        }
        None => cell.split('|').map(number).collect(),
    }
}
