use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use crate::ask::Lookups;
use crate::feature::{Features, Term};
use crate::log::{Ids, Roles};
use crate::number::{Item, User};
use crate::rank::Ranker;
use crate::retrieve::Retriever;
use crate::scorer::{Sizes, Subject};
use crate::store::{Reader, Writer, write_atomically};
use crate::{AttributeTable, Error, Result, Settings};

/// A fitted model, with all that answering needs. That includes its users' histories.
#[derive(Debug)]
pub struct Model {
    pub(crate) users: Arc<Ids>,
    pub(crate) items: Arc<Ids>,
    pub(crate) roles: Roles,
    pub(crate) settings: Settings,
    pub(crate) retriever: Retriever,
    pub(crate) ranker: Option<Ranker>,
    pub(crate) features: Arc<Features>,
    pub(crate) lookups: Lookups,
}

/// A model's factors. A user's vector times an item's, plus the item's bias, is the share of the
/// score that comes from factors.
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
    /// Every user of the log.
    pub fn users(&self) -> &Ids {
        &self.users
    }

    /// The users with a positive event, in the order of [`Self::users`].
    pub fn active_users(&self) -> impl Iterator<Item = &str> {
        let liked = self.retriever.preferences.liked.rows();
        self.users.iter().zip(liked).filter(|(_, liked)| !liked.is_empty()).map(|(user, _)| user)
    }

    /// The catalogue.
    pub fn items(&self) -> &Ids {
        &self.items
    }

    /// The item table that the model was fitted with; empty if there was none.
    pub fn item_attributes(&self) -> &AttributeTable {
        &self.features.items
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
            retriever.factors().flat_map(move |(_, factors)| {
                factors.query(&subject).into_iter().take(factors.width())
            })
        };
        (retriever.width() > 0).then(|| Vectors {
            width: retriever.width(),
            users: self.users.iter().flat_map(user).collect(),
            items: (0..self.items.len()).flat_map(|item| retriever.vector(item)).collect(),
            bias: (0..self.items.len() as u32).map(|item| retriever.bias(Item(item))).collect(),
        })
    }

    /// Writes the model file. An older file at `path` stays whole until the new one is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| self.write(out))
    }

    /// Reads a model file, and refuses one that is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::at(path))?;
        let length = file.metadata().map_err(Error::at(path))?.len();
        Self::read(file, length)
            .map_err(|error| Error::ModelFile(format!("{}: {error}", path.display())))
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("writing to memory does not fail");
        bytes
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, bytes.len() as u64)
    }

    /// A user as the scorers see them, whether or not the model knows the id.
    pub(crate) fn subject<'a>(&'a self, user: &str, context: &'a [Term]) -> Subject<'a> {
        let known = self.retriever.subject(self.users.code(user).map(User));
        Subject { attributes: self.features.user_terms(user), context, ..known }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut file = Writer::default();
        file.ids("users", &self.users);
        file.ids("items", &self.items);
        file.value("roles", &self.roles);
        file.value("settings", &self.settings);
        self.retriever.write(&mut file);
        self.features.write(&mut file);
        self.ranker.iter().for_each(|ranker| ranker.write(&mut file));
        file.finish(out)
    }

    fn read(source: impl Read, length: u64) -> Result<Self> {
        let file = &mut Reader::new(source, length)?;
        let (users, items) = (Arc::new(file.ids("users")?), Arc::new(file.ids("items")?));
        let features = Arc::new(Features::read(file)?);
        let sizes = Sizes {
            users: users.len(),
            items: items.len(),
            item_rows: features.item_rows(),
            subject_rows: features.subject_rows(),
        };
        let retriever = Retriever::read(file, sizes)?;
        Ok(Self {
            users,
            items,
            roles: file.value("roles")?,
            settings: file.value("settings")?,
            retriever,
            ranker: Ranker::read(file)?,
            features,
            lookups: Lookups::default(),
        })
    }
}
