//! Tables of attributes.

use std::collections::BTreeSet;
use std::path::Path;

use arrow_array::RecordBatchReader;
use prefrank::log::{Attribute, Ids, Roles};
use prefrank::{AttributeTable, Error, Message, Result, Silent, message};

use super::Key;
use super::tidy::tidy;
use crate::cell::id::{all_digits, is_no_id};
use crate::cell::number::Marks;
use crate::cell::time::Format;
use crate::cell::{BadCell, Interner, listed, quoted};
use crate::names::{Usual, find};
use crate::source::files::Input;
use crate::source::{Batch, Lines, Table, files};
use crate::{Dialect, attribute_name, clean_id};

/// Reads a table of item or user attributes.
///
/// The ids are in the column named as in the log, or by a usual name, or else in the first named
/// one. The other columns are known by [`attribute_name`], and their order does not matter.
#[derive(Clone, Debug)]
pub struct AttributeReader<'a> {
    key: Key,
    described: Option<&'a Ids>,
    known: Option<&'a Ids>,
    learnt: Vec<String>,
    dialect: Dialect,
}

impl<'a> AttributeReader<'a> {
    /// A reader of item attributes, for a log that was read with `roles`.
    pub fn items(roles: &Roles) -> Self {
        Self::new(Key::items(roles))
    }

    /// A reader of user attributes, likewise.
    pub fn users(roles: &Roles) -> Self {
        Self::new(Key::users(roles))
    }

    fn new(key: Key) -> Self {
        Self { key, described: None, known: None, learnt: Vec::new(), dialect: Dialect::default() }
    }

    /// Refuses a table that has none of a log's `ids`.
    pub fn describing(self, ids: &'a Ids) -> Self {
        Self { described: Some(ids), ..self.knowing(ids) }
    }

    /// Spells ids as a model that has these does.
    pub fn knowing(self, ids: &'a Ids) -> Self {
        Self { known: Some(ids), ..self }
    }

    /// Limits learning to these columns, if any are given.
    pub fn learning_from(self, columns: &[String]) -> Self {
        Self { learnt: columns.to_vec(), ..self }
    }

    /// Takes the encoding, decimal mark and order of day and month from the log's dialect. The rest
    /// describes the log alone.
    pub fn dialect(self, dialect: &Dialect) -> Self {
        let Dialect { encoding, decimal, time_format, .. } = dialect.clone();
        Self { dialect: Dialect { encoding, decimal, time_format, ..Dialect::default() }, ..self }
    }

    /// Reads a file, or a folder of files with the same columns. Notices come with the table.
    pub fn read_file(&self, path: impl AsRef<Path>) -> Result<(AttributeTable, Vec<Message>)> {
        // A workbook may hold the log beside the table.
        let recognise = |names: &[String]| match names.iter().any(|name| self.key.is_named(name)) {
            true => 2 - usize::from(Usual::get().suggests_log(names)),
            false => 0,
        };
        let inputs = files::inputs(&[&path])?;
        let passed_over = files::passed_over(&inputs);
        let open = |input: Input| {
            let input = input.repeatable()?;
            let mut table = input.open(&self.dialect, &recognise)?;
            if table.as_mut().is_some_and(|table| self.lacks_header(table)) {
                return input
                    .open(&Dialect { no_header: true, ..self.dialect.clone() }, &recognise);
            }
            Ok(table)
        };
        let tables = inputs.into_iter().filter_map(|input| open(input).transpose());
        let (table, mut notices) = self.read(tables, &path.as_ref().display().to_string())?;
        notices.extend(passed_over);
        Ok((table, notices))
    }

    /// Whether the first row names no column of ids, and looks like the rows below it.
    fn lacks_header(&self, table: &mut Table) -> bool {
        let head = table.head.clone();
        let names = &head.names[..head.stored()];
        if head.delimiter.is_none()
            || head.is_sheet()
            || self.key.rank(&names[0]).is_some()
            || names.iter().any(|name| self.key.is_named(name))
        {
            return false;
        }
        let first = clean_id(&names[0]);
        let is_id = match all_digits(&first) {
            true => !head.is_counted(),
            false => self.known.is_some_and(|known| known.code(&first).is_some()),
        };
        let columns: Vec<usize> = (1..names.len()).collect();
        let recurs = |(name, cells): (&String, Vec<String>)| {
            !all_digits(name) && !name.is_empty() && cells.contains(name)
        };
        let mut repeats = || names[1..].iter().zip(table.sample(&columns)).any(recurs);
        is_id
            || head.long_delimiter.is_some()
            || (first.contains(|c: char| c.is_ascii_digit()) && repeats())
    }

    /// Reads Arrow record batches.
    pub fn read_arrow(
        &self,
        batches: impl RecordBatchReader + Send,
    ) -> Result<(AttributeTable, Vec<Message>)> {
        self.read([Table::from_arrow(batches)].into_iter(), "the attribute table")
    }

