use serde::{Deserialize, Serialize};

use super::Subject;
use crate::Result;
use crate::math::{Table, rows};
use crate::preference::recent;
use crate::store::{Reader, Writer};

/// Scores an item by its bias, plus its vector times the subject's query.
#[derive(Debug)]
pub(crate) struct Factors {
    pub form: Form,
    /// With one, a query sums the history's latest items, and not the user's own row.
    pub decay: Option<f32>,
    /// What queries are summed from: a row a user, or with `decay` a row an item.
    pub queries: Table,
    /// If attributes were learnt from, the rows of user attributes and context, which may be none.
    pub subjects: Option<Table>,
    pub items: Table,
    pub bias: Vec<f32>,
}

/// What the vectors were fitted to mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    /// Differences of scores are log odds.
    Dot,
    /// Item vectors have length 1 and queries length `scale`.
    Cosine { scale: f32 },
    /// Scores estimate 1 for a positive and 0 for the rest.
    LeastSquares { reg: f32, confidence: f32 },
}

impl Factors {
    /// Plain matrix factorisation.
    pub fn of_users(form: Form, users: Table, items: Table, bias: Vec<f32>) -> Self {
        Self { form, decay: None, queries: users, subjects: None, items, bias }
    }

    pub fn width(&self) -> usize {
        self.items.width()
    }

    /// Whether attributes were learnt from, so that an item without events may have a vector.
    pub fn is_described(&self) -> bool {
        self.subjects.is_some()
    }

    /// The subject's vector, padded as the tables' rows are.
    pub fn query(&self, subject: &Subject) -> Vec<f32> {
        let mut query = vec![0.0; self.items.stride()];
        match (self.decay, subject.user) {
            (Some(decay), _) => {
                for (item, weight) in recent(&subject.history.in_order(), decay) {
                    rows::add_scaled(&mut query, weight, self.queries.row(item.at()));
                }
            }
            (None, Some(user)) => query.copy_from_slice(self.queries.row(user.at())),
            (None, None) => {}
        }
        if let Some(table) = &self.subjects {
            for term in subject.attributes.iter().chain(subject.context) {
                rows::add_scaled(&mut query, term.weight, table.row(term.row as usize));
            }
        }
        if let Form::Cosine { scale } = self.form {
            rows::normalize(&mut query);
            rows::scale(&mut query, scale);
        }
        query
    }

    pub fn copy(&self) -> Result<Self> {
        let whole = |table: &Table| table.narrowed(0..table.len(), table.width());
        Ok(Self {
            queries: whole(&self.queries)?,
            subjects: self.subjects.as_ref().map(whole).transpose()?,
            items: whole(&self.items)?,
            bias: self.bias.clone(),
            ..*self
        })
    }

    pub(super) fn values(&self) -> [&[f32]; 3] {
        [self.queries.values(), self.items.values(), &self.bias]
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.value(&format!("{name}.form"), &self.form);
        out.value(&format!("{name}.decay"), &self.decay);
        out.table(&format!("{name}.queries"), &self.queries);
        self.subjects.iter().for_each(|table| out.table(&format!("{name}.subjects"), table));
        out.table(&format!("{name}.items"), &self.items);
        out.array(&format!("{name}.bias"), &self.bias);
    }

    pub(super) fn read(file: &mut Reader, name: &str, sizes: super::Sizes) -> Result<Self> {
        let decay: Option<f32> = file.value(&format!("{name}.decay"))?;
        let subjects = format!("{name}.subjects");
        let factors = Self {
            form: file.value(&format!("{name}.form"))?,
            decay,
            queries: file.table(
                &format!("{name}.queries"),
                if decay.is_some() { sizes.items } else { sizes.users },
            )?,
            subjects: file
                .has(&subjects)
                .then(|| file.table(&subjects, sizes.subject_rows))
                .transpose()?,
            items: file.table(&format!("{name}.items"), sizes.items)?,
            bias: file.array_of(&format!("{name}.bias"), sizes.items)?,
        };
        let alike = factors
            .subjects
            .iter()
            .chain([&factors.queries])
            .all(|table| table.width() == factors.width());
        Reader::ensure(alike, name).map(|()| factors)
    }
}
