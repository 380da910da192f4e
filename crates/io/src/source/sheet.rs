//! Workbooks. A sheet is spelt out as CSV, so that titles and headers are found as in any file.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use prefrank::{Result, message};
use tempfile::SpooledTempFile;

use super::blocks::Blocks;
use super::{Origin, Recognise, Table, delimited};
use crate::Dialect;
use crate::cell::{listed, quoted};

/// The most text that a workbook's sheets may hold.
const MAX_TEXT_BYTES: u64 = 1 << 30;
/// A sheet with more text goes to a temporary file.
const HELD_BYTES: usize = 16 << 20;
/// Real workbooks unpack to about ten times their size, and parts of them are held whole.
const MAX_SWELLING: u128 = 100;

/// Opens the sheet that is named, or else the one whose header is recognised.
pub(super) fn open(
    file: File,
    name: String,
    dialect: &Dialect,
    recognise: Recognise,
) -> Result<Option<Table<'static>>> {
    let book_origin = Origin { name, unit: "row" };
    let unreadable = |error: XlsxError| {
        let cure = "if it is a zip archive of other files, unpack it";
        book_origin.error(match error {
            XlsxError::Io(cause) => format!("it cannot be read: {cause}"),
            error => format!("it is no whole xlsx workbook ({error}); {cure}"),
        })
    };
    if swells(&file) {
        let problem = format!("it unpacks to over {MAX_SWELLING} times its size, the limit");
        return Err(book_origin.error(problem + "; save it as CSV"));
    }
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
    let (mut tables, mut room) = (Vec::new(), MAX_TEXT_BYTES);
    for sheet in sheets {
        let name = format!("{}, sheet {}", book_origin.name, quoted(&sheet));
        let origin = Origin { name, unit: "row" };
        let text = match as_csv(&mut book, &sheet, &mut room) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            text => text.map_err(unreadable)?,
        };
        let text = text
            .ok_or_else(|| book_origin.error("it holds over 1 GiB, the limit; save it as CSV"))?;
        let blocks = Blocks::new(Box::new(text), origin, false)?;
        tables.extend(delimited::open(blocks, &dialect, recognise)?.map(|table| (sheet, table)));
    }
    let fit = |(_, table): &(String, Table)| recognise(&table.head.names).min(2);
    if let Some(best @ 1..) = tables.iter().map(fit).max() {
        tables.retain(|table| fit(table) == best);
        if tables.len() > 1 {
            let sheets = listed(tables.iter().map(|(sheet, _)| quoted(sheet)));
            return Err(book_origin.error(message!(
                "the sheets {sheets} all fit; choose a log's with ",
                [sheet],
                ", or save one apart"
            )));
        }
    }
    Ok(tables.into_iter().next().map(|(_, table)| table))
}

/// Whether a zip archive that is no small matter unpacks to far more than its size.
fn swells(file: &File) -> bool {
    let packed = u128::from(file.metadata().map_or(0, |file| file.len()));
    let archive = zip::ZipArchive::new(BufReader::new(file)).ok();
    let size = |archive: zip::ZipArchive<_>| {
        let entries = (0..archive.len()).filter_map(|at| archive.by_index_data(at).ok());
        entries.map(|entry| u128::from(entry.size())).sum()
    };
    archive.map_or(0, size) > (MAX_SWELLING * packed).max(HELD_BYTES as u128)
}

/// Takes the text's length from `room`. `None` if there is too little.
fn as_csv(
    book: &mut Xlsx<BufReader<File>>,
    sheet: &str,
    room: &mut u64,
) -> Result<Option<SpooledTempFile>, XlsxError> {
    let mut cells = book.worksheet_cells_reader(sheet)?;
    let mut text = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(HELD_BYTES));
    let (mut spelt, mut row, mut column) = (Vec::new(), 0, 0);
    while let Some(cell) = cells.next_cell()? {
        let (next_row, next_column) = cell.get_position();
        if matches!(cell.get_value(), DataRef::Empty) {
            continue;
        }
        if next_row > row {
            column = 0;
        }
        let gaps =
            [next_row.saturating_sub(row), next_column.saturating_sub(column)].map(u64::from);
        (row, column) = (next_row, next_column);
        spelt.clear();
        spell(&mut spelt, cell.get_value())?;
        let Some(left) = room.checked_sub(gaps[0] + gaps[1] + spelt.len() as u64) else {
            return Ok(None);
        };
        *room = left;
        for (&mark, count) in b"\n,".iter().zip(gaps) {
            (0..count).try_for_each(|_| text.write_all(&[mark]))?;
        }
        text.write_all(&spelt)?;
    }
    let mut text = text.into_inner().map_err(io::Error::from)?;
    text.rewind()?;
    Ok(Some(text))
}

fn spell(text: &mut Vec<u8>, cell: &DataRef) -> io::Result<()> {
    let mut in_quotes = |own: &str| write!(text, "\"{}\"", own.replace('"', "\"\""));
    match cell {
        DataRef::SharedString(own) => in_quotes(own),
        DataRef::String(own) | DataRef::DateTimeIso(own) | DataRef::DurationIso(own) => {
            in_quotes(own)
        }
        DataRef::Int(number) => write!(text, "{number}"),
        // A spreadsheet keeps 15 digits, and this spelling shows that the rest are lost.
        DataRef::Float(number) if number.abs() >= 1e16 => {
            write!(text, "{}", format!("{number:.14E}").replace('E', "E+"))
        }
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
