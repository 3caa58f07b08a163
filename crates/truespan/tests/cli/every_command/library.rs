//! The Rust library: the same jobs as the commands, with their warnings and causes as values.

use std::error::Error as _;
use std::sync::{Arc, Mutex};

use truespan::{
    Attack, Audit, Calibrate, DataSet, ErrorKind, Event, Events, Model, ModelOptions, Outcome, Predict,
    Query, Reader, Reading, Row, Span, Spelling,
};

use crate::support::workspace::Workspace;

fn load(workspace: &Workspace, name: &str, options: &ModelOptions) -> truespan::Result<Model> {
    Model::load(workspace.path(name).to_str().unwrap(), options)
}

struct Scripted(fn(&Query<'_>) -> Reading);

impl Reader for Scripted {
    fn read(&self, queries: &[Query<'_>], _: usize) -> Vec<Outcome> {
        queries.iter().map(|query| Ok(self.0(query))).collect()
    }
}

#[test]
fn warnings_reach_a_silent_caller_and_a_listener_and_the_report() {
    let workspace = Workspace::new();
    let set = DataSet::from_rows("rows", [Row::new(&"why ".repeat(99), "Ada won.", &["Ada"])]).unwrap();
    let model = load(&workspace, "bert", &ModelOptions::default()).unwrap();
    let [warning] = &Predict::new(&model).run(&set).unwrap().warnings[..] else { panic!() };
    assert!(warning.to_string().ends_with("raise max_question_len to keep more"));

    let heard = Arc::new(Mutex::new((Vec::new(), 0)));
    let shared = Arc::clone(&heard);
    let model = model.with_events(Events::to(move |event| match event {
        Event::Warning(warning) => shared.lock().unwrap().0.push(warning.clone()),
        Event::Progress(progress) => shared.lock().unwrap().1 = progress.done,
        _ => {}
    }));
    // The second audit reads nothing, and must still say so.
    for _ in 0..2 {
        let audit = Audit::new(&model).attacks(["none"]).out(workspace.path("report"));
        assert!(
            audit
                .run(std::slice::from_ref(&set))
                .unwrap()
                .warnings
                .contains(&warning.spelled(Spelling::Flags))
        );
    }
    Predict::new(&model).run(&set).unwrap();
    let (warnings, done) = &*heard.lock().unwrap();
    assert!(warnings.contains(warning) && *done == 1);
}

#[test]
fn an_error_keeps_its_cause_and_a_users_dashes() {
    let error = DataSet::open("no --such-file").unwrap_err();
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last().unwrap();
    assert_eq!(cause.downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::NotFound);
    assert!(error.kind() == ErrorKind::Data && error.to_string().contains("no --such-file"));
}

#[test]
fn an_option_has_one_bound_however_it_is_given() {
    let workspace = Workspace::new();
    for (name, value) in [
        ("decoder_iterations", 0),
        ("decoder_iterations", 33),
        ("concurrency", 0),
        ("threads", 1025),
        ("timeout", 0),
    ] {
        let changes = [(name.to_owned(), value.into())].into_iter().collect();
        let error = load(&workspace, "bert", &ModelOptions::default().with(changes).unwrap()).err().unwrap();
        assert!(error.to_string().starts_with(&format!("{name} is {value}; give one from")), "{error}");
        let line = format!("ask Who? set.csv --model bert --{} {value}", name.replace('_', "-"));
        workspace.run(&line).refuses(2, &[&error.message().spelled(Spelling::Flags)]);
    }
    let aligned = workspace.run("audit set.csv --model bert --align-to-words --json").json();
    assert_eq!(aligned["model"]["align_to_words"], true);
}

#[test]
fn a_readers_free_text_is_its_answer_and_a_span_outside_the_passage_is_refused() {
    let model = |read| Model::from_reader("mine", Scripted(read), &ModelOptions::default()).unwrap();
    let set = DataSet::from_rows("rows", [Row::new("When?", "It opened in 1874.", &["1874"])]).unwrap();
    let wordy = model(|query| Reading::of_text(query.passage, "around 1874"));
    assert_eq!(wordy.ask("When?", "In 1874.").unwrap().answer, "around 1874");
    assert_eq!(wordy.predict(&set).unwrap()["auto1"], "around 1874");
    let report = Audit::new(&wordy).attacks(["none"]).run(&[set]).unwrap();
    assert_eq!(report.results[0].deployed.f1.round(), 67.0);

    let error = model(|_| Reading::of_span(Span::new(0, 1))).ask("Who?", "É").unwrap_err();
    assert!(error.to_string().contains("no part of the passage"));
}

#[test]
fn the_library_attacks_and_calibrates_as_the_commands_do() {
    let workspace = Workspace::new();
    workspace.run("attack set.csv --kind addsent --out attacked.json").exits(0);
    let mut written = Vec::new();
    let attacked = Attack::named("addsent").unwrap().run(&DataSet::open(workspace.path("set.csv")).unwrap());
    attacked.unwrap().write(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), workspace.read("attacked.json"));

    crate::calibrate::fitting::write_labelled(&workspace);
    let expected = workspace.run("calibrate labelled.json --model bert --out theirs --json").json();
    let (model, set) =
        (load(&workspace, "bert", &ModelOptions::default()), DataSet::open(workspace.path("labelled.json")));
    let fitted = Calibrate::new(workspace.path("ours")).run(&model.unwrap(), &set.unwrap()).unwrap();
    assert_eq!(fitted.threshold, expected["threshold"].as_f64());
}

#[cfg(feature = "train")]
#[test]
fn the_library_hardens() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 40);
    let mut options = truespan::TrainingOptions::new(workspace.path("out"));
    options.from = Some(workspace.path("bert").display().to_string());
    let mut harden = truespan::Harden::new(options);
    harden.general = Some(Vec::new());
    let hardened = harden.run(&[DataSet::open(workspace.path("mills.tsv")).unwrap()]).unwrap();
    assert!(hardened.training.steps > 0 && hardened.measures.iter().any(|measure| measure.name == "adv_f1"));
    load(&workspace, "out", &ModelOptions::default()).unwrap();
}
