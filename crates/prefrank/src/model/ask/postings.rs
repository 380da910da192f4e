//! The items that have each value of an attribute, so that a filter costs what it lets through.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::Result;
use crate::data::Entities;
use crate::data::attribute::{AttributeTable, quantity};
use crate::data::log::Labels;
use crate::math::{Csr, Ids, Item, made_once};

/// Numbers come before texts, and are equal however they are spelt. Text, such as a date, compares
/// letter by letter.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(super) enum Tag {
    Number(f64),
    Text(Box<str>),
}

impl Tag {
    pub fn of(text: &str) -> Self {
        // More digits than a float tells apart make a code.
        let number = quantity(text).filter(|number| number.abs() < 1e15);
        let truth = ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
        number.map_or_else(|| Self::Text(truth.unwrap_or(text).into()), Self::Number)
    }
}

pub(super) fn tags(cell: &str) -> impl Iterator<Item = Tag> {
    cell.split('|').map(str::trim).map(Tag::of)
}

/// Each column's postings, made when a request first needs them.
#[derive(Debug, Default)]
pub(crate) struct Lookups(OnceLock<Vec<OnceLock<Postings>>>);

impl Lookups {
    pub(super) fn postings(&self, entities: &Entities, column: &str) -> Result<&Postings> {
        let table = &entities.features.items;
        let columns = table.columns();
        let all = self.0.get_or_init(|| columns.iter().map(|_| OnceLock::new()).collect());
        let at = table.place(column)?;
        Ok(made_once(&all[at], || Postings::new(table, &columns[at].values, &entities.items)))
    }
}

#[derive(Debug)]
pub(super) struct Postings {
    /// Distinct and rising.
    tags: Vec<Tag>,
    /// Beside `tags`.
    items: Csr<Item>,
}

impl Postings {
    /// `cells` are a column of `table`.
    pub fn new(table: &AttributeTable, cells: &Labels, catalogue: &Ids) -> Self {
        let of_cell = |code: u32| tags(cells.ids().text(code)).map(move |tag| (tag, code));
        let codes = (0..cells.ids().len() as u32).into_par_iter();
        let mut held: Vec<(Tag, u32)> = codes.flat_map_iter(of_cell).collect();
        held.par_sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));

        // A table of the whole catalogue is numbered as the catalogue is.
        let aligned = **table.ids() == *catalogue;
        let cell = |item: u32| {
            let row = if aligned { item } else { table.ids().code(catalogue.text(item))? };
            let code = cells.codes()[row as usize];
            (code != Labels::MISSING).then_some((code as usize, Item(item)))
        };
        let filled: Vec<_> = (0..catalogue.len() as u32).filter_map(cell).collect();
        let by_cell = Csr::group(cells.ids().len(), filled.into_iter());

        let runs = held.chunk_by(|a, b| a.0 == b.0);
        let items = runs.clone().map(|run| run.iter().flat_map(|it| by_cell.row(it.1 as usize)));
        Self {
            items: items.map(Iterator::copied).collect(),
            tags: runs.map(|run| run[0].0.clone()).collect(),
        }
    }

    /// The place of `tag`; if no item has it, the empty range where it would be.
    pub fn level_with(&self, tag: &Tag) -> Range<usize> {
        self.tags.partition_point(|it| it < tag)..self.tags.partition_point(|it| it <= tag)
    }

    /// The places of the numbers if there are any, and else of the texts. `None` if `tag` is of the
    /// other kind.
    pub fn comparable_with(&self, tag: &Tag) -> Option<Range<usize>> {
        let numbers = self.tags.partition_point(|it| matches!(it, Tag::Number(_)));
        let fits = self.tags.is_empty() || (numbers > 0) == matches!(tag, Tag::Number(_));
        fits.then_some(0..if numbers > 0 { numbers } else { self.tags.len() })
    }

    /// The items that have the tags at `places`.
    pub fn items(&self, places: Range<usize>) -> impl Iterator<Item = Item> {
        let bounds = self.items.bounds();
        let span = bounds[places.start] as usize..bounds[places.end] as usize;
        self.items.values()[span].iter().copied()
    }
}
