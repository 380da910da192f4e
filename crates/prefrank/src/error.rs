use std::path::PathBuf;

/// What can go wrong. Every message names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be used as it is.
    #[error("{0}")]
    Input(String),
    /// A setting or request is wrong whatever the data.
    #[error("{0}")]
    Usage(String),
    /// The bytes are not a whole model file that this release can read.
    #[error("{0}")]
    ModelFile(String),
    /// Training left the finite numbers.
    #[error("training diverged at learning rate {learning_rate}; lower --learning-rate")]
    Diverged {
        /// The rate that training started with.
        learning_rate: f32,
    },
    /// The [`Device`](crate::device::Device) is absent, too old or too small, or has failed.
    #[error("{0}")]
    Device(String),
    /// The [`Observer`](crate::Observer) asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused to read or write.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The system's own error.
        cause: std::io::Error,
    },
}

impl Error {
    /// Names `path` in an I/O error; made for `map_err`.
    pub fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }

    pub(crate) fn no_kernel(what: &str) -> Self {
        Self::Usage(format!("--device cuda has no kernel for {what}; --device cpu takes it"))
    }
}

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
