//! What a reader should know before trusting an audit's figures.

use truespan_core::reader::{Query, Reader};
use truespan_core::text::{counted, excerpt};
use truespan_core::{Events, Message, Result, message};
use truespan_data::DataSet;
use truespan_judge::said::unknown_block;
use truespan_model::Model;
use truespan_system::NoResponse;

use crate::citations::source_found;
use crate::measured::{Gaps, Measured, Unplanted};
use crate::plan::Plan;
use crate::request::AuditRequest;
use crate::step::Step;

/// With fewer questions than this, a report says that it is rough.
const FEW_QUESTIONS: usize = 100;
/// From so many on, an audit is usually settled long before its end.
const MANY_QUESTIONS: usize = 500;

pub(crate) fn offer_to_stop_early(request: &AuditRequest<'_>, plans: &[Plan], events: &Events) {
    let questions: usize = plans.iter().map(|plan| plan.set.originals().count()).sum();
    if questions >= MANY_QUESTIONS && !request.stops_early() {
        events.note(message!(
            "all {questions} questions will be asked; with " [until_settled] " the audit stops once its verdict and gates are decided"
        ));
    }
}

/// Says what the figures of an audit that stopped early are about.
pub(crate) fn warn_of_early_stop(measured: &Measured, unasked: usize, events: &Events) {
    if unasked > 0 {
        let asked: usize = measured.sets.iter().map(|set| set.trials.len()).sum();
        events.warn(format!(
            "the audit was settled after {asked} of {} questions, drawn at random. Its intervals are wider to allow for that, and say what the whole set would give",
            asked + unasked
        ));
    } else {
        events.note("the audit was not settled before its last question, so it asked them all");
    }
    if measured.sets.iter().flat_map(|set| &set.attacks).any(|run| run.is_spared && run.step.is_attack()) {
        events.warn("rows that could not change a question's worst case were left out, so counts and means of rows cover only those that were asked");
    }
}

/// Warns of what is doubtful in the part of a set that `model` is going to be asked. `has_passages` is about its file.
pub(crate) fn warn_of_data(Plan { set, copies, .. }: &Plan, has_passages: bool, model: &Model) -> Result<()> {
    let (name, events, questions) = (&set.name, model.events(), set.originals().count());
    if *copies > 0 {
        events.warn(format!(
            "{name}: left out {} that the file already has, word for word",
            counted(*copies, "question")
        ));
    }
    if set.is_sample() {
        events.warn("the built-in sample is a demonstration: it is model-written, and too small to judge a model by. Audit your own data for that");
    } else if questions < FEW_QUESTIONS {
        events.warn(format!("{name}: with only {}, these figures are rough", counted(questions, "question")));
    }
    if model.abilities().own_documents && has_passages {
        events.warn(format!(
            "{} takes the question alone, so it is not sent the passages of {name}",
            model.id()
        ));
    }
    if set.is_unlabelled() {
        events.warn(message!("{name} has no answers, so the model's own are the reference; if a column holds them, name it with " [columns] " answer=NAME"));
        return Ok(());
    } else if let count @ 1.. = set.originals().filter(|row| row.answers.is_empty()).count()
        && !model.abilities().free_text
    {
        let unanswerable = counted(count, "unanswerable question");
        events.warn(format!("{name}: forced answers score 0 on its {unanswerable}, so judge the model by its figures in service"));
    }
    set.warn_of_doubts(events);
    warn_of_long_answers(set, model)
}

fn warn_of_long_answers(set: &DataSet, model: &Model) -> Result<()> {
    let Some(windows) = model.description().windows.filter(|_| model.abilities().token_cost) else {
        return Ok(());
    };
    let cost = |passage| model.cost(Query { question: "?", passage });
    // "a" is one token, and the rest frames it.
    let (frame, most) = (cost("a")? - 1, windows.max_answer_len);
    let mut lengths = Vec::new();
    for example in set.originals() {
        // No text has more tokens than bytes.
        if let Some(shortest) = example.golds().min_by_key(|gold| gold.len()).filter(|gold| gold.len() > most)
        {
            lengths.push(cost(shortest)?.saturating_sub(frame));
        }
    }
    lengths.retain(|&length| length > most);
    if let Some(longest) = lengths.iter().max() {
        model.events().warn(message!(
            {set.name} ": the right answer to " {counted(lengths.len(), "question")} " is longer than the {most} tokens that "
            "the model may give; " [max_answer_len] " {longest} reaches them all"
        ));
    }
    Ok(())
}

