//! A recipe: every choice of a training run, from a TOML file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use truespan_attack::Family;
use truespan_data::formats::{Limits, LoadOptions, Source};
use truespan_nn::bert::{DistilSettings, EscSettings};
use truespan_nn::words::{BidafSettings, Design, Encoder, QanetSettings, WordSettings};
use truespan_nn::{DecoderSettings, OptimiserKind, OptimiserSettings, Rule, broken_rule};

use truespan_core::{Error, ErrorKind, Result, message};
use truespan_model::{Abstain, BASE_MODEL, ModelOptions};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 1 << 20;
const MOST_BATCH: usize = 65_536;

/// Every choice of a training run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub(crate) schema_version: u32,
    pub(crate) model: ModelTable,
    pub(crate) words: Option<WordTable>,
    pub(crate) bidaf: Option<BidafSettings>,
    pub(crate) qanet: Option<QanetSettings>,
    pub(crate) decoder: Option<DecoderSettings>,
    pub(crate) data: DataTable,
    pub(crate) distractors: Option<DistractorTable>,
    pub(crate) near_misses: Option<NearMissTable>,
    pub(crate) distil: Option<DistilSettings>,
    pub(crate) esc: Option<EscSettings>,
    pub(crate) optimiser: OptimiserSettings,
    pub(crate) run: RunTable,
    /// The file that it was read from.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelTable {
    pub from: Option<String>,
    pub teacher: Option<String>,
    pub abstain: Abstain,
    pub dropout: f64,
    pub frozen_layers: usize,
    pub frozen_embeddings: bool,
    pub max_seq_len: Option<usize>,
    pub doc_stride: Option<usize>,
    pub max_question_len: Option<usize>,
    pub max_answer_len: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WordTable {
    pub vectors: Option<PathBuf>,
    pub characters: usize,
    pub flags: bool,
}

impl WordTable {
    pub fn settings(&self) -> WordSettings {
        WordSettings { characters: self.characters, flags: self.flags }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DataTable {
    pub files: Vec<PathBuf>,
    pub general: Vec<PathBuf>,
    pub general_share: f64,
    pub held_out: f64,
    pub untouched: f64,
    pub unanswerable: Option<f64>,
    pub crop: Vec<usize>,
    pub reworded: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DistractorTable {
    pub share: f64,
    pub twins: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NearMissTable {
    pub share: f64,
    pub twins: f64,
    pub unanswerable_twins: f64,
    pub families: Vec<Family>,
    pub written: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunTable {
    pub epochs: f64,
    pub steps: Option<usize>,
    pub minutes: Option<f64>,
    pub batch_size: usize,
    pub pass_tokens: usize,
    pub evaluations: usize,
    pub evaluation_questions: usize,
    pub checkpoint_minutes: f64,
    pub keep_original: f64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            schema_version: VERSION,
            model: ModelTable::default(),
            words: None,
            bidaf: None,
            qanet: None,
            decoder: None,
            data: DataTable::default(),
            distractors: None,
            near_misses: None,
            distil: None,
            esc: None,
            optimiser: OptimiserSettings::default(),
            run: RunTable::default(),
            file: None,
        }
    }
}

impl Default for ModelTable {
    fn default() -> Self {
        Self {
            from: None,
            teacher: None,
            abstain: Abstain::Auto,
            dropout: 0.1,
            frozen_layers: 0,
            frozen_embeddings: false,
            max_seq_len: None,
            doc_stride: None,
            max_question_len: None,
            max_answer_len: None,
        }
    }
}

impl Default for DataTable {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            general: Vec::new(),
            general_share: 0.5,
            held_out: 0.05,
            untouched: 0.0,
            unanswerable: None,
            crop: Vec::new(),
            reworded: 0.0,
        }
    }
}

impl Default for DistractorTable {
    fn default() -> Self {
        Self { share: 0.5, twins: 0.0 }
    }
}

impl Default for NearMissTable {
    fn default() -> Self {
        Self { share: 0.5, twins: 0.4, unanswerable_twins: 0.3, families: Family::ALL.into(), written: 0.0 }
    }
}

impl Default for RunTable {
    fn default() -> Self {
        Self {
            epochs: 2.0,
            steps: None,
            minutes: None,
            batch_size: 16,
            pass_tokens: 2048,
            evaluations: 4,
            evaluation_questions: 500,
            checkpoint_minutes: 3.0,
            keep_original: 0.0,
        }
    }
}

impl Recipe {
    /// Reads a file. Its paths count from its own folder.
    pub fn open(path: &Path, limits: Limits) -> Result<Self> {
        let options = &LoadOptions { limits, ..LoadOptions::default() };
        let source = Source::open(path, &options.limits)?;
        let mut text = String::new();
        let add = |line: &str| {
            text.extend([line, "\n"]);
            (text.len() <= MOST_BYTES)
                .then_some(())
                .ok_or("a recipe is at most 1 MiB of TOML; check that this file is one".into())
        };
        source.each_line(options, add)?;
        let mut recipe = Self::parse(&path.display().to_string(), &text)?;
        let beside = |name: &Path| path.with_file_name("").join(name);
        for file in recipe.data.files.iter_mut().chain(&mut recipe.data.general) {
            let is_published = file.to_str().and_then(truespan_data::catalog::find).is_some();
            if !is_published || beside(file).is_file() {
                *file = beside(file);
            }
        }
        recipe.words.iter_mut().flat_map(|table| &mut table.vectors).for_each(|file| *file = beside(file));
        let models = recipe.model.from.iter_mut().chain(&mut recipe.model.teacher);
        for model in models.filter(|model| beside(model.as_ref()).is_dir()) {
            *model = beside(model.as_ref()).display().to_string();
        }
        Ok(Self { file: Some(path.into()), ..recipe })
    }

