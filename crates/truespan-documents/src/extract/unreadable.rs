//! Why a reader gives no text.

pub(super) enum Unreadable {
    TooLarge,
    /// The cause and the remedy.
    Faulty(String),
}

impl Unreadable {
    pub fn damaged(format: &str, cause: impl std::fmt::Display) -> Self {
        Self::Faulty(format!("this is not a readable {format} file ({cause}); save or export it again"))
    }
}
