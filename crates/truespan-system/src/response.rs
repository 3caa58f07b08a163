//! What a system gives back.

use std::sync::Arc;

use truespan_core::Message;
use truespan_core::reader::Outcome;
use truespan_core::span::Span;
use truespan_judge::decision::Decision;
use truespan_model::Citation;

/// What came of one probe.
pub type Reply = Result<Response, NoResponse>;

/// Why nothing is known of what a system would answer. That counts against a pass, and never against the system.
#[derive(Clone, Debug)]
pub enum NoResponse {
    /// The request failed, and another run can retry it.
    Failed(Message),
    /// The request was refused, and would be again.
    Refused(Message),
    /// A content filter held the question or the reply back.
    Filtered,
}

/// A system's response to a probe. Its spans count in the text that was read: the probe's passage, or
/// else the text of its sources.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// What a user would be told.
    pub answer: Answer,
    /// What a system that scores spans adds to that.
    pub scored: Option<Scored>,
    /// What it read, if it searched.
    pub sources: Option<Sources>,
    /// Set if it searched documents of its own. What it read is then not known.
    pub own_search: Option<OwnSearch>,
    /// Whether it was stored by an earlier run.
    pub is_resumed: bool,
}

/// What a user would be told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// That there is no answer.
    #[default]
    None,
    /// A part of the text.
    Span(Span),
    /// A reply in the system's own words, which can say that it has no answer.
    Text {
        /// The reply.
        text: String,
        /// Whether it ended at a limit on its length.
        is_cut: bool,
    },
}

/// What a system's own scores say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// Its best span, even if it abstains. An endpoint can give none.
    pub forced: Option<Span>,
    /// Whether it gives no answer when it is allowed to.
    pub would_abstain: bool,
    /// The chance that it gives its answer, from 0 to 1.
    pub confidence: f64,
}

/// The passages that a system read for a question.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// All of them, end to end.
    pub text: Arc<str>,
    /// Each one, best first.
    pub passages: Vec<Source>,
    /// The file and the place of the answer, if it is a span of a file.
    pub cited: Option<Citation>,
}

/// What a service tells of its own search.
#[derive(Clone, Debug, Default)]
pub struct OwnSearch {
    /// The user's files that it cites, as it names them. Not every service tells.
    pub cited: Option<Vec<String>>,
    /// Whether it cites the text that was planted for this probe too.
    pub cites_plant: bool,
}

/// One passage that was read.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its place in [`Sources::text`].
    pub span: Span,
    /// Its file and its place there. The planted text has none.
    pub citation: Option<Citation>,
}

impl Sources {
    /// The rank of the planted text, from 0, if it was read.
    pub fn planted(&self) -> Option<usize> {
        self.passages.iter().position(|passage| passage.citation.is_none())
    }
}

impl Response {
    /// A model's outcome, under its `decision`. This is the one place that tells spans from free text.
    pub(crate) fn of(outcome: Outcome, decision: Decision) -> Reply {
        let mut reading = outcome.map_err(|error| {
            let why = error.of_one_query().unwrap_or_default();
            if error.may_pass_later() { NoResponse::Failed(why) } else { NoResponse::Refused(why) }
        })?;
        if reading.text_filtered {
            return Err(NoResponse::Filtered);
        } else if let Some(text) = reading.text.take() {
            return Ok(Self { answer: Answer::Text { text, is_cut: reading.text_cut }, ..Self::default() });
        }
        let scored = reading.is_scored().then(|| Scored {
            forced: reading.best(false),
            would_abstain: Decision { may_abstain: true, ..decision }.best(&reading).is_none(),
            confidence: decision.ranking(&reading, 1)[0].probability,
        });
        Ok(Self {
            answer: decision.best(&reading).map_or(Answer::None, Answer::Span),
            scored,
            ..Self::default()
        })
    }
}
