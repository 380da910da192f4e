//! The context of a request, as terms.

use super::{Features, Term, cell_terms};
use crate::data::attribute::{Cell, Encoded};
use crate::data::log::{Attribute, Log};
use crate::{Error, Result, message};

impl Features {
    /// Reads the context columns of a log.
    pub fn context_of<'a>(&'a self, log: &Log) -> ContextReader<'a> {
        let encode = |column: &Attribute| {
            let at = self.context_words.column(&column.name)?;
            Some((at, self.context_words.encode(at, &column.values)))
        };
        ContextReader { features: self, columns: log.context.iter().map(encode).collect() }
    }

    /// The terms of a request's value in a context column, and whether the log ever had that value.
    pub fn context_terms(&self, column: &str, value: &str) -> Result<(Vec<Term>, bool)> {
        let words = &self.context_words;
        let at =
            words.names().position(|name| name.eq_ignore_ascii_case(column)).ok_or_else(|| {
                let known = words.names().collect::<Vec<_>>().join(", ");
                let known = if known.is_empty() {
                    message!("it was fitted without ", [context])
                } else {
                    message!("it has {known}")
                };
                Error::Usage(message!("the model has no context {column:?}; ", known))
            })?;
        let cell = words.cell(at, value);
        Ok((self.in_context(at, &cell).collect(), !cell.unseen))
    }

    pub fn context_values(&self, column: &str) -> &[String] {
        self.context_words.column(column).map_or(&[], |at| self.context_words.categories(at))
    }

    fn in_context(&self, column: usize, cell: &Cell) -> impl Iterator<Item = Term> {
        let first = self.user_words.len() as u32;
        cell_terms(&self.context_words, column, cell)
            .map(move |term| Term { row: first + term.row, ..term })
    }
}

/// Turns the codes of a log's context columns into terms.
pub(crate) struct ContextReader<'a> {
    features: &'a Features,
    /// Beside the log's columns; absent for one that the model lacks.
    columns: Vec<Option<(usize, Encoded)>>,
}

impl ContextReader<'_> {
    pub fn terms(&self, codes: impl Iterator<Item = u32>) -> impl Iterator<Item = Term> {
        let cells = self
            .columns
            .iter()
            .zip(codes)
            .filter_map(|(column, code)| Some((column.as_ref()?, code)));
        cells.flat_map(|((at, encoded), code)| self.features.in_context(*at, encoded.get(code)))
    }
}
