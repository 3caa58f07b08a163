//! The HTTP server: it starts, listens, and finishes its open requests when told to stop.

mod fool;
mod metrics;
mod queue;
mod refusal;
mod routes;
mod schema;
mod service;

use std::net::TcpListener;
use std::sync::Arc;

pub(crate) use schema::Limits;

use self::service::Service;
use crate::{Error, ErrorKind, Model, Result};

/// Threads that parse and tokenise requests. They are few, which bounds that work's memory.
const PREPARING_THREADS: usize = 2;

/// Serves `model` until a signal comes. `ready` is called once a signal would be heeded.
pub(crate) fn run(
    listener: TcpListener,
    model: Model,
    limits: Limits,
    key: Option<&str>,
    ready: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let failure = |cause| Error::new(ErrorKind::System, format!("the server failed: {cause}"));
    let status = model.status();
    let service = Arc::new(Service::start(model, limits, key)?);
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(PREPARING_THREADS).build().map_err(failure)?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true).map_err(failure)?;
        let listener = tokio::net::TcpListener::from_std(listener).map_err(failure)?;
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        let (mut first, mut either) = (Signals::new().map_err(failure)?, Signals::new().map_err(failure)?);
        ready()?;
        let draining = async move {
            first.next().await;
            status.note("finishing the open requests; a second signal ends them");
        };
        let server = axum::serve(listener, routes::router(service)).with_graceful_shutdown(draining);
        tokio::select! {
            ended = server.into_future() => ended.map_err(failure),
            () = async { either.next().await; either.next().await } => {
                Err(Error::new(ErrorKind::System, "stopped before the open requests were finished"))
            }
        }
    });
    runtime.shutdown_background();
    served
}

/// Ctrl-C, and a service manager's request to stop.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
