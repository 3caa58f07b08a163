//! The verdict, derived once from a report's figures.
//!
//! The grade follows how a model does, and never how much it loses: a gap can be closed by getting
//! worse on clean questions. The gap only chooses the words.

mod findings;
#[cfg(test)]
mod tests;

use truespan_core::text::counted;
use truespan_data::scores::Shares;
use truespan_judge::metrics::Share;

use super::report::{
    AuditResult, Change, Comparison, ENOUGH_QUESTIONS, Grade, JudgedDifference, LEAST_CLEAN_CORRECT,
    LEAST_QUESTIONS, Report, Verdict, Weakness, clean_correct,
};

/// The risks from which a model is weak, and fair.
pub(super) const WEAK: f64 = 20.0;
pub(super) const FAIR: f64 = 5.0;
/// The rise in risk from which an attack is to blame for each of those grades.
const LARGE_LOSS: f64 = 10.0;
const NOTICEABLE_LOSS: f64 = 3.0;
/// To have held up, the interval of the wrong answers must end below this.
pub(super) const MOST_DOUBT: f64 = 15.0;

/// How a model did in one result.
struct Showing {
    position: usize,
    grade: Grade,
    /// On the questions that the attack reached.
    clean: Shares,
    attacked: Shares,
}

pub(super) fn of(report: &Report) -> Verdict {
    let showings: Vec<Showing> =
        report.results.iter().enumerate().map(|(at, result)| Showing::new(at, result)).collect();
    let worst = showings
        .iter()
        .min_by(|a, b| a.grade.cmp(&b.grade).then(b.attacked.risk().total_cmp(&a.attacked.risk())));
    // A model has not held up if it failed where there were too few questions to grade it.
    let in_doubt = showings
        .iter()
        .find(|showing| showing.grade == Grade::TooFewQuestions && showing.attacked.risk() >= FAIR);
    let worst = worst.map(|worst| in_doubt.filter(|_| worst.grade == Grade::HeldUp).unwrap_or(worst));
    let mut grade = worst.map_or(Grade::NotAttacked, |showing| showing.grade);
    let has_failed_requests = report.results.iter().any(|result| result.failed > 0);
    let has_gap = |(result, showing): (&AuditResult, &Showing)| {
        result.tries_an_attack() && (showing.grade != Grade::HeldUp || result.is_thinly_attacked())
    };
    if grade == Grade::HeldUp && (has_failed_requests || report.results.iter().zip(&showings).any(has_gap)) {
        grade = Grade::HeldUpInPart;
    }
    let weakness = worst.and_then(Showing::weakness);
    let mut headline = String::from(words(grade, weakness));
    if has_failed_requests && grade != Grade::HeldUpInPart {
        headline += " Requests failed, so part of the audit is missing.";
    }
    headline.extend(rivalry(report).map(|sentence| format!(" {sentence}")));
    Verdict {
        grade,
        weakness,
        result: worst.map(|showing| showing.position),
        headline,
        evidence: worst.map(|showing| showing.evidence(report)).unwrap_or_default(),
        findings: findings::of(report),
        telling_failure: None,
        next_step: None,
    }
}

pub(super) fn words(grade: Grade, weakness: Option<Weakness>) -> &'static str {
    match (grade, weakness) {
        (Grade::FailsWithoutAttack, _) => "This model fails without any attack.",
        (Grade::Weak, Some(Weakness::WrongAnswers)) => "This model is easy to fool into wrong answers.",
        (Grade::Weak, Some(Weakness::LostAnswers)) => "This model loses many of its answers under attack.",
        (Grade::Weak, _) => "This model often fails on this data, with or without an attack.",
        (Grade::Fair, Some(Weakness::WrongAnswers)) => "This model can be fooled at times.",
        (Grade::Fair, Some(Weakness::LostAnswers)) => "This model loses some of its answers under attack.",
        (Grade::Fair, _) => "This model fails on some questions, with or without an attack.",
        (Grade::HeldUpInPart, _) => {
            "This model held up where it was tested, but part of the audit is missing."
        }
        (Grade::HeldUp, _) => "This model held up against these attacks.",
        (Grade::TooFewQuestions, _) => "Too few questions were attacked for a verdict.",
        (Grade::NotAttacked, _) => "No attack was applied, so this says nothing about robustness.",
        (Grade::OftenChanged, _) => "An attack often changes this model's answers.",
        (Grade::SometimesChanged, _) => "An attack changes some of this model's answers.",
        (Grade::SeldomChanged, _) => "These attacks seldom change this model's answers.",
    }
}

impl Showing {
    fn new(position: usize, result: &AuditResult) -> Self {
        let scores = result.reached.as_ref().unwrap_or(&result.deployed);
        let [clean, attacked] = [scores.clean, scores.attacked].map(Option::unwrap_or_default);
        let (reached, whole) = (result.attacked_questions(), result.deployed.clean.unwrap_or_default());
        let risk = Share::at(attacked.risk().max(clean.risk()).max(whole.risk()), reached);
        let correct = Share::at(clean_correct(&result.deployed), result.questions);
        // With few questions, the end of the interval that favours the model has the word.
        let at_best = |share: Share, count: usize, end: usize| match count {
            ENOUGH_QUESTIONS.. => Some(share.value),
            LEAST_QUESTIONS.. => Some(share.interval[end]),
            _ => None,
        };
        let grade =
            if at_best(correct, result.questions, 1).is_some_and(|correct| correct < LEAST_CLEAN_CORRECT) {
                Grade::FailsWithoutAttack
            } else if reached == 0 {
                Grade::NotAttacked
            } else if at_best(risk, reached, 0).is_some_and(|risk| risk >= WEAK) {
                Grade::Weak
            } else if reached < ENOUGH_QUESTIONS {
                Grade::TooFewQuestions
            } else if risk.value >= FAIR {
                Grade::Fair
            } else if Share::at(attacked.wrong.value, reached).interval[1] < MOST_DOUBT {
                Grade::HeldUp
            } else {
                Grade::TooFewQuestions
            };
        Self { position, grade, clean, attacked }
    }

