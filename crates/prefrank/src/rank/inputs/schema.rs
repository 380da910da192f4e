//! The columns that a ranker was trained on.

use serde::{Deserialize, Serialize};

use crate::data::attribute::{AttributeTable, Projection, Vocabulary};
use crate::data::feature::Features;
use crate::data::interactions::SECOND;
use crate::data::log::{Attribute, Log};
use crate::rank::lists::{UserLog, all_lists, first_position};
use crate::rank::position::position_feature;
use crate::settings::monotone;
use crate::{Error, Result, message};

/// A value seen once says nothing about another row.
const MIN_ROWS: u64 = 2;
/// So that the shortest half-life is a list at least.
const LEAST_PACE: f32 = 32.0;
/// An item with fewer showings is rare. On hotel searches, where the usual one has 4, recent counts
/// were noise that cost 0.4% of MRR.
const RARE: usize = 20;

/// Columns of the log, then the learnt columns of an attribute table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::rank) struct ColumnGroup {
    pub vocabulary: Vocabulary,
    pub in_log: usize,
    /// For those of the columns that hold vectors, and then for the item table's, which only the
    /// ranker's memory keeps.
    #[serde(default)]
    pub projections: Vec<Projection>,
}

/// How busy the training log was.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::rank) struct Traffic {
    /// Lists a horizon.
    pub pace: f32,
    /// Likings a shown item.
    pub like_rate: f32,
    /// Whether most showings are of items too rare for more than their totals to tell anything.
    pub is_sparse: bool,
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
    /// Absent where lists came at too few different times to have a past.
    pub traffic: Option<Traffic>,
    /// Item columns that the score follows in one direction: 1 for up, or -1.
    #[serde(default)]
    pub monotone: Vec<(usize, f32)>,
}

impl Schema {
    /// Its traffic is yet to be filled in.
    pub fn learn(log: &Log, features: &Features, constraints: &[String]) -> Result<Self> {
        let grades = log.grades.iter().flatten().copied();
        let (mut item, request) = (
            ColumnGroup::learn(&log.features, &features.items)?,
            ColumnGroup::learn(&log.context, &features.users)?,
        );
        item.projections.extend_from_slice(features.projections());
        let mut schema = Self {
            item,
            request: ColumnGroup { vocabulary: request.vocabulary.of_people(log), ..request },
            position_column: position_feature(log),
            first_position: first_position(log).unwrap_or(1.0),
            top_grade: grades.fold(f32::MIN_POSITIVE, f32::max),
            traffic: None,
            monotone: Vec::new(),
        };
        constraints.iter().try_for_each(|constraint| schema.constrain(constraint))?;
        Ok(schema)
    }

    /// Whether every column that it names by number is there.
    pub fn is_whole(&self) -> bool {
        let columns = |group: &ColumnGroup| group.vocabulary.names().len();
        let constrained = self.monotone.iter().map(|constraint| constraint.0);
        [&self.item, &self.request].into_iter().all(|group| group.in_log <= columns(group))
            && constrained.chain(self.position_column).all(|at| at < columns(&self.item))
    }

    fn constrain(&mut self, constraint: &str) -> Result<()> {
        let (name, direction) = monotone::parse(constraint)?;
        let vocabulary = &self.item.vocabulary;
        let numeric = || {
            (0..vocabulary.names().len())
                .filter(|&at| vocabulary.is_numeric(at) && Some(at) != self.position_column)
        };
        let letters =
            |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let named: Vec<usize> =
            numeric().filter(|&at| letters(self.item.name(at)) == letters(name)).collect();
        if named.is_empty() {
            let known = numeric().map(|at| self.item.name(at)).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            return Err(Error::Usage(message!(
                [monotone],
                " takes a column of numbers from ",
                [features],
                " or ",
                [items],
                ", and {name:?} is none; they are: {known}"
            )));
        }
        if self.direction(named[0]) != 0.0 {
            return Err(Error::Usage(message!([monotone], " names {name:?} twice")));
        }
        self.monotone.extend(named.into_iter().map(|column| (column, direction)));
        Ok(())
    }

    /// 1 or -1 for an item column that is constrained, and otherwise 0.
    pub fn direction(&self, column: usize) -> f32 {
        self.monotone
            .iter()
            .find(|constraint| constraint.0 == column)
            .map_or(0.0, |constraint| constraint.1)
    }

    /// Whether the places that items were shown at are inputs.
    pub fn reads_positions(&self) -> bool {
        self.position_column.is_some()
    }

    /// Whether the score of `recommend` is an input. It learns from the item table without
    /// constraints.
    pub fn reads_first_stage(&self) -> bool {
        self.monotone.iter().all(|&(column, _)| column < self.item.in_log)
    }

    /// The request columns that are free text.
    pub fn queries(&self) -> impl Iterator<Item = usize> {
        (0..self.request.in_log).filter(|&at| self.request.vocabulary.is_text(at))
    }
}

impl ColumnGroup {
    fn learn(in_log: &[Attribute], table: &AttributeTable) -> Result<Self> {
        let projections = in_log
            .iter()
            .chain(table.learnt())
            .filter_map(|column| Projection::learn(column).transpose());
        Ok(Self {
            vocabulary: Vocabulary::learn(in_log, table.learnt(), MIN_ROWS),
            in_log: in_log.len(),
            projections: projections.collect::<Result<_>>()?,
        })
    }

    /// The name of a column. Those of the projections are numbered after the vocabulary's.
    pub fn name(&self, column: usize) -> &str {
        self.vocabulary
            .names()
            .chain(self.projections.iter().map(|projection| &*projection.column))
            .nth(column)
            .unwrap_or_default()
    }
}

impl Traffic {
    /// `horizon` is in seconds, and `times` are those of all lists, in order.
    pub fn of(log: &Log, user_logs: &[UserLog], times: &[i64], horizon: u64) -> Self {
        let mut showings = vec![0; log.items.ids().len()];
        all_lists(user_logs)
            .flat_map(|list| &list.items)
            .for_each(|item| showings[item.item as usize] += 1);
        let (shown, rare) = (
            showings.iter().sum::<usize>(),
            showings.iter().filter(|&&count| count < RARE).sum::<usize>(),
        );
        let liked = (0..log.len()).filter(|&row| log.is_positive(row)).count();
        // The middle nine tenths, which no straggler stretches.
        let span = times[times.len() - 1 - times.len() / 20]
            .abs_diff(times[times.len() / 20])
            .max(1) as f32
            / SECOND as f32;
        Self {
            pace: (0.9 * times.len() as f32 * horizon as f32 / span).max(LEAST_PACE),
            like_rate: liked as f32 / shown as f32,
            is_sparse: 2 * rare > shown,
        }
    }
}
