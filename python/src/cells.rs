//! The cells of results: from text back to the type that went in, and on to Python or a file.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, LargeStringArray, PrimitiveArray, StringArray,
    StringViewArray, downcast_integer, downcast_integer_array,
};
use arrow_schema::DataType;
use prefrank_io::Frame;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// The name of the type in which the ids of a column of type `kind` come back.
pub fn id_type(kind: &DataType) -> String {
    match kind {
        DataType::Dictionary(_, values) => id_type(values),
        DataType::LargeUtf8 | DataType::Utf8View | DataType::Float32 | DataType::Float64 => {
            kind.to_string()
        }
        _ if kind.is_integer() => kind.to_string(),
        _ => DataType::Utf8.to_string(),
    }
}

/// Whether `text` is the one spelling of a whole number: `007` and `+7` are ids of their own.
pub fn is_plain_integer(text: &str) -> bool {
    let digits = text.trim_prefix('-').as_bytes();
    text == "0" || (matches!(digits, [b'1'..=b'9', ..]) && digits.iter().all(u8::is_ascii_digit))
}

/// An array of text as `kind`, if every cell can be. Empty text is null.
pub fn cast(array: &dyn Array, kind: &DataType) -> Option<ArrayRef> {
    fn parsed<'a, T: ArrowPrimitiveType<Native: std::str::FromStr>>(
        cells: impl Iterator<Item = Option<&'a str>>,
    ) -> Option<ArrayRef> {
        let parse = |text: &str| {
            text.parse().ok().filter(|_| T::DATA_TYPE.is_floating() || is_plain_integer(text))
        };
        let numbers = cells.map(|cell| cell.map_or(Some(None), |text| parse(text).map(Some)));
        Some(Arc::new(numbers.collect::<Option<Vec<_>>>()?.iter().collect::<PrimitiveArray<T>>()))
    }
    let Cells::Text(cells) = Cells::of(array)? else { return None };
    let cells = cells.into_iter().map(|cell| cell.filter(|text| !text.is_empty()));
    macro_rules! integers {
        ($kind:ty) => {
            parsed::<$kind>(cells)
        };
    }
    downcast_integer! {
        kind => (integers),
        DataType::Float32 => parsed::<Float32Type>(cells),
        DataType::Float64 => parsed::<Float64Type>(cells),
        DataType::Utf8 => Some(Arc::new(cells.collect::<StringArray>())),
        DataType::LargeUtf8 => Some(Arc::new(cells.collect::<LargeStringArray>())),
        DataType::Utf8View => Some(Arc::new(cells.collect::<StringViewArray>())),
        _ => None,
    }
}

/// A column of one of the types that results have.
pub enum Cells<'a> {
    Text(Vec<Option<&'a str>>),
    Integer(Vec<Option<i128>>),
    Single(Vec<Option<f32>>),
    Double(Vec<Option<f64>>),
}

impl<'a> Cells<'a> {
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        Some(downcast_integer_array!(
            array => Self::Integer(array.iter().map(|cell| cell.map(i128::from)).collect()),
            DataType::Utf8 => Self::Text(array.as_string::<i32>().iter().collect()),
            DataType::LargeUtf8 => Self::Text(array.as_string::<i64>().iter().collect()),
            DataType::Utf8View => Self::Text(array.as_string_view().iter().collect()),
            DataType::Float32 => Self::Single(array.as_primitive::<Float32Type>().iter().collect()),
            DataType::Float64 => Self::Double(array.as_primitive::<Float64Type>().iter().collect()),
            _ => return None,
        ))
    }

    pub fn append_to(self, list: &Bound<PyList>) -> PyResult<()> {
        match self {
            Self::Text(cells) => cells.into_iter().try_for_each(|cell| list.append(cell)),
            // The stable ABI converts 128 bits slowly.
            Self::Integer(cells) => cells.into_iter().try_for_each(|cell| match narrow(cell) {
                Some(number) => list.append(number),
                None => list.append(cell),
            }),
            Self::Single(cells) => cells.into_iter().try_for_each(|cell| list.append(cell)),
            Self::Double(cells) => cells.into_iter().try_for_each(|cell| list.append(cell)),
        }
    }

    /// The cells as text, if they are integers that a [`Frame`] cannot hold: missing or too large.
    pub fn spelt(&self) -> Option<Vec<String>> {
        let Self::Integer(cells) = self else { return None };
        let spell = |cell: &Option<i128>| cell.map_or_default(|cell| cell.to_string());
        cells.iter().any(|&cell| narrow(cell).is_none()).then(|| cells.iter().map(spell).collect())
    }

    pub fn add_to(self, frame: Frame<'a>, name: &'a str) -> Frame<'a> {
        match self {
            Self::Text(cells) => frame.text(name, cells.into_iter().map(Option::unwrap_or_default)),
            Self::Integer(cells) => frame.integer(name, cells.into_iter().filter_map(narrow)),
            Self::Single(cells) => frame.single(name, cells.iter().map(|n| n.unwrap_or(f32::NAN))),
            Self::Double(cells) => frame.double(name, cells.iter().map(|n| n.unwrap_or(f64::NAN))),
        }
    }
}

fn narrow(cell: Option<i128>) -> Option<i64> {
    cell?.try_into().ok()
}
