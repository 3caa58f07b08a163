//! The step that fits a verdict, as a command to paste. It is one that is measured to help in
//! service, and it ends with the audit that shows whether it did.

use serde_json::Value;
use truespan_attack::AttackOptions;
use truespan_core::reader::Query;
use truespan_core::reader::Reader;
use truespan_core::text::shell_word;
use truespan_data::DataSet;
use truespan_judge::metrics::Language;
use truespan_model::{Model, ModelOptions};

use super::report::{Action, AuditResult, Grade, NextStep, Report, Verdict, Weakness};
use super::verdict::clear_sides;

const STRONGER_MODEL: &str = "deepset/roberta-base-squad2";
/// What stands in a command for a file that the audit does not know.
const OWN_DATA: &str = "my-questions.csv";
/// Half of them fit a calibration, and half test it.
const QUESTIONS_TO_CALIBRATE: usize = 400;
/// With fewer wrong answers than this, in percent, a threshold has little to remove.
const MANY_WRONG: f64 = 5.0;

pub(super) struct Situation<'a> {
    pub report: &'a Report,
    pub options: AttackOptions,
    /// The sets, and the flags that read them.
    pub data: Vec<String>,
    /// The flags that the model was given, less the guard.
    pub settings: Vec<String>,
    pub is_sample: bool,
    pub is_english: bool,
    /// The questions of the first set, all of them.
    pub questions: usize,
    /// Whether the model's files are at hand, and whether it has gradients.
    pub is_local: bool,
    pub can_be_hardened: bool,
}

impl<'a> Situation<'a> {
    pub fn of(report: &'a Report, model: &Model, sets: &[DataSet], options: AttackOptions) -> Self {
        let path = |set: &DataSet| match &set.file {
            Some(file) if file.is_file() && set.name.starts_with('-') => format!("./{}", set.name),
            Some(file) if file.is_file() => set.name.clone(),
            _ => OWN_DATA.into(),
        };
        let mut data: Vec<String> = sets.iter().map(path).collect();
        data.extend(sets[0].flags.clone());
        Self {
            report,
            options,
            data,
            settings: settings(model),
            is_sample: sets.iter().all(DataSet::is_sample),
            is_english: sets.iter().all(|set| set.language == Language::En)
                && report.results.iter().all(|result| 2 * result.not_english < result.questions),
            questions: if sets.len() == 1 { sets[0].originals().count() } else { 0 },
            is_local: model.folder().is_some(),
            can_be_hardened: model.abilities().gradients,
        }
    }

    pub fn next_step(&self, verdict: &Verdict) -> NextStep {
        let (action, reason, command) =
            self.choose(verdict, &self.report.results[verdict.result.unwrap_or(0)]);
        NextStep { action, reason, command }
    }

    /// Without labels nothing can be advised, but to get some.
    pub fn step_to_labels(&self) -> NextStep {
        let reason = "Read the changes. Then add a column called answer for 100 or more of the questions, and audit those, to learn how often the model is right.";
        NextStep {
            action: Action::MoreData,
            reason: reason.into(),
            command: self.audit(&self.report.model.id, &[&self.attacks()]),
        }
    }

