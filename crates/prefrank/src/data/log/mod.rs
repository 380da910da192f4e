//! The log: one row an event, held by column.
//!
//! Rows stay in the order given. Nothing that is learnt from a log depends on that order.

mod bookmark;
mod fingerprint;
mod guest;
mod keys;
mod labels;
mod roles;
mod span;

use rayon::prelude::*;

pub use crate::math::Ids;
pub use crate::settings::duration::parse_duration;
pub use bookmark::Bookmark;
pub use guest::{as_guest, guest_id};
pub(crate) use keys::{RowKey, counted_rows, keys_by_user};
pub use labels::Labels;
pub use roles::{Grades, Roles};
pub(crate) use span::{TimeSpan, year};

use crate::{Error, Result};

/// The most rows that a log may have.
pub const MAX_ROWS: usize = 4_000_000_000;

/// A named column of categories, `a|b` tags or numbers. Numbers are spelt as Rust parses them.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The column's name.
    pub name: String,
    /// The cells.
    pub values: Labels,
}

/// The columns of a log, all of one length. Only `users` and `items` are required.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// Who acted.
    pub users: Labels,
    /// What they acted on, or were shown.
    pub items: Labels,
    /// Microseconds since 1970, UTC.
    pub times: Option<Vec<i64>>,
    /// Above 0 is a positive, 0 is shown and passed over, below 0 is a dislike. Absent, all are 1.
    pub grades: Option<Vec<f32>>,
    /// Whether a row of grade 0 was acted on too, as a low rating is.
    pub rated: bool,
    /// Whether such a row is a lower stage of a funnel, and so, unlike a low rating, undoes no
    /// liking.
    pub staged: bool,
    /// How many units each row is of; below 0 is a return. NaN, as for a view, is a row that
    /// bought nothing that a return could take back.
    pub quantities: Option<Vec<f32>>,
    /// A hash of each row's own id, or 0 where it has none. Rows with one id are one event.
    pub event_ids: Option<Vec<u64>>,
    /// How much each row counts. A row of weight 0 or less is never a positive.
    pub weights: Option<Vec<f32>>,
    /// The session of each row.
    pub sessions: Option<Labels>,
    /// The result list that each row belongs to.
    pub lists: Option<Labels>,
    /// The place in that list; NaN where there is none.
    pub positions: Option<Vec<f32>>,
    /// The chance that each row was exposed; NaN where it is not known.
    pub propensities: Option<Vec<f32>>,
    /// The chance that the policy put each row's item at its position; NaN where it is not known.
    pub slot_probabilities: Option<Vec<f32>>,
    /// Columns of the request, such as party size or device.
    pub context: Vec<Attribute>,
    /// Columns of the shown item, such as its price that night.
    pub features: Vec<Attribute>,
    /// Columns that tell one journey from another, such as city and dates.
    pub intent: Vec<Attribute>,
    /// How the table was read.
    pub roles: Roles,
    /// Which events of an event store these are, if it was read from one.
    pub bookmark: Option<Bookmark>,
}

/// Checked [`Columns`], which it dereferences to.
#[derive(Clone, Debug, PartialEq)]
pub struct Log(Columns);

impl Log {
    /// Checks that the columns have one length, that every row has a user and an item, and that
    /// grades and weights are finite.
    pub fn new(columns: Columns) -> Result<Self> {
        let Columns { users, items, times, grades, weights, positions, propensities, .. } =
            &columns;
        let rows = users.codes().len();
        if rows > MAX_ROWS {
            return Err(Error::input(format!("the log has {rows} rows; the limit is {MAX_ROWS}")));
        }
        let attributes = [&columns.context, &columns.features, &columns.intent].into_iter();
        let labels = attributes.flatten().map(|attribute| &attribute.values);
        let labels = labels.chain([items]).chain(&columns.sessions).chain(&columns.lists);
        let numbers = [
            grades,
            weights,
            positions,
            propensities,
            &columns.slot_probabilities,
            &columns.quantities,
        ]
        .into_iter()
        .flatten();
        let lengths = labels.map(|labels| labels.codes().len()).chain(numbers.map(Vec::len));
        if lengths
            .chain(times.iter().map(Vec::len))
            .chain(columns.event_ids.iter().map(Vec::len))
            .any(|length| length != rows)
        {
            return Err(Error::input("the log's columns differ in length"));
        }
        for (role, labels) in [("user", users), ("item", items)] {
            if labels.codes().contains(&Labels::MISSING) {
                return Err(Error::input(format!("a row of the log has no {role}")));
            }
        }
        for (role, column) in [("grade", grades), ("weight", weights)] {
            if let Some(row) = column.iter().flatten().position(|value| !value.is_finite()) {
                let row = row + 1;
                return Err(Error::input(format!(
                    "the {role} of row {row} is not a finite number"
                )));
            }
        }
        Ok(Self(columns))
    }

