//! An audit without labels. It runs against the model's own clean answers, and its figures are then told as changes.

use std::collections::HashMap;

use truespan_core::reader::Reader;
use truespan_core::span::Span;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result};
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_data::scores::Scores;
use truespan_judge::metrics::Share;
use truespan_judge::{Judgement, place_of_reply};
use truespan_model::Journaled;

use super::report::{
    AuditResult, Changes, ChangesBy, ENOUGH_QUESTIONS, GateStatus, Grade, NextStep, Report, UnlabelledResult,
    Verdict,
};
use super::verdict::{FAIR, MOST_DOUBT, WEAK, words};
use super::{noise, search};

/// A set whose labels are a model's answers.
pub(super) struct References {
    /// The questions that got an answer which the passage holds.
    pub set: DataSet,
    /// The requests that failed.
    pub failed: usize,
}

/// `clean` is the originals of `set` as the model meets them.
pub(super) fn references(set: &DataSet, clean: &DataSet, journal: &Journaled) -> Result<References> {
    journal.fill(clean.originals().map(Example::query))?;
    let (mut answers, mut failed) = (HashMap::<&str, Span>::new(), 0);
    for example in clean.originals() {
        let Some(Ok(reading)) = journal.model.read(&[example.query()], 1).pop() else {
            failed += 1;
            continue;
        };
        let chosen = journal.model.decision().best(&reading);
        let (reply, chosen) = truespan_judge::decision::words_of(&reading, chosen, &example.passage);
        let span = chosen.or_else(|| place_of_reply(reply, &example.question, &example.passage));
        let is_its_answer = |span: &Span| {
            let labelled = labelled(example, span.of(&example.passage), GoldOffset::At(*span));
            reading.text.as_ref().is_none_or(|reply| labelled.judged_as_prose(reply) == Judgement::Correct)
        };
        answers.extend(span.filter(is_its_answer).map(|span| (&*example.id, span)));
    }
    let texts: HashMap<&str, &str> = clean
        .originals()
        .filter_map(|row| Some((&*row.id, answers.get(&*row.id)?.of(&row.passage))))
        .collect();
    let mut rows = Vec::new();
    let mut originals = clean.originals();
    for example in set.examples.iter().filter(|row| !row.is_control()) {
        let example = if example.variant.is_none() { originals.next().unwrap_or(example) } else { example };
        let original = example.variant.as_ref().map_or(&example.id, |variant| &variant.of);
        let offset = answers.get(&*example.id).map_or(GoldOffset::Absent, |&span| GoldOffset::At(span));
        rows.extend(texts.get(&**original).map(|text| labelled(example, text, offset)));
    }
    if rows.is_empty() {
        return Err(match journal.failures() {
            Some(why) => {
                Error::new(ErrorKind::Network, format!("no question of {} got an answer: {why}", set.name))
            }
            None => Error::new(
                ErrorKind::Model,
                format!(
                    "{} gave no answer that a passage of {} holds, so there is none to change; try one question with `truespan ask`",
                    journal.record.id, set.name
                ),
            ),
        });
    }
    Ok(References { set: set.with_examples(rows), failed })
}

fn labelled(example: &Example, text: &str, offset: GoldOffset) -> Example {
    Example { answers: vec![Gold { text: text.into(), offset }], flaw: None, ..example.clone() }
}

