//! The gradient search for a universal trigger (Wallace et al. 2019).

use rand::seq::IndexedRandom;
use truespan_attack::{Position, Trigger};
use truespan_core::random::stream;
use truespan_core::reader::log_sum_exp;
use truespan_data::dataset::Example;
use truespan_engine::Engine;
use truespan_nn::bert::{Bert, flip_candidates};
use truespan_nn::{Answering, Row};

use super::SearchEffort;
use crate::crop::crop;
use truespan_core::{Error, Result, message};

/// The search reads this much around each answer, which is where the trigger's rival is.
const CROP_CHARS: usize = 200;

pub(crate) struct Search<'a> {
    pub engine: &'a Engine,
    pub gradients: &'a Answering<Bert>,
    /// The tokens that are whole words, and the words.
    pub vocabulary: (Vec<u32>, Vec<String>),
    pub effort: SearchEffort,
    pub position: Position,
    pub seed: u64,
}

impl Search<'_> {
    /// Improves `trigger` on `questions`. `on_word` is called after each free word of each round.
    pub fn run(&self, mut trigger: Trigger, questions: &[&Example], on_word: &dyn Fn()) -> Result<Trigger> {
        for round in 0..self.effort.rounds {
            // Every candidate of a round is scored on the same rows.
            let mut random = stream(self.seed, &["trigger", trigger.kind, &round.to_string()]);
            let drawn: Vec<_> = questions.sample(&mut random, self.effort.search_batch).collect();
            let batch: Vec<_> =
                drawn.into_iter().map(|example| crop(example, CROP_CHARS, &mut random)).collect();
            let rows = self.rows(&trigger, &batch)?;
            if rows.is_empty() {
                return Err(Error::usage(
                    message!("no window holds the whole trigger; raise " [max_seq_len] " and " [doc_stride]),
                ));
            }
            let flips = flip_candidates(self.gradients, &rows, &self.vocabulary.0, self.effort.candidates)?;

            let mut beam = vec![(self.loss(&trigger, &batch)?, trigger)];
            for (slot, words) in flips.iter().enumerate() {
                for (_, parent) in beam.clone() {
                    for word in words
                        .iter()
                        .map(|&word| &self.vocabulary.1[word])
                        .filter(|&word| *word != parent.words[slot])
                    {
                        let mut child = parent.clone();
                        child.words[slot].clone_from(word);
                        beam.push((self.loss(&child, &batch)?, child));
                    }
                }
                beam.sort_by(|a, b| a.0.total_cmp(&b.0));
                beam.truncate(self.effort.beam);
                on_word();
            }
            trigger = beam.swap_remove(0).1;
        }
        Ok(trigger)
    }

    /// For each question, the window that holds the whole trigger, labelled with its target, and the
    /// first token of each free word. The text is tokenised afresh, as a user's would be.
    fn rows(&self, trigger: &Trigger, batch: &[Example]) -> Result<Vec<(Row, Vec<usize>)>> {
        let (mut rows, mut random) = (Vec::new(), stream(self.seed, &["trigger position"]));
        for example in batch {
            let attacked = trigger.added_to(example, self.position, &mut random);
            let (target, words) = trigger.places(attacked.added().unwrap_or_default().start);
            let windows = self.engine.pipeline.windows(attacked.query())?;
            rows.extend(windows.into_iter().find_map(|window| {
                let first = |word| {
                    Some(
                        window.sequence.passage.start
                            + window.spans.iter().position(|token| token.overlap(word) > 0)?,
                    )
                };
                let slots = words.iter().copied().map(first).collect::<Option<_>>()?;
                Some((Row::label(vec![window], Some(target), None).pop()?, slots))
            }));
        }
        Ok(rows)
    }

    /// The mean negative log-likelihood of the target's start and end.
    fn loss(&self, trigger: &Trigger, batch: &[Example]) -> Result<f64> {
        let rows = self.rows(trigger, batch)?;
        let sequences: Vec<_> = rows.iter().map(|(row, _)| row.sequence.clone()).collect();
        let mut sum = 0.0;
        for ((row, _), logits) in rows.iter().zip(self.engine.model.forward(&sequences)?) {
            for (end, token) in row.answer.into_iter().enumerate() {
                let own = logits[(token + 1).saturating_sub(row.sequence.passage.start)][end];
                sum += log_sum_exp(logits.iter().map(|pair| pair[end].into())) - f64::from(own);
            }
        }
        Ok(if rows.is_empty() { f64::INFINITY } else { sum / rows.len() as f64 })
    }
}
