//! `truespan.json`: what a model's folder says about abstention, its own defaults and its confidence.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truespan_core::output::Output;
use truespan_core::{Error, ErrorKind, Events, Message, Result, message};
use truespan_engine::WindowSettings;
use truespan_judge::calibration::Calibration;

use crate::device::Device;
use crate::dtype::Dtype;
use crate::folder::{ModelFolder, SETTINGS_FILE};
use crate::options::{Abstain, ModelOptions};

/// Version 2 adds `calibration`. Version 3 adds `defaults`, `trained_seq_len` and the calibration's `weights`.
const VERSION: u32 = 3;
/// The window that transformers' scripts train on, and with them nearly every published model.
const USUAL_TRAINED_SEQ_LEN: usize = 384;

/// The content of the file. A folder without one has the default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSettings {
    /// Whether the model may give no answer.
    pub abstain: Abstain,
    /// The options that it was trained or calibrated under.
    pub defaults: StoredOptions,
    /// The longest window that it was trained on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trained_seq_len: Option<usize>,
    /// Its confidence and threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Fitted>,
}

/// The options that decide a model's answers, as its folder makes them the defaults.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "see ModelOptions")]
pub struct StoredOptions {
    #[serde(flatten)]
    pub windows: Option<WindowSettings>,
    pub align_to_words: bool,
    pub guard: bool,
    pub dtype: Dtype,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decoder_iterations: Option<usize>,
    /// Whether it was trained to answer a yes-or-no question with the sentence that settles it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gives_evidence: bool,
    /// Whether it was trained to judge each of a question's passages by itself, so that spans of several
    /// passages compare by their lead over their own passage's null score.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ranks_by_margin: bool,
}

/// A calibration, and what it was fitted on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fitted {
    /// The curve and its threshold.
    #[serde(flatten)]
    pub curve: Calibration,
    /// The [fingerprint](ModelFolder::fingerprint) of the weights that it is for.
    pub weights: Option<String>,
    /// The least F1 of a right answer.
    pub min_f1: f64,
    /// The precision that the threshold aims for.
    pub target_precision: Option<f64>,
    /// How many questions it was fitted on.
    pub questions: usize,
    /// The hash of their file.
    pub data_sha256: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    schema_version: Option<u32>,
    #[serde(flatten)]
    content: T,
}

impl StoredSettings {
    /// Those of `folder`. A calibration of other weights is left out, with a warning.
    pub fn of(folder: &ModelFolder, events: &Events) -> Result<Self> {
        let mut stored = Self::read(folder)?;
        if let Some(weights) = stored.calibration.as_ref().and_then(|fitted| fitted.weights.as_ref())
            && *weights != folder.fingerprint()?
        {
            let id = &folder.id;
            events.warn(format!("the calibration of {id} is for other weights, and is not used; run `truespan calibrate` again"));
            stored.calibration = None;
        }
        Ok(stored)
    }

    /// The file as it stands in `folder`.
    pub fn read(folder: &ModelFolder) -> Result<Self> {
        let path = folder.path.join(SETTINGS_FILE);
        if !path.exists() {
            let [gives_evidence, ranks_by_margin] = [folder.is_built_in; 2];
            let defaults = StoredOptions { gives_evidence, ranks_by_margin, ..StoredOptions::default() };
            return Ok(Self { defaults, ..Self::default() });
        }
        let wrong = |why: String| Error::new(ErrorKind::Model, format!("{}: {why}", path.display()));
        let malformed =
            |cause| wrong(format!("{cause}; correct it there")).because::<serde_json::Error>(cause);
        let text = std::fs::read_to_string(&path)
            .map_err(|cause| wrong(format!("{cause}; save it as UTF-8")).because(cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { schema_version, content: () } = serde_json::from_str(text).map_err(malformed)?;
        if let Some(version) = schema_version.filter(|&version| version > VERSION) {
            return Err(wrong(format!(
                "it has version {version}, which is newer than this truespan; upgrade truespan"
            )));
        }
        let mut stored: Self = serde_json::from_str(text).map_err(malformed)?;
        let curve = stored.calibration.as_ref().map(|fitted| fitted.curve).unwrap_or_default();
        if let Some(threshold) = curve.threshold.filter(|threshold| !(0.0..=1.0).contains(threshold)) {
            return Err(wrong(format!("the threshold is {threshold}; give one from 0 to 1")));
        }
        stored.defaults.guard |= curve.guard;
        Ok(stored)
    }

    /// Replaces the file in `folder`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        Output::prepare(&folder.join(SETTINGS_FILE))?
            .write_json(&Versioned { schema_version: Some(VERSION), content: self })
    }

    /// The longest window that the model was trained on, or the usual one if that is not stored.
    pub fn trained_seq_len(&self) -> usize {
        self.trained_seq_len.unwrap_or(USUAL_TRAINED_SEQ_LEN)
    }

    /// Warns if the model runs otherwise than it was trained or calibrated.
    pub(crate) fn warn_of_departures(
        &self,
        id: &str,
        windows: WindowSettings,
        dtype: Dtype,
        options: &ModelOptions,
    ) {
        let events = &options.events;
        let trained = self.trained_seq_len();
        if windows.max_seq_len > trained {
            let who =
                if self.trained_seq_len.is_some() { format!("{id} was") } else { "most models were".into() };
            events.warn(message!(
                "{who} trained on windows of {trained} tokens, and a model can miss an answer that stands past them; "
                "lower " [max_seq_len] " to {trained}"
            ));
        }
        if self.calibration.as_ref().is_some_and(|fitted| fitted.curve.guard) && !options.guard {
            events.warn(format!(
                "{id} was calibrated with the guard, so its confidence is less exact without it"
            ));
        }
        let Some(then) = self.defaults.windows.filter(|_| self.calibration.is_some()) else { return };
        let changes = [
            ("dtype", self.defaults.dtype != dtype),
            ("max_seq_len", then.max_seq_len != windows.max_seq_len),
            ("doc_stride", then.doc_stride != windows.doc_stride),
            ("max_answer_len", then.max_answer_len != windows.max_answer_len),
            ("align_to_words", self.defaults.align_to_words && !options.align_to_words),
        ];
        if let Some((name, _)) = changes.into_iter().find(|&(_, is_changed)| is_changed) {
            events.warn(message!("{id} was calibrated with another " (Message::option(name)) ", so its confidence is less exact now"));
        }
    }
}

impl StoredOptions {
    /// `given`, with these in place of what it leaves unset.
    pub fn under(&self, given: &ModelOptions) -> ModelOptions {
        let mut options = given.clone();
        if let Some(stored) = self.windows {
            options.max_answer_len.get_or_insert(stored.max_answer_len);
            // The other two were chosen to fit the stored window.
            if *options.max_seq_len.get_or_insert(stored.max_seq_len) == stored.max_seq_len {
                options.doc_stride.get_or_insert(stored.doc_stride);
                options.max_question_len.get_or_insert(stored.max_question_len);
            }
        }
        options.align_to_words |= self.align_to_words && !given.no_align_to_words;
        options.guard |= self.guard && !given.no_guard;
        options.decoder_iterations = given.decoder_iterations.or(self.decoder_iterations);
        if given.device == Device::Cpu {
            options.dtype = given.dtype.or(self.dtype);
        }
        options
    }
}
