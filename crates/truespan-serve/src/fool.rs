//! "Try to fool it": distractors against the model's own answer, with and without the guard.

use serde::Serialize;
use truespan_attack::{AnswerPool, AttackOptions, Context};
use truespan_core::metrics::Rules;
use truespan_core::span::{CharSpan, CodePoints};
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use utoipa::ToSchema;

use crate::refusal::Refusal;
use crate::schema::{Answer, Inputs};
use crate::service::{QueueSlot, Service, aside};
use truespan_model::Model;

/// What one added sentence does to an answer.
#[derive(Serialize, ToSchema)]
pub(crate) struct FoolResult {
    /// The model's best span in the context as it was given.
    before: Answer,
    /// The context with the distractor that did the most harm.
    context: String,
    /// The distractor's first code point in that context, and one past its last.
    distractor: [usize; 2],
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

pub(crate) async fn trial(
    service: &Service,
    slot: &QueueSlot,
    inputs: Inputs,
    model: &Model,
) -> Result<FoolResult, Refusal> {
    let ask = async |context: &str, model: Model| {
        let inputs = vec![Inputs { question: inputs.question.clone(), context: context.into() }];
        Ok::<_, Refusal>(service.answer(slot, inputs, &model, 1).await?.swap_remove(0).swap_remove(0))
    };
    let before = ask(
        &inputs.context,
        model
            .clone()
            .with_decision(truespan_core::decision::Decision { may_abstain: false, ..model.decision() }),
    )
    .await?;
    let given = (inputs.clone(), before.clone());
    let attacked = aside(slot, move || distracted(given.0, &given.1)).await?;
    let judge = |answer: Answer, [start, _]: [usize; 2]| {
        let outcome = match answer.answer.as_str() {
            "" => Outcome::Abstained,
            text if Rules::Squad1.compare(text, [&*before.answer]).f1 >= 0.5 => Outcome::Held,
            _ if answer.end > start => Outcome::Fooled,
            _ => Outcome::Changed,
        };
        Attempt { answer, outcome }
    };
    let mut tries = Vec::new();
    for (context, distractor) in attacked {
        let answer = ask(&context, model.clone().with_guard(false)).await?;
        tries.push((judge(answer, distractor), context, distractor));
    }
    let tried = tries.len();
    // Among equals, the least sure right answer or the surest wrong one.
    let harm = |Attempt { answer, outcome }: &Attempt| {
        (*outcome, (1e9 * if *outcome == Outcome::Held { -answer.score } else { answer.score }) as i64)
    };
    let Some((without_guard, context, distractor)) =
        tries.into_iter().max_by_key(|(attempt, ..)| harm(attempt))
    else {
        return Err(Refusal::invalid(
            "no distractor can be made for this; ask in English, with who, what, when, where or how many, and name something in the passage",
        ));
    };
    let with_guard = judge(ask(&context, model.clone().with_guard(true)).await?, distractor);
    Ok(FoolResult { before, context, distractor, tried, without_guard, with_guard })
}

/// The context with each of `addsent`'s distractors at its end, and that sentence's code points.
fn distracted(
    Inputs { question, context }: Inputs,
    answer: &Answer,
) -> Result<Vec<(String, [usize; 2])>, Refusal> {
    let span =
        CodePoints::new(&context).to_bytes(&context, CharSpan { start: answer.start, end: answer.end });
    let gold = Gold { text: answer.answer.clone(), offset: GoldOffset::At(span.unwrap_or_default()) };
    let example = Example {
        id: "q".into(),
        question,
        passage: context.into(),
        answers: vec![gold],
        ..Example::default()
    };
    let set = DataSet { examples: vec![example], ..DataSet::default() };
    let context = Context {
        options: AttackOptions::default(),
        pool: &AnswerPool::default(),
        vectors: None,
        reader: None,
    };
    let attacked = truespan_attack::run(truespan_attack::by_name("addsent", &[])?, &set, &context, &|| ())?;
    let marked = |row: &Example| {
        let CharSpan { start, end } = CodePoints::new(&row.passage).to_chars(&row.passage, row.added()?);
        Some((row.passage.to_string(), [start, end]))
    };
    Ok(attacked.set.examples.iter().filter_map(marked).collect())
}
