//! A log's cells in the columns of a schema.

use std::borrow::Cow;

use rayon::prelude::*;

use super::schema::{ColumnGroup, Schema};
use crate::data::attribute::{AttributeTable, Cell, Encoded, Projection, word_hashes};
use crate::data::feature::Features;
use crate::data::log::{Attribute, Labels, Log};
use crate::data::session::ItemGrade;
use crate::math::{Ids, hash};
use crate::rank::lists::ShownList;
use crate::rank::memory::Memory;
use crate::{Error, Result};

/// The words of an item's text that get weights of their own: its first so many. A query is matched
/// against all.
const LEARNT_WORDS: usize = 16;
/// A vector's components that are learnt from. They are scaled to about the size of a number's
/// level.
const COMPONENTS: usize = 32;
const COMPONENT_SCALE: f32 = 3.0;

/// Where a column's cell codes come from.
#[derive(Clone)]
enum CellSource<'a> {
    /// A cell a row.
    Log(&'a Labels),
    /// A code for each of the log's items or users.
    Table(Vec<u32>),
}

impl CellSource<'_> {
    fn of_item(&self, item: u32, row: u32) -> usize {
        match self {
            Self::Log(labels) => labels.codes()[row as usize] as usize,
            Self::Table(codes) => codes[item as usize] as usize,
        }
    }

    fn of_request(&self, list: &ShownList) -> usize {
        match self {
            Self::Log(labels) => list.context(labels) as usize,
            Self::Table(codes) => codes[list.user as usize] as usize,
        }
    }
}

/// One column of a log, read as the ranker reads it.
pub(in crate::rank) struct EncodedColumn<'a> {
    source: CellSource<'a>,
    labels: Cow<'a, Labels>,
    cells: Encoded,
    /// By code, where a query is to be matched.
    words: Option<Vec<Vec<u64>>>,
}

impl EncodedColumn<'_> {
    /// The cell of an item as `row` showed it.
    pub fn at(&self, item: u32, row: u32) -> &Cell {
        self.cells.get(self.source.of_item(item, row) as u32)
    }

    pub fn of_item(&self, item: &ItemGrade) -> &Cell {
        self.at(item.item, item.first_row)
    }

    pub fn of_request(&self, list: &ShownList) -> &Cell {
        self.cells.get(self.source.of_request(list) as u32)
    }

    pub fn has_words(&self) -> bool {
        self.words.is_some()
    }

    pub fn item_words(&self, item: &ItemGrade) -> &[u64] {
        self.words(self.source.of_item(item.item, item.first_row))
    }

    pub fn request_words(&self, list: &ShownList) -> &[u64] {
        self.words(self.source.of_request(list))
    }

    pub fn item_text(&self, item: &ItemGrade) -> &str {
        self.text(self.source.of_item(item.item, item.first_row))
    }

    pub fn request_text(&self, list: &ShownList) -> &str {
        self.text(self.source.of_request(list))
    }

    fn words(&self, code: usize) -> &[u64] {
        self.words.as_ref().and_then(|words| words.get(code)).map_or(&[], Vec::as_slice)
    }

    fn text(&self, code: usize) -> &str {
        if code < self.labels.ids().len() { self.labels.ids().text(code as u32) } else { "" }
    }
}

pub(in crate::rank) struct Embedded {
    /// The vector at length 1.
    pub direction: Vec<f32>,
    /// The weightiest first.
    pub components: Vec<f32>,
}

impl Embedded {
    fn new(mut vector: Vec<f32>, projection: &Projection) -> Self {
        let components = projection
            .components(&vector)
            .rev()
            .take(COMPONENTS)
            .map(|component| COMPONENT_SCALE * component)
            .collect();
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-20);
        vector.iter_mut().for_each(|value| *value /= length);
        Self { direction: vector, components }
    }
}

pub(in crate::rank) struct VectorColumn<'a> {
    /// Its number within its group.
    pub number: usize,
    pub projection: &'a Projection,
    source: CellSource<'a>,
    /// By code.
    vectors: Vec<Option<Embedded>>,
}

impl VectorColumn<'_> {
    pub fn at(&self, item: u32, row: u32) -> Option<&Embedded> {
        self.vectors.get(self.source.of_item(item, row))?.as_ref()
    }

    pub fn of_request(&self, list: &ShownList) -> Option<&Embedded> {
        self.vectors.get(self.source.of_request(list))?.as_ref()
    }
}

/// A log under a [`Schema`].
pub(in crate::rank) struct EncodedLog<'a> {
    pub log: &'a Log,
    pub schema: &'a Schema,
    pub item_columns: Vec<EncodedColumn<'a>>,
    pub request_columns: Vec<EncodedColumn<'a>>,
    pub item_vectors: Vec<VectorColumn<'a>>,
    pub request_vectors: Vec<VectorColumn<'a>>,
    /// The hash of each of the log's items.
    pub item_keys: Vec<u64>,
    /// One for each column with values that training never saw.
    pub notices: Vec<String>,
}

