//! Which of a Hub repository's files make a model.

use std::path::Path;

use truespan_core::{Error, ErrorKind, Events, Result};
use truespan_engine::{
    Config, ModelKind, TOKENIZER_FILE, VOCABULARY_FILES, WEIGHTS_FILE, WEIGHTS_INDEX_FILE, weight_files,
};
use truespan_net::{Lookup, Snapshot};

use super::{CARD_FILE, CONFIG_FILE, ModelFolder, SETTINGS_FILE};

/// Makes sure that the cache holds the model. Every file comes from one commit.
pub(super) fn fetch(id: &str, revision: &str, events: &Events) -> Result<ModelFolder> {
    let mut snapshot = Snapshot::open(id, revision, CONFIG_FILE, events)?;
    let (path, commit) = (snapshot.folder(), Some(snapshot.commit().to_owned()));
    let as_it_stands = || ModelFolder { id: id.into(), commit: commit.clone(), ..ModelFolder::at(&path) };
    // An architecture that cannot run is refused before its weights are fetched.
    if as_it_stands().kind()? != ModelKind::Words {
        Config::load(&path).map_err(|cause| as_it_stands().failure(cause))?;
    }
    if snapshot.optional(TOKENIZER_FILE)? != Lookup::Present {
        for file in VOCABULARY_FILES {
            snapshot.optional(file)?;
        }
    }
    snapshot.optional("tokenizer_config.json")?;
    snapshot.optional(SETTINGS_FILE)?;
    let card = snapshot.optional(CARD_FILE)?;

    let is_sharded = path.join(WEIGHTS_INDEX_FILE).exists();
    if !is_sharded && !snapshot.required(WEIGHTS_FILE)? && !snapshot.required(WEIGHTS_INDEX_FILE)? {
        let remedy = "load it in transformers, call save_pretrained, and give that folder";
        return Err(Error::new(ErrorKind::Model, format!("model {id} has no safetensors weights; {remedy}")));
    }
    for file in weight_files(&path).map_err(|cause| as_it_stands().failure(cause))? {
        snapshot.required(&file)?;
    }
    snapshot.remember();
    Ok(ModelFolder { card_is_unknown: card == Lookup::Unknown, ..as_it_stands() })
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
