//! Accepts connections, and sees that none of them can keep the server waiting.

use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{RwLock, watch};
use tokio_io_timeout::TimeoutStream;

/// At shutdown, the time that a connection has left once no request of its own is being answered.
const LAST_WORDS: Duration = Duration::from_secs(3);
/// A header is a few hundred bytes, and each open connection can hold this much.
const BUFFER_BYTES: usize = 64 << 10;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves until `stop` is ready, and then until the open requests are finished.
pub(crate) async fn serve(
    listener: TcpListener,
    router: Router,
    idle: Duration,
    stop: impl Future<Output = ()>,
) {
    let (stopping, _) = watch::channel(());
    let accepting = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    drop(tokio::spawn(converse(stream, router.clone(), idle, stopping.subscribe())))
                }
                // The process has run out of files, and gets some back as connections close.
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    };
    tokio::select! { () = accepting => {}, () = stop => {} }
    drop(listener);
    stopping.send_replace(());
    stopping.closed().await;
}

async fn converse(stream: TcpStream, router: Router, idle: Duration, mut stopping: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(idle));
    // Held for reading while a request is being answered.
    let (answering, routes) = (&RwLock::new(()), &TowerToHyperService::new(router));
    let service = service_fn(move |request| async move {
        let _answering = answering.read().await;
        routes.call(request).await
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(idle).max_buf_size(BUFFER_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service));
    tokio::select! { _ = &mut connection => return, _ = stopping.changed() => {} }
    connection.as_mut().graceful_shutdown();
    let overdue = async {
        drop(answering.write().await);
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! { _ = connection => {}, () = overdue => {} }
}