impl<'a> EncodedLog<'a> {
    pub fn new(
        log: &'a Log,
        schema: &'a Schema,
        features: &Features,
        memory: &Memory,
    ) -> Result<Self> {
        let item_keys: Vec<u64> = log.items.ids().iter().map(hash).collect();
        let mut item_columns = schema.item.read(
            "feature",
            &log.features,
            &features.items,
            log.items.ids(),
            Some(LEARNT_WORDS),
        )?;
        let mut request_columns =
            schema.request.read("context", &log.context, &features.users, log.users.ids(), None)?;
        let split = |column: &mut EncodedColumn| {
            let codes = (0..column.labels.ids().len() as u32).into_par_iter();
            column.words =
                Some(codes.map(|code| word_hashes(column.labels.ids().text(code))).collect());
        };
        if schema.queries().next().is_some() {
            schema.queries().for_each(|at| split(&mut request_columns[at]));
            let worded = item_columns.iter_mut().enumerate().filter(|&(at, _)| {
                !schema.item.vocabulary.is_numeric(at) && !schema.item.holds_vectors(at)
            });
            worded.for_each(|(_, column)| split(column));
        }
        let kept =
            |column: &str| item_keys.iter().map(|&item| memory.vectors.get(column, item)).collect();
        Ok(Self {
            log,
            schema,
            item_vectors: schema.item.vectors(&item_columns, kept)?,
            request_vectors: schema.request.vectors(&request_columns, |_| Vec::new())?,
            notices: schema
                .item
                .unseen(&item_columns)
                .chain(schema.request.unseen(&request_columns))
                .collect(),
            item_columns,
            request_columns,
            item_keys,
        })
    }

    pub fn user_key(&self, list: &ShownList) -> u64 {
        hash(self.log.users.ids().text(list.user))
    }

    /// When a list is shown. One without a time follows all that the model holds.
    pub fn moment(&self, list: &ShownList) -> i64 {
        if self.log.times.is_some() { list.time } else { i64::MAX }
    }
}

impl ColumnGroup {
    /// Of free text, only the first `words` make tokens.
    fn read<'a>(
        &self,
        role: &str,
        in_log: &'a [Attribute],
        table: &AttributeTable,
        ids: &Ids,
        words: Option<usize>,
    ) -> Result<Vec<EncodedColumn<'a>>> {
        let read = |(at, name): (usize, &str)| {
            let (source, labels) = if at >= self.in_log {
                let labels: Labels =
                    ids.iter().map(|id| table.cell(id, name).unwrap_or_default()).collect();
                (CellSource::Table(labels.codes().to_vec()), Cow::Owned(labels))
            } else if let Some(Attribute { values, .. }) =
                in_log.iter().find(|column| column.name == name)
            {
                (CellSource::Log(values), Cow::Borrowed(values))
            } else {
                return Err(Error::input(format!(
                    "the model was fitted with the {role} column {name:?}, which this log lacks; \
                     add it, with empty cells where it is not known"
                )));
            };
            let words = words.filter(|_| self.vocabulary.is_text(at));
            let texts = labels.ids().iter().map(|text| {
                words
                    .and_then(|words| text.match_indices(' ').nth(words - 1))
                    .map_or(text, |(end, _)| &text[..end])
            });
            Ok(EncodedColumn {
                cells: self.vocabulary.encode_texts(at, texts),
                source,
                labels,
                words: None,
            })
        };
        self.vocabulary.names().enumerate().map(read).collect()
    }

    fn holds_vectors(&self, column: usize) -> bool {
        self.projections.iter().any(|projection| projection.column == self.name(column))
    }

    /// `kept` gives each of the log's items' vectors in a column that only the ranker's memory has.
    fn vectors<'a>(
        &'a self,
        columns: &[EncodedColumn<'a>],
        kept: impl Fn(&str) -> Vec<Option<Vec<f32>>>,
    ) -> Result<Vec<VectorColumn<'a>>> {
        let column = |(projection, number): (&'a Projection, usize)| {
            let (source, vectors) =
                match self.vocabulary.column(&projection.column).map(|at| &columns[at]) {
                    Some(EncodedColumn { source, labels, .. }) => {
                        let row = |code: u32| {
                            format!(
                                "row {}",
                                1 + labels.codes().iter().position(|&own| own == code).unwrap_or(0)
                            )
                        };
                        let read = |code: u32| {
                            projection.read(labels.ids().text(code), || row(code)).map(Some)
                        };
                        (
                            source.clone(),
                            (0..labels.ids().len() as u32).map(read).collect::<Result<_>>()?,
                        )
                    }
                    None => {
                        let vectors = kept(&projection.column);
                        (CellSource::Table((0..vectors.len() as u32).collect()), vectors)
                    }
                };
            let vectors = vectors
                .into_par_iter()
                .map(|vector: Option<Vec<f32>>| Some(Embedded::new(vector?, projection)))
                .collect();
            Ok(VectorColumn { number, projection, source, vectors })
        };
        self.projections.iter().zip(columns.len()..).map(column).collect()
    }

    /// A notice for each column of the log with categories that training never saw. Free text has
    /// new words all the time.
    fn unseen(&self, columns: &[EncodedColumn]) -> impl Iterator<Item = String> {
        let plain = columns[..self.in_log.min(columns.len())]
            .iter()
            .enumerate()
            .filter(|&(at, _)| !self.vocabulary.is_text(at) && !self.holds_vectors(at));
        plain.filter_map(|(at, column)| {
            let mut unseen =
                (0..column.labels.ids().len()).filter(|&code| column.cells.get(code as u32).unseen);
            let (name, first, others) =
                (self.name(at), column.text(unseen.next()?), unseen.count());
            let more = if others > 0 { format!(" and {others} more") } else { String::new() };
            Some(format!(
                "{name}: the model never saw {first:?}{more}; lists are ranked without that value"
            ))
        })
    }
}
