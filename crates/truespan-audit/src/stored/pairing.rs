//! Finds each of today's questions in a stored audit, and makes a trial of its stored rows.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use truespan_judge::Judgement;
use truespan_model::ModelRecord;
use truespan_system::{Answer, NoResponse, Response};

use super::audit::StoredAudit;
use super::file::{Line, StoredAttack, StoredJudgement, read_key};
use crate::measured::{AttackRun, Measured, SetTrials};
use crate::past::{NotCompared, Past, PastSet};
use crate::question::QuestionName;
use crate::step::Step;
use crate::trial::{JudgedBy, Role, Row, Trial};

/// A stored question.
#[derive(Clone, Copy)]
struct Stored<'a> {
    clean: &'a Line,
    /// The lines that follow that one. In version 1 they need not be this question's.
    rest: &'a [Line],
}

/// What `stored` has of today's questions, and what else it has.
pub(crate) fn recall(stored: &StoredAudit, measured: &Measured) -> Past {
    let sets: Vec<PastSet> = measured.sets.iter().map(|set| past_set(stored, set)).collect();
    let questions = stored.lines.iter().filter(|line| line.attack == Step::NONE).count();
    let paired = sets.iter().flat_map(|set| &set.trials).flatten().count();
    let is_run =
        |name: &str| measured.sets.iter().flat_map(|set| &set.attacks).any(|run| run.step.name() == name);
    let attacks = stored.header.attacks.iter().map(|attack| attack.name.clone());
    Past {
        record: ModelRecord::of_stored_audit(&stored.folder().display().to_string()),
        has_scores: false,
        allows_for_chance: stored.header.allows_for_chance,
        sets,
        unasked: questions.saturating_sub(paired),
        attacks_not_run: attacks.filter(|name| name != Step::NONE && !is_run(name)).collect(),
    }
}

fn past_set(stored: &StoredAudit, set: &SetTrials) -> PastSet {
    // A file can be moved or renamed, so its name only chooses among several that hold a question.
    let has_name = stored.lines.iter().any(|line| line.set == set.name);
    let is_in_set = |line: &Line| !has_name || line.set == set.name;
    let questions = stored.lines.chunk_by(|_, next| next.attack != Step::NONE);
    let questions: Vec<Stored<'_>> = questions
        .map(|lines| Stored { clean: &lines[0], rest: &lines[1..] })
        .filter(|question| question.clean.attack == Step::NONE && is_in_set(question.clean))
        .collect();
    let mut published = HashMap::new();
    for line in stored.lines.iter().filter(|line| line.attack == Step::PUBLISHED && is_in_set(line)) {
        published.extend([(&*line.id, line), (&*line.query, line)]);
    }
    let not_compared: Vec<_> = set.attacks.iter().map(|run| why_not_compared(stored, run)).collect();
    let paired = pair(&set.trials, &questions, stored.header.version);

    let mut trials = Vec::new();
    for (trial, question) in set.trials.iter().zip(paired) {
        trials.push(question.map(|Stored { clean, rest }| {
            let mut rows = vec![as_row(clean, trial.clean())];
            for (step, run) in
                set.attacks.iter().enumerate().filter(|(step, _)| not_compared[*step].is_none())
            {
                rows.extend(match run.step {
                    Step::Published => published_rows(trial, step, &published),
                    _ => {
                        generated_rows(trial, step, rest.iter().filter(|line| line.attack == run.step.name()))
                    }
                });
            }
            Trial { rows }
        }));
    }
    PastSet { trials, not_compared, failed: 0 }
}

fn why_not_compared(stored: &StoredAudit, run: &AttackRun) -> Option<NotCompared> {
    let now = StoredAttack::of(run);
    match stored.header.attacks.iter().find(|then| then.name == now.name) {
        _ if !run.step.is_attack() => None,
        None => Some(NotCompared::NotRun),
        Some(then) if then.version != now.version => {
            Some(NotCompared::OtherVersion(then.version.unwrap_or(0)))
        }
        Some(then) => {
            (then.settings != now.settings).then(|| NotCompared::OtherSettings(then.settings.clone()))
        }
    }
}

