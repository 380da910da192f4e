//! The items that have each value of an attribute, so that a filter costs what it lets through.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::tag::{Tag, tags};
use crate::Result;
use crate::data::Entities;
use crate::data::attribute::AttributeTable;
use crate::data::log::Labels;
use crate::math::{Csr, Ids, Item, made_once};

/// A column with more values is free text or ids, and too long to scan for each request.
const MAX_SCANNED: usize = 10_000;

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
pub(crate) struct Postings {
    /// Distinct and rising.
    tags: Vec<Tag>,
    /// Beside `tags`.
    items: Csr<Item>,
}

impl Postings {
    /// `cells` are a column of `table`.
    pub fn new(table: &AttributeTable, cells: &Labels, catalogue: &Ids) -> Self {
        // A table of the whole catalogue is numbered as the catalogue is.
        let aligned = **table.ids() == *catalogue;
        let row =
            |item: u32| if aligned { Some(item) } else { table.ids().code(catalogue.text(item)) };
        Self::of_rows(
            cells,
            (0..catalogue.len() as u32).filter_map(|item| Some((Item(item), row(item)?))),
        )
    }

    /// Of these items, each with its row of `cells`.
    pub fn of_rows(cells: &Labels, rows: impl Iterator<Item = (Item, u32)>) -> Self {
        let of_cell = |code: u32| tags(cells.ids().text(code)).map(move |tag| (Tag::of(tag), code));
        let codes = (0..cells.ids().len() as u32).into_par_iter();
        let mut held: Vec<(Tag, u32)> = codes.flat_map_iter(of_cell).collect();
        held.par_sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        let cell = |(item, row): (Item, u32)| {
            let code = cells.codes()[row as usize];
            (code != Labels::MISSING).then_some((code as usize, item))
        };
        let filled: Vec<_> = rows.filter_map(cell).collect();
        let by_cell = Csr::group(cells.ids().len(), filled.into_iter());

        let runs = held.chunk_by(|a, b| a.0 == b.0);
        let items = runs.clone().map(|run| run.iter().flat_map(|it| by_cell.row(it.1 as usize)));
        Self {
            items: items.map(Iterator::copied).collect(),
            tags: runs.map(|run| run[0].0.clone()).collect(),
        }
    }

    /// The places of the tags that `text` spans; if no item has one, the empty range where they
    /// would be.
    pub fn level_with(&self, text: &str) -> Range<usize> {
        let [first, last] = Tag::span(text);
        self.tags.partition_point(|it| *it < first)..self.tags.partition_point(|it| *it <= last)
    }

    /// The places of the tags that mean `text`: its other spellings in a column of booleans, and
    /// in another letter case where no item has it as it is.
    pub fn equal_to(&self, text: &str) -> Vec<usize> {
        let places = |test: &dyn Fn(&Tag) -> bool| {
            (0..self.tags.len()).filter(|&at| test(&self.tags[at])).collect()
        };
        let (truth, exact) = (Tag::of(text).truth(), self.level_with(text));
        if truth.is_some() && self.tags.iter().all(|tag| tag.truth().is_some()) {
            places(&|tag| tag.truth() == truth)
        } else if exact.is_empty() && self.tags.len() <= MAX_SCANNED {
            let lower = text.to_lowercase();
            places(&|tag| tag.text().is_some_and(|own| own.to_lowercase() == lower))
        } else {
            exact.collect()
        }
    }

    /// The greatest text.
    pub fn last_text(&self) -> Option<&str> {
        self.tags.last()?.text()
    }

    /// The places of the numbers if there are any, and else of the texts. `None` if `tag` is of the
    /// other kind.
    pub(super) fn comparable_with(&self, tag: &Tag) -> Option<Range<usize>> {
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
