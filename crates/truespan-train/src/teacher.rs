//! A teacher other than the original model. It runs on the engine, and reads the student's own tokens.

use truespan_core::{Error, ErrorKind, Result};
use truespan_engine::{Engine, ModelKind, Pipeline, Precision};
use truespan_model::{ModelFolder, ModelOptions};
use truespan_nn::{Guide, Row};

pub(crate) struct Teacher(Engine);

impl Teacher {
    pub fn load(
        folder: &ModelFolder,
        student: &Pipeline,
        options: &ModelOptions,
        precision: Precision,
    ) -> Result<Self> {
        let refuse =
            |why: &str| Err(Error::new(ErrorKind::Model, format!("the teacher {} {why}", folder.id)));
        if folder.kind()? != ModelKind::Transformer {
            return refuse("is no transformer with the usual head; choose another");
        }
        let engine =
            Engine::load_as(folder.checkpoint(), options.windows(), options.thread_count(), precision)
                .map_err(|cause| folder.failure(cause))?;
        if engine.pipeline.whole_words() != student.whole_words()
            || engine.pipeline.settings().max_seq_len < student.settings().max_seq_len
        {
            return refuse(
                "has another vocabulary or shorter windows than the model; choose one of the model's own family",
            );
        }
        Ok(Self(engine))
    }

    /// Gives its logits to each row that learns from a teacher.
    pub fn mark(&self, rows: &mut [Row]) -> Result<()> {
        let is_taught =
            |row: &&mut Row| row.guide != Guide::Label && row.added.len() < row.sequence.passage.len();
        let mut rows: Vec<&mut Row> = rows.iter_mut().filter(is_taught).collect();
        let sequences: Vec<_> = rows.iter().map(|row| row.without_added()).collect();
        for (row, logits) in rows.iter_mut().zip(self.0.model.forward(&sequences)?) {
            row.taught = Some(logits);
        }
        Ok(())
    }
}
