//! What a model knows of the files that it came from, none of which is saved.

use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::Privacy;
use super::atomic::replace;
use crate::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    pub privacy: Privacy,
    /// The file that was opened, as it last was. All updates of one model share it.
    opened: Option<Arc<(PathBuf, Mutex<Version>)>>,
    updated: bool,
}

/// Tells one file at a path from the next.
#[derive(Debug, PartialEq)]
struct Version {
    length: u64,
    times: [Option<SystemTime>; 2],
}

impl Version {
    fn of(file: &Metadata) -> Self {
        Self { length: file.len(), times: [file.created().ok(), file.modified().ok()] }
    }
}

impl Provenance {
    pub fn of_file(path: &Path, file: &Metadata) -> Self {
        let opened =
            path.canonicalize().ok().map(|path| Arc::new((path, Version::of(file).into())));
        Self { privacy: Privacy::of_file(file), opened, updated: false }
    }

    /// That of an update of this model.
    pub fn updated(&self) -> Self {
        Self { updated: true, ..self.clone() }
    }

    /// Writes a model's file. An update is refused where it would undo another one.
    pub fn save(
        &self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        let is_target = |opened: &PathBuf| path.canonicalize().is_ok_and(|path| path == *opened);
        let Some((_, known)) = self.opened.as_deref().filter(|opened| is_target(&opened.0)) else {
            return self.privacy.write(path, write);
        };
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let is_unchanged = || {
            if self.updated && Version::of(&path.metadata()?) != *known {
                return Err(io::Error::other(
                    "it was replaced during this update, which is therefore not saved; run the \
                     update again on the new file",
                ));
            }
            Ok(())
        };
        if let Some(written) = replace(path, self.privacy, write, Some(&is_unchanged))? {
            *known = Version::of(&written);
        }
        Ok(())
    }
}
