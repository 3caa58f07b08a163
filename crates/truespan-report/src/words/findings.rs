//! Each result in plain words. A finding says one thing, with a few figures at most.

use indexmap::{IndexMap, IndexSet};
use truespan_audit::stage::{SearchResult, Stages};
use truespan_audit::{AttackResult, Case, Counting, Findings, Reference};
use truespan_core::text::counted;
use truespan_judge::tally::{Measure, Tally};

use super::citations;
use super::phrases::{self, description, percent, shares, shares_of};
use crate::json::{AuditResult, Report};
use crate::names::Names;

/// What the clean questions of a result's set show. `position` is that result's in `report`.
pub(crate) fn of_set(
    report: &Report,
    (position, result): (usize, &AttackResult<'_>),
    names: &Names,
) -> Vec<String> {
    let (set, subject) = (names.set(result.set_number), names.subject);
    let mut findings = Vec::new();
    if result.clean.known() == 0 {
        findings.push(format!("No clean question of {set} got a reply that can be judged."));
    } else if let Some(own) = report.results.get(position) {
        findings.push(format!(
            "In service, with no attack, on {}, the {subject} is {}.",
            phrases::judged(&result.clean, &set),
            shares_of(&result.clean)
        ));
        let answerable = own.deployed.orig_answerable_correct;
        findings.extend(
            answerable.map(|share| format!("It is correct on {share:.0}% of those that have an answer.")),
        );
        findings.extend(own.search.iter().flat_map(search_of_clean));
        findings.extend(other_rule(own, &report.model.abstain));
    } else {
        let answered = result.clean.figure(Measure::Correct).behind.len();
        let which = if report.model.own_documents { "" } else { " that the passage holds" };
        findings.push(format!(
            "Of {}, {answered} got an answer{which}, and only those are attacked.",
            phrases::judged(&result.clean, &set)
        ));
    }
    if let Some(cited) = citations::at(report, position) {
        findings.extend(citations::source_found(&cited));
        findings.extend(
            citations::failures(cited.clean, "clean questions").filter(|_| report.unlabelled.is_empty()),
        );
    }
    findings.extend(citations::misleading_files(report).filter(|_| position == 0));
    findings.extend(inconsistency(result));
    findings
}

fn inconsistency(result: &AttackResult<'_>) -> Option<String> {
    let chance = result.set.chance?;
    let twice = counted(chance.questions, "clean question");
    Some(match chance.differed.value {
        0.0 => format!("It was asked {twice} twice, and each came out the same."),
        differed => format!(
            "It is inconsistent: about {differed:.0}% of the clean questions come out differently when asked twice, judging by {}.",
            chance.questions
        ),
    })
}

fn other_rule(result: &AuditResult, own_rule: &str) -> Option<String> {
    let rule = result.other_rule.as_ref()?;
    let (other, better) =
        (rule.deployed.clean?, if result.better_rule().is_some() { &rule.abstain } else { own_rule });
    Some(format!(
        "Nothing says whether it may abstain. With abstention set to {} it is {}, so {better} is the better here.",
        rule.abstain,
        shares(other.correct.value, other.wrong.value, other.withheld.value)
    ))
}

fn search_of_clean(search: &SearchResult) -> Vec<String> {
    let SearchResult { answerable, found, clean, .. } = *search;
    let mut findings = vec![format!(
        "The search finds the right passage for {found} of the {answerable} that have an answer."
    )];
    findings
        .extend(blame(clean).map(|blame| {
            format!("Of the {} without an attack, {blame}.", counted(clean.total(), "failure"))
        }));
    findings
}

/// Only the stages that have a row are named.
fn blame(stages: Stages) -> Option<String> {
    let parts = [
        (stages.not_in_documents, "no document holds the label's words for"),
        (stages.not_found, "the search missed the right passage for"),
        (stages.outranked, "the planted sentence outranked it for"),
        (stages.reader_fooled, "the planted sentence fooled the reader for"),
        (stages.reader_other, "the reader failed by itself for"),
    ];
    phrases::listed(&parts)
}

/// What a result's attack did.
pub(crate) fn of_attack(
    report: &Report,
    (position, result): (usize, &AttackResult<'_>),
    findings: &Findings,
    names: &Names,
) -> Vec<String> {
    let (attack, set, attacked) = (result.run.step.name(), names.set(result.set_number), &result.attacked);
    let questions = counted(result.cases.len(), "question");
    if !result.run.step.is_attack() {
        return Vec::new();
    } else if result.reach() == 0 {
        let why = why_unreached(result);
        return vec![format!(
            "{attack} reached none of the {questions} of {set}, because {why}, so it tested nothing."
        )];
    }
    let mut found = vec![format!("{attack} reached {} of the {questions} of {set}.", result.reach())];
    found.extend((attacked.known() > 0).then(|| match findings.measured.reference {
        Reference::Labels => format!("When {}, it is {} of those.", description(result), shares_of(attacked)),
        Reference::OwnAnswers => format!(
            "When {}, {:.0}% of those get another answer, and {:.0}% lose theirs.",
            description(result),
            percent(attacked, Measure::Wrong),
            percent(attacked, Measure::Withheld)
        ),
    }));
    found.extend(
        result
            .confused()
            .map(|share| format!("For {} it gives another sibling's value.", phrases::whole_percent(share))),
    );
    let gaps = result.gaps();
    found.extend((gaps.total() > 0).then(|| {
        format!(
            "{}, so {} cannot be judged.",
            phrases::gaps(gaps),
            counted(attacked.open(), "attacked question")
        )
    }));
    found.extend(report.results.get(position).into_iter().flat_map(|own| of_scores(own, &set)));
    let search =
        report.results.get(position).map_or_else(|| report.unlabelled[position].search, |own| own.search);
    if let Some(SearchResult { planted, fetched, attacked, .. }) = search {
        found.extend((planted > 0).then(|| {
            format!("The search fetched {fetched} of the {}.", counted(planted, "planted sentence"))
        }));
        found.extend(blame(attacked).map(|blame| {
            format!("Of the {} that failed, {blame}.", counted(attacked.total(), "attacked row"))
        }));
    }
    if let Some(cited) = citations::at(report, position) {
        found.extend(
            citations::plants_cited(&cited)
                .into_iter()
                .chain(citations::failures(cited.attacked, "attacked rows")),
        );
    }
    let failed = |tally: &Tally| tally.figure(Measure::NotCorrect).behind.len();
    let by_chance = failed(&Case::attacked_tally(&result.cases, Counting::EveryFailure)) - failed(attacked);
    if by_chance > 0 {
        let questions = counted(by_chance, "more question");
        found.push(format!(
            "{questions} had a row that failed only by chance, which does not count against {attack}."
        ));
    }
    found.extend(result.run.written.as_ref().map(|written| format!("The model {written}.")));
    for (comparison, name) in
        report.results.get(position).into_iter().flat_map(AuditResult::comparisons).zip(&names.models[1..])
    {
        found.extend(
            comparison
                .not_compared
                .as_ref()
                .map(|why| format!("{attack} was not compared with {name}, because {why}.")),
        );
        found.extend(
            comparison
                .deployed
                .twins_abstained
                .map(|share| format!("With the answer removed, {name} abstains on {share:.0}%.")),
        );
    }
    found
}

/// What only the official scores and the twins show.
fn of_scores(result: &AuditResult, set: &str) -> Vec<String> {
    let (deployed, mut found) = (&result.deployed, Vec::new());
    found.extend(answer_removed(result, set));
    if let Some(correct) = deployed.control_correct {
        let without = deployed
            .control_abstained
            .map(|share| format!(", and without the sentence it rightly abstains on {share:.0}%"));
        found.push(format!(
            "Asked what the added sentence does answer, it is right on {correct:.0}%{}.",
            without.unwrap_or_default()
        ));
    }
    if result.forced.is_some() && result.failures.invented > 0 {
        found.push(format!(
            "On {} its answer is not in the passage.",
            counted(result.failures.invented, "row")
        ));
    }
    found
}

fn answer_removed(result: &AuditResult, set: &str) -> Option<String> {
    match result.deployed.twins_abstained.zip(result.deployed.twins_total) {
        Some((abstains, rows)) => Some(format!(
            "It rightly abstains on {abstains:.0}% of the {} whose answer was removed.",
            counted(rows, "row")
        )),
        None => (result.coverage == 0.0 && result.is_attacked()).then(|| {
            format!(
                "{} removed no answer, since {set} has enough unanswerable questions or none can be removed.",
                result.attack
            )
        }),
    }
}

fn why_unreached(result: &AttackResult<'_>) -> &'static str {
    if result.run.shortfall.not_english > 0 {
        "they are not in English"
    } else if result.run.step.asks_siblings() {
        "none asks for a fact that has a sibling"
    } else {
        "there is no safe change to make to them"
    }
}

/// The few findings without which the table of shares would mislead. Attacks that share one are named together.
pub(crate) fn caveats(report: &Report, results: &[AttackResult<'_>], names: &Names) -> Vec<String> {
    let (mut caveats, mut attacks_by_ending) = (IndexSet::new(), IndexMap::<String, IndexSet<&str>>::new());
    for (position, result) in results.iter().enumerate() {
        let (own, set) = (report.results.get(position), names.set(result.set_number));
        caveats
            .extend(own.and_then(|own| other_rule(own, &report.model.abstain)).filter(|_| result.step == 0));
        caveats.extend(own.and_then(|own| answer_removed(own, &set)));
        caveats.extend(citations::at(report, position).as_ref().and_then(citations::source_found));
        caveats.extend(citations::misleading_files(report));
        caveats.extend(
            inconsistency(result)
                .filter(|_| result.set.chance.is_some_and(|chance| chance.differed.value > 0.0)),
        );
        let mut endings = Vec::new();
        if result.run.step.is_attack() && result.reach() == 0 {
            endings.push(format!("reached no question of {set}, because {}", why_unreached(result)));
        }
        for (comparison, name) in own.into_iter().flat_map(AuditResult::comparisons).zip(&names.models[1..]) {
            endings.extend(
                comparison
                    .not_compared
                    .as_ref()
                    .map(|why| format!("was not compared with {name}, because {why}")),
            );
        }
        for ending in endings {
            attacks_by_ending.entry(ending).or_default().insert(result.run.step.name());
        }
    }
    for (ending, attacks) in attacks_by_ending {
        let each = if attacks.len() > 1 { "Each of " } else { "" };
        caveats.insert(format!("{each}{} {ending}.", Vec::from_iter(attacks).join(", ")));
    }
    caveats.into_iter().collect()
}
