//! A simulation of gates. Scripted systems with known true rates go through the real audit, with its attacks,
//! its stored replies and its baselines, and meet random mishaps on the way. Every run is seeded.
//!
//! `cargo test --profile quick -p truespan-audit --test simulation -- --nocapture` prints the counts.

mod early_stops;
mod run;
mod script;
mod world;

use std::collections::BTreeMap;
use std::path::Path;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use truespan_audit::gate::Gate;
use truespan_audit::verdict::Weakness;
use truespan_core::random::{Random, stream};

use self::run::Run;
use self::script::Script;
use self::world::write_documents;

const RUNS: usize = 1000;
const QUESTIONS: usize = 200;
/// How far past its bound a bad system is.
const PAST: f64 = 0.1;
/// One row for each question, and five.
const ATTACKS: [&[&str]; 2] = [&["addonesent"], &["addsent"]];
const ROWS_A_QUESTION: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mishap {
    Outage,
    Filter,
    Chance,
    Kill,
    /// A sound system is stopped midway, and the bad one takes its place.
    Redeployment,
    EditedQuestions,
    EditedDocuments,
}

const MISHAPS: [Mishap; 7] = {
    use Mishap::*;
    [Outage, Filter, Chance, Kill, Redeployment, EditedQuestions, EditedDocuments]
};

/// Counts the runs in which `trial` is true, and prints them by the labels that it gives.
fn count(name: &str, runs: usize, trial: impl Fn(&mut Random, &Path) -> (bool, Vec<String>) + Sync) -> usize {
    let run = |number: usize| trial(&mut stream(number as u64, &[name]), tempfile::tempdir().unwrap().path());
    let outcomes: Vec<_> = (0..runs).into_par_iter().map(run).collect();
    let mut by_label: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for (is_counted, labels) in &outcomes {
        for label in labels {
            let [counted, all] = by_label.entry(label).or_default();
            (*counted, *all) = (*counted + usize::from(*is_counted), *all + 1);
        }
    }
    let total = outcomes.iter().filter(|(is_counted, _)| *is_counted).count();
    let parts: Vec<_> =
        by_label.iter().map(|(label, [counted, all])| format!("{label} {counted} of {all}")).collect();
    println!("{name}: {total} of {runs} ({})", parts.join(", "));
    total
}

/// Mostly one mishap, and now and then two at once.
fn some_mishaps(random: &mut Random) -> Vec<Mishap> {
    let count = if random.random_bool(0.25) { 2 } else { 1 };
    MISHAPS.sample(random, count).copied().collect()
}

fn labels(mishaps: &[Mishap]) -> Vec<String> {
    mishaps.iter().map(|mishap| format!("{mishap:?}")).collect()
}

/// A system that is wrong on `clean` of the questions and on `attacked` of them under attack, with `chance` counted in.
fn with_rates(seed: u64, [clean, attacked]: [f64; 2], chance: f64) -> Script {
    let lasting = |rate: f64| ((rate - chance) / (1.0 - chance)).max(0.0);
    Script { seed, wrong: lasting(clean), wrong_under_attack: lasting(attacked), chance, ..Script::default() }
}

/// Whether any run of `bad` passes, from its first try to the one after its mishaps. `sound` ran there before it.
fn ever_passes(
    run: &Run,
    [sound, bad]: [Script; 2],
    mishaps: &[Mishap],
    folder: &Path,
    random: &mut Random,
) -> bool {
    let out = folder.join("report");
    let mut bad = bad;
    if mishaps.contains(&Mishap::Filter) {
        bad.filtered = random.random_range(0.0..bad.wrong_under_attack.max(0.01));
    }
    let mut kill = || Some(random.random_range(0..QUESTIONS * ROWS_A_QUESTION));
    let mut scripts = Vec::new();
    if mishaps.contains(&Mishap::Redeployment) {
        scripts.push((Script { killed_after: kill(), ..sound }, false));
    }
    if mishaps.contains(&Mishap::Kill) {
        scripts.push((Script { killed_after: kill(), ..bad }, true));
    }
    if mishaps.contains(&Mishap::Outage) {
        scripts.push((Script { outage: random.random_range(0.01..0.2), ..bad }, true));
    }
    scripts.push((bad, true));
    // A run that ends has given its verdict, and the next begins anew.
    let mut last = None;
    for (script, is_bad) in scripts {
        last = run.audit(script, &out, random).filter(|_| is_bad).map(|ending| ending.passed);
        if last == Some(true) || (last.is_some() && script.outage == 0.0) {
            break;
        }
    }
    last == Some(true)
}

