use std::path::PathBuf;

use super::flags::{Common, hide_endpoint_flags};
use super::train::TrainingFlags;
use super::{EVENTS, Ending, print};
use crate::{Harden, Measure, Method, Result};

#[derive(clap::Args)]
#[command(mut_args(hide_endpoint_flags))]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// One or both, with a comma between
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, default_value = "distractors")]
    method: Vec<Method>,
    /// The time for training and the closing audit together. Little data needs less
    #[arg(long, value_name = "N", default_value_t = Harden::MINUTES)]
    minutes: f64,
    #[command(flatten)]
    training: TrainingFlags,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut job = Harden::new(arguments.training.options(common)?);
    (job.methods, job.minutes) = (arguments.method.clone(), arguments.minutes);
    let hardened = job.run(&arguments.training.open(&arguments.data)?)?;
    if common.json {
        print::json(&hardened)?;
    } else {
        print::line(&hardened.headline)?;
        hardened.verdict.iter().try_for_each(print::line)?;
        print::line("")?;
        print::table(
            &Measure::HEADER,
            hardened.measures.iter().chain(&hardened.wrong_answers).map(Measure::cells),
            1,
        )?;
    }
    let crate::TrainingSummary { out, records, .. } = &hardened.training;
    EVENTS.note(format!("wrote the model to {out}, and the comparison to {records}/audit/report.html"));
    Ok(Ending::Passed)
}
