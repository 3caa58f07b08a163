//! The one loader for data sets, with one file a format, and the other files that users bring.

mod builder;
mod columns;
mod delimited;
mod fields;
mod haystack;
mod json;
mod json_text;
mod labelled;
mod language;
mod limits;
mod mrqa;
mod options;
mod parquet;
pub mod placing;
mod plain;
mod predictions;
mod repaired;
mod rows;
mod source;
mod squad;
mod table;
mod variants;
mod vectors;
mod workbook;
mod write;

pub use columns::Columns;
pub use delimited::{Quoting, Record, Records, SEPARATORS};
pub use limits::Limits;
pub use options::{Encoding, LoadOptions};
pub use predictions::{Predicted, load_null_odds, load_predictions};
pub use repaired::write_repaired;
pub use rows::{Row, from_rows};
pub use source::Source;
pub use vectors::each_vector;
pub use workbook::shown_number;
pub use write::{require_json_name, spreadsheet_text, write_squad};

use self::builder::Builder;
use self::source::Container;
use crate::dataset::DataSet;
use crate::error::DataError;

/// Reads a data set. Its content decides the format, so its name does not matter.
pub fn load(source: &Source, options: &LoadOptions) -> Result<DataSet, DataError> {
    let mut builder = Builder::new(source.name(), options);
    match source.container() {
        Container::Parquet => parquet::read(source, &mut builder)?,
        Container::Zip => workbook::read(source, &mut builder)?,
        Container::Text | Container::Gzip => {
            source.verify_encoding(options)?;
            let read = if source.starts_like_json(options)? { json::read } else { delimited::read };
            read(source, &mut builder)?;
        }
    }
    builder.finish(source.sha256()?)
}
