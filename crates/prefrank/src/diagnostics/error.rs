use std::fmt;
use std::path::PathBuf;

use super::Message;
use crate::message;

/// What can go wrong. The variant is the kind, and the [message](Self::message) names the cause,
/// the settings concerned and, where there is one, the cure.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be used as it is.
    Input(Message),
    /// A setting or request is wrong whatever the data.
    Usage(Message),
    /// The bytes are not a whole model file that this release can read.
    ModelFile(Message),
    /// Training left the finite numbers.
    Diverged {
        /// The rate that training started with.
        learning_rate: f32,
    },
    /// EASE's matrix cannot be inverted.
    Singular,
    /// The GPU is absent, too old or too small, or has failed.
    Device(Message),
    /// The [`Observer`](crate::Observer) asked to stop.
    Interrupted,
    /// The operating system refused to read or write.
    File {
        /// The file or folder.
        path: PathBuf,
        /// The system's own error.
        cause: std::io::Error,
    },
}

impl Error {
    /// An [`Error::Input`].
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(message.into())
    }

    /// An [`Error::Usage`].
    pub fn usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }

    /// Names `path` in an I/O error; made for `map_err`.
    pub fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }

    /// What to tell the user.
    pub fn message(&self) -> Message {
        match self {
            Self::Input(message)
            | Self::Usage(message)
            | Self::ModelFile(message)
            | Self::Device(message) => message.clone(),
            Self::Diverged { learning_rate } => {
                message!(
                    "training diverged at learning rate {learning_rate}; lower ",
                    [learning_rate]
                )
            }
            Self::Singular => message!("ease cannot be solved with so small a λ; raise ", [reg]),
            Self::Interrupted => "interrupted".into(),
            Self::File { path, cause } => format!("{}: {cause}", path.display()).into(),
        }
    }

    /// The first setting that the message names.
    pub fn setting(&self) -> Option<String> {
        self.message().settings().next().map(String::from)
    }

    /// Whether one scorer's arithmetic failed, which says nothing of any other scorer.
    pub(crate) fn is_numerical(&self) -> bool {
        matches!(self, Self::Diverged { .. } | Self::Singular)
    }

    pub(crate) fn no_kernel(what: impl Into<Message>) -> Self {
        Self::Usage(message!(
            [device],
            " cuda has no kernel for ",
            what,
            "; ",
            [device],
            " cpu takes it"
        ))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.message().fmt(out)
    }
}

impl std::error::Error for Error {}

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
