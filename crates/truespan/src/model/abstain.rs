//! Whether a model may give no answer, and on whose word.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truespan_core::decision::Decision;
use yaml_rust2::{Yaml, YamlLoader};

use super::ModelOptions;
use super::settings::Settings;
use crate::Result;

pub(crate) const CARD_FILE: &str = "README.md";
const STORED: &str = "as its truespan.json says";

/// Whether "no answer" can be the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Abstain {
    /// As the model's `truespan.json` says; else yes if its card lists `squad_v2`; else no.
    #[default]
    Auto,
    /// Always give the best span.
    Never,
    /// Give no answer when that scores above every span.
    Allow,
}

/// The rule that applies to a loaded model.
#[derive(Clone, Copy)]
pub(crate) struct Abstention {
    pub decision: Decision,
    /// `never`, `allow`, or `endpoint` for an endpoint's own choice.
    pub name: &'static str,
    pub reason: &'static str,
}

impl Abstention {
    pub const ENDPOINT: Self = Self {
        decision: Decision { may_abstain: true, calibration: None },
        name: "endpoint",
        reason: "it abstains if it does so by default",
    };

    pub(super) fn new(decision: Decision, reason: &'static str) -> Self {
        Self { decision, name: if decision.may_abstain { "allow" } else { "never" }, reason }
    }

    pub fn is_stored(&self) -> bool {
        self.reason == STORED
    }

    pub fn overridden(self, asked: Abstain) -> Self {
        match asked {
            Abstain::Auto => self,
            _ => Self::new(Decision { may_abstain: asked == Abstain::Allow, ..self.decision }, "as asked"),
        }
    }

    /// What a model's own files say.
    pub fn of_folder(folder: &Path, options: &ModelOptions) -> Result<Self> {
        let stored = Settings::read(folder)?;
        if stored.calibration.as_ref().is_some_and(|fitted| fitted.guard != options.guard) {
            options.status().warn(format!(
                "{} was calibrated {} --guard, so its confidence is less exact now",
                folder.display(),
                if options.guard { "without" } else { "with" }
            ));
        }
        let (may_abstain, reason) = match (stored.abstain, std::fs::read(folder.join(CARD_FILE))) {
            (Abstain::Auto, Ok(card)) if lists_squad_v2(&String::from_utf8_lossy(&card)) => {
                (true, "its model card lists squad_v2")
            }
            (Abstain::Auto, Ok(_)) => (false, "its model card does not list squad_v2"),
            (Abstain::Auto, Err(_)) => (false, "it has no model card"),
            (stored, _) => (stored == Abstain::Allow, STORED),
        };
        let calibration = stored.calibration.map(|fitted| fitted.curve);
        Ok(Self::new(Decision { may_abstain, calibration }, reason))
    }
}

/// Looks at the training sets alone. A card can also list sets that the model was only tested on.
fn lists_squad_v2(card: &str) -> bool {
    let mut lines = card.trim_start_matches('\u{feff}').trim_start().lines().map(str::trim_end);
    let front_matter = lines
        .next()
        .filter(|&line| line == "---")
        .into_iter()
        .flat_map(|_| lines.clone().take_while(|&line| line != "---"));
    // Only this entry is parsed, so that nothing else in a card, such as a tower of aliases, matters.
    let entry = front_matter.skip_while(|line| !line.starts_with("datasets:")).enumerate();
    let entry: Vec<_> = entry
        .take_while(|(at, line)| *at == 0 || !line.starts_with(char::is_alphabetic))
        .map(|(_, line)| line)
        .collect();
    let entry = entry.join("\n");
    let documents =
        if entry.contains('*') { Vec::new() } else { YamlLoader::load_from_str(&entry).unwrap_or_default() };
    let is_squad_v2 =
        |name: &Yaml| name.as_str().is_some_and(|name| name.rsplit('/').next() == Some("squad_v2"));
    documents
        .iter()
        .map(|document| &document["datasets"])
        .any(|sets| is_squad_v2(sets) || sets.as_vec().is_some_and(|sets| sets.iter().any(is_squad_v2)))
}

#[cfg(test)]
mod tests {
    use super::lists_squad_v2;

    #[test]
    fn only_the_cards_training_sets_count() {
        for (card, expected) in [
            ("---\nlanguage: en\ndatasets:\n- squad_v2\nlicense: mit\n---\n", true),
            ("\u{feff}---\r\ndatasets: [squad, \"rajpurkar/squad_v2\"]\r\n---\r\n", true),
            ("---\ndatasets: squad_v2\n---", true),
            (
                "---\ndatasets:\n- squad\nmodel-index:\n- dataset: squad_v2\n---\nNot trained on squad_v2.",
                false,
            ),
            ("datasets: squad_v2", false),
        ] {
            assert_eq!(lists_squad_v2(card), expected, "{card}");
        }
    }
}
