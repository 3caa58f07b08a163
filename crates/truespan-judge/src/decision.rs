//! From a reading to the answers that a user sees. Every command goes through here.

use serde::{Deserialize, Serialize};

use crate::calibration::{Calibration, Evidence};
use crate::declining::gives_no_answer;
use truespan_core::reader::{Candidate, Choice, Reading};
use truespan_core::span::Span;

/// Whether a model may abstain, and how its scores are calibrated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Whether no answer can be the answer.
    pub may_abstain: bool,
    /// Without one, a score is the model's own softmax.
    pub calibration: Option<Calibration>,
}

impl Decision {
    /// The least confidence that is answered, if a calibration decides that.
    pub fn threshold(&self) -> Option<f64> {
        self.calibration.filter(|_| self.may_abstain)?.threshold
    }

    /// The answer given, or `None` for no answer.
    pub fn best(&self, reading: &Reading) -> Option<Span> {
        let verdict =
            self.calibration.and_then(|fitted| fitted.answers(Evidence::of(reading, fitted.guard)?));
        match verdict {
            Some(answers) => reading.best(false).filter(|_| answers || !self.may_abstain),
            None => reading.best(self.may_abstain),
        }
    }

    /// The best `top_k` choices, by falling score. There is always at least one.
    pub fn ranking(&self, reading: &Reading, top_k: usize) -> Vec<Choice> {
        let evidence = self.calibration.and_then(|fitted| Evidence::of(reading, fitted.guard));
        let Some((calibration, evidence)) = self.calibration.zip(evidence) else {
            return reading.ranking(self.may_abstain, top_k);
        };
        let (confidence, best) = (calibration.confidence(evidence), reading.candidates[0].logit);
        let scaled = |candidate: &Candidate| Choice {
            candidate: Some(*candidate),
            probability: confidence * f64::from(candidate.logit - best).exp(),
        };
        let mut ranking: Vec<_> = reading.candidates.iter().map(scaled).collect();
        if self.may_abstain {
            // Clients sort by score, so no answer must outscore the best span exactly when it is given.
            let doubt = 1.0 - confidence;
            let probability = match self.best(reading) {
                Some(_) => doubt.min(confidence),
                None => doubt.max(confidence + doubt / 100.0),
            };
            let rank = ranking.partition_point(|choice| choice.probability >= probability);
            ranking.insert(rank, Choice { candidate: None, probability });
        }
        ranking.truncate(top_k.max(1));
        ranking
    }
}

/// The words of the answer in `reading`, and their place if the passage has them. `chosen` is the span
/// that a [`Decision`] took, of which free text has none. No answer is the empty text.
pub fn words_of<'a>(reading: &'a Reading, chosen: Option<Span>, passage: &'a str) -> (&'a str, Option<Span>) {
    match (&reading.text, reading.text_span) {
        (None, _) => (chosen.map_or("", |span| span.of(passage)), chosen),
        (Some(text), _) if gives_no_answer(text, passage) => ("", None),
        (Some(_), Some(span)) => (span.of(passage), Some(span)),
        (Some(text), None) => (text, None),
    }
}
