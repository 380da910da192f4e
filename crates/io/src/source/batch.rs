//! Some rows of a table, whose cells are text whatever the format.

use arrow_array::RecordBatch;
use prefrank::{Error, Result};

use super::{Head, Lines};
use crate::cell::{quoted, trim};

pub(super) const LISTS: &str = "holds lists, which are no ids; give each element a row of its own";

/// Rows as a format holds them.
pub(crate) trait Cells {
    fn rows(&self) -> usize;

    /// The cells of a column, with "" for a missing one. `scratch` holds what must be spelt out.
    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String>;

    /// Microseconds since 1970, if the column is typed as dates or times.
    fn instants(&self, _column: usize) -> Option<Vec<Option<i64>>> {
        None
    }

    /// Refuses a column whose type or values cannot be one id a row.
    fn check_ids(&self, _column: usize) -> Result<(), &'static str> {
        Ok(())
    }

    /// Whether a row is mere spacing.
    fn is_blank(&self, _row: usize) -> bool {
        false
    }

    /// The rows themselves, if they are Arrow's.
    fn arrow(&self) -> Option<&RecordBatch> {
        None
    }

    /// The rows themselves, if they are JSON objects.
    fn objects(&self) -> Option<&[&str]> {
        None
    }
}

/// Some rows of a table.
pub(crate) struct Batch<'a> {
    pub(crate) head: &'a Head,
    pub(crate) cells: &'a dyn Cells,
    pub(crate) lines: &'a Lines,
    /// Whether these rows end a text file or a sheet.
    pub(crate) last: bool,
}

impl Batch<'_> {
    /// The row of sums that a spreadsheet ends with, or the fence that closes pasted text.
    pub(crate) fn total_row(&self) -> Result<Option<usize>> {
        let rows = if self.last { self.cells.rows() } else { 0 };
        let Some(row) = (0..rows).rfind(|&row| !self.cells.is_blank(row)) else { return Ok(None) };
        let label =
            trim(self.texts(0, &mut String::new())?[row]).trim_end_matches(':').to_lowercase();
        Ok(matches!(label.as_str(), "total" | "totals" | "grand total" | "```").then_some(row))
    }

    pub(crate) fn texts<'a>(
        &'a self,
        column: usize,
        scratch: &'a mut String,
    ) -> Result<Vec<&'a str>> {
        match column.checked_sub(self.head.stored()) {
            Some(constant) => Ok(vec![&self.head.constants[constant]; self.cells.rows()]),
            None => {
                self.cells.texts(column, scratch).map_err(|problem| self.refuse(column, &problem))
            }
        }
    }

    /// [`Self::texts`] of a column that must hold one id a row.
    pub(crate) fn ids<'a>(
        &'a self,
        column: usize,
        scratch: &'a mut String,
    ) -> Result<Vec<&'a str>> {
        if column < self.head.stored() {
            self.cells.check_ids(column).map_err(|problem| self.refuse(column, problem))?;
        }
        self.texts(column, scratch)
    }

    fn refuse(&self, column: usize, problem: &str) -> Error {
        self.head.origin.error(format!("column {} {problem}", quoted(&self.head.names[column])))
    }
}

/// Cells of which some are borrowed and some spelt into a scratch string.
pub(super) struct Spelling<'a> {
    cells: Vec<&'a str>,
    scratch: &'a mut String,
    /// The row of each spelt cell, and where it ends in `scratch`.
    spelt: Vec<(usize, usize)>,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(rows: usize, scratch: &'a mut String) -> Self {
        scratch.clear();
        Self { cells: Vec::with_capacity(rows), scratch, spelt: Vec::new() }
    }

    #[inline]
    pub(super) fn borrow(&mut self, cell: &'a str) {
        self.cells.push(cell);
    }

    #[inline]
    pub(super) fn spell(&mut self, write: impl FnOnce(&mut String)) {
        write(self.scratch);
        self.spelt.push((self.cells.len(), self.scratch.len()));
        self.cells.push("");
    }

    pub(super) fn finish(self) -> Vec<&'a str> {
        let Self { mut cells, scratch, spelt } = self;
        let (scratch, mut start) = (&*scratch, 0);
        for (row, end) in spelt {
            cells[row] = &scratch[std::mem::replace(&mut start, end)..end];
        }
        cells
    }
}
