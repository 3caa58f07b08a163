//! Runs one attack over a set.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use truespan_core::Error;
use truespan_core::metrics::Rules;
use truespan_core::random::stream;
use truespan_data::check::repair_labels;
use truespan_data::dataset::{DataSet, Example, Group, Variant};

use crate::english::language::is_foreign;
use crate::{Attack, Context, Passage, Target};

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
}

/// Attacks each original question of `set`, on the current rayon pool. `on_question` is called as
/// each is done.
pub fn run(
    attack: &dyn Attack,
    set: &DataSet,
    context: &Context<'_>,
    on_question: &(dyn Fn() + Sync),
) -> Result<Attacked, Error> {
    set.require_labels()?;
    let groups = set.groups()?;
    let mut source = set.with_examples(set.examples.clone());
    let repairs = repair_labels(&mut source);
    let set_has_variants = set.has_variants();
    let usable = |row: &usize| !repairs.unusable.contains(row);

    let attack_group = |group: &Group, passage: &Passage<'_>| -> Result<(Vec<Example>, bool), Error> {
        let original = &source.examples[group.original];
        let given = group.variants.iter().filter(|row| usable(row)).map(|&row| &source.examples[row]);
        let target = Target { original, passage, given: given.collect(), set_has_variants };
        let foreign = attack.needs_english(&target) && is_foreign(original);
        let mut rows = Vec::new();
        if usable(&group.original) && !foreign {
            // With one stream for all attacks, `addonesent` picks among `addsent`'s distractors.
            let mut random = stream(context.options.seed, &["attack", &original.id, &original.question]);
            rows = attack.variants(&target, context, &mut random)?;
        }
        on_question();
        Ok((rows, foreign))
    };
    let passage_of = |group: &Group| &source.examples[group.original].passage;
    // An analysis is dropped once the questions that follow one another on its passage are done.
    let attack_run = |run: &[Group]| -> Result<Vec<_>, Error> {
        let passage = Passage::new(passage_of(&run[0]));
        if attack.needs_reader() {
            return run.iter().map(|group| attack_group(group, &passage)).collect();
        }
        run.par_iter().map(|group| attack_group(group, &passage)).collect()
    };
    let runs: Vec<&[Group]> = groups.chunk_by(|a, b| Arc::ptr_eq(passage_of(a), passage_of(b))).collect();
    let results: Result<Vec<_>, _> = if attack.needs_reader() {
        // The model has the cores.
        runs.into_iter().map(attack_run).collect()
    } else {
        runs.into_par_iter().map(attack_run).collect()
    };
    let (mut rows, foreign): (Vec<Vec<Example>>, Vec<bool>) = results?.into_iter().flatten().unzip();
    if attack.keeps_given_variants() {
        for (group, rows) in groups.iter().zip(&mut rows) {
            rows.splice(0..0, group.attacked().map(|row| source.examples[row].clone()));
        }
    }
    let originals: Vec<_> = groups.iter().map(|group| &source.examples[group.original]).collect();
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
        let tags = (0..).map(|number| format!("{}-{}{number}", original.id, attack.name()));
        let mut ids = tags.filter(|id| !taken.contains(id.as_str()));
        for mut row in rows {
            if row.id.is_empty() {
                row.id = ids.next().unwrap_or_default();
            }
            row.variant = Some(Box::new(Variant { of: original.id.clone(), added: row.added() }));
            examples.push(row);
        }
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
        foreign: foreign.into_iter().filter(|&foreign| foreign).count(),
        repaired: repairs.repaired,
        unusable: unusable.map(|group| set.examples[group.original].id.clone()).collect(),
    })
}
