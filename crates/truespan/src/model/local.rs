//! Loads a model folder into whatever runs it: the engine where that can, and Burn otherwise.

use std::sync::Arc;

use truespan_core::reader::{Outcome, Query, Reader};
use truespan_engine::{Adjustable, Engine, Manner, ModelKind, Precision, WindowSettings};

use super::{Checkpoint, Device, Dtype, ModelOptions};
use crate::error::OrError;
use crate::{Error, Result};

/// A model that runs in this process.
#[derive(Clone)]
pub(crate) struct Local {
    engine: Arc<dyn Adjustable>,
    /// The same model, if it is a transformer.
    #[cfg(feature = "train")]
    pub transformer: Option<Arc<Engine>>,
    pub manner: Manner,
    pub decoder_iterations: Option<usize>,
}

impl Local {
    pub fn load(source: &Checkpoint, options: &ModelOptions) -> Result<Self> {
        if options.decoder_iterations.is_some_and(|iterations| !(1..=32).contains(&iterations)) {
            return Err(Error::usage("--decoder-iterations must be from 1 to 32"));
        }
        match source.kind()? {
            ModelKind::Transformer if options.device == Device::Cpu => {
                let precision = if options.dtype == Dtype::Int8 { Precision::Int8 } else { Precision::F32 };
                if precision == Precision::Int8 && !truespan_engine::int8::Kernel::best().is_fast() {
                    options.status().warn("on this CPU int8 is slower than f32; it needs AVX2");
                }
                let engine =
                    Engine::load_as(&source.folder, options.windows(), options.thread_count(), precision);
                Ok(Self::transformer(engine.map_err(|cause| source.failure(cause))?, options, None))
            }
            _ if options.dtype != Dtype::F32 => Err(Error::usage(
                "--dtype int8 is for a transformer with the usual head, on the CPU; use f32 here",
            )),
            kind => Self::on_burn(kind, source, options),
        }
    }

    /// The same weights, under the window sizes of `options`.
    pub fn adjusted(&self, options: &ModelOptions) -> Result<Self> {
        let windows = self.engine.resolve(options.windows()).or_error()?;
        Ok(Self { manner: manner(windows, options), ..self.clone() })
    }

    /// The tokens that the model computes on for `query`.
    pub fn cost(&self, query: Query<'_>) -> Result<usize> {
        self.engine.cost(self.manner.windows, query).or_error()
    }

    fn transformer(engine: Engine, options: &ModelOptions, decoder_iterations: Option<usize>) -> Self {
        let engine = Arc::new(engine);
        Self {
            manner: manner(engine.pipeline.settings(), options),
            #[cfg(feature = "train")]
            transformer: Some(Arc::clone(&engine)),
            engine,
            decoder_iterations,
        }
    }

    #[cfg(not(feature = "train"))]
    fn on_burn(kind: ModelKind, source: &Checkpoint, _: &ModelOptions) -> Result<Self> {
        let message = match kind {
            ModelKind::Transformer => {
                "this truespan was built without its gpu feature; use --device cpu".into()
            }
            _ => {
                format!("model {} needs the train feature, which this truespan was built without", source.id)
            }
        };
        Err(Error::new(crate::ErrorKind::System, message))
    }

    #[cfg(feature = "train")]
    fn on_burn(kind: ModelKind, source: &Checkpoint, options: &ModelOptions) -> Result<Self> {
        use truespan_engine::{EngineError, Pipeline};
        use truespan_train::DecoderSettings;
        use truespan_train::words::WordModel;

        let (device, failure) = (options.device.open(options.status())?, |cause| source.failure(cause));
        let cap = |decoder: &mut DecoderSettings| {
            decoder.answering_iterations = options.decoder_iterations.unwrap_or(decoder.answering_iterations);
            decoder.answering_iterations
        };
        if kind == ModelKind::Words {
            let mut model =
                WordModel::load(&source.folder, &device).map_err(|cause| source.burn_failure(cause))?;
            let decoder_iterations = model.0.design.decoder.as_mut().map(cap);
            let pipeline = Pipeline::of_words(options.windows(), options.thread_count()).map_err(failure)?;
            return Ok(Self {
                manner: manner(pipeline.settings(), options),
                engine: Arc::new(Engine::new(pipeline, model)),
                transformer: None,
                decoder_iterations,
            });
        }
        let mut model = source.with_gradients(&device, 0)?;
        if !model.0.had_head {
            return Err(failure(EngineError::NoHead));
        }
        let decoder_iterations = model.0.decoder.as_mut().map(cap);
        let pipeline =
            Pipeline::load(&source.folder, options.windows(), options.thread_count()).map_err(failure)?;
        Ok(Self::transformer(Engine::new(pipeline, model), options, decoder_iterations))
    }
}

fn manner(windows: WindowSettings, options: &ModelOptions) -> Manner {
    Manner { windows, align_to_words: options.align_to_words, stop: options.stop.clone() }
}

impl Reader for Local {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.engine.read_as(&self.manner, queries, top_k)
    }
}
