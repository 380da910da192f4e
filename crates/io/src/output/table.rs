//! Frames as aligned columns, for people.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::frame::{Frame, Values};

/// A longer cell pushes its row's later cells aside, rather than widening every row.
const MAX_PADDING: usize = 60;

/// `text` with what could steer a terminal, or reverse the text around it, spelt out.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    text.chars()
        .for_each(|c| if steers(c) { shown.extend(c.escape_debug()) } else { shown.push(c) });
    shown
}

fn number(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if value.fract() == 0.0 && value.abs() > 1.0 => format!("{value:.0}"),
        _ => format!("{value:.4}"),
    }
}

/// `widths` carries the columns' widths from frame to frame; it is empty before the header.
pub(super) fn write(out: &mut dyn Write, frame: &Frame, widths: &mut Vec<usize>) -> io::Result<()> {
    let header = widths.is_empty();
    let spell = |(name, values): &(Cow<str>, Values)| {
        let cells: Vec<String> = match values {
            Values::Text(cells) => cells.iter().map(|cell| printable(cell)).collect(),
            Values::Integer(cells) => cells.iter().map(i64::to_string).collect(),
            Values::Single(cells) => cells.iter().map(|&cell| number(cell.into())).collect(),
            Values::Double(cells) => cells.iter().map(|&cell| number(cell)).collect(),
        };
        header.then(|| printable(name)).into_iter().chain(cells).collect()
    };
    let columns: Vec<Vec<String>> = frame.columns.iter().map(spell).collect();
    widths.resize(columns.len(), 0);
    for (width, cells) in widths.iter_mut().zip(&columns) {
        *width = cells.iter().map(|cell| cell.width().min(MAX_PADDING)).fold(*width, usize::max);
    }
    for row in 0..frame.rows() + usize::from(header) {
        let mut line = String::new();
        for ((cells, width), (_, values)) in columns.iter().zip(&*widths).zip(&frame.columns) {
            let (cell, padding) =
                (&*cells[row], " ".repeat(width.saturating_sub(cells[row].width())));
            line.extend(match values {
                Values::Text(_) => [cell, &padding, "  "],
                _ => [&padding, cell, "  "],
            });
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
