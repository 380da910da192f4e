//! Frames as CSV and JSON. Slices of rows are spelt in parallel.

use std::borrow::Cow;
use std::io::{self, Write};

use rayon::prelude::*;

use super::frame::{Frame, Values};
use crate::cell::id::needs_guard;

const SLICE_ROWS: usize = 4096;

/// Adds a cell, with quotes if it needs them, and an apostrophe if a spreadsheet would run it.
#[inline]
fn push_csv(text: &mut Vec<u8>, cell: &str, delimiter: u8) {
    // A spreadsheet may split at any of these, whichever one the file uses.
    let special =
        |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b'\t' | b';') | (byte == delimiter);
    let quoted = cell.bytes().fold(false, |any, byte| any | special(byte));
    let guard = !cell.starts_with(|c: char| c.is_ascii_alphanumeric()) && needs_guard(cell);
    if !guard && !quoted {
        return text.extend_from_slice(cell.as_bytes());
    }
    let quote = if quoted { "\"" } else { "" };
    let guard = if guard { "'" } else { "" };
    for part in [quote, guard, &cell.replace('"', "\"\""), quote] {
        text.extend_from_slice(part.as_bytes());
    }
}

/// Adds a line of CSV.
pub(crate) fn push_csv_row<'a>(
    text: &mut Vec<u8>,
    cells: impl IntoIterator<Item = &'a str>,
    delimiter: u8,
) {
    for cell in cells {
        push_csv(text, cell, delimiter);
        text.push(delimiter);
    }
    text.pop();
    text.push(b'\n');
}

fn push_json(text: &mut Vec<u8>, cell: &str) {
    serde_json::to_writer(text, cell).expect("a vector takes any bytes");
}

#[inline]
fn push_cell(
    text: &mut Vec<u8>,
    values: &Values,
    row: usize,
    missing: &[u8],
    push_text: impl Fn(&mut Vec<u8>, &str),
) {
    match values {
        Values::Text(cells) if !cells[row].is_empty() => push_text(text, cells[row]),
        Values::Integer(cells) => text.extend(itoa::Buffer::new().format(cells[row]).as_bytes()),
        Values::Single(cells) if cells[row].is_finite() => {
            text.extend(zmij::Buffer::new().format_finite(cells[row]).as_bytes());
        }
        Values::Double(cells) if cells[row].is_finite() => {
            text.extend(zmij::Buffer::new().format_finite(cells[row]).as_bytes());
        }
        _ => text.extend(missing),
    }
}

fn write_rows(
    out: &mut dyn Write,
    frame: &Frame,
    push_row: impl Fn(&mut Vec<u8>, usize) + Sync,
) -> io::Result<()> {
    let rows = frame.rows();
    let slices = (0..rows.div_ceil(SLICE_ROWS)).into_par_iter().map(|slice| {
        let rows = slice * SLICE_ROWS..rows.min((slice + 1) * SLICE_ROWS);
        let mut text = Vec::with_capacity(rows.len() * 8 * frame.columns.len());
        rows.for_each(|row| push_row(&mut text, row));
        text
    });
    slices.collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text))
}

pub(super) fn write_csv(
    out: &mut dyn Write,
    frame: &Frame,
    delimiter: u8,
    header: bool,
) -> io::Result<()> {
    if header {
        let mut text = Vec::new();
        push_csv_row(&mut text, frame.columns.iter().map(|column| &*column.0), delimiter);
        out.write_all(&text)?;
    }
    write_rows(out, frame, |text, row| {
        for (_, values) in &frame.columns {
            push_cell(text, values, row, b"", |text, cell| push_csv(text, cell, delimiter));
            text.push(delimiter);
        }
        text.pop();
        text.push(b'\n');
    })
}

/// Writes an object a row: the first after `first`, the others after `between`.
pub(super) fn write_json(
    out: &mut dyn Write,
    frame: &Frame,
    first: &str,
    between: &str,
) -> io::Result<()> {
    let key = |(at, (name, _)): (usize, &(Cow<str>, Values))| {
        let mut text = vec![if at == 0 { b'{' } else { b',' }];
        push_json(&mut text, name);
        text.push(b':');
        text
    };
    let keys: Vec<Vec<u8>> = frame.columns.iter().enumerate().map(key).collect();
    write_rows(out, frame, |text, row| {
        text.extend(if row == 0 { first } else { between }.as_bytes());
        for (key, (_, values)) in keys.iter().zip(&frame.columns) {
            text.extend(key);
            push_cell(text, values, row, b"null", push_json);
        }
        text.push(b'}');
    })
}
