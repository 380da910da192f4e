use std::io::{self, Write};
use std::path::Path;

use prefrank::{Error, Result};

use crate::source::files;

/// Refuses, before any work is spent, a file that cannot be written or that is one of `inputs`.
pub fn check_destination(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let shown = path.display();
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(Error::Usage(format!("{shown} is a folder; name a file to write")));
    }
    if let Ok(target) = path.canonicalize() {
        // What cannot be listed is reported when it is read.
        let inputs = inputs.iter().flat_map(|input| files::inputs(&[input]).unwrap_or_default());
        let is_target = |input: &Path| {
            let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
            input.canonicalize().is_ok_and(|input| input == target)
        };
        if target.is_file() && inputs.into_iter().any(|input| is_target(input.path())) {
            return Err(Error::Usage(format!(
                "{shown} is an input, and would be lost; write to another file"
            )));
        }
    }
    if path.exists() && !path.is_file() {
        return Ok(());
    }
    let target =
        path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::at(path))?;
    let folder = target.parent().unwrap_or(&target);
    tempfile::tempfile_in(folder).map(drop).map_err(|cause| {
        Error::at(path)(io::Error::new(
            cause.kind(),
            format!("cannot be written: {}", cause.kind()),
        ))
    })
}

/// [`prefrank::write_atomically`] for a writer that can also fail in other ways, which it wraps
/// with [`io::Error::other`].
pub(crate) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    prefrank::write_atomically(path, write).map_err(unwrapped)
}

pub(super) fn unwrapped(error: Error) -> Error {
    match error {
        Error::File { path, cause } => cause.downcast().unwrap_or_else(Error::at(path)),
        other => other,
    }
}
