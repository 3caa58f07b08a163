//! The verdict, in a headline and a sentence of evidence.

use truespan_audit::compare::{Comparison, Trend};
use truespan_audit::verdict::{Grade, Verdict, Weakness};
use truespan_audit::{AttackResult, Case, ENOUGH_QUESTIONS, Findings, Reference, clean_correct};
use truespan_core::text::counted;
use truespan_judge::tally::Measure;

use super::phrases::{self, description, opening, percent, shares_of, whole_percent};
use crate::json::Standing;
use crate::names::Names;

/// The grade in words, with whatever is missing from the audit.
pub(crate) fn headline(findings: &Findings, results: &[AttackResult<'_>], subject: &str) -> String {
    let Verdict { grade, weakness, .. } = findings.verdict;
    let mut headline = match (grade, weakness) {
        (_, Some(Weakness::Inconsistent)) => format!(
            "This {subject} is inconsistent: its answers change by chance, with or without an attack."
        ),
        (Grade::FailsWithoutAttack, _) => format!("This {subject} fails without any attack."),
        (Grade::Weak, Some(Weakness::WrongAnswers)) => {
            format!("This {subject} is easy to fool into wrong answers.")
        }
        (Grade::Weak, Some(Weakness::LostAnswers)) => {
            format!("This {subject} loses many of its answers under attack.")
        }
        (Grade::Weak, _) => format!("This {subject} often fails on this data, with or without an attack."),
        (Grade::Fair, Some(Weakness::WrongAnswers)) => format!("This {subject} can be fooled at times."),
        (Grade::Fair, Some(Weakness::LostAnswers)) => {
            format!("This {subject} loses some of its answers under attack.")
        }
        (Grade::Fair, _) => format!("This {subject} fails on some questions, with or without an attack."),
        (Grade::HeldUpInPart, _) => {
            format!("This {subject} held up where it was tested, but part of the audit is missing.")
        }
        (Grade::HeldUp, _) => format!("This {subject} held up against these attacks."),
        (Grade::OftenChanged, _) => format!("An attack often changes this {subject}'s answers."),
        (Grade::SometimesChanged, _) => format!("An attack changes some of this {subject}'s answers."),
        (Grade::SeldomChanged, _) => format!("These attacks seldom change this {subject}'s answers."),
        (Grade::IgnoresPassage, _) => {
            format!("There is no verdict: this {subject} ignores the passage that it is sent.")
        }
        (Grade::LostCanary, _) => {
            format!("There is no verdict: nothing shows that what is planted reaches this {subject}.")
        }
        (Grade::NotAttacked, _) => "No attack was applied, so this says nothing about robustness.".into(),
        _ if results.iter().any(|result| result.attacked.open() > result.attacked.known()) => {
            "Too few attacked questions got a reply that can be judged, so there is no verdict.".into()
        }
        _ => "Too few questions were attacked for a verdict.".into(),
    };
    if let Some(unplanted) = findings.measured.unplanted.as_ref().filter(|_| grade != Grade::LostCanary) {
        headline += if unplanted.lost_canary.is_some() {
            " Nothing shows that what is planted reaches it."
        } else {
            " No look-alike fact was planted."
        };
    }
    let is_mostly_silent = |result: &AttackResult<'_>| percent(&result.clean, Measure::Correct) < 50.0;
    if findings.measured.reference == Reference::OwnAnswers && results.iter().any(is_mostly_silent) {
        headline += match findings.measured.record.own_documents {
            true => " It gave most questions no answer.",
            false => " It gave most questions no answer that the passage holds.",
        };
    }
    if grade != Grade::HeldUpInPart && results.iter().any(|result| result.gaps().missing() > 0) {
        headline += " Some rows got no usable reply, so part of the audit is missing.";
    }
    headline
}

/// The figures behind the grade.
pub(crate) fn evidence(findings: &Findings, result: &AttackResult<'_>, names: &Names) -> String {
    let (Verdict { grade, weakness, .. }, set) = (findings.verdict, names.set(result.set_number));
    let (clean, attacked, attack) = (&result.clean, &result.attacked, result.run.step.name());
    let questions = counted(result.cases.len(), "question");
    let mut text = match (grade, findings.measured.ignored_passage, result.set.chance) {
        (Grade::IgnoresPassage, Some(found), _) => format!(
            "Sent a passage without their answer, it still gave that answer to {} of {}. So no added text reached it.",
            found.unchanged,
            counted(found.asked, "question")
        ),
        (Grade::LostCanary, ..) => format!(
            "An invented fact was planted as a canary, and {}.",
            findings.measured.lost_canary().map(|why| why.without_quotes().to_string()).unwrap_or_default()
        ),
        (Grade::NotAttacked, ..) => {
            format!("No question of {set} was changed, so the figures are for clean questions alone.")
        }
        (.., Some(chance)) if weakness == Some(Weakness::Inconsistent) => format!(
            "Asked the same clean question of {set} twice, it came out differently {:.0}% of the time. No attack does more harm than that explains.",
            chance.differed.value
        ),
        _ if attacked.known() == 0 && attacked.open() > 0 => {
            format!("Under {attack}, no question of {set} got a reply that can be judged.")
        }
        _ if findings.measured.reference == Reference::OwnAnswers => format!(
            "When {}, the answer changes for {:.0}% of {}.",
            description(result),
            percent(attacked, Measure::NotCorrect),
            counted(attacked.known(), "question")
        ),
        (Grade::FailsWithoutAttack, ..)
            if clean.has_unanswerable() && clean_correct(clean) < clean.figure(Measure::Correct).value() =>
        {
            format!(
                "In service it answers {:.0}% of the answerable questions of {set} correctly.",
                percent(clean, Measure::AnswerableCorrect)
            )
        }
        (Grade::FailsWithoutAttack, ..) => {
            format!("In service, on {}, it is {}.", phrases::judged(clean, &set), shares_of(clean))
        }
        (Grade::TooFewQuestions, ..) => format!(
            "{attack} could be judged on {} of the {questions} of {set}, which leaves the figures too uncertain. On those it is {}.",
            attacked.known(),
            shares_of(attacked)
        ),
        _ if let Some(confused) = result.confused() => format!(
            "When {}, it gives another sibling's value for {} of the {} that have a sibling, in {set}. In all it is {}.",
            description(result),
            whole_percent(confused),
            counted(attacked.known(), "question"),
            shares_of(attacked)
        ),
        _ => clean_to_attacked(result, &set),
    };
    if result.gaps().total() > 0 {
        text += &format!(" {}.", phrases::gaps(result.gaps()));
    }
    if findings.measured.reference == Reference::OwnAnswers {
        text += " Without labels, this does not say which answers are right.";
    }
    text
}

fn clean_to_attacked(result: &AttackResult<'_>, set: &str) -> String {
    let (clean, attacked) = (Case::clean_tally(&result.reached()), &result.attacked);
    let noun = if attacked.known() < result.cases.len() { "attacked question" } else { "question" };
    let [wrong, withheld] = [Measure::Wrong, Measure::Withheld].map(|measure| {
        match [&clean, attacked].map(|tally| whole_percent(percent(tally, measure))) {
            [before, after] if before == after => format!("stay at {after}"),
            [before, after] => format!("go from {before} to {after}"),
        }
    });
    format!(
        "When {}, wrong answers in service {wrong} of the {} of {set}, and withheld answers {withheld}.",
        description(result),
        counted(attacked.known(), noun),
    )
}

/// The evidence starts from these clean shares, which are not those of the whole set.
pub(crate) fn reached_when_clean(findings: &Findings, results: &[AttackResult<'_>]) -> Option<String> {
    let result = results.get(findings.verdict.result)?;
    let clean = Case::clean_tally(&result.reached());
    let differs = clean.known() > 0 && shares_of(&clean) != shares_of(&result.clean);
    (differs && findings.measured.reference == Reference::Labels).then(|| {
        let attack = result.run.step.name();
        format!(
            "On the {} that {attack} reached, with no attack, it is {}.",
            clean.known(),
            shares_of(&clean)
        )
    })
}

/// The system against the best of its baselines, by the very test that the gate makes.
pub(crate) fn rivalry(findings: &Findings, ranking: &[Standing], names: &Names) -> Option<String> {
    let rival = ranking.iter().find(|standing| standing.number > 0);
    let number = rival.map_or(1, |rival| rival.number);
    let (comparison, name) = (findings.comparisons.get(number - 1)?, &names.models[number]);
    let fails_alone =
        |standing: Option<&Standing>| standing.is_some_and(|standing| standing.fails_without_attack);
    let own_fails = fails_alone(ranking.iter().find(|standing| standing.number == 0));
    let [loses_clean, gains_clean] =
        [Trend::Worse, Trend::Better].map(|trend| comparison.shows(Measure::NotCorrect, trend));
    let sentence = match [Trend::Worse, Trend::Better].map(|trend| comparison.shows(Measure::Risk, trend)) {
        _ if fails_alone(rival) && !own_fails => format!("{name} fails without any attack."),
        [true, false] if gains_clean => {
            format!("It does worse than {name} in all, though better without an attack.")
        }
        [true, false] if comparison.past.record.stored => format!("It does worse than {name}."),
        [true, false] => format!("{name} does better."),
        [false, true] if loses_clean => {
            format!("It is worse than {name} without an attack, though better under attack.")
        }
        [false, true] if lacks_every_attack(comparison) => {
            format!("No attack was compared with {name}, and without one it does better.")
        }
        [false, true] => format!("It does better than {name}."),
        [true, true] => format!("It does better than {name} in some results, and worse in others."),
        [false, false] if loses_clean => format!("It is worse than {name} without an attack."),
        _ if is_too_small(comparison) => format!("There are too few questions to compare it with {name}."),
        [false, false] if lacks_every_attack(comparison) => {
            format!("No attack was compared with {name}, and without one it is not clearly different.")
        }
        [false, false] => format!("It is not clearly different from {name}."),
    };
    Some(opening(sentence))
}

/// Whether one side ran an attack, and only the clean rows are compared.
fn lacks_every_attack(Comparison { past, attacked, .. }: &Comparison) -> bool {
    let is_left_out = past.sets.iter().flat_map(|set| &set.not_compared).any(Option::is_some);
    (is_left_out || !past.attacks_not_run.is_empty()) && attacked.iter().all(|paired| paired.is_empty())
}

fn is_too_small(comparison: &Comparison) -> bool {
    comparison.clean.iter().all(|clean| clean.len() < ENOUGH_QUESTIONS)
}
