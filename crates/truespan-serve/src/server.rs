//! The job of serving: it listens, and finishes its open requests when told to stop.

use std::io::ErrorKind as Io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use truespan_core::reader::Reader;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_documents::Documents;
use truespan_model::Model;

use crate::options::ServeOptions;
use crate::service::Service;
use crate::signals::Signals;
use crate::{connections, routes};

/// Threads that parse and tokenise requests. Large requests share one of them, which bounds that work's memory.
const PREPARING_THREADS: usize = 2;

/// A server that has its port. Requests wait until it is given a model.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    options: ServeOptions,
    documents: Option<Documents>,
}

impl Server {
    /// Takes the port.
    pub fn bind(options: &ServeOptions) -> Result<Self> {
        options.check()?;
        let ServeOptions { host, port, .. } = options;
        let unbound = |cause: std::io::Error| {
            let is_refused = matches!(cause.kind(), Io::AddrInUse | Io::PermissionDenied);
            let why =
                message!("cannot listen on {host}:{port}: {cause}; choose another " [host] " or " [port]);
            Error::new(if is_refused { ErrorKind::System } else { ErrorKind::Usage }, why).because(cause)
        };
        let listener = TcpListener::bind((host.trim_matches(['[', ']']), *port)).map_err(unbound)?;
        Ok(Self {
            address: listener.local_addr().map_err(unbound)?,
            listener,
            options: options.clone(),
            documents: None,
        })
    }

    /// Answers a request that has no context from `documents`, as they are at that time. Links that lead out of them are not followed.
    #[must_use]
    pub fn with_documents(self, documents: Documents) -> Self {
        Self { documents: Some(documents), ..self }
    }

    /// Where it listens.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves `model` until Ctrl-C or SIGTERM. `ready` is called once those would be heeded.
    pub fn run(self, model: &Model, ready: impl FnOnce() -> Result<()>) -> Result<()> {
        let (Self { listener, address, options, documents }, events) = (self, model.events().clone());
        if !model.abilities().token_cost {
            return Err(Error::usage("an endpoint cannot be served; give a Hub id or a folder"));
        } else if options.key().is_none() && !address.ip().is_loopback() {
            let what = if documents.is_some() { "read the documents" } else { "use the model" };
            events.warn(format!(
                "anyone who can reach this address can {what}; set TRUESPAN_API_KEY to require a key"
            ));
        }
        let failure = |cause| Error::system("the server failed", cause);
        let limits = options.limits(model.options().thread_count());
        let service = Arc::new(Service::start(
            model.clone(),
            documents,
            limits,
            options.key(),
            address.ip().is_loopback(),
        )?);
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime =
            builder.enable_all().max_blocking_threads(PREPARING_THREADS).build().map_err(failure)?;
        let served = runtime.block_on(async {
            listener.set_nonblocking(true).map_err(failure)?;
            let listener = tokio::net::TcpListener::from_std(listener).map_err(failure)?;
            let (mut first, mut either) =
                (Signals::new().map_err(failure)?, Signals::new().map_err(failure)?);
            ready()?;
            let draining = async move {
                first.next().await;
                events.note("finishing the open requests; a second signal ends them");
            };
            let idle = Duration::from_secs(options.idle_timeout);
            tokio::select! {
                () = connections::serve(listener, routes::router(service), idle, draining) => Ok(()),
                () = async { either.next().await; either.next().await } => {
                    Err(Error::new(ErrorKind::System, "stopped before the open requests were finished"))
                }
            }
        });
        runtime.shutdown_background();
        served
    }
}
