//! A model card: Markdown under a block of YAML.

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;
use truespan_engine::ModelKind;

use crate::folder::{CARD_FILE, ModelFolder};

/// The YAML between the first two lines of dashes, and the text below it.
pub fn split(card: &str) -> (&str, &str) {
    let card = card.trim_start_matches('\u{feff}').trim_start();
    let mut lines = card.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else { return ("", card) };
    let mut end = opening.len();
    for line in lines {
        if line.trim_end() == "---" {
            return (&card[opening.len()..end], &card[end + line.len()..]);
        }
        end += line.len();
    }
    ("", card)
}

/// The card's YAML, as a map. The parser's own budget refuses a tower of aliases.
pub fn metadata(card: &str) -> Result<Value, serde_saphyr::Error> {
    // The Hub's own parser lets a later key win.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let found: Value = serde_saphyr::from_str_with_options(split(card).0, options)?;
    Ok(if found.is_object() { found } else { Value::Object(Default::default()) })
}

/// The YAML of a card for a model that comes from `source`, whose licence and language carry over.
pub fn front_matter(source: Option<&ModelFolder>, kind: ModelKind) -> String {
    let library = if kind == ModelKind::Transformer { "transformers" } else { "truespan" };
    let mut text = format!("---\nlibrary_name: {library}\npipeline_tag: question-answering\n");
    if let Some(source) = source {
        let card = std::fs::read_to_string(source.path.join(CARD_FILE)).unwrap_or_default();
        let mut inherited = metadata(&card).unwrap_or_default();
        if let Some(id) = source.hub_id() {
            inherited["base_model"] = id.into();
        }
        for key in ["base_model", "license", "license_name", "license_link", "language"] {
            // JSON is YAML too.
            text.extend(inherited.get(key).map(|value| format!("{key}: {value}\n")));
        }
    }
    text + "tags:\n- truespan\n---\n"
}

/// How a card names `source`. A card is often published, so it gives no path.
pub fn origin(source: &ModelFolder) -> String {
    if source.commit.is_some() { format!("`{}`", source.id) } else { "a local model".into() }
}
