//! A folder or a Hub id, run in this process: on the engine where that can, and on Burn otherwise.

use std::sync::Arc;

use truespan_core::reader::{Abilities, Outcome, Query, ReadError, Reader};
use truespan_core::{Error, Result, message};
use truespan_engine::{Adjustable, CallSettings, Config, Engine, ModelKind, Precision, WindowSettings};

use crate::abstain::Abstention;
use crate::backend::{Backend, Description};
use crate::device::Device;
use crate::dtype::Dtype;
use crate::evidence::give_evidence;
use crate::folder::ModelFolder;
use crate::options::ModelOptions;
use crate::stored::StoredSettings;

#[derive(Clone)]
struct Local {
    loaded: Loaded,
    folder: ModelFolder,
    call: CallSettings,
    description: Description,
}

#[derive(Clone)]
struct Loaded {
    engine: Arc<dyn Adjustable>,
    /// The same model, if it is a transformer.
    transformer: Option<Arc<Engine>>,
    has_gradients: bool,
    decoder_iterations: Option<usize>,
}

pub(super) fn open(name: &str, given: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let folder = ModelFolder::find(name, &given.events)?;
    let stored = StoredSettings::of(&folder, &given.events)?;
    let options = &stored.defaults.under(given);
    // The built-in reader's published figures are in int8. Of any other model, nobody knows what that costs.
    let is_fast = folder.is_built_in && options.device == Device::Cpu && Precision::Int8.is_native();
    let dtype = options.dtype.or(if is_fast { Dtype::Int8 } else { Dtype::F32 });
    let loaded = match folder.kind()? {
        ModelKind::Transformer if options.device == Device::Cpu => on_engine(&folder, dtype, options)?,
        _ if dtype != Dtype::F32 => {
            let why = message!([dtype] " {dtype} is for a transformer with the usual head, on the CPU; use f32 here");
            return Err(Error::usage(why));
        }
        kind => on_burn(kind, &folder, options)?,
    };
    folder.unchanged()?;
    let windows = loaded.engine.resolve(options.windows())?;
    let description = Description {
        id: folder.id.clone(),
        windows: Some(windows),
        decoder_iterations: loaded.decoder_iterations,
        dtype: Some(dtype),
        abstention: Abstention::of(&folder, &stored, options),
        defaults: stored.defaults,
        workers: options.thread_count(),
        ..Description::default()
    };
    stored.warn_of_departures(&folder.id, windows, dtype, options);
    Ok(Some(Arc::new(Local { loaded, folder, call: call(windows, options), description })))
}

fn on_engine(folder: &ModelFolder, dtype: Dtype, options: &ModelOptions) -> Result<Loaded> {
    let precision = dtype.precision(&options.events);
    let engine = Engine::load_as(folder.checkpoint(), options.windows(), options.thread_count(), precision);
    let engine = Arc::new(engine.map_err(|cause| folder.failure(cause))?);
    let has_gradients = Config::load(&folder.path).is_ok_and(|config| config.lacks_gradients().is_none());
    Ok(Loaded { transformer: Some(Arc::clone(&engine)), engine, has_gradients, decoder_iterations: None })
}

#[cfg(not(feature = "nn"))]
fn on_burn(kind: ModelKind, folder: &ModelFolder, _: &ModelOptions) -> Result<Loaded> {
    let message = match kind {
        ModelKind::Transformer => {
            message!("this truespan was built without its gpu feature; use " [device] " cpu")
        }
        _ => message!("model " {folder.id} " needs the train feature, which this truespan was built without"),
    };
    Err(Error::new(truespan_core::ErrorKind::System, message))
}

#[cfg(feature = "nn")]
fn on_burn(kind: ModelKind, folder: &ModelFolder, options: &ModelOptions) -> Result<Loaded> {
    use truespan_engine::{EngineError, Pipeline};
    use truespan_nn::DecoderSettings;
    use truespan_nn::words::WordModel;

    let (device, failure) = (options.device.open(&options.events)?, |cause| folder.failure(cause));
    let cap = |decoder: &mut DecoderSettings| {
        decoder.answering_iterations = options.decoder_iterations.unwrap_or(decoder.answering_iterations);
        decoder.answering_iterations
    };
    if kind == ModelKind::Words {
        let mut model = WordModel::load(&folder.path, &device).map_err(|cause| folder.burn_failure(cause))?;
        let decoder_iterations = model.0.design.decoder.as_mut().map(cap);
        let pipeline = Pipeline::of_words(options.windows(), options.thread_count()).map_err(failure)?;
        return Ok(Loaded {
            has_gradients: false,
            engine: Arc::new(Engine::new(pipeline, model)),
            transformer: None,
            decoder_iterations,
        });
    }
    let mut model = folder.with_gradients(&device, 0)?;
    if !model.0.had_head {
        return Err(failure(EngineError::NoHead));
    }
    let decoder_iterations = model.0.decoder.as_mut().map(cap);
    let pipeline =
        Pipeline::load(&folder.path, options.windows(), options.thread_count()).map_err(failure)?;
    let engine = Arc::new(Engine::new(pipeline, model));
    Ok(Loaded { transformer: Some(Arc::clone(&engine)), engine, has_gradients: true, decoder_iterations })
}

fn call(windows: WindowSettings, options: &ModelOptions) -> CallSettings {
    CallSettings { windows, align_to_words: options.align_to_words, stop: Some(Arc::clone(&options.stop)) }
}

impl Backend for Local {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        let windows = self.loaded.engine.resolve(options.windows())?;
        let mut adjusted = Self { call: call(windows, options), ..self.clone() };
        adjusted.description.windows = Some(windows);
        Ok(Arc::new(adjusted))
    }

    fn revision(&self) -> Result<Option<String>> {
        self.folder.revision().map(Some)
    }

    fn folder(&self) -> Option<&ModelFolder> {
        Some(&self.folder)
    }

    fn transformer(&self) -> Option<&Engine> {
        self.loaded.transformer.as_deref()
    }

    fn detach(&self) -> Result<()> {
        Ok(self.loaded.engine.detach()?)
    }
}

impl Reader for Local {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let mut outcomes = self.loaded.engine.read_as(&self.call, queries, top_k);
        for (outcome, &query) in outcomes.iter_mut().zip(queries) {
            if let (Ok(reading), true) = (outcome, self.description.defaults.gives_evidence) {
                give_evidence(reading, query, top_k);
            }
        }
        outcomes
    }

    fn abilities(&self) -> Abilities {
        let gradients = cfg!(feature = "nn") && self.loaded.has_gradients;
        Abilities { logits: true, null_score: true, gradients, token_cost: true, ..Abilities::default() }
    }

    fn cost(&self, query: Query<'_>) -> Result<usize, ReadError> {
        self.loaded.engine.cost(self.call.windows, query)
    }
}
