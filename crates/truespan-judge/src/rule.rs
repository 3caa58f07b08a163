//! The one judge of whether an answer is right. Official F1 drops signs and decimal points, and
//! pays for a shared unit, so it cannot be that judge.

use crate::agreement::{agrees, closed_up, keeps_name, without_own_bound};
use crate::judgement::{Given, Judgement, Prose};
use crate::prose::Reply;
use crate::terms::terms;

/// The rule for right and wrong.
#[derive(Clone, Copy, Debug)]
pub struct Judge {
    /// The least overlap of a right answer with a gold one, as F1 over their terms.
    pub least_f1: f64,
}

impl Default for Judge {
    fn default() -> Self {
        Self { least_f1: 0.5 }
    }
}

impl Judge {
    /// A reply in free text, ready to be judged.
    pub fn reply<'a>(
        self,
        given: Given<'a>,
        prose: Prose<'a>,
        golds: impl IntoIterator<Item = &'a str>,
    ) -> Reply<'a> {
        Reply::new(given, prose, golds.into_iter().collect(), self.least_f1)
    }

    /// The judgement of a span. With no `golds`, the question is unanswerable.
    pub fn judge<'a>(self, given: Given<'_>, golds: impl IntoIterator<Item = &'a str>) -> Judgement {
        let (answer, mut golds) = (given.answer.trim(), golds.into_iter().peekable());
        if answer.is_empty() {
            return Judgement::of_silence(golds.peek().is_some());
        }
        let (said, is_planted) = (terms(answer), given.is_only_in_added_text());
        for gold in golds {
            let wanted = terms(gold);
            let is_same =
                gold.trim() == answer || (!said.is_empty() && closed_up(&said) == closed_up(&wanted));
            let is_cut_otherwise =
                |answer: &str| agrees(&terms(answer), &wanted, self.least_f1) && keeps_name(answer, gold);
            let forms = [answer, without_own_bound(answer, gold.trim(), given.passage)];
            if is_same || (!is_planted && forms.into_iter().any(is_cut_otherwise)) {
                return Judgement::Correct;
            }
        }
        let is_from_added = match given.span.zip(given.added) {
            Some((span, added)) => 2 * added.overlap(span) > span.range().len(),
            None => is_planted,
        };
        if is_from_added { Judgement::Fooled } else { Judgement::Wrong }
    }
}
