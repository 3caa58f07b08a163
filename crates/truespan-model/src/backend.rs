//! What a model needs of whatever reads for it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use truespan_core::Result;
use truespan_core::reader::{Abilities, Outcome, Query, Reader};
use truespan_engine::{Engine, WindowSettings};
use truespan_service::plant::Planter;

use crate::abstain::Abstention;
use crate::dtype::Dtype;
use crate::folder::ModelFolder;
use crate::options::ModelOptions;
use crate::remote::Requests;
use crate::stored::StoredOptions;

/// Takes some queries with their outcomes, on any thread.
pub(crate) type Arrived<'a> = dyn Fn(&[Query<'_>], &[Outcome]) + Sync + 'a;

/// A reader that can say what it is.
pub(crate) trait Backend: Reader {
    fn description(&self) -> &Description;

    /// The same model under other options. Nothing is loaded.
    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>>;

    /// As [`Reader::read`], and tells `arrived` of each outcome as soon as it has it. A reply that was paid
    /// for is then stored even if the run is killed a moment later.
    fn read_as_they_come(&self, queries: &[Query<'_>], top_k: usize, arrived: &Arrived<'_>) -> Vec<Outcome> {
        let read = |queries: &[Query<'_>]| {
            let outcomes = self.read(queries, top_k);
            arrived(queries, &outcomes);
            outcomes
        };
        match self.requests() {
            Some(requests) => requests.read(queries, |query| read(&[query]).swap_remove(0)),
            // A function that is called once for each query has no use for a batch.
            None if self.folder().is_none() && self.description().workers == 1 => {
                let mut outcomes = Vec::new();
                for &query in queries {
                    let fatal = outcomes.last().filter(|last: &&Outcome| is_fatal(last)).cloned();
                    outcomes.extend(fatal.map_or_else(|| read(&[query]), |fatal| vec![fatal]));
                }
                outcomes
            }
            None => read(queries),
        }
    }

    /// The threads that send its requests, if it is behind HTTP.
    fn requests(&self) -> Option<&Requests> {
        None
    }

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

    /// What plants among its own documents, if anything can.
    fn planter(&self) -> Result<Option<Planter>> {
        Ok(None)
    }

    /// Makes it independent of its files.
    fn detach(&self) -> Result<()> {
        Ok(())
    }
}

fn is_fatal(outcome: &Outcome) -> bool {
    outcome.as_ref().is_err_and(|error| error.of_one_query().is_none())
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
    /// The file of its prompt, if it took one.
    pub prompt: Option<PathBuf>,
    /// Whether each of its readings has [`sources`](truespan_core::reader::Reading::sources).
    pub gives_sources: bool,
    /// The user's files that it was made from, apart from a model's folder.
    pub files: Vec<PathBuf>,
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
