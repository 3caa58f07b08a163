//! The search's reranker, with an adapter that has it read a reply. `scripts/train_judge.py` makes that.

use std::sync::OnceLock;

use truespan_core::reader::log_sum_exp;
use truespan_core::{Error, Events, Message, Result, message};
use truespan_engine::Classifier;
use truespan_english::language::is_foreign;
use truespan_judge::{Referee, Reply, Stance};

use crate::folder::ModelFolder;

/// The cross-encoder that the search and the judge share.
pub const RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a";
const ADAPTER: &[u8] = include_bytes!("../../assets/judge.safetensors");
/// The model's outputs, each with the least chance at which it counts. To let a wrong reply off is the worst error.
const STANCES: [(Stance, f64); 3] = [(Stance::Right, 0.85), (Stance::Declines, 0.7), (Stance::Other, 0.75)];
/// No longer reply fits the model's 512 tokens, so it is not even marked.
const MOST_REPLY_BYTES: usize = 4096;
const REPLIES_A_STEP: usize = 64;

/// A small model that runs here, and needs no key. It is downloaded when the first reply needs it.
pub struct LocalReferee {
    /// `None` inside if the model could not be had.
    model: OnceLock<Option<Classifier>>,
    events: Events,
}

impl LocalReferee {
    /// Loads nothing yet.
    pub fn new(events: &Events) -> Self {
        Self { model: OnceLock::new(), events: events.clone() }
    }

    /// Without its model the referee is unsure of every reply, which passes no gate, so the job can go on.
    fn model(&self) -> Option<&Classifier> {
        let load = || {
            let folder = ModelFolder::find(RERANKER, &self.events)?;
            let threads = rayon::current_num_threads();
            Classifier::load(&folder.path, ADAPTER, STANCES.len(), threads)
                .map_err(|cause| folder.failure(cause))
        };
        let warn = |cause: &Error| {
            self.events.warn(message!("the judge's model cannot be had, so it settles only plain replies"(
                Message::quote(format!(": {cause}"))
            )));
        };
        self.model.get_or_init(|| load().inspect_err(warn).ok()).as_ref()
    }
}

impl Referee for LocalReferee {
    fn stances(&self, replies: &[&Reply<'_>]) -> Result<Vec<Option<Stance>>> {
        let can_read = |&at: &usize| {
            replies[at].words().len() <= MOST_REPLY_BYTES
                && !is_foreign(replies[at].question(), replies[at].words())
        };
        let readable: Vec<usize> = (0..replies.len()).filter(can_read).collect();
        let mut stances = vec![None; replies.len()];
        let Some(model) = readable.first().and_then(|_| self.model()) else { return Ok(stances) };
        let task = self.events.task("judging", readable.len());
        for step in readable.chunks(REPLIES_A_STEP) {
            let marked: Vec<_> = step.iter().map(|&at| replies[at].marked()).collect();
            let pairs: Vec<_> = marked.iter().map(|marked| marked.texts.clone()).collect();
            for ((&at, marked), logits) in step.iter().zip(&marked).zip(model.logits(&pairs)?) {
                // It is too small to be trusted against what the reply's very words show.
                let is_safe = |stance: &Stance| match stance {
                    Stance::Right => marked.could_be_right,
                    Stance::Other => replies[at].could_be_wrong(),
                    Stance::Declines => true,
                };
                stances[at] = logits.and_then(|logits| sure_stance(&logits)).filter(is_safe);
            }
            task.advance(step.len());
        }
        Ok(stances)
    }
}

fn sure_stance(logits: &[f32]) -> Option<Stance> {
    let total = log_sum_exp(logits.iter().map(|&logit| f64::from(logit)));
    let is_sure = |((_, least), logit): &((Stance, f64), &f32)| (f64::from(**logit) - total).exp() >= *least;
    STANCES.into_iter().zip(logits).find(is_sure).map(|((stance, _), _)| stance)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use truespan_judge::{Given, Judge, Prose};

    use super::*;

    #[derive(Deserialize)]
    struct Golden {
        question: String,
        context: String,
        golds: Vec<String>,
        reply: String,
        chances: [f64; 3],
    }

    #[test]
    #[ignore = "it downloads the reranker, so scripts/test-full runs it"]
    fn the_merged_adapter_gives_pytorchs_chances() {
        let golden: Vec<Golden> =
            serde_json::from_str(include_str!("../../../../tests/fixtures/judge/golden.json")).unwrap();
        let referee = LocalReferee::new(&Events::default());
        for Golden { question, context, golds, reply, chances } in &golden {
            let given = Given { answer: reply, passage: context, ..Given::default() };
            let prose = Prose { question, added_answer: None };
            let marked = Judge::default().reply(given, prose, golds.iter().map(String::as_str)).marked();
            let logits = referee.model().unwrap().logits(&[marked.texts]).unwrap().remove(0).unwrap();
            let total = log_sum_exp(logits.iter().map(|&logit| f64::from(logit)));
            for (&logit, chance) in logits.iter().zip(chances) {
                assert!(((f64::from(logit) - total).exp() - chance).abs() < 1e-3, "{reply}: {logits:?}");
            }
        }
    }
}
