//! `truespan.toml`, which holds a team's flags for `audit`. Its keys are the flags' own names, so the
//! command line's parser checks its values, and a new flag is a key at once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ContextKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::{Table, Value};
use truespan_core::text::excerpt;
use truespan_data::formats::Source;
use truespan_report::CONFIG_FILE;

use crate::{Error, LoadOptions, Result};

const SCHEMA_VERSION: i64 = 1;
/// These are for one run. A file that planted would do so on every laptop that has a copy of it. And the report's
/// folder must be known even if the file is broken, or an earlier report there would go on passing.
const ONLY_TYPED: [&str; 5] = ["plant", "out", "dry-run", "no-config", "help"];

/// What the file adds to a command line.
#[derive(Default)]
pub(super) struct Config {
    /// The data files, and then each flag as one word, such as `--limit=30`.
    pub words: Vec<OsString>,
    /// The keys that those come from.
    pub keys: Vec<String>,
    /// The first fault. The other keys are still read, since `baseline` names a folder that must be left as it is.
    pub fault: Option<Error>,
}

impl Config {
    /// The keys of the file that `typed` has no flag for. `audit` must be built, to have the general flags.
    pub fn read(audit: &Command, typed: &ArgMatches) -> Self {
        let mut config = Self::default();
        let table = read_table().unwrap_or_else(|fault| {
            config.fault = Some(fault);
            Table::new()
        });
        let is_on = |name| table.iter().any(|(key, on)| flag_name(key) == name && on.as_bool() == Some(true));
        let gates_on_baseline = is_on("fail-if-worse");
        for (key, value) in &table {
            match words_of(key, value, audit, typed, gates_on_baseline) {
                Ok(words) if words.is_empty() => {}
                Ok(words) => {
                    config.words.extend(words.into_iter().map(OsString::from));
                    config.keys.push(key.clone());
                }
                Err(why) => config.fault = config.fault.or(Some(in_the_file(why))),
            }
        }
        config
    }
}

pub(super) fn in_the_file(why: impl std::fmt::Display) -> Error {
    Error::usage(format!("{CONFIG_FILE}: {why}"))
}

/// The file of a folder further up, which is not read.
pub(super) fn in_a_parent() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    here.ancestors().skip(1).map(|folder| folder.join(CONFIG_FILE)).find(|file| file.is_file())
}

fn read_table() -> Result<Table> {
    let options = LoadOptions::default();
    let text = Source::open(Path::new(CONFIG_FILE), &options.limits)?
        .passage(&options)
        .map_err(|cause| in_the_file("it cannot be read as text; save it as UTF-8").because(cause))?;
    toml::from_str(&text).map_err(|cause| {
        let line = 1 + text[..cause.span().unwrap_or_default().start].matches('\n').count();
        let remedy = "correct it, with straight quotes around each text, and / in a path";
        in_the_file(format!("line {line}: {}; {remedy}", cause.message().trim())).because(cause)
    })
}

fn flag_name(key: &str) -> String {
    key.to_lowercase().replace('_', "-")
}

fn find_flag<'a>(audit: &'a Command, key: &str) -> Option<&'a Arg> {
    audit.get_arguments().find(|flag| flag.get_long().unwrap_or(flag.get_id().as_str()) == flag_name(key))
}

fn why_unknown(key: &str, value: &Value, audit: &Command) -> String {
    let refusal = audit.clone().try_get_matches_from(["audit", &format!("--{}", flag_name(key))]).err();
    let remedy = match refusal.as_ref().and_then(|refusal| refusal.get(ContextKind::SuggestedArg)) {
        Some(flag) => format!("did you mean {}?", flag.to_string().trim_start_matches('-').replace('-', "_")),
        None if value.is_table() => "write its keys at the top of the file, under no [header]".into(),
        None => "see truespan audit --help for their names".into(),
    };
    format!("{} is no flag of audit; {remedy}", excerpt(key))
}