    fn read<'t>(
        &self,
        tables: impl Iterator<Item = Result<Table<'t>>>,
        source: &str,
    ) -> Result<(AttributeTable, Vec<Message>)> {
        let (mut names, mut interners, mut codes) =
            (Vec::new(), Vec::new(), Vec::<Vec<u32>>::new());
        let (mut spans, mut skipped) = (Vec::new(), 0);
        let mut nested = BTreeSet::new();
        for table in tables {
            let table = table?;
            let head = table.head.clone();
            if spans.is_empty() {
                let named = self.key.columns(&head.names);
                names = named.ok_or_else(|| head.origin.error("it has no header"))?;
                names[1..].sort_by_cached_key(|name| attribute_name(name));
                interners = names.iter().map(|_| Interner::default()).collect();
                codes = vec![Vec::new(); names.len()];
            }
            let columns = names.iter().map(|name| find(&head.names, name));
            let columns =
                columns.collect::<Result<Vec<_>, _>>().map_err(|p| head.origin.error(p))?;
            let (first, mut lines) = (codes[0].len(), Lines::default());
            let work = |batch: &Batch| read_batch(batch, &columns, &interners);
            table.scan(
                &columns,
                &Silent,
                &work,
                |Rows { codes: new, lines: its_lines, keyless, unreadable }| {
                    nested.extend(unreadable);
                    (codes[0].len() - first..)
                        .zip(its_lines)
                        .for_each(|(row, line)| lines.note(row, line));
                    codes.iter_mut().zip(new).for_each(|(all, new)| all.extend(new));
                    skipped += keyless;
                    Ok(())
                },
            )?;
            spans.push((first, head, lines));
        }
        if codes.first().is_none_or(Vec::is_empty) {
            return Err(Error::input(format!("{source} has no rows with an id")));
        }

        let refuse = |name: &str, BadCell { row, problem }| {
            let (first, head, lines) = &spans[spans.partition_point(|span| span.0 <= row) - 1];
            head.origin.cell_error(lines.line(row - first), name, &problem)
        };
        let marks =
            Marks { given: self.dialect.decimal, semicolons: spans[0].1.delimiter == Some(b';') };
        let mut notices =
            vec![message!("{source}: ", (self.key.role.name()), " = ", (quoted(&names[0])))];
        if spans[0].1.headerless {
            notices.push(message!(
                "{source} has no header, so its columns are known by their numbers"
            ));
        }
        if skipped > 0 {
            notices.push(message!("{source}: rows skipped for having no id, or totals: {skipped}"));
        }
        let columns = codes.into_iter().zip(interners);
        let mut columns = columns.map(|(codes, interner)| interner.finish(codes));
        let keys = columns.next().expect("the ids come first").ids(self.known);
        let keys = keys.map_err(|bad| refuse(&names[0], bad))?;
        self.check(keys.ids(), &names[0], spans[0].1.headerless, source)?;
        let order = Format::new(self.dialect.time_format.as_deref())?;
        if !nested.is_empty() {
            let left_out = listed(nested.iter().map(|&at| quoted(&names[at])));
            notices.push(message!(
                "{source}: not used, for holding no text, numbers or times: {left_out}"
            ));
        }
        let plain = (1..).zip(columns.zip(&names[1..])).filter(|(at, _)| !nested.contains(at));
        let attributes = plain.map(|(_, column)| column).map(|(column, name)| {
            let values =
                column.attribute(name, marks, &mut notices).map_err(|bad| refuse(name, bad))?;
            Ok(Attribute {
                name: attribute_name(name),
                values: tidy(name, values, &order, &mut notices),
            })
        });
        let table = AttributeTable::new(&keys, attributes.collect::<Result<_>>()?);
        let table =
            table.map_err(|error| Error::Input(message!("{source}: ", (error.message()))))?;
        let known =
            |name: &String| attribute_name(find(&names, name).map_or(name, |at| &names[at]));
        let learnt: Vec<String> = self.learnt.iter().map(known).collect();
        Ok((if learnt.is_empty() { table } else { table.learning_from(&learnt)? }, notices))
    }

    /// Refuses a table that cannot be about the log's ids.
    fn check(&self, keys: &Ids, name: &str, headerless: bool, source: &str) -> Result<()> {
        let (Some(known), role) = (self.described, self.key.role.name()) else { return Ok(()) };
        let is_data =
            !headerless && self.key.rank(name).is_none() && known.code(&clean_id(name)).is_some();
        let problem = if is_data {
            format!("its first row is the {role} {}; put a header above it", quoted(name))
        } else if keys.iter().any(|id| known.code(id).is_some()) {
            return Ok(());
        } else {
            let [own, logs] = [keys, known].map(|ids| listed(ids.iter().take(3).map(quoted)));
            format!(
                "no id in its column {} is in the log: it has {own}, and the log's {role}s are \
                 such as {logs}; spell them alike, or name the right column {role}_id",
                quoted(name)
            )
        };
        Err(Error::input(format!("{source}: {problem}")))
    }
}

/// Those of a batch's rows that have an id.
struct Rows {
    codes: Vec<Vec<u32>>,
    lines: Vec<u64>,
    /// How many others there were.
    keyless: usize,
    /// Which of the columns hold what is no cell, such as a list of objects.
    unreadable: Vec<usize>,
}

fn read_batch(batch: &Batch, columns: &[usize], interners: &[Interner]) -> Result<Rows> {
    let mut scratch = String::new();
    let keys = batch.ids(columns[0], &mut scratch)?;
    let total = batch.total_row()?;
    let (kept, keyless): (Vec<usize>, Vec<usize>) =
        (0..keys.len()).partition(|&row| !is_no_id(keys[row]) && Some(row) != total);
    let mut unreadable = Vec::new();
    let codes = columns.iter().zip(interners).enumerate().map(|(at, (&column, interner))| {
        let cells = batch.texts(column, &mut scratch).inspect_err(|_| unreadable.push(at)).ok();
        let cell = |&row: &usize| cells.as_ref().map_or("", |cells| cells[row]);
        interner.codes(&kept.iter().map(cell).collect::<Vec<_>>())
    });
    let codes = codes.collect::<Result<_>>()?;
    let lines = kept.iter().map(|&row| batch.lines.line(row)).collect();
    let keyless = keyless.into_iter().filter(|&row| !batch.cells.is_blank(row)).count();
    Ok(Rows { codes, lines, keyless, unreadable })
}
