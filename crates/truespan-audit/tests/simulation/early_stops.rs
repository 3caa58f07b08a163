//! Audits that stop once they are settled, beside the same audits run to their end.

use std::sync::Mutex;

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_audit::gate::Gate;

use crate::run::Run;
use crate::{ATTACKS, PAST, QUESTIONS, RUNS, count, ever_passes, labels, some_mishaps, with_rates};

#[test]
fn stopping_early_seldom_passes_a_system_past_its_bound() {
    let runs = RUNS / 4;
    let passed = count("10 points past a bound and stopped early, passed", runs, |random, folder| {
        let (mishaps, bound) = (some_mishaps(random), *[0.05, 0.1, 0.2, 0.4].choose(random).unwrap());
        let gate = Gate::at_most("adv_wrong", 100.0 * bound).ok();
        let run = Run { gate, until_settled: true, ..Run::new(QUESTIONS, ATTACKS.choose(random).unwrap()) };
        let seed = random.random();
        let scripts = [bound, bound + PAST].map(|rate| with_rates(seed, [0.0, rate], 0.0));
        (ever_passes(&run, scripts, &mishaps, folder, random), labels(&mishaps))
    });
    assert!(passed <= runs / 100);
}

#[test]
fn stopping_early_gives_the_whole_audits_outcome_nineteen_times_in_twenty() {
    let runs = RUNS / 4;
    let same = count("stopped early, the same outcome", runs, |random, folder| {
        let (mut run, before) = (Run::new(QUESTIONS, ATTACKS[0]), random.random_range(0.0..0.4));
        let (seed, has_baseline) = (random.random(), random.random_bool(0.5));
        if has_baseline {
            run.audit(with_rates(seed, [before / 2.0, before], 0.0), &folder.join("baseline"), random)
                .unwrap();
            run.baseline = Some(folder.join("baseline"));
        } else {
            run.gate = Gate::at_most("adv_wrong", *[5.0, 10.0, 20.0].choose(random).unwrap()).ok();
        }
        let script = with_rates(seed, [before / 2.0, before + [0.0, 0.05, 0.2].choose(random).unwrap()], 0.0);
        let [whole, early] = [false, true].map(|until_settled| {
            let out = folder.join(until_settled.to_string());
            let ending = Run { until_settled, ..run.clone() }.audit(script, &out, random).unwrap();
            (ending.passed, ending.verdict.grade)
        });
        (whole == early, vec![if has_baseline { "a baseline" } else { "a bound" }.into()])
    });
    assert!(same >= runs * 19 / 20);
}

#[test]
#[ignore = "a measurement, which takes a minute"]
fn rows_to_a_verdict_on_a_thousand_questions() {
    for (name, rates) in [("weak", [0.1, 0.4]), ("good", [0.005, 0.01]), ("fair", [0.02, 0.07])] {
        let savings = Mutex::new(Vec::new());
        let same = count(&format!("a {name} system, the same outcome"), 100, |random, folder| {
            let mut run = Run::new(1000, &["nearmiss", "addsent", "paraphrase", "typo", "case"]);
            run.gate = Gate::at_most("adv_wrong", 10.0).ok();
            let script = with_rates(random.random(), rates, 0.0);
            let [whole, early] = [false, true].map(|until_settled| {
                let out = folder.join(until_settled.to_string());
                Run { until_settled, ..run.clone() }.audit(script, &out, random).unwrap()
            });
            savings.lock().unwrap().push(whole.rows as f64 / early.rows as f64);
            ((whole.passed, whole.verdict.grade) == (early.passed, early.verdict.grade), Vec::new())
        });
        let mut savings = savings.into_inner().unwrap();
        savings.sort_by(f64::total_cmp);
        println!(
            "  {:.1} times fewer rows ({:.1} to {:.1} in four of five)",
            savings[50], savings[10], savings[89]
        );
        assert!(same >= 95);
    }
}
