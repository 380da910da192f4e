use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::kind::letters;
use crate::data::log::{Attribute, Labels};
use crate::math::Ids;
use crate::store::{Fingerprint, Reader, Writer};
use crate::{Error, Result};

/// Attributes of items or of users: one row an id.
///
/// Rows are numbered as [`Self::ids`] numbers them, whatever their order in the source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AttributeTable {
    ids: Arc<Ids>,
    columns: Vec<Attribute>,
    learnt: Vec<bool>,
}

impl AttributeTable {
    /// A table whose rows are named by `keys`, and whose columns are all learnt from. An id may
    /// repeat only if its rows are equal.
    pub fn new(keys: &Labels, columns: Vec<Attribute>) -> Result<Self> {
        for (at, Attribute { name, values }) in columns.iter().enumerate() {
            if values.codes().len() != keys.codes().len() {
                return Err(Error::input("the attribute table's columns differ in length"));
            }
            if columns[..at].iter().any(|earlier| earlier.name == *name) {
                return Err(Error::input(format!("the attribute table has two columns {name:?}")));
            }
        }
        let mut rows = vec![0; keys.ids().len()];
        for (row, &key) in (0..).zip(keys.codes()) {
            *rows.get_mut(key as usize).ok_or_else(|| {
                Error::input(format!("row {} of the attribute table has no id", row + 1))
            })? = row;
        }
        for Attribute { name, values } in &columns {
            let kept = |key: u32| values.codes()[rows[key as usize] as usize];
            let mut cells = keys.codes().iter().zip(values.codes());
            if let Some((&key, _)) = cells.find(|&(&key, &cell)| kept(key) != cell) {
                let id = keys.ids().text(key);
                return Err(Error::input(format!(
                    "the attribute table has rows for {id:?} that differ in {name:?}; keep one \
                     row an id"
                )));
            }
        }
        let in_order =
            |Attribute { name, values }| Attribute { name, values: values.select(&rows) };
        let learnt = vec![true; columns.len()];
        Ok(Self {
            ids: keys.ids().clone(),
            columns: columns.into_iter().map(in_order).collect(),
            learnt,
        })
    }

    /// Learns from the named columns alone. The others still serve filters and display.
    pub fn learning_from(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.learnt.fill(false);
        for name in names {
            let at = self.place(name.as_ref())?;
            self.learnt[at] = true;
        }
        Ok(self)
    }

    /// The ids; an id's number is its row.
    pub fn ids(&self) -> &Arc<Ids> {
        &self.ids
    }

    /// Every column.
    pub fn columns(&self) -> &[Attribute] {
        &self.columns
    }

    /// The columns that are learnt from.
    pub fn learnt(&self) -> impl Iterator<Item = &Attribute> + Clone {
        self.columns.iter().zip(&self.learnt).filter_map(|(column, &on)| on.then_some(column))
    }

    /// The column of that name, or an error that lists the columns there are.
    pub fn column(&self, name: &str) -> Result<&Attribute> {
        Ok(&self.columns[self.place(name)?])
    }

    /// The cell of `id` in `column`, unless the table lacks either or the cell is empty.
    pub fn cell(&self, id: &str, column: &str) -> Option<&str> {
        self.columns
            .iter()
            .find(|known| known.name == column)?
            .values
            .get(self.ids.code(id)? as usize)
    }

    /// The table without the columns that `unwanted` names.
    pub(crate) fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Self {
        let columns = self.columns.into_iter().zip(self.learnt);
        (self.columns, self.learnt) = columns.filter(|(column, _)| !unwanted(&column.name)).unzip();
        self
    }

