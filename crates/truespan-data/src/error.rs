use truespan_core::{Error, ErrorKind, Message, message};

/// Why a data set, or a file that goes with one, cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum DataError {
    Unreadable {
        file: String,
        #[source]
        cause: std::io::Error,
    },
    Spool {
        file: String,
        #[source]
        cause: std::io::Error,
    },
    Malformed {
        file: String,
        problem: Message,
    },
    TooLarge {
        file: String,
        what: String,
        limit: Limit,
        max: u64,
    },
    DuplicateId {
        file: String,
        id: String,
        first: String,
        second: String,
    },
    NoOriginal {
        file: String,
        id: String,
        original: String,
    },
    Unlabelled {
        file: String,
        id: String,
    },
    EmptyQuestion {
        file: String,
        id: String,
    },
}

impl DataError {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::Unreadable { file, cause } => {
                message!("cannot read {file}: {cause}; check the path and its permissions")
            }
            Self::Spool { file, cause } => {
                message!("cannot hold {file} in a temporary file: {cause}; free some space or set TMPDIR")
            }
            Self::Malformed { file, problem } => message!("{file}: "(problem.clone())),
            Self::TooLarge { file, what, limit, max } => {
                let (unit, option) = limit.unit_and_option();
                message!("{file}: {what} is past the limit of {max} {unit}; raise it with "(Message::option(
                    option
                )))
            }
            Self::DuplicateId { file, id, first, second } => message!(
                "{file}: two different questions have the id {id:?}, {first} and {second}; "
                "`truespan check --fix` gives each its own id"
            ),
            Self::NoOriginal { file, id, original } => message!(
                "{file}: {id:?} is a variant of {original:?}, which is not an original question of the set; "
                "add that question or drop variant_of"
            ),
            Self::Unlabelled { file, id } => message!(
                "{file}: question {id:?} has no answer field, so it cannot be scored; "
                "add the answers, or name their column with " [columns] " answer=NAME"
            ),
            Self::EmptyQuestion { file, id } => {
                message!(
                    "{file}: question {id:?} is empty; write it or remove it (`truespan check` lists them all)"
                )
            }
        }
    }
}

impl From<DataError> for Error {
    fn from(cause: DataError) -> Self {
        let kind = if matches!(cause, DataError::Spool { .. }) { ErrorKind::System } else { ErrorKind::Data };
        Self::new(kind, cause.message()).because(cause)
    }
}

/// A stated limit on input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A file's size after decompression.
    Size,
    /// A set's rows.
    Rows,
    /// The depth of JSON's arrays and objects.
    Nesting,
    /// A passage's length.
    Passage,
    /// A question's length.
    Question,
}

impl Limit {
    fn unit_and_option(self) -> (&'static str, &'static str) {
        match self {
            Self::Size => ("MiB", "max_data_mib"),
            Self::Rows => ("rows", "max_rows"),
            Self::Nesting => ("levels", "max_nesting"),
            Self::Passage => ("characters", "max_passage_chars"),
            Self::Question => ("characters", "max_question_chars"),
        }
    }
}
