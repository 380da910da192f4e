//! Bytes at a path: the user's file or pipe, or a copy that lasts as long as it is needed.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use prefrank::{Error, Result};
use tempfile::{NamedTempFile, TempPath};

use super::blocks::Stream;

#[derive(Clone, Debug)]
pub(super) struct Stored {
    path: PathBuf,
    /// What keeps a copy in being.
    _copy: Option<Arc<(File, Option<TempPath>)>>,
}

impl Stored {
    /// `-` is standard input.
    pub(super) fn at(path: &Path) -> Self {
        Self { path: path.into(), _copy: None }
    }

    pub(super) fn copy_of(mut bytes: impl Read, name: &str) -> Result<Self> {
        Self::written(name, |mut file| {
            io::copy(&mut bytes, &mut file).map(drop).map_err(Error::at(name))
        })
    }

    pub(super) fn written(name: &str, write: impl FnOnce(&File) -> Result<()>) -> Result<Self> {
        let copy = NamedTempFile::new().map_err(Error::at(std::env::temp_dir()))?;
        let (file, named) = copy.into_parts();
        // Without a name, no copy of a private log outlives a process that is killed.
        let (path, named) = match by_descriptor(&file) {
            Some(path) => (named.close().map(|()| path).map_err(Error::at(name))?, None),
            None => (named.to_path_buf(), Some(named)),
        };
        write(&file)?;
        Ok(Self { path, _copy: Some(Arc::new((file, named))) })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(Error::at(&self.path))
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Whether it can be opened again, which a pipe cannot.
    pub(super) fn is_regular(&self) -> bool {
        !self.is_stdin() && self.path.is_file()
    }

    pub(super) fn bytes(&self) -> Result<Stream> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
        if !self.is_stdin() {
            Ok(Box::new(self.open()?))
        } else if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
            Err(Error::usage("standard input can be read only once; give a file"))
        } else {
            Ok(Box::new(io::stdin()))
        }
    }
}

/// A path that opens `file` afresh, with a position of its own, even once it has no name.
#[cfg(target_os = "linux")]
fn by_descriptor(file: &File) -> Option<PathBuf> {
    let number = std::os::fd::AsRawFd::as_raw_fd(file);
    Some(Path::new("/proc/self/fd").join(number.to_string())).filter(|path| path.exists())
}

#[cfg(not(target_os = "linux"))]
fn by_descriptor(_: &File) -> Option<PathBuf> {
    None
}