    /// The table with the rows and cells of `newer` over its own, and without the `removed` ids. A
    /// column that only `newer` has is kept, but not learnt from.
    pub(crate) fn merged(&self, newer: &Self, removed: &[String]) -> Result<Self> {
        if newer.ids.is_empty() && removed.is_empty() {
            return Ok(self.clone());
        }
        let removed: HashSet<&str> = removed.iter().map(String::as_str).collect();
        let ids = self.ids.iter().chain(newer.ids.iter().filter(|id| self.ids.code(id).is_none()));
        let ids: Vec<&str> = ids.filter(|id| !removed.contains(id)).collect();
        let added = newer.columns.iter().filter(|column| self.column(&column.name).is_err());
        let columns = self.columns.iter().chain(added).map(|Attribute { name, .. }| {
            let renewed = newer.column(name).is_ok();
            let is_newer = |id: &str| renewed && newer.ids.code(id).is_some();
            let cell =
                |id: &&str| if is_newer(id) { newer } else { self }.cell(id, name).unwrap_or("");
            Attribute { name: name.clone(), values: ids.iter().map(cell).collect() }
        });
        let mut table = Self::new(&ids.iter().collect(), columns.collect())?;
        table.learnt.fill(false);
        table.learnt[..self.learnt.len()].copy_from_slice(&self.learnt);
        Ok(table)
    }

    /// The table without the rows of the ids that `unwanted` accepts.
    #[doc(hidden)]
    pub fn without_ids(&self, unwanted: impl Fn(&str) -> bool) -> Result<Self> {
        let removed = self.ids.iter().filter(|id| unwanted(id)).map(String::from);
        self.merged(&Self::default(), &Vec::from_iter(removed))
    }

