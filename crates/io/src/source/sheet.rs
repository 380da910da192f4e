//! Workbooks. A sheet is spelt out as CSV, so that titles and headers are found as in any file.

use std::fmt::Write;
use std::fs::File;
use std::io::{BufReader, Cursor};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use prefrank::Result;

use super::blocks::Blocks;
use super::{Origin, Recognise, Table, delimited};
use crate::Dialect;
use crate::cell::{listed, quoted};

/// The most text that a sheet may hold.
const MAX_SHEET_BYTES: usize = 1 << 30;

/// Opens the sheet that is named, or else the one whose header is recognised.
pub(super) fn open(
    file: File,
    name: String,
    dialect: &Dialect,
    recognise: Recognise,
) -> Result<Option<Table<'static>>> {
    let book_origin = Origin { name, unit: "row" };
    let unreadable = |error: XlsxError| {
        book_origin.error(format!("it is no xlsx workbook ({error}); unpack a zip archive first"))
    };
    let mut book = Xlsx::new(BufReader::new(file)).map_err(unreadable)?;
    let mut sheets = book.sheet_names();
    if let Some(wanted) = &dialect.sheet {
        let all = listed(sheets.iter().map(|sheet| quoted(sheet)));
        sheets.retain(|sheet| sheet.to_lowercase() == wanted.to_lowercase());
        if sheets.is_empty() {
            return Err(book_origin.error(format!("there is no sheet {wanted:?}, only {all}")));
        }
    }
    let dialect = Dialect { delimiter: Some(",".into()), ..dialect.clone() };
    let mut tables = Vec::new();
    for sheet in sheets {
        let name = format!("{}, sheet {}", book_origin.name, quoted(&sheet));
        let origin = Origin { name, unit: "row" };
        let text = match as_csv(&mut book, &sheet) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            text => text.map_err(unreadable)?,
        };
        let text =
            text.ok_or_else(|| origin.error("it holds over 1 GiB, the limit; save it as CSV"))?;
        let blocks = Blocks::new(Box::new(Cursor::new(text)), origin, false)?;
        tables.extend(delimited::open(blocks, &dialect, recognise)?.map(|table| (sheet, table)));
    }
    if tables.iter().any(|(_, table)| recognise(&table.head.names) > 0) {
        tables.retain(|(_, table)| recognise(&table.head.names) > 0);
        if tables.len() > 1 {
            let sheets = listed(tables.iter().map(|(sheet, _)| quoted(sheet)));
            return Err(
                book_origin.error(format!("the sheets {sheets} all fit; choose with --sheet"))
            );
        }
    }
    Ok(tables.into_iter().next().map(|(_, table)| table))
}

/// `None` if the text would be too long.
fn as_csv(book: &mut Xlsx<BufReader<File>>, sheet: &str) -> Result<Option<String>, XlsxError> {
    let mut cells = book.worksheet_cells_reader(sheet)?;
    let (mut text, mut row, mut column) = (String::new(), 0, 0);
    while let Some(cell) = cells.next_cell()? {
        let (next_row, next_column) = cell.get_position();
        if matches!(cell.get_value(), DataRef::Empty) {
            continue;
        }
        if next_row > row {
            column = 0;
        }
        let gaps =
            [('\n', next_row.saturating_sub(row)), (',', next_column.saturating_sub(column))];
        for (mark, count) in gaps {
            if text.len() + count as usize > MAX_SHEET_BYTES {
                return Ok(None);
            }
            text.extend(std::iter::repeat_n(mark, count as usize));
        }
        (row, column) = (next_row, next_column);
        spell(&mut text, cell.get_value()).expect("a string takes any text");
    }
    Ok(Some(text))
}

fn spell(text: &mut String, cell: &DataRef) -> std::fmt::Result {
    let mut in_quotes = |own: &str| write!(text, "\"{}\"", own.replace('"', "\"\""));
    match cell {
        DataRef::SharedString(own) => in_quotes(own),
        DataRef::String(own) | DataRef::DateTimeIso(own) | DataRef::DurationIso(own) => {
            in_quotes(own)
        }
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => write!(text, "{number}"),
        DataRef::Bool(on) => write!(text, "{on}"),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::Empty => Ok(()),
        DataRef::DateTime(time) if time.is_duration() => write!(text, "{}", time.as_f64()),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            let clock = clock.trim_end_matches(".000");
            match time.as_f64() {
                ..1.0 => write!(text, "{clock}"),
                _ if clock == "00:00:00" => write!(text, "{date}"),
                _ => write!(text, "{date} {clock}"),
            }
        }
    }
}