    fn choose(&self, verdict: &Verdict, result: &AuditResult) -> (Action, String, String) {
        let (report, model) = (self.report, self.report.model.id.as_str());
        let clean = result.deployed.clean.unwrap_or_default();
        let better_model = report.ranking.first().filter(|best| {
            best.number > 0
                && !best.fails_without_attack
                && clear_sides(report, best.number, |d| d.risk) == (true, false)
        });
        let attacks = self.attacks();
        if self.is_sample {
            let reason = "The sample only shows how an audit works. Give a file of your own, with the columns question, context and answer.";
            return (Action::MoreData, reason.into(), self.audit(model, &[]));
        } else if report.results.iter().any(|result| result.failed > 0) {
            return (
                Action::AuditAgain,
                "Requests failed. Another run sends only those again.".into(),
                self.audit(model, &[&attacks]),
            );
        } else if let Some(rule) = result.better_rule() {
            let reason = format!(
                "The model does better here with abstention set to {}. Audit and serve it that way.",
                rule.abstain
            );
            return (
                Action::SetAbstention,
                reason,
                self.audit(model, &[&attacks, &format!("--abstain={}", rule.abstain)]),
            );
        } else if let Some((best, record)) = better_model
            .and_then(|best| Some((best, report.models().nth(best.number).filter(|record| !record.stored)?)))
        {
            let reason = format!("{} does clearly better on these questions. Audit it in full.", best.name);
            return (Action::AnotherModel, reason, self.command("audit", &record.id, &[&attacks]));
        }
        if let Some((documents, search)) = report.documents.as_ref().zip(result.search)
            && verdict.weakness.is_none_or(|weakness| weakness == Weakness::CleanErrors)
            && 2 * search.clean.not_found > search.clean.total()
            && 100.0 * search.clean.not_found as f64 >= MANY_WRONG * result.questions as f64
        {
            let reason = "Most failures are the search's: it did not find the right passage. Check that the documents hold the answers, and see whether reading more passages helps.";
            let mut wider = Self { data: self.data.clone(), settings: self.settings.clone(), ..*self };
            wider.data.retain(|flag| !flag.starts_with("--passages="));
            let passages = format!("--passages={}", 2 * documents.index.read);
            return (
                Action::AuditAgain,
                reason.into(),
                wider.audit(model, &[&attacks, &passages, "--out=compared"]),
            );
        }
        match (verdict.grade, verdict.weakness) {
            (Grade::NotAttacked, _) if !result.tries_an_attack() => (
                Action::AuditAgain,
                "Only clean questions were asked. Run the default attacks.".into(),
                self.audit(model, &[]),
            ),
            (Grade::NotAttacked, _) => {
                let reason = "These attacks do not fit this data. Typos and letter case apply to any language with an alphabet, a chat model as --writer writes near misses in any, and you can add attacked rows of your own with a variant_of column.";
                (Action::AuditAgain, reason.into(), self.audit(model, &["--attacks=typo,case"]))
            }
            (Grade::TooFewQuestions | Grade::HeldUpInPart, _) => {
                let reason = if report.settings.limit.is_some() || report.settings.shard.is_some() {
                    "Audit all of the questions, and not a part."
                } else {
                    "Add questions, in whole sentences, until the attacks reach 100 or more. Then audit again."
                };
                (Action::MoreData, reason.into(), self.audit(model, &[&attacks]))
            }
            (Grade::HeldUp, _) => {
                let attacked = report.results.iter().filter_map(|result| result.deployed.attacked);
                let most = attacked.map(|shares| shares.wrong.interval[1].ceil()).fold(1.0, f64::max);
                let reason = "Keep it so: run this in CI. A model that holds up against these attacks can still fail others.";
                (
                    Action::Gate,
                    reason.into(),
                    self.audit(model, &[&attacks, &format!("--fail-over=adv_wrong={most}")]),
                )
            }
            (_, Some(Weakness::WrongAnswers | Weakness::LostAnswers))
                if self.can_be_hardened && self.is_english && adds_text(result) =>
            {
                let reason = "Train it against near misses, on public questions, and compare the two on yours. Keep the new model only if it does better there.";
                let harden = join(&["truespan", "harden", &format!("--model={model}"), "--out=hardened"]);
                (
                    Action::Harden,
                    reason.into(),
                    format!("{harden} && {}", self.compare("hardened", &[&attacks])),
                )
            }
            (_, Some(Weakness::CleanErrors))
                if self.can_calibrate() && clean.wrong.value >= MANY_WRONG.max(clean.withheld.value) =>
            {
                let reason = "Its failures are mostly wrong answers. A threshold, fitted on one half of the questions and tested on the other, trades some of them for no answer.";
                let target = clean
                    .precision
                    .map_or(90.0, |precision| (precision.value + 100.0) / 2.0)
                    .min(95.0)
                    .floor();
                let calibrate = self.command(
                    "calibrate",
                    model,
                    &[
                        self.guard(),
                        "--shard=0/2",
                        &format!("--target-precision={target}%"),
                        "--out=calibrated",
                    ],
                );
                (
                    Action::Calibrate,
                    reason.into(),
                    format!("{calibrate} && {}", self.compare("calibrated", &["--shard=1/2", &attacks])),
                )
            }
            _ if !self.is_english => {
                let reason = "Try a model that was trained on this language, in place of MODEL.";
                (Action::AnotherModel, reason.into(), self.compare("MODEL", &[&attacks]))
            }
            _ if report.models().any(|record| record.id == STRONGER_MODEL) => {
                let reason = "Try a model that was trained on text like yours, in place of MODEL. First read some failures: a wrong label looks like one.";
                (Action::AnotherModel, reason.into(), self.compare("MODEL", &[&attacks]))
            }
            _ => (
                Action::AnotherModel,
                "See whether a stronger reader does better on these questions.".into(),
                self.compare(STRONGER_MODEL, &[&attacks]),
            ),
        }
    }

