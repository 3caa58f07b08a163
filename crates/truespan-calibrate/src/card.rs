//! The model card of a calibrated model.

use std::path::Path;

use truespan_core::{Error, ErrorKind, Result};
use truespan_model::stored::StoredSettings;
use truespan_model::{CARD_FILE, ModelFolder, card};

use crate::summary::Calibrated;

/// What stands around our section in a card that is the user's own.
const MARKS: [&str; 2] = ["<!-- truespan calibration -->\n", "<!-- end of truespan calibration -->\n"];

/// A card that `out` has already keeps its text, below the section on calibration.
pub(crate) fn card(
    source: &ModelFolder,
    out: &Path,
    summary: &Calibrated,
    stored: &StoredSettings,
) -> Result<String> {
    let path = out.join(CARD_FILE);
    let earlier = match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => format!(
            "{}\n# Extractive question answering, calibrated with truespan\n\nThe weights are those of {}, and its licence applies.\n",
            card::front_matter(Some(source), source.kind()?),
            card::origin(source)
        ),
        read => read.map_err(|cause| {
            Error::new(ErrorKind::Model, format!("cannot read {}: {cause}; save it as UTF-8", path.display()))
                .because(cause)
        })?,
    };
    let body = card::split(&earlier).1;
    let head = &earlier[..earlier.len() - body.len()];
    let (before, after) = body
        .split_once(MARKS[0])
        .and_then(|(before, rest)| Some((before, rest.split_once(MARKS[1])?.1)))
        .unwrap_or(("", body));
    Ok([head, before, MARKS[0], &section(summary, stored), MARKS[1], after].concat())
}

fn section(summary: &Calibrated, stored: &StoredSettings) -> String {
    let rule = match summary.threshold {
        Some(threshold) => format!("it answers from a confidence of {threshold:.3}"),
        None => "its scores are chances of being right".into(),
    };
    let percent = |share: Option<f64>| share.map_or("none".into(), |share| format!("{:.1}%", 100.0 * share));
    let quality = summary.held_out;
    format!(
        "**Calibrated.** Under truespan {rule}, as `truespan.json` says. transformers ignores that file, and so gives other \
         scores and abstains otherwise. Any figure outside this table was measured without the calibration.\n\n\
         | On held-out parts of {} questions, in {} | |\n|---|--:|\n| Answered | {} |\n| Precision of those answers | {} |\n\
         | Unanswerable questions that get an answer | {} |\n| Calibration error | {:.3} |\n\n",
        summary.questions,
        stored.defaults.dtype,
        percent(Some(quality.coverage)),
        percent(quality.precision),
        percent(quality.unanswerable_answered),
        quality.ece,
    )
}
