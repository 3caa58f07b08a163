use std::path::Path;

use truespan_attack::AttackError;
use truespan_core::DataError;
use truespan_core::reader::ReadError;
use truespan_engine::EngineError;

/// The result of anything in truespan that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its message is one line that names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument is wrong.
    Usage,
    /// A data set, a predictions file or a text is missing, malformed or past a limit.
    Data,
    /// The model is unknown, unsupported or damaged.
    Model,
    /// A download or an endpoint failed.
    Network,
    /// A file could not be written, the system refused a resource, or training broke off.
    System,
}

impl Error {
    /// What failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn empty_question() -> Self {
        Self::usage("the question is empty; give the question to answer")
    }

    pub(crate) fn no_null_odds(id: &str) -> Self {
        let remedy = "give those of the same run, for every shard";
        Self::new(ErrorKind::Data, format!("the null odds have no entry for {id:?}; {remedy}"))
    }

    /// For the server and Python, where `--doc-stride` is called `doc_stride`.
    pub(crate) fn naming_parameters(self) -> Self {
        let rename = |word: &str| match word.strip_prefix("--") {
            Some(flag) if flag != "fix`" => flag.replace('-', "_"),
            _ => word.into(),
        };
        Self { message: self.message.split(' ').map(rename).collect::<Vec<_>>().join(" "), ..self }
    }

    pub(crate) fn writing(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::new(
            ErrorKind::System,
            format!(
                "cannot write {}: {cause}; check the path, its permissions and the free space",
                path.display()
            ),
        )
    }
}

/// Turns an internal crate's error into an [`Error`]. `From` would make their types public API.
pub(crate) trait Cause {
    fn into_error(self) -> Error;
}

pub(crate) trait OrError<T> {
    fn or_error(self) -> Result<T>;
}

impl<T, E: Cause> OrError<T> for Result<T, E> {
    fn or_error(self) -> Result<T> {
        self.map_err(Cause::into_error)
    }
}

impl Cause for DataError {
    fn into_error(self) -> Error {
        Error::new(if matches!(self, Self::Spool { .. }) { ErrorKind::System } else { ErrorKind::Data }, self)
    }
}

impl Cause for EngineError {
    fn into_error(self) -> Error {
        let kind = match self {
            Self::Windows(_) => ErrorKind::Usage,
            Self::Threads { .. } => ErrorKind::System,
            _ => ErrorKind::Model,
        };
        Error::new(kind, self)
    }
}

impl Cause for ReadError {
    fn into_error(self) -> Error {
        let kind = match self {
            Self::Invalid(_) => ErrorKind::Model,
            Self::Failed(why) => {
                return Error::new(ErrorKind::Network, format!("{why}; check the endpoint and run again"));
            }
            Self::Unavailable(_) => ErrorKind::Network,
            Self::Storage(_) | Self::Stopped => ErrorKind::System,
        };
        Error::new(kind, self)
    }
}

#[cfg(feature = "train")]
impl Cause for truespan_train::TrainError {
    fn into_error(self) -> Error {
        match self {
            Self::Model(cause) => cause.into_error(),
            Self::Read(cause) => cause.into_error(),
            Self::Checkpoint { .. } => Error::new(ErrorKind::Data, self),
            _ => Error::new(ErrorKind::System, self),
        }
    }
}

impl Cause for AttackError {
    fn into_error(self) -> Error {
        match self {
            Self::Data(cause) => cause.into_error(),
            Self::Read(cause) => cause.into_error(),
        }
    }
}

/// The innermost cause of a network error, which is the one that says what happened.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
