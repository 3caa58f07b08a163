//! Whether a model may give no answer, and on whose word.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use truespan_core::message;
use truespan_judge::decision::Decision;

use crate::folder::{CARD_FILE, ModelFolder};
use crate::options::{Abstain, ModelOptions};
use crate::stored::StoredSettings;

/// The rule that applies to a loaded model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Abstention {
    /// How a reading becomes an answer.
    pub decision: Decision,
    /// Who said so.
    pub basis: Basis,
}

/// Who decided whether a model may abstain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[allow(missing_docs, reason = "each text says what its variant means")]
pub enum Basis {
    #[strum(to_string = "as asked")]
    Asked,
    #[strum(to_string = "as its truespan.json says")]
    Stored,
    #[strum(to_string = "its model card lists squad_v2")]
    CardListsSquad2,
    #[strum(to_string = "its model card does not list squad_v2")]
    CardLacksSquad2,
    #[strum(to_string = "it has no model card")]
    NoCard,
    #[strum(to_string = "a guess from its name")]
    Guessed,
    #[strum(to_string = "it abstains if it does so by default")]
    ItsOwnChoice,
}

impl Basis {
    /// Whether nothing says how the model was trained.
    pub fn is_guess(self) -> bool {
        matches!(self, Self::CardLacksSquad2 | Self::NoCard | Self::Guessed)
    }
}

impl Default for Abstention {
    fn default() -> Self {
        Self { decision: Decision { may_abstain: true, calibration: None }, basis: Basis::ItsOwnChoice }
    }
}

impl Abstention {
    /// What a model's own files say.
    pub fn of(folder: &ModelFolder, stored: &StoredSettings, options: &ModelOptions) -> Self {
        let guess = |why: String| {
            let name = folder.id.to_lowercase().replace(['-', '_'], "");
            let may_abstain = name.contains("squad2") || name.contains("squadv2");
            if options.abstain == Abstain::Auto {
                let guess = if may_abstain { "may abstain" } else { "never abstains" };
                options.events.warn(message!(
                    "the card of model " {folder.id} " {why}, so it is a guess from its name that it {guess}; "
                    "say which with " [abstain]
                ));
            }
            (may_abstain, Basis::Guessed)
        };
        let (may_abstain, basis) = if stored.abstain != Abstain::Auto {
            (stored.abstain == Abstain::Allow, Basis::Stored)
        } else if folder.is_built_in {
            (true, Basis::CardListsSquad2)
        } else if let Ok(card) = std::fs::read(folder.path.join(CARD_FILE)) {
            match lists_squad_v2(&String::from_utf8_lossy(&card)) {
                Ok(true) => (true, Basis::CardListsSquad2),
                Ok(false) => (false, Basis::CardLacksSquad2),
                Err(_) => guess("does not start with valid YAML".into()),
            }
        } else if folder.card_is_unknown {
            guess("is not in the cache and cannot be fetched".into())
        } else {
            (false, Basis::NoCard)
        };
        let calibration = stored.calibration.as_ref().map(|fitted| fitted.curve);
        Self { decision: Decision { may_abstain, calibration }, basis }
    }

    /// This rule, unless the user has asked for another.
    #[must_use]
    pub fn overridden(self, asked: Abstain) -> Self {
        if asked == Abstain::Auto {
            return self;
        }
        Self {
            decision: Decision { may_abstain: asked == Abstain::Allow, ..self.decision },
            basis: Basis::Asked,
        }
    }

    /// `never`, `allow`, or `endpoint` for a reader's own choice.
    pub fn name(&self) -> &'static str {
        match (self.basis, self.decision.may_abstain) {
            (Basis::ItsOwnChoice, _) => "endpoint",
            (_, true) => "allow",
            (_, false) => "never",
        }
    }
}

/// Looks at the training sets alone. A card can also list sets that the model was only tested on.
fn lists_squad_v2(card: &str) -> Result<bool, serde_saphyr::Error> {
    let names = match crate::card::metadata(card)?["datasets"].take() {
        Value::Array(names) => names,
        name => vec![name],
    };
    Ok(names.iter().filter_map(Value::as_str).any(|name| name.rsplit('/').next() == Some("squad_v2")))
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
            ("---\nsets: &used [squad_v2]\ndatasets: *used\n---", true),
            ("---\ndatasets:\n- squad_v2 # *the* set\n---", true),
            ("---\n\"datasets\" :\n  - squad_v2\n---", true),
            ("---\n{license: mit, datasets: [1, squad_v2]}\n---", true),
            ("---\nlicense: mit\nlicense: mit\ndatasets: [squad_v2]\n---", true),
            ("---\n---\n", false),
        ] {
            assert_eq!(lists_squad_v2(card).unwrap(), expected, "{card}");
        }
    }
}
