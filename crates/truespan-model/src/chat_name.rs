//! `openai:NAME`, or `openai:NAME@URL` for a server of its own.

const PREFIX: &str = "openai:";

#[derive(Clone, Copy)]
pub(crate) struct ChatName<'a> {
    pub model: &'a str,
    pub base_url: Option<&'a str>,
}

impl<'a> ChatName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (_, rest) =
            name.split_at_checked(PREFIX.len()).filter(|(start, _)| start.eq_ignore_ascii_case(PREFIX))?;
        // A model's own name can hold an @ too.
        let at = ["@http://", "@https://"].iter().filter_map(|start| rest.find(start)).min();
        Some(Self { model: rest[..at.unwrap_or(rest.len())].trim(), base_url: at.map(|at| &rest[at + 1..]) })
    }

    /// The name for reports, without the secrets of its URL.
    pub fn public(self) -> truespan_core::Result<String> {
        let url = self.base_url.map(truespan_net::public_url).transpose()?;
        Ok(format!("{PREFIX}{}{}", self.model, url.map(|url| format!("@{url}")).unwrap_or_default()))
    }
}