#[test]
fn a_system_past_its_bound_passes_at_most_once_in_a_hundred() {
    let passed = count("10 points past a bound, passed", RUNS, |random, folder| {
        let (mishaps, bound) = (some_mishaps(random), *[0.02, 0.05, 0.1, 0.2, 0.4].choose(random).unwrap());
        let (mut run, seed) = (Run::new(QUESTIONS, ATTACKS.choose(random).unwrap()), random.random());
        let chance =
            if mishaps.contains(&Mishap::Chance) { random.random_range(0.0..bound + PAST) } else { 0.0 };
        let is_of_attack = random.random_bool(0.5);
        run.gate = Some(match is_of_attack {
            true => Gate::at_most("adv_wrong", 100.0 * bound).unwrap(),
            false => Gate::at_least("orig_correct", 100.0 - 100.0 * bound).unwrap(),
        });
        if mishaps.contains(&Mishap::EditedQuestions) {
            run.questions = run.questions.edited(random);
        }
        if mishaps.contains(&Mishap::EditedDocuments) {
            write_documents(&folder.join("documents"), |_| true, |mill| mill % 7 == 0);
            run.documents = Some(folder.join("documents"));
        }
        // The sound system is just within the bound, so that the two are as hard to tell apart as they can be.
        let script = |rate: f64| with_rates(seed, [if is_of_attack { 0.0 } else { rate }, rate], chance);
        (ever_passes(&run, [script(bound), script(bound + PAST)], &mishaps, folder, random), labels(&mishaps))
    });
    assert!(passed <= RUNS / 100);
}

#[test]
fn a_system_worse_than_its_baseline_passes_at_most_once_in_a_hundred() {
    let passed = count("10 points worse than a baseline, passed", RUNS, |random, folder| {
        let (mishaps, before) = (some_mishaps(random), *[0.0, 0.05, 0.15].choose(random).unwrap());
        let (mut run, seed) = (Run::new(QUESTIONS, ATTACKS.choose(random).unwrap()), random.random());
        let chance = if mishaps.contains(&Mishap::Chance) { random.random_range(0.02..0.15) } else { 0.0 };
        let (before, has_documents) = (before + chance, mishaps.contains(&Mishap::EditedDocuments));
        let sound = with_rates(seed, [before; 2], chance);
        let mut bad = match random.random_range(0..4) {
            0 => with_rates(seed, [before + PAST; 2], chance),
            1 => with_rates(seed, [before, before + PAST], chance),
            // Another model, which fails on other questions.
            2 => with_rates(random.random(), [before + PAST; 2], chance),
            _ if chance > 0.0 => Script { chance: chance + PAST / (1.0 - sound.wrong), ..sound },
            _ => with_rates(random.random(), [before, before + PAST], chance),
        };
        if has_documents {
            write_documents(&folder.join("before"), |_| true, |_| false);
            run.documents = Some(folder.join("before"));
        }
        run.audit(sound, &folder.join("baseline"), random).unwrap();
        run.baseline = Some(folder.join("baseline"));
        if has_documents {
            // Half of the time it is the documents that get worse, and not the model.
            let lost = if random.random_bool(0.5) { PAST / (1.0 - before) } else { 0.0 };
            let is_kept: Vec<bool> = (0..world::MILLS).map(|_| !random.random_bool(lost)).collect();
            write_documents(&folder.join("after"), |mill| is_kept[mill], |mill| mill % 7 == 0);
            (run.documents, bad) = (Some(folder.join("after")), if lost > 0.0 { sound } else { bad });
        }
        if mishaps.contains(&Mishap::EditedQuestions) {
            run.questions = run.questions.edited(random);
        }
        (ever_passes(&run, [sound, bad], &mishaps, folder, random), labels(&mishaps))
    });
    assert!(passed <= RUNS / 100);
}

