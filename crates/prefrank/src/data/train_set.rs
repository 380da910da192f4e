//! A log and its attribute tables, as scorers learn from them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::data::Entities;
use crate::data::attribute::AttributeTable;
use crate::data::feature::{Features, Term};
use crate::data::interactions::{ActionRows, GradedSessions, Interactions};
use crate::data::log::{Labels, Log};
use crate::math::{Csr, Ids, Item, User};

/// Repeats matter where more than one positive in this many is one.
const REPEATS_MATTER: usize = 20;

/// The whole input of a fit, in the numbers that the model will use.
pub(crate) struct Dataset<'a> {
    pub log: &'a Log,
    pub features: Arc<Features>,
    /// The log's items and the item table's.
    pub catalogue: Arc<Ids>,
    rows: ActionRows<'a>,
    /// In seconds: as given, or else chosen from the first train set, which is of all rows.
    horizon: OnceLock<Option<u64>>,
    /// The number in the catalogue of each of the log's items, where the two differ.
    renumbered: Option<Vec<u32>>,
    item_terms: OnceLock<Csr<Term>>,
}

/// What some of a dataset's rows say.
pub(crate) struct TrainSet<'a> {
    pub dataset: &'a Dataset<'a>,
    pub interactions: Arc<Interactions>,
    /// Absent where the log has neither grades that differ nor context.
    pub sessions: Option<GradedSessions>,
    pub shape: LogShape,
}

impl<'a> Dataset<'a> {
    /// `log` must be [distinct](Log::distinct), if it needs keys.
    pub fn new(
        log: &'a Log,
        [items, users]: [AttributeTable; 2],
        horizon: Option<u64>,
    ) -> Result<Self> {
        let (mut catalogue, mut renumbered) = (log.items.ids().clone(), None::<Vec<u32>>);
        if items.ids().iter().any(|id| catalogue.code(id).is_none()) {
            let all: Labels = catalogue.iter().chain(items.ids().iter()).collect();
            renumbered = Some(all.codes()[..catalogue.len()].to_vec());
            catalogue = all.ids().clone();
        }
        let features = Arc::new(Features::new(log, items, users)?);

        let items: Cow<[u32]> = match &renumbered {
            None => log.items.codes().into(),
            Some(numbers) => log.items.codes().iter().map(|&code| numbers[code as usize]).collect(),
        };
        let rows = ActionRows::of(log, log.users.codes().into(), items);
        let horizon = horizon.map_or_else(OnceLock::new, |given| Some(given).into());
        Ok(Self {
            log,
            rows,
            horizon,
            features,
            catalogue,
            renumbered,
            item_terms: OnceLock::new(),
        })
    }

    pub fn entities(&self) -> Entities {
        let (users, items) = (self.log.users.ids().clone(), self.catalogue.clone());
        Entities { users, items, features: self.features.clone(), removed_items: Vec::new() }
    }

    /// The catalogue's number for one of the log's item codes.
    pub fn item(&self, code: u32) -> Item {
        Item(self.renumbered.as_ref().map_or(code, |numbers| numbers[code as usize]))
    }

    pub fn item_terms(&self) -> &Csr<Term> {
        self.item_terms.get_or_init(|| self.features.item_terms(&self.catalogue))
    }

    pub fn user_terms(&self, user: User) -> &[Term] {
        self.features.user_terms(self.log.users.ids().text(user.0))
    }

    /// The interactions of the rows that `keep` accepts.
    pub fn interactions(&self, keep: impl Fn(usize) -> bool) -> Interactions {
        let mut interactions =
            Interactions::new(&self.rows, [self.log.users.ids().len(), self.catalogue.len()], keep);
        interactions.horizon = *self.horizon.get_or_init(|| interactions.likely_horizon());
        interactions
    }

    /// The train set of the rows that `keep` accepts.
    pub fn train_set(&self, keep: impl Fn(usize) -> bool) -> Result<TrainSet<'_>> {
        let (log, interactions) = (self.log, self.interactions(&keep));

        let graded = log
            .grades
            .as_ref()
            .is_some_and(|grades| grades.iter().any(|&grade| grade != grades[0]));
        let sessions = (graded || !log.context.is_empty())
            .then(|| {
                GradedSessions::new(
                    log,
                    |code| self.item(code),
                    (&self.features, &interactions),
                    &keep,
                )
            })
            .transpose()?;
        let shape = LogShape {
            positives: interactions.len(),
            users: interactions.users(),
            items: interactions.items,
            ordered: interactions.is_ordered(),
            timed: interactions.horizon.is_some(),
            repeated: REPEATS_MATTER * (interactions.positives() - interactions.len())
                > interactions.positives(),
            graded: sessions.as_ref().is_some_and(GradedSessions::is_graded),
            passed_over: log.grades.iter().flatten().any(|&grade| grade <= 0.0),
            tagged: self.features.has_item_tokens(),
            situated: self.features.subject_rows() > 0,
            attributed: self.features.item_rows() + self.features.subject_rows() > 0,
        };
        Ok(TrainSet { dataset: self, interactions: Arc::new(interactions), sessions, shape })
    }
}

/// What defaults may depend on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LogShape {
    pub positives: usize,
    pub users: usize,
    pub items: usize,
    /// Whether some user has positives at different times.
    pub ordered: bool,
    /// Whether there are positives at different times at all.
    pub timed: bool,
    /// Whether users often come back to an item.
    pub repeated: bool,
    /// Whether some session holds a positive above a lower grade.
    pub graded: bool,
    /// Whether some item was passed over or disliked, and not only liked less.
    pub passed_over: bool,
    /// Whether items have categories, tags, words or numbers.
    pub tagged: bool,
    /// Whether requests have a context, or users attributes.
    pub situated: bool,
    /// Whether there are attributes or context to learn from.
    pub attributed: bool,
}
