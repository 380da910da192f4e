use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array, RecordBatch, StringArray};

/// Some rows of a result, by column. An empty text and a NaN are missing cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame<'a> {
    pub(super) columns: Vec<(Cow<'a, str>, Values<'a>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Values<'a> {
    Text(Vec<&'a str>),
    Integer(Vec<i64>),
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Text(cells) => cells.len(),
            Self::Integer(cells) => cells.len(),
            Self::Single(cells) => cells.len(),
            Self::Double(cells) => cells.len(),
        }
    }
}

impl<'a> Frame<'a> {
    /// A frame without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of text. Like its kin, it panics if the other columns have another length.
    pub fn text(
        self,
        name: impl Into<Cow<'a, str>>,
        cells: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        self.with(name, Values::Text(cells.into_iter().collect()))
    }

    /// Adds a column of whole numbers.
    pub fn integer(self, name: &'a str, cells: impl IntoIterator<Item = i64>) -> Self {
        self.with(name, Values::Integer(cells.into_iter().collect()))
    }

    /// Adds a column of single-precision numbers.
    pub fn single(self, name: &'a str, cells: impl IntoIterator<Item = f32>) -> Self {
        self.with(name, Values::Single(cells.into_iter().collect()))
    }

    /// Adds a column of double-precision numbers.
    pub fn double(self, name: &'a str, cells: impl IntoIterator<Item = f64>) -> Self {
        self.with(name, Values::Double(cells.into_iter().collect()))
    }

    fn with(mut self, name: impl Into<Cow<'a, str>>, values: Values<'a>) -> Self {
        let name = name.into();
        assert!(
            self.columns.is_empty() || values.len() == self.rows(),
            "{name} has another length"
        );
        self.columns.push((name, values));
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.0 == name)
    }

    /// The cells of a text column.
    pub(crate) fn texts(&self, name: &str) -> Option<&[&'a str]> {
        match self.columns.iter().find(|column| column.0 == name)? {
            (_, Values::Text(cells)) => Some(cells),
            _ => None,
        }
    }

    /// The same rows for Arrow, with missing cells as nulls. Panics if there is no column.
    pub fn to_arrow(&self) -> RecordBatch {
        let columns = self.columns.iter().map(|(name, values)| {
            let array: ArrayRef = match values {
                Values::Text(cells) => {
                    let cells =
                        cells.iter().map(|&cell| Some(cell).filter(|cell| !cell.is_empty()));
                    Arc::new(cells.collect::<StringArray>())
                }
                Values::Integer(cells) => Arc::new(Int64Array::from(cells.clone())),
                Values::Single(cells) => Arc::new(
                    cells.iter().map(|&n| (!n.is_nan()).then_some(n)).collect::<Float32Array>(),
                ),
                Values::Double(cells) => Arc::new(
                    cells.iter().map(|&n| (!n.is_nan()).then_some(n)).collect::<Float64Array>(),
                ),
            };
            (name, array, true)
        });
        RecordBatch::try_from_iter_with_nullable(columns).expect("columns have one length")
    }
}
