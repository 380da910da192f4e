use std::fs::{
    File, {self},
};
use std::io::{
    BufWriter, Write, {self},
};
use std::path::Path;

use crate::{Error, Result};

/// Writes a file so that `path` holds either all of its old bytes or all of the new ones.
///
/// A replaced file keeps its permissions, and a symbolic link keeps pointing at it. What is not a
/// regular file, such as a pipe, is written to directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let replace = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&File::create(path)?);
        }
        let target =
            if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let complete = |draft: &File| {
            if let Some(old) = &old {
                draft.set_permissions(old.permissions())?;
            }
            fill(draft)?;
            draft.sync_all()
        };
        let mut names = tempfile::Builder::new();
        names.prefix(".prefrank-");
        #[cfg(target_os = "linux")]
        if let Some(draft) = Nameless::create(folder) {
            complete(&draft.file)?;
            return Ok(names.make_in(folder, |name| draft.link(name))?.persist(&target)?);
        }
        // `File::create_new` honours the umask, where a temporary file would be private.
        let draft = names.make_in(folder, |name| File::create_new(name))?;
        complete(draft.as_file())?;
        Ok(draft.into_temp_path().persist(&target)?)
    };
    replace().map_err(Error::at(path))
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
