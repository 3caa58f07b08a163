//! The error of every job.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::message::Message;

/// The result of anything in truespan that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its message is one line that names the cause and the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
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
    /// A failure with no other error behind it.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    /// A wrong setting or argument.
    pub fn usage(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// Something that the system refused, as in "cannot start a thread".
    pub fn system(what: &str, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::new(ErrorKind::System, format!("{what}: {cause}")).because(cause)
    }

    /// A file that could not be written.
    pub fn writing(path: &Path, cause: std::io::Error) -> Self {
        let remedy = "check the path, its permissions and the free space";
        Self::new(ErrorKind::System, format!("cannot write {}: {cause}; {remedy}", path.display()))
            .because(cause)
    }

    /// Keeps `cause` as the error's source.
    #[must_use]
    pub fn because<E: std::error::Error + Send + Sync + 'static>(self, cause: E) -> Self {
        Self { cause: Some(Arc::new(cause)), ..self }
    }

    /// The same failure, with words before and after its message.
    #[must_use]
    pub fn between(self, before: impl Into<Message>, after: impl Into<Message>) -> Self {
        Self { message: before.into().then(self.message).then(after), ..self }
    }

    /// What failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause and the remedy.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}

/// The innermost cause of a network error, which is the one that says what happened.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