fn words_of(
    key: &str,
    value: &Value,
    audit: &Command,
    typed: &ArgMatches,
    gates_on_baseline: bool,
) -> Result<Vec<String>, String> {
    let name = flag_name(key);
    if name == "schema-version" {
        return match value.as_integer() {
            Some(SCHEMA_VERSION) => Ok(Vec::new()),
            _ => Err(format!("this truespan reads schema_version = {SCHEMA_VERSION}; upgrade it")),
        };
    } else if ONLY_TYPED.contains(&&*name) {
        return Err(format!("{key} cannot be stored; give --{name} to the run that needs it"));
    }
    let flag = find_flag(audit, key).ok_or_else(|| why_unknown(key, value, audit))?;
    // In TOML, every key below a [header] belongs to it.
    if let Some(stray) =
        value.as_table().and_then(|pairs| pairs.keys().find(|own| find_flag(audit, own).is_some()))
    {
        return Err(format!("{stray} stands under [{key}]; move it above the first [header]"));
    }
    let id = flag.get_id().as_str();
    let is_typed = typed.value_source(id) == Some(ValueSource::CommandLine);
    if !flag.get_action().takes_values() {
        let is_on = value.as_bool().ok_or_else(|| format!("{key} is true or false, without quotes"))?;
        return Ok(if is_on && !is_typed { vec![format!("--{name}")] } else { Vec::new() });
    }
    let mut values = texts_of(value).ok_or_else(|| format!("{key} takes texts or numbers"))?;
    let typed_values = || typed.get_raw(id).into_iter().flatten().map(|own| own.to_string_lossy());
    // To lose one of the file's gates by accident would be a false pass. So a typed gate replaces only the gate on
    // its own metric, and a typed baseline comes beside the one that a gate rests on.
    if name.starts_with("fail-") {
        values = values.iter().flat_map(|gates| gates.split(',')).map(String::from).collect();
        values.retain(|gate| typed_values().all(|own| metric_of(&own) != metric_of(gate)));
    } else if name == "baseline" && gates_on_baseline {
        values.retain(|baseline| typed_values().all(|own| own != *baseline));
    } else if is_typed {
        return Ok(Vec::new());
    } else if value.is_table() {
        values = vec![values.join(",")];
    }
    let word = |value: String| match flag.is_positional() {
        true if value.starts_with('-') => format!("./{value}"),
        true => value,
        false => format!("--{name}={value}"),
    };
    Ok(values.into_iter().map(word).collect())
}

fn metric_of(gate: &str) -> String {
    gate.split('=').next().unwrap_or(gate).trim().to_lowercase()
}

/// A table such as `{ adv_wrong = 10 }` gives `adv_wrong=10`.
fn texts_of(value: &Value) -> Option<Vec<String>> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(_) | Value::Float(_) => Some(value.to_string()),
        _ => None,
    };
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Table(pairs) => {
            pairs.iter().map(|(name, own)| Some(format!("{name}={}", text(own)?))).collect()
        }
        one => text(one).map(|text| vec![text]),
    }
}

/// A first file. What is not known yet stands in it as a comment, to be filled in.
pub(super) fn first_text(data: &[PathBuf], documents: &[PathBuf], model: &[PathBuf]) -> String {
    let line = |key: &str, paths: &[PathBuf], example: &str| {
        let texts: Vec<Value> = paths.iter().map(|path| Value::from(&*path.to_string_lossy())).collect();
        match &texts[..] {
            [] => format!("# {key} = \"{example}\""),
            [one] => format!("{key} = {one}"),
            _ => format!("{key} = {}", Value::from(texts)),
        }
    };
    format!(
        "# `truespan audit` reads this file. A key is the name of one of its flags, and a flag wins over its key.
schema_version = {SCHEMA_VERSION}
{}
{}
{}

# The gates. Set each a few points short of what your first audit shows.
# fail_under = {{ orig_correct = 80 }}
# fail_over = {{ adv_wrong = 10 }}

# An earlier audit that no change may fall behind. Make it first, with `truespan audit --out baseline`.
# baseline = \"baseline\"
# fail_if_worse = true
",
        line("data", data, "questions.csv"),
        line("documents", documents, "documents"),
        line("model", model, "service.toml"),
    )
}
