use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use super::Privacy;
use crate::{Error, Result};

/// Writers hold a folder's lock for one rename. Whoever holds it for this many milliseconds is
/// someone else, such as `flock` in a cron job.
const LOCK_TRIES: usize = 2000;

/// Writes a file so that `path` holds either all of its old bytes or all of the new ones.
///
/// A replaced file keeps its owner and permissions, and a symbolic link keeps pointing at it. What
/// is not a regular file, such as a pipe, is written to directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    Privacy::default().write(path, write)
}

impl Privacy {
    /// [`write_atomically`], for a file that is to be as private as this.
    pub fn write(
        self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        replace(path, self, write, None).map(drop)
    }
}

/// Refuses an address such as `s3://bucket/x`, which the system would take for a folder `s3:`.
pub fn check_local(path: &Path) -> Result<()> {
    let text = path.to_string_lossy();
    // Python's paths drop the second slash, and one letter is a drive.
    let is_scheme = |scheme: &str| {
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
    };
    if text.split_once(":/").is_some_and(|(scheme, _)| is_scheme(scheme)) {
        return Err(Error::usage(format!(
            "{text} is an address, and only local files are used; give a local path and copy with \
             the store's own tool, or mount the store and give a path there"
        )));
    }
    Ok(())
}

/// Makes a local folder, and those above it.
pub fn create_folder(path: &Path) -> Result<()> {
    check_local(path)?;
    fs::create_dir_all(path).map_err(Error::at(path))
}

/// Returns what describes the new file, if it is a regular one. No other writer with a `condition`
/// comes between the test of this one and the rename.
pub(super) fn replace(
    path: &Path,
    privacy: Privacy,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    condition: Option<&dyn Fn() -> io::Result<()>>,
) -> Result<Option<Metadata>> {
    check_local(path)?;
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let replace = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&File::create(path)?).map(|()| None);
        }
        let target =
            if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let (draft, written) = draft(folder, |draft| {
            privacy.apply(draft, old.as_ref())?;
            fill(draft)?;
            draft.sync_all()?;
            draft.metadata()
        })?;
        // Windows opens no folder, and some file systems neither lock nor sync one.
        let folder = File::open(folder).ok();
        if let Some(condition) = condition {
            let is_busy =
                |folder: &File| matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
            for _ in (0..LOCK_TRIES).take_while(|_| folder.as_ref().is_some_and(is_busy)) {
                std::thread::sleep(Duration::from_millis(1));
            }
            condition()?;
        }
        draft.persist(&target)?;
        if let Some(folder) = folder {
            folder.unlock().ok();
            // Until then a crash can undo the rename.
            folder.sync_all().ok();
        }
        Ok(Some(written))
    };
    replace().map_err(Error::at(path))
}

/// A hidden file in `folder` that `complete` has written.
fn draft<T>(
    folder: &Path,
    complete: impl FnOnce(&File) -> io::Result<T>,
) -> io::Result<(tempfile::TempPath, T)> {
    let mut names = tempfile::Builder::new();
    names.prefix(".prefrank-");
    #[cfg(target_os = "linux")]
    if let Some(draft) = Nameless::create(folder) {
        let done = complete(&draft.file)?;
        return Ok((names.make_in(folder, |name| draft.link(name))?.into_temp_path(), done));
    }
    // `File::create_new` honours the umask, where a temporary file would be private.
    let draft = names.make_in(folder, |name| File::create_new(name))?;
    let done = complete(draft.as_file())?;
    Ok((draft.into_temp_path(), done))
}

/// A draft that vanishes with the process, however that ends, until it is given a name.
#[cfg(target_os = "linux")]
struct Nameless {
    file: File,
    descriptor: std::path::PathBuf,
}

#[cfg(target_os = "linux")]
impl Nameless {
    /// `None` where the file system has no such files, or /proc is not there to name one by.
    fn create(folder: &Path) -> Option<Self> {
        use rustix::fs::{Mode, OFlags, open};
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        let number = std::os::fd::AsRawFd::as_raw_fd(&file);
        let descriptor = Path::new("/proc/self/fd").join(number.to_string());
        descriptor.exists().then_some(Self { file, descriptor })
    }

    fn link(&self, name: &Path) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD, linkat};
        Ok(linkat(CWD, &self.descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_is_whole_at_every_moment_of_a_write_that_fails() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        fs::write(&path, "old").unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(&[0; 1 << 20])?;
            // A kill now would leave just this.
            assert_eq!(fs::read(&path)?, b"old");
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(matches!(failed, Err(Error::File { .. })));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
