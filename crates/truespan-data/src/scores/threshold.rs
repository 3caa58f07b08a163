//! The search for the null odds above which a model should abstain.

use std::collections::HashMap;

use indexmap::IndexMap;
use truespan_judge::Judge;

use truespan_judge::metrics::RowScore;

use super::figures::Thresholds;
use super::graded::Graded;

const FOLDS: usize = 5;

#[derive(Clone, Copy)]
struct Row {
    odds: f64,
    answered: RowScore,
    /// The score for abstaining: 1 on an unanswerable row.
    abstained: f64,
    /// The official search tests the raw string, so `"."` is an answer to it.
    raw_answer: bool,
    fold: usize,
}

impl Graded<'_> {
    /// Searches for the best thresholds, and then abstains above `threshold` as the official script
    /// does. `odds` is in file order, which breaks ties. Fails with the id of a prediction that has
    /// no odds.
    pub fn apply_null_odds(
        &mut self,
        odds: &IndexMap<String, f64>,
        threshold: f64,
    ) -> Result<Thresholds, String> {
        let mut folds = HashMap::new();
        let mut walk = Vec::new();
        let mut total = 0;
        for index in self.groups.iter().flat_map(|group| group.rows()) {
            total += 1;
            let (example, Some(prediction)) = (&self.set.examples[index], self.predictions[index]) else {
                continue;
            };
            let (order, _, &odds) = odds.get_full(&example.id).ok_or_else(|| example.id.clone())?;
            let next_fold = folds.len() % FOLDS;
            let row = Row {
                odds,
                answered: self.rows[index],
                abstained: f64::from(example.answers.is_empty()),
                raw_answer: !prediction.is_empty(),
                fold: *folds.entry(&*example.passage).or_insert(next_fold),
            };
            if odds > threshold {
                self.rows[index] = RowScore { exact: row.abstained, f1: row.abstained };
                self.predictions[index] = Some("");
                self.judgements[index] = example.judged(Judge::default(), "", None);
            }
            walk.push((order, row));
        }
        // Adding zero makes -0.0 tie with 0.0.
        walk.sort_by(|a, b| (a.1.odds + 0.0).total_cmp(&(b.1.odds + 0.0)).then(a.0.cmp(&b.0)));
        let rows: Vec<Row> = walk.into_iter().map(|(_, row)| row).collect();
        let percent = |sum: f64| 100.0 * sum / f64::from(total.max(1));
        let (best_exact, best_exact_thresh) = official_search(&rows, |score| score.exact);
        let (best_f1, best_f1_thresh) = official_search(&rows, |score| score.f1);
        let held_out = (0..FOLDS).map(|fold| {
            let (test, fit): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.fold == fold);
            f1_at(&test, safe_search(&fit))
        });
        Ok(Thresholds {
            best_exact: percent(best_exact),
            best_exact_thresh,
            best_f1: percent(best_f1),
            best_f1_thresh,
            f1_at_best_thresh: percent(f1_at(&rows, best_f1_thresh)),
            safe_f1_thresh: safe_search(&rows),
            safe_f1: percent(f1_at(&rows, safe_search(&rows))),
            held_out_f1: percent(held_out.sum()),
        })
    }
}

fn official_search(rows: &[Row], metric: fn(RowScore) -> f64) -> (f64, f64) {
    let mut score: f64 = rows.iter().map(|row| row.abstained).sum();
    let mut best = (score, 0.0);
    for row in rows {
        score += if row.abstained == 0.0 { metric(row.answered) } else { -f64::from(row.raw_answer) };
        if score > best.0 {
            best = (score, row.odds);
        }
    }
    best
}

fn safe_search(rows: &[Row]) -> f64 {
    let always_abstain = rows.first().map_or(0.0, |lowest| lowest.odds - 1.0);
    let (mut gain, mut best) = (0.0, (0.0, always_abstain));
    for tied in rows.chunk_by(|a, b| a.odds == b.odds) {
        gain += tied.iter().map(|row| row.answered.f1 - row.abstained).sum::<f64>();
        if gain > best.0 {
            best = (gain, tied[0].odds);
        }
    }
    best.1
}

fn f1_at(rows: &[Row], threshold: f64) -> f64 {
    rows.iter().map(|row| if row.odds > threshold { row.abstained } else { row.answered.f1 }).sum()
}