    /// A log in which each `(user, item)` pair is one positive event.
    pub fn from_pairs<U: AsRef<str>, I: AsRef<str>>(
        pairs: impl IntoIterator<Item = (U, I)>,
    ) -> Result<Self> {
        let (users, items): (Vec<U>, Vec<I>) = pairs.into_iter().unzip();
        let (users, items) = (users.into_iter().collect(), items.into_iter().collect());
        Self::new(Columns { users, items, ..Columns::default() })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.users.codes().len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The grade of a row.
    pub fn grade(&self, row: usize) -> f32 {
        self.grades.as_ref().map_or(1.0, |grades| grades[row])
    }

    /// The weight of a row.
    pub fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The units of a row.
    pub fn quantity(&self, row: usize) -> f32 {
        self.quantities
            .as_ref()
            .map(|units| units[row])
            .filter(|units| !units.is_nan())
            .unwrap_or(1.0)
    }

    /// The slot probability of a row, if it has one.
    pub fn slot_probability(&self, row: usize) -> Option<f32> {
        self.slot_probabilities.as_ref().map(|chances| chances[row]).filter(|&chance| chance > 0.0)
    }

    /// The time of a row; without a time column all rows are simultaneous.
    pub fn time(&self, row: usize) -> i64 {
        self.times.as_ref().map_or(0, |times| times[row])
    }

    /// Whether a row shows a liking.
    pub fn is_positive(&self, row: usize) -> bool {
        self.grade(row) > 0.0 && self.weight(row) > 0.0 && self.quantity(row) > 0.0
    }

    /// Whether a row is a dislike or a low rating.
    pub(crate) fn is_dislike(&self, row: usize) -> bool {
        self.grade(row) < 0.0 || (self.grade(row) == 0.0 && self.rated && !self.staged)
    }

    /// Whether the user did something in a row, rather than being shown the item.
    pub fn is_action(&self, row: usize) -> bool {
        self.rated || self.grade(row) != 0.0
    }

    /// The log of the given rows, in that order, as if no other row had been read.
    pub fn select(&self, rows: &[u32]) -> Self {
        let numbers = |column: &Option<Vec<f32>>| column.as_ref().map(|column| pick(column, rows));
        let attributes = |columns: &[Attribute]| {
            let select = |Attribute { name, values }: &Attribute| Attribute {
                name: name.clone(),
                values: values.select(rows),
            };
            columns.iter().map(select).collect()
        };
        Self(Columns {
            users: self.users.select(rows),
            items: self.items.select(rows),
            times: self.times.as_ref().map(|times| pick(times, rows)),
            grades: numbers(&self.grades),
            rated: self.rated,
            staged: self.staged,
            quantities: numbers(&self.quantities),
            event_ids: self.event_ids.as_ref().map(|ids| pick(ids, rows)),
            weights: numbers(&self.weights),
            sessions: self.sessions.as_ref().map(|sessions| sessions.select(rows)),
            lists: self.lists.as_ref().map(|lists| lists.select(rows)),
            positions: numbers(&self.positions),
            propensities: numbers(&self.propensities),
            slot_probabilities: numbers(&self.slot_probabilities),
            context: attributes(&self.context),
            features: attributes(&self.features),
            intent: attributes(&self.intent),
            roles: self.roles.clone(),
            bookmark: None,
        })
    }

    /// Gives the columns back, to change them and make a new log.
    pub fn into_columns(self) -> Columns {
        self.0
    }
}

impl std::ops::Deref for Log {
    type Target = Columns;

    fn deref(&self) -> &Columns {
        &self.0
    }
}

fn pick<T: Copy + Send + Sync>(column: &[T], rows: &[u32]) -> Vec<T> {
    rows.par_iter().map(|&row| column[row as usize]).collect()
}
