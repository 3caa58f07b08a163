//! Words for a user, in which an option is a value and not yet a word: the command line calls it
//! `--doc-stride`, and Rust, Python and the server call it `doc_stride`.

use std::fmt;

/// How the caller writes an option's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `doc_stride`.
    Parameters,
    /// `--doc-stride`.
    Flags,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Text(String),
    Option(&'static str),
    Quote(String),
}

/// An error, a warning or a note. It displays with the options spelled as parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message(Vec<Part>);

impl Message {
    /// The name of an option, given as its field is spelled.
    pub fn option(name: &'static str) -> Self {
        Self(vec![Part::Option(name)])
    }

    /// Text from outside, such as what a server said. It can repeat the user's data, so it is for the
    /// terminal alone. Give it with the words that lead into it, so that the message reads well without it.
    pub fn quote(text: impl Into<String>) -> Self {
        Self(vec![Part::Quote(text.into())])
    }

    /// This message less its [quotes](Self::quote), for a file that must hold no data.
    #[must_use]
    pub fn without_quotes(&self) -> Self {
        Self(self.0.iter().filter(|part| !matches!(part, Part::Quote(_))).cloned().collect())
    }

    /// This message with the option `to` wherever it names `from`.
    #[must_use]
    pub fn renamed(&self, from: &'static str, to: &'static str) -> Self {
        let rename = |part: &Part| if *part == Part::Option(from) { Part::Option(to) } else { part.clone() };
        Self(self.0.iter().map(rename).collect())
    }

    /// This message, and then `more`.
    #[must_use]
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The text, with each option as the caller writes it.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match (part, spelling) {
                (Part::Text(words) | Part::Quote(words), _) => text += words,
                (Part::Option(name), Spelling::Parameters) => text += name,
                (Part::Option(name), Spelling::Flags) => text += &format!("--{}", name.replace('_', "-")),
            }
        }
        text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.spelled(Spelling::Parameters))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Builds a [`Message`] from format strings, `[option]`s, `{values}` to display and `(messages)`.
///
/// ```
/// use truespan_core::{Spelling, message};
///
/// let count = 3;
/// let cut = message!("{count} were cut; raise " [max_question_len] " past " {60 + 4});
/// assert_eq!(cut.spelled(Spelling::Flags), "3 were cut; raise --max-question-len past 64");
/// assert_eq!(cut.to_string(), "3 were cut; raise max_question_len past 64");
/// ```
#[macro_export]
macro_rules! message {
    (@part $text:literal) => { format!($text) };
    (@part [$option:ident]) => { $crate::Message::option(stringify!($option)) };
    (@part {$value:expr}) => { $value.to_string() };
    (@part ($message:expr)) => { $message };
    ($($part:tt)+) => { $crate::Message::default()$(.then($crate::message!(@part $part)))+ };
}
