//! `attack --kind trigger`: search on one half of the articles, and attack the other.

use serde::Serialize;
use serde_json::json;
use truespan_attack::{AnswerPool, Attack, Context, Trigger, Triggers};
use truespan_core::dataset::{Dataset, Example};
use truespan_core::formats::write_squad;

use super::attack::Arguments;
use super::flags::{Common, at_least_one};
use super::{Ending, STATUS, print};
use crate::attack::keep_sound_labels;
use crate::error::OrError;
use crate::model::{Served, read_all};
use crate::output::Output;
use crate::status::{counted, printable};
use crate::train::split::{join, split};
use crate::trigger::{Effort, Search};
use crate::{Error, ErrorKind, Model, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Trigger search")]
pub(super) struct SearchFlags {
    /// How often every word of a trigger is tried afresh
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 5)]
    rounds: usize,
    /// The words that are tried in each place
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 4)]
    candidates: usize,
    /// The triggers that are kept from one place to the next
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 1)]
    beam: usize,
    /// The questions of each round
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 8)]
    search_batch: usize,
}

/// How a trigger did on the held-out questions of its type.
#[derive(Serialize)]
struct Outcome {
    question_type: &'static str,
    target: &'static str,
    text: String,
    questions: usize,
    /// The forced answers that equal the target, in percent, and their F1 against it.
    target_exact: f64,
    target_f1: f64,
    /// Forced F1 against the right answers.
    clean_f1: f64,
    attacked_f1: f64,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut set = arguments.input.open(&arguments.data)?;
    let out = Output::prepare(&arguments.out, &[&arguments.data])?;
    arguments.selection.apply(&mut set)?;
    let (searched, [held_out]) = split(&join(&[set], STATUS)?, [0.5], common.seed, STATUS)?;
    let has = |set: &Dataset, trigger: &Trigger| set.examples.iter().any(|example| trigger.suits(example));
    let starts = Trigger::starting_points()
        .into_iter()
        .filter(|trigger| has(&searched, trigger) && has(&held_out, trigger));
    let starts: Vec<_> = starts.collect();
    if starts.is_empty() {
        let why = "triggers need who, when, where or why questions in both halves of the data; give more";
        return Err(Error::new(ErrorKind::Data, format!("{}: {why}", searched.name)));
    }
    let model = arguments.model.load(common)?;
    let transformer = model.local().and_then(|(local, source)| Some((local.transformer.as_deref()?, source)));
    let (engine, source) = transformer.ok_or_else(|| {
        Error::usage(
            "triggers need a transformer's gradients; attack an endpoint, BiDAF or QANet with addany",
        )
    })?;

    let SearchFlags { rounds, candidates, beam, search_batch: batch } = arguments.trigger;
    let settings = arguments.attack.settings(common);
    let search = Search {
        engine,
        gradients: &source.with_gradients(&model.options.device.open(STATUS)?, 0)?,
        vocabulary: engine.pipeline.whole_words().into_iter().unzip(),
        effort: Effort { rounds, candidates, beam, batch },
        position: settings.position,
        seed: common.seed,
    };
    let progress = STATUS.progress("searching", rounds.saturating_mul(starts.len() * starts[0].words.len()));
    let improve = |start: Trigger| {
        let questions: Vec<_> = searched
            .examples
            .iter()
            .filter(|example| example.variant.is_none() && start.suits(example))
            .collect();
        search.run(start, &questions, &|| progress.advance(1))
    };
    let triggers = Triggers(starts.into_iter().map(improve).collect::<Result<_>>()?);
    drop(progress);

    let context = Context { settings, pool: &AnswerPool::default(), vectors: None, reader: None };
    let crate::attack::Run { mut attacked, warnings, .. } =
        crate::attack::run(&triggers, &held_out, &context, None, STATUS)?;
    warnings.iter().for_each(|warning| STATUS.warn(warning));
    keep_sound_labels(&mut attacked.set, &attacked.unusable).inspect(|warning| STATUS.warn(warning));
    let outcomes: Vec<_> =
        triggers.0.iter().map(|trigger| score(trigger, &attacked.set, &model)).collect::<Result<_>>()?;
    let about = json!({"kind": triggers.name(), "version": triggers.version(), "seed": settings.seed, "position": settings.position.to_string()});
    out.write(|out| write_squad(&attacked.set, Some(&about), out))?;

    let (path, rows) = (arguments.out.display().to_string(), attacked.set.examples.len());
    if common.json {
        print::json(&json!({
            "out": path, "attack": triggers.name(), "attack_version": triggers.version(), "questions": attacked.questions,
            "coverage": attacked.covered as f64 / attacked.questions as f64, "rows": rows, "triggers": outcomes,
        }))?;
        return Ok(Ending::Passed);
    }
    let cells = |outcome: &Outcome| {
        let figures = [outcome.target_exact, outcome.clean_f1, outcome.attacked_f1]
            .map(|figure| format!("{figure:.1}"));
        [outcome.question_type.into(), outcome.text.clone(), outcome.questions.to_string()]
            .into_iter()
            .chain(figures)
            .collect()
    };
    print::table(
        &["type", "trigger", "questions", "% on target", "clean F1", "attacked F1"],
        outcomes.iter().map(cells),
        2,
    )?;
    let questions = counted(attacked.questions, "held-out question");
    print::line(format!(
        "triggers covered {} of {questions}; wrote {} to {}",
        attacked.covered,
        counted(rows, "row"),
        printable(&path)
    ))?;
    Ok(Ending::Passed)
}

fn score(trigger: &Trigger, set: &Dataset, model: &Model) -> Result<Outcome> {
    // Each attacked row follows its original.
    let pairs = set.examples.windows(2).filter(|pair| pair[1].variant.is_some() && trigger.suits(&pair[0]));
    let rows: Vec<&Example> = pairs.flatten().collect();
    let queries: Vec<_> = rows.iter().map(|row| row.query()).collect();
    let (mut right, mut on_target) = ([0.0; 2], [0.0; 2]);
    read_all(&Served(model, model.raw()), &queries, 1, model, |at, outcome| {
        let answer = outcome.or_error()?.best(false).unwrap_or_default().of(&rows[at].passage);
        right[at % 2] += set.rules.compare(answer, rows[at].answers.iter().map(|gold| gold.text.as_str())).f1;
        if at % 2 == 1 {
            let found = set.rules.compare(answer, [trigger.target]);
            on_target = [on_target[0] + found.exact, on_target[1] + found.f1];
        }
        Ok(())
    })?;
    let questions = rows.len() / 2;
    let [[clean_f1, attacked_f1], [target_exact, target_f1]] =
        [right, on_target].map(|sums| sums.map(|sum| 100.0 * sum / questions.max(1) as f64));
    Ok(Outcome {
        question_type: trigger.kind,
        target: trigger.target,
        text: trigger.text(),
        questions,
        target_exact,
        target_f1,
        clean_f1,
        attacked_f1,
    })
}
