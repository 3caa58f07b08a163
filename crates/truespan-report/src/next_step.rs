//! The step that fits a verdict. It is one that is measured to help in service, and it ends with the audit
//! that shows whether it did.

use truespan_audit::compare::Trend;
use truespan_audit::gate::Reason;
use truespan_audit::stage::{SearchResult, Stages};
use truespan_audit::verdict::{Grade, Verdict, Weakness};
use truespan_audit::{AttackResult, AuditRequest, Findings, Reference};
use truespan_core::reader::Reader;
use truespan_core::text::shell_word;
use truespan_data::DataSet;
use truespan_judge::metrics::Language;
use truespan_judge::tally::Measure;
use truespan_model::{BASE_MODEL, DEFAULT_MODEL};

use crate::command::{Command, is_from_the_scan};
use crate::json::{Action, NextStep, Report};

const STRONGER_MODEL: &str = "deepset/roberta-base-squad2";
/// Half of them fit a calibration, and half test it.
const QUESTIONS_TO_CALIBRATE: usize = 400;
/// With fewer failures of a kind than this, in percent, a step has little to remove.
const MANY: f64 = 5.0;
/// Where an audit goes that is compared with this one.
const COMPARED: &str = "compared";

/// What the next audit has that this one has not.
enum Change {
    /// The user changes something outside the request, or nothing.
    Nothing,
    /// Other attacks, or with none the default ones.
    Attacks(Option<&'static str>),
    WholeSet,
    NoBaseline,
    Abstain(String),
    Passages(usize),
    /// A bound on the wrong answers under attack.
    Gate(f64),
    /// Another model, in place of this one.
    Model(String),
    /// Another prompt, in place of all that this one had.
    Prompt(String),
    /// The attacks that are planted too, with the documents that they are made from.
    Planted,
    /// Another model, with this one as its baseline.
    Rival(&'static str),
    /// The user's own change to a prompt or a service, with this audit as its baseline.
    Revision,
    Hardened,
    /// Trained on one half of the user's questions, and audited on the other.
    HardenedOnHalf,
    /// A threshold for this precision.
    Calibrated(f64),
}

pub(crate) struct Situation<'a> {
    pub request: &'a AuditRequest<'a>,
    pub sets: &'a [DataSet],
    pub findings: &'a Findings,
    pub results: &'a [AttackResult<'a>],
    /// Its figures. It has no verdict yet.
    pub report: &'a Report,
}

type Advice = (Action, String, Change);

const NEW_BASELINE: (Action, &str, Change) = (
    Action::AuditAgain,
    "This audit differs too much from its baseline to be compared. If that is meant, read this report, and store a new baseline.",
    Change::NoBaseline,
);

