//! Tables keyed by id, and files of ids.

use std::io::Read;
use std::path::Path;

use arrow_array::RecordBatchReader;
use prefrank::log::Attribute;
use prefrank::{AttributeTable, Error, Result, Silent};

use crate::cell::id::unguarded;
use crate::cell::number::Marks;
use crate::cell::{BadCell, Interner, is_blank, quoted, trim};
use crate::names::{Role, Usual, find, fold};
use crate::source::files::{self, Input};
use crate::source::{Batch, Lines, Table, decoded};
use crate::{Dialect, attribute_name, clean_id};

/// Reads a table of item or user attributes.
///
/// The ids are in the column named as in the log, or by a usual name, or else in the first named
/// one. The other columns are known by [`attribute_name`], and their order does not matter.
#[derive(Clone, Debug)]
pub struct AttributeReader {
    role: Role,
    key: Option<String>,
    learnt: Vec<String>,
    dialect: Dialect,
}

impl AttributeReader {
    /// A reader of item attributes, for a log that was read with `roles`.
    pub fn items(roles: &prefrank::log::Roles) -> Self {
        Self::new(Role::Item, &roles.item_col)
    }

    /// A reader of user attributes, likewise.
    pub fn users(roles: &prefrank::log::Roles) -> Self {
        Self::new(Role::User, &roles.user_col)
    }

    fn new(role: Role, key: &Option<String>) -> Self {
        let key = key.clone().filter(|name| name.parse::<usize>().is_err());
        Self { role, key, learnt: Vec::new(), dialect: Dialect::default() }
    }

    /// Limits learning to these columns, if any are given.
    pub fn learning_from(self, columns: &[String]) -> Self {
        Self { learnt: columns.to_vec(), ..self }
    }

    /// Takes the encoding and decimal mark of the log's dialect. The rest describes the log alone.
    pub fn dialect(self, dialect: &Dialect) -> Self {
        let Dialect { encoding, decimal, .. } = dialect.clone();
        Self { dialect: Dialect { encoding, decimal, ..Dialect::default() }, ..self }
    }

    /// Reads a file, or a folder of files with the same columns. Notices come with the table.
    pub fn read_file(&self, path: impl AsRef<Path>) -> Result<(AttributeTable, Vec<String>)> {
        // A bare `hotel` or `book` is as likely to be a cell as a name.
        let is_key = |name: &String| {
            let folded = fold(name);
            self.rank(name).is_some() && (folded.ends_with("id") || folded == self.role.name())
        };
        let recognise = |names: &[String]| usize::from(names.iter().any(is_key));
        let inputs = files::inputs(&[&path])?;
        let tables =
            inputs.iter().filter_map(|input| input.open(&self.dialect, &recognise).transpose());
        self.read(tables, &path.as_ref().display().to_string())
    }

    /// Reads Arrow record batches.
    pub fn read_arrow(
        &self,
        batches: impl RecordBatchReader + Send,
    ) -> Result<(AttributeTable, Vec<String>)> {
        self.read([Table::from_arrow(batches)].into_iter(), "the attribute table")
    }

    /// How likely the ids are under `name`: the lower, the likelier.
    fn rank(&self, name: &str) -> Option<usize> {
        match Usual::get().rank(self.role, name) {
            _ if self.key.as_deref().is_some_and(|key| fold(key) == fold(name)) => Some(0),
            Some(rank) if rank < 2 || fold(name).ends_with("id") => Some(rank + 1),
            _ if fold(name) == "id" => Some(10_000),
            rank => rank.map(|rank| 10_001 + rank),
        }
    }