/// Moves the results of `report` to `unlabelled`, and gives it their verdict. `asked` is each one's questions.
pub(super) fn retell(report: &mut Report, asked: &[usize], next_step: NextStep) {
    let results = std::mem::take(&mut report.results);
    report.unlabelled =
        results.into_iter().zip(asked).map(|(result, &asked)| as_changes(result, asked)).collect();
    let results = &report.unlabelled;
    let is_mostly_silent = results.iter().any(|result| 2 * result.answered < result.questions);
    for gate in report.gates.iter_mut().filter(|gate| is_mostly_silent && gate.status == GateStatus::Passed) {
        gate.status = GateStatus::Unproven;
        gate.reasons.push("most questions got no answer that an attack could change".into());
    }
    let change = |at: &usize| results[*at].changes.changed.unwrap_or(-1.0);
    let by_change = |a: &usize, b: &usize| change(a).total_cmp(&change(b));
    let graded =
        (0..results.len()).filter(|&at| results[at].changes.attacked >= ENOUGH_QUESTIONS).max_by(by_change);
    let highest = (0..results.len()).max_by(by_change).unwrap_or(0);
    // A few attacked questions cannot grade a model, but can keep it from the best grade.
    let worst = graded.filter(|at| change(at) >= FAIR || change(&highest) < FAIR).unwrap_or(highest);
    let Changes { attacked, changed, changed_ci, .. } = results[worst].changes;
    let grade = match changed.zip(changed_ci) {
        None => Grade::NotAttacked,
        _ if attacked < ENOUGH_QUESTIONS => Grade::TooFewQuestions,
        Some((WEAK.., _)) => Grade::OftenChanged,
        Some((FAIR.., _)) => Grade::SometimesChanged,
        Some((_, [_, ..MOST_DOUBT])) => Grade::SeldomChanged,
        Some(_) => Grade::TooFewQuestions,
    };
    let mut headline = String::from(words(grade, None));
    if is_mostly_silent {
        headline += " It gave most questions no answer that the passage holds.";
    }
    if results.iter().any(|result| result.failed > 0) {
        headline += " Requests failed, so part of the audit is missing.";
    }
    let mut findings = Vec::new();
    for results in results.chunk_by(|a, b| a.set == b.set) {
        let UnlabelledResult { set, questions, answered, .. } = &results[0];
        findings.push(format!(
            "Of the {} of {}, {answered} got an answer that the passage holds, and only those are attacked.",
            counted(*questions, "question"),
            report.set_name(set)
        ));
        findings.extend(results.iter().map(finding));
    }
    report.verdict = Some(Verdict {
        grade,
        weakness: None,
        result: Some(worst),
        headline,
        evidence: format!(
            "{} Without labels, this does not say which answers are right.",
            in_words(&results[worst])
        ),
        findings,
        telling_failure: None,
        next_step: Some(next_step),
    });
}

fn in_words(result: &UnlabelledResult) -> String {
    let Changes { attacked, changed, .. } = result.changes;
    match changed {
        Some(changed) => format!(
            "When {}, the answer changes for {changed:.0}% of {}.",
            result.description,
            counted(attacked, "question")
        ),
        None => format!("{} reached no question.", result.attack),
    }
}

fn finding(result: &UnlabelledResult) -> String {
    let mut text = in_words(result);
    if let Changes { to_another: Some(another), to_none: Some(none), .. } = result.changes {
        text += &format!(" {another:.0}% get another answer, and {none:.0}% lose theirs.");
        text.extend(result.search.as_ref().map(|result| format!(" {}", search::attacked_in_words(result))));
        text.extend(result.noise.as_ref().map(|noise| format!(" {}", noise::in_words(noise))));
    }
    text.extend(result.written.as_ref().map(|written| format!(" The model {written}.")));
    text
}

fn as_changes(result: AuditResult, asked: usize) -> UnlabelledResult {
    let mut by = Vec::new();
    for table in result.families.iter().chain(&result.by) {
        by.extend(table.parts.iter().map(|part| ChangesBy {
            column: table.column.clone(),
            value: part.value.clone(),
            changes: changes(&part.deployed, part.questions, part.attacked),
        }));
    }
    UnlabelledResult {
        changes: changes(&result.deployed, result.questions, result.attacked_questions()),
        set: result.set,
        sha256: result.sha256,
        attack: result.attack,
        attack_version: result.attack_version,
        description: result.description,
        questions: asked,
        answered: result.questions,
        unreached: result.unreached,
        failed: result.failed,
        written: result.written,
        noise: result.noise,
        search: result.search,
        by,
    }
}

/// `scores` are over all `questions`. Those that were not attacked agree with themselves.
fn changes(scores: &Scores, questions: usize, attacked: usize) -> Changes {
    let shares = scores.attacked.unwrap_or_default();
    let [another, none] = [shares.wrong, shares.withheld]
        .map(|share| (share.value * questions as f64 / 100.0).round() as usize);
    let [changed, another, none] = [another + none, another, none].map(|count| Share::of(count, attacked));
    Changes {
        attacked,
        changed: changed.map(|share| share.value),
        changed_ci: changed.map(|share| share.interval),
        to_another: another.map(|share| share.value),
        to_none: none.map(|share| share.value),
    }
}
