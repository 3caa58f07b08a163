//! A pasted `curl` command, as a service's request: with a place for its question, and variables for its secrets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Parser;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use truespan_core::template::{QUESTION, has_place};
use truespan_core::text::same_name;
use truespan_core::{Error, Result, message};
use truespan_net::{Url, is_credential};
use uuid::Uuid;

use crate::variables::Variables;

/// The keys that hold a question, the likeliest first.
const QUESTION_KEYS: [&str; 11] = [
    "question", "query", "q", "message", "input", "inputs", "chat_input", "user_input", "prompt", "text",
    "content",
];
/// Those whose value ties one request to earlier ones.
const CONVERSATION_KEYS: [&str; 6] =
    ["conversation", "conversation_id", "session", "session_id", "thread_id", "chat_id"];
/// Those that hold the earlier turns themselves.
const HISTORY_KEYS: [&str; 2] = ["history", "chat_history"];
/// Our client sets these by itself.
const OWN_HEADERS: [&str; 5] = ["accept-encoding", "connection", "content-length", "content-type", "host"];

/// The options of curl that shape a request, and those that only shape its own output.
#[derive(Parser)]
#[command(disable_help_flag = true, args_override_self = true)]
#[allow(dead_code, reason = "the options for curl's own output are taken, and mean nothing here")]
struct Options {
    #[arg(required_unless_present = "named_url")]
    url: Option<String>,
    #[arg(long = "url")]
    named_url: Option<String>,
    #[arg(short = 'X', long)]
    request: Option<String>,
    #[arg(short = 'H', long)]
    header: Vec<String>,
    #[arg(short, long, aliases = ["data-raw", "data-binary", "data-ascii", "json"])]
    data: Vec<String>,
    #[arg(long)]
    data_urlencode: Vec<String>,
    #[arg(short = 'F', long, alias = "form-string")]
    form: Vec<String>,
    #[arg(short = 'G', long)]
    get: bool,
    #[arg(short, long)]
    user: Option<String>,
    #[arg(short = 'b', long)]
    cookie: Option<String>,
    #[arg(short = 'A', long)]
    user_agent: Option<String>,
    #[arg(
        short,
        long,
        short_aliases = ['S', 'L', 'i', 'v', 'N', 'f', 'g', 'k'],
        aliases = ["show-error", "location", "include", "verbose", "no-buffer", "fail", "fail-with-body", "globoff", "compressed", "insecure"]
    )]
    silent: bool,
    #[arg(short, long, short_aliases = ['o', 'w'], aliases = ["connect-timeout", "output", "write-out", "retry"])]
    max_time: Option<String>,
}

pub(super) struct Pasted {
    method: Option<String>,
    /// Without its query.
    address: String,
    /// The URL's query, the headers and the body, each as a JSON value, so that one walk covers them all.
    parts: [Value; 3],
    /// The file's key for the body.
    encoding: &'static str,
    /// The question that the command asked, unless it had a place for one.
    pub question: Option<String>,
    /// The values that the file does not hold.
    pub secrets: Variables,
    /// The name of each, with what it is.
    pub hidden: Vec<[String; 2]>,
}

impl Pasted {
    /// `known` can be the text of the command's question.
    pub fn parse(command: &str, known: Option<&str>) -> Result<Self> {
        let options = options(command)?;
        let url = options.url.clone().or(options.named_url.clone()).unwrap_or_default();
        let url = if url.contains("://") || url.starts_with('$') { url } else { format!("http://{url}") };
        let (address, query) = url.split_once('?').unwrap_or((&url, ""));
        let (encoding, body) = body(&options)?;
        let (mut query, mut body) = (pairs(query), body);
        if let Some(fields) = body.as_object_mut().filter(|_| options.get) {
            query.append(fields);
            body = Value::Null;
        }
        let mut pasted = Self {
            method: options.request.clone(),
            address: address.into(),
            parts: [query.into(), headers(&options).into(), body],
            encoding,
            question: None,
            secrets: Variables::default(),
            hidden: Vec::new(),
        };
        if address.split('/').nth(2).is_some_and(|host| host.contains('@')) {
            return Err(Error::usage(
                "the URL holds a password, which would be written to the file; give it as -u NAME:PASSWORD",
            ));
        }
        pasted.parts.iter_mut().for_each(drop_history);
        pasted.place_question(known)?;
        pasted.hide_secrets();
        Ok(pasted)
    }

    fn place_question(&mut self, known: Option<&str>) -> Result<()> {
        let [query, _, body] = &mut self.parts;
        let mut texts = [query, body].into_iter().flat_map(|part| texts("", part)).collect::<Vec<_>>();
        if has_place(&self.address, QUESTION) || texts.iter().any(|(_, text)| has_place(text, QUESTION)) {
            return Ok(());
        }
        let by_text = texts.iter().rposition(|(_, text)| Some(text.trim()) == known.map(str::trim));
        // Of a chat's messages, the last is the question. GraphQL's `query` has braces, and is none.
        let by_key = || {
            QUESTION_KEYS.iter().find_map(|name| {
                texts.iter().rposition(|(key, text)| same_name(key, name) && !text.contains('{'))
            })
        };
        let at = by_text.or_else(by_key).ok_or_else(|| {
            Error::usage(message!("it is not clear where the command has its question; write {{question}} there, or give its text as "[question]))
        })?;
        self.question = Some(std::mem::replace(texts[at].1, format!("{{{QUESTION}}}")));
        Ok(())
    }

