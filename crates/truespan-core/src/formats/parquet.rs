//! Flat rows in Parquet, as the Hugging Face Hub stores data sets.

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::builder::Builder;
use super::{Source, rows};
use crate::DataError;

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
        let mut layout = rows::Layout::default();
        let mut size = 0;
        for row in reader.get_row_iter(None).map_err(damaged)? {
            if let serde_json::Value::Object(row) = row.map_err(damaged)?.to_json_value() {
                size += row
                    .values()
                    .filter_map(|value| value.as_str())
                    .map(|text| text.len() as u64)
                    .sum::<u64>();
                source.admit_size(size, &limits)?;
                layout.read_row(&row, builder)?;
            }
        }
        Ok(())
    })
}
