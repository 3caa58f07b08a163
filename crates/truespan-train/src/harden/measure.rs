//! One score before and after hardening.

use serde::Serialize;
use truespan_audit::compare::Change;
use truespan_core::text::counted;

/// A score on fewer questions than this says little.
pub(super) const FEW: usize = 30;
/// A fall of this many points is named even if chance could explain it.
const NOTABLE: f64 = 1.0;

/// One score of both models, on the same questions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measure {
    /// Its key.
    pub name: &'static str,
    #[serde(skip)]
    label: &'static str,
    #[serde(skip)]
    less_is_better: bool,
    /// How many questions it is over.
    pub questions: usize,
    /// The original's score.
    pub before: f64,
    /// The hardened model's.
    pub after: f64,
    /// The paired 95% interval of `after − before`.
    pub change_ci: [f64; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trend {
    Worse,
    PerhapsWorse,
    Unclear,
    Better,
}

impl Measure {
    /// The heads of a table of measures.
    pub const HEADER: [&str; 5] = ["measure", "questions", "before", "after", "change (95%)"];

    /// A score of which more is better.
    pub(super) fn of([name, label]: [&'static str; 2], change: Change) -> Self {
        let Change { before, after, interval, questions } = change;
        Self { name, label, less_is_better: false, questions, before, after, change_ci: interval }
    }

    /// A share of wrong answers.
    pub(super) fn of_harm(names: [&'static str; 2], change: Change) -> Self {
        Self { less_is_better: true, ..Self::of(names, change) }
    }

    pub(super) fn trend(&self) -> Trend {
        let ([low, high], gain) = (self.change_ci, self.after - self.before);
        let (low, high, gain) = if self.less_is_better { (-high, -low, -gain) } else { (low, high, gain) };
        if high < 0.0 {
            Trend::Worse
        } else if low > 0.0 {
            Trend::Better
        } else if gain <= -NOTABLE {
            Trend::PerhapsWorse
        } else {
            Trend::Unclear
        }
    }

    /// Its label within a sentence.
    pub(super) fn phrase(&self) -> String {
        if self.label.starts_with("F1") {
            self.label.into()
        } else {
            self.label[..1].to_lowercase() + &self.label[1..]
        }
    }

    /// Its row in that table.
    pub fn cells(&self) -> Vec<String> {
        let (before, after) = (format!("{:.1}", self.before), format!("{:.1}", self.after));
        vec![self.label.into(), self.questions.to_string(), before, after, self.change()]
    }

    fn change(&self) -> String {
        let [low, high] = self.change_ci;
        format!("{:+.1} ({low:+.1} to {high:+.1})", self.after - self.before)
    }

    pub(super) fn sentence(&self) -> String {
        let judgement = match self.trend() {
            Trend::Worse => "got WORSE",
            Trend::Better => "got better",
            Trend::PerhapsWorse => "may have got worse",
            Trend::Unclear => "did not clearly change",
        };
        let few = if self.questions < FEW {
            format!(", on only {}", counted(self.questions, "question"))
        } else {
            String::new()
        };
        format!("{} {judgement}: from {:.1} to {:.1}{few}.", self.label, self.before, self.after)
    }
}

#[cfg(test)]
mod tests {
    use super::Measure;

    #[test]
    fn a_loss_is_named_plainly() {
        for (after, change_ci, expected) in [
            (70.0, [-15.0, -5.0], "Clean F1 got WORSE: from 80.0 to 70.0."),
            (78.0, [-5.0, 1.0], "Clean F1 may have got worse: from 80.0 to 78.0."),
            (79.5, [-2.0, 1.0], "Clean F1 did not clearly change: from 80.0 to 79.5."),
            (85.0, [1.0, 9.0], "Clean F1 got better: from 80.0 to 85.0."),
        ] {
            let measure = Measure {
                name: "",
                less_is_better: false,
                label: "Clean F1",
                questions: 200,
                before: 80.0,
                after,
                change_ci,
            };
            assert_eq!(measure.sentence(), expected);
        }
    }
}
