//! Attributes and context as terms: the rows that a factor scorer adds to a vector.

mod context;
mod naming;
mod term;
mod vectors;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub(crate) use context::ContextReader;
pub(crate) use naming::{NamedTerms, shortened};
pub(crate) use term::{Term, sum_rows};
use term::{cell_terms, table_terms};

use crate::data::attribute::{AttributeTable, Projection, Vocabulary};
use crate::data::log::Log;
use crate::math::{Csr, Ids};
use crate::store::{Reader, Writer};
use crate::{Observer, Result};

/// A value in one row says no more than that row's id does.
const MIN_ROWS: u64 = 2;

/// A long text is learnt by this many of its rarest words, since each is a row to sum.
const MAX_TERMS: usize = 48;

/// The attribute tables of a model, and how their values and the context are numbered. Items' terms
/// count from 0; users' terms count from 0 too, and the context's follow them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Features {
    #[serde(skip)]
    pub items: AttributeTable,
    #[serde(skip)]
    pub users: AttributeTable,
    item_words: Vocabulary,
    user_words: Vocabulary,
    context_words: Vocabulary,
    /// For the item table's columns of vectors, which are not kept themselves.
    projections: Vec<Projection>,
    /// The terms of the vectors that came with this fit or update, and their items.
    #[serde(skip)]
    vectors: (Arc<Ids>, Csr<Term>),
    #[serde(skip)]
    user_terms: OnceLock<Csr<Term>>,
    /// How many items have each term.
    #[serde(skip)]
    holders: OnceLock<Vec<u32>>,
}

impl Features {
    pub fn new(log: &Log, items: AttributeTable, users: AttributeTable) -> Result<Self> {
        let projections = items.learnt().filter_map(|column| Projection::learn(column).transpose());
        let mut features =
            Self { projections: projections.collect::<Result<_>>()?, ..Self::default() };
        features.items = features.without_vectors(&items);
        features.item_words = Vocabulary::learn(&[], features.items.learnt(), MIN_ROWS);
        features.user_words = Vocabulary::learn(&[], users.learnt(), MIN_ROWS).without_rare();
        features.context_words = Vocabulary::learn(&log.context, [], MIN_ROWS).of_people(log);
        Self { users, ..features }.with_vectors_of(&items)
    }

    /// The tables after an update. Values that the fit never saw can be filtered on, but add no
    /// term.
    pub fn updated(
        &self,
        (new_items, removed_items): (&AttributeTable, &[String]),
        (new_users, removed_users): (&AttributeTable, &[String]),
        observer: &dyn Observer,
    ) -> Result<Self> {
        let items = self.without_vectors(new_items);
        for (old, new) in [(&self.items, &items), (&self.users, new_users)] {
            for column in new.columns().iter().filter(|column| old.column(&column.name).is_err()) {
                observer.notice(&format!(
                    "the model was fitted without the attribute {:?}, so it learns nothing from it",
                    column.name
                ));
            }
        }
        let items = self.items.merged(&items, removed_items)?;
        let users = self.users.merged(new_users, removed_users)?;
        Self { items, users, user_terms: OnceLock::new(), holders: OnceLock::new(), ..self.clone() }
            .with_vectors_of(new_items)
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.json("features", self);
        self.items.write(out, "item_table");
        self.users.write(out, "user_table");
    }

    pub fn read(file: &mut Reader) -> Result<Self> {
        let items = AttributeTable::read(file, "item_table")?;
        let users = AttributeTable::read(file, "user_table")?;
        Ok(Self { items, users, ..file.json("features")? })
    }

    fn without_vectors(&self, items: &AttributeTable) -> AttributeTable {
        items
            .clone()
            .without(|name| self.projections.iter().any(|projection| projection.column == name))
    }

    fn with_vectors_of(self, items: &AttributeTable) -> Result<Self> {
        let terms = vectors::terms(&self.projections, items, self.item_words.len())?;
        Ok(Self { vectors: (items.ids().clone(), terms), ..self })
    }

    /// For the item table's columns of vectors.
    pub fn projections(&self) -> &[Projection] {
        &self.projections
    }

    /// The rows that describe items.
    pub fn item_rows(&self) -> usize {
        self.item_words.len() + self.projections.iter().map(Projection::rows).sum::<usize>()
    }

    /// Whether items have categories, tags, words or numbers.
    pub fn has_item_tokens(&self) -> bool {
        self.item_words.len() > self.item_words.names().len()
    }

    /// The rows that describe users and requests.
    pub fn subject_rows(&self) -> usize {
        self.user_words.len() + self.context_words.len()
    }

    /// The terms of each item of a catalogue.
    pub fn item_terms(&self, catalogue: &Ids) -> Csr<Term> {
        let by_row = table_terms(&self.items, &self.item_words);
        self.holders.get_or_init(|| self.count_holders(&by_row));
        let of = |id| self.learnt_terms(id, row_of(id, self.items.ids(), &by_row).to_vec());
        catalogue.iter().map(of).collect()
    }

    /// The same for one item, from its own cells.
    pub fn terms_of_item(&self, id: &str) -> impl Iterator<Item = Term> {
        let cells = naming::named(&self.items, &self.item_words, id).into_iter();
        self.learnt_terms(id, cells.flat_map(|(_, terms)| terms).collect())
    }

    fn learnt_terms(&self, id: &str, of_cells: Vec<Term>) -> impl Iterator<Item = Term> {
        let of_vectors = row_of(id, &self.vectors.0, &self.vectors.1);
        self.rarest(of_cells).into_iter().chain(of_vectors.iter().copied())
    }

    fn count_holders(&self, by_row: &Csr<Term>) -> Vec<u32> {
        let mut holders = vec![0; self.item_words.len()];
        by_row.values().iter().for_each(|term| holders[term.row as usize] += 1);
        holders
    }

    /// Those of an item's terms that are learnt from, weighing as much as all did.
    fn rarest(&self, mut terms: Vec<Term>) -> Vec<Term> {
        if terms.len() > MAX_TERMS {
            let count = || self.count_holders(&table_terms(&self.items, &self.item_words));
            let holders = self.holders.get_or_init(count);
            terms.sort_by_key(|term| holders[term.row as usize]);
            let scale = (terms.len() as f32 / MAX_TERMS as f32).sqrt();
            terms.truncate(MAX_TERMS);
            terms.iter_mut().for_each(|term| term.weight *= scale);
        }
        terms
    }

    /// Every category, tag, word and bin of each item of a catalogue.
    pub fn item_tokens(&self, catalogue: &Ids) -> Csr<Term> {
        let (by_row, words) = (table_terms(&self.items, &self.item_words), &self.item_words);
        let levels: Vec<u32> =
            (0..words.names().len()).map(|column| words.tokens(column).start).collect();
        let of = |id| {
            row_of(id, self.items.ids(), &by_row)
                .iter()
                .copied()
                .filter(|term| !levels.contains(&term.row))
        };
        catalogue.iter().map(of).collect()
    }

    /// The terms of a user, whether or not the log had them.
    pub fn user_terms(&self, id: &str) -> &[Term] {
        let Some(row) = self.users.ids().code(id) else { return &[] };
        self.user_terms.get_or_init(|| table_terms(&self.users, &self.user_words)).row(row as usize)
    }
}

fn row_of<'a>(id: &str, ids: &Ids, terms: &'a Csr<Term>) -> &'a [Term] {
    ids.code(id).map_or(&[], |row| terms.row(row as usize))
}
