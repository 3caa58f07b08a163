//! A model card: Markdown under a block of YAML.

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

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