    /// The data that it names: files, or published sets.
    pub fn files(&self) -> &[PathBuf] {
        &self.data.files
    }

    /// For BiDAF and QANet: a GloVe text file in place of its own.
    pub fn set_vectors(&mut self, file: impl Into<PathBuf>) {
        self.words.get_or_insert_default().vectors = Some(file.into());
    }

    /// Stops training after this long, in place of its own limit.
    pub fn set_minutes(&mut self, minutes: f64) -> Result<()> {
        self.run.minutes = Some(minutes);
        truespan_core::options::within("minutes", Some(minutes), 0.0001..=1e6)
    }

    /// Reads TOML that messages call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let wrong = |why: String| Error::new(ErrorKind::Data, format!("{name}{why}"));
        let located = |cause: toml::de::Error| {
            let line = cause
                .span()
                .map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
            wrong(format!(", line {}: {}; correct the recipe", line + 1, cause.message().trim()))
        };
        let table: toml::Table = toml::from_str(text).map_err(located)?;
        if let Some(version) = table
            .get("schema_version")
            .and_then(toml::Value::as_integer)
            .filter(|&version| version > VERSION.into())
        {
            return Err(wrong(format!(
                " has version {version}, which is newer than this truespan; upgrade truespan"
            )));
        }
        let mut recipe: Self = toml::from_str(text).map_err(located)?;
        recipe.suit_optimiser(|key| table.get("optimiser").and_then(|table| table.get(key)).is_some());
        broken_rule(recipe.rules()).map_or(Ok(recipe), |why| Err(wrong(format!(": {why}"))))
    }

    /// The defaults are for fine-tuning with AdamW, and would teach nothing otherwise.
    fn suit_optimiser(&mut self, is_given: impl Fn(&str) -> bool) {
        let from_scratch = self.design().is_some();
        let OptimiserSettings { kind, learning_rate, epsilon, weight_decay, .. } = &mut self.optimiser;
        let defaults = match kind {
            OptimiserKind::Adadelta => vec![
                ("learning_rate", learning_rate, 0.5),
                ("epsilon", epsilon, 1e-6),
                ("weight_decay", weight_decay, 0.0),
            ],
            OptimiserKind::AdamW if from_scratch => vec![("learning_rate", learning_rate, 2e-3)],
            OptimiserKind::AdamW => Vec::new(),
        };
        for (key, own, suited) in defaults {
            *own = if is_given(key) { *own } else { suited };
        }
    }

    /// The model to make, if the run starts from scratch.
    pub(crate) fn design(&self) -> Option<Design> {
        let encoder = self.bidaf.map(Encoder::Bidaf).or(self.qanet.map(Encoder::Qanet))?;
        let words = self.words.as_ref().map(WordTable::settings).unwrap_or_default();
        Some(Design { words, encoder, decoder: self.decoder })
    }

