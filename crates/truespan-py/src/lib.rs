//! `truespan._native`: runs a request on a thread of its own, while Python's thread lets go of the
//! GIL, watches for Ctrl-C and calls the user's functions.

mod calls;
mod host;
mod options;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use truespan::ErrorKind;

use crate::calls::Source;

/// As in the binary, for training.
#[cfg(feature = "train")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);
/// How long stopped work is given to let go of its files.
const GRACE: Duration = Duration::from_millis(500);

enum Message<T> {
    /// A request for the source of this number.
    Call(usize, String, Sender<String>),
    Done(truespan::Result<T>),
}

/// Work that is interrupted is left to itself after a moment, unless it `must_end`: then only a second interruption does that.
fn wait_for<T: Send + 'static>(
    py: Python<'_>,
    must_end: bool,
    callables: &[Bound<'_, PyAny>],
    work: impl FnOnce(Sender<Message<T>>, Arc<AtomicBool>) -> truespan::Result<T> + Send + 'static,
) -> PyResult<T> {
    let ((sender, mut messages), stop) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
    let stopped = Arc::clone(&stop);
    let worker = std::thread::Builder::new().stack_size(calls::STACK_BYTES);
    worker.spawn(move || drop(sender.send(Message::Done(work(sender.clone(), stopped)))))?;
    let next = |messages: &mut Receiver<_>, wait| py.detach(move || messages.recv_timeout(wait));
    let interruption = loop {
        let step = match next(&mut messages, SIGNAL_CHECK) {
            Ok(Message::Done(result)) => return result.map_err(|error| exception(py, &error)),
            Ok(Message::Call(source, request, reply)) => callables[source]
                .call1((request,))
                .and_then(|text| text.extract())
                .map(|text| drop(reply.send(text))),
            Err(RecvTimeoutError::Timeout) => py.check_signals(),
            Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("truespan broke off")),
        };
        if let Err(error) = step {
            break error;
        }
    };
    stop.store(true, Ordering::Relaxed);
    loop {
        match next(&mut messages, GRACE) {
            Ok(Message::Call(..)) => {}
            Err(RecvTimeoutError::Timeout) if must_end => py.check_signals()?,
            // That planted files are left behind matters more than the interruption.
            Ok(Message::Done(Err(error))) if must_end && error.kind() == ErrorKind::Network => {
                return Err(exception(py, &error));
            }
            _ => return Err(interruption),
        }
    }
}

fn exception(py: Python<'_>, error: &truespan::Error) -> PyErr {
    let name = match error.kind() {
        ErrorKind::Usage => "UsageError",
        ErrorKind::Data => "DataError",
        ErrorKind::Model => "ModelError",
        ErrorKind::Network => "NetworkError",
        _ => "RunError",
    };
    let made =
        py.import("truespan._errors").and_then(|errors| errors.getattr(name)?.call1((error.to_string(),)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// A loaded model.
#[pyclass(frozen, module = "truespan._native")]
struct Model(truespan::Model);

#[pymethods]
impl Model {
    /// For a baseline, `earlier` names the models before it.
    #[new]
    fn new(py: Python<'_>, model: String, options: String, earlier: Vec<String>) -> PyResult<Self> {
        wait_for(py, false, &[], move |_, _| calls::load(&model, &options, &earlier)).map(Self)
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }
}

/// Each source is a `Model`, or a function from JSON to JSON. A job that `plants` must get to remove its files.
#[pyfunction]
fn run(py: Python<'_>, request: String, sources: Vec<Bound<'_, PyAny>>, plants: bool) -> PyResult<String> {
    let loaded = |source: &Bound<'_, PyAny>| Some(Box::new(source.cast::<Model>().ok()?.get().0.clone()));
    let models: Vec<_> = sources.iter().map(loaded).collect();
    wait_for(py, plants, &sources, move |sender, stop| {
        let source = |(number, model): (usize, Option<_>)| {
            let sender = sender.clone();
            let call = move |request| {
                let (reply, answer) = mpsc::channel();
                sender.send(Message::Call(number, request, reply)).ok()?;
                answer.recv().ok()
            };
            model.map_or_else(|| Source::Hosted(Box::new(call)), Source::Loaded)
        };
        calls::run(&request, models.into_iter().enumerate().map(source).collect(), &stop)
    })
}

#[pyfunction]
fn needs_model(kind: &str) -> bool {
    truespan::Attack::named(kind).is_ok_and(|attack| attack.needs_model())
}

#[pyfunction]
fn is_stored_audit(folder: std::path::PathBuf) -> bool {
    truespan::StoredAudit::is_at(folder)
}

/// Runs the command line, and gives its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| truespan::cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BASE_MODEL", truespan::BASE_MODEL)?;
    module.add("DEFAULT_MODEL", truespan::DEFAULT_MODEL)?;
    module.add("MODEL_OPTIONS", truespan::ModelOptions::default().values().keys().collect::<Vec<_>>())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Model>()?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(needs_model, module)?)?;
    module.add_function(wrap_pyfunction!(is_stored_audit, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
