//! What one request can choose. Beside Hugging Face's two, they are the model's own options.

use std::borrow::Cow;

use clap::Args;
use serde::Deserialize;
use serde_json::{Map, Value};
use truespan_core::text::excerpt;
use truespan_core::{Error, Result};
use truespan_model::{Abstain, ModelOptions};
use utoipa::openapi::schema::{AdditionalProperties, ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

pub(crate) const MOST_ANSWERS: usize = 1000;

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Parameters {
    pub top_k: Option<usize>,
    handle_impossible_answer: Option<bool>,
    #[serde(flatten)]
    options: Map<String, Value>,
}

impl Parameters {
    /// The server's options, with these in their place.
    pub fn over(&self, server: &ModelOptions) -> Result<ModelOptions> {
        if let Some(name) =
            self.options.keys().find(|name| !ModelOptions::PER_REQUEST.contains(&name.as_str()))
        {
            let (name, known) = (excerpt(name), ModelOptions::PER_REQUEST.join(", "));
            return Err(Error::usage(format!(
                "there is no parameter {name}; use top_k, handle_impossible_answer, {known}"
            )));
        }
        let mut options = server.with(self.options.clone())?;
        if let Some(may_abstain) = self.handle_impossible_answer {
            options.abstain = if may_abstain { Abstain::Allow } else { Abstain::Never };
        }
        Ok(options)
    }
}

impl utoipa::ToSchema for Parameters {
    fn name() -> Cow<'static, str> {
        "Parameters".into()
    }
}

impl utoipa::PartialSchema for Parameters {
    /// Each option is described by its flag's help.
    fn schema() -> RefOr<Schema> {
        let optional = |kind, help: String| {
            ObjectBuilder::new()
                .schema_type(SchemaType::from_iter([kind, Type::Null]))
                .description(Some(help))
        };
        let top_k = optional(Type::Integer, "How many distinct answers to give. The default is 1".into());
        let mut schema = ObjectBuilder::new()
            .description(Some("Each defaults to the server's own setting, which /info gives."))
            .additional_properties(Some(AdditionalProperties::FreeForm(false)))
            .property("top_k", top_k.minimum(Some(1)).maximum(Some(MOST_ANSWERS)))
            .property(
                "handle_impossible_answer",
                optional(Type::Boolean, "Whether no answer can be the answer".into()),
            );
        let flags = ModelOptions::augment_args(clap::Command::new(""));
        for flag in
            flags.get_arguments().filter(|flag| ModelOptions::PER_REQUEST.contains(&flag.get_id().as_str()))
        {
            let kind = if flag.get_action().takes_values() { Type::Integer } else { Type::Boolean };
            let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
            schema = schema.property(flag.get_id().as_str(), optional(kind, help));
        }
        schema.into()
    }
}
