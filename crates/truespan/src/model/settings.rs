//! `truespan.json`: what a model's folder says about abstention and confidence.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truespan_core::calibration::Calibration;

use super::Abstain;
use crate::output::Output;
use crate::{Error, ErrorKind, Result};

pub(crate) const SETTINGS_FILE: &str = "truespan.json";
/// Version 2 adds `calibration`. A file without one stays at 1, so that earlier releases read it.
const NEWEST_VERSION: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    schema_version: Option<u32>,
    #[serde(default)]
    pub abstain: Abstain,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Fitted>,
}

/// A calibration, and what it was fitted on.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Fitted {
    #[serde(flatten)]
    pub curve: Calibration,
    pub guard: bool,
    pub min_f1: f64,
    pub target_precision: Option<f64>,
    pub questions: usize,
    pub data_sha256: String,
}

impl Settings {
    pub fn new(abstain: Abstain, calibration: Option<Fitted>) -> Self {
        let version = if calibration.is_some() { NEWEST_VERSION } else { 1 };
        Self { schema_version: Some(version), abstain, calibration }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            schema_version: Option<u32>,
        }
        let path = folder.join(SETTINGS_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let wrong = |why: String| Error::new(ErrorKind::Model, format!("{}: {why}", path.display()));
        let malformed = |cause| wrong(format!("{cause}; correct it there"));
        let text =
            std::fs::read_to_string(&path).map_err(|cause| wrong(format!("{cause}; save it as UTF-8")))?;
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { schema_version } = serde_json::from_str(text).map_err(malformed)?;
        if let Some(version) = schema_version.filter(|&version| version > NEWEST_VERSION) {
            return Err(wrong(format!(
                "it has version {version}, which is newer than this truespan; upgrade truespan"
            )));
        }
        let settings: Self = serde_json::from_str(text).map_err(malformed)?;
        match settings.calibration.as_ref().and_then(|fitted| fitted.curve.threshold) {
            Some(threshold) if !(0.0..=1.0).contains(&threshold) => {
                Err(wrong(format!("the threshold is {threshold}; give one from 0 to 1")))
            }
            _ => Ok(settings),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        Output::prepare(&folder.join(SETTINGS_FILE), &[])?.write_json(self)
    }
}
