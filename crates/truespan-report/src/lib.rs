//! An audit's figures in words: `report.json`, the page, the summaries for CI and the terminal, and the next step.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod command;
mod failure;
mod figures;
mod folder;
mod html;
pub mod json;
mod names;
mod next_step;
mod overview;
mod report;
mod scan;
mod summaries;
pub mod terminal;
mod unfinished;
mod words;

pub use command::CONFIG_FILE;
pub use folder::{Audited, REPORT_FILES, ReportFolder, is_same_folder, run};
pub use report::Conclusion;
pub use scan::{ScanFolder, scan_summary};
