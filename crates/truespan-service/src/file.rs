//! Reading `service.toml`.

use truespan_core::hash::sha256_of;
use truespan_core::{Error, Result};
use truespan_net::Method;

use crate::path::ReplyPath;
use crate::request::Request;
use crate::table::ServiceTable;

const SCHEMA_VERSION: u32 = 1;

pub(crate) struct ServiceFile {
    pub table: ServiceTable,
    /// The request for a question, before its variables are filled in, so that it can be shown.
    pub request: Request,
    pub answer: ReplyPath,
    pub sources: Option<ReplyPath>,
    pub sha256: String,
}

impl ServiceFile {
    pub fn parse(text: &str) -> Result<Self> {
        // The library's own message quotes the line, which can hold a key.
        let table: ServiceTable = toml::from_str(text).map_err(|cause| {
            let line = 1 + text[..cause.span().unwrap_or_default().start].matches('\n').count();
            Error::usage(format!("line {line}: {}; correct it", cause.message().trim()))
        })?;
        if table.schema_version.is_some_and(|version| version != SCHEMA_VERSION) {
            return Err(Error::usage(format!(
                "this truespan reads schema_version {SCHEMA_VERSION}; upgrade it"
            )));
        }
        Ok(Self {
            request: Request::new(&table.question(), Method::GET)?,
            answer: ReplyPath::new("answer", &table.answer)?,
            sources: table.sources.as_ref().map(|path| ReplyPath::new("sources", path)).transpose()?,
            sha256: sha256_of(text.as_bytes()),
            table,
        })
    }
}
