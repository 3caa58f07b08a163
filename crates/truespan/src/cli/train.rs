use std::path::PathBuf;

use truespan_core::text::{counted, printable};

use super::flags::{Common, hide_endpoint_flags, open};
use super::{Ending, print};
use crate::{
    DataSet, Error, Existing, LoadOptions, ModelOptions, Recipe, Result, Selection, Train, TrainingOptions,
};

#[derive(clap::Args)]
#[command(mut_args(hide_endpoint_flags))]
pub(super) struct Arguments {
    /// A TOML file
    recipe: PathBuf,
    /// Train on this in place of the recipe's files. Can be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// For BiDAF and QANet: a GloVe text file, plain or gzipped, in place of the recipe's
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Stop training after this long, in place of the recipe's limit
    #[arg(long, value_name = "N")]
    minutes: Option<f64>,
    #[command(flatten)]
    training: TrainingFlags,
}

/// What `train` and `harden` share.
#[derive(clap::Args)]
pub(super) struct TrainingFlags {
    /// The folder for the model, which gets nothing from the data
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder for the checkpoint, the recipe as it ran and any audit [default: beside --out, as DIR-run]
    #[arg(long, value_name = "DIR")]
    records: Option<PathBuf>,
    /// Go on from the run's checkpoint, if it has one
    #[arg(long)]
    resume: bool,
    /// Replace the model or the unfinished run in the folder
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// The Hub id or folder to start from [default: for harden, truespan-reader-1; for train, the recipe's or
    /// deepset/tinyroberta-squad2]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: LoadOptions,
}

impl TrainingFlags {
    /// Whatever can be refused is refused before the data is read.
    pub fn options(&self, common: &Common) -> Result<TrainingOptions> {
        let mut options = TrainingOptions::new(&self.out);
        if self.resume {
            options.existing = Existing::Resume;
        } else if self.overwrite {
            options.existing = Existing::Overwrite;
        }
        (options.from, options.model) = (self.model.clone(), common.completed(&self.options));
        (options.selection, options.input, options.seed) = (self.selection, self.input.clone(), common.seed);
        (options.records, options.catches_signals) = (self.records.clone(), true);
        options.check().map(|()| options)
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Vec<DataSet>> {
        paths.iter().map(|path| open(path, &self.input)).collect()
    }
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut recipe = Recipe::open(&arguments.recipe, arguments.training.input.limits)?;
    if let Some(vectors) = &arguments.vectors {
        recipe.set_vectors(vectors);
    }
    if let Some(minutes) = arguments.minutes {
        recipe.set_minutes(minutes)?;
    }
    let data = if arguments.data.is_empty() { recipe.files() } else { &arguments.data };
    if data.is_empty() {
        return Err(Error::usage(format!(
            "{} names no data; give --data, or set data.files",
            arguments.recipe.display()
        )));
    }
    let options = arguments.training.options(common)?;
    let sets = arguments.training.open(data)?;
    let summary = Train::new(recipe, options).run(&sets)?;
    if common.json {
        print::json(&summary)?;
    } else {
        let kept = summary
            .held_out_f1
            .map(|f1| format!(" and kept step {}, with held-out F1 {f1:.1}", summary.kept_step));
        let steps = counted(summary.steps, "step");
        print::line(format!(
            "trained for {steps}{}; wrote {}",
            kept.unwrap_or_default(),
            printable(&summary.out)
        ))?;
    }
    Ok(Ending::Passed)
}
