//! Which questions of a set an audit asks, and under which attacks. Whatever can be refused is refused here.

use std::collections::{HashMap, HashSet};

use truespan_attack::{AttackInfo, RealSiblings, ReplacementPool};
use truespan_core::reader::Reader;
use truespan_core::{Error, Events, Result, message};
use truespan_data::DataSet;
use truespan_data::dataset::Example;

use crate::breakdown;
use crate::measured::{ENOUGH_QUESTIONS, Reference};
use crate::question::shuffled;
use crate::request::AuditRequest;
use crate::step::{DEFAULT_SUITE, Step};

pub(crate) struct Plan {
    /// The whole set. Attacks take their words from it, so that a part meets the rows that the whole would.
    pub whole: DataSet,
    /// The part of it to audit.
    pub set: DataSet,
    pub steps: Vec<Step>,
    /// The attacks that would have had to be planted in a service's store.
    pub unplanted: Vec<Step>,
    /// The questions that were left out as copies.
    pub copies: usize,
    /// Over documents: the ids of the questions whose answer no passage holds.
    pub not_in_documents: HashSet<String>,
    /// Over documents: by the id of each question, the facts that look like its answer.
    pub real_siblings: HashMap<String, RealSiblings>,
}

impl Plan {
    /// One for each of `sets`, and what their replies will be held against.
    pub fn all(request: &AuditRequest<'_>, sets: &[DataSet]) -> Result<(Vec<Self>, Reference)> {
        request.options.check()?;
        if request.within.is_some_and(|points| !(1.0..=50.0).contains(&points)) {
            return Err(Error::usage(
                message!([within] " is in points; give a number from 1 to 50, such as 5"),
            ));
        }
        let plans: Vec<Self> = sets.iter().map(|whole| Self::new(request, whole)).collect::<Result<_>>()?;
        let Some(is_unlabelled) = sets.first().map(DataSet::is_unlabelled) else {
            return Err(Error::usage("there is no data to audit on; give at least one set"));
        };
        let reference = if is_unlabelled { Reference::OwnAnswers } else { Reference::Labels };
        breakdown::check(&request.columns, &plans.iter().map(|plan| &plan.set).collect::<Vec<_>>())?;
        let is_written = plans.iter().any(|plan| plan.attack(|info| info.can_be_written).is_some());
        let why = if sets.iter().any(|set| set.is_unlabelled() != is_unlabelled) {
            message!("some of the sets have labels and some have none; audit them apart")
        } else if is_unlabelled && !request.baselines.is_empty() {
            message!("without labels, nothing says which model is the better; audit each alone, perhaps with " [fail_over] " changed=N")
        } else if request.fails_if_worse && request.baselines.is_empty() {
            message!([fail_if_worse] " needs a " [baseline] ": a model, or the folder of an earlier audit")
        } else if request.stops_early()
            && plans.iter().any(|plan| plan.attack(|info| info.removes_answers).is_some())
        {
            message!("unanswerable fills its share over a whole set, so its audit cannot stop early; give " [limit] " instead")
        } else if request.writer.is_some() && !is_written {
            message!([writer] " writes near misses; add nearmiss to " [attacks])
        } else {
            request.gates.iter().try_for_each(|gate| gate.check(reference, request.model))?;
            return Ok((plans, reference));
        };
        Err(Error::usage(why))
    }

    fn new(request: &AuditRequest<'_>, whole: &DataSet) -> Result<Self> {
        // A sample takes a stored baseline's questions first, since only those can be compared.
        let is_new = |row: &Example| !request.stored_audits().any(|stored| stored.has(row));
        let part =
            request.selection.sample_of(whole, |row| (is_new(row), shuffled(row, request.options.seed)))?;
        let (set, copies) = without_copies(part)?;
        if !whole.is_unlabelled() {
            set.require_labels()?;
        }
        set.require_questions()?;
        let leads = request.attacks.is_empty() && request.documents.is_some() && !whole.is_unlabelled();
        let names: Vec<&str> = match &request.attacks[..] {
            // The other attacks are made for questions as people ask them.
            [] if leads && truespan_scan::is_made_by_rule(whole) => Vec::new(),
            [] if whole.has_variants() && request.obstacle_to(Step::Published, whole).is_some() => {
                [&[Step::PUBLISHED][..], &DEFAULT_SUITE].concat()
            }
            [] if whole.is_sample() => vec![DEFAULT_SUITE[0], Step::PUBLISHED],
            [] if whole.has_variants() => vec![Step::PUBLISHED],
            [] => DEFAULT_SUITE.into(),
            attacks => attacks.iter().map(String::as_str).collect(),
        };
        let mut seen = HashSet::new();
        let names = leads.then_some(Step::SIBLINGS).into_iter().chain(names);
        let distinct = names.filter(|name| seen.insert(name.trim().to_lowercase()));
        let steps = distinct.map(Step::named).collect::<Result<_>>()?;
        let (unplanted, not_in_documents, real_siblings) = Default::default();
        let mut plan =
            Self { whole: whole.clone(), set, steps, unplanted, copies, not_in_documents, real_siblings };
        plan.check(request)?;
        let obstacle = plan.steps.iter().find_map(|&step| Some((step, request.obstacle_to(step, whole)?)));
        match obstacle {
            Some(_) if request.attacks.is_empty() && !request.plants => plan.leave_out_planting(),
            Some((step, why)) => return Err(Error::usage(message!({step.name()} " " (why)))),
            None => {}
        }
        Ok(plan)
    }