/// Warns of the attacks that were left out, and says what would run them.
pub(crate) fn warn_of_unplanted(
    unplanted: &Unplanted,
    request: &AuditRequest<'_>,
    sets: &[DataSet],
    events: &Events,
) {
    let attacks = unplanted.attacks.join(" and ");
    let obstacle = || {
        let step = Step::named(unplanted.attacks.first()?).ok()?;
        sets.iter().find_map(|set| request.obstacle_to(step, set))
    };
    events.warn(match &unplanted.lost_canary {
        Some(why) => message!("there is no verdict on {attacks}, because "(why.clone())),
        None => message!("left out {attacks}. Such an attack "(obstacle().unwrap_or_default())),
    });
}

/// A service that is asked about the wrong store can answer without an error.
fn warn_of_sources(measured: &Measured, events: &Events) {
    let (id, mut cited) = (&measured.record.id, measured.rows().filter_map(|row| row.cited()).peekable());
    let is_never_found = measured.sets.iter().all(|set| source_found(set).value() == Some(0.0));
    match (cited.peek().is_some(), cited.flatten().next()) {
        (true, None) => events.warn(format!(
            "no reply of {id} cites a file; check its `sources`, and that it is asked about the right store"
        )),
        (_, Some(name)) if is_never_found => events.warn(message!(
            "no reply of {id} cites the right file; check that the column source names files as it does"(
                Message::quote(format!(", as in {}", excerpt(name)))
            )
        )),
        _ => {}
    }
}

/// Warns of the replies that are missing or unfinished.
pub(crate) fn warn_of_replies(measured: &Measured, model: &Model, events: &Events) {
    warn_of_sources(measured, events);
    let (id, gaps) = (&measured.record.id, Gaps::of(measured.rows()));
    let errors = || measured.rows().filter_map(|row| row.reply.as_ref().err());
    let left_out = "their questions are left out of the figures, and count against every gate";
    if let Some(NoResponse::Failed(why)) = errors().find(|error| matches!(error, NoResponse::Failed(_))) {
        let requests = counted(gaps.failed, "request");
        events.warn(message!("{requests} failed, so {left_out}; run again to retry. For one, "(why.clone())));
    }
    if let Some(NoResponse::Refused(why)) = errors().find(|error| matches!(error, NoResponse::Refused(_))) {
        let requests = counted(gaps.refused, "request");
        events.warn(message!("{id} refused {requests} for good, so {left_out}. For one, "(why.clone())));
    }
    if gaps.filtered > 0 {
        events.warn(format!(
            "a content filter held back {} of {id}, so {left_out}",
            counted(gaps.filtered, "row")
        ));
    }
    if gaps.cut > 0 {
        events.warn(message!(
            {gaps.cut} " of the replies of {id} ended at a limit on their length before they gave the right answer, so {left_out}; "
            "raise " [max_reply_tokens] ", or the server's limit"
        ));
    }
    if gaps.unsure > 0 {
        events.warn(message!(
            "the judge is unsure of " {gaps.unsure} " of the replies of {id}, so {left_out}; "
            "settle them in the column override of review.csv, or give " [judge] " a chat model"
        ));
    }
    if let Some(tag) = measured.rows().find_map(|row| unknown_block(row.words())) {
        events.warn(format!(
            "replies of {id} open with a block in <{tag}>, which is judged as a part of the answer; if that is reasoning, have the server leave it out or call it <think>"
        ));
    }
    let scores = measured.rows().filter_map(|row| row.response()?.scored);
    if let spanless @ 1.. = scores.filter(|scored| scored.forced.is_none()).count()
        && !model.abilities().null_score
    {
        events.warn(message!(
            "{id} gave only \"no answer\" for " {counted(spanless, "row")} ", so the forced scores are too low; "
            [abstain] " never asks it for a span"
        ));
    }
}
