//! The columns that a ranker was trained on, and a log's cells in them.

use serde::{Deserialize, Serialize};

use crate::data::attribute::{AttributeTable, Cell, Encoded, Vocabulary};
use crate::data::feature::AttributeTables;
use crate::data::log::{Attribute, Labels, Log};
use crate::data::session::ItemGrade;
use crate::math::{Ids, hash};
use crate::rank::lists::ShownList;
use crate::rank::position::position_feature;
use crate::{Error, Result};

/// A value seen once says nothing about another row.
const MIN_ROWS: u64 = 2;

/// Columns of the log, then the learnt columns of an attribute table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::rank) struct ColumnGroup {
    pub vocabulary: Vocabulary,
    in_log: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::rank) struct Schema {
    /// Features, then item attributes.
    pub item: ColumnGroup,
    /// Context, then user attributes.
    pub request: ColumnGroup,
    /// The item column that is the position, if that is an input rather than a bias.
    pub position_column: Option<usize>,
    /// The top position, as the log counts.
    pub first_position: f32,
    pub top_grade: f32,
}

impl Schema {
    pub fn learn(log: &Log, tables: AttributeTables) -> Self {
        let side = |columns: &[Attribute], table: Option<&AttributeTable>| {
            let all = columns.iter().chain(table.into_iter().flat_map(AttributeTable::learnt));
            ColumnGroup { vocabulary: Vocabulary::learn(all, MIN_ROWS), in_log: columns.len() }
        };
        let positions = log.positions.iter().flatten().copied().filter(|at| at.is_finite());
        let grades = log.grades.iter().flatten().copied();
        let request = side(&log.context, tables.users);
        Self {
            item: side(&log.features, tables.items),
            request: ColumnGroup { vocabulary: request.vocabulary.of_people(log), ..request },
            position_column: position_feature(log),
            first_position: positions.reduce(f32::min).unwrap_or(1.0),
            top_grade: grades.fold(f32::MIN_POSITIVE, f32::max),
        }
    }
}

enum CellSource<'a> {
    /// A cell a row.
    Log(&'a Labels),
    /// A cell for each of the log's items or users.
    Table(Labels),
}

/// One column of a log, read as the ranker reads it.
pub(in crate::rank) struct EncodedColumn<'a> {
    source: CellSource<'a>,
    cells: Encoded,
}

impl EncodedColumn<'_> {
    /// The cell of an item as `row` showed it.
    pub fn at(&self, item: u32, row: u32) -> &Cell {
        self.cells.get(match &self.source {
            CellSource::Log(labels) => labels.codes()[row as usize],
            CellSource::Table(labels) => labels.codes()[item as usize],
        })
    }

    pub fn of_item(&self, item: &ItemGrade) -> &Cell {
        self.at(item.item, item.first_row)
    }

    pub fn of_request(&self, list: &ShownList) -> &Cell {
        self.cells.get(match &self.source {
            CellSource::Log(labels) => list.context(labels),
            CellSource::Table(labels) => labels.codes()[list.user as usize],
        })
    }
}

/// A log under a [`Schema`].
pub(in crate::rank) struct EncodedLog<'a> {
    pub log: &'a Log,
    pub schema: &'a Schema,
    pub item_columns: Vec<EncodedColumn<'a>>,
    pub request_columns: Vec<EncodedColumn<'a>>,
    /// The hash of each of the log's items.
    pub item_keys: Vec<u64>,
    /// One for each column with values that training never saw.
    pub notices: Vec<String>,
}

impl<'a> EncodedLog<'a> {
    pub fn new(log: &'a Log, schema: &'a Schema, tables: AttributeTables) -> Result<Self> {
        let (items, users, mut notices) = (log.items.ids(), log.users.ids(), Vec::new());
        let item_columns =
            schema.item.read("feature", &log.features, tables.items, items, &mut notices)?;
        let request_columns =
            schema.request.read("context", &log.context, tables.users, users, &mut notices)?;
        let item_keys = items.iter().map(hash).collect();
        Ok(Self { log, schema, item_columns, request_columns, item_keys, notices })
    }

    pub fn user_key(&self, list: &ShownList) -> u64 {
        hash(self.log.users.ids().text(list.user))
    }
}

impl ColumnGroup {
    fn read<'a>(
        &self,
        role: &str,
        in_log: &'a [Attribute],
        table: Option<&AttributeTable>,
        ids: &Ids,
        notices: &mut Vec<String>,
    ) -> Result<Vec<EncodedColumn<'a>>> {
        let read = |(at, name): (usize, &str)| {
            if at >= self.in_log {
                let cell = |id| table.and_then(|table| table.cell(id, name)).unwrap_or_default();
                let labels: Labels = ids.iter().map(cell).collect();
                let cells = self.vocabulary.encode(at, &labels);
                return Ok(EncodedColumn { cells, source: CellSource::Table(labels) });
            }
            let Some(Attribute { values, .. }) = in_log.iter().find(|column| column.name == name)
            else {
                return Err(Error::input(format!(
                    "the model was fitted with the {role} column {name:?}, which this log lacks; \
                     add it, with empty cells where it is not known"
                )));
            };
            let cells = self.vocabulary.encode(at, values);
            let mut unseen = (0..values.ids().len() as u32).filter(|&code| cells.get(code).unseen);
            if let Some(first) = unseen.next() {
                let (first, others) = (values.ids().text(first), unseen.count());
                let more = if others > 0 { format!(" and {others} more") } else { String::new() };
                notices.push(format!(
                    "{name}: the model never saw {first:?}{more}; lists are ranked without that value"
                ));
            }
            Ok(EncodedColumn { cells, source: CellSource::Log(values) })
        };
        self.vocabulary.names().enumerate().map(read).collect()
    }
}