    /// The table with these cells, each an id, a column and a value; one with no column only adds
    /// its row. Where it gains a row or a column, the cells that are not given are those of
    /// `under`.
    #[doc(hidden)]
    pub fn with_cells<'a>(
        &'a self,
        under: &Self,
        cells: impl Iterator<Item = (&'a str, &'a str, &'a str)>,
    ) -> Result<Self> {
        let own_name = |name| self.column(name).map_or(name, |column| &column.name);
        let cells: BTreeMap<_, _> =
            cells.map(|(id, name, value)| ((own_name(name), id), value)).collect();
        if cells.is_empty() {
            return Ok(self.clone());
        }
        let new_ids: BTreeSet<&str> = cells.keys().map(|key| key.1).collect();
        let ids: Vec<&str> = self
            .ids
            .iter()
            .chain(new_ids.into_iter().filter(|id| self.ids.code(id).is_none()))
            .collect();
        let new_names: BTreeSet<&str> = cells.keys().map(|key| key.0).collect();
        let new_names =
            new_names.into_iter().filter(|name| !name.is_empty() && self.column(name).is_err());
        let column = |name: &str| {
            let is_own = self.column(name).is_ok();
            let held = |id| {
                if is_own && self.ids.code(id).is_some() { self } else { under }.cell(id, name)
            };
            let cell = |id: &&'a str| {
                cells.get(&(name, *id)).copied().or_else(|| held(*id)).unwrap_or_default()
            };
            Attribute { name: name.into(), values: ids.iter().map(cell).collect() }
        };
        let names = self.columns.iter().map(|column| column.name.as_str()).chain(new_names);
        let mut table = Self::new(&ids.iter().collect(), names.map(column).collect())?;
        // Beside a choice of columns, a new one is not among them.
        table.learnt.fill(!self.learnt.contains(&false));
        table.learnt[..self.learnt.len()].copy_from_slice(&self.learnt);
        Ok(table)
    }

    /// The column that names the rows: one called `title` or `name`, or else one whose name ends so
    /// and whose cells mostly differ, as those of `director_name` do not; or else a description.
    pub fn title(&self) -> Option<&str> {
        let key = |column: &Attribute| {
            let ending = ["title", "name", "description"]
                .iter()
                .position(|end| column.name.ends_with(end))?;
            let (is_plain, distinct) =
                (["title", "name"].contains(&&*column.name), column.values.ids().len());
            (is_plain || 2 * distinct > self.ids.len()).then_some((
                !is_plain,
                ending == 2,
                Reverse(distinct),
                ending,
            ))
        };
        let named = self.columns.iter().filter_map(|column| Some((key(column)?, &*column.name)));
        named.min().map(|(_, name)| name)
    }

    /// The number of the column of that name.
    pub(crate) fn place(&self, name: &str) -> Result<usize> {
        // `Star Rating`, as the file spelt it, finds `star_rating`.
        let exact = self.columns.iter().position(|column| column.name == name);
        let alike =
            || self.columns.iter().position(|column| letters(&column.name) == letters(name));
        exact.or_else(alike).ok_or_else(|| {
            let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::usage(format!("there is no attribute {name:?}; the attributes are: {names}"))
        })
    }

    pub(crate) fn fingerprint(&self) -> u128 {
        let learnt: Vec<_> = self.learnt().map(|column| &column.name).collect();
        let mut fingerprint = Fingerprint::default();
        Attribute::add_all(&self.columns, fingerprint.ids(&self.ids).value(&learnt));
        fingerprint.finish()
    }

    pub(crate) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        let names = self.columns.iter().map(|column| &column.name);
        out.value(&format!("{name}.columns"), &names.zip(&self.learnt).collect::<Vec<_>>());
        out.ids(name, &self.ids);
        for (at, column) in self.columns.iter().enumerate() {
            out.ids(&format!("{name}.texts{at}"), column.values.ids());
            out.array(&format!("{name}.codes{at}"), column.values.codes());
        }
    }

    pub(crate) fn read(file: &mut Reader, name: &str) -> Result<Self> {
        let columns: Vec<(String, bool)> = file.value(&format!("{name}.columns"))?;
        let (ids, learnt) = (file.ids(name)?, columns.iter().map(|column| column.1).collect());
        let column = |(at, (title, _))| {
            let texts = file.ids(&format!("{name}.texts{at}"))?;
            let codes = file.array_of(&format!("{name}.codes{at}"), ids.len())?;
            let values = Labels::from_parts(texts, codes).ok_or_else(|| Reader::unfit(name))?;
            Ok(Attribute { name: title, values })
        };
        let columns = columns.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Self { ids: Arc::new(ids), columns, learnt })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[[&str; 3]]) -> Result<AttributeTable> {
        let cells = |at: usize| rows.iter().map(|row| row[at]).collect();
        let column = |name: &str, at| Attribute { name: name.into(), values: cells(at) };
        AttributeTable::new(&cells(0), vec![column("city", 1), column("stars", 2)])
    }

    #[test]
    fn row_order_and_equal_repeats_do_not_matter() {
        let (a, b) = (["a", "Paris", "3"], ["b", "", "5"]);
        let table_ab = table(&[a, b]).unwrap();
        assert_eq!(table_ab, table(&[b, a, b]).unwrap());
        assert_eq!(table_ab.cell("a", "city"), Some("Paris"));
        assert_eq!(table_ab.cell("b", "city"), None);
        assert_eq!(table_ab.cell("c", "city"), None);
    }

    #[test]
    fn rows_that_disagree_are_refused() {
        let error = table(&[["a", "Paris", "3"], ["a", "Paris", "4"]]).unwrap_err().to_string();
        assert!(error.contains("\"a\"") && error.contains("stars"), "{error}");
    }

    #[test]
    fn the_learnt_columns_survive_saving() {
        let all = table(&[["a", "Paris", "3"], ["b", "", "5"]]).unwrap();
        assert!(all.clone().learning_from(&["town"]).unwrap_err().to_string().contains("city"));
        let stars = all.learning_from(&["stars"]).unwrap();
        assert_eq!(stars.learnt().map(|column| &column.name).collect::<Vec<_>>(), ["stars"]);
        let (mut out, mut bytes) = (Writer::default(), Vec::new());
        stars.write(&mut out, "table");
        out.finish(&mut bytes).unwrap();
        let file = &mut Reader::new(&bytes[..], bytes.len() as u64).unwrap();
        assert_eq!(AttributeTable::read(file, "table").unwrap(), stars);
    }
}
