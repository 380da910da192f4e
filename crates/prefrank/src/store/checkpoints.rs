//! Checkpoints: what a fit has learnt so far, kept on disk so that a killed run can go on.
//!
//! Each fit has a folder of its own, named by a hash of its data and settings. It can therefore
//! never meet another fit's checkpoints, and fits can share the folder that the user names.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::{Privacy, Reader, Writer, create_folder, write_atomically};
use crate::{Error, Observer, Result};

const PREFIX: &str = "fit-";
/// Work between two checkpoints takes at least this many times as long as writing one.
const WORK_PER_WRITE: u32 = 20;
const MIN_PAUSE: Duration = Duration::from_secs(1);

/// How long to work after a checkpoint that took `writing`.
pub(crate) fn pause_after(writing: Duration) -> Duration {
    (writing * WORK_PER_WRITE).max(MIN_PAUSE)
}

/// The checkpoints of one fit.
#[derive(Debug)]
pub(crate) struct Checkpoints {
    folder: PathBuf,
    /// The clock decides when a checkpoint is written, which has no bearing on the model.
    due: Mutex<Instant>,
}

impl Checkpoints {
    /// Those under `root` of the fit with this fingerprint.
    pub fn of(root: &Path, fit: u128) -> Self {
        Self { folder: root.join(format!("{PREFIX}{fit:032x}")), due: Instant::now().into() }
    }

    /// Like [`Self::of`], and makes the folder.
    pub fn begin(root: &Path, fit: u128, observer: &dyn Observer) -> Result<Self> {
        let own = Self::of(root, fit);
        if !own.folder.exists() && names(root).iter().any(|name| name.starts_with(PREFIX)) {
            observer.notice(&format!(
                "the checkpoints in {} are of other data or settings, so this fit starts afresh",
                root.display()
            ));
        }
        create_folder(root)?;
        fs::create_dir_all(&own.folder).map_err(Error::at(root))?;
        // A folder that cannot be written should not cost an epoch.
        tempfile::tempfile_in(&own.folder).map_err(Error::at(root))?;
        Ok(own)
    }

    /// Closes them to other users. A cluster's stay open, since its workers may be other users.
    pub fn close(&self) {
        Privacy::close(&self.folder);
    }

    pub fn names(&self) -> Vec<String> {
        names(&self.folder)
    }

    /// Runs `save` if the last time that it ran is long enough ago.
    pub fn when_due(&self, save: impl FnOnce() -> Result<()>) -> Result<()> {
        let due = || self.due.lock().unwrap_or_else(PoisonError::into_inner);
        let start = Instant::now();
        if start >= *due() {
            save()?;
            *due() = Instant::now() + pause_after(start.elapsed());
        }
        Ok(())
    }

    /// Writes a `note` and arrays. An older checkpoint of that name stays whole until this one is.
    pub fn save(&self, name: &str, note: &impl Serialize, arrays: &[&[u8]]) -> Result<()> {
        let mut file = Writer::default();
        file.value("note", note);
        arrays.iter().enumerate().for_each(|(at, array)| file.array(&at.to_string(), array));
        write_atomically(&self.folder.join(name), |out| file.finish(out))
    }

    /// Fills `arrays` from a checkpoint, if there is one, and returns its note. A damaged one is
    /// an [`Error::ModelFile`], and leaves them as they were.
    pub fn load<T: DeserializeOwned>(
        &self,
        name: &str,
        arrays: Vec<&mut [u8]>,
    ) -> Result<Option<T>> {
        let path = self.folder.join(name);
        let file = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.map_err(Error::at(&path))?,
        };
        let length = file.metadata().map_err(Error::at(&path))?.len();
        let damaged =
            || Error::ModelFile(format!("the checkpoint {} is damaged", path.display()).into());
        let mut file = Reader::new(file, length).map_err(|_| damaged())?;
        let note = file.value("note").map_err(|_| damaged())?;
        let saved = (0..arrays.len()).map(|at| file.pages::<u8>(&at.to_string()).ok());
        let saved = saved.collect::<Option<Vec<_>>>().ok_or_else(damaged)?;
        if saved.iter().zip(&arrays).any(|(saved, array)| saved.bytes().len() != array.len()) {
            return Err(damaged());
        }
        arrays
            .into_iter()
            .zip(saved)
            .for_each(|(array, saved)| array.copy_from_slice(saved.bytes()));
        Ok(Some(note))
    }

    /// Like [`Self::load`], and takes a damaged checkpoint for none.
    pub fn resume<T: DeserializeOwned>(
        &self,
        name: &str,
        arrays: Vec<&mut [u8]>,
        observer: &dyn Observer,
    ) -> Result<Option<T>> {
        match self.load(name, arrays) {
            Err(Error::ModelFile(damage)) => {
                observer.notice(&format!("{damage}, so its work is done again"));
                Ok(None)
            }
            loaded => loaded,
        }
    }

    /// Removes the files that `keep` does not accept, a killed run's drafts among them.
    pub fn retain(&self, keep: impl Fn(&str) -> bool) {
        for name in self.names().into_iter().filter(|name| !keep(name)) {
            fs::remove_file(self.folder.join(name)).ok();
        }
    }

    /// Removes them all. A file that will not go is no reason to lose a finished model.
    pub fn clear(&self) {
        self.retain(|_| false);
        fs::remove_dir(&self.folder).ok();
    }
}

fn names(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