    fn rules(&self) -> Vec<Rule> {
        let part = |key, value: f64| (key, (0.0..1.0).contains(&value), "from 0 to below 1");
        let chance = |key, value: f64| (key, (0.0..=1.0).contains(&value), "from 0 to 1");
        let positive = |key, value: f64| (key, value > 0.0 && value.is_finite(), "above 0");
        let not_negative = |key, value: f64| (key, value >= 0.0 && value.is_finite(), "0 or more");
        let count = |key, value: usize| (key, value > 0, "at least 1");
        let Self { model, data, optimiser, run, .. } = self;
        let (distractors, distil, esc) = (
            self.distractors.unwrap_or_default(),
            self.distil.unwrap_or_default(),
            self.esc.unwrap_or_default(),
        );
        let near_misses = self.near_misses.clone().unwrap_or_default();
        let own = vec![
            ("[qanet]", self.bidaf.is_none() || self.qanet.is_none(), "left out if the recipe has [bidaf]"),
            part("model.dropout", model.dropout),
            (
                "model.teacher",
                model.teacher.is_none() || self.distil.is_some(),
                "left out unless the recipe has [distil]",
            ),
            part("data.general_share", data.general_share),
            ("data.held_out", (0.0..=0.4).contains(&data.held_out), "from 0 to 0.4"),
            (
                "data.held_out",
                data.held_out > 0.0 || run.evaluations == 0,
                "above 0 unless run.evaluations is 0",
            ),
            ("data.untouched", (0.0..=0.4).contains(&data.untouched), "from 0 to 0.4"),
            part("data.unanswerable", data.unanswerable.unwrap_or(0.0)),
            chance("data.reworded", data.reworded),
            chance("distractors.share", distractors.share),
            chance("distractors.twins", distractors.twins),
            chance("near_misses.share", near_misses.share),
            chance("near_misses.twins", near_misses.twins),
            (
                "near_misses.unanswerable_twins",
                (0.0..=1.0 - near_misses.twins + 1e-9).contains(&near_misses.unanswerable_twins),
                "from 0 to what near_misses.twins leaves of 1",
            ),
            part("near_misses.written", near_misses.written),
            ("near_misses.families", !near_misses.families.is_empty(), "a list of one or more"),
            chance("distil.weight", distil.weight),
            positive("distil.temperature", distil.temperature),
            not_negative("distil.null_lead", distil.null_lead),
            not_negative("distil.states", distil.states),
            chance("distil.garbled", distil.garbled),
            chance("esc.sigma", esc.sigma),
            not_negative("esc.lambda", esc.lambda),
            ("esc.neighbours", (1..=100).contains(&esc.neighbours), "from 1 to 100"),
            count("esc.layers", esc.layers),
            positive("optimiser.learning_rate", optimiser.learning_rate),
            part("optimiser.warm_up", optimiser.warm_up),
            part("optimiser.betas", optimiser.betas[0]),
            part("optimiser.betas", optimiser.betas[1]),
            part("optimiser.rho", optimiser.rho),
            part("optimiser.average", optimiser.average),
            positive("optimiser.epsilon", optimiser.epsilon),
            not_negative("optimiser.weight_decay", optimiser.weight_decay),
            positive("optimiser.clip_norm", optimiser.clip_norm),
            positive("run.epochs", run.epochs),
            count("run.steps", run.steps.unwrap_or(1)),
            positive("run.minutes", run.minutes.unwrap_or(1.0)),
            ("run.batch_size", (1..=MOST_BATCH).contains(&run.batch_size), "from 1 to 65536"),
            count("run.pass_tokens", run.pass_tokens),
            count("run.evaluation_questions", run.evaluation_questions),
            not_negative("run.checkpoint_minutes", run.checkpoint_minutes),
            part("run.keep_original", run.keep_original),
        ];
        let design =
            self.design().map(|design| design.rules()).or(self.decoder.map(|decoder| decoder.rules()));
        [own, design.unwrap_or_default()].concat()
    }

    /// Lets the options that were given win over the recipe, and gives the options that result.
    pub(crate) fn merge(&mut self, given: &ModelOptions) -> Result<ModelOptions> {
        match (self.design(), &self.model.from) {
            (Some(_), Some(_)) => {
                return Err(Error::usage(
                    message!("[bidaf] and [qanet] make a new model; leave out either that table, or " [model] " and model.from"),
                ));
            }
            (None, _) if self.words.is_some() => {
                return Err(Error::usage(
                    message!([vectors] " and [words] are for a new model; add [bidaf] or [qanet] to the recipe, or leave them out"),
                ));
            }
            (None, None) => self.model.from = Some(BASE_MODEL.into()),
            _ => {}
        }
        let (model, mut options) = (&mut self.model, given.clone());
        for (own, flag) in [
            (&mut model.max_seq_len, &mut options.max_seq_len),
            (&mut model.doc_stride, &mut options.doc_stride),
            (&mut model.max_question_len, &mut options.max_question_len),
            (&mut model.max_answer_len, &mut options.max_answer_len),
        ] {
            *own = flag.or(*own);
            *flag = *own;
        }
        if given.abstain != Abstain::Auto {
            model.abstain = given.abstain;
        }
        options.abstain = model.abstain;
        Ok(options)
    }

    /// As TOML that means the same from any folder.
    pub(crate) fn stored(&self) -> Result<String> {
        let mut stored = self.clone();
        let whole =
            |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into()).to_string_lossy().into_owned();
        let vectors = stored.words.iter_mut().flat_map(|table| &mut table.vectors);
        stored
            .data
            .files
            .iter_mut()
            .chain(&mut stored.data.general)
            .chain(vectors)
            .for_each(|file| *file = whole(file).into());
        stored
            .model
            .from
            .iter_mut()
            .chain(&mut stored.model.teacher)
            .for_each(|model| *model = whole(model.as_ref()));
        toml::to_string(&stored)
            .map_err(|cause| Error::usage(format!("the recipe cannot be stored: {cause}")))
    }
}
