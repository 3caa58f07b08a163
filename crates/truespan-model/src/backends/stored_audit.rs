//! The folder of an earlier audit, as a model that repeats what was answered then.

use std::path::Path;
use std::sync::Arc;

use truespan_core::Result;
use truespan_core::reader::{Outcome, Query, ReadError, Reader};

use crate::backend::{Backend, Description};
use crate::options::ModelOptions;
use crate::replies::{self, Replies};

#[derive(Clone)]
struct StoredAudit {
    replies: Arc<Replies>,
    description: Description,
}

pub(super) fn open(name: &str, _: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let folder = Path::new(name);
    let has = |file: &str| folder.join(file).is_file();
    if has("config.json") || !(has(replies::FILE) || has("report.json")) {
        return Ok(None);
    }
    let file = folder.join(replies::FILE);
    let replies = Arc::new(Replies::read(&file)?);
    let description = Description {
        id: name.into(),
        files: vec![file],
        stored_audit: Some(folder.into()),
        workers: 1,
        ..Description::default()
    };
    Ok(Some(Arc::new(StoredAudit { replies, description })))
}

impl Backend for StoredAudit {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, _: &ModelOptions) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(self.clone()))
    }
}

impl Reader for StoredAudit {
    fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
        let missing = || {
            ReadError::Unusable(format!(
                "{} is a stored audit, which has no reply to this question and passage",
                self.description.id
            ))
        };
        queries.iter().map(|&query| self.replies.reading(query).ok_or_else(missing)).collect()
    }
}
