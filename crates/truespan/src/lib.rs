//! Find the span of a text that answers a question, and measure how easily the model is fooled.
//!
//! Ask a question. The default model is downloaded on first use.
//!
//! ```no_run
//! use truespan::{Model, ModelOptions};
//!
//! let model = Model::load(truespan::DEFAULT_MODEL, &ModelOptions::default())?;
//! let answer = model.ask("Where do the ships sail from?", "Ships sail from Rotterdam.")?;
//! assert_eq!((answer.answer.as_str(), answer.start, answer.end), ("Rotterdam", 16, 25));
//! # Ok::<(), truespan::Error>(())
//! ```
//!
//! Audit the model on your own data, and write the report.
//!
//! ```no_run
//! use truespan::{Audit, DataSet, Model, ModelOptions};
//!
//! let model = Model::load("deepset/roberta-base-squad2", &ModelOptions::default())?;
//! let report = Audit::new(&model).attacks(["addsent", "typo"]).out("report").run(&[DataSet::open("faq.csv")?])?;
//! for result in &report.results {
//!     println!("{}: worst-case F1 {:?}", result.attack, result.deployed.adv_f1);
//! }
//! # Ok::<(), truespan::Error>(())
//! ```
//!
//! Audit a [`Reader`] of your own on rows of your own, behind a gate.
//!
//! ```
//! use truespan::{Audit, DataSet, Gate, Model, ModelOptions, Outcome, Query, Reader, Reading, Row};
//!
//! /// Answers with the last number in the passage.
//! struct LastNumber;
//!
//! impl Reader for LastNumber {
//!     fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
//!         let answer = |query: &Query<'_>| {
//!             let mut numbers = query.passage.rsplit(|c: char| !c.is_ascii_digit());
//!             let last = numbers.find(|number| !number.is_empty()).unwrap_or("");
//!             Ok(Reading::of_text(query.passage, last))
//!         };
//!         queries.iter().map(answer).collect()
//!     }
//! }
//!
//! let row = |year: u32| {
//!     let passage = format!("Oster built the mill in {year}.");
//!     Row::new("When did Oster build the mill?", &passage, &[&year.to_string()])
//! };
//! let set = DataSet::from_rows("mills", (1850..1890).map(row))?;
//! let model = Model::from_reader("last number", LastNumber, &ModelOptions::default())?;
//! let report = Audit::new(&model).attacks(["addsent"]).gate(Gate::at_least("adv_f1", 70.0)?).run(&[set])?;
//! let scores = &report.results[0].deployed;
//! assert_eq!((scores.orig_f1, scores.adv_f1, report.passes()), (Some(100.0), Some(0.0), false));
//! # Ok::<(), truespan::Error>(())
//! ```
//!
//! Score predictions from anywhere.
//!
//! ```
//! let set = truespan::DataSet::sample()?;
//! let silent = set.ids().map(|id| (id.to_owned(), String::new())).collect();
//! assert_eq!(set.score(&silent)?.f1, 0.0);
//! # Ok::<(), truespan::Error>(())
//! ```
//!
//! Each command is a job here: a request with public fields, whose `run` gives a typed result.
//!
//! | Command | Job |
//! |---|---|
//! | `ask` | [`Model::ask`], or [`documents::Documents`] and [`documents::ask`] |
//! | `index`, `--documents` | [`documents::Documents::index`]; [`documents::predict`], [`Audit::documents`], [`Calibrate::run_over`], [`Server::with_documents`] |
//! | `scan` | [`scan::Scan`], and [`scan::ScanFolder`] for its files |
//! | `draft` | [`documents::Draft`], with a [`Writer`] |
//! | `predict`, `score`, `check` | [`Predict`], [`Score`], [`check::repair`] |
//! | `attack`, `audit`, `calibrate` | [`Attack`], [`Audit`], [`Calibrate`] |
//! | `train`, `harden`, `attack --kind trigger` | `Train`, `Harden` and `TriggerSearch`, with the feature `train` |
//! | `serve` | [`Server`] |
//!
//! A result holds its job's warnings. To hear them and the progress as they arise, give [`Events::to`] a function.

mod audit;
#[doc(hidden)]
pub mod cli;

pub use audit::Audit;
pub use truespan_attack::{AttackOptions, Position, Vectors};
pub use truespan_audit::Estimate;
pub use truespan_audit::attack::{Attack, AttackSummary, AttackedSet, Written};
pub use truespan_audit::gate::Gate;
pub use truespan_audit::stored::StoredAudit;
pub use truespan_calibrate::{Calibrate, Calibrated};
pub use truespan_core::events::{Event, Progress, Unit};
pub use truespan_core::reader::{Abilities, Candidate, Outcome, Query, ReadError, Reader, Reading};
pub use truespan_core::span::Span;
pub use truespan_core::{Error, ErrorKind, Events, Message, Result, Spelling};
pub use truespan_data::DataSet;
pub use truespan_data::formats::{Columns, Encoding, Limits, LoadOptions, Row};
pub use truespan_data::score::{Score, Scored};
pub use truespan_data::scores::{Scores, Shares, Thresholds};
pub use truespan_data::selection::{Selection, Shard};
pub use truespan_judge::calibration::Quality;
pub use truespan_judge::metrics::{Language, Share};
pub use truespan_model::{
    Abstain, Answer, BASE_MODEL, ChatReferee, DEFAULT_MODEL, Device, Dtype, LocalReferee, Model,
    ModelOptions, ModelRecord, Predict, Predictions, Ranked, Writer,
};
pub use truespan_report::json::*;
pub use truespan_serve::{ServeOptions, Server};
#[cfg(feature = "train")]
pub use truespan_train::*;

/// Finding what is wrong in a data set.
pub mod check {
    pub use truespan_data::check::{Kind, Problem, Severity, repair, shared_passages};
}

/// Answering from files and folders.
pub mod documents {
    pub use truespan_documents::{
        Documents, Draft, Drafted, DraftedQuestion, Excerpt, Found, Indexed, Match, SearchKind,
        SearchOptions, Shown, ShownText, ask, predict,
    };
    pub use truespan_model::Citation;
}

/// Finding the facts in documents that look alike.
pub mod scan {
    pub use truespan_report::ScanFolder;
    pub use truespan_scan::{Accepted, Copies, Fact, Finding, Group, Kind, Question, Scan, Scanned};
}
