use std::path::PathBuf;

use serde_json::json;

use super::flags::Common;
use super::train::{TrainingFlags, minutes};
use super::{Ending, STATUS, print};
use crate::Result;
use crate::harden::{self, Hardened, Measure, Method};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// One or both, with a comma between
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, default_value = "distractors")]
    method: Vec<Method>,
    /// The time for training and the closing audit together. Little data needs less
    #[arg(long, value_name = "N", value_parser = minutes, default_value_t = 40.0)]
    minutes: f64,
    #[command(flatten)]
    training: TrainingFlags,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut recipe = harden::recipe(&arguments.method, arguments.minutes)?;
    recipe.data.files.clone_from(&arguments.data);
    let (training, sets) = arguments.training.set_up(recipe, common)?;
    let Hardened { summary, findings, report } = harden::harden(training, &sets, arguments.minutes)?;
    if common.json {
        print::json(
            &json!({"training": summary, "measures": findings.measures, "verdict": findings.verdict, "audit": report}),
        )?;
    } else {
        findings.verdict.iter().try_for_each(print::line)?;
        print::line("")?;
        print::table(&Measure::HEADER, findings.measures.iter().map(Measure::cells), 1)?;
    }
    STATUS.note(format!("wrote the model to {0}, and the comparison to {0}/audit/report.html", summary.out));
    Ok(Ending::Passed)
}