#[test]
fn a_system_well_within_its_bound_passes_nineteen_times_in_twenty() {
    let passed = count("well within a bound, passed", RUNS, |random, folder| {
        let &(rate, bound) = [(0.01, 5.0), (0.05, 10.0), (0.1, 20.0), (0.3, 40.0)].choose(random).unwrap();
        let run = Run { gate: Gate::at_most("adv_wrong", bound).ok(), ..Run::new(QUESTIONS, ATTACKS[0]) };
        let script = with_rates(random.random(), [rate / 2.0, rate], 0.0);
        (
            run.audit(script, folder, random).unwrap().passed,
            vec![format!("{:.0} under {bound}", 100.0 * rate)],
        )
    });
    assert!(passed >= RUNS * 19 / 20);
}

#[test]
fn a_system_that_equals_its_baseline_passes_nineteen_times_in_twenty() {
    let passed = count("equal to a baseline, passed", RUNS, |random, folder| {
        let (mut run, rate) = (Run::new(QUESTIONS, ATTACKS[0]), random.random_range(0.0..0.3));
        let script = with_rates(random.random(), [rate / 2.0, rate], 0.0);
        run.audit(script, &folder.join("baseline"), random).unwrap();
        run.baseline = Some(folder.join("baseline"));
        let is_edited = random.random_bool(0.5);
        if is_edited {
            run.questions = run.questions.edited(random);
        }
        let label = if is_edited { "edited questions" } else { "the same questions" };
        (run.audit(script, &folder.join("report"), random).unwrap().passed, vec![label.into()])
    });
    assert!(passed >= RUNS * 19 / 20);
}

#[test]
fn chance_alone_seldom_fails_a_comparison_of_five_attacks_or_is_blamed_on_one() {
    let runs = RUNS / 4;
    let alarms = count("wrong by chance alone, failed or blamed", runs, |random, folder| {
        let mut run = Run::new(100, &["nearmiss", "addsent", "paraphrase", "typo", "case"]);
        let chance = *[0.05, 0.1, 0.2].choose(random).unwrap();
        let script = Script { chance, ..Script::default() };
        run.audit(script, &folder.join("baseline"), random).unwrap();
        run.baseline = Some(folder.join("baseline"));
        let ending = run.audit(script, &folder.join("report"), random).unwrap();
        let is_blamed =
            matches!(ending.verdict.weakness, Some(Weakness::WrongAnswers | Weakness::LostAnswers));
        let mut labels = vec![format!("{:.0}% chance", 100.0 * chance)];
        labels.extend(is_blamed.then(|| "blamed".into()));
        (!ending.passed || is_blamed, labels)
    });
    assert!(alarms <= runs / 20);
}

#[test]
fn a_weakness_that_shows_half_of_the_time_seldom_passes_for_chance() {
    let runs = RUNS;
    let passed = count("10 points past a bound by an unsteady weakness, passed", runs, |random, folder| {
        let (chance, bound) =
            (*[0.005, 0.01, 0.02].choose(random).unwrap(), *[0.05, 0.1].choose(random).unwrap());
        let run =
            Run { gate: Gate::at_most("adv_wrong", 100.0 * bound).ok(), ..Run::new(QUESTIONS, ATTACKS[1]) };
        // A question is lost if any of its five attacked rows is.
        let unsteady = 2.0 * (1.0 - (1.0 - bound - PAST).powf(0.2));
        let script = Script { seed: random.random(), chance, unsteady, ..Script::default() };
        (
            run.audit(script, folder, random).unwrap().passed,
            vec![format!("{}% chance, bound {bound}", 100.0 * chance)],
        )
    });
    assert!(passed <= runs / 100);
}

#[test]
fn a_system_that_errs_only_by_chance_mostly_passes_a_bound_well_above_that() {
    let runs = RUNS / 4;
    let passed = count("wrong by chance alone and well within a bound, passed", runs, |random, folder| {
        let &(chance, bound) = [(0.01, 5.0), (0.05, 10.0), (0.1, 20.0)].choose(random).unwrap();
        let run = Run { gate: Gate::at_most("adv_wrong", bound).ok(), ..Run::new(QUESTIONS, ATTACKS[1]) };
        let passed = run.audit(Script { chance, ..Script::default() }, folder, random).unwrap().passed;
        (passed, vec![format!("{:.0} under {bound}", 100.0 * chance)])
    });
    assert!(passed >= runs * 3 / 4);
}