    fn can_calibrate(&self) -> bool {
        self.is_local && self.report.model.threshold.is_none() && self.questions >= QUESTIONS_TO_CALIBRATE
    }

    fn attacks(&self) -> String {
        let names: indexmap::IndexSet<&str> =
            self.report.results.iter().map(|result| &*result.attack).collect();
        // Sets with and without variants of their own have different defaults, and no one list fits both.
        let is_alike =
            self.report.results.chunk_by(|a, b| a.set == b.set).all(|results| results.len() == names.len());
        if is_alike { format!("--attacks={}", Vec::from_iter(names).join(",")) } else { String::new() }
    }

    fn guard(&self) -> &'static str {
        self.report.model.guard.map_or("", |_| "--guard")
    }

    /// An audit of `model` under the settings of this one.
    fn audit(&self, model: &str, flags: &[&str]) -> String {
        let (run, usual) = (self.options, AttackOptions::default());
        let choices = [
            (self.report.seed != usual.seed, format!("--seed={}", self.report.seed)),
            (run.position != usual.position, format!("--position={}", run.position)),
            (run.variants != usual.variants, format!("--variants={}", run.variants)),
            (run.share != usual.share, format!("--share={}", run.share)),
            (run.query_budget != usual.query_budget, format!("--query-budget={}", run.query_budget)),
        ];
        let writer = self.report.results.iter().find_map(|result| result.written.as_ref());
        let writer = writer.map(|written| format!("--writer={}", written.writer)).unwrap_or_default();
        let chosen = choices.iter().filter(|(is_chosen, _)| *is_chosen).map(|(_, flag)| flag.as_str());
        self.command("audit", model, &[flags, &[self.guard(), &writer], &chosen.collect::<Vec<_>>()].concat())
    }

    fn compare(&self, model: &str, flags: &[&str]) -> String {
        let baseline = format!("--baseline={}", self.report.model.id);
        self.audit(model, &[flags, &[&baseline, "--out=compared"]].concat())
    }

    fn command(&self, name: &str, model: &str, flags: &[&str]) -> String {
        let model = format!("--model={model}");
        let mut words = vec!["truespan", name];
        words.extend(self.data.iter().chain([&model]).chain(&self.settings).map(String::as_str));
        join(&[&words, flags].concat())
    }
}

/// What sets the model's options apart from those that it would have by itself.
fn settings(model: &Model) -> Vec<String> {
    let usual = model.description().defaults.under(&ModelOptions::default()).values();
    let mut flags = Vec::new();
    for (name, value) in model.options().values() {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            _ if value == usual[&name] || ["guard", "threads", "progress"].contains(&&*name) => {}
            // A cluster sets its own.
            _ if name == "concurrency" && model.request(Query { question: "", passage: "" }).is_none() => {}
            Value::String(url) if name == "base_url" => {
                flags.extend(truespan_net::public_url(&url).map(|url| format!("{flag}={url}")))
            }
            Value::Bool(is_on) => flags.extend(is_on.then_some(flag)),
            Value::String(text) => flags.push(format!("{flag}={text}")),
            number => flags.push(format!("{flag}={number}")),
        }
    }
    flags
}

/// Hardening is measured against added text, and not against a changed question.
fn adds_text(result: &AuditResult) -> bool {
    truespan_attack::by_name(&result.attack, &[]).map_or(true, |attack| attack.info().adds_text)
}

fn join(words: &[&str]) -> String {
    words.iter().filter(|word| !word.is_empty()).map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
