//! Files of ids.

use std::path::Path;

use prefrank::log::Ids;
use prefrank::{Model, Result, Silent};

use super::Key;
use crate::cell::id::{as_known, damage};
use crate::cell::is_blank;
use crate::names::{columns_are, find};
use crate::source::files::Input;
use crate::source::{Batch, Table};
use crate::{Dialect, clean_id};

/// The unit separator. No id holds it, so it leaves each line whole.
const NO_DELIMITER: &str = "\u{1f}";

/// Reads a model's user or item ids: one a line, or the id column of a table in any format.
#[derive(Clone, Debug)]
pub struct IdReader<'a> {
    key: Key,
    /// They tell a header from an id, and a row of cells from an id that holds a comma.
    known: &'a Ids,
    encoding: Option<&'a str>,
}

impl<'a> IdReader<'a> {
    /// A reader of `model`'s items. `encoding` is as in [`Dialect`].
    pub fn items(model: &'a Model, encoding: Option<&'a str>) -> Self {
        Self { key: Key::items(model.roles()), known: model.items(), encoding }
    }

    /// A reader of its users.
    pub fn users(model: &'a Model, encoding: Option<&'a str>) -> Self {
        Self { key: Key::users(model.roles()), known: model.users(), encoding }
    }

    /// Reads a file, or `-`. Empty lines are passed over.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let input = Input::at(path.as_ref()).repeatable()?;
        let dialect = Dialect { encoding: self.encoding.map(String::from), ..Dialect::default() };
        let lines = match self.lines(&input, &dialect).transpose() {
            Some(Ok(lines)) if lines.iter().any(|id| self.knows(id)) => return Ok(lines),
            lines => lines,
        };
        let is_key = |name: &String| self.key.rank(name).is_some();
        let table = input.open(&dialect, &|names| usize::from(names.iter().any(is_key)));
        // Where only spaces split a line, or nothing does, it is one id.
        let has_columns = |Table { head, .. }: &Table| {
            let telling = head.names.iter().any(|name| is_key(name) || self.knows(name));
            telling && head.names.len() > 1 && head.delimiter != Some(b' ')
        };
        match (table, lines) {
            (Ok(Some(table)), Some(_)) if has_columns(&table) => self.column(table),
            (_, Some(lines)) => lines,
            (table, None) => table?.map_or(Ok(Vec::new()), |table| self.column(table)),
        }
    }

    fn knows(&self, id: &str) -> bool {
        self.known.code(id).is_some()
    }

    /// The lines, less a header and what is above it. `None` if the format has several columns.
    fn lines(&self, input: &Input, dialect: &Dialect) -> Result<Option<Vec<String>>> {
        let whole =
            Dialect { delimiter: Some(NO_DELIMITER.into()), no_header: true, ..dialect.clone() };
        let Some(table) = input.open(&whole, &|_| 0)? else { return Ok(Some(Vec::new())) };
        // A list need not stand in a sheet's first column.
        let Some(last) = table.head.names.len().checked_sub(1) else { return Ok(None) };
        let is_alone = |table: Table| table.head.names.iter().take(last).all(String::is_empty);
        if last > 0
            && !(table.head.is_sheet() && input.open(dialect, &|_| 0)?.is_some_and(is_alone))
        {
            return Ok(None);
        }
        let mut ids = cells(table, last, self.known)?;
        let mut strangers = ids.iter().take(20).take_while(|id| !self.knows(id));
        let header = strangers.position(|id| self.key.is_named(id) || self.key.rank(id) == Some(0));
        ids.drain(..header.map_or(0, |at| at + 1));
        Ok(Some(ids))
    }

    fn column(&self, table: Table) -> Result<Vec<String>> {
        let (head, role) = (&table.head, self.key.role.name());
        let names = self.key.columns(&head.names).unwrap_or_default();
        let is_sure = |name: &&String| {
            self.key.rank(name).is_some() || (names.len() == 1 && head.delimiter.is_none())
        };
        let Some(name) = names.first().filter(is_sure) else {
            let columns = columns_are(&head.names);
            return Err(head.origin.error(format!(
                "found no {role} column: {columns}; name one {role}_id, or give one id a line"
            )));
        };
        let column = find(&head.names, name).map_err(|problem| head.origin.error(problem))?;
        cells(table, column, self.known)
    }
}

/// The ids in a column.
fn cells(table: Table, column: usize, known: &Ids) -> Result<Vec<String>> {
    let work = |batch: &Batch| {
        let mut scratch = String::new();
        let cells = batch.ids(column, &mut scratch)?;
        // A model of format 1 may hold `#N/A`, which must be removable.
        let damaged = |(row, cell): (usize, &&str)| {
            Some((row, damage(cell).filter(|_| known.code(cell).is_none())?))
        };
        if let Some((row, problem)) = cells.iter().enumerate().find_map(damaged) {
            return Err(batch.head.origin.line_error(batch.lines.line(row), problem));
        }
        let filled = cells.into_iter().filter(|cell| !is_blank(cell));
        Ok(filled
            .map(|cell| as_known(clean_id(cell), Some(known)).into_owned())
            .collect::<Vec<_>>())
    };
    let mut ids = Vec::new();
    table.scan(&[column], &Silent, &work, |more| {
        ids.extend(more);
        Ok(())
    })?;
    Ok(ids)
}
