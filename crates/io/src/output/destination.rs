use std::io::{self, Write};
use std::path::Path;

use parquet::errors::ParquetError;
use prefrank::{Error, Privacy, Result};
use prefrank_store::Address;

use crate::source::files::{self, Input};

/// Refuses, before any work is spent, a file that cannot be written or that is one of `inputs`.
pub fn check_destination(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    prefrank::check_local(path)?;
    let shown = path.display();
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::usage(format!("{shown} is a folder; name a file to write")));
    }
    if path == Path::new("-") {
        return Err(Error::usage("this is not written to standard output; name a file"));
    }
    if let Ok(target) = path.canonicalize() {
        let is_target = |input: &Path| {
            let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
            input.canonicalize().is_ok_and(|input| input == target)
        };
        if target.is_file() && listed(inputs).any(|input| is_target(input.path())) {
            return Err(Error::usage(format!(
                "{shown} is an input, and would be lost; write to another file"
            )));
        }
    }
    let unwritable =
        |kind| Error::at(path)(io::Error::new(kind, format!("cannot be written: {kind}")));
    match path.metadata() {
        Ok(old) if !old.is_file() => return Ok(()),
        // A rename would replace it all the same.
        Ok(old) if old.permissions().readonly() => {
            return Err(unwritable(io::ErrorKind::PermissionDenied));
        }
        _ => {}
    }
    let target =
        path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::at(path))?;
    let folder = target.parent().unwrap_or(&target);
    tempfile::tempfile_in(folder).map(drop).map_err(|cause| unwritable(cause.kind()))
}

/// [`check_destination`] for a model or its settings, which never replace a table. That is what
/// `fit -o day*.csv` asks, with the model's name forgotten.
pub fn check_model_destination(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    check_destination(path, inputs)?;
    let name = path.to_string_lossy().to_lowercase();
    let tables = ["csv", "tsv", "tab", "jsonl", "ndjson", "parquet", "xlsx"];
    if !path.is_file() || !files::extension(&name).is_some_and(|own| tables.contains(&own)) {
        return Ok(());
    }
    match Input::at(path).unpacked()?.1[..] {
        // A model begins with the length of its header.
        [] | [_, _, _, _, 0, 0, 0, 0] => Ok(()),
        _ => Err(Error::usage(format!(
            "{} is a table, and would be lost; write to another file",
            path.display()
        ))),
    }
}

/// The privacy of `inputs`, and of the data files in those that are folders.
pub(crate) fn privacy_of(inputs: &[impl AsRef<Path>]) -> Privacy {
    Privacy::of(inputs).and(Privacy::of(listed(inputs).map(|input| input.path().to_owned())))
}

/// What cannot be listed is reported when it is read.
fn listed(inputs: &[impl AsRef<Path>]) -> impl Iterator<Item = Input> {
    inputs.iter().flat_map(|input| match Address::parse(input) {
        Ok(Some(address)) => Vec::from_iter(address.file().map(Input::at)),
        _ => files::inputs(&[input]).unwrap_or_default(),
    })
}

/// [`Privacy::write`] for a writer that can also fail in other ways, which it wraps
/// with [`io::Error::other`].
pub(crate) fn write_file(
    path: &Path,
    privacy: Privacy,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    privacy.write(path, write).map_err(unwrapped)
}

/// The error that a writer wrapped, so that a full disk or a closed pipe is known for what it is.
pub(super) fn unwrapped(error: Error) -> Error {
    match error {
        Error::File { path, cause } => match cause.downcast() {
            Ok(ParquetError::External(inner)) => {
                Error::at(path)(inner.downcast().map_or_else(io::Error::other, |cause| *cause))
            }
            Ok(other) => Error::at(path)(other.into()),
            Err(cause) => cause.downcast().unwrap_or_else(Error::at(path)),
        },
        other => other,
    }
}