    fn hide_secrets(&mut self) {
        let mut parts = std::mem::take(&mut self.parts);
        for (part, place) in parts.iter_mut().zip(["query parameter", "header", "field"]) {
            for (key, text) in
                texts("", part).into_iter().filter(|(_, text)| !text.is_empty() && !text.contains('{'))
            {
                let bare = key.to_lowercase().trim_start_matches("x-").to_owned();
                let what = format!("the value of the {place} {key}");
                match text.split_once(' ') {
                    _ if CONVERSATION_KEYS.iter().any(|name| same_name(&bare, name)) => {
                        *text = "{conversation}".into()
                    }
                    Some((scheme, secret)) if bare == "authorization" => {
                        *text = format!(
                            "{scheme} {}",
                            self.hide("token", secret, format!("{what}, after {scheme}"))
                        );
                    }
                    _ if is_secret(&key, text) => *text = self.hide(&bare, text, what),
                    _ => {}
                }
            }
        }
        self.parts = parts;
        let mut segments: Vec<String> = self.address.split('/').map(String::from).collect();
        // The scheme and the host come first.
        for segment in
            segments.iter_mut().skip(3).filter(|segment| !segment.contains('{') && is_secret("", segment))
        {
            *segment = self.hide("path", segment, "the part of the URL's path that looks like a key".into());
        }
        self.address = segments.join("/");
    }

    /// The variable that takes the place of `secret`.
    fn hide(&mut self, key: &str, secret: &str, what: String) -> String {
        let mut name =
            format!("SERVICE_{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase());
        while self.secrets.0.contains_key(&name) {
            name.push('2');
        }
        self.secrets.0.insert(name.clone(), secret.into());
        self.hidden.push([name.clone(), what]);
        format!("${{{name}}}")
    }

    /// The text of `service.toml`, with these paths.
    pub fn file(&self, answer: &str, sources: Option<&str>) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let [query, headers, body] = &self.parts;
        let mut lines = vec!["schema_version = 1".into(), format!("url = {}", quoted(&self.url(query)))];
        lines.extend(self.method.iter().map(|method| format!("method = {}", quoted(method))));
        lines.push(format!("answer = {}", quoted(answer)));
        lines.extend(sources.map(|path| format!("sources = {}", quoted(path))));
        let mut tables = vec![("headers", headers)];
        match self.encoding {
            // TOML has no null, so JSON stays as it is.
            "body" if !body.is_null() => lines.push(format!("body = {}", quoted(&format!("{body:#}")))),
            name => tables.push((name, body)),
        }
        for (name, table) in tables {
            let fields = table.as_object().into_iter().flatten();
            let fields: Vec<_> = fields
                .map(|(key, value)| format!("{} = {}", quoted(key), quoted(value.as_str().unwrap_or(""))))
                .collect();
            lines.extend((!fields.is_empty()).then(|| format!("\n[{name}]\n{}", fields.join("\n"))));
        }
        lines.join("\n") + "\n"
    }

    fn url(&self, query: &Value) -> String {
        let pair = |(name, value): (&String, &Value)| {
            let value = value.as_str().unwrap_or("");
            // The client escapes what else needs it, and a place or a variable must keep its braces.
            format!(
                "{name}={}",
                value.replace('%', "%25").replace('&', "%26").replace('+', "%2B").replace('#', "%23")
            )
        };
        let pairs: Vec<String> = query.as_object().into_iter().flatten().map(pair).collect();
        if pairs.is_empty() { self.address.clone() } else { format!("{}?{}", self.address, pairs.join("&")) }
    }
}

