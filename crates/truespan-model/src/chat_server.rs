//! Which server a chat model is on, and which key goes there.

use truespan_core::{Error, Result, message};
use truespan_net::{Chat, Credentials, origin};

use crate::chat_name::ChatName;
use crate::options::ModelOptions;

const OPENAI: &str = "https://api.openai.com/v1";
const BASE_URL: &str = "OPENAI_BASE_URL";
const KEY: &str = "OPENAI_API_KEY";
const AZURE_ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";
const AZURE_KEY: &str = "AZURE_OPENAI_API_KEY";
/// These go with the key, as in OpenAI's own client.
const ACCOUNT_HEADERS: [(&str, &str); 2] =
    [("OpenAI-Organization", "OPENAI_ORG_ID"), ("OpenAI-Project", "OPENAI_PROJECT_ID")];
/// What only the keys that OpenAI issues have. The last is "OpenAI" in Base64.
const OPENAI_KEY_MARKS: [&str; 4] = ["sk-proj-", "sk-svcacct-", "sk-admin-", "T3BlbkFJ"];

/// Sends nothing yet.
pub(crate) fn connect(name: ChatName<'_>, options: &ModelOptions) -> Result<Chat> {
    name.check()?;
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let (paired, key) = (variable(BASE_URL), variable(KEY));
    let is_openai_key =
        key.as_ref().is_some_and(|key| OPENAI_KEY_MARKS.iter().any(|mark| key.contains(mark)));
    let named = options.base_url.as_deref().or(paired.as_deref());
    // With no server named, only OpenAI's own key shows that the passages are meant to go there.
    if name.base_url.or(named).is_none() && !is_openai_key {
        let (model, state) =
            (name.model, if key.is_some() { "is not one of OpenAI's" } else { "is not set" });
        return Err(Error::usage(message!(
            "no server is named for openai:{model}, and {KEY} {state}, so nothing was sent; name its server with "
            [base_url] ", {BASE_URL} or openai:NAME@URL, or put a key that OpenAI issued in {KEY}"
        )));
    }
    let shared = named.unwrap_or(OPENAI);
    let base_url = name.base_url.unwrap_or(shared);
    let key_is_for = paired.as_deref().unwrap_or(if is_openai_key { OPENAI } else { shared });
    let azure_key = variable(AZURE_KEY)
        .filter(|_| variable(AZURE_ENDPOINT).is_some_and(|own| origin(&own) == origin(base_url)));
    let credentials = if let Some(key) = azure_key {
        Credentials::new(format!("put a valid key in {AZURE_KEY}")).with("api-key", &key)?
    } else if origin(base_url) == origin(key_is_for) {
        let mut credentials = Credentials::bearer(KEY)?;
        for (header, name) in ACCOUNT_HEADERS {
            if let Some(value) = variable(name) {
                credentials = credentials.with(header, &value)?;
            }
        }
        credentials
    } else if name.base_url.is_some() {
        Credentials::bearer(&options.token_variable)?
    } else {
        Credentials::new(format!(
            "{KEY} is for another server, and was not sent; set {BASE_URL} to this one, and {KEY} to its key"
        ))
    };
    Chat::new(base_url, name.model, options.max_reply_tokens, credentials, options.service())
}
