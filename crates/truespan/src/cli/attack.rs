use std::path::PathBuf;

use serde_json::json;
use truespan_attack::{AnswerPool, Context, mix_in_unanswerable};
use truespan_core::formats::write_squad;
use truespan_core::reader::Reader;

use super::flags::{AttackFlags, Common, DataFlags, ModelFlags, Selection};
use super::{Ending, STATUS, print};
use crate::attack::Run;
use crate::error::OrError;
use crate::model::Served;
use crate::output::Output;
use crate::status::{counted, printable};
use crate::{Error, ErrorKind, Result};

const TRIGGER: &str = "trigger";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    pub data: PathBuf,
    /// addsent, addonesent, unanswerable, addany, addcommon, paraphrase, typo, case or trigger
    #[arg(long)]
    kind: String,
    /// Where to write each original and its variants
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// For unanswerable: mix in this SQuAD 2.0 file's unanswerable questions in place of twins
    #[arg(long, value_name = "FILE")]
    control: Option<PathBuf>,
    #[command(flatten)]
    pub attack: AttackFlags,
    #[cfg(feature = "train")]
    #[command(flatten)]
    pub trigger: super::trigger::SearchFlags,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub model: ModelFlags,
    #[command(flatten)]
    pub input: DataFlags,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    #[cfg(feature = "train")]
    if arguments.kind.trim().eq_ignore_ascii_case(TRIGGER) && arguments.control.is_none() {
        return super::trigger::run(arguments, common);
    }
    let attack =
        crate::attack::find(&arguments.kind, if cfg!(feature = "train") { &[TRIGGER] } else { &[] })?;
    let mixes = attack.keeps_given_variants();
    if arguments.control.is_some() && !mixes {
        return Err(Error::usage("--control goes with --kind unanswerable"));
    }
    let mut set = arguments.input.open(&arguments.data)?;
    let inputs = arguments.control.iter().chain(&arguments.attack.vectors).chain([&arguments.data]);
    let inputs: Vec<_> = inputs.map(PathBuf::as_path).collect();
    let out = Output::prepare(&arguments.out, &inputs)?;
    let donor = arguments.control.as_ref().map(|path| arguments.input.open_other(path)).transpose()?;
    let pool = AnswerPool::new(&set);
    arguments.selection.apply(&mut set)?;
    set.require_labels().or_error()?;
    let vectors = arguments.attack.vectors(&arguments.input)?;
    let model = attack.needs_reader().then(|| arguments.model.load(common)).transpose()?;
    let reader = model.as_ref().map(|model| Served(model, model.raw()));

    let settings = arguments.attack.settings(common);
    let context = Context {
        // The control has the same distractors and no twins.
        settings: truespan_attack::Settings {
            share: if donor.is_some() { 0.0 } else { settings.share },
            ..settings
        },
        pool: &pool,
        vectors: vectors.as_ref().map(|(vectors, _)| vectors),
        reader: reader.as_ref().map(|reader| reader as &dyn Reader),
    };
    let mut run = crate::attack::run(attack, &set, &context, model.as_ref(), STATUS)?;
    let kept = run.keep_sound_labels();
    let Run { mut attacked, warnings, queries, .. } = run;
    warnings.iter().for_each(|warning| STATUS.warn(warning));
    kept?;
    if donor.as_ref().is_some_and(|donor| donor.examples.iter().all(|example| !example.answers.is_empty())) {
        return Err(Error::new(
            ErrorKind::Data,
            "the --control file has no unanswerable question; give a SQuAD 2.0 file",
        ));
    }
    let mixed_in = donor.map(|donor| mix_in_unanswerable(&mut attacked.set, &donor, &settings));
    let about = crate::attack::about(attack, &settings);
    out.write(|out| write_squad(&attacked.set, Some(&about), out))?;

    let (questions, covered, rows) = (attacked.questions, attacked.covered, attacked.set.examples.len());
    let unanswerable = attacked.set.examples.iter().filter(|example| example.answers.is_empty()).count();
    if mixes && ((unanswerable + 1) as f64) < settings.share * rows as f64 {
        STATUS.warn(format!(
            "only {:.1}% of the rows could be made unanswerable, short of --share",
            100.0 * unanswerable as f64 / rows as f64
        ));
    }
    let (coverage, queries) = (covered as f64 / questions as f64, reader.map(|_| queries));
    let path = arguments.out.display().to_string();
    if common.json {
        print::json(&json!({
            "out": path, "attack": attack.name(), "attack_version": attack.version(), "questions": questions, "coverage": coverage,
            "rows": rows, "unanswerable": unanswerable, "repaired": attacked.repaired, "skipped": attacked.unusable.len(),
            "not_english": attacked.foreign, "queries": queries,
        }))?;
    } else {
        let reach = match mixed_in {
            Some(count) => format!("mixed in {}", counted(count, "unanswerable question")),
            None => format!(
                "{} covered {covered} of {} ({:.1}%)",
                attack.name(),
                counted(questions, "question"),
                100.0 * coverage
            ),
        };
        let cost = queries
            .map(|queries| format!(", at {:.0} queries a question", queries as f64 / questions as f64))
            .unwrap_or_default();
        print::line(format!("{reach}{cost}; wrote {} to {}", counted(rows, "row"), printable(&path)))?;
    }
    Ok(Ending::Passed)
}
