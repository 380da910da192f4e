//! The model file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::Model;
use crate::data::Entities;
use crate::rank::Ranker;
use crate::rank::second_stage::SecondStage;
use crate::score::{Blend, Sizes};
use crate::store::{Privacy, Provenance, Reader, Writer};
use crate::{Error, Result};

impl Model {
    /// Writes the model file. An older file at `path` stays whole until the new one is.
    ///
    /// An update is not saved over the file that it began from if that has been replaced since.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.provenance.save(path.as_ref(), |out| self.write(out))
    }

    /// That of the files that it came from, which those made from it get too.
    pub fn privacy(&self) -> Privacy {
        self.provenance.privacy
    }

    /// Adds the privacy of more files that it came from.
    pub fn restrict(&mut self, privacy: Privacy) {
        self.provenance.privacy = self.privacy().and(privacy);
    }

    /// Reads a model file, and refuses one that is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_path(path.as_ref())
    }

    /// Not generic, so that no caller compiles the reader again.
    fn open_path(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::at(path))?;
        let about = file.metadata().map_err(Error::at(path))?;
        Self::read(file, about.len())
            .map(|model| Self { provenance: Provenance::of_file(path, &about), ..model })
            .map_err(|error| Error::ModelFile(format!("{}: {error}", path.display()).into()))
    }

    /// Whether the file at `path` begins as a model file does, whole or not.
    #[doc(hidden)]
    pub fn is_model_file(path: impl AsRef<Path>) -> bool {
        path.as_ref().is_file() && File::open(path).is_ok_and(Reader::recognizes)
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

    /// The checksum that ends the model's file, in hexadecimal.
    pub fn checksum(&self) -> String {
        let unsaved = || u128::from_le_bytes(*self.to_bytes().last_chunk().expect("it ends so"));
        format!("{:032x}", self.checksum.unwrap_or_else(unsaved))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut file = Writer::default();
        file.ids("users", self.users());
        file.ids("items", self.items());
        file.value("roles", &self.roles);
        file.value("settings", &self.settings);
        if !self.entities.removed_items.is_empty() {
            file.array("removed_items", &self.entities.removed_items);
        }
        if let Some(bookmark) = &self.bookmark {
            file.value("bookmark", bookmark);
        }
        self.blend().write(&mut file);
        self.features().write(&mut file);
        if let Some(second_stage) = &self.second_stage {
            second_stage.write(&mut file);
        }
        if let Some(ranker) = &self.ranker {
            ranker.write(&mut file);
        }
        file.finish(out)
    }

    fn read(source: impl Read, length: u64) -> Result<Self> {
        let file = &mut Reader::new(source, length)?;
        let entities = Entities::read(file)?;
        let Entities { users, items, features, .. } = &entities;
        let sizes = Sizes {
            users: users.len(),
            items: items.len(),
            item_rows: features.item_rows(),
            subject_rows: features.subject_rows(),
        };
        let blend = Blend::read(file, sizes)?;
        let model = Self::new(entities, file.value("roles")?, file.value("settings")?, blend);
        Ok(Self {
            second_stage: SecondStage::read(file)?,
            ranker: Ranker::read(file)?,
            bookmark: file.value("bookmark")?,
            format: file.format,
            checksum: Some(file.checksum),
            ..model
        })
    }
}
