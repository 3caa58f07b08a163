/// Why a data set, or a file that goes with one, cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum DataError {
    #[error("cannot read {file}: {cause}; check the path and its permissions")]
    Unreadable { file: String, cause: std::io::Error },

    #[error("cannot hold {file} in a temporary file: {cause}; free some space or set TMPDIR")]
    Spool { file: String, cause: std::io::Error },

    #[error("{file}: {problem}")]
    Malformed { file: String, problem: String },

    #[error("{file}: {what} is past the limit of {max} {}; raise it with {}", limit.unit(), limit.flag())]
    TooLarge { file: String, what: String, limit: Limit, max: u64 },

    #[error(
        "{file}: two different questions have the id {id:?}, {first} and {second}; `truespan check --fix` gives each its own id"
    )]
    DuplicateId { file: String, id: String, first: String, second: String },

    #[error(
        "{file}: {id:?} is a variant of {original:?}, which is not an original question of the set; add that question or drop variant_of"
    )]
    NoOriginal { file: String, id: String, original: String },

    #[error(
        "{file}: question {id:?} has no answer field, so it cannot be scored; add the answers, or name their column with --columns answer=NAME"
    )]
    Unlabelled { file: String, id: String },

    #[error("{file}: question {id:?} is empty; write it or remove it (`truespan check` lists them all)")]
    EmptyQuestion { file: String, id: String },
}

/// A stated limit on input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A file's size after decompression.
    Size,
    /// The depth of JSON's arrays and objects.
    Nesting,
    /// A passage's length.
    Passage,
    /// A question's length.
    Question,
}

impl Limit {
    fn unit(self) -> &'static str {
        match self {
            Self::Size => "MiB",
            Self::Nesting => "levels",
            Self::Passage | Self::Question => "characters",
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Size => "--max-data-mib",
            Self::Nesting => "--max-nesting",
            Self::Passage => "--max-passage-chars",
            Self::Question => "--max-question-chars",
        }
    }
}
