//! A model that the embedding program runs: a Python function, or the workers of a cluster.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use truespan_core::decision::Decision;
use truespan_core::reader::Reader;
use truespan_engine::WindowSettings;

use super::{Abstention, Backend, Model, ModelOptions};
use crate::Result;

/// What a report needs to know of a model that is loaded elsewhere. A function has only an id.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub id: String,
    pub revision: Option<String>,
    pub windows: Option<WindowSettings>,
    pub decoder_iterations: Option<usize>,
    pub decision: Option<Decision>,
}

impl Model {
    pub(crate) fn profile(&self) -> Result<Profile> {
        Ok(Profile {
            id: self.id.clone(),
            revision: self.revision()?,
            windows: self.windows(),
            decoder_iterations: self.decoder_iterations(),
            decision: self.windows().map(|_| self.abstention.decision),
        })
    }

    /// Whether it is a function of the embedding program, which gives answers and no readings.
    pub(crate) fn is_function(&self) -> bool {
        matches!(&self.backend, Backend::Hosted { profile, .. } if profile.windows.is_none())
    }

    pub(crate) fn hosted(profile: Profile, reader: Arc<dyn Reader>, options: &ModelOptions) -> Self {
        let own = profile.decision.map(|decision| Abstention::new(decision, "as its workers say"));
        let id = profile.id.clone();
        Self::new(id, own.unwrap_or(Abstention::ENDPOINT), options, Backend::Hosted { reader, profile })
    }
}