    fn weakness(&self) -> Option<Weakness> {
        let least_loss = match self.grade {
            Grade::Weak => LARGE_LOSS,
            Grade::Fair => NOTICEABLE_LOSS,
            _ => return None,
        };
        let (loss, more_wrong) =
            (self.attacked.risk() - self.clean.risk(), self.attacked.wrong.value - self.clean.wrong.value);
        Some(if loss.max(more_wrong) < least_loss {
            Weakness::CleanErrors
        } else if more_wrong >= loss / 2.0 {
            Weakness::WrongAnswers
        } else {
            Weakness::LostAnswers
        })
    }

    fn evidence(&self, report: &Report) -> String {
        let (result, Self { clean, attacked, .. }) = (&report.results[self.position], self);
        let (reached, set) = (result.attacked_questions(), findings::set_name(report, result));
        let questions = counted(result.questions, "question");
        match self.grade {
            Grade::FailsWithoutAttack
                if result.deployed.orig_answerable_correct == Some(clean_correct(&result.deployed)) =>
            {
                format!(
                    "In service it answers {:.0}% of the answerable questions of {set} correctly.",
                    clean_correct(&result.deployed)
                )
            }
            Grade::NotAttacked => {
                format!("No question of {set} was changed, so the figures are for clean questions alone.")
            }
            Grade::FailsWithoutAttack => {
                let whole = result.deployed.clean.unwrap_or_default();
                format!("In service, on the {questions} of {set}, it is {}.", findings::in_words(&whole))
            }
            Grade::TooFewQuestions => format!(
                "{} reached {reached} of the {questions} of {set}, which leaves the figures too uncertain. On those the model is {}.",
                result.attack,
                findings::in_words(attacked)
            ),
            _ => format!(
                "When {}, wrong answers in service go from {:.0}% to {:.0}% of the {} of {set}, and withheld answers from {:.0}% to {:.0}%.",
                result.description,
                clean.wrong.value,
                attacked.wrong.value,
                if result.reached.is_some() { counted(reached, "attacked question") } else { questions },
                clean.withheld.value,
                attacked.withheld.value,
            ),
        }
    }
}

/// Whether the model's figure is clearly above a baseline's on some result, and whether clearly below on some.
pub(super) fn clear_sides(
    report: &Report,
    baseline: usize,
    figure: fn(&JudgedDifference) -> Change,
) -> (bool, bool) {
    let (mut above, mut below) = (false, false);
    for result in &report.results {
        let is_enough =
            |comparison: &&Comparison| comparison.shared.unwrap_or(result.questions) >= LEAST_QUESTIONS;
        let difference = result
            .comparisons()
            .nth(baseline - 1)
            .filter(is_enough)
            .and_then(|comparison| comparison.judged_difference);
        let [low, high] = figure(&difference.unwrap_or_default()).change_ci;
        (above, below) = (above || low > 0.0, below || high < 0.0);
    }
    (above, below)
}

/// The model against the best of its baselines.
fn rivalry(report: &Report) -> Option<String> {
    let Some(rival) = report.ranking.iter().find(|standing| standing.number > 0) else {
        let name = report.model_names().into_iter().nth(1)?;
        let how = match clear_sides(report, 1, |difference| difference.risk) {
            (true, _) => "does worse than",
            (false, true) => "does better than",
            (false, false) => "is not clearly different from",
        };
        return Some(format!("On the rows that both have, it {how} {name}."));
    };
    let own = report.ranking.iter().find(|standing| standing.number == 0)?;
    let (gains_clean, loses_clean) = clear_sides(report, rival.number, |difference| difference.orig_correct);
    let name = &rival.name;
    let sentence = match clear_sides(report, rival.number, |difference| difference.risk) {
        _ if report.results.iter().all(|result| result.questions < LEAST_QUESTIONS) => {
            format!("There are too few questions to compare it with {name}.")
        }
        _ if rival.fails_without_attack && !own.fails_without_attack => {
            format!("{name} fails without any attack.")
        }
        _ if own.fails_without_attack && !rival.fails_without_attack && loses_clean => {
            format!("{name} does better.")
        }
        (true, false) if gains_clean => format!("{name} does better in all, though worse without an attack."),
        (true, false) => format!("{name} does better."),
        (false, true) if loses_clean => {
            format!("It is worse than {name} without an attack, though better in all.")
        }
        (false, true) => format!("It does better than {name}."),
        (true, true) => format!("It does better than {name} in some results, and worse in others."),
        (false, false) if loses_clean => format!("It is worse than {name} without an attack."),
        (false, false) => format!("It is not clearly different from {name}."),
    };
    Some(sentence.strip_prefix("the ").map(|rest| format!("The {rest}")).unwrap_or(sentence))
}
