//! How much of a loss is the service's own randomness. Some clean questions are asked twice.

use truespan_core::Result;
use truespan_core::reader::Reader;
use truespan_data::dataset::{DataSet, Example, Group};
use truespan_judge::metrics::Share;
use truespan_judge::{Judge, Judgement};
use truespan_model::Journaled;

use super::report::Noise;
use super::sheet::Sheet;

/// Second answers, in a journal of their own.
pub(super) struct Repeats {
    pub journal: Journaled,
    pub count: usize,
    /// Whether the first answer is the reference, and so cannot be the one that is off.
    pub is_unlabelled: bool,
}

/// Up to `count` originals, from all over the set.
pub(super) fn sample(set: &DataSet, count: usize) -> Vec<&Example> {
    let originals: Vec<&Example> = set.originals().collect();
    let count = count.min(originals.len());
    (0..count).map(|number| originals[number * originals.len() / count]).collect()
}

impl Repeats {
    pub fn ask<'a>(&self, sets: impl Iterator<Item = &'a DataSet>) -> Result<()> {
        self.journal.fill(sets.flat_map(|set| sample(set, self.count)).map(Example::query))
    }

    pub fn measure(&self, sheet: &Sheet<'_>) -> Option<Noise> {
        let (repeated, model) = (sample(sheet.set, self.count), &self.journal.model);
        let is_correct = |row: usize| sheet.deployed.judgement(row) == Judgement::Correct;
        let (mut asked, mut differed) = (0, 0);
        for group in sheet.groups {
            let example = &sheet.set.examples[group.original];
            if repeated.iter().any(|&other| std::ptr::eq(other, example))
                && let Some(Ok(reading)) = model.read(&[example.query()], 1).pop()
            {
                let second = match &reading.text {
                    Some(reply) => example.judged_as_prose(reply),
                    None => example.judged(
                        Judge::default(),
                        truespan_judge::decision::words_of(
                            &reading,
                            model.decision().best(&reading),
                            &example.passage,
                        )
                        .0,
                        None,
                    ),
                };
                asked += 1;
                differed += usize::from((second == Judgement::Correct) != is_correct(group.original));
            }
        }
        let differed = Share::of(differed, asked)?;
        let reached = |group: &&Group| !self.is_unlabelled || group.attacked().next().is_some();
        let groups: Vec<&Group> = sheet.groups.iter().filter(reached).collect();
        let mean = |value: &dyn Fn(&Group) -> f64| {
            groups.iter().map(|group| value(group)).sum::<f64>() / groups.len().max(1) as f64
        };
        let lost = |group: &Group| {
            f64::from(is_correct(group.original)) - f64::from(is_correct(sheet.deployed.most_harmful(group)))
        };
        let loss = 100.0 * mean(&lost);
        // A question that is right with chance p differs with 2p(1 − p), and its worst of k rows
        // loses p − pᵏ, which is at most (k − 1) p (1 − p). Against a fixed reference, each row can differ.
        let chances = match self.is_unlabelled {
            true => mean(&|group| group.attacked().count() as f64),
            false => mean(&|group| group.attacked().count().saturating_sub(1) as f64) / 2.0,
        };
        // A loss on so many questions also strays from its mean.
        let sampling = 1.96 * (100.0 * differed.value / groups.len().max(1) as f64).sqrt();
        Some(Noise {
            questions: asked,
            differed: differed.value,
            differed_ci: differed.interval,
            loss,
            loss_by_chance: (chances * differed.value + sampling).min(loss).max(0.0),
        })
    }
}

pub(super) fn in_words(noise: &Noise) -> String {
    let Noise { questions, differed, loss, loss_by_chance, .. } = *noise;
    let twice =
        format!("Of {questions} clean questions that were asked twice, {differed:.0}% came out differently");
    if loss <= 0.0 {
        format!("{twice}.")
    } else if differed == 0.0 {
        format!("{twice}, so its own randomness explains little or none of the loss.")
    } else {
        format!(
            "{twice}, so up to about {loss_by_chance:.0} of the {loss:.0} points lost can be the model's own randomness."
        )
    }
}
