//! What a model needs of whatever reads for it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use truespan_core::Result;
use truespan_core::reader::{Abilities, Query, Reader};
use truespan_engine::{Engine, WindowSettings};

use crate::abstain::Abstention;
use crate::dtype::Dtype;
use crate::folder::ModelFolder;
use crate::options::ModelOptions;
use crate::stored::StoredOptions;

/// A reader that can say what it is.
pub(crate) trait Backend: Reader {
    fn description(&self) -> &Description;

    /// The same model under other options. Nothing is loaded.
    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>>;

    /// What names its weights, if they cannot change behind its id.
    fn revision(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Its files, if it has any here.
    fn folder(&self) -> Option<&ModelFolder> {
        None
    }

    /// With [`Abilities::gradients`], the transformer whose gradients they are.
    fn transformer(&self) -> Option<&Engine> {
        None
    }

    /// The body that it would send for `query`, if it is behind HTTP.
    fn request(&self, _query: Query<'_>) -> Option<serde_json::Value> {
        None
    }

    /// Makes it independent of its files.
    fn detach(&self) -> Result<()> {
        Ok(())
    }
}

/// What a back end says of itself. Whatever it does not decide, it leaves unset.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// Its name in reports. It holds no secret.
    pub id: String,
    /// Tells apart models whose ids are the same.
    pub distinction: String,
    /// The windows that it cuts.
    pub windows: Option<WindowSettings>,
    /// The dynamic decoder's most iterations.
    pub decoder_iterations: Option<usize>,
    /// What it computes in.
    pub dtype: Option<Dtype>,
    /// What [`Abstain::Auto`](crate::Abstain::Auto) means for it.
    pub abstention: Abstention,
    /// The options that its folder makes the defaults.
    pub defaults: StoredOptions,
    /// The URL that it posts to, without secrets, if its id is not that.
    pub server: Option<String>,
    /// The hash of its prompt, or of its service's description.
    pub prompt_sha256: Option<String>,
    /// The user's files that it was made from, apart from a model's folder.
    pub files: Vec<PathBuf>,
    /// If it only repeats the replies of an earlier audit, the folder of that.
    pub stored_audit: Option<PathBuf>,
    /// How many queries it reads at once.
    pub workers: usize,
}

/// All that another process needs to know of a model that is loaded here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// What it says of itself.
    #[serde(flatten)]
    pub description: Description,
    /// What names its weights.
    pub revision: Option<String>,
    /// What it can do.
    pub abilities: Abilities,
}
