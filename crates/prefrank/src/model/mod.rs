//! A fitted model, and all that it answers in its users' own ids.

mod ask;
mod explain;
mod file;
mod index;
mod inspect;
mod live;
mod rankings;
mod search;
mod slate;

use std::sync::OnceLock;

pub(crate) use ask::first_few;
pub use ask::{Ask, DeviceAsk, Entry, List, PastItem, Source};
pub use explain::{Cause, Explanation, Reason};
pub use index::IndexUse;
pub use live::{ModelView, Overlay};
pub use rankings::{Ranked, Ranking, Rankings};
pub use search::ItemSearch;
pub(crate) use slate::Slate;

use crate::data::Entities;
use crate::data::attribute::AttributeTable;
use crate::data::feature::{Features, Term};
use crate::data::log::{Bookmark, Log, Roles};
use crate::math::{Ids, Item};
use crate::model::ask::Lookups;
use crate::rank::second_stage::SecondStage;
use crate::rank::{FirstStage, Ranker};
use crate::retrieve::{ItemMask, Retriever};
use crate::score::{Blend, Subject};
use crate::settings::Settings;
use crate::store::{FORMAT, Provenance};

/// All that a fit has learnt, and that answering needs. That includes its users' histories.
#[derive(Debug)]
pub struct Model {
    pub(crate) entities: Entities,
    roles: Roles,
    settings: Settings,
    pub(crate) retriever: Retriever,
    pub(crate) second_stage: Option<SecondStage>,
    pub(crate) ranker: Option<Ranker>,
    lookups: Lookups,
    /// Made by the first list that explores without live events.
    little_liked: OnceLock<Vec<ItemMask>>,
    pub(crate) bookmark: Option<Bookmark>,
    /// Of the file that it was read from.
    checksum: Option<u128>,
    format: u32,
    pub(crate) provenance: Provenance,
}

/// A model's factors. A user's vector times an item's, plus the item's bias, is the share of the
/// first stage's score that comes from factors.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors {
    /// The length of a vector.
    pub width: usize,
    /// The users' vectors end to end, in the order of [`Model::users`].
    pub users: Vec<f32>,
    /// The items' vectors end to end, in the order of [`Model::items`].
    pub items: Vec<f32>,
    /// Each item's bias.
    pub bias: Vec<f32>,
}

impl Model {
    pub(crate) fn new(entities: Entities, roles: Roles, settings: Settings, blend: Blend) -> Self {
        let (retriever, lookups) = (Retriever::new(blend), Lookups::default());
        let provenance = Default::default();
        Self {
            entities,
            roles,
            settings,
            retriever,
            second_stage: None,
            ranker: None,
            lookups,
            little_liked: OnceLock::new(),
            bookmark: None,
            checksum: None,
            format: FORMAT,
            provenance,
        }
    }

    /// The kind of model, as evaluation names it.
    pub fn name(&self) -> String {
        self.settings.model.map_or("blend".into(), |model| model.to_string())
    }

    /// Every user of the log.
    pub fn users(&self) -> &Ids {
        &self.entities.users
    }

    /// The users with a positive event, in the order of [`Self::users`].
    pub fn active_users(&self) -> impl Iterator<Item = &str> {
        let liked = self.blend().interactions.liked.rows();
        self.users().iter().zip(liked).filter(|(_, liked)| !liked.is_empty()).map(|(user, _)| user)
    }

    /// Every user that it holds events or attributes of, some perhaps twice.
    pub fn known_users(&self) -> impl Iterator<Item = &str> {
        self.users().iter().chain(self.features().users.ids().iter())
    }

    fn knows_user(&self, user: &str) -> bool {
        self.users().code(user).or(self.features().users.ids().code(user)).is_some()
    }

    /// Which events of an event store it holds, if it was fitted on one or updated from one.
    pub fn bookmark(&self) -> Option<Bookmark> {
        self.bookmark
    }

    /// The catalogue.
    pub fn items(&self) -> &Ids {
        &self.entities.items
    }

    /// The item table that the model was fitted with; empty if there was none.
    pub fn item_attributes(&self) -> &AttributeTable {
        &self.features().items
    }

    /// Refuses an item's cell that an update would, such as a vector of the wrong length.
    pub fn check_cell(&self, item: &str, column: &str, cell: &str) -> crate::Result<()> {
        let mut vectors = self
            .features()
            .projections()
            .iter()
            .filter(|it| it.column == column && !cell.is_empty());
        vectors.try_for_each(|it| it.read(cell, || format!("item {item:?}")).map(drop))
    }

    /// The categories or tags that it has learnt of a context column; none of numbers or free text.
    pub fn context_values(&self, column: &str) -> impl Iterator<Item = &str> {
        self.features().context_values(column).iter().map(String::as_str)
    }

    /// Whether strangers get what is popular now, and not of all time.
    pub fn has_trends(&self) -> bool {
        self.blend().trends().is_some()
    }

    /// Whether it knows which items are alike, as `similar` and diversity need.
    pub fn relates_items(&self) -> bool {
        self.blend().relates_items()
    }

    /// How the training log was read.
    pub fn roles(&self) -> &Roles {
        &self.roles
    }

    /// The settings that fit this model again from the same log, with nothing left to choose.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The factors, unless the model has none.
    pub fn vectors(&self) -> Option<Vectors> {
        let retriever = &self.retriever;
        let user = |user| {
            let subject = self.subject(user, &[]);
            retriever.blend.factors().flat_map(move |(_, factors)| {
                factors.query(&subject).into_iter().take(factors.width())
            })
        };
        (retriever.blend.width() > 0).then(|| Vectors {
            width: retriever.blend.width(),
            users: self.users().iter().flat_map(user).collect(),
            items: (0..self.items().len()).flat_map(|item| retriever.blend.vector(item)).collect(),
            bias: (0..self.items().len() as u32)
                .map(|item| retriever.blend.bias(Item(item)))
                .collect(),
        })
    }

    /// A user as the scorers see them, whether or not the model knows the id.
    pub(crate) fn subject<'a>(&'a self, user: &str, context: &'a [Term]) -> Subject<'a> {
        self.subject_in(self.blend(), user, context)
    }

    /// The same under `blend`, which is the model's own at some time.
    pub(crate) fn subject_in<'a>(
        &'a self,
        blend: &'a Blend,
        user: &str,
        context: &'a [Term],
    ) -> Subject<'a> {
        let itself = self
            .settings
            .users_are_items
            .filter(|&are| are)
            .and_then(|_| self.items().code(user))
            .map(Item);
        Subject { itself, ..blend.subject_of(&self.entities, user, context) }
    }

    /// The blend, to be asked in the codes of `log`.
    pub(crate) fn first_stage<'a>(&'a self, log: &'a Log) -> FirstStage<'a> {
        FirstStage::new(&self.entities, self.blend(), log)
    }

    pub(crate) fn blend(&self) -> &Blend {
        &self.retriever.blend
    }

    pub(crate) fn features(&self) -> &Features {
        &self.entities.features
    }
}
