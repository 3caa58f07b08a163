//! Which of a Hub repository's files make a model.

use std::path::Path;

use truespan_core::{Error, ErrorKind, Events, Result};
use truespan_engine::{
    Config, ModelKind, PIECE_FILES, TOKENIZER_FILE, Tokenizer, VOCABULARY_FILES, WEIGHTS_FILES, weight_files,
};
use truespan_net::{Lookup, Snapshot};

use super::{CARD_FILE, CONFIG_FILE, ModelFolder, SETTINGS_FILE};

const TOKENIZER_SETTINGS_FILE: &str = "tokenizer_config.json";

/// Makes sure that the cache holds the model. Every file comes from one commit.
pub(super) fn fetch(id: &str, revision: &str, events: &Events) -> Result<ModelFolder> {
    let mut snapshot = Snapshot::open(id, revision, CONFIG_FILE, events)?;
    let (path, commit) = (snapshot.folder(), Some(snapshot.commit().to_owned()));
    let as_it_stands = || ModelFolder { id: id.into(), commit: commit.clone(), ..ModelFolder::at(&path) };
    let failure = |cause| as_it_stands().failure(cause);
    // What cannot run is refused before its weights are fetched.
    let config = (as_it_stands().kind()? != ModelKind::Words)
        .then(|| Config::load(&path))
        .transpose()
        .map_err(failure)?;
    if snapshot.optional_unless_listed(TOKENIZER_FILE)? != Lookup::Present {
        for file in VOCABULARY_FILES.into_iter().chain(PIECE_FILES) {
            snapshot.optional(file)?;
        }
    }
    let tokenizer_settings = snapshot.optional_unless_listed(TOKENIZER_SETTINGS_FILE)?;
    snapshot.optional_unless_listed(SETTINGS_FILE)?;
    let card = snapshot.optional(CARD_FILE)?;

    if !WEIGHTS_FILES.iter().any(|file| path.join(file).exists()) {
        config.map(|config| Tokenizer::load(&path, &config)).transpose().map_err(failure)?;
        let mut files = WEIGHTS_FILES.iter();
        while !snapshot.required(files.next().ok_or_else(|| no_weights(id))?)? {}
    } else if !path.join(WEIGHTS_FILES[1]).exists() {
        // Python can have cached a pickle of a model that has safetensors too.
        snapshot.optional(WEIGHTS_FILES[0])?;
    }
    for file in weight_files(&path).map_err(failure)? {
        snapshot.required(&file)?;
    }
    snapshot.remember();
    let is_in_doubt = |file| !matches!(file, Lookup::Present | Lookup::Absent);
    if is_in_doubt(tokenizer_settings) {
        events.warn(format!(
            "model {id} runs without {TOKENIZER_SETTINGS_FILE}, which could not be fetched; if it has one, its text may be \
             lower-cased or cut otherwise than in training, so run again where the Hub itself can be reached"
        ));
    }
    Ok(ModelFolder { card_is_unknown: is_in_doubt(card), ..as_it_stands() })
}

fn no_weights(id: &str) -> Error {
    let remedy = "load it in transformers, call save_pretrained, and give that folder";
    Error::new(
        ErrorKind::Model,
        format!("model {id} has no model.safetensors or pytorch_model.bin; {remedy}"),
    )
}

/// For a cached file that will not load: what to tell the user, or `None` if it equals the Hub's.
pub(super) fn repair(id: &str, commit: &str, path: &Path) -> Option<Error> {
    let file = path.file_name()?.to_str()?;
    let repaired = Snapshot::open(id, commit, CONFIG_FILE, &Events::default())
        .and_then(|mut snapshot| snapshot.repair(file));
    let remedy = match repaired {
        Ok(Some(false)) => return None,
        Ok(Some(true)) => "it has been downloaded afresh, so run again",
        Ok(None) => "run again where the Hub can be reached",
        Err(error) => return Some(error),
    };
    Some(Error::new(
        ErrorKind::Network,
        format!("the cached {file} of model {id} is cut off or damaged; {remedy}"),
    ))
}