    fn read<'t>(
        &self,
        tables: impl Iterator<Item = Result<Table<'t>>>,
        source: &str,
    ) -> Result<(AttributeTable, Vec<String>)> {
        let (mut names, mut interners, mut codes) =
            (Vec::new(), Vec::new(), Vec::<Vec<u32>>::new());
        let (mut spans, mut skipped) = (Vec::new(), 0);
        for table in tables {
            let table = table?;
            let head = table.head.clone();
            if spans.is_empty() {
                names = self
                    .columns(&head.names)
                    .ok_or_else(|| head.origin.error("it has no header"))?;
                interners = names.iter().map(|_| Interner::default()).collect();
                codes = vec![Vec::new(); names.len()];
            }
            let columns = names.iter().map(|name| find(&head.names, name));
            let columns =
                columns.collect::<Result<Vec<_>, _>>().map_err(|p| head.origin.error(p))?;
            let (first, mut lines) = (codes[0].len(), Lines::default());
            let work = |batch: &Batch| read_batch(batch, &columns, &interners);
            table.scan(&columns, &Silent, &work, |(new, its_lines, keyless)| {
                (codes[0].len() - first..)
                    .zip(its_lines)
                    .for_each(|(row, line)| lines.note(row, line));
                codes.iter_mut().zip(new).for_each(|(all, new)| all.extend(new));
                skipped += keyless;
                Ok(())
            })?;
            spans.push((first, head, lines));
        }
        if codes.first().is_none_or(Vec::is_empty) {
            return Err(Error::Input(format!("{source} has no rows with an id")));
        }

        let refuse = |name: &str, BadCell { row, problem }| {
            let (first, head, lines) = &spans[spans.partition_point(|span| span.0 <= row) - 1];
            head.origin.cell_error(lines.line(row - first), name, &problem)
        };
        let marks =
            Marks { given: self.dialect.decimal, semicolons: spans[0].1.delimiter == Some(b';') };
        let mut notices = vec![format!("{source}: {} = {}", self.role.name(), quoted(&names[0]))];
        if skipped > 0 {
            notices.push(format!("{source}: rows skipped for having no id, or totals: {skipped}"));
        }
        let columns = codes.into_iter().zip(interners);
        let mut columns = columns.map(|(codes, interner)| interner.finish(codes));
        let keys = columns.next().expect("the ids come first").ids();
        let keys = keys.map_err(|bad| refuse(&names[0], bad))?;
        let attributes = columns.zip(&names[1..]).map(|(column, name)| {
            let values =
                column.attribute(name, marks, &mut notices).map_err(|bad| refuse(name, bad))?;
            Ok(Attribute { name: attribute_name(name), values })
        });
        let table = AttributeTable::new(&keys, attributes.collect::<Result<_>>()?);
        let table = table.map_err(|error| Error::Input(format!("{source}: {error}")))?;
        let known =
            |name: &String| attribute_name(find(&names, name).map_or(name, |at| &names[at]));
        let learnt: Vec<String> = self.learnt.iter().map(known).collect();
        Ok((if learnt.is_empty() { table } else { table.learning_from(&learnt)? }, notices))
    }

    /// The name of the id column, then those of the attributes in a fixed order.
    fn columns(&self, header: &[String]) -> Option<Vec<String>> {
        // pandas gives these names to an index that had none.
        let is_index =
            |name: &str| name.starts_with("Unnamed: ") || name.starts_with("__index_level_");
        let named = header.iter().filter(|name| !fold(name).is_empty() && !is_index(name));
        let mut names: Vec<String> = named.cloned().collect();
        let key = (0..names.len()).min_by_key(|&at| self.rank(&names[at]).unwrap_or(usize::MAX))?;
        names.swap(0, key);
        names[1..].sort_by_cached_key(|name| attribute_name(name));
        Some(names)
    }
}

/// The codes and lines of the rows that have an id, and the count of those that lack one.
fn read_batch(
    batch: &Batch,
    columns: &[usize],
    interners: &[Interner],
) -> Result<(Vec<Vec<u32>>, Vec<u64>, usize)> {
    let mut scratch = String::new();
    let keys = batch.texts(columns[0], &mut scratch)?;
    let total = batch.total_row()?;
    let (kept, keyless): (Vec<usize>, Vec<usize>) =
        (0..keys.len()).partition(|&row| !is_blank(keys[row]) && Some(row) != total);
    let codes = columns.iter().zip(interners).map(|(&column, interner)| {
        let cells = batch.texts(column, &mut scratch)?;
        Ok(interner.codes(&kept.iter().map(|&row| cells[row]).collect::<Vec<_>>()))
    });
    let lines = kept.iter().map(|&row| batch.lines.line(row)).collect();
    let keyless = keyless.into_iter().filter(|&row| !batch.cells.is_blank(row)).count();
    Ok((codes.collect::<Result<_>>()?, lines, keyless))
}

/// Reads one id a line, from a file or `-`. Empty lines are passed over.
pub fn read_ids(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<Vec<String>> {
    let input = Input::at(path.as_ref());
    let mut text = String::new();
    decoded(input.unpacked()?.0, encoding)?.read_to_string(&mut text).map_err(|cause| {
        let cure = "if it is text that is not UTF-8, give --encoding";
        Error::Input(format!("{}: {cause}; {cure}", input.name))
    })?;
    let id = |line: &str| clean_id(unguarded(trim(&crate::source::unquoted(line)))).into_owned();
    Ok(text.split(['\n', '\r']).map(id).filter(|id| !id.is_empty()).collect())
}
