//! Flat rows in Parquet, as the Hugging Face Hub stores data sets.

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::Value;

use super::builder::Builder;
use super::columns::Layout;
use super::fields::Record;
use super::{Source, rows};
use crate::error::DataError;

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let damaged = |cause| source.damaged("Parquet", cause);
    let limits = builder.options.limits;
    source.guarded("Parquet", || {
        let reader = SerializedFileReader::new(source.file()?).map_err(damaged)?;
        let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        // A dictionary makes repeated values almost free to store, so count each as a few bytes.
        let sizes = chunks.map(|chunk| chunk.uncompressed_size().max(chunk.num_values().saturating_mul(16)));
        source
            .admit_size(sizes.fold(0, |sum: u64, size| sum.saturating_add(size.unsigned_abs())), &limits)?;
        let (mut layout, mut size) = (Layout::default(), 0);
        for row in reader.get_row_iter(None).map_err(damaged)? {
            let mut record = Record::new();
            for (name, field) in row.map_err(damaged)?.into_columns() {
                let not_text =
                    || builder.malformed(format!("{name:?} holds bytes that are not UTF-8; save it as text"));
                let value = match json(&field, &mut size) {
                    None if builder.options.columns.reads(&name) => return Err(not_text()),
                    value => value.unwrap_or_default(),
                };
                record.insert(name, value);
            }
            source.admit_size(size, &limits)?;
            rows::read_row(&record, &mut layout, builder)?;
        }
        Ok(())
    })
}

/// Adds the length of each text to `size`. Older writers store text as plain bytes, which the
/// library would give as base64.
fn json(field: &Field, size: &mut u64) -> Option<Value> {
    let value = match field {
        Field::Bytes(bytes) => bytes.as_utf8().ok()?.into(),
        Field::ListInternal(list) => {
            list.elements().iter().map(|item| json(item, size)).collect::<Option<_>>()?
        }
        Field::Group(group) => {
            let entries = group.get_column_iter().map(|(name, item)| Some((name.clone(), json(item, size)?)));
            Value::Object(entries.collect::<Option<_>>()?)
        }
        other => other.to_json_value(),
    };
    *size += value.as_str().map_or(0, |text| text.len() as u64);
    Some(value)
}
