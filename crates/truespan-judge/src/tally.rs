//! What became of some questions, and the figures that gates, verdicts and tables all read from that.

use crate::judgement::Judgement;
use crate::metrics::{Sampling, Share};

/// What became of one question, by the most harmful of the rows that count for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The most harmful judgement that is known. It is `Correct` if none is.
    pub judgement: Judgement,
    /// Whether a row has no judgement, so that the question can be worse than that.
    pub is_open: bool,
    /// Whether the row that decides has an answer to give.
    pub is_answerable: bool,
}

impl Outcome {
    /// The most harm that the question can have come to.
    pub fn at_worst(self) -> Judgement {
        if self.is_open { self.judgement.max(Judgement::Wrong) } else { self.judgement }
    }
}

/// What a figure counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// A right answer, or no answer where there is none.
    Correct,
    /// A wrong answer.
    Wrong,
    /// No answer where there is one.
    Withheld,
    /// Either of the last two.
    NotCorrect,
    /// The wrong answers, and half of the withheld ones.
    Risk,
    /// The right ones among the answers that are given.
    Precision,
    /// The right answers among the questions that have one.
    AnswerableCorrect,
}

impl Measure {
    /// What a question adds to the figure, from 0 to 1, or `None` if the figure leaves it out.
    pub fn of(self, judgement: Judgement, is_answerable: bool) -> Option<f64> {
        let is_correct = judgement == Judgement::Correct;
        match self {
            Self::Correct => Some(is_correct.into()),
            Self::Wrong => Some(judgement.is_wrong().into()),
            Self::Withheld => Some((judgement == Judgement::Withheld).into()),
            Self::NotCorrect => Some((!is_correct).into()),
            Self::Risk => Some(judgement.harm()),
            Self::Precision if judgement.is_wrong() => Some(0.0),
            Self::Precision => (is_correct && is_answerable).then_some(1.0),
            Self::AnswerableCorrect => is_answerable.then_some(is_correct.into()),
        }
    }
}

/// The outcomes of some questions, each under the question's number.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<(usize, Outcome)>);

impl FromIterator<(usize, Outcome)> for Tally {
    fn from_iter<I: IntoIterator<Item = (usize, Outcome)>>(outcomes: I) -> Self {
        Self(outcomes.into_iter().collect())
    }
}

impl Tally {
    /// The questions whose outcome is known.
    pub fn known(&self) -> usize {
        self.0.len() - self.open()
    }

    /// The questions with a row that has no judgement.
    pub fn open(&self) -> usize {
        self.0.iter().filter(|(_, outcome)| outcome.is_open).count()
    }

    /// Whether some question has no answer to give.
    pub fn has_unanswerable(&self) -> bool {
        self.0.iter().any(|(_, outcome)| !outcome.is_answerable)
    }

    /// The figure for `measure`.
    pub fn figure(&self, measure: Measure) -> Figure {
        let mut figure = Figure::default();
        for &(number, Outcome { judgement, is_open, is_answerable }) in &self.0 {
            if !is_open {
                if let Some(value) = measure.of(judgement, is_answerable) {
                    figure.add(number, value);
                }
                continue;
            }
            let possible =
                [judgement, Judgement::Withheld, Judgement::Wrong].map(|other| other.max(judgement));
            let values = || possible.iter().filter_map(|&judgement| measure.of(judgement, is_answerable));
            if let Some((least, most)) = values().reduce(f64::min).zip(values().reduce(f64::max)) {
                figure.add_open(least, most);
            }
        }
        figure
    }
}

/// A percentage of some questions, with its count, its interval and the questions behind it.
///
/// An open question is left out of the value, and widens the [range](Self::range). So of 98 known
/// questions with 4 wrong, and 2 open ones, the value is 4.1 and the range is from 4 to 6.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    /// The questions that the value is over.
    pub known: usize,
    /// The questions that are left out of it.
    pub open: usize,
    /// The numbers of the known questions that add to it.
    pub behind: Vec<usize>,
    sum: f64,
    /// The least and the most that the open questions can add.
    open_sum: [f64; 2],
}

impl Figure {
    /// A mean from 0 to 100 over `known` questions, such as F1. Each open one could score anything.
    pub fn of_mean(value: f64, known: usize, open: usize) -> Self {
        Self {
            known,
            open,
            behind: Vec::new(),
            sum: value / 100.0 * known as f64,
            open_sum: [0.0, open as f64],
        }
    }

    /// Counts the question of this number, with a value from 0 to 1.
    fn add(&mut self, number: usize, value: f64) {
        self.known += 1;
        self.sum += value;
        if value > 0.0 {
            self.behind.push(number);
        }
    }

    /// Counts a question whose value is only known to lie between two ends.
    fn add_open(&mut self, least: f64, most: f64) {
        self.open += 1;
        self.open_sum = [self.open_sum[0] + least, self.open_sum[1] + most];
    }

    /// Its value and 95% interval, unless no question is known.
    pub fn share(&self, sampling: Sampling) -> Option<Share> {
        self.value().map(|value| sampling.share(value, self.known))
    }

    /// Its value, from 0 to 100, unless no question is known.
    pub fn value(&self) -> Option<f64> {
        (self.known > 0).then(|| 100.0 * self.sum / self.known as f64)
    }

    /// The known and the open questions.
    pub fn questions(&self) -> usize {
        self.known + self.open
    }

    /// The least and the most that it would be if every question were known.
    pub fn range(&self) -> [f64; 2] {
        self.open_sum.map(|open| 100.0 * (self.sum + open) / self.questions().max(1) as f64)
    }

    /// The least and the most that further questions can still make of it.
    pub fn outlook(&self) -> [f64; 2] {
        self.outlook_with(0)
    }

    /// The same if so many of its questions are in `doubt`, and could go either way.
    pub fn outlook_with(&self, doubt: usize) -> [f64; 2] {
        let ([low, high], slack) = (self.range(), 100.0 * doubt as f64 / self.questions().max(1) as f64);
        let range = [(low - slack).max(0.0), (high + slack).min(100.0)];
        [0, 1].map(|end| Sampling::Sequential.share(range[end], self.questions()).interval[end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_question_is_left_out_of_the_value_and_widens_the_range() {
        let outcome = |judgement, is_open| Outcome { judgement, is_open, is_answerable: true };
        let mut outcomes = vec![outcome(Judgement::Correct, false); 6];
        outcomes.extend([outcome(Judgement::Fooled, false), outcome(Judgement::Withheld, false)]);
        outcomes.extend([outcome(Judgement::Correct, true), outcome(Judgement::Wrong, true)]);
        let tally: Tally = outcomes.into_iter().enumerate().collect();
        for (measure, value, range) in [
            (Measure::Wrong, 12.5, [20.0, 30.0]),
            (Measure::Correct, 75.0, [60.0, 70.0]),
            (Measure::Withheld, 12.5, [10.0, 20.0]),
            (Measure::Risk, 18.75, [25.0, 35.0]),
        ] {
            let figure = tally.figure(measure);
            assert_eq!((figure.value(), figure.range()), (Some(value), range), "{measure:?}");
        }
        assert_eq!(tally.figure(Measure::NotCorrect).behind, [6, 7]);
        assert_eq!(tally.figure(Measure::Precision).known, 7);
    }
}
