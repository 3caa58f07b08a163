use std::path::PathBuf;

use truespan_core::dataset::Dataset;
use truespan_core::formats::LoadOptions;

use super::flags::{Common, DataFlags, ReadingFlags, Selection};
use super::{Ending, print};
use crate::model::CARD_FILE;
use crate::status::{counted, printable};
use crate::train::Training;
use crate::train::card::card;
use crate::train::folder::{Existing, Folder};
use crate::train::recipe::Recipe;
use crate::{Dtype, Error, Result};

#[derive(clap::Args)]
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
    #[arg(long, value_name = "N", value_parser = minutes)]
    minutes: Option<f64>,
    #[command(flatten)]
    training: TrainingFlags,
}

/// What `train` and `harden` share.
#[derive(clap::Args)]
pub(super) struct TrainingFlags {
    /// The folder for the model and its checkpoints
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Go on from the folder's checkpoint, if it has one
    #[arg(long)]
    resume: bool,
    /// Replace the model or the unfinished run in the folder
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// The Hub id or folder to start from [default: the recipe's, or deepset/tinyroberta-squad2]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: DataFlags,
}

pub(super) fn minutes(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|minutes| (0.001..=1e6).contains(minutes))
        .ok_or("give a number of minutes above 0")
}

impl TrainingFlags {
    /// Reads the recipe's data and finds its model. Whatever can be refused is refused before a download.
    pub fn set_up(&self, mut recipe: Recipe, common: &Common) -> Result<(Training<'_>, Vec<Dataset>)> {
        let existing = match (self.resume, self.overwrite) {
            (true, _) => Existing::Resume,
            (_, true) => Existing::Overwrite,
            _ => Existing::Refuse,
        };
        let options = self.reading.options(common);
        if options.dtype != Dtype::F32 {
            return Err(Error::usage("training is in f32; give --dtype int8 when the model answers"));
        }
        Folder::check(&self.out, existing)?;
        let open = |path: &PathBuf| {
            let mut set = self.input.open(path)?;
            self.selection.apply(&mut set).map(|()| set)
        };
        let sets = recipe.data.files.iter().map(open).collect::<Result<_>>()?;
        recipe.model.from = self.model.clone().or(recipe.model.from);
        // --encoding is for the data. Word vectors are published in UTF-8.
        let vectors = LoadOptions { limits: self.input.options().limits, ..LoadOptions::default() };
        Ok((Training::new(recipe, &options, vectors, &self.out, existing, common.seed)?, sets))
    }
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut recipe = Recipe::open(&arguments.recipe, &arguments.training.input.options())?;
    if !arguments.data.is_empty() {
        recipe.data.files.clone_from(&arguments.data);
    } else if recipe.data.files.is_empty() {
        return Err(Error::usage(format!(
            "{} names no data; give --data, or set data.files",
            arguments.recipe.display()
        )));
    }
    if let Some(vectors) = &arguments.vectors {
        recipe.words.get_or_insert_default().vectors = Some(vectors.clone());
    }
    recipe.run.minutes = arguments.minutes.or(recipe.run.minutes);
    let (training, sets) = arguments.training.set_up(recipe, common)?;
    let trained = training.run(&sets)?;
    trained.folder.write(CARD_FILE, card(&trained, "").as_bytes())?;
    trained.folder.close()?;

    let summary = trained.summary;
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