    /// What its attacks take their words from.
    pub fn pool(&self) -> ReplacementPool<'_> {
        ReplacementPool::new(&self.whole).with_real_siblings(&self.real_siblings)
    }

    /// Takes `siblings` out of the default attacks where too few questions have one, since no gate could then be judged.
    pub fn leave_out_scarce_siblings(&mut self, events: &Events) {
        let questions = self.set.originals().count();
        let reach = self.set.originals().filter(|row| self.real_siblings.contains_key(&row.id)).count();
        let is_scarce = reach < ENOUGH_QUESTIONS && 2 * reach < questions && self.steps.len() > 1;
        if is_scarce && self.steps.extract_if(.., |step| step.asks_siblings()).count() > 0 {
            events.note(message!(
                "left out " {Step::SIBLINGS} ", since only {reach} of the {questions} questions of " {self.set.name}
                " ask for a fact that has one. An audit with " [documents] " and no data asks for each such fact"
            ));
        }
    }

    /// Whether one of its attacks adds text.
    pub fn adds_text(&self) -> bool {
        self.steps.iter().any(|step| step.adds_text_to(&self.whole))
    }

    /// Keeps only the attacks on a question.
    pub fn leave_out_planting(&mut self) {
        (self.unplanted, self.steps) = self.steps.iter().partition(|step| step.adds_text_to(&self.whole));
        if self.steps.is_empty() {
            self.steps.push(Step::Clean);
        }
    }

    fn check(&self, request: &AuditRequest<'_>) -> Result<()> {
        let (name, is_published) =
            (&self.set.name, self.steps.iter().any(|step| matches!(step, Step::Published)));
        let why = if is_published && !self.whole.has_variants() {
            message!("{name} has no variants of its own; leave " {Step::PUBLISHED} " out of " [attacks])
        } else if self.whole.is_unlabelled() && self.attack(|info| info.removes_answers).is_some() {
            message!("{name} has no labels, so no answer can be removed; leave unanswerable out of "[attacks])
        } else if let Some(attack) =
            self.attack(|info| info.needs_scan).filter(|_| request.documents.is_none())
        {
            message!("{attack} asks about the look-alike facts in your documents; give " [documents] " their folder")
        } else if let Some(attack) =
            self.attack(|info| info.needs_scan).filter(|_| self.whole.is_unlabelled())
        {
            message!(
                "{name} has no answers, so {attack} cannot tell which facts it asks for; give no data, and the scan's own questions are asked"
            )
        } else if let Some(attack) = self.attack(|info| info.needs_reader)
            && let Some((_, model)) = request.models().find(|(_, model)| model.abilities().free_text)
        {
            return Err(crate::attack::needs_scores(attack, model));
        } else if let Some(service) = request.services().next().filter(|_| self.whole.is_sample()) {
            message!({service.id()} " searches its own documents, so it cannot answer the sample; give a file of questions about them")
        } else if request.documents.is_none()
            && self.set.has_documents
            && let Some((_, model)) = request.models().find(|(_, model)| !model.abilities().own_documents)
            && self.set.originals().any(|row| row.passage.trim().is_empty())
        {
            message!({model.id()} " needs a passage, and a question of {name} has none; give " [documents])
        } else if request.documents.is_none() && request.services().next().is_none() {
            return Ok(());
        } else if let Some(attack) = self.attack(|info| info.needs_reader || info.removes_answers) {
            message!("{attack} works on one given passage; with " [documents] " or a service's own, leave it out of " [attacks])
        } else if let Some(id) = self.rewritten_passage()?.filter(|_| is_published) {
            message!("{name}: {id:?} rewrites its passage, and with " [documents] " a variant can only add text or change the question; remove it, or choose other " [attacks])
        } else {
            return Ok(());
        };
        Err(Error::usage(why))
    }

    /// The id of a variant that changes its passage in a way that cannot be planted.
    fn rewritten_passage(&self) -> Result<Option<&str>> {
        for group in self.set.groups()? {
            let passage = &self.set.examples[group.original].passage;
            for row in group.attacked().map(|row| &self.set.examples[row]) {
                if row.added().is_none() && !row.passage.is_empty() && row.passage != *passage {
                    return Ok(Some(&row.id));
                }
            }
        }
        Ok(None)
    }

    /// The name of one of its generated attacks that passes `test`.
    pub fn attack(&self, test: fn(&AttackInfo) -> bool) -> Option<&'static str> {
        self.steps.iter().filter_map(|step| step.info()).find(|info| test(info)).map(|info| info.name)
    }
}

/// A question that repeats an earlier one, with all its rows, is no further evidence, and would narrow every interval.
fn without_copies(set: DataSet) -> Result<(DataSet, usize)> {
    let (mut groups, mut seen) = (set.groups()?, HashSet::new());
    let (questions, rows) = (groups.len(), &set.examples);
    let texts = |row: usize| (&rows[row].question, &rows[row].passage, rows[row].golds().collect::<Vec<_>>());
    groups.retain(|group| seen.insert(group.all_rows().map(texts).collect::<Vec<_>>()));
    Ok(match questions - groups.len() {
        0 => (set, 0),
        copies => (set.of_groups(&groups), copies),
    })
}
