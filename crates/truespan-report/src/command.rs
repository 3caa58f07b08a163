//! An audit's request as a command to paste, so that a next step is that request with one thing changed.

use serde_json::Value;
use truespan_attack::AttackOptions;
use truespan_audit::{AuditRequest, Baseline};
use truespan_core::reader::Query;
use truespan_core::text::shell_word;
use truespan_data::DataSet;
use truespan_model::{Model, ModelOptions};

/// The file in the working folder that gives `truespan audit` the flags which its command line leaves out.
pub const CONFIG_FILE: &str = "truespan.toml";
/// What stands in a command for a file that the audit does not know.
const OWN_DATA: &str = "my-questions.csv";
/// The folder of a command that is given none.
const USUAL_OUT: &str = "report";

/// The words of a command. Each flag is one word, as `--limit=30`.
#[derive(Clone)]
pub(crate) struct Command {
    name: &'static str,
    /// The sets, how they are read, the documents and the model. `calibrate` and `harden` take these too.
    subject: Vec<String>,
    /// The flags that only an audit takes.
    audit: Vec<String>,
}

impl Command {
    pub fn of(request: &AuditRequest<'_>, sets: &[DataSet]) -> Self {
        let path = |set: &DataSet| match &set.file {
            Some(file) if file.is_file() && set.name.starts_with('-') => format!("./{}", set.name),
            Some(file) if file.is_file() => set.name.clone(),
            _ => OWN_DATA.into(),
        };
        let mut subject: Vec<String> = sets.iter().filter(|set| !is_from_the_scan(set)).map(path).collect();
        subject.extend(sets.iter().take(1).flat_map(|set| set.flags.clone()));
        subject.extend(request.documents.into_iter().flat_map(|documents| documents.flags()));
        subject.push(format!("--model={}", request.model.id()));
        subject.extend(settings(request.model));
        let mut audit = audit_flags(request);
        // The command is whole. The file would put back a flag that the next step takes away.
        if std::path::Path::new(CONFIG_FILE).exists() {
            audit.push("--no-config".into());
        }
        Self { name: "audit", subject, audit }
    }

    /// The same without the flag of this name.
    pub fn without(mut self, name: &str) -> Self {
        for words in [&mut self.subject, &mut self.audit] {
            words
                .retain(|word| word.strip_prefix("--").and_then(|flag| flag.split('=').next()) != Some(name));
        }
        self
    }

    /// The same with one more flag.
    pub fn and(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.audit.push(format!("--{name}={value}"));
        self
    }

    /// The same with one more flag that takes no value.
    pub fn and_switch(mut self, name: &str) -> Self {
        self.audit.push(format!("--{name}"));
        self
    }

    /// The same with `value` for a flag, in place of any that it had.
    pub fn with(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.without(name).and(name, value)
    }

    /// Another command, on the same data and model.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, audit: Vec::new(), ..self }
    }

    /// For a POSIX shell.
    pub fn line(&self) -> String {
        let words = ["truespan", self.name]
            .into_iter()
            .chain(self.subject.iter().chain(&self.audit).map(String::as_str));
        words.map(shell_word).collect::<Vec<_>>().join(" ")
    }
}

/// Whether the audit was given no data, and asks what its own scan made.
pub(crate) fn is_from_the_scan(set: &DataSet) -> bool {
    set.file.is_none() && truespan_scan::is_made_by_rule(set)
}

fn audit_flags(request: &AuditRequest<'_>) -> Vec<String> {
    let (given, usual) = (request.options, AttackOptions::default());
    let out = request.out.as_ref().filter(|out| out.as_os_str() != USUAL_OUT);
    let chosen = [
        (!request.attacks.is_empty()).then(|| format!("--attacks={}", request.attacks.join(","))),
        request.selection.limit.map(|limit| format!("--limit={limit}")),
        request.selection.shard.map(|shard| format!("--shard={shard}")),
        (given.seed != usual.seed).then(|| format!("--seed={}", given.seed)),
        (given.position != usual.position).then(|| format!("--position={}", given.position)),
        (given.variants != usual.variants).then(|| format!("--variants={}", given.variants)),
        (given.share != usual.share).then(|| format!("--share={}", given.share)),
        (given.query_budget != usual.query_budget).then(|| format!("--query-budget={}", given.query_budget)),
        (request.repeats != AuditRequest::REPEATS).then(|| format!("--repeats={}", request.repeats)),
        request.vectors.map(|vectors| format!("--vectors={}", vectors.file.display())),
        request.writer.map(|writer| format!("--writer={}", writer.id())),
        request.judge.map(|judge| format!("--judge={}", judge.id())),
        request.overrides.as_ref().map(|file| format!("--overrides={}", file.display())),
        request.until_settled.then(|| "--until-settled".into()),
        request.within.map(|points| format!("--within={points}")),
        request.plants.then(|| "--plant".into()),
        request.fails_if_worse.then(|| "--fail-if-worse".into()),
        out.map(|out| format!("--out={}", out.display())),
    ];
    let mut flags: Vec<String> = chosen.into_iter().flatten().collect();
    flags.extend(request.columns.iter().map(|column| format!("--by={column}")));
    for baseline in &request.baselines {
        flags.push(match baseline {
            Baseline::Model(model)
                if model.id() == request.model.id()
                    && let Some(prompt) = &model.description().prompt
                    && Some(prompt) != request.model.description().prompt.as_ref() =>
            {
                format!("--prompt={}", prompt.display())
            }
            Baseline::Model(model) => format!("--baseline={}", model.id()),
            Baseline::Stored(stored) => format!("--baseline={}", stored.folder().display()),
        });
    }
    for gate in &request.gates {
        let side = if gate.metric.should_be_high() { "under" } else { "over" };
        let unit = if gate.bound > 0.0 && gate.bound < 1.0 { "%" } else { "" };
        flags.push(format!("--fail-{side}={}={}{unit}", gate.metric.name, gate.bound));
    }
    flags
}

/// What sets the model's options apart from those that it would have by itself.
fn settings(model: &Model) -> Vec<String> {
    let usual = model.description().defaults.under(&ModelOptions::default()).values();
    let mut flags = Vec::new();
    for (name, value) in model.options().values() {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            _ if value == usual[&name] || ["threads", "progress"].contains(&&*name) => {}
            // A cluster sets its own.
            _ if name == "concurrency" && model.request(Query { question: "", passage: "" }).is_none() => {}
            Value::String(url) if name == "base_url" => {
                flags.extend(truespan_net::public_url(&url).map(|url| format!("{flag}={url}")))
            }
            Value::Bool(is_set) => flags.extend(is_set.then_some(flag)),
            Value::String(text) => flags.push(format!("{flag}={text}")),
            number => flags.push(format!("{flag}={number}")),
        }
    }
    flags
}