/// For each trial, the stored question that is the same. Those whose passage is unchanged are paired first,
/// and then those that are in the same words.
fn pair<'a>(trials: &[Trial], stored: &[Stored<'a>], version: u32) -> Vec<Option<Stored<'a>>> {
    let mut pairing =
        Pairing { paired: vec![None; trials.len()], left: stored.iter().copied().map(Some).collect() };
    let clean = |at: usize| trials[at].clean();
    if version > 1 {
        let names: Vec<_> = trials.iter().map(|trial| QuestionName::of(&trial.clean().example)).collect();
        let words = |line: &'a Line| line.name.as_ref().map(|name| &name.question);
        pairing.by(|at| Some(&names[at]), |line| line.name.as_ref());
        pairing.by(|at| (Some(&names[at].question), &clean(at).example.id), |line| (words(line), &line.id));
        pairing.by(|at| Some(&names[at].question), words);
    } else {
        // Version 1 has only a hash of all that was read, and an id, which a file without ids takes from a row's number.
        pairing.by(|at| read_key(clean(at)), |line| line.query.clone());
        pairing.by(|at| &clean(at).example.id, |line| &line.id);
    }
    pairing.paired
}

struct Pairing<'a> {
    paired: Vec<Option<Stored<'a>>>,
    /// The stored questions that no trial has taken.
    left: Vec<Option<Stored<'a>>>,
}

impl<'a> Pairing<'a> {
    /// Pairs what is left on the two sides where their keys are equal, and in order where several are.
    fn by<K: Eq + Hash>(&mut self, of_trial: impl Fn(usize) -> K, of_line: impl Fn(&'a Line) -> K) {
        let mut offered: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (at, question) in self.left.iter().enumerate() {
            if let Some(question) = question {
                offered.entry(of_line(question.clean)).or_default().push_back(at);
            }
        }
        for (at, paired) in self.paired.iter_mut().enumerate().filter(|(_, paired)| paired.is_none()) {
            *paired = offered
                .get_mut(&of_trial(at))
                .and_then(VecDeque::pop_front)
                .and_then(|at| self.left[at].take());
        }
    }
}

/// A set's own variants are its owner's to add and remove, so only those that both runs have are taken.
fn published_rows(trial: &Trial, step: usize, stored: &HashMap<&str, &Line>) -> Vec<Row> {
    let find = |row: &Row| {
        let line = stored.get(&*read_key(row)).or_else(|| stored.get(&*row.example.id))?;
        Some(as_row(line, row))
    };
    trial.rows.iter().filter(|row| row.step == Some(step)).filter_map(find).collect()
}

/// An edit elsewhere can give a question other distractors of the same kind. Its outcome is compared all the same.
fn generated_rows<'a>(trial: &Trial, step: usize, lines: impl Iterator<Item = &'a Line>) -> Vec<Row> {
    let today: HashMap<String, &Row> =
        trial.rows.iter().filter(|row| row.step == Some(step)).map(|row| (read_key(row), row)).collect();
    let mut rows = Vec::new();
    for line in lines {
        match today.get(&line.query).filter(|row| row.role == line.role) {
            Some(row) => rows.push(as_row(line, row)),
            // What it asked is not stored, and a twin has other answers than its question.
            None if line.role == Role::Twin => {}
            None => {
                let mut example = trial.clean().example.clone();
                example.answers.retain(|_| line.role != Role::AnswerRemoved);
                let like = Row { example, step: Some(step), role: line.role, ..trial.clean().clone() };
                rows.push(as_row(line, &like));
            }
        }
    }
    rows
}

/// The stored reply, as one to today's row. If the same text was read then, it is judged anew, so that a
/// corrected label holds for both. If not, today's label can be for today's text, and the old judgement stands.
fn as_row(line: &Line, today: &Row) -> Row {
    let is_same_text = read_key(today) == line.query;
    let span =
        line.span.filter(|span| is_same_text && today.text_read().get(span.range()) == Some(&line.reply));
    let answer = span.map_or_else(|| Answer::Text { text: line.reply.clone(), is_cut: false }, Answer::Span);
    let sources = today.sources().filter(|_| is_same_text).cloned();
    let reply = match line.judgement {
        Some(_) => Ok(Response {
            answer,
            sources,
            own_search: today.own_search().map(|_| Default::default()),
            ..Response::default()
        }),
        None => Err(NoResponse::Refused(Default::default())),
    };
    let mut row = Row::new(today.example.clone(), today.step, today.role, reply);
    row.again.extend(line.by_chance.then_some(Some(Judgement::Correct)));
    match line.judgement {
        Some(StoredJudgement::Settled(judgement)) if !is_same_text => {
            row.decide(judgement, JudgedBy::EarlierAudit)
        }
        _ if !is_same_text => (row.judgement, row.judged_by) = (None, JudgedBy::EarlierAudit),
        _ => {}
    }
    row
}
