//! "Try to fool it": distractors against the model's own answer, with and without the guard.

use std::sync::Arc;

use serde::Serialize;
use truespan_attack::{AttackOptions, Context, ReplacementPool};
use truespan_core::span::{CharSpan, CodePoints, Span};
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_judge::{Judge, Judgement};
use truespan_model::Model;
use utoipa::ToSchema;

use crate::admission::Ticket;
use crate::queue::Asked;
use crate::refusal::Refusal;
use crate::schema::{Answer, Inputs};
use crate::service::Service;

/// What one added sentence does to an answer.
#[derive(Serialize, ToSchema)]
pub(crate) struct FoolResult {
    /// What the server answers in the context as it was given.
    before: Answer,
    /// The context with the distractor that did the most harm.
    context: String,
    /// The distractor's first code point in that context, and one past its last.
    distractor: [usize; 2],
    /// What sets it apart from the question, if it is a near miss: entity, time, scope, relation, negation, role, modality or number.
    family: Option<String>,
    /// How many distractors were tried.
    tried: usize,
    without_guard: Attempt,
    with_guard: Attempt,
}

#[derive(Serialize, ToSchema)]
struct Attempt {
    #[serde(flatten)]
    answer: Answer,
    outcome: Outcome,
}

/// From the least harm to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Held,
    Abstained,
    Changed,
    Fooled,
}

pub(crate) async fn attempt(
    service: &Service,
    ticket: &Arc<Ticket>,
    inputs: Inputs,
    model: &Model,
) -> Result<FoolResult, Refusal> {
    let Some(context) = inputs.context.clone() else {
        return Err(Refusal::invalid(
            "inputs has no context to add a distractor to; give one, or run truespan audit with --documents",
        ));
    };
    if context.trim().is_empty() {
        return Err(Refusal::invalid("the passage is blank; give some text that answers the question"));
    }
    let before = service.answer(ticket, vec![inputs.clone()], model, 1).await?.swap_remove(0).swap_remove(0);
    let clean = labelled(inputs.question, context, &before);
    let attacked = service.admission.aside(ticket, move || distracted(clean)).await?;
    let ask = async |row: &Example, guard: bool| {
        let asked =
            Asked { question: row.question.clone(), passage: Arc::clone(&row.passage), retrieved: None };
        let answer = service.answer_again(ticket, asked, &model.clone().with_guard(guard)).await?;
        let outcome = match row.judged(Judge::default(), &answer.answer, place(&answer, &row.passage)) {
            Judgement::Correct => Outcome::Held,
            Judgement::Withheld => Outcome::Abstained,
            Judgement::Hedged | Judgement::Wrong | Judgement::Invented => Outcome::Changed,
            Judgement::Fooled => Outcome::Fooled,
        };
        Ok::<_, Refusal>(Attempt { answer, outcome })
    };
    // Among equals, the least sure right answer or the surest wrong one.
    let harm = |Attempt { answer, outcome }: &Attempt| {
        (*outcome, if *outcome == Outcome::Held { -answer.score } else { answer.score })
    };
    let (mut worst, mut without_guard) = (&attacked[0], ask(&attacked[0], false).await?);
    for row in &attacked[1..] {
        let attempt = ask(row, false).await?;
        if harm(&attempt) > harm(&without_guard) {
            (worst, without_guard) = (row, attempt);
        }
    }
    let with_guard = ask(worst, true).await?;
    let CharSpan { start, end } =
        CodePoints::new(&worst.passage).to_chars(&worst.passage, worst.added().unwrap_or_default());
    let context = worst.passage.to_string();
    Ok(FoolResult {
        before,
        context,
        distractor: [start, end],
        family: worst.column("family"),
        tried: attacked.len(),
        without_guard,
        with_guard,
    })
}

fn place(answer: &Answer, context: &str) -> Option<Span> {
    let span = CodePoints::new(context).to_bytes(context, CharSpan { start: answer.start, end: answer.end });
    span.filter(|span| !span.is_empty())
}

/// The question, with the server's own answer as the right one.
fn labelled(question: String, context: String, answer: &Answer) -> Example {
    let gold = place(answer, &context)
        .map(|span| Gold { text: answer.answer.clone(), offset: GoldOffset::At(span) });
    Example {
        id: "q".into(),
        question,
        passage: context.into(),
        answers: Vec::from_iter(gold),
        ..Example::default()
    }
}

/// The question with each of its near misses or, if it has none, of `addsent`'s distractors. There is at least one.
fn distracted(clean: Example) -> Result<Vec<Example>, Refusal> {
    let has_abstained = clean.answers.is_empty();
    let set = DataSet { examples: vec![clean], ..DataSet::default() };
    let context = Context {
        options: AttackOptions::default(),
        pool: &ReplacementPool::new(&set),
        vectors: None,
        reader: None,
    };
    let (mut reason, mut is_foreign) = (None, false);
    for kind in ["nearmiss", "addsent"] {
        let attacked = truespan_attack::run(truespan_attack::by_name(kind, &[])?, &set, &context, &|| ())?;
        is_foreign |= attacked.foreign > 0;
        let mut rows = attacked.set.examples;
        rows.retain(|row| row.variant.is_some() && !row.is_control());
        if !rows.is_empty() {
            return Ok(rows);
        }
        reason = reason.or(attacked.unreached.into_keys().next());
    }
    if has_abstained && !is_foreign {
        return Err(Refusal::invalid(
            "the model finds no answer in this passage, and the question does not ask who, when, how many or how long, so no tempting one can be made; ask what the passage does answer",
        ));
    }
    Err(Refusal::invalid(format!(
        "no distractor can be made, because {}; ask one whole question in English, with who, what, when, where, why or how",
        reason.unwrap_or_default()
    )))
}