fn options(command: &str) -> Result<Options> {
    let unreadable = |why: &str| Error::usage(format!("the curl command cannot be read: {why}"));
    if command.contains(" ^") || command.contains(" `\n") || command.contains(" `\r") {
        return Err(unreadable("it is written for cmd or PowerShell; copy it as for bash"));
    }
    let pattern =
        |text: &str| Regex::new(text).map_err(|cause| Error::system("cannot read the command", cause));
    let command = command.trim().trim_start_matches(['\u{feff}', '$', ' ']).replace("\r\n", "\n");
    let command = pattern(r"\s\$'((?:[^'\\]|\\.)*)'")?
        .replace_all(&command, |found: &Captures<'_>| requoted(&found[1]));
    let command = pattern(r"\$([A-Z_][A-Z0-9_]+)\b")?.replace_all(&command, "$${$1}");
    let words =
        shlex::split(&command).ok_or_else(|| unreadable("a quotation is not closed; paste all of it"))?;
    let words: Vec<String> =
        words.into_iter().take_while(|word| word != "|").filter(|word| !word.is_empty()).collect();
    if words.first().is_none_or(|program| !program.to_lowercase().starts_with("curl")) {
        return Err(unreadable("it does not begin with curl; paste all of it"));
    }
    // The library's own message quotes the word, which can be a key.
    Options::try_parse_from(words).map_err(|cause| {
        match cause.get(clap::error::ContextKind::InvalidArg).map(ToString::to_string) {
            Some(flag) if flag.starts_with('-') => {
                unreadable(&format!("truespan does not take {flag}; leave it out"))
            }
            _ => unreadable("it must have one URL, and quotes around each value"),
        }
    })
}

/// The inside of bash's `$'…'`, which browsers write around an apostrophe, as a word in plain quotes.
fn requoted(inside: &str) -> String {
    // But for the two kinds of quote, its escapes are JSON's.
    let parts: Vec<String> =
        inside.split("\\\\").map(|part| part.replace("\\'", "'").replace('"', "\\\"")).collect();
    let text: String = serde_json::from_str(&format!("\"{}\"", parts.join("\\\\"))).unwrap_or(inside.into());
    format!(" {}", shlex::try_quote(&text).unwrap_or_default())
}

/// Whether the value under `key` could let a stranger in. An id can look like a key, and is none.
fn is_secret(key: &str, value: &str) -> bool {
    let is_named = same_name(key, "model") || key.to_lowercase().trim_end_matches('s').ends_with("id");
    let is_ordinary =
        is_named || value.contains(' ') || value.contains("://") || Uuid::try_parse(value).is_ok();
    is_credential(key, if is_ordinary { "" } else { value })
        || Url::parse(value).is_ok_and(|url| url.password().is_some())
}

/// The file's key for the body, and its content.
fn body(options: &Options) -> Result<(&'static str, Value)> {
    let named =
        |pair: &String| pair.split_once('=').map(|(name, value)| (name.to_owned(), Value::from(value)));
    if options.data.iter().any(|data| data.starts_with('@'))
        || options.form.iter().any(|field| field.contains("=@"))
    {
        return Err(Error::usage("the curl command reads a file; put that file's text in the command"));
    } else if !options.form.is_empty() {
        let unquoted = |field: &String| {
            Some(field.split_once("=\"")?)
                .and_then(|(name, rest)| Some(format!("{name}={}", rest.strip_suffix('"')?)))
        };
        return Ok((
            "multipart",
            options
                .form
                .iter()
                .filter_map(|field| named(&unquoted(field).unwrap_or(field.clone())))
                .collect(),
        ));
    }
    let data = options.data.join("&");
    if data.trim_start().starts_with(['{', '[']) {
        let json = serde_json::from_str(&data).map_err(|cause| {
            Error::usage(format!("the curl command's body is not JSON ({cause}); check its quotes"))
                .because(cause)
        })?;
        return Ok(("body", json));
    }
    let mut fields = pairs(&data);
    fields.extend(options.data_urlencode.iter().filter_map(named));
    Ok(("form", if fields.is_empty() { Value::Null } else { fields.into() }))
}

fn headers(options: &Options) -> Map<String, Value> {
    let written = options.header.iter().filter_map(|header| header.split_once(':'));
    let mut all: Vec<(&str, String)> =
        written.map(|(name, value)| (name.trim(), value.trim().into())).collect();
    all.extend(options.user.iter().map(|user| ("Authorization", format!("Basic {}", STANDARD.encode(user)))));
    all.extend(options.cookie.clone().map(|cookie| ("Cookie", cookie)));
    all.extend(options.user_agent.clone().map(|agent| ("User-Agent", agent)));
    let is_ours = |name: &str| OWN_HEADERS.contains(&&*name.to_lowercase());
    all.into_iter()
        .filter(|(name, _)| !is_ours(name))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn pairs(query: &str) -> Map<String, Value> {
    let decoded = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| (decoded(name), decoded(value).into())).collect()
}

/// Leaves of a chat only its instructions and its last turn.
fn drop_history(value: &mut Value) {
    for (key, value) in value.as_object_mut().into_iter().flatten() {
        match value {
            Value::Array(turns) if HISTORY_KEYS.iter().any(|name| same_name(key, name)) => turns.clear(),
            Value::Array(turns) if turns.iter().all(|turn| turn["role"].is_string()) => {
                let last = turns.pop();
                turns.retain(|turn| turn["role"] == "system" || turn["role"] == "developer");
                turns.extend(last);
            }
            other => drop_history(other),
        }
    }
}

/// Each string in `value`, with the nearest key above it.
fn texts<'a>(key: &str, value: &'a mut Value) -> Vec<(String, &'a mut String)> {
    match value {
        Value::String(text) => vec![(key.into(), text)],
        Value::Array(items) => items.iter_mut().flat_map(|item| texts(key, item)).collect(),
        Value::Object(fields) => fields.iter_mut().flat_map(|(key, value)| texts(key, value)).collect(),
        _ => Vec::new(),
    }
}
