//! Who may read a file that was made from others.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

const GROUP: u32 = 0o070;
#[cfg(unix)]
const OTHERS: u32 = 0o007;

/// Those whom some files are closed to. A model holds its users' histories, so it is closed to them
/// as well. It has an effect on Unix only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Privacy {
    /// The permission bits to leave unset.
    withheld: u32,
    /// The one group that may read, where others may not.
    group: Option<u32>,
}

impl Privacy {
    /// That of the files and folders at `paths`. Pipes and absent files say nothing.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let files = paths.into_iter().filter_map(|path| path.as_ref().metadata().ok());
        let files = files.filter(|file| file.is_file() || file.is_dir());
        files.map(|file| Self::of_file(&file)).fold(Self::default(), Self::and)
    }

    /// Closed to all whom either is closed to.
    pub fn and(self, other: Self) -> Self {
        let rivals = self.group.zip(other.group).is_some_and(|(own, its)| own != its);
        let withheld = self.withheld | other.withheld | if rivals { GROUP } else { 0 };
        Self { withheld, group: self.group.or(other.group).filter(|_| withheld & GROUP == 0) }
    }
}

#[cfg(unix)]
impl Privacy {
    pub(crate) fn of_file(file: &Metadata) -> Self {
        match [0o040, 0o004].map(|read| file.mode() & read != 0) {
            [_, true] => Self::default(),
            [true, false] => Self { withheld: OTHERS, group: Some(file.gid()) },
            [false, false] => Self { withheld: GROUP | OTHERS, group: None },
        }
    }

    /// Gives an empty `draft` the owner and permissions of the `old` file, less what is withheld.
    pub(super) fn apply(self, draft: &File, old: Option<&Metadata>) -> io::Result<()> {
        if let Some(old) = old {
            // Only root may give a file away, and anyone else only to a group of their own.
            fchown(draft, Some(old.uid()), None).ok();
            fchown(draft, None, Some(old.gid())).ok();
        } else if self.group.is_some() {
            fchown(draft, None, self.group).ok();
        }
        let own = draft.metadata()?;
        let all = old.map_or(self, |old| self.and(Self::of_file(old)));
        let stranger = if all.group.is_some_and(|group| group != own.gid()) { GROUP } else { 0 };
        let mode = old.unwrap_or(&own).mode() & !(all.withheld | stranger);
        if mode == own.mode() {
            Ok(())
        } else {
            draft.set_permissions(PermissionsExt::from_mode(mode))
        }
    }

    /// Closes a folder to all but its owner, where the file system has permissions.
    pub(super) fn close(folder: &Path) {
        std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700)).ok();
    }
}

#[cfg(not(unix))]
impl Privacy {
    pub(crate) fn of_file(_: &Metadata) -> Self {
        Self::default()
    }

    pub(super) fn apply(self, draft: &File, old: Option<&Metadata>) -> io::Result<()> {
        old.map_or(Ok(()), |old| draft.set_permissions(old.permissions()))
    }

    pub(super) fn close(_: &Path) {}
}
