//! The control for AddSent+: people's unanswerable questions in place of rows whose answer was removed.

use std::collections::HashSet;

use rand::seq::IndexedRandom;
use truespan_core::random::stream;
use truespan_data::dataset::{DataSet, Example};
use truespan_judge::metrics::Rules;

use crate::AttackOptions;

/// Appends unanswerable questions of `donor` to `set` until they make up the share, or run out.
/// Returns how many it added.
pub fn mix_in_unanswerable(set: &mut DataSet, donor: &DataSet, options: &AttackOptions) -> usize {
    let mut ids: HashSet<&str> = set.examples.iter().map(|example| example.id.as_str()).collect();
    let usable = |row: &&Example| row.answers.is_empty() && row.flaw.is_none() && row.variant.is_none();
    let offered: Vec<&Example> =
        donor.examples.iter().filter(usable).filter(|row| ids.insert(&row.id)).collect();
    let wanted = rows_for_share(&set.examples, options.share);
    let chosen = offered.sample(&mut stream(options.seed, &["control"]), wanted);
    set.examples.extend(chosen.map(|&row| row.clone()));
    set.rules = Rules::Squad2;
    wanted.min(offered.len())
}

/// How many unanswerable rows must join `rows` for them to be `share` of the whole.
pub(super) fn rows_for_share<'a>(rows: impl IntoIterator<Item = &'a Example>, share: f64) -> usize {
    let count = |(all, unanswerable): (f64, f64), row: &Example| {
        (all + 1.0, unanswerable + f64::from(row.answers.is_empty()))
    };
    let (all, unanswerable) = rows.into_iter().fold((0.0, 0.0), count);
    ((share * all - unanswerable) / (1.0 - share)).round() as usize
}
