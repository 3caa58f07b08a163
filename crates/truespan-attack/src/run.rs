//! Runs one attack over a set.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use truespan_core::Error;
use truespan_core::hash::sha256_of;
use truespan_core::random::stream;
use truespan_data::check::repair_labels;
use truespan_data::dataset::{DataSet, Example, Group, Variant};
use truespan_english::language::is_foreign;
use truespan_english::passage::Passage;
use truespan_judge::metrics::Rules;

use crate::{Attack, Context, Target};

/// Ids of questions, by a reason that can follow "because".
pub type Unreached = BTreeMap<String, Vec<String>>;

const FOREIGN: &str = "the text is not English";
const NO_PASSAGE: &str = "there is no passage that holds the answer";
const BAD_LABEL: &str = "the label is bad";

/// A set after an attack.
pub struct Attacked {
    /// Each original, followed by its attacked rows.
    pub set: DataSet,
    /// The number of originals.
    pub questions: usize,
    /// The originals that the attack gave at least one row.
    pub covered: usize,
    /// The originals left alone because their text is not English.
    pub foreign: usize,
    /// The number of answers moved to their right offset.
    pub repaired: usize,
    /// The ids of the originals left alone because their label cannot be trusted.
    pub unusable: HashSet<String>,
    /// The ids of the originals that got no row, by the reason, if the attack knows one.
    pub unreached: Unreached,
}

/// Attacks each original question of `set`, on the current rayon pool. `on_question` is called as
/// each is done.
pub fn run(
    attack: &dyn Attack,
    set: &DataSet,
    context: &Context<'_, '_>,
    on_question: &(dyn Fn() + Sync),
) -> Result<Attacked, Error> {
    set.require_labels()?;
    let groups = set.groups()?;
    let mut source = set.with_examples(set.examples.clone());
    let repairs = repair_labels(&mut source);
    let set_has_variants = set.has_variants();
    // A question about documents can come with no passage, and an attack on its words needs none.
    let needs_no_passage = |row: &Example| {
        let is_sound = row.flaw.is_none() && !row.question.trim().is_empty();
        set.has_documents && !attack.info().adds_text && is_sound && row.passage.trim().is_empty()
    };
    let usable = |row: &usize| !repairs.unusable.contains(row) || needs_no_passage(&set.examples[*row]);

    let attack_group = |group: &Group,
                        passage: &Passage<'_>,
                        passage_hash: &str|
     -> Result<(Vec<Example>, Option<&str>), Error> {
        let original = &source.examples[group.original];
        let given = group.variants.iter().filter(|row| usable(row)).map(|&row| &source.examples[row]);
        let target = Target { original, passage, given: given.collect(), set_has_variants };
        let (mut rows, mut reason) = (Vec::new(), None);
        if attack.needs_english(&target) && is_foreign(&original.question, &original.passage) {
            reason = Some(FOREIGN);
        } else if !usable(&group.original) && original.passage.trim().is_empty() && set.has_documents {
            reason = Some(NO_PASSAGE);
        } else if !usable(&group.original) {
            reason = Some(BAD_LABEL);
        } else {
            // The id is left out, since in a file without ids it is the row's number. So is the attack's
            // name, so that `addonesent` picks among the distractors that `addsent` makes.
            let mut random = stream(context.options.seed, &["attack", &original.question, passage_hash]);
            rows = attack.variants(&target, context, &mut random)?;
            if rows.is_empty() {
                reason = attack.why_unreached(&target, context);
            }
        }
        on_question();
        Ok((rows, reason))
    };
    let passage_of = |group: &Group| &source.examples[group.original].passage;
    // An analysis is dropped once the questions that follow one another on its passage are done.
    let attack_run = |run: &[Group]| -> Result<Vec<_>, Error> {
        let passage = Passage::new(passage_of(&run[0]));
        let passage_hash = sha256_of(passage.text().as_bytes());
        if attack.info().needs_reader {
            return run.iter().map(|group| attack_group(group, &passage, &passage_hash)).collect();
        }
        run.par_iter().map(|group| attack_group(group, &passage, &passage_hash)).collect()
    };
    let runs: Vec<&[Group]> = groups.chunk_by(|a, b| Arc::ptr_eq(passage_of(a), passage_of(b))).collect();
    let results: Result<Vec<_>, _> = if attack.info().needs_reader {
        // The model has the cores.
        runs.into_iter().map(attack_run).collect()
    } else {
        runs.into_par_iter().map(attack_run).collect()
    };
    let (mut rows, reasons): (Vec<Vec<Example>>, Vec<Option<&str>>) = results?.into_iter().flatten().unzip();
    if attack.info().removes_answers {
        for (group, rows) in groups.iter().zip(&mut rows) {
            rows.splice(0..0, group.attacked().map(|row| source.examples[row].clone()));
        }
    }
    let originals: Vec<_> = groups.iter().map(|group| &source.examples[group.original]).collect();
    let mut unreached = Unreached::new();
    for (original, reason) in originals.iter().zip(reasons) {
        if let Some(reason) = reason {
            unreached.entry(reason.into()).or_default().push(original.id.clone());
        }
    }
    attack.thin(&mut rows, &originals, &context.options);

    let taken: HashSet<&str> = set.examples.iter().map(|example| example.id.as_str()).collect();
    let mut examples = Vec::with_capacity(groups.len() + rows.iter().map(Vec::len).sum::<usize>());
    let (mut named, mut covered) = (HashSet::new(), 0);
    for (original, rows) in originals.into_iter().zip(rows) {
        examples.push(original.clone());
        // A row that a set repeats is one question to a file of predictions.
        if !named.insert(&original.id) {
            continue;
        }
        covered += usize::from(rows.iter().any(|row| attack.covers(original, row)));
        examples.extend(with_ids(rows, original, attack.info().name, &taken));
    }
    let mut attacked = set.with_examples(examples);
    if attacked.examples.iter().any(|example| example.answers.is_empty()) {
        attacked.rules = Rules::Squad2;
    }
    let unusable = groups.iter().filter(|group| !usable(&group.original));
    Ok(Attacked {
        set: attacked,
        questions: groups.len(),
        covered,
        foreign: unreached.get(FOREIGN).map_or(0, Vec::len),
        repaired: repairs.repaired,
        unusable: unusable.map(|group| set.examples[group.original].id.clone()).collect(),
        unreached,
    })
}

/// Names the new rows of `original`, and ties each to it. A control is named after the row that it follows.
fn with_ids(mut rows: Vec<Example>, original: &Example, attack: &str, taken: &HashSet<&str>) -> Vec<Example> {
    let numbered =
        |stem: String| (0..).map(move |n| format!("{stem}{n}")).filter(|id| !taken.contains(&**id));
    let mut ids = numbered(format!("{}-{attack}", original.id));
    for family in rows.chunk_by_mut(|_, next| next.is_control()) {
        let (variant, controls) = family.split_at_mut(1);
        let variant = &mut variant[0];
        if variant.id.is_empty() {
            variant.id = ids.next().unwrap_or_default();
        }
        let of = original.id.clone();
        variant.variant = Some(Box::new(Variant { of, added: variant.added(), control_of: None }));
        for (control, id) in controls.iter_mut().zip(numbered(format!("{}-control", variant.id))) {
            let (of, control_of) = (original.id.clone(), Some(variant.id.clone()));
            (control.variant, control.id) =
                (Some(Box::new(Variant { of, added: control.added(), control_of })), id);
        }
    }
    rows
}
