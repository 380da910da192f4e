//! A log and its attribute tables, as scorers learn from them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::checkpoint::Checkpoints;
use crate::feature::{Features, Term};
use crate::log::{Ids, Labels};
use crate::math::Jagged;
use crate::number::{Item, User};
use crate::preference::{Graded, Preferences};
use crate::settings::Shape;
use crate::{AttributeTable, Log, Result};

/// The whole input of a fit, in the numbers that the model will use.
pub(crate) struct Corpus<'a> {
    pub log: &'a Log,
    pub features: Arc<Features>,
    /// The log's items and the item table's.
    pub catalogue: Arc<Ids>,
    /// The number in the catalogue of each of the log's items, where the two differ.
    renumbered: Option<Vec<u32>>,
    item_terms: OnceLock<Jagged<Term>>,
    /// Where the fit keeps what it has learnt from this so far.
    pub checkpoints: Option<Arc<Checkpoints>>,
}

/// What some of a corpus's rows say.
pub(crate) struct Evidence<'a> {
    pub corpus: &'a Corpus<'a>,
    pub preferences: Arc<Preferences>,
    /// Absent where the log has neither grades that differ nor context.
    pub sessions: Option<Graded>,
    pub shape: Shape,
}

impl<'a> Corpus<'a> {
    pub fn new(log: &'a Log, items: AttributeTable, users: AttributeTable) -> Result<Self> {
        let (mut catalogue, mut renumbered) = (log.items.ids().clone(), None);
        if items.ids().iter().any(|id| catalogue.code(id).is_none()) {
            let all: Labels = catalogue.iter().chain(items.ids().iter()).collect();
            renumbered = Some(all.codes()[..catalogue.len()].to_vec());
            catalogue = all.ids().clone();
        }
        let features = Arc::new(Features::new(log, items, users)?);
        let (item_terms, checkpoints) = Default::default();
        Ok(Self { log, features, catalogue, renumbered, item_terms, checkpoints })
    }

    /// The catalogue's number for one of the log's item codes.
    pub fn item(&self, code: u32) -> Item {
        Item(self.renumbered.as_ref().map_or(code, |numbers| numbers[code as usize]))
    }

    pub fn item_terms(&self) -> &Jagged<Term> {
        self.item_terms.get_or_init(|| self.features.item_terms(&self.catalogue))
    }

    pub fn user_terms(&self, user: User) -> &[Term] {
        self.features.user_terms(self.log.users.ids().text(user.0))
    }

    /// The evidence of the rows that `keep` accepts.
    pub fn evidence(&self, keep: impl Fn(usize) -> bool) -> Result<Evidence<'_>> {
        let log = self.log;
        let items: Cow<[u32]> = match self.renumbered {
            None => log.items.codes().into(),
            Some(_) => log.items.codes().iter().map(|&code| self.item(code).0).collect(),
        };
        let users = (log.users.codes(), log.users.ids().len());
        let preferences = Preferences::new(log, users, (&items, self.catalogue.len()), &keep);
        let graded = log
            .grades
            .as_ref()
            .is_some_and(|grades| grades.iter().any(|&grade| grade != grades[0]));
        let sessions = (graded || !log.context.is_empty())
            .then(|| Graded::new(log, |code| self.item(code), &self.features, &keep))
            .transpose()?;
        let shape = Shape {
            positives: preferences.len(),
            users: preferences.users(),
            items: preferences.items,
            ordered: preferences.is_ordered(),
            graded: sessions.as_ref().is_some_and(Graded::is_graded),
            tagged: self.features.has_item_tokens(),
            situated: self.features.subject_rows() > 0,
            attributed: self.features.item_rows() + self.features.subject_rows() > 0,
        };
        Ok(Evidence { corpus: self, preferences: Arc::new(preferences), sessions, shape })
    }
}
