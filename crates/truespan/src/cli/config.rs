//! `truespan.toml`, which holds a team's flags for `audit`. Its keys are the flags' own names, so the
//! command line's parser checks its values, and a new flag is a key at once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::{Table, Value};
use truespan_core::text::excerpt;
use truespan_data::formats::Source;
use truespan_report::CONFIG_FILE;

use crate::{Error, LoadOptions, Result};

const SCHEMA_VERSION: i64 = 1;
/// These are for one run. A file that planted would do so on every laptop that has a copy of it.
const ONLY_TYPED: [&str; 4] = ["plant", "dry-run", "no-config", "help"];

/// What the file adds to a command line.
#[derive(Default)]
pub(super) struct Config {
    /// The data files, and then each flag as one word, such as `--limit=30`.
    pub words: Vec<OsString>,
    /// The keys that those come from.
    pub keys: Vec<String>,
    /// The first fault. The other keys are still read, since `out` names a report that must not go on passing.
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
        for (key, value) in &table {
            match words_of(key, value, audit, typed) {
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

fn read_table() -> Result<Table> {
    let options = LoadOptions::default();
    let text = Source::open(Path::new(CONFIG_FILE), &options.limits)?.passage(&options)?;
    toml::from_str(&text).map_err(|cause| {
        let line = 1 + text[..cause.span().unwrap_or_default().start].matches('\n').count();
        in_the_file(format!("line {line}: {}; correct it", cause.message().trim())).because(cause)
    })
}

fn words_of(key: &str, value: &Value, audit: &Command, typed: &ArgMatches) -> Result<Vec<String>, String> {
    let name = key.to_lowercase().replace('_', "-");
    if name == "schema-version" {
        return match value.as_integer() {
            Some(SCHEMA_VERSION) => Ok(Vec::new()),
            _ => Err(format!("this truespan reads schema_version = {SCHEMA_VERSION}; upgrade it")),
        };
    } else if ONLY_TYPED.contains(&&*name) {
        return Err(format!("{key} cannot be stored; give --{name} to the run that needs it"));
    }
    let is_named = |flag: &&Arg| flag.get_long().unwrap_or(flag.get_id().as_str()) == name;
    let flag = audit.get_arguments().find(is_named).ok_or_else(|| {
        format!("{} is no flag of audit; see truespan audit --help for their names", excerpt(key))
    })?;
    let id = flag.get_id().as_str();
    let is_typed = typed.value_source(id) == Some(ValueSource::CommandLine);
    if !flag.get_action().takes_values() {
        let is_on = value.as_bool().ok_or_else(|| format!("{key} is true or false, without quotes"))?;
        return Ok(if is_on && !is_typed { vec![format!("--{name}")] } else { Vec::new() });
    }
    let mut values = texts_of(value).ok_or_else(|| match value {
        // In TOML, every key below a [table] belongs to it.
        Value::Table(_) => {
            format!("[{key}] holds a key that is no bound or column; move it above the tables")
        }
        _ => format!("{key} takes a text or a number, or a list of them"),
    })?;
    let can_repeat = matches!(flag.get_action(), ArgAction::Append);
    if name.starts_with("fail-") {
        // A gate that is typed replaces only the gate on its own metric: to lose the others would be a false pass.
        let typed_gates = typed.get_raw(id).into_iter().flatten().map(|gate| gate.to_string_lossy());
        let metrics: Vec<String> = typed_gates.map(|gate| metric_of(&gate)).collect();
        values = values.iter().flat_map(|gates| gates.split(',')).map(String::from).collect();
        values.retain(|gate| !metrics.contains(&metric_of(gate)));
    } else if is_typed {
        return Ok(Vec::new());
    } else if value.is_table() && !can_repeat {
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

# The folder of an earlier audit, which no change may fall behind.
# baseline = \"baseline\"
# fail_if_worse = true
",
        line("data", data, "questions.csv"),
        line("documents", documents, "documents"),
        line("model", model, "service.toml"),
    )
}