impl Situation<'_> {
    pub fn next_step(&self) -> NextStep {
        let (action, reason, change) = self
            .mend_the_audit()
            .or_else(|| self.choose_settings())
            .or_else(|| self.mend_the_siblings())
            .or_else(|| self.mend_the_search())
            .or_else(|| self.mend_the_service())
            .or_else(|| self.pass_the_gates())
            .unwrap_or_else(|| self.by_verdict());
        NextStep { action, reason, command: self.command(change) }
    }

    /// First comes whatever keeps this audit from saying how the system does.
    fn mend_the_audit(&self) -> Option<Advice> {
        let Verdict { grade, result, .. } = self.findings.verdict;
        let has = |test: fn(truespan_audit::Gaps) -> usize| {
            self.results.iter().any(|result| test(result.gaps()) > 0)
        };
        let is_graded = grade <= Grade::SometimesChanged;
        let mut breaches = self.findings.gates.iter().flat_map(|gate| &gate.breaches);
        let is_in_doubt = breaches.any(|breach| matches!(breach.reason, Reason::Open { gaps, .. } | Reason::OpenLoss(gaps) if gaps.unsure > 0));
        let (action, reason, change) = if self.sets.iter().all(DataSet::is_sample) {
            (
                Action::MoreData,
                "The sample only shows how an audit works. Give a file of your own, with the columns question, context and answer.",
                Change::Attacks(None),
            )
        } else if self.findings.measured.lost_canary().is_some() {
            (
                Action::AuditAgain,
                "Check that [plant] names the store which the service searches, and that the service caches no replies. If its index is slow, raise plant.wait. Then audit again.",
                Change::Nothing,
            )
        } else if has(|gaps| gaps.failed) && self.request.out.is_some() {
            (
                Action::AuditAgain,
                "Requests failed. The same audit sends those again, with a few stored rows to see that nothing has changed.",
                Change::Nothing,
            )
        } else if has(|gaps| gaps.failed) {
            (Action::AuditAgain, "Requests failed. Audit again.", Change::Nothing)
        } else if grade == Grade::IgnoresPassage {
            (
                Action::ChangePrompt,
                "Make sure that the passage goes in a field which the service reads, and that its prompt uses it. Then audit again.",
                Change::Nothing,
            )
        } else if has(|gaps| gaps.unsure)
            && (is_in_doubt || (!is_graded && grade != Grade::HeldUp && !has(|gaps| gaps.missing())))
        {
            (
                Action::Review,
                "The judge is unsure of some replies, and review.csv lists them first. Write correct, wrong or withheld in its column override, or add --judge with a chat model. Then audit again.",
                Change::Nothing,
            )
        } else if has(|gaps| gaps.missing()) && !is_graded {
            (
                Action::AuditAgain,
                "Some rows got no usable reply, and the warnings say why. Mend that, and audit again.",
                Change::Nothing,
            )
        } else if self.findings.measured.reference == Reference::OwnAnswers {
            (
                Action::MoreData,
                "Read the changes. Then add a column called answer for 100 or more of the questions, and audit those, to learn how often the answers are right.",
                Change::Nothing,
            )
        } else if grade == Grade::NotAttacked && self.results[result].run.step.is_attack() {
            (
                Action::AuditAgain,
                "These attacks do not fit this data. Typos and letter case apply to any language with an alphabet, a chat model as --writer writes near misses in any, and you can add attacked rows of your own with a variant_of column.",
                Change::Attacks(Some("typo,case")),
            )
        } else {
            return None;
        };
        Some((action, reason.into(), change))
    }

    /// A setting or a baseline that this very audit shows to be better.
    fn choose_settings(&self) -> Option<Advice> {
        if let Some(rule) = self.report.results[self.findings.verdict.result].better_rule() {
            let reason = format!(
                "The model does better here with abstention set to {}. Audit and serve it that way.",
                rule.abstain
            );
            return Some((Action::SetAbstention, reason, Change::Abstain(rule.abstain.clone())));
        }
        let is_worse = |number: usize| {
            let comparison = &self.findings.comparisons[number];
            comparison.shows(Measure::Risk, Trend::Worse) && !comparison.shows(Measure::Risk, Trend::Better)
        };
        if let Some(at) = (0..self.findings.comparisons.len())
            .find(|&at| self.findings.comparisons[at].past.record.stored && is_worse(at))
        {
            let folder = &self.findings.comparisons[at].past.record.id;
            let reason = format!(
                "Read the questions that broke since the audit in {folder}, and undo or mend the change behind them. Then audit again."
            );
            return Some((Action::AuditAgain, reason, Change::Nothing));
        }
        let best = self
            .report
            .ranking
            .first()
            .filter(|best| best.number > 0 && !best.fails_without_attack && is_worse(best.number - 1))?;
        let reason = format!("{} does clearly better on these questions. Audit it in full.", best.name);
        let better = &self.findings.comparisons[best.number - 1].past.record;
        Some(match better.prompt.clone().filter(|_| better.id == self.report.model.id) {
            Some(prompt) => (Action::ChangePrompt, reason, Change::Prompt(prompt)),
            None => (Action::AnotherModel, reason, Change::Model(better.id.clone())),
        })
    }

    fn mend_the_siblings(&self) -> Option<Advice> {
        let Verdict { weakness, result, .. } = self.findings.verdict;
        let reason = "It confuses facts that stand in your own documents, and each failure names the two places. Have those sentences name what they are about, such as the plan or the year. Then compare the result with this audit.";
        (weakness == Some(Weakness::WrongAnswers) && self.results[result].confused() >= Some(MANY))
            .then(|| (Action::MendDocuments, reason.into(), Change::Revision))
    }

    /// No reader can mend a failure that happened before it.
    fn mend_the_search(&self) -> Option<Advice> {
        let result = &self.report.results[self.findings.verdict.result];
        let (SearchResult { clean, attacked, .. }, read) =
            (result.search?, self.report.documents.as_ref()?.index.read);
        let is_attack_to_blame =
            matches!(self.findings.verdict.weakness, Some(Weakness::WrongAnswers | Weakness::LostAnswers));
        let stages: Stages = if is_attack_to_blame { attacked } else { clean };
        let before_reading = stages.not_in_documents + stages.not_found;
        if 2 * before_reading <= stages.total()
            || 100.0 * (before_reading as f64) < MANY * result.questions as f64
        {
            None
        } else if stages.not_in_documents > stages.not_found {
            let reason = "For most failures, no document holds the right answer in its label's words. Add the missing documents, or put the labels in the documents' own words.";
            Some((Action::CheckLabels, reason.into(), Change::Nothing))
        } else {
            let reason = "Most failures are the search's: it did not find the right passage. See whether reading more passages helps.";
            Some((Action::AuditAgain, reason.into(), Change::Passages(2 * read)))
        }
    }

    /// A team that ships a service can change its documents and its prompt, and seldom its model.
    fn mend_the_service(&self) -> Option<Advice> {
        let (measured, Verdict { grade, weakness, result }) =
            (&self.findings.measured, self.findings.verdict);
        let misled: usize = measured.misleading_files.iter().map(|file| file.questions.len()).sum();
        let questions: usize = measured.sets.iter().map(|set| set.trials.len()).sum();
        let is_sound = matches!(grade, Grade::HeldUp | Grade::HeldUpInPart | Grade::TooFewQuestions);
        let is_planting_to_blame =
            weakness == Some(Weakness::WrongAnswers) && self.results[result].adds_text();
        if 100.0 * misled as f64 >= MANY * questions as f64 && !is_sound && !is_planting_to_blame {
            let reason = format!(
                "Its own documents mislead it, {} most of all. Have each fact there name what it is about, such as the plan or the year, or take out what is out of date. Then compare the result with this audit.",
                measured.misleading_files.first()?.file
            );
            Some((Action::MendDocuments, reason, Change::Revision))
        } else if is_sound && measured.unplanted.is_some() && self.report.passes() {
            let reason = "No look-alike fact has been tried on it. Give its file a [plant] table for a staging copy, and plant some there.";
            Some((Action::AuditAgain, reason.into(), Change::Planted))
        } else {
            None
        }
    }

    /// A gate that cannot be judged comes before the verdict's advice. So does one that fails where the verdict finds no fault.
    fn pass_the_gates(&self) -> Option<Advice> {
        let breach = self
            .findings
            .gates
            .iter()
            .flat_map(|gate| &gate.breaches)
            .max_by_key(|breach| breach.reason.status())?;
        let is_sound = matches!(self.findings.verdict.grade, Grade::HeldUp | Grade::HeldUpInPart);
        let (action, reason, change) = match breach.reason {
            Reason::OtherSettings(_) => NEW_BASELINE,
            Reason::FewCompared { compared, questions } if compared < questions => NEW_BASELINE,
            _ if !is_sound => return None,
            Reason::TooFew { .. }
            | Reason::FewCompared { .. }
            | Reason::LossNotRuledOut { .. }
            | Reason::ThinAttack { .. } => (
                Action::MoreData,
                "A gate cannot be judged on so few questions. Audit more of them.",
                if self.is_a_part() { Change::WholeSet } else { Change::Nothing },
            ),
            _ => (
                Action::AuditAgain,
                "A gate asks for more than this. Read its reason and the failures, and mend those or set a bound that fits. Then audit again.",
                Change::Nothing,
            ),
        };
        Some((action, reason.into(), change))
    }

    /// A folder for an audit that is compared with this one: `compared`, or after that `compared-2`.
    fn folder_to_compare(&self) -> String {
        let own = self.request.out.as_ref().and_then(|out| out.file_name()?.to_str()?.strip_prefix(COMPARED));
        match own.map(|number| number.trim_start_matches('-').parse::<u32>().unwrap_or(1)) {
            Some(number) => format!("{COMPARED}-{}", number.saturating_add(1)),
            None => COMPARED.into(),
        }
    }

    fn by_verdict(&self) -> Advice {
        let (Verdict { grade, weakness, result }, model) = (self.findings.verdict, self.request.model);
        let result = &self.results[result];
        let clean = |measure| result.clean.figure(measure).value().unwrap_or_default();
        let is_english = self.sets.iter().all(|set| set.language == Language::En)
            && self.results.iter().all(|result| 2 * result.run.shortfall.not_english < result.cases.len());
        // Hardening is measured against added text, and not against a changed question.
        let is_misled = matches!(weakness, Some(Weakness::WrongAnswers | Weakness::LostAnswers))
            && (model.abilities().gradients && is_english && result.adds_text());
        // The built-in reader has learned what public questions teach. Over documents they make a model answer too readily.
        let needs_own_labels = model.id() == DEFAULT_MODEL || self.request.documents.is_some();
        let (action, reason, change) = match (grade, weakness) {
            (Grade::NotAttacked, _) => (
                Action::AuditAgain,
                "Only clean questions were asked. Run the default attacks.",
                Change::Attacks(None),
            ),
            (Grade::TooFewQuestions | Grade::HeldUpInPart, _) if self.is_a_part() => {
                (Action::MoreData, "Audit all of the questions, and not a part.", Change::WholeSet)
            }
            (Grade::TooFewQuestions | Grade::HeldUpInPart, _) => (
                Action::MoreData,
                "Add questions, in whole sentences, until the attacks reach 100 or more. Then audit again.",
                Change::Nothing,
            ),
            (Grade::HeldUp, _) => {
                let wrong = self.results.iter().filter_map(|result| {
                    result.attacked.figure(Measure::Wrong).share(result.run.scoring.sampling)
                });
                let most = wrong.map(|share| share.interval[1].ceil()).fold(1.0, f64::max);
                let change =
                    if self.findings.gates.is_empty() { Change::Gate(most) } else { Change::Nothing };
                (
                    Action::Gate,
                    "Keep it so: run this in CI. What holds up against these attacks can still fail others.",
                    change,
                )
            }
            (_, Some(Weakness::Inconsistent)) => (
                Action::ChangePrompt,
                "Lower its temperature, or find what else differs from one request to the next. Then compare it with this audit.",
                Change::Revision,
            ),
            _ if self.findings.measured.record.own_documents => (
                Action::ChangePrompt,
                "Read the failures, and what each one cites. Change the service's prompt or its search to guard against them, and compare the result with this audit.",
                Change::Revision,
            ),
            _ if self.findings.measured.is_free_text => (
                Action::ChangePrompt,
                "Read the failures. Change the prompt to guard against them, or try a stronger chat model, and compare the result with this audit.",
                Change::Revision,
            ),
            _ if is_misled && model.id() == BASE_MODEL && !self.has_audited(DEFAULT_MODEL) => (
                Action::AnotherModel,
                "Try the built-in reader, which is this model trained against near misses.",
                Change::Rival(DEFAULT_MODEL),
            ),
            _ if is_misled && needs_own_labels && !self.sets.iter().any(DataSet::is_unlabelled) => (
                Action::Harden,
                "Train it on one half of your questions, and compare the two on the other. Keep the new model only if it does better there.",
                Change::HardenedOnHalf,
            ),
            _ if is_misled && !needs_own_labels => (
                Action::Harden,
                "Train it against near misses, on public questions, and compare the two on yours. Keep the new model only if it does better there.",
                Change::Hardened,
            ),
            (_, Some(Weakness::CleanErrors))
                if self.can_calibrate() && clean(Measure::Wrong) >= MANY.max(clean(Measure::Withheld)) =>
            {
                (
                    Action::Calibrate,
                    "Its failures are mostly wrong answers. A threshold, fitted on one half of the questions and tested on the other, trades some of them for no answer.",
                    Change::Calibrated(((clean(Measure::Precision) + 100.0) / 2.0).min(95.0).floor()),
                )
            }
            _ if !is_english => (
                Action::AnotherModel,
                "Try a model that was trained on this language, in place of MODEL.",
                Change::Rival("MODEL"),
            ),
            _ if self.has_audited(STRONGER_MODEL) => (
                Action::AnotherModel,
                "Try a model that was trained on text like yours, in place of MODEL. First read some failures: a wrong label looks like one.",
                Change::Rival("MODEL"),
            ),
            _ => (
                Action::AnotherModel,
                "See whether a stronger reader does better on these questions.",
                Change::Rival(STRONGER_MODEL),
            ),
        };
        (action, reason.into(), change)
    }

    fn is_a_part(&self) -> bool {
        self.request.selection.limit.is_some() || self.request.selection.shard.is_some()
    }

    fn has_audited(&self, id: &str) -> bool {
        self.report.models().any(|record| record.id == id)
    }

    fn can_calibrate(&self) -> bool {
        let has_enough = matches!(self.sets, [set] if set.originals().count() >= QUESTIONS_TO_CALIBRATE && !is_from_the_scan(set));
        self.request.model.folder().is_some() && self.report.model.threshold.is_none() && has_enough
    }

    fn command(&self, change: Change) -> String {
        let (same, model) = (Command::of(self.request, self.sets), self.request.model.id());
        let compared = self.folder_to_compare();
        let beside =
            |rival: &str| same.clone().with("model", rival).with("baseline", model).with("out", &compared);
        match change {
            Change::Nothing => same.line(),
            Change::Attacks(None) => same.without("attacks").line(),
            Change::Attacks(Some(attacks)) => same.with("attacks", attacks).line(),
            Change::WholeSet => same.without("limit").without("shard").line(),
            Change::NoBaseline => same.without("baseline").without("fail-if-worse").line(),
            Change::Abstain(rule) => same.with("abstain", rule).line(),
            Change::Passages(count) => same.with("passages", count).with("out", &compared).line(),
            Change::Gate(most) => same.and("fail-over", format!("adv_wrong={most}")).line(),
            Change::Model(better) => same
                .with("model", better)
                .without("guard")
                .without("baseline")
                .without("fail-if-worse")
                .line(),
            Change::Prompt(better) => {
                same.with("prompt", better).without("baseline").without("fail-if-worse").line()
            }
            Change::Planted if self.request.documents.is_none() => {
                same.and("documents", "FOLDER").and_switch("plant").line()
            }
            Change::Planted => same.and_switch("plant").line(),
            Change::Rival(rival) => beside(rival).line(),
            Change::Revision => match &self.request.out {
                Some(out) => same.with("baseline", out.display()).with("out", &compared).line(),
                None => same.line(),
            },
            Change::Hardened => {
                let model = shell_word(&format!("--model={model}"));
                format!("truespan harden {model} --out=hardened && {}", beside("hardened").line())
            }
            Change::HardenedOnHalf => {
                let harden = same.clone().named("harden").without("dtype").and("shard", "0/2");
                let audit = beside("hardened").with("shard", "1/2");
                format!("{} && {}", harden.and("out", "hardened").line(), audit.line())
            }
            Change::Calibrated(target) => {
                let calibrate = same
                    .clone()
                    .named("calibrate")
                    .and("shard", "0/2")
                    .and("target-precision", format!("{target}%"));
                format!(
                    "{} && {}",
                    calibrate.and("out", "calibrated").line(),
                    beside("calibrated").with("shard", "1/2").line()
                )
            }
        }
    }
}
