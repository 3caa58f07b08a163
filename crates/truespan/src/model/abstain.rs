//! Whether a model may give no answer, and on whose word.

use std::path::Path;

use serde::{Deserialize, Serialize};
use yaml_rust2::{Yaml, YamlLoader};

use crate::{Error, ErrorKind, Result};

pub(crate) const SETTINGS_FILE: &str = "truespan.json";
pub(crate) const CARD_FILE: &str = "README.md";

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
pub(crate) struct Abstention {
    pub allowed: bool,
    /// `never`, `allow`, or `endpoint` for an endpoint's own choice.
    pub name: &'static str,
    pub reason: &'static str,
}

impl Abstention {
    fn new(allowed: bool, reason: &'static str) -> Self {
        Self { allowed, name: if allowed { "allow" } else { "never" }, reason }
    }
}

impl Abstain {
    fn explicit(self, reason: &'static str) -> Option<Abstention> {
        (self != Self::Auto).then(|| Abstention::new(self == Self::Allow, reason))
    }

    pub(super) fn for_endpoint(self) -> Abstention {
        let own =
            Abstention { allowed: true, name: "endpoint", reason: "it abstains if it does so by default" };
        self.explicit("as asked").unwrap_or(own)
    }

    pub(crate) fn for_folder(self, folder: &Path) -> Result<Abstention> {
        if let Some(asked) = self.explicit("as asked") {
            return Ok(asked);
        }
        if let Some(stored) = stored(&folder.join(SETTINGS_FILE))?.explicit("as its truespan.json says") {
            return Ok(stored);
        }
        Ok(match std::fs::read(folder.join(CARD_FILE)) {
            Ok(card) if lists_squad_v2(&String::from_utf8_lossy(&card)) => {
                Abstention::new(true, "its model card lists squad_v2")
            }
            Ok(_) => Abstention::new(false, "its model card does not list squad_v2"),
            Err(_) => Abstention::new(false, "it has no model card"),
        })
    }
}

fn stored(path: &Path) -> Result<Abstain> {
    #[derive(Deserialize)]
    struct Settings {
        schema_version: Option<u32>,
        #[serde(default)]
        abstain: Abstain,
    }
    if !path.exists() {
        return Ok(Abstain::Auto);
    }
    let wrong = |why: String| Error::new(ErrorKind::Model, format!("{}: {why}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|cause| wrong(format!("{cause}; save it as UTF-8")))?;
    let settings: Settings = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| wrong(format!("{cause}; correct it there")))?;
    match settings.schema_version {
        Some(version @ 2..) => Err(wrong(format!(
            "it has version {version}, which is newer than this truespan; upgrade truespan"
        ))),
        _ => Ok(settings.abstain),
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
