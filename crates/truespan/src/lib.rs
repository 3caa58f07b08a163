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
//! Score predictions from anywhere.
//!
//! ```
//! let set = truespan::DataSet::sample()?;
//! let silent = set.ids().map(|id| (id.to_owned(), String::new())).collect();
//! assert_eq!(set.score(&silent)?.f1, 0.0);
//! # Ok::<(), truespan::Error>(())
//! ```

mod attack;
mod audit;
#[doc(hidden)]
pub mod binding;
mod cache;
mod calibrate;
#[doc(hidden)]
pub mod cli;
mod data;
mod documents;
mod error;
#[cfg(feature = "train")]
mod harden;
mod model;
mod output;
mod serve;
mod status;
#[cfg(feature = "train")]
mod train;
#[cfg(feature = "train")]
mod trigger;

pub use audit::{Audit, AuditResult, Comparison, Difference, Failures, ModelRecord, Report, RunSettings};
pub use data::DataSet;
pub use error::{Error, ErrorKind, Result};
pub use model::{Abstain, Answer, DEFAULT_MODEL, Device, Dtype, Model, ModelOptions};
pub use truespan_core::metrics::{Scores, Thresholds};
