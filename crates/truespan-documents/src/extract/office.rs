//! Office's files (ECMA-376): Word's documents, slides and workbooks.

mod drawing;
mod package;
pub(super) mod slides;
pub(super) mod word;
pub(super) mod workbook;

use ssfmt::FormatOptions;

/// A number as a cell or a chart shows it, by a format such as `0.0%`. With a format that is not known, it is in full.
fn formatted(number: f64, code: &str, options: &FormatOptions) -> String {
    truespan_data::formats::shown_number(number, code, options).unwrap_or_else(|| number.to_string())
}
