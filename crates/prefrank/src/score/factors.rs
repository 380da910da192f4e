use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::fold_in::FoldIn;
use super::{Sizes, Subject};
use crate::Result;
use crate::data::interactions::{History, MAX_RECENT, recent};
use crate::math::{Gru, Pass, Table, User, made_once, rows};
use crate::store::{Reader, Writer};

/// Scores an item by its bias, plus its vector times the subject's query.
#[derive(Debug)]
pub(crate) struct Factors {
    pub form: Form,
    pub encoder: QueryEncoder,
    /// What queries are made from: a row a user, or a row an item, as `encoder` has it.
    pub queries: Table,
    pub items: Table,
    pub bias: Vec<f32>,
    /// The rows of attributes and context, if they were learnt from.
    pub described: Option<AttributeRows>,
    pub fold: OnceLock<FoldIn>,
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

/// How a history becomes a query.
#[derive(Clone, Debug)]
pub(crate) enum QueryEncoder {
    /// It was learnt into the user's row.
    User,
    /// Its latest items' rows are summed, each step back by `decay` less.
    Recent { decay: f32 },
    /// The unit runs over its latest items' rows.
    Recurrent(Gru),
}

#[derive(Debug)]
pub(crate) struct AttributeRows {
    /// For users' attributes and context.
    pub subjects: Table,
    /// For items' attributes, to make the vectors of items that come later. Under [`Form::Dot`]
    /// the last column is the bias.
    pub items: Table,
}

impl AttributeRows {
    pub fn copy(&self) -> Result<Self> {
        Ok(Self { subjects: self.subjects.copy()?, items: self.items.copy()? })
    }
}

impl Factors {
    /// Plain matrix factorisation.
    pub fn of_users(form: Form, users: Table, items: Table) -> Self {
        let bias = vec![0.0; items.len()];
        Self {
            form,
            encoder: QueryEncoder::User,
            queries: users,
            items,
            bias,
            described: None,
            fold: OnceLock::new(),
        }
    }

    pub fn width(&self) -> usize {
        self.items.width()
    }

    /// The subject's vector, padded as the tables' rows are.
    pub fn query(&self, subject: &Subject) -> Vec<f32> {
        let mut query = self.history_vector(subject);
        if let Some(AttributeRows { subjects, .. }) = &self.described {
            for term in subject.attributes.iter().chain(subject.context) {
                rows::add_scaled(&mut query, term.weight, subjects.row(term.row as usize));
            }
        }
        if let Form::Cosine { scale } = self.form {
            rows::normalize(&mut query);
            rows::scale(&mut query, scale);
        }
        query
    }

    /// The part of the subject's vector that comes from their past.
    pub fn history_vector(&self, subject: &Subject) -> Vec<f32> {
        match &self.encoder {
            QueryEncoder::User => self.user_row(subject),
            QueryEncoder::Recent { decay } => {
                subject.with_history(|history| self.recent_sum(history, *decay))
            }
            QueryEncoder::Recurrent(gru) => {
                subject.with_history(|history| self.final_state(history, gru))
            }
        }
    }

    /// The subject's own row, after what has happened since the fit.
    fn user_row(&self, subject: &Subject) -> Vec<f32> {
        if subject.has_moved() {
            return subject
                .with_history(|after| self.moved_row(subject.user, subject.history, after));
        }
        self.learnt_row(subject.user, subject.history)
            .map_or_else(|| vec![0.0; self.items.stride()], Vec::from)
    }

    /// The learnt row, moved as far as the folded-in row moves from one history to the other.
    pub fn moved_row(&self, user: Option<User>, before: History, after: History) -> Vec<f32> {
        let fold_in = made_once(&self.fold, || FoldIn::new(self));
        let mut row = fold_in.row(self, after);
        // Where most of what the row learnt from is undone, little of it still holds.
        let kept = before.liked.iter().filter(|item| after.liked.binary_search(item).is_ok());
        if let Some(learnt) = self.learnt_row(user, before)
            && 2 * kept.count() > before.liked.len()
        {
            rows::add_scaled(&mut row, 1.0, learnt);
            rows::add_scaled(&mut row, -1.0, &fold_in.row(self, before));
        }
        row
    }

