//! The secrets that a service is sent, and how they are taken out of what it sends back.

mod spelling;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde_json::Value;

/// What stands in place of a secret.
const MASK: &str = "[secret]";
/// A header, variable or query parameter with one of these in its name holds a credential.
const CREDENTIAL_NAMES: [&str; 11] =
    ["auth", "key", "token", "secret", "pass", "pwd", "jwt", "cookie", "session", "sig", "credential"];
/// From this length on, a mix of letters and digits is taken for a credential whatever its name.
const KEY_CHARS: usize = 16;
/// A shorter word or number in a query is taken for a setting.
const SETTING_CHARS: usize = 12;
/// A shorter piece of Base64 could stand in a reply by chance.
const LEAST_BASE64_CHARS: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<Secret>);

#[derive(Clone)]
struct Secret {
    text: String,
    /// Whether it can be ordinary text too, as in `?collection=handbook` or the key `ollama`.
    may_be_data: bool,
}

impl Secrets {
    /// Takes a value from the environment or from a URL's query, where anything can be a secret.
    pub fn add(&mut self, name: &str, value: &str) {
        self.keep(value, is_credential(name, value));
    }

    /// Takes a header's value, and each part of it, if that is a credential.
    pub fn add_header(&mut self, name: &str, value: &str) {
        if !is_credential(name, value) {
            return;
        }
        // A scheme such as `Bearer` is no secret. A cookie's first part has a value, and is no scheme.
        let value = match value.split_once(' ') {
            Some((scheme, rest)) if !scheme.contains('=') => rest.trim(),
            _ => value,
        };
        self.keep(value, true);
        for part in value.split([';', ',', ' ']) {
            if let Some((own_name, own_value)) = part.split_once('=') {
                self.add(own_name, own_value.trim_matches('"'));
            }
        }
        // Basic authentication is `user:password` in Base64, which a server can repeat decoded.
        let decoded = STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some((_, password)) = decoded.as_ref().and_then(|pair| pair.split_once(':')) {
            self.keep(password, true);
        }
    }

    /// Takes a URL's password and the values of its query.
    pub fn add_url(&mut self, url: &Url) {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        let user = decoded(url.username());
        match url.password().map(decoded) {
            Some(password) => {
                self.keep(&password, true);
                self.keep(&format!("{user}:{password}"), true);
            }
            // Some services take their key as the user's name.
            None => self.keep(&user, true),
        }
        for pair in url.query().unwrap_or("").split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            let value = decoded(value);
            // A query mostly holds settings, such as `shelf=documents`, whose words are common in answers.
            let is_setting = value.len() < SETTING_CHARS && !mixes_letters_and_digits(&value);
            if !is_setting || is_credential(name, &value) {
                self.add(name, &value);
            }
        }
    }

    /// Short values such as `1`, `true` or the key `EMPTY` guard nothing, and masking them would spoil answers.
    fn keep(&mut self, value: &str, is_credential: bool) {
        let value = value.trim();
        let least_chars = match (is_credential, mixes_letters_and_digits(value)) {
            (true, true) => 4,
            (true, false) | (false, true) => 6,
            (false, false) => 8,
        };
        if value.chars().count() < least_chars || is_media_type(value) {
            return;
        }
        let may_be_data = !is_credential || !mixes_letters_and_digits(value);
        self.0.push(Secret { text: value.into(), may_be_data });
        for text in base64_forms(value) {
            self.0.push(Secret { text, may_be_data: false });
        }
    }

    /// These, less the ordinary text that `request` holds too. To repeat a word of the passage is to answer.
    pub fn apart_from(&self, request: &Value) -> Self {
        let mut secrets = self.clone();
        if secrets.0.iter().any(|secret| secret.may_be_data) {
            let sent = request.to_string().to_lowercase();
            secrets.0.retain(|secret| !secret.may_be_data || !sent.contains(&secret.text.to_lowercase()));
        }
        secrets
    }

    /// `text` with a mask for each secret.
    pub fn masked(&self, text: &str) -> String {
        let (mut masked, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            match self.0.iter().filter_map(|secret| spelling::length_at_start(rest, &secret.text)).max() {
                Some(length) => {
                    masked += MASK;
                    rest = &rest[length..];
                }
                None => {
                    masked.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        masked
    }

    /// A reply's body with a mask for each secret. JSON keeps its keys, by which the answer is found.
    pub fn masked_body(&self, body: Vec<u8>) -> Vec<u8> {
        let text = String::from_utf8_lossy(&body);
        let masked = self.masked(&text);
        if masked == text {
            return body;
        }
        let Ok(mut json) = serde_json::from_str(&text) else { return masked.into_bytes() };
        self.mask_values(&mut json);
        json.to_string().into_bytes()
    }

    fn mask_values(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.masked(text),
            Value::Number(number) if self.masked(&number.to_string()) == MASK => *json = MASK.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_values(item)),
            Value::Object(fields) => fields.values_mut().for_each(|value| self.mask_values(value)),
            _ => {}
        }
    }
}

/// Whether a header, a variable or a parameter of this name and value proves who the caller is.
pub fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    CREDENTIAL_NAMES.iter().any(|word| name.contains(word))
        || (value.len() >= KEY_CHARS && mixes_letters_and_digits(value) && !is_media_type(value))
}

fn mixes_letters_and_digits(value: &str) -> bool {
    value.contains(char::is_alphabetic) && value.contains(|c: char| c.is_ascii_digit())
}

fn is_media_type(value: &str) -> bool {
    value.starts_with("application/") || value.starts_with("text/")
}

/// Base64 takes three bytes at a time, so a secret within a longer text has three forms, by where it
/// starts. The characters that it shares with its neighbours are left off.
fn base64_forms(secret: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for lead in 0..3_usize {
        let bytes = [&[0, 0][..lead], secret.as_bytes()].concat();
        let own = (lead * 8).div_ceil(6)..bytes.len() * 8 / 6;
        for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            forms.push(alphabet.encode(&bytes)[own.clone()].to_owned());
        }
    }
    forms.dedup();
    forms.retain(|form| form.len() >= LEAST_BASE64_CHARS);
    forms
}
