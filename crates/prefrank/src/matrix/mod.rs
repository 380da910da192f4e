//! BPR-MF for callers that number users and items themselves, and keep the vectors in arrays.
//!
//! ```
//! use prefrank::Silent;
//! use prefrank::matrix::{MatrixFit, Pattern, Search};
//!
//! // Even users like even items and odd users odd ones, but each has missed its own number.
//! let row = |user: u32| (user % 2..20).step_by(2).filter(move |&item| item != user);
//! let columns: Vec<u32> = (0..20).flat_map(row).collect();
//! let bounds: Vec<u64> = (0..=20).map(|user| 9 * user).collect();
//! let liked = Pattern::new(&bounds, &columns)?;
//! let (epochs, learning_rate) = (200, 0.1);
//! let fit = MatrixFit { liked, items: 20, factors: 4, epochs, learning_rate, reg: 0.01, seed: 1 };
//! let vectors = fit.run(None, &Silent, None)?;
//!
//! let search = Search { rows: &vectors.items, width: 4, ..Search::default() };
//! assert_eq!(search.top(&vectors.users, Some(liked), 1)[7][0].0, 7);
//! # Ok::<(), prefrank::Error>(())
//! ```

mod fit;
mod prepared;
mod search;

pub use fit::{AfterEpoch, MatrixFit};
pub use prepared::Prepared;
use rayon::prelude::*;
pub use search::Search;

use crate::data::interactions::History;
use crate::math::{Item, Table};
use crate::model::Vectors;
use crate::score::{Factors, FoldIn, Form};
use crate::{Error, Result};

/// Where a compressed sparse row matrix has entries. A row may be unsorted, and hold repeats.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    bounds: &'a [u64],
    columns: &'a [u32],
}

impl<'a> Pattern<'a> {
    /// Row `r` holds `columns[bounds[r]..bounds[r + 1]]`.
    pub fn new(bounds: &'a [u64], columns: &'a [u32]) -> Result<Self> {
        if bounds.is_sorted() && bounds.last().is_some_and(|&end| end <= columns.len() as u64) {
            Ok(Self { bounds, columns })
        } else {
            Err(Error::input("the matrix's row bounds do not fit its entries"))
        }
    }

    fn rows(self) -> usize {
        self.bounds.len() - 1
    }

    fn row(self, row: usize) -> &'a [u32] {
        &self.columns[self.bounds[row] as usize..self.bounds[row + 1] as usize]
    }

    fn entries(self) -> &'a [u32] {
        &self.columns[self.bounds[0] as usize..self.bounds[self.rows()] as usize]
    }

    fn check(self, items: usize) -> Result<()> {
        match self.entries().iter().max().filter(|&&last| last as usize >= items) {
            Some(last) => Err(Error::input(format!("item {last} is not among the {items} items"))),
            None => Ok(()),
        }
    }
}

/// Vectors, end to end, for users who liked the rows of `liked` and whom training never saw. The
/// known users only set their length, so a sample will do.
pub fn fold_in(known: &Vectors, liked: Pattern) -> Result<Vec<f32>> {
    let width = known.width;
    liked.check(known.items.len() / width)?;
    let (users, items) = (table(&known.users, width, width)?, table(&known.items, width, width)?);
    let factors = Factors::of_users(Form::Dot, users, items);
    let fold = FoldIn::new(&factors);
    let row = |user| {
        let mut items: Vec<Item> = liked.row(user).iter().map(|&item| Item(item)).collect();
        items.sort_unstable();
        items.dedup();
        fold.row(&factors, History { liked: &items, ..History::default() }).into_iter().take(width)
    };
    Ok((0..liked.rows()).into_par_iter().flat_map_iter(row).collect())
}

/// The first `width` columns of rows that are `stride` long.
fn table(values: &[f32], stride: usize, width: usize) -> Result<Table> {
    let mut table = Table::zeros(values.len() / stride, width)?;
    let rows = table.par_rows_mut().zip(values.par_chunks(stride));
    rows.for_each(|(row, values)| row[..width].copy_from_slice(&values[..width]));
    Ok(table)
}