    fn learnt_row(&self, user: Option<User>, history: History) -> Option<&[f32]> {
        user.filter(|_| !history.liked.is_empty()).map(|user| self.queries.row(user.at()))
    }

    fn recent_sum(&self, history: History, decay: f32) -> Vec<f32> {
        let mut sum = vec![0.0; self.items.stride()];
        for (item, weight) in recent(&history.latest(MAX_RECENT), decay) {
            rows::add_scaled(&mut sum, weight, self.queries.row(item.at()));
        }
        sum
    }

    fn final_state(&self, history: History, gru: &Gru) -> Vec<f32> {
        let latest: Vec<_> = recent(&history.latest(MAX_RECENT), 1.0).collect();
        let mut pass = Pass::default();
        gru.forward(
            &[latest.len()],
            |_, place| self.queries.row(latest[latest.len() - 1 - place].0.at()),
            &mut pass,
        );
        let last = pass.outputs.rchunks(self.items.stride()).next();
        let mut state = last.map_or_else(|| vec![0.0; self.items.stride()], <[_]>::to_vec);
        state[self.width()..].fill(0.0);
        state
    }

    pub fn copy(&self) -> Result<Self> {
        Ok(Self {
            form: self.form,
            encoder: self.encoder.clone(),
            queries: self.queries.copy()?,
            items: self.items.copy()?,
            bias: self.bias.clone(),
            described: self.described.as_ref().map(AttributeRows::copy).transpose()?,
            fold: OnceLock::new(),
        })
    }

    pub(super) fn values(&self) -> [&[f32]; 3] {
        [self.queries.values(), self.items.values(), &self.bias]
    }

    pub fn values_mut(&mut self) -> [&mut [f32]; 3] {
        [self.queries.values_mut(), self.items.values_mut(), &mut self.bias]
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        let key = |member: &str| format!("{name}.{member}");
        out.value(&key("form"), &self.form);
        match &self.encoder {
            QueryEncoder::User => {}
            QueryEncoder::Recent { decay } => out.value(&key("decay"), decay),
            QueryEncoder::Recurrent(gru) => out.array(&key("gru"), &gru.parameters),
        }
        out.table(&key("queries"), &self.queries);
        out.table(&key("items"), &self.items);
        out.array(&key("bias"), &self.bias);
        if let Some(AttributeRows { subjects, items }) = &self.described {
            out.table(&key("subject_attributes"), subjects);
            out.table(&key("item_attributes"), items);
        }
    }

    pub(super) fn read(file: &mut Reader, name: &str, sizes: Sizes) -> Result<Self> {
        let key = |member: &str| format!("{name}.{member}");
        let (form, items) = (file.value(&key("form"))?, file.table(&key("items"), sizes.items)?);
        let encoder = match file.value(&key("decay"))? {
            Some(decay) => QueryEncoder::Recent { decay },
            None if file.has(&key("gru")) => {
                let gru = Gru::from_parameters(items.stride(), file.array(&key("gru"))?);
                QueryEncoder::Recurrent(gru.ok_or_else(|| Reader::unfit(name))?)
            }
            None => QueryEncoder::User,
        };
        let queries = file.table(
            &key("queries"),
            if matches!(encoder, QueryEncoder::User) { sizes.users } else { sizes.items },
        )?;
        Reader::ensure(queries.width() == items.width(), name)?;
        let mut described = None;
        if file.has(&key("item_attributes")) {
            let subjects = file.table(&key("subject_attributes"), sizes.subject_rows)?;
            let of_items = file.table(&key("item_attributes"), sizes.item_rows)?;
            let widths = (items.width(), items.width() + usize::from(form == Form::Dot));
            Reader::ensure((subjects.width(), of_items.width()) == widths, name)?;
            described = Some(AttributeRows { subjects, items: of_items });
        }
        let bias = file.array_of(&key("bias"), sizes.items)?;
        Ok(Self { form, encoder, queries, items, bias, described, fold: OnceLock::new() })
    }
}
