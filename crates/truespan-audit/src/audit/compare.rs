//! Two models on the same rows.

use serde::Serialize;
use truespan_core::metrics::interval;
use truespan_data::dataset::{DataSet, Group};
use truespan_data::scores::Graded;

use super::attacked_rows::Sheet;
use super::failures::PASS_F1;
use super::{Comparison, Difference};

/// A question that one model gets right in the worst case and the other does not.
#[derive(Serialize)]
pub(super) struct Changed {
    fixed: bool,
    id: String,
    question: String,
    gold: String,
    /// Both answers to the row that the loser fails.
    model: String,
    baseline: String,
}

pub(super) fn compare(
    set: &DataSet,
    groups: &[Group],
    model: &Sheet<'_>,
    baseline: &Sheet<'_>,
    seed: u64,
) -> (Comparison, Vec<Changed>) {
    let change = |group: &Group| {
        let [ours, theirs] = [model, baseline].map(|sheet| sheet.deployed.worst(group));
        let fixed = model.deployed.row(ours).f1 >= PASS_F1;
        let row = if fixed { theirs } else { ours };
        (fixed != (baseline.deployed.row(theirs).f1 >= PASS_F1)).then(|| Changed {
            fixed,
            id: set.examples[group.original].id.clone(),
            question: set.examples[row].question.clone(),
            gold: set.examples[row].answers.first().map(|gold| gold.text.clone()).unwrap_or_default(),
            model: model.deployed.prediction(row).into(),
            baseline: baseline.deployed.prediction(row).into(),
        })
    };
    let changed: Vec<Changed> = groups.iter().filter_map(change).collect();
    let ids = |fixed: bool| {
        changed.iter().filter(|change| change.fixed == fixed).map(|change| change.id.clone()).collect()
    };
    let comparison = Comparison {
        forced: baseline.forced.scores(true, seed),
        deployed: baseline.deployed.scores(true, seed),
        forced_difference: difference(groups, &model.forced, &baseline.forced, seed),
        deployed_difference: difference(groups, &model.deployed, &baseline.deployed, seed),
        fixed: ids(true),
        broken: ids(false),
    };
    (comparison, changed)
}

/// Each question's own difference is resampled, which makes the intervals paired.
fn difference(groups: &[Group], model: &Graded<'_>, baseline: &Graded<'_>, seed: u64) -> Difference {
    let over = |rows: &dyn Fn(&Graded<'_>, &Group) -> Vec<usize>| {
        let unit = |group| {
            let [ours, theirs] = [model, baseline]
                .map(|graded| rows(graded, group).iter().map(|&row| graded.row(row).f1).sum::<f64>());
            (ours - theirs, rows(model, group).len() as f64)
        };
        let units: Vec<(f64, f64)> = groups.iter().map(unit).collect();
        let mean = 100.0 * units.iter().map(|unit| unit.0).sum::<f64>()
            / units.iter().map(|unit| unit.1).sum::<f64>();
        (mean, interval(&units, seed))
    };
    let (f1, f1_ci) = over(&|_, group| group.rows().collect());
    let (orig_f1, orig_f1_ci) = over(&|_, group| vec![group.original]);
    let (adv_f1, adv_f1_ci) = over(&|graded, group| vec![graded.worst(group)]);
    Difference { f1, f1_ci, orig_f1, orig_f1_ci, adv_f1, adv_f1_ci }
}
