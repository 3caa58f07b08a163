//! What an audit would send, worked out without sending anything.

use serde::Serialize;
use serde_json::Value;
use truespan_attack::Order;
use truespan_core::Result;
use truespan_core::reader::Reader;
use truespan_data::DataSet;
use truespan_model::{Journaled, Writer};
use truespan_system::{Ask, Probe, System};

use crate::drafting::Unasked;
use crate::examine::clean_rows;
use crate::measured::Reference;
use crate::prepared::Prepared;
use crate::question::shuffled;
use crate::request::AuditRequest;
use crate::resumed;
use crate::trial::{Role, probe};

/// The usual figure for English in OpenAI's tokenizers.
const BYTES_A_TOKEN: usize = 4;
/// A near miss and its two controls.
const ROWS_A_NEAR_MISS: usize = 3;

/// The requests that one model, or the writer, would get.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Its name.
    pub model: String,
    /// Whether it is behind HTTP. Any other reads that many rows here.
    pub is_remote: bool,
    /// Those that are not stored yet, without any retries.
    pub requests: usize,
    /// Whether that is only the most, since rows depend on replies.
    pub at_most: bool,
    /// The tokens in them, at four bytes each. Replies come on top.
    pub input_tokens: usize,
    /// The body of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_request: Option<Value>,
}

impl AuditRequest<'_> {
    /// What [`Self::run`] would send to each model. Nothing is sent or written.
    pub fn estimate(&self, sets: &[DataSet]) -> Result<Vec<Estimate>> {
        self.check(sets)?;
        let audit = Prepared::new(self, sets, self.model.events())?;
        let (drafts, unknown_rows) = known_rows(&audit)?;
        let mut estimates = Vec::new();
        for (number, model) in self.models() {
            let journal = Journaled::inspect(model, self.journal_file(number).as_deref())?;
            let system = truespan_system::open(journal, audit.retriever.as_ref())?;
            estimates.push(of_system(&*system, &drafts, unknown_rows, self)?);
        }
        estimates.extend(self.writer.map(|writer| of_writer(writer, &audit)));
        Ok(estimates)
    }
}

/// For each set and question, the rows that can be made without a reply; and the most that there can be of the others.
fn known_rows(audit: &Prepared<'_>) -> Result<(Vec<Vec<Vec<Unasked>>>, usize)> {
    let (resources, options) = (audit.resources(), &audit.request.options);
    let (mut sets, mut unknown) = (Vec::new(), 0_usize);
    for plan in &audit.plans {
        let (mut rows, pool) = (clean_rows(&plan.set), plan.pool());
        for (number, &step) in plan.steps.iter().enumerate() {
            let most = match step.info() {
                Some(info) if info.needs_reader => options.query_budget.saturating_add(1),
                Some(info) if audit.reference == Reference::OwnAnswers => info.most_variants(options),
                Some(info) if info.can_be_written && resources.writer.is_some() => {
                    ROWS_A_NEAR_MISS * info.most_variants(options)
                }
                _ => {
                    let drafted = resources.draft(&plan.set, (number, step), &pool, audit.request.model)?;
                    rows.iter_mut().zip(drafted.rows).for_each(|(rows, own)| rows.extend(own));
                    0
                }
            };
            unknown = most.saturating_mul(rows.len()).saturating_add(unknown);
        }
        sets.push(rows);
    }
    Ok((sets, unknown))
}

fn of_system(
    system: &dyn System,
    sets: &[Vec<Vec<Unasked>>],
    unknown_rows: usize,
    audit: &AuditRequest<'_>,
) -> Result<Estimate> {
    fn probes<'a>(system: &dyn System, rows: impl IntoIterator<Item = &'a Unasked>) -> Vec<Probe<'a>> {
        rows.into_iter().map(|row| probe(&row.example, system.has_documents())).collect()
    }
    let clean = system.requests(&probes(system, sets.iter().flatten().map(|rows| &rows[0])), Ask::Afresh)?;
    let mut requests = system.requests(&probes(system, sets.iter().flatten().flatten()), Ask::FIRST)?;
    let is_resumed = requests.len()
        < system.requests(&probes(system, sets.iter().flatten().flatten()), Ask::Afresh)?.len();
    let mut shuffled_questions: Vec<&Vec<Unasked>> = sets.iter().flatten().collect();
    shuffled_questions.sort_by_cached_key(|rows| shuffled(&rows[0].example, audit.options.seed));
    if is_resumed && system.can_change() {
        let mut stored = Vec::new();
        for rows in shuffled_questions {
            let mut own = Vec::new();
            for probe in probes(system, rows.iter().filter(|row| row.role != Role::Twin)) {
                own.extend(system.requests(&[probe], Ask::FIRST)?.is_empty().then_some(probe));
            }
            stored.extend((!own.is_empty()).then_some(own));
        }
        requests.extend(system.requests(&resumed::sample(stored.into_iter(), system), Ask::Afresh)?);
    }
    if system.model().abilities().free_text {
        // Which questions are asked twice depends on the replies, and how many does not.
        let repeated = sets.iter().flat_map(|set| set.iter().take(audit.repeats)).map(|rows| &rows[0]);
        requests.extend(system.requests(&probes(system, repeated), Ask::Afresh)?);
    }
    let usual_bytes = clean.iter().map(|request| request.bytes).sum::<usize>() / clean.len().max(1);
    let known_bytes = requests.iter().map(|request| request.bytes).sum();
    Ok(Estimate {
        model: system.model().id().into(),
        is_remote: clean.first().is_some_and(|request| request.body.is_some()),
        requests: requests.len().saturating_add(unknown_rows),
        at_most: unknown_rows > 0 || audit.stops_early(),
        input_tokens: usual_bytes.saturating_mul(unknown_rows).saturating_add(known_bytes) / BYTES_A_TOKEN,
        first_request: requests.into_iter().next().and_then(|request| request.body),
    })
}

fn of_writer(writer: &Writer, audit: &Prepared<'_>) -> Estimate {
    let mut prompts = Vec::new();
    for plan in audit.plans.iter().filter(|plan| plan.attack(|info| info.can_be_written).is_some()) {
        prompts.extend(Order::all(&plan.set, &audit.request.options).into_iter().map(|order| order.prompt));
    }
    let stored = writer.recall(&prompts, &audit.resources().store);
    let open = || prompts.iter().zip(&stored).filter(|(_, reply)| reply.is_none()).map(|(prompt, _)| prompt);
    Estimate {
        model: format!("{} as the writer", writer.id()),
        is_remote: true,
        requests: open().count(),
        at_most: audit.reference == Reference::OwnAnswers,
        input_tokens: open().map(String::len).sum::<usize>() / BYTES_A_TOKEN,
        first_request: open().next().map(|prompt| writer.request(prompt)),
    }
}
