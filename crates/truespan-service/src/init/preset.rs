//! The products whose file is known, but for a few blanks.

use serde_json::Value;
use truespan_core::{Error, Result, message};
use truespan_net::Url;

/// A product that truespan knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Preset {
    /// Open WebUI, with its key in OPEN_WEBUI_KEY
    OpenWebui,
    /// OpenAI's file search, with OPENAI_API_KEY. It is checked against the docs alone
    Openai,
    /// Dify, with DIFY_APP_KEY, and DIFY_DATASET_KEY to plant. Likewise
    Dify,
    /// AnythingLLM, with ANYTHINGLLM_KEY. Likewise
    Anythingllm,
}

impl Preset {
    /// Its file, the path that its API lies under, and where it runs unless the user says.
    fn facts(self) -> (&'static str, &'static str, Option<&'static str>) {
        match self {
            Self::OpenWebui => (include_str!("../../presets/open-webui.toml"), "", None),
            Self::Openai => {
                (include_str!("../../presets/openai.toml"), "/v1", Some("https://api.openai.com"))
            }
            Self::Dify => (include_str!("../../presets/dify.toml"), "/v1", None),
            Self::Anythingllm => (include_str!("../../presets/anythingllm.toml"), "", None),
        }
    }

    pub(super) fn file(self, url: Option<&str>, store: Option<&str>, model: Option<&str>) -> Result<String> {
        let (file, api, usual_url) = self.facts();
        let is_plain = |url: &Url| url.has_host() && url.query().is_none() && url.password().is_none();
        let url = url.or(usual_url).and_then(|url| Url::parse(url.trim()).ok()).filter(is_plain).ok_or_else(
            || Error::usage(message!("say where the product runs, as in " [url] " http://localhost:3000")),
        )?;
        let is_id =
            |id: &&str| !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let store = store.map(str::trim).filter(is_id).ok_or_else(|| {
            Error::usage(message!("give " [store] " the id of the knowledge base, vector store or workspace, as its own URL shows it"))
        })?;
        let model = match (file.contains("@MODEL@"), model) {
            (true, None) => {
                return Err(Error::usage(message!("name the chat model that answers with "[model])));
            }
            (false, Some(_)) => {
                return Err(Error::usage(message!(
                    "this product chooses its own chat model; leave out "[model]
                )));
            }
            // TOML's strings take JSON's escapes.
            _ => Value::from(model.unwrap_or("")).to_string(),
        };
        // People paste the address of the page or of the API.
        let root = url.as_str().trim_end_matches('/').trim_end_matches("/v1").trim_end_matches("/api");
        Ok(file
            .replace("@URL@", &[root, api].concat())
            .replace("@STORE@", store)
            .replace("\"@MODEL@\"", &model))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use clap::ValueEnum;
    use truespan_net::ServiceOptions;

    use super::*;
    use crate::{ServiceClient, Variables};

    #[test]
    fn every_preset_is_a_whole_file_that_can_plant() {
        let keys =
            ["OPEN_WEBUI_KEY", "OPENAI_API_KEY", "DIFY_APP_KEY", "DIFY_DATASET_KEY", "ANYTHINGLLM_KEY"];
        let variables = Variables(keys.map(|name| (name.into(), "key-1234".into())).into());
        let (timeout, events) = Default::default();
        let options = ServiceOptions { timeout, retries: 0, max_requests: None, rate: None, events };
        for preset in Preset::value_variants() {
            let model = preset.facts().0.contains("@MODEL@").then_some("a \"model\"");
            let text = preset.file(Some("http://localhost:1/api/v1/"), Some("kb-1"), model).unwrap();
            let client =
                ServiceClient::new(Path::new("s.toml"), &text, None, &variables, options.clone()).unwrap();
            assert!(!client.takes_passage() && client.gives_sources() && !text.contains("/v1/v1"), "{text}");
            client.planter().unwrap().unwrap().check(None).unwrap();
        }
    }
}
